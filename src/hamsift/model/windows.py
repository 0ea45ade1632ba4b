# cython: boundscheck=False, wraparound=False, cdivision=True
"""Find spam that hides beside harmless text, by scoring parts of the text too.

A *window* is an eighth, a quarter or a half of a message's words and word pairs, which a vector
has in order, together with all that is not text, such as the headers.

    handicap = WINDOW_HANDICAP · (the text's pairs / WINDOW_USUAL_PAIRS)^WINDOW_GROWTH
    score    = the best window's raw score - handicap,  if that makes spam of what was not

No token is looked up twice: each eighth is summed once, for the whole and for its windows.
"""

from __future__ import annotations

import cython
from cython import bint, double, p_uint, size_t
from cython.cimports.hamsift.model.blend import Blend, Sum, View, evidence, pairs_in
from cython.cimports.hamsift.model.counts import words_of
from cython.cimports.hamsift.model.scoring import Terms, add_field, scale_of
from cython.cimports.libc.math import pow

from hamsift.model import parameters
from hamsift.model.scoring import raw_score
from hamsift.tokens.fields import FIELDS, by_field, joined

EIGHTHS = cython.declare(size_t, 8)
PAIRS = cython.declare(size_t, FIELDS["body-pair"])  # this field and "body" before it are cut up
# These come from the text's beginning, and so belong only to a window that starts there.
OPENING = cython.declare(size_t, sum(1 << FIELDS[it] for it in ("opening", "gram", "shape-gram")))
WHOLE_TEXT = cython.declare(size_t, sum(1 << FIELDS[it] for it in ("measure", "shape")))
HANDICAP = cython.declare(double, parameters.WINDOW_HANDICAP)
OPENING_HANDICAP = cython.declare(double, parameters.OPENING_HANDICAP)
USUAL_PAIRS = cython.declare(double, parameters.WINDOW_USUAL_PAIRS)
GROWTH = cython.declare(double, parameters.WINDOW_GROWTH)
FEWEST_PAIRS = cython.declare(size_t, parameters.WINDOW_FEWEST_PAIRS)


def deciding(blend: Blend, vector: bytes, cut: double) -> tuple[float, bytes, float]:
    """The raw score, the vector whose tokens it sums, and the handicap that was taken off.

    That is the message's own vector, unless only a window of it scores above the raw score `cut`.
    """
    words: p_uint = words_of(vector)
    pairs: size_t = words[1 + PAIRS] if words[0] > PAIRS else 0
    if pairs < 2 * FEWEST_PAIRS:
        return raw_score(blend, vector), vector, 0.0

    views = cython.declare(View[32])
    blend.view(words, False, 0, views)
    eighths = cython.declare(Sum[16])  # of the words, and then of the pairs
    whole, rest, with_opening = Terms(0, 0), Terms(0, 0), Terms(0, 0)
    memory: bytes = blend.counts_of(vector)
    counts = pairs_in(memory)
    field: size_t
    start: size_t
    for field in range(words[0]):
        size: size_t = words[1 + field]
        view = views + field
        if field <= PAIRS:
            for start in range(EIGHTHS):
                first: size_t = size * start // EIGHTHS
                count: size_t = size * (start + 1) // EIGHTHS - first
                eighths[EIGHTHS * field + start] = evidence(counts + first, count, view)
        elif size:
            tokens: Sum = evidence(counts, size, view)
            add_field(cython.address(whole), field, tokens, view)
            if _is_kept(field, 0):
                add_field(cython.address(with_opening), field, tokens, view)
            if _is_kept(field, 1):
                add_field(cython.address(rest), field, tokens, view)
        counts += size

    score: double = _score(whole, eighths, views, 0, EIGHTHS)
    if score > cut or (cut >= 0 and not _has_spammy_part(eighths, rest, with_opening)):
        return score, vector, 0.0
    growth: double = pow(pairs / USUAL_PAIRS, GROWTH)
    best: double = cut
    best_start: size_t = 0
    best_end: size_t = 0
    width: size_t = EIGHTHS // 2
    while pairs * width >= EIGHTHS * FEWEST_PAIRS:
        for start in range(EIGHTHS - width + 1):
            others: Terms = rest if start else with_opening
            found: double = _score(others, eighths, views, start, start + width)
            found -= growth * _handicap(start)
            if found > best:
                best, best_start, best_end = found, start, start + width
        width //= 2
    if not best_end:
        return score, vector, 0.0
    return best, _window(vector, best_start, best_end), growth * _handicap(best_start)


@cython.cfunc
@cython.exceptval(check=False)
def _has_spammy_part(eighths: cython.pointer[Sum], rest: Terms, with_opening: Terms) -> bint:
    """Without one, as in most ham, no window can score above zero."""
    most: double = max(rest.total, with_opening.total)
    index: size_t
    for index in range(2 * EIGHTHS):
        most = max(most, eighths[index].evidence)
    return most > 0


@cython.cfunc
@cython.exceptval(check=False)
def _handicap(start: size_t) -> double:
    return HANDICAP if start else OPENING_HANDICAP


@cython.cfunc
@cython.exceptval(check=False)
def _is_kept(field: size_t, start: size_t) -> bint:
    return not (WHOLE_TEXT | (OPENING if start else 0)) >> field & 1


@cython.cfunc
@cython.exceptval(check=False)
def _score(
    terms: Terms,
    eighths: cython.pointer[Sum],
    views: cython.pointer[View],
    start: size_t,
    end: size_t,
) -> double:
    field: size_t
    index: size_t
    for field in range(PAIRS + 1):
        tokens = Sum(0, 0, 0)
        for index in range(EIGHTHS * field + start, EIGHTHS * field + end):
            tokens.evidence += eighths[index].evidence
            tokens.tokens += eighths[index].tokens
            tokens.seen += eighths[index].seen
        add_field(cython.address(terms), field, tokens, views + field)
    return scale_of(terms) * terms.total


def _window(vector: bytes, start: int, end: int) -> bytes:
    kept = []
    for field, hashes in enumerate(by_field(vector)):
        if field <= PAIRS:
            kept.append(hashes[len(hashes) * start // EIGHTHS : len(hashes) * end // EIGHTHS])
        else:
            kept.append(hashes if _is_kept(field, start) else hashes[:0])
    return joined(kept)
