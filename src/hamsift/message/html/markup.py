# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
# mypy: disable-error-code="attr-defined, index, valid-type, call-arg"
"""Read HTML in one pass, for the text that a reader sees, its links and the names in its tags.

Scans rely on the NUL that ends every `bytes`.
"""

from __future__ import annotations

import cython
from cython import Py_ssize_t, bint, p_const_uchar, p_uchar, uchar
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.hamsift.message.html.elements import (
    BLOCK,
    BREAK,
    LINK,
    RAW,
    ROOMLESS,
    STYLED,
    UNSEEN,
    Name,
)
from cython.cimports.hamsift.message.html.entities import unescape
from cython.cimports.hamsift.message.html.names import Names
from cython.cimports.hamsift.message.html.nesting import Nesting
from cython.cimports.hamsift.message.html.visibility import Cascade, always_applies
from cython.cimports.hamsift.message.scan import find

from hamsift import limits

_DEPTH = cython.declare(cython.int, limits.HTML_DEPTH)
# Inboxes show a mail's first words beside its subject, so newsletters open with a hidden line.
_LONGEST_PREVIEW = cython.declare(Py_ssize_t, 150)  # letters
_LONGEST_SPACER = cython.declare(
    Py_ssize_t, 30
)  # bytes that may show before it, if none is a letter


def read_html(source: bytes, links: list[str], marks: dict[str, bool]) -> str:
    """Return the visible text of UTF-8 HTML, and add to `links` and `marks`."""
    scanner = _scan(source)
    links += scanner.links
    marks[" ".join(scanner.names.marks)] = True
    if scanner.hides_words:
        marks["trick:hidden-text"] = True
    text = scanner.shown()
    if scanner.for_outlook:
        outlook = _scan(b"<br>".join(scanner.for_outlook))
        links += outlook.links
        text += "\n" + outlook.shown()
    return text


@cython.cfunc
def _scan(source: bytes) -> _Scanner:
    cascade: Cascade = Cascade(source)
    scanner: _Scanner = _Scanner(source, cascade)
    scanner.run()
    if scanner.has_late_sheet:
        scanner = _Scanner(source, cascade)
        scanner.knows_sheets = True
        scanner.run()
    return scanner


@cython.final
@cython.cclass
class _Scanner:
    source: bytes
    data: p_const_uchar
    end: Py_ssize_t
    cascade: Cascade
    names: Names
    nesting: Nesting
    tag_count: cython.int
    has_late_sheet: bint
    knows_sheets: bint
    hides_words: bint
    preview_letters: Py_ssize_t
    for_outlook: list[bytes]
    links: list[str]
    text: bytes
    size: Py_ssize_t

    def __cinit__(self, source: bytes, cascade: Cascade) -> None:
        self.source, self.data, self.end = source, source, len(source)
        self.cascade, self.names, self.nesting = cascade, Names(), Nesting(cascade)
        self.links, self.for_outlook = [], []
        self.text = PyBytes_FromStringAndSize(cython.NULL, self.end + 1)

    @cython.cfunc
    def run(self) -> None:
        data = self.data
        at: Py_ssize_t = 0
        while at < self.end:
            if data[at] != ord("<"):
                at = self.add_text(at, self.find(ord("<"), at))
            elif _is_letter(data[at + 1]):
                at = self.start_tag(at + 1)
            elif data[at + 1] == ord("/") and _is_letter(data[at + 2]):
                at = self.end_tag(at + 2)
            elif data[at + 1] == ord("!") and data[at + 2] == ord("-") == data[at + 3]:
                at = self.comment(at + 4)
            elif data[at + 1] in b"!?/":
                at = self.find(ord(">"), at) + 1
            else:
                at = self.add_text(at, at + 1)

    @cython.cfunc
    @cython.exceptval(check=False)
    def find(self, byte: uchar, at: Py_ssize_t) -> Py_ssize_t:
        return find(self.data, byte, at, self.end)

    @cython.cfunc
    def shown(self) -> str:
        cython.cast(p_uchar, self.text)[self.size] = 0  # So that no reference runs past it.
        return unescape(self.text, 0, self.size, False)

    @cython.cfunc
    def comment(self, start: Py_ssize_t) -> Py_ssize_t:
        """Pass over a comment. Outlook for Windows shows those that open with `[if mso]>`."""
        end = self.comment_end(start)
        inside = self.find(ord(">"), start) + 1
        if self.data[start] == ord("[") and _has_text(self.data, inside, end):
            condition = self.source[start:inside].lower()
            is_for_outlook = b"mso" in condition or b"vml" in condition
            if is_for_outlook and b"!" not in condition and not self.nesting.holder().hidden:
                shown, _, settings = self.source[inside:end].partition(b"<xml")
                self.for_outlook.append(shown + settings.partition(b"</xml>")[2])
        return end

    @cython.cfunc
    def comment_end(self, at: Py_ssize_t) -> Py_ssize_t:
        while (at := self.find(ord(">"), at)) < self.end:
            dashes = self.data + at - (3 if self.data[at - 1] == ord("!") else 2)
            at += 1
            if dashes[0] == dashes[1] == ord("-"):
                break
        return at

    @cython.cfunc
    def add_text(self, start: Py_ssize_t, end: Py_ssize_t) -> Py_ssize_t:
        """Write the text with its blank space collapsed, unless it is hidden."""
        element = self.nesting.holder()
        data = self.data
        out: p_uchar = self.text
        size = self.size
        was_blank: bint = size == 0 or out[size - 1] <= ord(" ")
        for at in range(start, end):
            is_blank: bint = data[at] <= ord(" ")
            out[size] = max(data[at], ord(" "))
            size += not (is_blank & was_blank)
            was_blank = is_blank
        if not element.hidden:
            self.size = size
            return end
        letters = _count_letters(out + self.size, size - self.size)
        if self.size < _LONGEST_SPACER and not _count_letters(out, self.size):
            self.preview_letters += letters
            self.hides_words |= self.preview_letters > _LONGEST_PREVIEW
        else:
            self.hides_words |= letters > 0
        # Layouts shrink the space between columns to nothing. In a word, that would be a trick.
        is_gutter: bint = element.name.kind & BLOCK and not letters
        if (element.hidden != ROOMLESS or is_gutter) and find(
            out, ord(" "), self.size, size
        ) < size:
            self.separate(ord(" "))
        return end

    @cython.cfunc
    @cython.exceptval(check=False)
    def separate(self, blank: uchar) -> cython.void:
        out: p_uchar = self.text
        if self.size:
            self.size += out[self.size - 1] > ord(" ")
            out[self.size - 1] = blank

    @cython.cfunc
    @cython.exceptval(check=False)
    def break_line(self, tag: cython.pointer[Name]) -> cython.void:
        if tag.kind & BLOCK and self.nesting.stack[self.nesting.depth].hidden != ROOMLESS:
            self.separate(ord("\n"))

    @cython.cfunc
    def start_tag(self, start: Py_ssize_t) -> Py_ssize_t:
        at: Py_ssize_t = start
        tag = self.names.read(self.data, cython.address(at), cython.NULL)
        is_element = self.nesting.prepare(tag)
        takes_style: bint = is_element and self.nesting.depth < _DEPTH
        is_styled: bint = False
        self.tag_count += 1
        while at < self.end and self.data[at] != ord(">"):
            if self.data[at] in b"\0 \t\r\n\f/=":
                at += 1
            else:
                is_styled |= self.attribute(cython.address(at), tag, takes_style)
        at += 1
        if is_element:
            self.nesting.push(tag, self.names.spellings[tag.index], is_styled)
        if tag.kind & BREAK:
            self.nesting.break_line()
        self.break_line(tag)
        if tag.kind & RAW and at < self.end and self.data[at - 2] != ord("/"):
            return self.raw_text(start, at, tag)
        return at

    @cython.cfunc
    def attribute(
        self, at: cython.pointer[Py_ssize_t], tag: cython.pointer[Name], takes_style: bint
    ) -> bint:
        """Move `at` past an attribute, and tell whether the cascade was told of it."""
        name = self.names.read(self.data, at, tag)
        start, end, after = self.value(at[0])
        at[0] = after
        if name.kind & LINK and start < end:
            self.links.append(unescape(self.source, start, end, True).strip())
        # Of an attribute that is given twice, the first counts.
        if not (name.kind & STYLED and takes_style and name.open != self.tag_count):
            return False
        name.open = self.tag_count
        spellings = self.names.spellings
        self.cascade.note(spellings[tag.index], spellings[name.index], start, end)
        return True

    @cython.cfunc
    @cython.exceptval(check=False)
    def value(self, at: Py_ssize_t) -> tuple[Py_ssize_t, Py_ssize_t, Py_ssize_t]:
        """Return the start and end of an attribute's value, and where the tag goes on."""
        data = self.data
        while data[at] in b" \t\r\n":
            at += 1
        if data[at] != ord("="):
            return at, at, at
        at += 1
        while data[at] in b" \t\r\n":
            at += 1
        if data[at] in b"\"'":
            end = self.find(data[at], at + 1)
            return at + 1, end, end + 1
        end = at
        while data[end] > ord(" ") and data[end] != ord(">"):
            end += 1
        return at, end, end

    @cython.cfunc
    def raw_text(
        self, opening: Py_ssize_t, start: Py_ssize_t, tag: cython.pointer[Name]
    ) -> Py_ssize_t:
        spelling: str = self.names.spellings[tag.index]
        closer = b"</" + spelling.encode()
        size = len(closer)
        end = start
        while (end := self.find(ord("<"), end)) < self.end:
            if self.data[end + 1] == ord("/") and self.source[end : end + size].lower() == closer:
                break
            end += 1
        if spelling == "style" and not self.knows_sheets:
            _, is_limited, media = self.source[opening:start].lower().partition(b"media")
            always = not is_limited or always_applies(media.strip(b"=\"' >").partition(b'"')[0])
            self.cascade.add_sheet(start, end, always)
            # A longer selector also bears on the elements that are open already, but for <html>.
            holder = self.names.spellings[self.nesting.holder().name.index]
            is_inside = self.cascade.chains is not None and holder not in ("", "html")
            self.has_late_sheet |= self.cascade.rule_count > 0 and (self.size > 0 or is_inside)
        return end if tag.kind & UNSEEN else self.add_text(start, end)

    @cython.cfunc
    def end_tag(self, at: Py_ssize_t) -> Py_ssize_t:
        tag = self.names.read(self.data, cython.address(at), cython.NULL)
        self.break_line(tag)
        self.nesting.end(tag)
        return self.find(ord(">"), at) + 1


@cython.cfunc
def _is_letter(byte: uchar) -> bint:
    return ord("a") <= byte | 32 <= ord("z")


@cython.cfunc
def _has_text(html: p_const_uchar, at: Py_ssize_t, end: Py_ssize_t) -> bint:
    """Tell whether there is more than tags: most of what is for Outlook is only a table's frame."""
    while at < end:
        if html[at] == ord("<"):
            if html[at + 1] | 32 == ord("a") and html[at + 2] <= ord(" "):
                return True
            at = find(html, ord(">"), at, end)
        elif html[at] > ord(" "):
            return True
        at += 1
    return False


@cython.cfunc
def _count_letters(text: p_const_uchar, size: Py_ssize_t) -> Py_ssize_t:
    """Count letters and digits, but not spacers such as "&nbsp;", which layouts hide honestly."""
    count: Py_ssize_t = 0
    in_reference: bint = False
    for at in range(size):
        if text[at] in b"&; ":
            in_reference = text[at] == ord("&")
        elif not in_reference and (_is_letter(text[at]) or text[at] in b"0123456789"):
            count += 1
    return count
