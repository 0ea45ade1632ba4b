# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Undo base64, quoted-printable and uuencoding, as forgivingly as mail clients do.

`binascii` stops at padding in mid-body, turns a list's footer into noise, and keeps a soft line
break that has a space after it. Scans rely on the NUL that ends every `bytes`.
"""

import cython
from cython import Py_ssize_t, bint, p_const_uchar, p_uchar, uchar, uint
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.hamsift.message.scan import find
from cython.cimports.libc.string import memcpy, memset

_OTHER = cython.declare(uchar, 255)
_base64 = cython.declare(uchar[256])
_hex = cython.declare(uchar[256])


def decode_body(body: bytes, encoding: str) -> bytes:
    if encoding == "quoted-printable":
        return unescape(body, ord("="))
    if encoding != "base64":
        return _from_uuencode(body) if encoding.endswith(("uuencode", "uue")) else body
    body = body.strip()
    footer = _first_foreign_line(body)
    if footer == len(body):
        return from_base64(body)
    whole, head = from_base64(body), from_base64(body[:footer])
    return whole if _is_text(whole[len(head) :]) else head + b"\n" + body[footer:]


def from_base64(encoded: bytes) -> bytes:
    """Decode, passing over foreign characters and starting afresh after padding."""
    data: p_const_uchar = encoded
    end = len(encoded)
    buffer: bytes = PyBytes_FromStringAndSize(cython.NULL, end)
    out: p_uchar = buffer
    at: Py_ssize_t = 0
    size: Py_ssize_t = 0
    bits: uint = 0
    held: uint = 0
    while at < end:
        while held == 0 and at + 4 <= end:
            a, b = _base64[data[at]], _base64[data[at + 1]]
            c, d = _base64[data[at + 2]], _base64[data[at + 3]]
            if a | b | c | d == _OTHER:
                break
            out[size], out[size + 1], out[size + 2] = a << 2 | b >> 4, b << 4 | c >> 2, c << 6 | d
            size += 3
            at += 4
        if _base64[data[at]] != _OTHER:
            bits = bits << 6 | _base64[data[at]]
            held += 6
            if held >= 8:
                held -= 8
                out[size] = bits >> held
                size += 1
        elif data[at] == ord("="):
            held = 0
        at += 1
    return buffer[:size]


def unescape(encoded: bytes, escape: uchar) -> bytes:
    """Decode =XX or %XX, and drop soft line breaks. Any other escape character stays."""
    data: p_const_uchar = encoded
    end = len(encoded)
    buffer: bytes = PyBytes_FromStringAndSize(cython.NULL, end)
    out: p_uchar = buffer
    at: Py_ssize_t = 0
    size: Py_ssize_t = 0
    while at < end:
        if data[at] != escape:
            run: Py_ssize_t = find(data, escape, at, end) - at
            memcpy(out + size, data + at, run)
            size += run
            at += run
        elif _hex[data[at + 1]] != _OTHER and _hex[data[at + 2]] != _OTHER:
            out[size] = _hex[data[at + 1]] << 4 | _hex[data[at + 2]]
            size += 1
            at += 3
        else:
            at += 1
            after = at
            while data[after] in b" \t\r":
                after += 1
            if after == end or data[after] == ord("\n"):
                at = after + 1
            else:
                out[size] = escape
                size += 1
    return buffer[:size]


@cython.cfunc
def _from_uuencode(body: bytes) -> bytes:
    import binascii
    import io

    decoded = bytearray()
    try:
        for line in io.BytesIO(body.partition(b"begin ")[2].partition(b"\n")[2]):
            if line.startswith(b"end"):
                break
            decoded += binascii.a2b_uu(line) if line[0] > ord(" ") else b""
            # `a2b_uu` pads a short line to the length that it claims.
            if len(decoded) > len(body):
                return body
    except binascii.Error:
        return body
    return bytes(decoded) or body


@cython.cfunc
def _first_foreign_line(encoded: bytes) -> Py_ssize_t:
    """Find the first line that is empty, or that base64 cannot hold."""
    data: p_const_uchar = encoded
    line: Py_ssize_t = 0
    at: Py_ssize_t = 0
    while True:
        while _base64[data[at]] != _OTHER:
            at += 1
        if at == len(encoded):
            return at
        if data[at] == ord("\n") and at - line < 2 and data[line] in b"\r\n":
            return line
        if data[at] == ord("\n"):
            line = at + 1
        elif data[at] not in b"=\r" and not (data[at] in b" \t" and data[at + 1] <= ord(" ")):
            return line
        at += 1


@cython.cfunc
def _is_text(decoded: bytes) -> bint:
    """Prose that is decoded as base64 gives noise, about a tenth of it control codes."""
    controls: Py_ssize_t = 0
    byte: uchar
    for byte in decoded:
        controls += byte < ord(" ") and byte not in b"\0\t\n\r\x1b"
    # A little noise may have none by chance, but it is not UTF-8.
    is_short_noise = len(decoded) < 150 and "\ufffd" in decoded[3:].decode("utf-8", "replace")
    return controls * 50 <= len(decoded) and not is_short_noise


memset(_base64, _OTHER, 256)
memset(_hex, _OTHER, 256)
for _value, _digit in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"):
    _base64[ord(_digit)] = _value
for _digit in "0123456789abcdefABCDEF":
    _hex[ord(_digit)] = int(_digit, 16)
