# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Put a mail's parts together as its reader would see them."""

from __future__ import annotations

import cython
from cython import Py_ssize_t, bint
from cython.cimports.hamsift.message.attachments.kinds import kind_of_part
from cython.cimports.hamsift.message.content import Message
from cython.cimports.hamsift.message.gateways.banners import without_banners
from cython.cimports.hamsift.message.gateways.links import real_links, with_real_links
from cython.cimports.hamsift.message.gateways.subject_tags import untagged
from cython.cimports.hamsift.message.letters.armour import without_armour
from cython.cimports.hamsift.message.letters.normalise import check_length, normalise
from cython.cimports.hamsift.message.mime.addresses import mailbox
from cython.cimports.hamsift.message.mime.headers import Headers
from cython.cimports.hamsift.message.mime.parts import Part
from cython.cimports.hamsift.message.mime.transfer import decode_body
from cython.cimports.hamsift.message.mime.values import decode_value, keyword, parameter

from hamsift import limits
from hamsift.errors import LimitError
from hamsift.message.attachments import kinds
from hamsift.message.charset import decode, to_utf8
from hamsift.message.mime.parts import parts_of

TYPE_CHECKING = False  # `typing` would slow the start of `hamsift filter`
if TYPE_CHECKING:
    from typing import Any

# Of alternatives, clients show the HTML, or else the plain text.
_PREFERENCE = cython.declare(dict, {"text/html": 2, "text/plain": 1})
# Where a bounce quotes headers, it quotes other filters' verdicts too. Calendars are files.
_NOT_TEXT = cython.declare(
    tuple, ("text/rfc822-headers", "text/css", "text/calendar", "text/x-vcalendar")
)
_LARGEST_ENCODED_PDF = cython.declare(Py_ssize_t, limits.PDF_BYTES * 3 // 2)
# Outlook writes the text of its RTF, which is slow to read, into the mail too.
_SHORTEST_COPY = cython.declare(Py_ssize_t, 200)
_GZIP_MARK = b"\x1f\x8b"
_read_html = cython.declare(object, None)


def read_text(text: str) -> Message:
    check_length(len(text))
    marks: dict[str, bool] = {}
    return Message(False, "", normalise(text, marks), [], [], [], " ".join(marks))


def read_mail(parts: list[Part]) -> Message:
    reading: _Reading = _Reading()
    reading.add_mail(parts, 0)
    mail: Part = parts[0]
    top: Headers = mail.headers
    headers: list[tuple[str, str]] = top.evidence
    for index in top.encoded:
        name, value = headers[index]
        headers[index] = name, reading.header_text(value)
    subject = untagged(reading.header_text(top.first.get("subject", "")))
    display_name, address = mailbox(top.first.get("from", ""))
    return Message(
        True,
        subject,
        "\n".join(reading.texts + reading.banner_words),
        headers,
        reading.filenames,
        real_links(reading.links),
        " ".join(reading.marks),
        "" if top.has_two_senders else address,
        top.checks,
        reading.header_text(display_name),
    )


@cython.final
@cython.cclass
class _Reading:
    """What has been read of a mail and its attachments."""

    texts: list[str]
    banner_words: list[str]
    filenames: list[str]
    links: list[str]
    marks: dict[str, bool]  # the words of `Message.structure`, as an ordered set
    label: str  # the first charset named, which raw headers are taken to be in
    containers: Any
    part_count: Py_ssize_t

    def __cinit__(self) -> None:
        self.texts, self.banner_words, self.filenames, self.links = [], [], [], []
        self.marks, self.label = {}, ""

    @cython.cfunc
    def add_mail(self, parts: list[Part], depth: Py_ssize_t) -> None:
        self.part_count += len(parts)
        marks = self.marks
        files = []
        part: Part
        for part in parts:
            marks[part.type] = marks[part.charset] = marks[part.encoding] = True
            self.label = self.label or part.charset
            if part.filename:
                self.filenames.append(self.header_text(part.filename))
            if part.body and not _is_text(part, False):
                files.append(part)
        marks.pop("", None)
        has_text = self.add_texts(parts, False, depth)
        unopened = [part for part in files if not self.add_part(part, depth)]
        # Attached text is not on show, unless there is nothing else.
        if unopened and not has_text:
            self.add_texts(unopened, True, 0)

    @cython.cfunc
    def header_text(self, value: str) -> str:
        if not value.isascii() or "?" in value or "\x1b" in value:
            value = decode_value(value, self.label)
        return normalise(value, self.marks)

    @cython.cfunc
    def add_texts(self, parts: list[Part], attached: bint, depth: Py_ssize_t) -> bint:
        """Of each set of alternatives, read the best one that has any text. Tell if any has."""
        candidates, texts = [], []
        part: Part = parts[0]
        if len(parts) == 1 and not depth and _is_text(part, attached):
            return self.add_text(self.part_text(part))
        for index, part in enumerate(parts):
            if _is_text(part, attached):
                candidates.append((_PREFERENCE.get(part.type, 0), index))
        chosen: dict[Part, Part] = {}
        candidates.sort()
        for _, index in reversed(candidates):
            branches = _branches(parts[index])
            rivals = [fork for fork, branch in branches if chosen.get(fork, branch) is not branch]
            if not rivals and (text := self.part_text(parts[index])):
                chosen.update(branches)
                texts.append((index, text))
        has_text = len(texts) > 0
        for index, part in enumerate(parts):
            if not attached and (part.parent.type.startswith("message/") if index else depth):
                texts.append((index - 0.5, self.heading(part.headers)))  # before its own text
        texts.sort()
        self.texts += [text for _, text in texts if text]
        return has_text

    @cython.cfunc
    def heading(self, headers: Headers) -> str:
        """Clients show a forwarded mail's sender and subject above it."""
        subject = untagged(self.header_text(headers.first.get("subject", "")))
        return f"{self.header_text(headers.first.get('from', ''))}\n{subject}".strip()

    @cython.cfunc
    def part_text(self, part: Part) -> str:
        global _read_html
        body: bytes = decode_body(part.body, part.encoding)
        first_link = len(self.links)
        text: str
        if part.type == "text/html":
            if _read_html is None:
                from hamsift.message.html.markup import read_html as _read_html
            text = _read_html(_page_source(body, part.charset), self.links, self.marks)
        else:
            text = decode(body, part.charset)
            is_flowed = "flowed" in part.content_type
            if is_flowed and parameter(part.content_type, "delsp").lower() == "yes":
                text = text.replace(" \r\n", "").replace(" \n", "")  # Lines may end inside a word.
        text = self.plain(text)
        rest, banner_words = without_banners(text)
        if len(rest) < len(text):
            from hamsift.message.gateways.wording import GATEWAY_LINK

            links = self.links[first_link:]
            self.links[first_link:] = [link for link in links if not GATEWAY_LINK.match(link)]
            self.banner_words += [banner_words] if banner_words else []
        return rest

    @cython.cfunc
    def plain(self, text: str) -> str:
        return with_real_links(without_armour(normalise(text, self.marks)))

    @cython.cfunc
    def add_part(self, part: Part, depth: Py_ssize_t) -> bint:
        """Read a part that is a file, and tell whether it is of a kind that can be opened."""
        kind = kind_of_part(part)
        # A larger PDF is a real document, and is not worth even decoding.
        if kind and not (kind == kinds.PDF and len(part.body) > _LARGEST_ENCODED_PDF):
            self.add_file(kind, decode_body(part.body, part.encoding), part.charset, depth + 1)
        return kind != ""

    @cython.cfunc
    def add_file(self, kind: str, data: bytes, label: str, depth: Py_ssize_t) -> None:
        if kind == kinds.PAGE and data.startswith(_GZIP_MARK):
            kind = kinds.SVGZ
        if kind == kinds.LINK:
            self.links.append(decode(data, label))
        elif kind == kinds.TEXT:
            self.add_text(self.plain(decode(data, label)))
        elif kind == kinds.PAGE:
            from hamsift.message.attachments.pages import read_page

            text = read_page(_page_source(data, label), self.links, self.marks)
            self.add_text(self.plain(text))
        elif depth > limits.ATTACHMENT_DEPTH or self.part_count > limits.MIME_PARTS:
            return
        elif kind == kinds.MAIL:
            try:
                self.add_mail(parts_of(data), depth)
            except LimitError:
                self.part_count += limits.MIME_PARTS
        elif kind == kinds.RTF and sum(map(len, self.texts)) > _SHORTEST_COPY:
            return
        elif kind:
            if self.containers is None:
                from hamsift.message.attachments.containers import Containers

                self.containers = Containers()
            data = to_utf8(data, label) if kind == kinds.CALENDAR else data
            for inner_kind, inner in self.containers.contents(kind, data):
                is_decoded = inner_kind == kinds.TEXT or kind == kinds.CALENDAR
                self.add_file(inner_kind, inner, "utf-8" if is_decoded else "", depth + 1)

    @cython.cfunc
    def add_text(self, text: str) -> bint:
        if text:
            self.texts.append(text)
        return len(text) > 0


@cython.cfunc
def _is_text(part: Part, attached: bint) -> bint:
    if not part.type.startswith("text/") or part.type in _NOT_TEXT:
        return False
    is_mislabelled = part.filename and part.type != "text/html" and kind_of_part(part)
    return part.is_attachment == attached and not is_mislabelled


@cython.cfunc
def _branches(part: Part) -> list[tuple[Part, Part]]:
    """List each multipart/alternative above a part, with the child that leads to the part."""
    branches = []
    while part.parent is not None:
        if part.parent.type == "multipart/alternative":
            branches.append((part.parent, part))
        part = part.parent
    return branches


@cython.cfunc
def _page_source(html: bytes, label: str) -> bytes:
    if not label:
        metas: bytes = html[:1024].lower().partition(b"<meta")[2]
        label = keyword(metas.partition(b"charset=")[2].decode("latin-1"))
        # A page in which this could be read is not in UTF-16.
        label = "" if label.startswith(("utf-16", "unicode")) else label
    return to_utf8(html, label)
