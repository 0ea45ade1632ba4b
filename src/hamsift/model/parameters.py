"""Every tuned number of the default model, and what it trades.

They come from paired runs of benchmarks/accuracy.py on all corpora, and docs/model.md has the
formulas that they belong to.
"""

# Counting

# Weights are whole numbers, so that counts add and subtract exactly. Stored counts are scored
# with SMOOTHING · WEIGHT_ONE, so that product must not change.
WEIGHT_ONE = 320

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
    "field": 2.0,
    "sender": 1.35,
    "script": 0,  # it says only whether the model can read a text at all
}
SMOOTHING = 0.16  # lessons added to every count; with less, rare tokens say more
# How far the class with more tokens, and the one with more lessons, is scaled down.
TOKEN_LEVELLING = 0.55
LESSON_LEVELLING = 0.35
FIELD_PADDING = 4  # tokens added to a field's size, so that a tiny field does not shout
LENGTH_DAMPING = 0.65  # at 0.5 a score would grow with the root of a message's length
SCORE_SCALE = 1.57  # brings raw scores near to log-odds
# Unseen tokens thin out the rest only up to these, so that a flood of them hides nothing.
SIZE_PER_SEEN_TOKEN = 4
FREE_UNSEEN_TOKENS = 200

# A window must beat the spam cut by a handicap, in raw score, since good mail has spammy passages
# too: the more so, the longer it is. With less, more padded spam is caught and more ham is marked.
WINDOW_HANDICAP = 2.7
OPENING_HANDICAP = 1.6  # a window at the start has more to go on, and no signature or footer
WINDOW_USUAL_PAIRS = 150
WINDOW_GROWTH = 0.4
WINDOW_FEWEST_PAIRS = 16  # in a window; fewer say too little

# Weighing

# The lower the temperature, the more the hardest lessons alone count. A large model can afford
# that, so it falls towards a share of the mean distance of a score from zero.
FIRST_TEMPERATURE = 2.4
TEMPERATURE_SHARE = 0.11
TEMPERATURE_LESSONS = 1000  # by when it has fallen half of the way
# Ballast gives a token that thousands of easy lessons hold the inertia to withstand a few wrong
# ones. Only some lessons carry it, so that the rare tokens of the rest stay out of the counts.
BALLAST = 0.05
BALLAST_EVERY = 8
LONG_LESSON = 3  # times the median size; a longer one would tip the balance of the classes
LEAST_BREVITY = 1 / 64  # so that the longest is still learned
# A new lesson that is doubted keeps some trust, and more from a teacher with no mistakes so far.
# With more, corrections and new kinds of spam take effect sooner, and wrong lessons cost more.
LEAST_TRUST = 0.04
EARNED_TRUST = 0.4
LEAST_WRONG = 0.005  # even a teacher with no mistakes so far is taken to make so many

# Near copies

COPIED_SHARE = 1 / 3  # of its word pairs; with less, a list's footer would make copies
FREE_COPIES = 3  # count in full,
FREE_COPIES_SHARE = 0.05  # and so do as many as this share of the class's distinct lessons
COPY_SURPRISE = 2.5  # the most surprise of a copy, for each lesson that it counts as
LEAST_COPY_SURPRISE = 0.02  # with less, the weights of many copies would round to nothing

# Runs of one teacher's spam lessons

RUN_LESSONS = 20  # fewer cannot tip the model by vouching for each other
MOST_SUSPECT_SPAM = (
    0.75  # of all spam lessons are left out together, so that enough are left to judge by
)
# A run looks like ham, or is surely ham, if this share of it is below these log-odds. Runs of
# spam that a stale model has missed reach the first, but not the second.
WRONG_RUN_SHARE = 0.65
WRONG_RUN_ODDS = -2
SURE_RUN_ODDS = -6
FEWEST_RUN_KINDS = 2.5  # among a teacher's sure runs; all copies of one message count as one

# Refitting

FIRST_WEIGHT = WEIGHT_ONE // 20  # of every lesson, when a refit starts
ROUNDS = 3  # with four blocks, as accurate as sixteen rounds that move all weights at once
BLOCKS = 4
FIRST_STEP = 0.8  # how far a weight moves in the first round; the nth takes an nth of it
# A refit is due when these shares have changed, so that its cost for each lesson is fixed.
REFIT_SHARE = 1 / 8  # of all lessons
REFIT_CLASS_SHARE = 0.2  # of one class's lessons
REFIT_MASS_SHARE = 0.02  # of one class's mass, beyond what its number of lessons explains

# Calibrating

FEWEST_LESSONS = 10  # of each class; a fit to fewer can even invert the scores
FIRST_SLOPE = 1.3  # before any fit, and what a fit leans towards
LOWEST_SLOPE = 0.25  # at which the lessons say next to nothing
ONE_CLASS_SLOPE = 0.35  # a score then says only how familiar a message is
SLOPE_PRIOR = 10  # with less, doubting the hard cases would let the slope run away
BIAS_PRIOR = 1  # settled weights centre the scores on zero,
LOOSE_BIAS_PRIOR = 0.01  # but the first ones do not
BELIEF_PASSES = 6  # after each round of a refit
FIRST_WRONG = 0.02  # the share of wrong labels that they start from
WRONG_PRIOR = 0.002  # the share that they lean towards,
WRONG_PRIOR_LESSONS = 10  # as if it had been seen in so many lessons,
HARD_PRIOR_LESSONS = 200  # and in so many more where the classes overlap
MOST_WRONG = 0.3  # near a half, the classes could change places

# Cutting

HAM_BELOW = 0.2  # the probability under which a message is ham
SPAM_ABOVE = 0.84  # the lowest spam cut, at the usual rate
USUAL_RATE = 0.002  # the false-positive rate that the cuts are tuned for
STRICTNESS = 0.5  # how far those cuts rise with the logarithm of a stricter rate
# A fitted cut moves by (CUT_DOUBT + CUT_SKEW · log²(spams / hams)) / √hams - CUT_TRUST, counting
# distinct lessons. Few hams say little about the rare bad case, least of all among many spams.
# With many, the priors make the fit more timid than it need be.
CUT_DOUBT = 13
CUT_SKEW = 2.6
CUT_TRUST = 1.7
STALE_HAM = 0.75  # with less than this left of the ham that it saw, a fitted cut is not used
# A raw score that is spam whatever the fit: SAFE_SCORE + SAFE_MARGIN / distinct hams, and
# SAFE_SKEW · log(spams / hams) more, since a model that knows little ham finds all mail spammy.
SAFE_SCORE = 5
SAFE_MARGIN = 5
SAFE_SKEW = 2
# Between these shares of errors, hams that look wrongly labelled come to count against the cut.
PLAIN_OVERLAP = 0.04
HARD_OVERLAP = 0.07
HARD_LABELS = 2.4  # how much each then counts
# Ham is too narrow to judge by with fewer distinct lessons, and spam so many times more varied.
FEWEST_DISTINCT_HAMS = 7
NARROW_RATIO = 3

# Layers

STARTER_GONE_AT = 200  # lessons of each class
UNMATCHED_SPAMS = 5  # how many more spams than hams count in full beside the starter
# With more of either, a user's taste is learned sooner, and spills over to their other mail.
USER_GAIN = 8  # multiplies a user's surprise, so that a taste must clear the cut by a margin
MOST_USER_WEIGHT = 2.5  # in lessons of the site

# The starter's advice, from benchmarks/starter.py

STARTER_SLOPE = 0.8  # well under its fit, since nobody's mail is much like its corpora
STARTER_SPAM_CUT = 2.0  # with less, it catches more phishing and marks the notices that it copies
STARTER_BULK_MARGIN = 1.0  # added to that cut for mail that offers to unsubscribe
# The shares of a message's words and pairs that the starter must know. Other languages have fewer.
FAMILIAR_WORDS = 0.6
FAMILIAR_PAIRS = 0.2
FEWEST_ADVISED_PAIRS = 3
TAUGHT_PAIRS = 0.9  # a message with this share of its pairs in the lessons is a near copy
