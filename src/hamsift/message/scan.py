# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""The searches in raw bytes that every scanner makes."""

import cython
from cython import Py_ssize_t, bint, p_const_char, p_const_uchar, uchar
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_KIND
from cython.cimports.libc.string import memchr, strlen, strncmp, strstr


def find(data: p_const_uchar, byte: uchar, at: Py_ssize_t, end: Py_ssize_t) -> Py_ssize_t:
    """Return where the next such byte is, or `end`."""
    found = cython.cast(p_const_uchar, memchr(data + at, byte, max(end - at, 0)))
    return found - data if found else end


def line_end(data: p_const_uchar, at: Py_ssize_t, end: Py_ssize_t) -> Py_ssize_t:
    """Return where the next line starts, or `end`."""
    return min(find(data, ord("\n"), at, end) + 1, end)


def opens(text: p_const_char, word: p_const_char) -> bint:
    return text[0] == word[0] and strncmp(text, word, strlen(word)) == 0


def find_word(text: str, word: str, at: Py_ssize_t) -> Py_ssize_t:
    """Do `text.find` several times as fast, for an ASCII word in a text with no NUL."""
    if PyUnicode_KIND(text) > 1:
        return text.find(word, at)
    data = cython.cast(p_const_char, PyUnicode_DATA(text))
    found: p_const_char = strstr(data + at, cython.cast(p_const_char, PyUnicode_DATA(word)))
    return found - data if found else -1
