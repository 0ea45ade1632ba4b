# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
# mypy: disable-error-code="attr-defined, has-type"
"""Read layers of counts as one, and find tokens' evidence in them, as `scoring` defines it."""

from __future__ import annotations

import cython
from cython import bint, double, p_double, p_int, p_uint, size_t, void
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.hamsift.model.blend import Pair, Sum, View
from cython.cimports.hamsift.model.counts import Counts, hashes_of, tokens_in, words_of
from cython.cimports.libc.math import exp, log

from hamsift.model import parameters
from hamsift.tokens import fields

SMOOTHING = cython.declare(double, parameters.SMOOTHING * parameters.WEIGHT_ONE)
TOKEN_LEVELLING = cython.declare(double, parameters.TOKEN_LEVELLING)
LESSON_LEVELLING = cython.declare(double, parameters.LESSON_LEVELLING)
MOST_FIELDS = cython.declare(size_t, fields.MOST_FIELDS)
SCRIPT = cython.declare(size_t, fields.FIELDS["script"])
MARKUP = cython.declare(size_t, fields.FIELDS["markup"])  # every mail has some
MOST_LAYERS = 3
BATCH = cython.declare(size_t, 1024)  # tokens looked up at once; more would leave the cache
RUN = cython.declare(size_t, 32)  # tokens whose odds multiply without overflow: one logarithm


class Blend:
    """Tables of counts, each with a factor for ham and one for spam.

    They must not change while it is in use. If `is_located`, there is one table, and vectors hold
    its rows in place of hashes.
    """

    def __init__(self, parts: list[tuple[Counts, float, float]], is_located: bint = False) -> None:
        if len(parts) > MOST_LAYERS:
            raise ValueError("too many layers")
        self.parts, self.is_located, self.count = parts, is_located, len(parts)
        counts: Counts
        part: size_t
        label: size_t
        field: size_t
        for part in range(self.count):
            counts, self.factors[part][0], self.factors[part][1] = parts[part]
            self.tables[part] = cython.cast(cython.p_void, counts)
            for label in range(2):
                factor: double = self.factors[part][label]
                self.mass[label] += factor * counts.sums.mass[label]
                self.token_mass[label] += factor * counts.sums.token_mass[label]
                for field in range(MOST_FIELDS):
                    self.field_mass[field][label] += factor * counts.sums.field_mass[field][label]

    def __reduce__(self) -> tuple[object, ...]:
        return Blend, (self.parts,)

    def seen_share(self, vector: bytes, field: size_t) -> float:
        """The share of this field's tokens that are in some lesson. It is 1 if there are none."""
        words: p_uint = words_of(vector)
        if field >= words[0] or not words[1 + field]:
            return 1
        keys: p_uint = hashes_of(words)
        index: size_t
        for index in range(field):
            keys += words[1 + index]
        memory: bytes = room_for_pairs(vector)
        self.look_up(keys, words[1 + field], pairs_in(memory))
        view = View(0, 0, 0, 0, 0)
        found: Sum = evidence(pairs_in(memory), words[1 + field], cython.address(view))
        return cython.cast(double, found.seen) / found.tokens

    def cannot_read(self, vector: bytes) -> bool:
        """Whether this is a bare text in a script that no lesson has. A mail has its headers."""
        words: p_uint = words_of(vector)
        if words[0] <= SCRIPT or words[1 + MARKUP]:
            return False
        # Older lessons do not say what script they are in.
        held: double = self.field_mass[SCRIPT][0] + self.field_mass[SCRIPT][1]
        return 2 * held > self.mass[0] + self.mass[1] and self.seen_share(vector, SCRIPT) < 1

    def view(self, vector: p_uint, spam: bint, weight: double, views: cython.pointer[View]) -> void:
        """Fill in a view for each field, with the message's `weight` left out of the last table."""
        own = cython.declare(double[2])
        own[0] = own[1] = 0
        own[spam] = weight * self.factors[self.count - 1][spam]
        ratio: double = self.class_ratio(own, tokens_in(vector))
        ham_scale: double = (1 + ratio) / 2 / SMOOTHING
        spam_scale: double = ham_scale / ratio
        field: size_t
        for field in range(vector[0]):
            ham: double = self.share_holding(field, 0, own)
            spam_share: double = self.share_holding(field, 1, own)
            held: double = min(ham, spam_share)
            views[field] = View(own[0], own[1], ham_scale, spam_scale, held)
            # Lessons from before a field existed do not hold it. Both classes are scaled down
            # to the one that has less of it, so a field that only spam holds says nothing.
            if held < ham:
                views[field].ham_scale *= held / ham
            if held < spam_share:
                views[field].spam_scale *= held / spam_share

    def class_ratio(self, own: p_double, tokens: size_t) -> double:
        ham_tokens: double = self.token_mass[0] - own[0] * tokens
        spam_tokens: double = self.token_mass[1] - own[1] * tokens
        if ham_tokens <= 0 or spam_tokens <= 0:
            return 1
        lessons: double = (self.mass[1] - own[1]) / (self.mass[0] - own[0])
        return exp(
            TOKEN_LEVELLING * log(spam_tokens / ham_tokens) + LESSON_LEVELLING * log(lessons)
        )

    def share_holding(self, field: size_t, label: size_t, own: p_double) -> double:
        held: double = self.field_mass[field][label]
        if held == self.mass[label] or self.mass[label] <= own[label]:
            return 1
        return max(held - own[label], 0) / (self.mass[label] - own[label])

    def look_up(self, keys: p_uint, count: size_t, pairs: cython.pointer[Pair]) -> void:
        """Write each token's counts, summed over the layers."""
        found = cython.declare(cython.uint[1024])
        part: size_t
        index: size_t
        while count:
            batch: size_t = min(count, BATCH)
            for part in range(self.count):
                rows: p_uint = keys
                if not self.is_located:
                    rows = found
                    cython.cast(Counts, self.tables[part]).find_rows(keys, batch, rows)
                table = cython.cast(p_int, cython.cast(Counts, self.tables[part]).table)
                ham_factor: double = self.factors[part][0]
                spam_factor: double = self.factors[part][1]
                for index in range(batch):
                    row: p_int = table + 2 * cython.cast(size_t, rows[index])
                    pairs[index].ham = (pairs[index].ham if part else 0) + ham_factor * row[0]
                    pairs[index].spam = (pairs[index].spam if part else 0) + spam_factor * row[1]
            keys += batch
            pairs += batch
            count -= batch

    def counts_of(self, vector: bytes) -> bytes:
        """A `Pair` for each of the vector's tokens."""
        words: p_uint = words_of(vector)
        memory: bytes = room_for_pairs(vector)
        self.look_up(hashes_of(words), tokens_in(words), pairs_in(memory))
        return memory


def room_for_pairs(vectors: bytes) -> bytes:
    return PyBytes_FromStringAndSize(cython.NULL, len(vectors) // 4 * cython.sizeof(Pair))


def pairs_in(memory: bytes) -> cython.pointer[Pair]:
    return cython.cast(cython.pointer[Pair], PyBytes_AS_STRING(memory))


def evidence(pairs: cython.pointer[Pair], count: size_t, view: cython.pointer[View]) -> Sum:
    total = Sum(0, count, 0)
    index: size_t
    while count:
        run: size_t = min(count, RUN)
        ham_odds: double = 1
        spam_odds: double = 1
        for index in range(run):
            ham: double = pairs[index].ham - view.own_ham
            spam: double = pairs[index].spam - view.own_spam
            ham_odds *= ham * view.ham_scale + 1
            spam_odds *= spam * view.spam_scale + 1
            total.seen += ham + spam > 0
        total.evidence += log(spam_odds / ham_odds)
        pairs += run
        count -= run
    return total
