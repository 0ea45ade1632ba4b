# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Take a gateway's warning off either end of a text. A text without one costs a few searches."""

import cython
from cython import Py_ssize_t, bint, p_const_char
from cython.cimports.libc.string import strstr

# Every warning says that the sender is an outsider or a stranger, in one of these ways.
_CUES = (
    *("xtern", "outside", "not originate", "often get", "first time", "first-time", "previously"),
    *("unverified", "untrusted", "ßerhalb", "sserhalb", "häufig e", "extérieur", "dehors"),
    *("souvent d", "fuera d", "no suele", "fora d", "estern", "kstern", "buiten", "utanför"),
    *("zewn", "spoza", "внешн", "извне", "外部", "社外", "외부"),
)
_ENCODED_CUES = cython.declare(tuple, tuple([cue.encode() for cue in _CUES]))
_CUE_CHARACTERS = cython.declare(Py_ssize_t, 200)
_LONGEST_BANNER = cython.declare(Py_ssize_t, 800)


def without_banners(text: str) -> tuple:  # type: ignore[type-arg]
    """Return the rest of the text, and the warnings' own words, such as a company's name."""
    opening = closing = ""
    if has_cue(text[:_CUE_CHARACTERS]):
        from hamsift.message.gateways.wording import measure

        size, opening = measure(text[:_LONGEST_BANNER], False, has_cue)
        text = text[size:].lstrip()
    if has_cue(text[max(len(text) - 2 * _CUE_CHARACTERS, 0) :]):
        from hamsift.message.gateways.wording import measure

        size, closing = measure(text[max(len(text) - _LONGEST_BANNER, 0) :], True, has_cue)
        text = text[: len(text) - size].rstrip()
    return text, f"{opening} {closing}".strip() if opening or closing else ""


@cython.ccall
def has_cue(text: str) -> bint:
    lower: bytes = text.lower().encode()
    for cue in _ENCODED_CUES:  # noqa: SIM110
        if strstr(lower, cython.cast(p_const_char, cue)):
            return True
    return False
