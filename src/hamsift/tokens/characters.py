# cython: boundscheck=False, wraparound=False, infer_types=True
# mypy: disable-error-code="name-defined"
# ruff: noqa: F821 (characters.pxd declares the tables)
"""What each character is to the tokeniser, in tables by code point that fill as texts come."""

import cython
from cython import Py_UCS4, uint
from cython.cimports.cpython.unicode import (
    Py_UNICODE_TOLOWER,
    PyUnicode_DATA,
    PyUnicode_KIND,
    PyUnicode_READ,
)


def meet(text: str, size: cython.Py_ssize_t) -> cython.void:
    """Call this before the characters of `text[:size]` are looked up."""
    kind, data = PyUnicode_KIND(text), PyUnicode_DATA(text)
    for index in range(min(size, len(text)) if kind > 1 else 0):
        character = PyUnicode_READ(kind, data, index)
        if not KINDS[ord(character)]:
            _enter(character)


@cython.cfunc
@cython.exceptval(check=False)
def _enter(character: Py_UCS4) -> cython.void:
    code: uint = ord(character)
    if code < 32 or character.isspace():
        KINDS[code] = SPACE
    # Accents, and the vowel signs of Hebrew, Arabic and the Indic scripts, are not `isalnum`.
    elif not _stands_alone(character) and (character.isalnum() or 0x0300 <= code < 0x0E00):
        KINDS[code], FORMS[code] = LETTER, ord(Py_UNICODE_TOLOWER(character))
    else:
        KINDS[code], FORMS[code] = ALONE, code
    if character.isdigit():
        MARKS[code] = ord("9")
    elif character.isupper():
        MARKS[code] = ord("A")
    else:
        MARKS[code] = ord("a") if character.isalpha() else code


@cython.cfunc
@cython.exceptval(check=False)
def _stands_alone(character: Py_UCS4) -> cython.bint:
    code: uint = ord(character)
    return (
        0x0E00 <= code < 0x10A0  # Thai, Lao, Tibetan and Burmese put no space between words
        or 0x1780 <= code < 0x1800  # Khmer
        or 0x2E80 <= code < 0xA4D0  # Chinese and Japanese
        or 0xAC00 <= code < 0xD7B0  # Korean, whose words change their endings
        or 0x20000 <= code < 0x40000  # rarer Chinese
        or character in "،؛؟۔।॥"
    )


for _code in range(256):
    _enter(_code)
