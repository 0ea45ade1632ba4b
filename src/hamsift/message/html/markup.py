# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
# mypy: disable-error-code="attr-defined, index, valid-type, call-arg"
"""Read HTML in one pass, for the text that a reader sees, its links and the names in its tags.

Scans rely on the NUL that ends every `bytes`.
"""

import cython
from cython import Py_ssize_t, bint, p_const_uchar, p_uchar, uchar
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.hamsift.message.html.elements import (
    BLOCK,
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
from cython.cimports.hamsift.message.html.visibility import Cascade
from cython.cimports.hamsift.message.scan import find

from hamsift import limits

_DEPTH = cython.declare(cython.int, limits.HTML_DEPTH)


def read_html(source: bytes, links: list[str], marks: dict[str, bool]) -> str:
    """Return the visible text of UTF-8 HTML, and add to `links` and `marks`."""
    cascade: Cascade = Cascade(source)
    scanner: _Scanner = _Scanner(source, cascade)
    scanner.run()
    if scanner.has_late_sheet:
        scanner = _Scanner(source, cascade)
        scanner.run()
    links += scanner.links
    marks[" ".join(scanner.names.marks)] = True
    if scanner.hides_words:
        marks["trick:hidden-text"] = True
    cython.cast(p_uchar, scanner.text)[scanner.size] = 0  # So that no reference runs past it.
    return unescape(scanner.text, 0, scanner.size, False)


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
    hides_words: bint
    links: list[str]
    text: bytes
    size: Py_ssize_t

    def __cinit__(self, source: bytes, cascade: Cascade) -> None:
        self.source, self.data, self.end = source, source, len(source)
        self.cascade, self.names, self.nesting = cascade, Names(), Nesting(cascade)
        self.links = []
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
                at = self.comment_end(at + 4)
            elif data[at + 1] in b"!?/":
                at = self.find(ord(">"), at) + 1
            else:
                at = self.add_text(at, at + 1)

    @cython.cfunc
    @cython.exceptval(check=False)
    def find(self, byte: uchar, at: Py_ssize_t) -> Py_ssize_t:
        return find(self.data, byte, at, self.end)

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
        has_words = _has_words(out + self.size, size - self.size)
        self.hides_words |= has_words
        # Layouts shrink the space between columns to nothing. In a word, that would be a trick.
        is_gutter = element.name.kind & BLOCK and not has_words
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
        if spelling == "style":
            self.cascade.add_sheet(start, end, b"media" not in self.source[opening:start].lower())
            self.has_late_sheet |= self.cascade.rule_count > 0 and self.size > 0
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
def _has_words(text: p_const_uchar, size: Py_ssize_t) -> bint:
    """Tell letters and digits from spacers such as "&nbsp;", which layouts hide in good faith."""
    in_reference: bint = False
    for at in range(size):
        if text[at] in b"&; ":
            in_reference = text[at] == ord("&")
        elif not in_reference and (_is_letter(text[at]) or text[at] in b"0123456789"):
            return True
    return False
