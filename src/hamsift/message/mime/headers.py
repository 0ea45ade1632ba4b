# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
# mypy: disable-error-code="attr-defined, has-type, var-annotated"
"""Split a header block into fields, and find where the body starts.

Only fields with wanted names become objects. A value is unfolded and stripped but not decoded:
each of its characters stands for one byte. Scans rely on the NUL that ends every `bytes`.
"""

import sys

import cython
from cython import Py_ssize_t, bint, p_const_uchar, uchar, uint
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_DecodeLatin1
from cython.cimports.hamsift.message.mime.additions import is_local_hop, is_verdict
from cython.cimports.hamsift.message.scan import line_end
from cython.cimports.libc.string import memcpy

from hamsift import limits
from hamsift.message.mime.additions import HEADERS

# Needed to read a mail, or to tell it from others.
_KEY_HEADERS = (
    *("content-type", "content-transfer-encoding", "content-disposition"),
    *("subject", "from", "date", "message-id"),
)
# Whether the sender failed a check, and what the mail answers.
_CHECKED_HEADERS = ("authentication-results", "references")

# The uses of a header, as bits.
_EVIDENCE = cython.declare(cython.int, 1)
_KEY = cython.declare(cython.int, 2)
_CHECKED = cython.declare(cython.int, 4)

# (name, uses) for each wanted name, by `_bucket`: a look-up then makes no object.
_wanted = cython.declare(list, [[] for _ in range(256)])
_RECEIVED = cython.declare(str, sys.intern("received"))
_PRECEDENCE = cython.declare(str, sys.intern("precedence"))
_most_fields = cython.declare(Py_ssize_t, limits.HEADERS)


class Headers:
    """The header block at an offset.

    A stray line is passed over if sure headers follow it, and else starts the body. A block with
    no sure header, such as a note that opens with "Reminder: ...", is all body.
    """

    def read(self, raw: bytes, start: Py_ssize_t) -> cython.int:
        self.evidence, self.encoded, self.checks, self.first = [], [], [], {}
        data: p_const_uchar = raw
        size = len(raw)
        stray: Py_ssize_t = start
        line: Py_ssize_t = start
        while line < size and not _ends_block(data + line) and self.count <= _most_fields:
            end = _field_end(data, line, size)
            length = _name_length(data + line)
            colon = line + length
            while data[colon] in b" \t":
                colon += 1
            if length and data[colon] == ord(":"):
                self.count += 1
                wanted = _look_up(data + line, length)
                uses: cython.int = wanted[1] if wanted else 0
                if uses:
                    self.add(wanted[0], uses, _unfolded(data, colon + 1, end))
                if uses & ~_CHECKED or _is_extension(data + line, length):
                    stray = -1
            elif line == start:
                break
            elif stray < 0:
                stray = line
            line = end
        self.body = _after_blank(data, line) if line == start or stray < 0 else stray
        return 0

    def add(self, name: str, uses: cython.int, value: str) -> cython.int:
        if uses & _CHECKED:
            self.checks.append((name, value.replace("\t", " ")))
        if uses & _CHECKED or (name is _PRECEDENCE and is_verdict(value)):
            return 0
        if uses & _KEY and self.first.setdefault(name, value) != value:
            self.has_two_senders |= name == "from"
        is_plain = _is_plain(value)
        if not is_plain:
            self.count += value.count("=?")
        if name is _RECEIVED and not self.is_relayed:
            self.is_relayed = not is_local_hop(value, True)
        if uses & _EVIDENCE and not (name is _RECEIVED and is_local_hop(value, False)):
            if not is_plain:
                self.encoded.append(len(self.evidence))
            self.evidence.append((name, value))
        return 0


@cython.cfunc
def _is_plain(value: str) -> bint:
    data = cython.cast(p_const_uchar, PyUnicode_DATA(value))
    odd: uchar = 0
    for at in range(len(value)):
        odd |= (data[at] > 126) | (data[at] < 32) | (data[at] == ord("?"))
    return not odd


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
        at = line_end(data, at, size)
        if data[at] not in b" \t":
            return at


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
def _look_up(name: p_const_uchar, length: Py_ssize_t) -> tuple[str, int] | None:
    candidates: list[tuple[str, int]] = _wanted[_bucket(name, length)]
    for candidate in candidates:
        if len(candidate[0]) == length and _opens_with(name, candidate[0]):
            return candidate
    return None


@cython.cfunc
def _unfolded(data: p_const_uchar, start: Py_ssize_t, end: Py_ssize_t) -> str:
    """Join a field's lines with single spaces."""
    while start < end and data[start] in b" \t\r\n":
        start += 1
    while start < end and data[end - 1] in b" \t\r\n":
        end -= 1
    stop = line_end(data, start, end)
    if stop == end:
        return PyUnicode_DecodeLatin1(
            cython.cast(cython.p_char, data + start), end - start, cython.NULL
        )
    buffer = PyBytes_FromStringAndSize(cython.NULL, end - start)
    out: cython.p_char = buffer
    size: Py_ssize_t = 0
    while start < end:
        stop = line_end(data, start, end)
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
def _want(name: str) -> None:
    uses = _EVIDENCE * (name in HEADERS) | _KEY * (name in _KEY_HEADERS) or _CHECKED
    encoded = name.encode()
    _wanted[_bucket(encoded, len(name))].append((sys.intern(name), uses))


for _name in HEADERS.union(_KEY_HEADERS, _CHECKED_HEADERS):
    _want(_name)
