"""The model's formulas in plain Python, which the compiled loops are held to."""

from collections import Counter
from math import exp, log

from hamsift.model import parameters as p
from hamsift.tokens.fields import FIELDS, split


def fields_of(vector):
    """The tokens of each field that the vector holds, by name."""
    sizes, hashes = split(vector)
    tokens = iter(hashes)
    pairs = zip(FIELDS, sizes, strict=False)
    return {name: [next(tokens) for _ in range(size)] for name, size in pairs}


def raw_score(lessons, vector):
    """`lessons` are (vector, spam, weight), and both classes have some weight."""
    counts, holding = (Counter(), Counter()), (Counter(), Counter())
    mass = [0, 0]
    for lesson, spam, weight in lessons:
        mass[spam] += weight
        for field, tokens in fields_of(lesson).items():
            holding[spam][field] += weight
            counts[spam].update(dict.fromkeys(tokens, weight / p.WEIGHT_ONE))
    ham_tokens, spam_tokens = (it.total() for it in counts)
    ratio = (mass[1] / mass[0]) ** p.LESSON_LEVELLING
    ratio *= (spam_tokens / ham_tokens) ** p.TOKEN_LEVELLING
    levels = 2 / (1 + ratio), 2 * ratio / (1 + ratio)

    total = squares = 0
    for field, tokens in fields_of(vector).items():
        held = [holding[label][field] / mass[label] for label in (0, 1)]
        if not min(held):
            continue
        seen = sum(bool(counts[0][token] + counts[1][token]) for token in tokens)
        size = min(len(tokens), p.SIZE_PER_SEEN_TOKEN * seen + p.FREE_UNSEEN_TOKENS)
        unit = p.FIELD_WEIGHTS[field] * min(held) / (size + p.FIELD_PADDING) ** 0.25
        squares += size * unit**2
        for token in tokens:
            ham, spam = (counts[c][token] * min(held) / held[c] / levels[c] for c in (0, 1))
            total += unit * log((spam + p.SMOOTHING) / (ham + p.SMOOTHING))
    return p.SCORE_SCALE * total / squares**p.LENGTH_DAMPING if squares else 0


def belief(fitted, score, spam):
    chance = 1 / (1 + exp(-fitted.slope * score - fitted.bias))
    if spam:
        right, wrong = chance * (1 - fitted.wrong_spam), (1 - chance) * fitted.wrong_ham
    else:
        right, wrong = (1 - chance) * (1 - fitted.wrong_ham), chance * fitted.wrong_spam
    return right / (right + wrong)


def weight_on_arrival(fitted, score, spam, size):
    surprise = 1 / (1 + exp((score if spam else -score) / fitted.temperature))
    brevity = min(1, max(p.LONG_LESSON * fitted.median_size / size, p.LEAST_BREVITY))
    care = p.WRONG_PRIOR / (p.WRONG_PRIOR + (fitted.wrong_ham if spam else fitted.wrong_spam))
    trust = max(belief(fitted, score, spam) ** 2, p.LEAST_TRUST + p.EARNED_TRUST * care)
    return p.WEIGHT_ONE * trust * surprise * brevity
