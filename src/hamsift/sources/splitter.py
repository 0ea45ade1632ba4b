# cython: boundscheck=False, wraparound=False
"""Find where the lines of a file, or the messages of an mbox, begin.

Not every writer quotes the body lines that start with "From ", so such a line separates
messages only if it also looks like an envelope, and stands where one would.
"""

from __future__ import annotations

import cython
from cython.cimports.libc.string import memchr, memcmp, strlen

LOOKAHEAD = 2048  # a decision needs no more bytes after the place that it is about
ENVELOPE_BYTES = cython.declare(cython.Py_ssize_t, 1000)


def line_starts(data: bytes, start: cython.Py_ssize_t, stop: cython.Py_ssize_t) -> list[int]:
    """The offsets from `start` up to `stop` at which a line other than the first begins."""
    found = []
    stop = min(stop, len(data))
    start = _find(data, ord("\n"), max(start - 1, 0), stop) + 1
    while start < stop:
        found.append(start)
        start = _find(data, ord("\n"), start, stop) + 1
    return found


def message_starts(data: bytes, start: cython.Py_ssize_t, stop: cython.Py_ssize_t) -> list[int]:
    """The offsets from `start` up to `stop` at which a message other than the first begins."""
    text: cython.p_const_char = data
    size: cython.Py_ssize_t = len(data)
    found = []
    stop = min(stop, size)
    start = _find_from(text, max(start, 1), stop, size)
    while start < stop:
        if text[start - 1] == ord("\n") and _separates(text, start, size):
            found.append(start)
        start = _find_from(text, start + 5, stop, size)
    return found


def is_mbox(data: bytes) -> bool:
    return data.startswith(b"From ") and _separates(data, 0, len(data))


def message(data: bytes, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> bytes:
    """The mail in `data[start:end]`, less its envelope, its closing empty line and its quoting."""
    text: cython.p_const_char = data
    end = min(end, len(data))
    start = min(_find(text, ord("\n"), max(start, 0), end) + 1, end)
    end -= _empty_line_before(text, start, end)
    pieces = []
    at: cython.Py_ssize_t = _find_from(text, start, end, end)
    while at < end:
        line: cython.Py_ssize_t = at
        while line > start and text[line - 1] == ord(">"):
            line -= 1
        if line < at and text[line - 1] == ord("\n"):
            pieces.append(text[start:line])
            start = line + 1
        at = _find_from(text, at + 5, end, end)
    return b"".join([*pieces, text[start:end]]) if pieces else text[start:end]


def mailbox_header(mail: bytes, name: bytes) -> bytes | None:
    """The value of a header that a mailbox added: one below `Received` is the sender's own."""
    text: cython.p_const_char = mail
    size: cython.Py_ssize_t = len(mail)
    at: cython.Py_ssize_t = 0
    while at < size and text[at] not in b"\r\n" and not _fits(text, at, size, b"Received:"):
        end: cython.Py_ssize_t = _find(text, ord("\n"), at, size)
        while end + 1 < size and text[end + 1] in b" \t":
            end = _find(text, ord("\n"), end + 1, size)
        if _fits(text, at, end, name):
            return text[at + len(name) : end]
        at = end + 1
    return None


@cython.cfunc
@cython.exceptval(check=False)
def _separates(
    text: cython.p_const_char, at: cython.Py_ssize_t, size: cython.Py_ssize_t
) -> cython.bint:
    end: cython.Py_ssize_t = _find(text, ord("\n"), at, min(size, at + ENVELOPE_BYTES))
    if end == size or text[end] != ord("\n"):
        return False
    spaced: cython.bint = at == 0 or _empty_line_before(text, 0, at) > 0
    headed: cython.bint = _is_field(text, end + 1, min(size, end + ENVELOPE_BYTES))
    date: cython.Py_ssize_t = _find(text, ord(" "), at + 5, end)
    if _holds(text, date, end, b" ^__ ^__ ?# ##:##") or _holds(text, date, end, b" ^__ ^__ # ##:"):
        return spaced or headed
    dated = _holds(text, date, end, b"#:##:##") and _holds(text, date, end, b" ####")
    # Writers keep a mail's first line as its envelope, even if it is the header "From : x".
    undated = end - date < 3 or (at > 0 and _fits(text, at, end, b"From : "))
    return spaced and headed and (dated or undated)


@cython.cfunc
@cython.exceptval(check=False)
def _is_field(
    text: cython.p_const_char, start: cython.Py_ssize_t, end: cython.Py_ssize_t
) -> cython.bint:
    at: cython.Py_ssize_t = start
    while at < end and ord(" ") < text[at] < 127 and text[at] != ord(":"):
        at += 1
    return (start < at < end and text[at] == ord(":")) or _fits(text, start, end, b">From ")


@cython.cfunc
@cython.exceptval(check=False)
def _empty_line_before(
    text: cython.p_const_char, start: cython.Py_ssize_t, at: cython.Py_ssize_t
) -> cython.int:
    """The length of the empty line that ends at `at`, or 0."""
    if at - 2 >= start and memcmp(text + at - 2, b"\n\n", 2) == 0:
        return 1
    return 2 if at - 3 >= start and memcmp(text + at - 3, b"\n\r\n", 3) == 0 else 0


@cython.cfunc
@cython.exceptval(check=False)
def _holds(
    text: cython.p_const_char,
    start: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    shape: cython.p_const_char,
) -> cython.bint:
    while start < end and not _fits(text, start, end, shape):
        start += 1
    return start < end


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _fits(
    text: cython.p_const_char,
    at: cython.Py_ssize_t,
    end: cython.Py_ssize_t,
    shape: cython.p_const_char,
) -> cython.bint:
    """In a shape, `#` is a digit, `^` a capital, `_` a small letter and `?` anything."""
    length: cython.Py_ssize_t = strlen(shape)
    index: cython.Py_ssize_t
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
@cython.exceptval(check=False)
def _find_from(
    text: cython.p_const_char,
    at: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
    size: cython.Py_ssize_t,
) -> cython.Py_ssize_t:
    """Where the next "From " begins, or `stop`. A capital F is far rarer than a line end."""
    at = _find(text, ord("F"), at, stop)
    while at < stop and not (at + 5 <= size and memcmp(text + at, b"From ", 5) == 0):
        at = _find(text, ord("F"), at + 1, stop)
    return at


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _find(
    text: cython.p_const_char, byte: cython.int, at: cython.Py_ssize_t, stop: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """Where the next such byte is, or `stop`."""
    if at >= stop:
        return stop
    found: cython.p_const_char = cython.cast(
        cython.p_const_char, memchr(text + at, byte, stop - at)
    )
    return found - text if found else stop
