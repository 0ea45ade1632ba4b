# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Split a header block into fields, and find where the body starts.

Only fields with wanted names become objects. A value is unfolded and stripped but not decoded:
each of its characters stands for one byte. Scans rely on the NUL that ends every `bytes`.
"""

import sys

import cython
from cython import Py_ssize_t, bint, p_const_uchar, uchar, uint
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.cpython.unicode import PyUnicode_DecodeLatin1
from cython.cimports.libc.string import memchr, memcpy

from hamsift import limits
from hamsift.message import evidence

# Needed to read a mail, though they are not evidence as headers.
READING_HEADERS = frozenset(("subject", "content-transfer-encoding", "content-disposition"))

# The wanted names, by `_bucket`: a look-up then makes no object.
_wanted = cython.declare(list, [[] for _ in range(256)])
_most_fields = cython.declare(Py_ssize_t, limits.HEADERS)


def scan(raw: bytes, start: Py_ssize_t) -> tuple[list[tuple[str, str]], int, int]:
    """Return the wanted (lower-case name, value) pairs, the count of all, and the body's offset.

    A stray line is passed over if sure headers follow it, and else starts the body. A block with
    no sure header, such as a note that opens with "Reminder: ...", is all body.
    """
    data: p_const_uchar = raw
    size = len(raw)
    fields: list[tuple[str, str]] = []
    count: Py_ssize_t = 0
    stray: Py_ssize_t = start
    line: Py_ssize_t = start
    while line < size and not _ends_block(data + line):
        end = _field_end(data, line, size)
        length = _name_length(data + line)
        value = line + length
        while data[value] in b" \t":
            value += 1
        if length and data[value] == ord(":"):
            count += 1
            name = _wanted_name(data + line, length)
            if name is not None and count <= _most_fields:
                fields.append((name, _unfolded(data, value + 1, end)))
            if name is not None or _is_extension(data + line, length):
                stray = -1
        elif line == start:
            break
        elif stray < 0:
            stray = line
        line = end
    if line == start or stray < 0:
        return fields, count, _after_blank(data, line)
    return fields, count, stray


@cython.cfunc
def _ends_block(line: p_const_uchar) -> bint:
    """An empty line ends the block, and so does a boundary where that line was left out."""
    return _after_blank(line, 0) > 0 or (line[0] == ord("-") and line[1] == ord("-"))


@cython.cfunc
def _after_blank(data: p_const_uchar, line: Py_ssize_t) -> Py_ssize_t:
    at = line
    while data[at] == ord("\r"):
        at += 1
    return at + 1 if data[at] == ord("\n") else line


@cython.cfunc
def _field_end(data: p_const_uchar, at: Py_ssize_t, size: Py_ssize_t) -> Py_ssize_t:
    while True:
        at = _line_end(data, at, size)
        if data[at] not in b" \t":
            return at


@cython.cfunc
def _line_end(data: p_const_uchar, at: Py_ssize_t, end: Py_ssize_t) -> Py_ssize_t:
    found = cython.cast(p_const_uchar, memchr(data + at, ord("\n"), end - at))
    return found - data + 1 if found else end


@cython.cfunc
def _name_length(line: p_const_uchar) -> Py_ssize_t:
    length: Py_ssize_t = 0
    while ord(" ") < line[length] < 127 and line[length] != ord(":"):
        length += 1
    return length


@cython.cfunc
def _is_extension(name: p_const_uchar, length: Py_ssize_t) -> bint:
    return (length > 2 and _opens_with(name, "x-")) or (
        length > 8 and _opens_with(name, "content-")
    )


@cython.cfunc
def _opens_with(name: p_const_uchar, lower: str) -> bint:
    for index in range(len(lower)):  # noqa: SIM110
        if name[index] | 32 != ord(lower[index]):
            return False
    return True


@cython.cfunc
def _bucket(name: p_const_uchar, length: Py_ssize_t) -> uchar:
    mixed: uint = (name[0] | 32) * 31 + (name[length - 1] | 32) * 7 + length * 17
    return mixed & 255


@cython.cfunc
def _wanted_name(name: p_const_uchar, length: Py_ssize_t) -> str | None:
    candidates: list[str] = _wanted[_bucket(name, length)]
    for candidate in candidates:
        if len(candidate) == length and _opens_with(name, candidate):
            return candidate
    return None


@cython.cfunc
def _unfolded(data: p_const_uchar, start: Py_ssize_t, end: Py_ssize_t) -> str:
    """Join a field's lines with single spaces."""
    while start < end and data[start] in b" \t\r\n":
        start += 1
    while start < end and data[end - 1] in b" \t\r\n":
        end -= 1
    stop = _line_end(data, start, end)
    if stop == end:
        return PyUnicode_DecodeLatin1(
            cython.cast(cython.p_char, data + start), end - start, cython.NULL
        )
    buffer = PyBytes_FromStringAndSize(cython.NULL, end - start)
    out: cython.p_char = buffer
    size: Py_ssize_t = 0
    while start < end:
        stop = _line_end(data, start, end)
        memcpy(out + size, data + start, stop - start)
        size += stop - start
        start = stop
        if stop < end:
            while out[size - 1] in b" \t\r\n":
                size -= 1
            out[size] = ord(" ")
            size += 1
            while data[start] in b" \t\r\n":
                start += 1
    return PyUnicode_DecodeLatin1(out, size, cython.NULL)


@cython.cfunc
def _want(name: bytes) -> None:
    _wanted[_bucket(name, len(name))].append(sys.intern(name.decode()))


for _name in evidence.HEADERS | READING_HEADERS:
    _want(_name.encode())
