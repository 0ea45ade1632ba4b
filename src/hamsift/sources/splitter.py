# cython: boundscheck=False, wraparound=False, binding=False
"""Find where the lines of a file, or the messages of an mbox, begin.

Not every writer quotes the body lines that start with "From ", so such a line separates
messages only if it also looks like an envelope, and stands where one would.
"""

from __future__ import annotations

import cython
from cython import Py_ssize_t, bint, p_const_char
from cython.cimports.hamsift.message.scan import find, search
from cython.cimports.libc.string import memcmp, strlen

LOOKAHEAD = 2048  # a decision needs no more bytes after the place that it is about
ENVELOPE_BYTES = cython.declare(Py_ssize_t, 1000)


def line_starts(data: bytes, start: Py_ssize_t, stop: Py_ssize_t) -> list[int]:
    """The offsets from `start` up to `stop` at which a line other than the first begins."""
    found = []
    stop = min(stop, len(data))
    start = _find(data, ord("\n"), max(start - 1, 0), stop) + 1
    while start < stop:
        found.append(start)
        start = _find(data, ord("\n"), start, stop) + 1
    return found


def message_starts(data: bytes, start: Py_ssize_t, stop: Py_ssize_t) -> list[int]:
    """The offsets from `start` up to `stop` at which a message other than the first begins."""
    found = []
    stop = min(stop, len(data))
    start = search(data, b"\nFrom ", max(start - 1, 0)) + 1
    while start < stop:
        if _separates(data, start, len(data)):
            found.append(start)
        start = search(data, b"\nFrom ", start) + 1
    return found


def is_mbox(data: bytes) -> bool:
    return data.startswith(b"From ") and _separates(data, 0, len(data))


def message(data: bytes, start: Py_ssize_t, end: Py_ssize_t) -> bytes:
    """The mail in `data[start:end]`, less its envelope, its closing empty line and its quoting."""
    text: p_const_char = data
    end = min(end, len(data))
    start = min(_find(text, ord("\n"), max(start, 0), end) + 1, end)
    end -= _empty_line_before(text, start, end)
    mail: bytes = text[start:end]
    text, start = mail, 0
    pieces = []
    at: Py_ssize_t = search(mail, b">From ", 0)
    while at < len(mail):
        line: Py_ssize_t = at
        while line > start and text[line - 1] == ord(">"):
            line -= 1
        if line == 0 or text[line - 1] == ord("\n"):
            pieces.append(mail[start:line])
            start = line + 1
        at = search(mail, b">From ", at + 1)
    return b"".join([*pieces, mail[start:]]) if pieces else mail


def mailbox_header(mail: bytes, name: bytes) -> bytes | None:
    """The value of a header that a mailbox added: one below `Received` is the sender's own."""
    text: p_const_char = mail
    size: Py_ssize_t = len(mail)
    at: Py_ssize_t = 0
    while at < size and text[at] not in b"\r\n" and not _fits(text, at, size, b"Received:"):
        end: Py_ssize_t = _find(text, ord("\n"), at, size)
        while end + 1 < size and text[end + 1] in b" \t":
            end = _find(text, ord("\n"), end + 1, size)
        if _fits(text, at, end, name):
            return text[at + len(name) : end]
        at = end + 1
    return None


@cython.cfunc
@cython.exceptval(check=False)
def _separates(text: p_const_char, at: Py_ssize_t, size: Py_ssize_t) -> bint:
    end: Py_ssize_t = _find(text, ord("\n"), at, min(size, at + ENVELOPE_BYTES))
    if end == size or text[end] != ord("\n"):
        return False
    spaced: bint = at == 0 or _empty_line_before(text, 0, at) > 0
    reach: Py_ssize_t = min(size, end + ENVELOPE_BYTES)
    headed: bint = _is_field(text, end + 1, reach)
    date: Py_ssize_t = _find(text, ord(" "), at + 5, end)
    if _holds(text, date, end, b" ^__ ^__ ?# ##:##") or _holds(text, date, end, b" ^__ ^__ # ##:"):
        return headed or (spaced and _holds(text, max(end - 5, at), end, b"####"))
    if not (spaced and headed):
        return False
    if _holds(text, date, end, b" ####") and _holds(text, date, end, b"#:##:##"):
        return True
    # Writers keep a mail's first line as its envelope, even if it is the header "From : x".
    undated = end - date < 3 or (at > 0 and _fits(text, at, end, b"From : "))
    # One field proves little: "From here" may be followed by "http://" or "PS:".
    second: Py_ssize_t = _find(text, ord("\n"), end + 1, reach) + 1
    goes_on = reach < size
    if second < reach:
        goes_on = text[second] in b" \t" or _is_field(text, second, reach)
    return (undated or _fits(text, date, end, b" ##########")) and (goes_on or end - at < 9)


@cython.cfunc
@cython.exceptval(check=False)
def _is_field(text: p_const_char, start: Py_ssize_t, end: Py_ssize_t) -> bint:
    at: Py_ssize_t = start
    while at < end and ord(" ") < text[at] < 127 and text[at] != ord(":"):
        at += 1
    return (start < at < end and text[at] == ord(":")) or _fits(text, start, end, b">From ")


@cython.cfunc
@cython.exceptval(check=False)
def _empty_line_before(text: p_const_char, start: Py_ssize_t, at: Py_ssize_t) -> cython.int:
    """The length of the empty line that ends at `at`, or 0."""
    if at - 2 >= start and memcmp(text + at - 2, b"\n\n", 2) == 0:
        return 1
    return 2 if at - 3 >= start and memcmp(text + at - 3, b"\n\r\n", 3) == 0 else 0


@cython.cfunc
@cython.exceptval(check=False)
def _holds(
    text: p_const_char,
    start: Py_ssize_t,
    end: Py_ssize_t,
    shape: p_const_char,
) -> bint:
    while start < end and not _fits(text, start, end, shape):
        start += 1
    return start < end


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _fits(
    text: p_const_char,
    at: Py_ssize_t,
    end: Py_ssize_t,
    shape: p_const_char,
) -> bint:
    """In a shape, `#` is a digit, `^` a capital, `_` a small letter and `?` anything."""
    length: Py_ssize_t = strlen(shape)
    index: Py_ssize_t
    if at + length > end:
        return False
    for index in range(length):
        byte: cython.char = text[at + index]
        wanted: cython.char = shape[index]
        if not (
            byte == wanted
            or wanted == ord("?")
            or (wanted == ord("#") and ord("0") <= byte <= ord("9"))
            or (wanted == ord("^") and ord("A") <= byte <= ord("Z"))
            or (wanted == ord("_") and ord("a") <= byte <= ord("z"))
        ):
            return False
    return True


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _find(text: p_const_char, byte: cython.int, at: Py_ssize_t, stop: Py_ssize_t) -> Py_ssize_t:
    return find(cython.cast(cython.p_const_uchar, text), byte, at, stop)
