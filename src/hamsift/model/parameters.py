"""Every tuned number of the default model, and what it trades.

They come from paired runs of benchmarks/accuracy.py on all corpora, and docs/model.md has the
formulas that they belong to.
"""

# Counting

WEIGHT_ONE = 256  # weights are whole numbers, so that counts add and subtract exactly

# Scoring

# What one token of each field weighs. Fields that repeat what others say weigh less.
FIELD_WEIGHTS = {
    "body": 1.35,
    "body-pair": 0.95,
    "subject": 1.0,
    "subject-pair": 1.0,
    "header": 1.0,
    "layout": 0.4,
    "markup": 1.0,
    "link": 1.0,
    "measure": 1.35,
    "shape": 1.0,
    "opening": 0.7,
    "gram": 0.4,
    "shape-gram": 0.4,
    "field": 1.35,
}
SMOOTHING = 0.2  # lessons added to every count; with less, rare tokens say more
# How far the class with more tokens, and the one with more lessons, is scaled down.
TOKEN_LEVELLING = 0.55
LESSON_LEVELLING = 0.35
FIELD_PADDING = 4  # tokens added to a field's size, so that a tiny field does not shout
LENGTH_DAMPING = 0.65  # at 0.5 a score would grow with the root of a message's length
SCORE_SCALE = 1.57  # brings raw scores near to log-odds
# Unseen tokens thin out the rest only up to these, so that a flood of them hides nothing.
SIZE_PER_SEEN_TOKEN = 4
FREE_UNSEEN_TOKENS = 200

# Weighing

FIRST_WEIGHT = WEIGHT_ONE // 20  # of every lesson, when a refit starts
ROUNDS = 3  # with four blocks, as accurate as sixteen rounds that move all weights at once
BLOCKS = 4
FIRST_STEP = 0.8  # how far a weight moves in the first round; the nth takes an nth of it
# The lower the temperature, the more the hardest lessons alone count. A large model can afford
# that, so it falls towards a share of the mean distance of a score from zero.
FIRST_TEMPERATURE = 2.4
TEMPERATURE_SHARE = 0.08
TEMPERATURE_LESSONS = 1000  # by when it has fallen half of the way
REFIT_SHARE = 1 / 8  # of the lessons must change for a refit, whose cost per lesson is then fixed

# Calibrating

FEWEST_LESSONS = 10  # of each class; a fit to fewer can even invert the scores
FIRST_SLOPE = 1.3  # before any fit, and what a fit leans towards
LOWEST_SLOPE = 0.25  # below it, the lessons say next to nothing
ONE_CLASS_SLOPE = 0.35  # a score then says only how familiar a message is

# Cutting

HAM_BELOW = 0.2  # the probability under which a message is ham
SPAM_ABOVE = 0.8  # the lowest spam cut, at the usual rate
USUAL_RATE = 0.002  # the false-positive rate that the cuts are tuned for
STRICTNESS = 0.5  # how far those cuts rise with the logarithm of a stricter rate
# A raw score that is spam with no fit at all. A model that knows little ham finds all mail
# spammy, so the second is divided by the hams and added.
SAFE_SCORE = 5
SAFE_MARGIN = 5
# A fitted cut moves by DOUBT / √hams - TRUST: few hams say little about the rare bad case.
CUT_DOUBT = 13
CUT_TRUST = 0.85

# Layers

STARTER_GONE_AT = 200  # lessons of each class
STARTER_CALIBRATES_ABOVE = 0.25  # its share; below, the model's own lessons calibrate better
UNMATCHED_SPAMS = 5  # how many more spams than hams count in full beside the starter
USER_FACTOR = 4  # how much more a user's lesson weighs than one of the site's
