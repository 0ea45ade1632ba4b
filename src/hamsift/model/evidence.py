# cython: boundscheck=False, wraparound=False, cdivision=True
"""Counts → raw score: a weighted sum of each token's log-odds.

    evidence = log((spam / n₁ + a) / (ham / n₀ + a))
    score    = Σ u·evidence / √(Σ u²)

`n₀` and `n₁` level the two classes, and `u` is what one token of a field weighs.
"""

from __future__ import annotations

import cython
from cython.cimports.hamsift.model.counts import Counts, words_of
from cython.cimports.libc.math import exp, log, pow, sqrt

from hamsift.model.counts import WEIGHT_ONE
from hamsift.tokens.fields import FIELDS, WEIGHTS

FIELD_COUNT = cython.declare(cython.int, len(FIELDS))
FIELD_WEIGHTS = cython.declare(cython.double[16])
for _field, _weight in enumerate(WEIGHTS.values()):
    FIELD_WEIGHTS[_field] = _weight
SMOOTHING = cython.declare(cython.double, 0.15 * WEIGHT_ONE)
ONE = cython.declare(cython.double, WEIGHT_ONE)


def score_located(
    counts: Counts,
    located: cython.p_uint,
    spam: cython.bint,
    weight: cython.longlong,
    shares: cython.p_double = cython.NULL,
) -> cython.double:
    tokens: cython.longlong = 0
    field: cython.int
    for field in range(FIELD_COUNT):
        tokens += located[field]
    own_ham: cython.longlong = 0 if spam else weight
    own_spam: cython.longlong = weight - own_ham
    ham_tokens: cython.double = counts.sums.token_mass[0] - own_ham * tokens
    spam_tokens: cython.double = counts.sums.token_mass[1] - own_spam * tokens
    ratio: cython.double = 1
    if ham_tokens > 0 and spam_tokens > 0:
        ham_mass: cython.double = counts.sums.message_mass[0] - own_ham
        spam_mass: cython.double = counts.sums.message_mass[1] - own_spam
        ratio = pow(spam_tokens / ham_tokens, 0.7) * pow(spam_mass / ham_mass, 0.3)
    ham_scale: cython.double = (1 + ratio) / 2 / SMOOTHING
    spam_scale: cython.double = ham_scale / ratio

    rows: cython.p_uint = located + FIELD_COUNT
    total: cython.double = 0
    squares: cython.double = 0
    done: cython.size_t = 0
    for field in range(FIELD_COUNT):
        size: cython.size_t = located[field]
        if not size:
            continue
        unit: cython.double = FIELD_WEIGHTS[field] * pow(size + 4, -0.3)
        squares += size * unit * unit
        end: cython.size_t = done + size
        while done < end:
            stop: cython.size_t = done + 1 if shares else min(done + 32, end)
            above: cython.double = 1
            below: cython.double = 1
            while done < stop:
                pair: cython.p_uint = counts.table + 2 * cython.cast(cython.size_t, rows[done])
                below *= (pair[0] - own_ham) * ham_scale + 1
                above *= (pair[1] - own_spam) * spam_scale + 1
                done += 1
            share: cython.double = unit * log(above / below)
            total += share
            if shares:
                shares[done - 1] = share
    if shares:
        for done in range(tokens):
            shares[done] /= sqrt(squares)
    return total / sqrt(squares) if squares else 0


def surprise(score: cython.double, spam: cython.bint) -> cython.double:
    return ONE / (1 + exp((score if spam else -score) / 2))


def raw_score(counts: Counts, vector: bytes) -> float:
    located: bytes = counts.locate(vector, False)
    return score_located(counts, words_of(located), False, 0)


def raw_shares(counts: Counts, vector: bytes) -> list[float]:
    """Each token's part of the raw score, in the vector's order."""
    located: bytes = counts.locate(vector, False)
    shares: bytearray = bytearray(2 * len(vector) - 8 * FIELD_COUNT)
    pointer = cython.cast(cython.p_double, cython.cast(cython.p_char, shares))
    score_located(counts, words_of(located), False, 0, pointer)
    return list(memoryview(shares).cast("d"))
