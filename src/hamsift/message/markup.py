# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
# mypy: disable-error-code="attr-defined, call-arg, index, valid-type"
"""Read HTML in one pass, for the text that a reader sees, its links and the names in its tags.

No tree is built. A bounded stack of open elements follows browsers' rules for missing end tags
far enough to know where hidden text ends. Scans rely on the NUL that ends every `bytes`.
"""

import cython
from cython import Py_ssize_t, bint, p_const_uchar, p_uchar, uchar, uint, ulonglong
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Malloc
from cython.cimports.libc.string import memchr

from hamsift import limits
from hamsift.message import elements
from hamsift.message.entities import unescape
from hamsift.message.visibility import Cascade

_BLOCK = cython.declare(uint, elements.BLOCK)
_VOID = cython.declare(uint, elements.VOID)
_RAW = cython.declare(uint, elements.RAW)
_UNSEEN = cython.declare(uint, elements.UNSEEN)
_SIBLING = cython.declare(uint, elements.SIBLING)
_TABLE_PART = cython.declare(uint, elements.TABLE_PART)
_SCOPE = cython.declare(uint, elements.SCOPE)
_STYLED = cython.declare(uint, elements.STYLED)
_LINK = cython.declare(uint, elements.LINK)
_TABLE = cython.declare(uint, elements.TABLE)
_PARAGRAPH = cython.declare(uint, elements.PARAGRAPH)
_TAGS = cython.declare(dict, elements.TAGS)
_ATTRIBUTES = cython.declare(dict, elements.ATTRIBUTES)
_DEPTH = cython.declare(cython.int, limits.HTML_DEPTH)
_MOST_NAMES = cython.declare(Py_ssize_t, 400)
_GOLDEN_RATIO = cython.declare(ulonglong, 0x9E3779B97F4A7C15)
_ends_name = cython.declare(uchar[256])

# A tag's name, or an attribute's within a tag. `open` is the depth of the innermost such element.
_Name = cython.struct(key=ulonglong, index=cython.short, kind=cython.ushort, open=cython.int)
_NameRef = cython.typedef(cython.pointer[_Name])
# `outer` is what `name.open` was before. `scope` and `styled` are depths of the nearest such.
_Element = cython.struct(
    name=_NameRef, outer=cython.int, scope=cython.int, styled=cython.int, hidden=bint
)


def read_html(source: bytes, links: list[str], marks: dict[str, bool]) -> str:
    """Return the visible text of UTF-8 HTML, and add to `links` and `marks`."""
    cascade = Cascade(source)
    scanner: _Scanner = _Scanner(source, cascade)
    scanner.run()
    if scanner.has_late_sheet:
        scanner = _Scanner(source, cascade)
        scanner.run()
    links += scanner.links
    marks[" ".join(scanner.marks)] = True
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
    has_sheet: bint
    has_late_sheet: bint
    hides_words: bint
    marks: list[str]
    links: list[str]
    text: bytes
    size: Py_ssize_t
    # A hash table of the names met so far, so that each becomes an object only once.
    # Those that do not fit share slot 0.
    names: _Name[512]
    spellings: list[str]
    stack: cython.pointer[_Element]
    depth: cython.int
    table: _NameRef
    paragraph: _NameRef

    def __cinit__(self, source: bytes, cascade: Cascade) -> None:
        self.source, self.data, self.end = source, source, len(source)
        self.cascade, self.has_sheet = cascade, bool(cascade.rules)
        self.marks, self.links, self.spellings = [], [], [""]
        self.text = PyBytes_FromStringAndSize(cython.NULL, self.end + 1)
        stack = PyMem_Malloc((_DEPTH + 1) * cython.sizeof(_Element))
        if not stack:
            raise MemoryError
        self.stack = cython.cast(cython.pointer[_Element], stack)
        self.stack[0] = _Element(cython.address(self.names[0]), 0, 0, 0, False)
        self.table = self.paragraph = self.stack[0].name

    def __dealloc__(self) -> None:
        PyMem_Free(self.stack)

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
        found = cython.cast(p_const_uchar, memchr(self.data + at, byte, self.end - at))
        return found - self.data if found else self.end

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
        element = self.stack[self.depth]
        if element.name.kind & (_SCOPE | _TABLE_PART) in (_SCOPE, _TABLE_PART):
            # Browsers move what stands between cells to before the table.
            element = self.stack[max(self.table.open - 1, 0)]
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
        elif _has_words(out + self.size, size - self.size):
            self.hides_words = True
        elif size > self.size:
            self.separate(ord(" "))
        return end

    @cython.cfunc
    def separate(self, blank: uchar) -> None:
        out: p_uchar = self.text
        if self.size:
            self.size += out[self.size - 1] > ord(" ")
            out[self.size - 1] = blank

    @cython.cfunc
    def name(self, start: Py_ssize_t, tag: _NameRef) -> tuple[_NameRef, Py_ssize_t]:
        """Look up a tag's name, or with `tag` an attribute's. Return where it ends too."""
        key: ulonglong = tag.key if tag else 1
        end = start
        while not _ends_name[self.data[end]]:
            key = (key ^ (self.data[end] | 32)) * _GOLDEN_RATIO
            end += 1
        key |= 1
        slot: uint = key >> 55
        while self.names[slot].key != key and (self.names[slot].key or slot == 0):
            slot = (slot + 1) & 511
        name = cython.address(self.names[slot])
        if not name.key and not self.meet(name, key, _lower(self.data + start, end - start), tag):
            name = cython.address(self.names[0])
        return name, end

    @cython.cfunc
    def meet(self, name: _NameRef, key: ulonglong, spelling: str, tag: _NameRef) -> bint:
        kind: uint = (_ATTRIBUTES if tag else _TAGS).get(spelling, 0)
        # Made-up names must not crowd out those that matter.
        if len(self.spellings) >= (500 if kind else _MOST_NAMES):
            return False
        name[0] = _Name(key, len(self.spellings), kind, 0)
        self.spellings.append(spelling)
        self.marks.append(f"{self.spellings[tag.index]}.{spelling}" if tag else spelling)
        if kind & _TABLE:
            self.table = name
        elif kind & _PARAGRAPH:
            self.paragraph = name
        return True

    @cython.cfunc
    def start_tag(self, start: Py_ssize_t) -> Py_ssize_t:
        tag, at = self.name(start, cython.NULL)
        is_element = not tag.kind & (_VOID | _UNSEEN) and (
            self.table.open or not tag.kind & _TABLE_PART
        )
        if is_element:
            self.close_implied(tag)
        at, is_styled = self.attributes(at, tag, is_element and self.depth < _DEPTH)
        if is_element:
            self.push(tag, is_styled or self.has_sheet or tag.kind & _STYLED)
        if tag.kind & _BLOCK and not self.stack[self.depth].hidden:
            self.separate(ord("\n"))
        if tag.kind & _RAW and at < self.end and self.data[at - 2] != ord("/"):
            return self.raw_text(at, tag)
        return at

    @cython.cfunc
    def attributes(self, at: Py_ssize_t, tag: _NameRef, styles: bint) -> tuple[Py_ssize_t, bint]:
        """Return where the tag ends, and whether the cascade was told of any attribute."""
        data = self.data
        is_styled: bint = False
        while at < self.end and data[at] != ord(">"):
            if _ends_name[data[at]]:
                at += 1
                continue
            attribute, at = self.name(at, tag)
            start, end, at = self.value(at)
            if attribute.kind & _LINK and start < end:
                self.links.append(unescape(self.source, start, end, True).strip())
            elif attribute.kind & _STYLED and styles:
                is_styled = True
                spellings = self.spellings
                self.cascade.note(spellings[tag.index], spellings[attribute.index], start, end)
        return at + 1, is_styled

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
    def raw_text(self, start: Py_ssize_t, tag: _NameRef) -> Py_ssize_t:
        spelling: str = self.spellings[tag.index]
        closer = b"</" + spelling.encode()
        size = len(closer)
        end = start
        while (end := self.find(ord("<"), end)) < self.end:
            if self.data[end + 1] == ord("/") and self.source[end : end + size].lower() == closer:
                break
            end += 1
        if spelling == "style":
            self.cascade.add_sheet(start, end)
            self.has_sheet = bool(self.cascade.rules)
            self.has_late_sheet |= self.has_sheet and self.size > 0
        return end if tag.kind & _UNSEEN else self.add_text(start, end)

    @cython.cfunc
    def end_tag(self, start: Py_ssize_t) -> Py_ssize_t:
        tag, at = self.name(start, cython.NULL)
        if tag.kind & _BLOCK and not self.stack[self.depth].hidden:
            self.separate(ord("\n"))
        paper_may_stay = self.depth > tag.open and not tag.kind & _BLOCK
        if self.close(tag) and paper_may_stay:
            # Browsers keep a block open when an inline element around it ends, and its paper too.
            self.doubt()
        return self.find(ord(">"), at) + 1

    @cython.cfunc
    def close_implied(self, tag: _NameRef) -> None:
        if tag.kind & _BLOCK and self.paragraph.index:
            self.close(self.paragraph)
        if tag.kind & _TABLE_PART:
            cell = self.stack[self.depth].scope
            if cell > self.table.open:
                self.pop_to(cell)
        if tag.kind & _SIBLING:
            self.close(tag)

    @cython.cfunc
    @cython.exceptval(check=False)
    def close(self, tag: _NameRef) -> bint:
        """End the innermost such element, unless a table or a cell stands in the way."""
        is_structural = tag.kind & (_TABLE_PART | _SCOPE)
        barrier = self.table.open if is_structural else self.stack[self.depth].scope
        if tag.open == 0 or tag.open < barrier:
            return False
        self.pop_to(tag.open)
        return True

    @cython.cfunc
    def pop_to(self, depth: cython.int) -> None:
        while self.depth >= depth:
            self.stack[self.depth].name.open = self.stack[self.depth].outer
            self.depth -= 1

    @cython.cfunc
    def push(self, tag: _NameRef, is_styled: bint) -> None:
        if self.depth == _DEPTH:
            self.stack[self.depth].styled = self.stack[self.depth].hidden = 0
            return
        element = self.stack[self.depth]
        self.depth += 1
        element.name, element.outer, tag.open = tag, tag.open, self.depth
        if tag.kind & _SCOPE:
            element.scope = self.depth
        if is_styled:
            spelling = self.spellings[tag.index]
            element.hidden = self.cascade.enter(spelling, element.styled, self.depth)
            element.styled = self.depth
        self.stack[self.depth] = element

    @cython.cfunc
    def doubt(self) -> None:
        if not self.stack[self.depth].hidden:
            self.cascade.doubt(self.depth)
            self.stack[self.depth].styled = self.depth


@cython.cfunc
def _is_letter(byte: uchar) -> bint:
    return ord("a") <= byte | 32 <= ord("z")


@cython.cfunc
def _lower(name: p_const_uchar, length: Py_ssize_t) -> str:
    letters = cython.declare(cython.char[40])
    letters[0] = 0
    length = min(length, 40)
    for at in range(length):
        letters[at] = (
            name[at] | 32 if _is_letter(name[at]) or ord("-") <= name[at] <= ord(":") else ord("_")
        )
    return letters[:length].decode("latin-1")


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


for _character in "\0 \t\r\n\f/>=":
    _ends_name[ord(_character)] = True
