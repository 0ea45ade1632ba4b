# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Leave out PGP's ciphertext, signatures and keys, which are no one's words."""

import cython
from cython import Py_ssize_t, bint
from cython.cimports.hamsift.message.scan import find_word

_OPENING = "-----BEGIN PGP "
_SHORTEST_FULL_LINE = cython.declare(Py_ssize_t, 60)


def without_armour(text: str) -> str:
    """Only lines of base64 go, so no sentence can hide between made-up markers."""
    if find_word(text, _OPENING, 0) < 0:
        return text
    kept = []
    is_inside = was_full = False
    for line in text.split("\n"):
        if "-----" in line:
            is_inside = _OPENING in line and "SIGNED" not in line
        code = line.strip("> ")
        is_full = len(code) >= _SHORTEST_FULL_LINE
        if is_inside and (is_full or was_full or code.startswith("=")) and _is_base64(code):
            was_full = is_full
        else:
            kept.append(line)
    return "\n".join(kept)


@cython.cfunc
def _is_base64(line: str) -> bint:
    for character in line:
        if not (character < "\x7f" and (character.isalnum() or character in "+/=")):
            return False
    return True
