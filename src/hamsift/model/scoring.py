# cython: boundscheck=False, wraparound=False, cdivision=True
"""Score: counts → a raw score, which is a weighted sum of each token's log-odds.

    r        = (spam / ham token mass)^TOKEN_LEVELLING · (spam / ham mass)^LESSON_LEVELLING
    n₀, n₁   = 2 / (1 + r),  2r / (1 + r)
    evidence = log((spam / n₁ + SMOOTHING) / (ham / n₀ + SMOOTHING))      0 for an unseen token
    unit     = the field's weight / ⁴√(its tokens + FIELD_PADDING)
    score    = SCORE_SCALE · Σ unit·evidence / (Σ unit²)^LENGTH_DAMPING

`n₀` and `n₁` level the two classes. The unit and the divisor stand in for the independence that
tokens do not have. tests/model/oracle.py says the same in plain Python.
"""

from __future__ import annotations

import cython
from cython import bint, double, p_char, p_double, p_int, p_uint, size_t
from cython.cimports.hamsift.model.blend import (
    Blend,
    Pair,
    Sum,
    View,
    evidence,
    pairs_in,
    room_for_pairs,
)
from cython.cimports.hamsift.model.counts import hashes_of, length_of, tokens_in, words_of
from cython.cimports.hamsift.model.scoring import Terms
from cython.cimports.libc.math import fabs, pow, sqrt

from hamsift.model import parameters
from hamsift.tokens.fields import FIELDS, MOST_FIELDS

_WEIGHTS = {FIELDS[name]: weight for name, weight in parameters.FIELD_WEIGHTS.items()}
FIELD_WEIGHTS = cython.declare(double[32], [_WEIGHTS.get(id, 0) for id in range(MOST_FIELDS)])
FIELD_PADDING = cython.declare(double, parameters.FIELD_PADDING)
LENGTH_DAMPING = cython.declare(double, parameters.LENGTH_DAMPING)
SCORE_SCALE = cython.declare(double, parameters.SCORE_SCALE)
SIZE_PER_SEEN_TOKEN = cython.declare(size_t, parameters.SIZE_PER_SEEN_TOKEN)
FREE_UNSEEN_TOKENS = cython.declare(size_t, parameters.FREE_UNSEEN_TOKENS)


def add_field(
    terms: cython.pointer[Terms], field: size_t, tokens: Sum, view: cython.pointer[View]
) -> double:
    """Returns the field's unit."""
    size: size_t = min(tokens.tokens, SIZE_PER_SEEN_TOKEN * tokens.seen + FREE_UNSEEN_TOKENS)
    unit: double = FIELD_WEIGHTS[field] * view.held / sqrt(sqrt(size + FIELD_PADDING))
    terms.total += unit * tokens.evidence
    terms.squares += size * unit * unit
    return unit


def scale_of(terms: Terms) -> double:
    return SCORE_SCALE * pow(terms.squares, -LENGTH_DAMPING) if terms.squares else 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _score(
    blend: Blend, vector: p_uint, spam: bint, weight: double, pairs: cython.pointer[Pair]
) -> double:
    blend.look_up(hashes_of(vector), tokens_in(vector), pairs)
    views = cython.declare(View[32])
    blend.view(vector, spam, weight, views)
    terms = Terms(0, 0)
    field: size_t
    for field in range(vector[0]):
        size: size_t = vector[1 + field]
        if size:
            tokens: Sum = evidence(pairs, size, views + field)
            add_field(cython.address(terms), field, tokens, views + field)
            pairs += size
    return scale_of(terms) * terms.total


def raw_score(blend: Blend, vector: bytes, spam: bint = False, weight: double = 0) -> float:
    """With the message's own `weight` in its class left out of the last layer."""
    room: bytes = room_for_pairs(vector)
    return _score(blend, words_of(vector), spam, weight, pairs_in(room))


def left_out_scores(blend: Blend, vectors: bytes, spam: bytes, weights: bytes) -> bytearray:
    """The same for vectors that lie end to end, from a byte and an int to a double each."""
    count: size_t = len(spam)
    memory = bytearray(8 * count)
    scores = cython.cast(p_double, cython.cast(p_char, memory))
    vector = cython.cast(p_uint, cython.cast(p_char, vectors))
    labels: p_char = spam
    own = cython.cast(p_int, cython.cast(p_char, weights))
    room: bytes = room_for_pairs(vectors)
    pairs = pairs_in(room)
    index: size_t
    with cython.nogil:
        for index in range(count):
            scores[index] = _score(blend, vector, labels[index], own[index], pairs)
            vector += length_of(vector)
    return memory


def contributions(blend: Blend, vector: bytes, most: size_t, slope: double) -> dict[int, float]:
    """The `most` largest parts of `slope` times the raw score, by their tokens' hashes."""
    words: p_uint = words_of(vector)
    views = cython.declare(View[32])
    blend.view(words, False, 0, views)
    keys: p_uint = hashes_of(words)
    count: size_t = tokens_in(words)
    counts: bytes = blend.counts_of(vector)
    pairs = pairs_in(counts)
    memory: bytearray = bytearray(8 * count)
    parts = cython.cast(p_double, cython.cast(p_char, memory))
    terms = Terms(0, 0)
    start: size_t = 0
    field: size_t
    index: size_t
    for field in range(words[0]):
        tokens = Sum(0, words[1 + field], 0)
        for index in range(start, start + tokens.tokens):
            token: Sum = evidence(pairs + index, 1, views + field)
            parts[index] = token.evidence
            tokens.seen += token.seen
        unit: double = add_field(cython.address(terms), field, tokens, views + field)
        for index in range(start, start + tokens.tokens):
            parts[index] *= unit
        start += tokens.tokens
    least: double = _least_of_largest(parts, count, most) if most < count else 0
    scale: double = slope * scale_of(terms)
    largest = {
        keys[index]: scale * parts[index] for index in range(count) if fabs(parts[index]) > least
    }
    for index in range(count if least else 0):
        if fabs(parts[index]) == least and len(largest) < most:
            largest[keys[index]] = scale * parts[index]
    return largest


@cython.cfunc
def _least_of_largest(parts: p_double, count: size_t, most: size_t) -> double:
    """The size of the last of the `most` largest parts, by insertion into a short list."""
    memory: bytearray = bytearray(8 * (most + 1))
    sizes = cython.cast(p_double, cython.cast(p_char, memory))
    index: size_t
    for index in range(count):
        place: size_t = most
        while place and sizes[place - 1] < fabs(parts[index]):
            sizes[place] = sizes[place - 1]
            place -= 1
        sizes[place] = fabs(parts[index])
    return sizes[most - 1] if most else 0
