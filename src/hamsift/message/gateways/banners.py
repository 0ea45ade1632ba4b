# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Take a gateway's warning off either end of a text. A text without one costs a short scan."""

import cython
from cython import Py_ssize_t, bint, uint, ulonglong
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from cython.cimports.libc.string import strstr

# Every warning says that the sender is an outsider or a stranger, or warns of links.
_CUES = cython.declare(
    tuple,
    (
        *("extern", "outside", "not originate", "often get", "first time you", "first-time sen"),
        *("not previously", "unverified", "untrusted", "außerhalb", "ausserhalb", "häufig e"),
        *("extérieur", "dehors", "souvent d", "fuera d", "no suele", "de fora", "estern"),
        *("ekstern", "buiten", "utanför", "zewnątrz", "zewnętrz", "spoza ", "внешн", "извне"),
        *("from the internet", "third party", "third-party", "another organi", "unknown sender"),
        *("links or", "links and", "or links", "and links", "hyperlinks", "phishing at"),
        *("scanned", "niet vaak", "外部", "社外", "외부"),
    ),
)
# Ordinary mail often ends with these, as in "notify the sender".
_OPENING_CUES = cython.declare(
    tuple,
    (
        *("sender", "caution", "careful", "beware", "suspicious", "phishing", "your attention"),
        *("not from", "not sent", "not come", "first email", "first message", "report this"),
    ),
)
_ALL_CUES = cython.declare(list, [cue.encode() for cue in _CUES + _OPENING_CUES])
_OPENING_CHARACTERS = cython.declare(Py_ssize_t, 200)
_CLOSING_CHARACTERS = cython.declare(Py_ssize_t, 300)
_LONGEST_BANNER = cython.declare(Py_ssize_t, 800)

# The cues take turns at the bits of a byte. By the hash of six Latin letters, the table has the
# bits of the cues that open so.
_PREFIX = cython.declare(Py_ssize_t, 6)
_GOLDEN_RATIO = cython.declare(ulonglong, 0x9E3779B97F4A7C15)
_BITS = cython.declare(Py_ssize_t, 8)
_bits_by_prefix = cython.declare(cython.uchar[1 << 16])


def without_banners(text: str) -> tuple:  # type: ignore[type-arg]
    """Return the rest of the text, and the warnings' own words, such as a company's name."""
    opening = closing = ""
    if has_cue(text, 0, _OPENING_CHARACTERS):
        from hamsift.message.gateways.wording import measure

        size, opening = measure(text[:_LONGEST_BANNER], False, has_cue)
        text = text[size:].lstrip()
    if has_cue(text, max(len(text) - _CLOSING_CHARACTERS, 0), len(text)):
        from hamsift.message.gateways.wording import measure

        size, closing = measure(text[max(len(text) - _LONGEST_BANNER, 0) :], True, has_cue)
        text = text[: len(text) - size].rstrip()
    return text, f"{opening} {closing}".strip() if opening or closing else ""


@cython.ccall
def has_cue(text: str, start: Py_ssize_t, end: Py_ssize_t) -> bint:
    recent: ulonglong = 0
    may_have: uint = 0
    kind, data = PyUnicode_KIND(text), PyUnicode_DATA(text)
    for at in range(start, min(end, len(text))):
        code: uint = ord(PyUnicode_READ(kind, data, at))
        recent = _with(recent, code)
        may_have |= _bits_by_prefix[_slot(recent)] | 0xFF * (kind > 1 and _is_other_script(code))
    if may_have:
        lower: bytes = text[start:end].lower().encode().replace(b"\n", b" ")
        for index in range(len(_CUES if start else _ALL_CUES)):
            cue: bytes = _ALL_CUES[index]
            if may_have >> index % _BITS & 1 and strstr(lower, cue):
                return True
    return False


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _with(recent: ulonglong, code: uint) -> ulonglong:
    """Five bits of a Latin letter are the same in both its cases."""
    return recent << 5 | code & 31


@cython.cfunc
@cython.exceptval(check=False)
def _slot(recent: ulonglong) -> uint:
    return (recent & (1 << 5 * _PREFIX) - 1) * _GOLDEN_RATIO >> 48


@cython.cfunc
@cython.exceptval(check=False)
def _is_other_script(code: uint) -> bint:
    """Polish, Cyrillic, Chinese, Japanese and Korean, but not signs or emoji."""
    return (0x100 <= code < 0x500) | (0x3000 <= code < 0xD800)


@cython.cfunc
def _list_prefixes() -> None:
    for index, cue in enumerate(_CUES + _OPENING_CUES):
        recent: ulonglong = 0
        for character in cue[:_PREFIX]:
            recent = _with(recent, ord(character))
        _bits_by_prefix[_slot(recent)] |= 1 << index % _BITS


_list_prefixes()
