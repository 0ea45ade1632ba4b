# cython: boundscheck=False, wraparound=False, cdivision=True
"""How far a lesson counts as one of its own, among near copies such as nightly reports.

    copies   = the lessons of its class that share COPIED_SHARE of its word pairs and subject
    distinct = min(1, (FREE_COPIES + FREE_COPIES_SHARE · Σ distinct) / copies)

Three hundred reports say no more about good mail than three do.
"""

from __future__ import annotations

from collections import Counter

import cython
from cython import bint, double, p_char, p_uint, size_t, uint
from cython.cimports.hamsift.model.counts import Counts, hashes_of, length_of

from hamsift.model import parameters
from hamsift.tokens.fields import FIELDS

FIRST_FIELD = cython.declare(size_t, FIELDS["body-pair"])
LAST_FIELD = cython.declare(size_t, FIELDS["subject-pair"])
COPIED_SHARE = cython.declare(double, parameters.COPIED_SHARE)
FIRST_WEIGHT = cython.declare(uint, parameters.FIRST_WEIGHT)
SAMPLE = cython.declare(size_t, 32)  # tokens of each lesson; the arrays below hold as many
PASSES = 8  # the sum has settled by then


def count_copies(counts: Counts, vectors: bytes, spam: bytes, is_located: bint) -> list[int]:
    """For vectors that lie end to end, in counts that have every lesson at `FIRST_WEIGHT`."""
    vector = cython.cast(p_uint, cython.cast(p_char, vectors))
    rows = cython.declare(uint[32])
    falling = cython.declare(uint[32])
    copies = []
    label: size_t
    index: size_t
    for label in spam:
        size: size_t = _sample(vector, rows)
        if not is_located:
            counts.find_rows(rows, size, rows)
        for index in range(size):
            count: uint = counts.table[2 * cython.cast(size_t, rows[index]) + label]
            place: size_t = index
            while place and falling[place - 1] < count:
                falling[place] = falling[place - 1]
                place -= 1
            falling[place] = count
        shared: uint = falling[cython.cast(size_t, COPIED_SHARE * size)] if size else 0
        copies.append(max(1, shared // FIRST_WEIGHT))
        vector += length_of(vector)
    return copies


@cython.cfunc
@cython.exceptval(check=False)
def _sample(vector: p_uint, sample: p_uint) -> size_t:
    tokens: p_uint = hashes_of(vector)
    total: size_t = 0
    index: size_t
    for index in range(min(vector[0], LAST_FIELD + 1)):
        if index < FIRST_FIELD:
            tokens += vector[1 + index]
        else:
            total += vector[1 + index]
    size: size_t = min(total, SAMPLE)
    for index in range(size):
        sample[index] = tokens[index * total // size]
    return size


def distinctness(lessons: Counter[int]) -> dict[int, float]:
    """Given how many lessons of a class have each number of copies, what one of them counts."""
    distinct = dict.fromkeys(sorted(lessons), 1.0)
    for _ in range(PASSES):
        total = sum([lessons[copies] * share for copies, share in distinct.items()])
        free = parameters.FREE_COPIES + parameters.FREE_COPIES_SHARE * total
        distinct = {copies: min(1.0, free / copies) for copies in distinct}
    return distinct
