# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
# mypy: disable-error-code="valid-type, attr-defined"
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
from cython import bint, double, p_char, p_double, p_int, p_uint, size_t, void
from cython.cimports.hamsift.model.counts import Counts, hashes_of, length_of, words_of
from cython.cimports.libc.math import exp, fabs, log, pow, sqrt

from hamsift.model import parameters
from hamsift.tokens.fields import FIELDS, MOST_FIELDS

_WEIGHTS = {FIELDS[name]: weight for name, weight in parameters.FIELD_WEIGHTS.items()}
FIELD_WEIGHTS = cython.declare(double[32], [_WEIGHTS.get(id, 0) for id in range(MOST_FIELDS)])
SMOOTHING = cython.declare(double, parameters.SMOOTHING * parameters.WEIGHT_ONE)
TOKEN_LEVELLING = cython.declare(double, parameters.TOKEN_LEVELLING)
LESSON_LEVELLING = cython.declare(double, parameters.LESSON_LEVELLING)
FIELD_PADDING = cython.declare(double, parameters.FIELD_PADDING)
LENGTH_DAMPING = cython.declare(double, parameters.LENGTH_DAMPING)
SCORE_SCALE = cython.declare(double, parameters.SCORE_SCALE)
SIZE_PER_SEEN_TOKEN = cython.declare(size_t, parameters.SIZE_PER_SEEN_TOKEN)
FREE_UNSEEN_TOKENS = cython.declare(size_t, parameters.FREE_UNSEEN_TOKENS)

RUN = cython.declare(size_t, 32)  # tokens whose odds multiply without overflow: one logarithm

# What is left out of the counts while a lesson is scored, and what then levels a field's classes.
View = cython.struct(own_ham=double, own_spam=double, ham_scale=double, spam_scale=double)
# A field's tokens in one message.
Sum = cython.struct(evidence=double, tokens=size_t, seen=size_t, weight=double, view=View)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _size(field: Sum) -> size_t:
    return min(field.tokens, SIZE_PER_SEEN_TOKEN * field.seen + FREE_UNSEEN_TOKENS)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _unit(field: Sum) -> double:
    return field.weight / sqrt(sqrt(_size(field) + FIELD_PADDING))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _scale(fields: cython.pointer[Sum], count: size_t) -> double:
    squares: double = 0
    index: size_t
    for index in range(count):
        unit: double = _unit(fields[index])
        squares += _size(fields[index]) * unit * unit
    return SCORE_SCALE * pow(squares, -LENGTH_DAMPING) if squares else 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _score(fields: cython.pointer[Sum], count: size_t) -> double:
    total: double = 0
    index: size_t
    for index in range(count):
        total += _unit(fields[index]) * fields[index].evidence
    return _scale(fields, count) * total


@cython.final
@cython.cclass
class Blend:
    """Tables of counts, each with a factor for ham and one for spam, read as one.

    They must not change while it is in use. A lesson that is left out is in the last of them.
    If `is_located`, there is one table, and vectors hold its rows in place of hashes.
    """

    parts: list[tuple[Counts, float, float]]
    is_located: bint
    count: size_t
    tables: cython.p_void[3]
    factors: double[6]
    mass: double[2]
    token_mass: double[2]
    field_mass: double[64]

    def __init__(self, parts: list[tuple[Counts, float, float]], is_located: bint = False) -> None:
        assert 0 < len(parts) <= 3
        self.parts, self.is_located, self.count = parts, is_located, len(parts)
        counts: Counts
        index: size_t
        for index in range(self.count):
            counts, self.factors[2 * index], self.factors[2 * index + 1] = parts[index]
            self.tables[index] = cython.cast(cython.p_void, counts)
            self.add_totals(counts, self.factors + 2 * index)

    def __reduce__(self) -> tuple[object, ...]:
        return Blend, (self.parts,)

    @cython.cfunc
    def add_totals(self, counts: Counts, factors: p_double) -> void:
        label: size_t
        field: size_t
        for label in range(2):
            self.mass[label] += factors[label] * counts.sums.mass[label]
            self.token_mass[label] += factors[label] * counts.sums.token_mass[label]
            for field in range(32):
                held: double = counts.sums.field_mass[field][label]
                self.field_mass[2 * field + label] += factors[label] * held

    def score(self, vector: bytes, spam: bint = False, weight: double = 0) -> float:
        """The raw score, with the message's own `weight` in its class left out of the counts."""
        fields = cython.declare(Sum[32])
        return _score(fields, self.sum_fields(words_of(vector), spam, weight, fields))

    def left_out_scores(self, vectors: bytes, spam: bytes, weights: bytes) -> bytearray:
        """`score` for vectors that lie end to end, from a byte and an int to a double each."""
        fields = cython.declare(Sum[32])
        count: size_t = len(spam)
        memory = bytearray(8 * count)
        scores = cython.cast(p_double, cython.cast(p_char, memory))
        vector = cython.cast(p_uint, cython.cast(p_char, vectors))
        labels: p_char = spam
        own = cython.cast(p_int, cython.cast(p_char, weights))
        index: size_t
        with cython.nogil:
            for index in range(count):
                held: size_t = self.sum_fields(vector, labels[index], own[index], fields)
                scores[index] = _score(fields, held)
                vector += length_of(vector)
        return memory

    def contributions(self, vector: bytes, most: size_t) -> dict[int, float]:
        """The `most` largest parts of the raw score, largest first, by their tokens' hashes."""
        fields = cython.declare(Sum[32])
        words: p_uint = words_of(vector)
        count: size_t = self.sum_fields(words, False, 0, fields)
        scale: double = _scale(fields, count)
        keys: p_uint = hashes_of(words)
        tokens: size_t = words + length_of(words) - keys
        memory: bytearray = bytearray(8 * tokens)
        parts = cython.cast(p_double, cython.cast(p_char, memory))
        done: size_t = 0
        index: size_t
        for index in range(count):
            field: Sum = fields[index]
            unit: double = _unit(field) * scale
            for _ in range(field.tokens):
                parts[done] = unit * self.evidence(keys + done, 1, field.view).evidence
                done += 1
        least: double = _least_of_largest(parts, tokens, most) if most < tokens else 0
        largest = [
            (fabs(parts[index]), keys[index], parts[index])
            for index in range(tokens)
            if parts[index] and fabs(parts[index]) >= least
        ]
        largest.sort(reverse=True)
        return {key: part for _size, key, part in largest[:most]}

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sum_fields(
        self, vector: p_uint, spam: bint, weight: double, fields: cython.pointer[Sum]
    ) -> size_t:
        """Fill in each field's `Sum`, and return their number."""
        own = cython.declare(double[2])
        own[0] = own[1] = 0
        own[spam] = weight * self.factors[2 * (self.count - 1) + spam]
        keys: p_uint = hashes_of(vector)
        ratio: double = self.class_ratio(own, vector + length_of(vector) - keys)
        ham_scale: double = (1 + ratio) / 2 / SMOOTHING
        field: size_t
        for field in range(vector[0]):
            # Lessons from before a field existed do not hold it. Both classes are scaled down
            # to the one that has less of it, so a field that only spam holds says nothing.
            ham_share: double = self.share_holding(field, 0, own)
            spam_share: double = self.share_holding(field, 1, own)
            least: double = min(ham_share, spam_share)
            view = View(own[0], own[1], 0, 0)
            if least:
                view.ham_scale = ham_scale * (least / ham_share)
                view.spam_scale = ham_scale / ratio * (least / spam_share)
            fields[field] = self.evidence(keys, vector[1 + field], view)
            fields[field].weight = FIELD_WEIGHTS[field] * least
            keys += vector[1 + field]
        return vector[0]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def class_ratio(self, own: p_double, tokens: size_t) -> double:
        ham_tokens: double = self.token_mass[0] - own[0] * tokens
        spam_tokens: double = self.token_mass[1] - own[1] * tokens
        if ham_tokens <= 0 or spam_tokens <= 0:
            return 1
        lessons: double = (self.mass[1] - own[1]) / (self.mass[0] - own[0])
        return exp(
            TOKEN_LEVELLING * log(spam_tokens / ham_tokens) + LESSON_LEVELLING * log(lessons)
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def share_holding(self, field: size_t, label: size_t, own: p_double) -> double:
        held: double = self.field_mass[2 * field + label]
        if held == self.mass[label]:
            return 1
        return max(held - own[label], 0) / (self.mass[label] - own[label])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def evidence(self, keys: p_uint, count: size_t, view: View) -> Sum:
        pairs = cython.declare(double[64])
        total = Sum(0, count, 0, 0, view)
        index: size_t
        while count:
            run: size_t = min(count, RUN)
            self.look_up(keys, run, pairs)
            ham_odds: double = 1
            spam_odds: double = 1
            for index in range(run):
                ham: double = pairs[2 * index] - view.own_ham
                spam: double = pairs[2 * index + 1] - view.own_spam
                ham_odds *= ham * view.ham_scale + 1
                spam_odds *= spam * view.spam_scale + 1
                total.seen += ham + spam > 0
            total.evidence += log(spam_odds / ham_odds)
            keys += run
            count -= run
        return total

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def look_up(self, keys: p_uint, count: size_t, pairs: p_double) -> void:
        """Write each token's ham count and spam count."""
        found = cython.declare(cython.uint[32])
        part: size_t
        index: size_t
        for part in range(self.count):
            rows: p_uint = keys
            if not self.is_located:
                rows = found
                cython.cast(Counts, self.tables[part]).find_rows(keys, count, rows)
            table = cython.cast(p_int, cython.cast(Counts, self.tables[part]).table)
            ham_factor: double = self.factors[2 * part]
            spam_factor: double = self.factors[2 * part + 1]
            for index in range(count):
                pair: p_int = table + 2 * cython.cast(size_t, rows[index])
                pairs[2 * index] = (pairs[2 * index] if part else 0) + ham_factor * pair[0]
                pairs[2 * index + 1] = (pairs[2 * index + 1] if part else 0) + spam_factor * pair[1]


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
