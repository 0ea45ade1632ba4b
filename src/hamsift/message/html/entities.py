# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Replace HTML's character references, as browsers do, in UTF-8 bytes."""

import cython
from cython import Py_ssize_t, bint, p_const_uchar, p_uchar, uchar, uint
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.hamsift.message.scan import find
from cython.cimports.libc.string import memcpy

# The standard library's table is loaded only for a name that is not here.
_COMMON = cython.declare(
    dict, {b"nbsp;": b" ", b"amp;": b"&", b"lt;": b"<", b"gt;": b">", b"quot;": b'"'}
)
_LONGEST_NAME = cython.declare(Py_ssize_t, 32)
_LONGEST_WITHOUT_SEMICOLON = cython.declare(Py_ssize_t, 6)
_named = cython.declare(dict, {})


def unescape(source: bytes, at: Py_ssize_t, end: Py_ssize_t, in_attribute: bint) -> str:
    """Decode `source[at:end]`. The byte after it must be one that no reference holds."""
    data: p_const_uchar = source
    if find(data, ord("&"), at, end) == end:
        return cython.cast(cython.p_char, data)[at:end].decode("utf-8", "replace")
    # The most that a reference grows is from five bytes to six.
    buffer: bytes = PyBytes_FromStringAndSize(cython.NULL, (end - at) * 5 // 4 + 4)
    out: p_uchar = buffer
    size: Py_ssize_t = 0
    while True:
        run: Py_ssize_t = find(data, ord("&"), at, end) - at
        memcpy(out + size, data + at, run)
        at += run + 1
        size += run
        if at > end:
            return cython.cast(cython.p_char, out)[:size].decode("utf-8", "replace")
        text: bytes
        length: Py_ssize_t
        if data[at] == ord("#"):
            text, length = _numeric(data + at)
        else:
            text, length = _by_name(data + at, in_attribute)
        memcpy(out + size, cython.cast(p_const_uchar, text), len(text))
        size += len(text)
        at += length


@cython.cfunc
def _numeric(data: p_const_uchar) -> tuple[bytes, int]:
    base: uint = 16 if data[1] in b"xX" else 10
    first: Py_ssize_t = 2 if base == 16 else 1
    at: Py_ssize_t = first
    code: uint = 0
    while data[at] in b"0123456789" or (base == 16 and data[at] in b"abcdefABCDEF"):
        code = min(code * base + (data[at] & 15) + (9 if data[at] > ord("9") else 0), 0x110000)
        at += 1
    if at == first:
        return b"&", 0
    at += data[at] == ord(";")
    if 0x80 <= code < 0xA0:
        return bytes([code]).decode("cp1252", "ignore").encode(), at
    is_valid = 0 < code < 0xD800 or 0xE000 <= code < 0x110000
    return chr(code if is_valid else 0xFFFD).encode(), at


@cython.cfunc
def _by_name(data: p_const_uchar, in_attribute: bint) -> tuple[bytes, int]:
    length: Py_ssize_t = 0
    while length < _LONGEST_NAME and _is_alphanumeric(data[length]):
        length += 1
    is_closed: bint = data[length] == ord(";")
    # In a link, "&copy=1" is a query.
    if length < 2 or (in_attribute and not is_closed):
        return b"&", 0
    name: bytes = data[: length + is_closed]
    text = _COMMON.get(name) or _all_names().get(name)
    if text:
        return text, len(name)
    for shorter in range(0 if in_attribute else min(length, _LONGEST_WITHOUT_SEMICOLON), 1, -1):
        if text := _named.get(name[:shorter]):
            return text, shorter
    return b"&", 0


@cython.cfunc
def _is_alphanumeric(byte: uchar) -> bint:
    return ord("a") <= byte | 32 <= ord("z") or ord("0") <= byte <= ord("9")


@cython.cfunc
def _all_names() -> dict[bytes, bytes]:
    if not _named:
        from html.entities import html5

        _named.update({name.encode(): text.encode() for name, text in html5.items()})
    return _named
