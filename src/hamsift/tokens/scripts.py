# cython: infer_types=True
"""Which scripts, such as Latin or Cyrillic, a text is written in."""

from __future__ import annotations

import cython

SAMPLE_CHARACTERS = cython.declare(cython.Py_ssize_t, 100)
MAIN_SHARE = 1 / 3  # of the letters
BLOCK = cython.declare(cython.uint, 16)  # code points, which two scripts never share
LATIN_END = cython.declare(cython.uint, 0x300)
# Other letters count twice, as addresses and names are often Latin, and from here on three times,
# as one of them is a syllable or a word.
DENSE_START = cython.declare(cython.uint, 0x800)

_scripts: dict[int, str] = {}  # by block


def scripts_of(text: str) -> list[str]:
    sizes: dict[str, int] = {}
    latin: cython.Py_ssize_t = 0
    is_ascii: cython.bint = text.isascii()
    index: cython.Py_ssize_t
    stride: cython.Py_ssize_t = len(text) // SAMPLE_CHARACTERS + 1
    for index in range((len(text) + stride - 1) // stride):
        character: cython.Py_UCS4 = text[index * stride]
        code: cython.uint = ord(character)
        if not character.isalpha():
            continue
        if code < LATIN_END:
            latin += 1
            if is_ascii:
                break
        else:
            script = _scripts.get(code // BLOCK) or _look_up(code // BLOCK)
            sizes[script] = sizes.get(script, 0) + (3 if code >= DENSE_START else 2)
    if not sizes:
        return ["latin"] if latin else []
    sizes["latin"] = sizes.get("latin", 0) + latin
    least = MAIN_SHARE * sum(sizes.values())
    return [script for script, size in sizes.items() if size >= least]


def _look_up(block: int) -> str:
    """The first word in the name of its first letter."""
    import unicodedata

    letter = next(filter(str.isalpha, map(chr, range(block * BLOCK, (block + 1) * BLOCK))))
    script = _scripts[block] = unicodedata.name(letter, "other").split()[0].lower()
    return script
