# cython: boundscheck=False, wraparound=False, infer_types=True
"""Tokens made of words. A word is a run of letters and digits, or any one other character.

Words are hashed in the loop that finds them, and become `str` only for a bag that wants names.
The loops use arithmetic where a branch would depend on the text, since that cannot be predicted.
"""

from __future__ import annotations

import cython
from cython import Py_ssize_t, bint, p_uint, p_ulonglong, size_t, uint, ulonglong
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from cython.cimports.hamsift.tokens.bag import Bag
from cython.cimports.hamsift.tokens.characters import FORMS, KINDS, LETTER, SPACE, meet

SEED = cython.declare(ulonglong, 0xCBF29CE484222325)
MULTIPLIER = cython.declare(ulonglong, 0x9E3779B97F4A7C15)
BATCH = cython.declare(size_t, 250)  # words at a time; the arrays below hold a few more
OPENING_WORDS = cython.declare(size_t, 20)
SPLITS_WORDS = cython.declare(bint[256], [chr(code) in ".-_*'`~^|+," for code in range(256)])
JOINS_NAMES = cython.declare(bint[256], [chr(code) in ".-@" for code in range(256)])


def hash_of(text: str) -> ulonglong:
    state: ulonglong = SEED
    for character in text:
        state = (state ^ ord(character)) * MULTIPLIER
    return state


def joined(first: ulonglong, second: ulonglong) -> ulonglong:
    return (first ^ first >> 29) * MULTIPLIER + second


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_letter(character: cython.Py_UCS4) -> bint:
    return KINDS[ord(character)] == LETTER


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _either(condition: ulonglong, if_true: ulonglong, if_false: ulonglong) -> ulonglong:
    """Choose without a branch. The condition is 0 or 1."""
    return if_false ^ (if_true ^ if_false) & -condition


@cython.cfunc
@cython.exceptval(check=False)
def _split(text: str, start: size_t, size: size_t, words: p_ulonglong, ends: p_uint) -> size_t:
    """Put up to `BATCH` words' hashes and ends at index 1 onwards, and return their number."""
    kind, data = PyUnicode_KIND(text), PyUnicode_DATA(text)
    seed, multiplier, batch = SEED, MULTIPLIER, BATCH
    ended: size_t = 0  # words
    state: ulonglong = 0
    was_word: size_t = 0
    was_letter: ulonglong = 0
    for index in range(start, size):
        code: uint = ord(PyUnicode_READ(kind, data, index))
        is_letter: ulonglong = KINDS[code] == LETTER
        goes_on: ulonglong = is_letter & was_letter
        ended += was_word - goes_on
        if ended == batch:
            return batch
        state = (_either(goes_on, state, seed) ^ FORMS[code]) * multiplier
        # A space writes to the next word's place, where it does no harm.
        words[ended + 1] = state
        ends[ended + 1] = index + 1
        was_word, was_letter = KINDS[code] != SPACE, is_letter
    return ended + was_word


@cython.cfunc
def _word(text: str, end: Py_ssize_t) -> str:
    start: Py_ssize_t = end - 1
    while start and _is_letter(text[start]) and _is_letter(text[start - 1]):
        start -= 1
    return text[start:end].lower()


def add_prose(bag: Bag, field: cython.int, text: str, opening_field: cython.int = -1) -> cython.int:
    """Add the words to `field`, and each pair of neighbours to the field after it."""
    words = cython.declare(ulonglong[256])
    pairs = cython.declare(ulonglong[256])
    ends = cython.declare(uint[256])
    meet(text, len(text))
    words[0] = ends[0] = 0
    glued_end: size_t = 0
    while count := _split(text, ends[0], len(text), words, ends):
        is_first: size_t = ends[0] == 0
        for index in range(count):
            pairs[index] = joined(words[index], words[index + 1])
        bag.add(field, words + 1, count)
        bag.add(field + 1, pairs + is_first, count - is_first)
        opening: size_t = min(count, OPENING_WORDS) if is_first and opening_field >= 0 else 0
        if opening:
            bag.add(opening_field, words + 1, opening)
        glued_end = _add_glued(bag, field, text, words, ends, count, glued_end)
        for index in range(count if bag.names is not None else 0):
            state, end = words[index + 1], ends[index + 1]
            if bag.wants_name(field, state):
                bag.name(field, state, _word(text, end))
            if index >= is_first and bag.wants_name(field + 1, pairs[index]):
                bag.name(field + 1, pairs[index], f"{_word(text, ends[index])} {_word(text, end)}")
            if index < opening and bag.wants_name(opening_field, state):
                bag.name(opening_field, state, _word(text, end))
        words[0], ends[0] = words[count], ends[count]
    return 0


@cython.cfunc
def _add_glued(
    bag: Bag,
    field: cython.int,
    text: str,
    words: p_ulonglong,
    ends: p_uint,
    count: size_t,
    done: size_t,
) -> size_t:
    """Add the whole words that "vi.ag-ra" and "v i a g r a" spell, and return the last's end."""
    kind, data = PyUnicode_KIND(text), PyUnicode_DATA(text)
    size: size_t = len(text)
    glued = cython.declare(ulonglong[256])
    found: size_t = 0
    suspects = cython.declare(uint[256])
    suspect_count: size_t = _find_suspects(text, ends, count, suspects)
    for index in suspects[:suspect_count]:
        end: size_t = ends[index]
        if not (end > done and _is_gap(kind, data, size, end)):
            continue
        glued[found] = words[index]
        while _is_gap(kind, data, size, end):
            end += 1
            while end < size and _is_letter(text[end]):
                glued[found] = (glued[found] ^ FORMS[ord(text[end])]) * MULTIPLIER
                end += 1
        if bag.names is not None and bag.wants_name(field, glued[found]):
            rest = [c.lower() for c in text[ends[index] : end][:1000] if _is_letter(c)]
            bag.name(field, glued[found], _word(text, ends[index]) + "".join(rest))
        found, done = found + 1, end
    bag.add(field, glued, found)
    return done


@cython.cfunc
@cython.exceptval(check=False)
def _find_suspects(text: str, ends: p_uint, count: size_t, suspects: p_uint) -> size_t:
    """List the few words that a mark and a letter follow, or a space and a lone letter."""
    kind, data = PyUnicode_KIND(text), PyUnicode_DATA(text)
    found: size_t = 0
    index: size_t
    ends[count + 1] = ends[count] + 2  # the next batch may open with a lone letter
    for index in range(1, count + (ends[count] < len(text))):
        gap: uint = min(ord(PyUnicode_READ(kind, data, ends[index])), 255)
        is_lone: bint = (gap == ord(" ")) & (ends[index + 1] == ends[index] + 2)
        after: bint = _is_letter(PyUnicode_READ(kind, data, ends[index] + 1))
        suspects[found] = index
        found += (SPLITS_WORDS[gap] | is_lone) & after
    return found


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_gap(kind: cython.int, data: cython.p_void, size: size_t, at: size_t) -> bint:
    """Whether this is a mark between two letters, or a space between two lone letters."""
    if at + 1 >= size:
        return False
    gap: uint = min(ord(PyUnicode_READ(kind, data, at)), 255)
    after: bint = _is_letter(PyUnicode_READ(kind, data, at + 1))
    before: bint = _is_letter(PyUnicode_READ(kind, data, at - 1))
    further_after: bint = at + 2 < size and _is_letter(PyUnicode_READ(kind, data, at + 2))
    further_before: bint = at > 1 and _is_letter(PyUnicode_READ(kind, data, at - 2))
    lone: bint = (gap == ord(" ")) & (further_before + further_after == 0)
    if before & after & lone:
        # In "a j-a-c-k", the space parts two words.
        return not (
            _is_mark_gap(kind, data, size, at + 2) or _is_mark_gap(kind, data, size, at - 2)
        )
    return before & after & SPLITS_WORDS[gap]


@cython.cfunc
@cython.exceptval(check=False)
def _is_mark_gap(kind: cython.int, data: cython.p_void, size: size_t, at: Py_ssize_t) -> bint:
    if at < 1 or at + 1 >= size or ord(PyUnicode_READ(kind, data, at)) == ord(" "):
        return False
    return _is_gap(kind, data, size, at)


def add_terms(bag: Bag, field: cython.int, label: str, text: str, size: Py_ssize_t) -> cython.int:
    """Add the words of `text[:size]` under a label, less punctuation.

    Neighbours in a host name or an address also count as a pair, which gives host suffixes and
    network prefixes.
    """
    kind, data = PyUnicode_KIND(text), PyUnicode_DATA(text)
    words = cython.declare(ulonglong[256])
    terms = cython.declare(ulonglong[512])
    ends = cython.declare(uint[256])
    meet(text, size)
    prefix: ulonglong = hash_of(label)
    previous: ulonglong = 0
    before: size_t = 0  # where the previous term ends
    is_joined: size_t = 0
    start: size_t = 0
    while count := _split(text, start, size, words, ends):
        found: size_t = 0
        for index in range(1, count + 1):
            code: uint = ord(PyUnicode_READ(kind, data, ends[index] - 1))
            is_term: size_t = _is_letter(code) | (code >= 0x0E00)
            terms[found] = term = joined(prefix, words[index])
            terms[found + 1] = joined(previous, term)
            if bag.names is not None and is_term:
                if bag.wants_name(field, term):
                    bag.name(field, term, f"{label}:{_word(text, ends[index])}")
                if is_joined and bag.wants_name(field, terms[found + 1]):
                    name = _word(text, before) + text[before] + _word(text, ends[index])
                    bag.name(field, terms[found + 1], f"{label}:{name}")
                before = ends[index]
            found += is_term + (is_term & is_joined)
            previous = _either(is_term, term, previous)
            is_joined = JOINS_NAMES[min(code, 255)] & (previous != 0)
        bag.add(field, terms, found)
        start = ends[count]
    return 0
