# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
# mypy: disable-error-code="attr-defined, has-type"
"""Walk a mail's MIME tree in one pass, and return its parts as a flat list, parents first."""

from __future__ import annotations

import cython
from cython import Py_ssize_t, bint, p_const_uchar
from cython.cimports.hamsift.message.mime.headers import Headers
from cython.cimports.hamsift.message.mime.transfer import decode_body
from cython.cimports.hamsift.message.mime.values import keyword, parameter
from cython.cimports.hamsift.message.scan import find, line_end

from hamsift import limits
from hamsift.errors import LimitError
from hamsift.message.charset import WESTERN

_MAIL_TYPES = cython.declare(tuple, ("message/rfc822", "message/global"))
_ENCODINGS = cython.declare(tuple, ("base64", "quoted-printable"))
_REPORT_OPENING = b"Spam detection software, running on the system"
_LONGEST_REPORT = 8192


class Part:
    """A mail or a part of one. Only a leaf has a `body`, which is still transfer-encoded."""

    def describe(self, headers: Headers, parent: Part | None) -> cython.int:
        self.parent, self.headers = parent, headers
        self.encoding = self.charset = ""
        self.body = self.boundary = b""
        first: dict[str, str] = headers.first
        if encoding := first.get("content-transfer-encoding"):
            self.encoding = keyword(encoding)
            if self.encoding.startswith("quoted"):
                self.encoding = "quoted-printable"
            elif self.encoding.endswith("64"):
                self.encoding = "base64"
        if disposition := first.get("content-disposition"):
            self.is_attachment = keyword(disposition) == "attachment"
        self.content_type = first.get("content-type", "")
        self.type = keyword(self.content_type)
        if self.type in ("text", "text/", "multipart", "multipart/"):
            self.type = keyword(self.content_type.replace(" /", "/").replace("/ ", "/"))
        if self.type == "application/xhtml+xml":
            self.type = "text/html"
        elif "/" not in self.type:
            in_digest = parent is not None and parent.type == "multipart/digest"
            self.type = "message/rfc822" if in_digest else "text/plain"
        self.filename = self.filename_in(WESTERN)
        if "=" not in self.content_type:
            return 0
        if self.type.startswith("multipart/"):
            boundary = parameter(self.content_type, "boundary")
            self.boundary = boundary.encode("latin-1").rstrip()
        else:
            self.charset = keyword(parameter(self.content_type, "charset"))
        return 0

    def filename_in(self, assumed: str) -> str:
        """Return the file's name, with that charset for one that should name its own."""
        name = parameter(self.headers.first.get("content-disposition", ""), "filename", assumed)
        if name or self.type.startswith("multipart/"):
            return name
        return parameter(self.content_type, "name", assumed)


def parts_of(raw: bytes) -> list[Part]:
    """Return the parts of a mail, itself first. Bytes with no header are one part of text."""
    parts = _walk(raw, _MAIL_TYPES)
    return parts[3:] if _is_spamassassin_report(parts) else parts


def outer_parts_of(raw: bytes) -> list[Part]:
    """The same, but each mail that is attached to it is one part."""
    return _walk(raw, ())


@cython.cfunc
def _walk(raw: bytes, opened_types: tuple[str, ...]) -> list[Part]:
    walk: _Walk = _Walk(opened_types)
    walk.spend(len(raw))
    if find(raw, ord("\n"), 0, len(raw)) == len(raw):
        raw = raw.replace(b"\r", b"\n")
    walk.add_mail(raw, None, 0)
    return walk.parts


@cython.cfunc
def _first_header(raw: bytes, start: Py_ssize_t) -> Py_ssize_t:
    """Pass over a BOM, blank lines and an mbox "From " line, if headers follow them."""
    data: p_const_uchar = raw
    at = start + 3 if raw.startswith(b"\xef\xbb\xbf", start) else start
    while data[at] in b" \t\r\n":
        at += 1
    if raw.startswith((b"From ", b">From "), at) and not _opens_with_field(data + at):
        at = line_end(data, at, len(raw))
    return at if _opens_with_field(data + at) else start


@cython.cfunc
def _opens_with_field(line: p_const_uchar) -> bint:
    at: Py_ssize_t = 0
    while line[at] > ord(" ") and line[at] != ord(":"):
        at += 1
    while line[at] in b" \t":
        at += 1
    return line[at] == ord(":") and line[0] != ord("-")


@cython.cfunc
def _is_spamassassin_report(parts: list[Part]) -> bint:
    """Recognise `report_safe`'s wrapper, strictly: nothing else may hide beside the original."""
    if len(parts) < 4:
        return False
    report: Part = parts[1]
    original: Part = parts[2]
    return (
        "x-spam-type=original" in original.content_type
        and original.type == "message/rfc822"
        and report.type == "text/plain"
        and len(report.body) < _LONGEST_REPORT
        and report.body.lstrip().startswith(_REPORT_OPENING)
        and all([part.parent is not report.parent for part in parts[3:]])  # noqa: C419
    )


@cython.final
@cython.cclass
class _Walk:
    """The parts found so far, and how much of each limit they have used."""

    parts: list[Part]
    opened_types: tuple[str, ...]  # A part of these types is a mail, whose parts are walked too.
    size: Py_ssize_t
    header_count: Py_ssize_t

    def __init__(self, opened_types: tuple[str, ...]) -> None:
        self.parts, self.opened_types = [], opened_types

    @cython.cfunc
    def spend(self, size: Py_ssize_t) -> None:
        self.size += size
        _check(self.size, limits.MESSAGE_BYTES, "bytes")

    @cython.cfunc
    def add_mail(self, raw: bytes, parent: Part | None, depth: Py_ssize_t) -> None:
        stack: _Multiparts = _Multiparts(raw)
        at = _first_header(raw, 0)
        while True:
            part = self.add_part(raw, at, parent)
            body: Py_ssize_t = part.headers.body
            if part.type in self.opened_types and part.encoding not in _ENCODINGS:
                parent, at = part, _first_header(raw, body)
                continue
            if part.boundary:
                stack.push(part)
            _check(depth + len(stack.open), limits.MIME_DEPTH, "levels of nested parts")
            end = stack.find_boundary(body)
            if not (part.boundary and stack.owner is part and not stack.closes):
                self.add_body(part, raw[body:end], depth + len(stack.open))
            parent = stack.next_parent()
            if parent is None:
                return
            at = stack.after

    @cython.cfunc
    def add_part(self, raw: bytes, start: Py_ssize_t, parent: Part | None) -> Part:
        headers: Headers = Headers.__new__(Headers)
        headers.read(raw, start)
        part: Part = Part.__new__(Part)
        part.describe(headers, parent)
        self.header_count += headers.count
        if part.filename:
            self.header_count += part.filename.count("=?")  # They may have been escaped.
        _check(self.header_count, limits.HEADERS, "headers and encoded words")
        _check(len(self.parts), limits.MIME_PARTS, "parts")
        self.parts.append(part)
        return part

    @cython.cfunc
    def add_body(self, part: Part, body: bytes, depth: Py_ssize_t) -> None:
        inner = b""
        if part.type in self.opened_types:
            inner = decode_body(body, part.encoding)
        elif part.type.startswith("multipart/"):
            # Its boundary never came. Some clients show it as it is, and some look for another.
            part.body, inner = _by_other_boundary(body, part.type)
            part.type = "text/plain"
        else:
            part.body = body
        if inner:
            # These can nest, and each level is another pass over the same bytes.
            self.spend(len(inner) if depth > 1 else 0)
            self.add_mail(inner, part, depth + 1)


@cython.cfunc
def _by_other_boundary(body: bytes, kind: str) -> tuple[bytes, bytes]:
    """Part a body at what looks like a boundary, and make a multipart of the rest."""
    import re

    found = re.search(rb'(?im)^--([^\s"\\]{1,200})[ \t\r]*\ncontent-', body)
    if not found:
        return body, b""
    head = b'Content-Type: %s; boundary="%s"\n\n' % (kind.encode(), found[1])
    return body[: found.start()], head + body[found.start() :]


@cython.final
@cython.cclass
class _Multiparts:
    """The stack of open multiparts, and the search for their boundary lines."""

    raw: bytes
    open: list[Part]
    by_boundary: dict[bytes, list[Part]]
    # Of the last boundary line found: whose it is, whether it closes, and where it ends.
    owner: Part | None
    closes: bint
    after: Py_ssize_t

    def __init__(self, raw: bytes) -> None:
        self.raw, self.open, self.by_boundary = raw, [], {}

    @cython.cfunc
    def push(self, part: Part) -> None:
        self.open.append(part)
        self.by_boundary.setdefault(part.boundary, []).append(part)

    @cython.cfunc
    def pop(self) -> None:
        part: Part = self.open.pop()
        self.by_boundary[part.boundary].pop()

    @cython.cfunc
    def next_parent(self) -> Part | None:
        """Close what the last boundary line closes, and return the multipart of the next part."""
        while self.owner is not None:
            while self.open[len(self.open) - 1] is not self.owner:
                self.pop()
            if not self.closes:
                break
            self.pop()
            self.find_boundary(self.after)
        return self.owner

    @cython.cfunc
    def find_boundary(self, line: Py_ssize_t) -> Py_ssize_t:
        """Return where the next boundary line of any open multipart starts, or else the end."""
        data: p_const_uchar = self.raw
        size = len(self.raw)
        dash: Py_ssize_t
        self.owner = None
        while self.open and (dash := find(data, ord("-"), line, size)) < size:
            self.after = line_end(data, dash, size)
            if data[dash + 1] == ord("-") and (dash == line or data[dash - 1] == ord("\n")):
                text = self.raw[dash + 2 : self.after].rstrip()
                owners = self.by_boundary.get(text)
                self.closes = not owners
                if self.closes and text.endswith(b"--"):
                    owners = self.by_boundary.get(text[: len(text) - 2])
                if owners:
                    self.owner = owners[len(owners) - 1]
                    return dash
            line = self.after
        return size


@cython.cfunc
def _check(count: Py_ssize_t, limit: Py_ssize_t, what: str) -> None:
    if count > limit:
        raise LimitError(f"the message has more than {limit:,} {what}")
