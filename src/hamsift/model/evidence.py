# cython: boundscheck=False, wraparound=False, cdivision=True
"""Counts → raw score, a weighted sum of each token's log-odds; and raw score → a lesson's weight.

    evidence = log((spam / n₁ + a) / (ham / n₀ + a))       0 for an unseen token
    u        = the field's weight · (its tokens + 4)^-0.25
    score    = Σ u·evidence / (Σ u²)^0.65

`n₀` and `n₁` level the two classes. `u` and the divisor stand in for the independence that tokens
do not have. The constants come from paired runs on all corpora; see docs/accuracy.md.
"""

from __future__ import annotations

import cython
from cython import bint, double, longlong, p_double, p_uint, size_t
from cython.cimports.hamsift.model.counts import Counts, words_of
from cython.cimports.libc.math import exp, log, pow, sqrt

from hamsift.model.counts import WEIGHT_ONE
from hamsift.tokens.fields import WEIGHTS

FIELD_COUNT = cython.declare(size_t, len(WEIGHTS))
FIELD_WEIGHTS = cython.declare(double[16], [*WEIGHTS.values(), *[0] * (16 - len(WEIGHTS))])
ONE = cython.declare(double, WEIGHT_ONE)
SMOOTHING = cython.declare(double, 0.2 * WEIGHT_ONE)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _class_ratio(counts: Counts, ham: longlong, spam: longlong, tokens: longlong) -> double:
    """n₁ / n₀, without a message of that many tokens and those weights."""
    ham_tokens: double = counts.sums.token_mass[0] - ham * tokens
    spam_tokens: double = counts.sums.token_mass[1] - spam * tokens
    if ham_tokens <= 0 or spam_tokens <= 0:
        return 1
    ham_mass: double = counts.sums.message_mass[0] - ham
    spam_mass: double = counts.sums.message_mass[1] - spam
    return exp(0.55 * log(spam_tokens / ham_tokens) + 0.35 * log(spam_mass / ham_mass))


def score_located(
    counts: Counts, located: p_uint, spam: bint, weight: longlong, shares: p_double = cython.NULL
) -> double:
    """The raw score, with the message's own `weight` in its class left out of the counts.

    `shares`, if given, receives each token's part of it.
    """
    tokens: size_t = 0
    field: size_t
    for field in range(FIELD_COUNT):
        tokens += located[field]
    own_ham: longlong = 0 if spam else weight
    own_spam: longlong = weight - own_ham
    ratio: double = _class_ratio(counts, own_ham, own_spam, tokens)
    ham_scale: double = (1 + ratio) / 2 / SMOOTHING
    spam_scale: double = ham_scale / ratio

    rows: p_uint = located + FIELD_COUNT
    total: double = 0
    squares: double = 0
    done: size_t = 0
    index: size_t
    for field in range(FIELD_COUNT):
        start: size_t = done
        end: size_t = start + located[field]
        evidence: double = 0
        seen: size_t = 0
        while done < end:
            # One logarithm serves a run of tokens whose product cannot overflow.
            stop: size_t = done + 1 if shares else min(done + 32, end)
            above: double = 1
            below: double = 1
            for index in range(done, stop):
                pair: p_uint = counts.table + 2 * cython.cast(size_t, rows[index])
                in_ham: longlong = pair[0] - own_ham
                in_spam: longlong = pair[1] - own_spam
                below *= in_ham * ham_scale + 1
                above *= in_spam * spam_scale + 1
                seen += (in_ham | in_spam) != 0
            run: double = log(above / below)
            evidence += run
            if shares:
                shares[done] = run
            done = stop
        # Unseen tokens thin out the rest, but only so far: a flood of them must hide nothing.
        size: size_t = min(end - start, 4 * seen + 200)
        unit: double = FIELD_WEIGHTS[field] / sqrt(sqrt(size + 4))
        total += unit * evidence
        squares += size * unit * unit
        if shares:
            for index in range(start, end):
                shares[index] *= unit
    scale: double = 1.57 * pow(squares, -0.65) if squares else 0
    if shares:
        for index in range(tokens):
            shares[index] *= scale
    return scale * total


def surprise(score: double, spam: bint, temperature: double) -> double:
    """The weight that a lesson deserves: near `WEIGHT_ONE` if its raw score was wrong."""
    return ONE / (1 + exp((score if spam else -score) / temperature))


def raw_score(counts: Counts, vector: bytes) -> float:
    located: bytes = counts.locate(vector, False)
    return score_located(counts, words_of(located), False, 0)


def raw_shares(counts: Counts, vector: bytes) -> dict[int, float]:
    """Each token's part of the raw score, by its hash, unless that part is 0."""
    located: bytes = counts.locate(vector, False)
    tokens: size_t = len(vector) // 4 - FIELD_COUNT
    memory: bytearray = bytearray(8 * tokens)
    shares = cython.cast(p_double, cython.cast(cython.p_char, memory))
    score_located(counts, words_of(located), False, 0, shares)
    hashes: p_uint = words_of(vector) + FIELD_COUNT
    return {hashes[index]: shares[index] for index in range(tokens) if shares[index]}
