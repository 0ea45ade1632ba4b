# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
"""Tokens that describe how a text looks, whatever its words: shapes, measures and character runs.

They come from the text's beginning, as more of it adds nothing.
"""

from __future__ import annotations

from itertools import groupby

import cython
from cython import Py_ssize_t, double, size_t, uint, ulonglong
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from cython.cimports.hamsift.tokens.bag import Bag
from cython.cimports.hamsift.tokens.characters import FORMS, MARKS, meet
from cython.cimports.hamsift.tokens.words import hash_of, joined
from cython.cimports.libc.math import log2, sqrt
from cython.cimports.libc.string import memchr

# The arrays below are sized for these.
SHAPE_CHARACTERS = cython.declare(Py_ssize_t, 1000)
GRAM_CHARACTERS = cython.declare(Py_ssize_t, 512)
SHAPE_GRAMS = cython.declare(size_t, 254)
LONGEST_DIGIT_RUN = cython.declare(Py_ssize_t, 20)

MEASURES = ("length", "rough-length", "capitals", "digits", "word-length", "line-length")


@cython.cfunc
def _marks(text: str) -> str:
    return "".join([chr(MARKS[ord(character)]) for character in text])


def add_shapes(
    bag: Bag, field: cython.int, label: str, text: str, bits_a_mark: cython.int
) -> cython.int:
    """Add each chunk's shape, such as "Aa9." for "Room101.": as much of its end as 64 bits hold."""
    meet(text, SHAPE_CHARACTERS)
    kind, data = PyUnicode_KIND(text), PyUnicode_DATA(text)
    size: Py_ssize_t = min(len(text), SHAPE_CHARACTERS)
    shapes = cython.declare(ulonglong[504])
    ends = cython.declare(uint[504])
    prefix: ulonglong = hash_of(label)
    count: size_t = 0
    state: ulonglong = 0
    last: uint = 0
    was_in_chunk: ulonglong = 0
    for index in range(size):
        mark: uint = MARKS[ord(PyUnicode_READ(kind, data, index))]
        in_chunk: ulonglong = mark > ord(" ")
        is_new: ulonglong = mark != last
        count += was_in_chunk & ~in_chunk
        state = ((state << (bits_a_mark & -is_new)) + (mark & -is_new)) & -in_chunk
        # A space writes to the next chunk's place, where it does no harm.
        shapes[count] = state ^ prefix
        ends[count] = index + 1
        last, was_in_chunk = mark, in_chunk
    count += was_in_chunk
    bag.add(field, shapes, count)
    for chunk in range(count if bag.names is not None else 0):
        if not bag.wants_name(field, shapes[chunk]):
            continue
        marks = _marks(text[ends[chunk - 1] if chunk else 0 : ends[chunk]])
        shape = "".join([it for it, _ in groupby(marks) if it > " "])
        bag.name(field, shapes[chunk], label + shape[max(0, len(shape) - 64 // bits_a_mark) :])
    return 0


def add_measures(bag: Bag, field: cython.int, text: str) -> cython.int:
    """Add each of `MEASURES` as a step on a coarse scale, and the lengths of the runs of digits."""
    meet(text, SHAPE_CHARACTERS)
    kind, data = PyUnicode_KIND(text), PyUnicode_DATA(text)
    size: Py_ssize_t = min(len(text), SHAPE_CHARACTERS)
    marks = cython.declare(cython.uchar[1001])
    for index in range(size):
        marks[index] = min(MARKS[ord(PyUnicode_READ(kind, data, index))], 255)
    marks[size] = 0
    capitals: uint = 0
    digits: uint = 0
    spaces: uint = 0
    lines: uint = 0
    for index in range(size):
        capitals += marks[index] == ord("A")
        digits += marks[index] == ord("9")
        spaces += marks[index] <= ord(" ")
        lines += marks[index] == ord("\n")
    runs: uint = 0  # a bit for each length
    end: cython.p_uchar = marks
    while start := cython.cast(cython.p_uchar, memchr(end, ord("9"), marks + size - end)):
        end = start
        while end[0] == ord("9"):
            end += 1
        runs |= 1 << min(end - start, LONGEST_DIGIT_RUN)

    steps = cython.declare(double[6])
    steps[:] = [
        2 * log2(1 + len(text)),
        log2(1 + len(text)) + 0.5,
        10.0 * capitals / (1 + size),
        8 * sqrt(1.0 * digits / (1 + size)),
        min(12, 1.0 * size / (2 + spaces)),
        2 * log2(1 + 1.0 * size / (1 + lines)),
    ]
    states = cython.declare(ulonglong[32])
    # Of no text they would all say the same, and outweigh the subject.
    count: size_t = 6 if size else 0
    for index in range(count):
        states[index] = joined(index + 1, cython.cast(uint, steps[index]))
        if bag.wants_name(field, states[index]):
            bag.name(field, states[index], f"{MEASURES[index]}:{int(steps[index])}")
    for run in range(1, LONGEST_DIGIT_RUN + 1):
        states[count] = run
        count += runs >> run & 1
        if bag.wants_name(field, run):
            bag.name(field, run, f"digit-run:{run}")
    return bag.add(field, states, count)


def add_grams(bag: Bag, field: cython.int, shape_field: cython.int, text: str) -> cython.int:
    """Add the runs of three characters, and the shapes of the first runs of four."""
    meet(text, GRAM_CHARACTERS)
    kind, data = PyUnicode_KIND(text), PyUnicode_DATA(text)
    grams = cython.declare(ulonglong[512])
    shapes = cython.declare(ulonglong[512])
    letters: ulonglong = 0
    marks: ulonglong = 0
    count: size_t = 0
    for index in range(min(len(text), GRAM_CHARACTERS)):
        character = PyUnicode_READ(kind, data, index)
        letters = letters << 16 ^ FORMS[ord(character)]
        marks = marks << 16 ^ MARKS[ord(character)]
        if index < 2:
            continue
        grams[count] = joined(letters << 16, 3)
        shapes[count] = joined(marks, 0)
        if bag.names is not None and bag.wants_name(field, grams[count]):
            bag.name(field, grams[count], text[index - 2 : index + 1].lower())
        if bag.names is not None and bag.wants_name(shape_field, shapes[count]):
            bag.name(shape_field, shapes[count], _marks(text[max(index - 3, 0) : index + 1]))
        count += 1
    bag.add(field, grams, count)
    return bag.add(shape_field, shapes, min(count, SHAPE_GRAMS))
