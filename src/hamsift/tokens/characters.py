# cython: language_level=3
"""What part a character plays in a token."""

import cython
from cython.cimports.cpython.unicode import Py_UNICODE_TOLOWER


def letter_of(character: cython.Py_UCS4) -> cython.uint:
    """0 for a space, 1 for a character that is a word alone, or else its lower case."""
    code: cython.uint = ord(character)
    if code < 32 or character.isspace():
        return 0
    if (
        0x0E00 <= code < 0x10A0  # Thai, Lao, Tibetan and Burmese, which put no space between words
        or 0x1780 <= code < 0x1800  # Khmer
        or 0x2E80 <= code < 0xA4D0  # Chinese and Japanese
        or 0xAC00 <= code < 0xD7B0  # Korean, whose words change their endings
        or 0x20000 <= code < 0x40000  # rarer Chinese
        or character in "،؛؟۔।॥"
    ):
        return 1
    # Accents, and the vowel signs of Hebrew, Arabic and the Indic scripts, are not `isalnum`.
    if character.isalnum() or 0x0300 <= code < 0x0E00:
        return ord(Py_UNICODE_TOLOWER(character))
    return 1


def shape_of(character: cython.Py_UCS4) -> cython.uint:
    """9 for a digit, A for a capital, a for any other letter, or else the character itself."""
    if character.isdigit():
        return ord("9")
    if character.isupper():
        return ord("A")
    return ord("a") if character.isalpha() else ord(character)
