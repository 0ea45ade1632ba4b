# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""The searches in raw bytes that every scanner makes."""

import cython
from cython import Py_ssize_t, bint, p_const_char, p_const_uchar, p_uchar, uchar
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_KIND, PyUnicode_New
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


def search(data: bytes, word: p_const_char, at: Py_ssize_t) -> Py_ssize_t:
    """Return where the word next starts, or the end. It is quicker than `data.find`."""
    text: p_const_char = data
    while at < len(data):
        if found := strstr(text + at, word):
            return found - text
        at += strlen(text + at) + 1  # It stops at a NUL.
    return len(data)


def lowered(text: str, start: Py_ssize_t, end: Py_ssize_t) -> str:
    """Do `text[start:end].lower()` with one object, for a span that is within the text."""
    if not text.isascii():
        return text[start:end].lower()
    result: str = PyUnicode_New(end - start, 127)
    source = cython.cast(p_const_uchar, PyUnicode_DATA(text)) + start
    target = cython.cast(p_uchar, PyUnicode_DATA(result))
    for at in range(end - start):
        target[at] = source[at] | 32 * (ord("A") <= source[at] <= ord("Z"))
    return result


def find_word(text: str, word: str, at: Py_ssize_t) -> Py_ssize_t:
    """Do `text.find` several times as fast, for an ASCII word in a text with no NUL."""
    if PyUnicode_KIND(text) > 1:
        return text.find(word, at)
    data = cython.cast(p_const_char, PyUnicode_DATA(text))
    found: p_const_char = strstr(data + at, cython.cast(p_const_char, PyUnicode_DATA(word)))
    return found - data if found else -1
