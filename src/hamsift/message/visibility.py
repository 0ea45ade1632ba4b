# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
# mypy: disable-error-code="attr-defined, valid-type"
"""Decide which HTML elements a reader can see, from their attributes and the style sheets.

When in doubt, text is seen. A rule that may or may not apply (it is under @media, or its
selector is more than one tag, class or ID) can show text, but cannot hide any.
"""

import cython
from cython import Py_ssize_t, bint, p_const_uchar, uint
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Malloc
from cython.cimports.libc.string import strstr

from hamsift import limits
from hamsift.message import css
from hamsift.message.css import colour_attribute, declarations

_INVISIBLE = cython.declare(uint, css.INVISIBLE)
_TINY = cython.declare(uint, css.TINY)
_PICTURED = cython.declare(uint, css.PICTURED)
_GONE = cython.declare(uint, css.UNDISPLAYED | css.FADED)
_SQUASHED = cython.declare(uint, css.FLAT | css.CLIPPED)
_UNSET = cython.declare(cython.int, css.UNSET)
_UNKNOWN = cython.declare(cython.int, css.UNKNOWN)
_TRANSPARENT = cython.declare(cython.int, css.TRANSPARENT)
_WHITE = cython.declare(cython.int, 0xFFFFFF)
_MOST_RULES = cython.declare(Py_ssize_t, 10_000)
_PAINTED = frozenset(("body", "table", "tbody", "tr", "td", "th"))

ATTRIBUTES = ("style", "class", "id", "hidden", "color", "text", "bgcolor", "background", "size")
# What browsers do unasked: these do not take their colour, or their size, from outside.
DEFAULTS = {
    "a": (0, 0, 0, css.UNKNOWN, css.UNSET),
    "table": (0, css.TINY, 0, css.UNKNOWN, css.UNSET),
    "button": (0, css.TINY, 0, css.UNKNOWN, css.UNKNOWN),
    "select": (0, css.TINY, 0, css.UNKNOWN, css.UNKNOWN),
    "textarea": (0, css.TINY, 0, css.UNKNOWN, css.UNKNOWN),
    "template": (css.UNDISPLAYED, 0, 0, css.UNSET, css.UNSET),
}
_SHOW_ALL = (0, 255, 255, css.UNKNOWN, css.UNKNOWN)
_DEFAULTS = cython.declare(dict, DEFAULTS)

_Style = cython.struct(on=uint, off=uint, firmly_off=uint, ink=cython.int, paper=cython.int)
_NO_STYLE = cython.declare(_Style, _Style(0, 0, 0, css.UNSET, css.UNSET))


@cython.final
@cython.cclass
class Cascade:
    """Give it an element's attributes with `note`, then ask `enter` whether it is hidden."""

    source: bytes
    # By selector: a tag as str, as the scanner has it; b".class" or b"#id" as bytes.
    rules = cython.declare(dict, visibility="readonly")
    rule_count: Py_ssize_t
    # The element in hand, weakest first.
    attributes: _Style
    selected: _Style
    inline: _Style
    # What each open element hands down, by depth.
    inherited: cython.pointer[_Style]

    def __cinit__(self, source: bytes) -> None:
        self.source, self.rules = source, {}
        self.attributes = self.selected = self.inline = _NO_STYLE
        size = (limits.HTML_DEPTH + 1) * cython.sizeof(_Style)
        self.inherited = cython.cast(cython.pointer[_Style], PyMem_Malloc(size))
        if not self.inherited:
            raise MemoryError
        self.inherited[0] = _Style(0, 0, 0, _UNKNOWN, _WHITE)

    def __dealloc__(self) -> None:
        PyMem_Free(self.inherited)

    def note(self, tag: str, attribute: str, start: Py_ssize_t, end: Py_ssize_t) -> None:
        """Take in one of `ATTRIBUTES`, whose value is at `start:end`."""
        if attribute == "style":
            self.inline = _unpack(declarations(self.source, start, end))
        elif attribute in ("class", "id"):
            if self.rules:
                for name in self.source[start : min(end, start + 1000)].split():
                    self.select((b"." if attribute == "class" else b"#") + name)
        elif attribute == "size":
            self.attributes.off |= _TINY
        elif attribute in ("color", "text"):
            if tag == ("font" if attribute == "color" else "body"):
                self.attributes.ink = colour_attribute(self.source, start, end)
        elif attribute == "bgcolor":
            colour = colour_attribute(self.source, start, end)
            self.attributes.paper = colour if tag in _PAINTED else _UNKNOWN
        else:
            self.attributes.on |= _PICTURED if attribute == "background" else css.UNDISPLAYED

    def enter(self, tag: str, parent: Py_ssize_t, depth: Py_ssize_t) -> bool:
        """Style the element at `depth`, whose nearest styled ancestor is at `parent`."""
        if self.rules:
            self.select(tag)
            self.select("*")
        style = _override(self.inherited[parent], _unpack(_DEFAULTS.get(tag)))
        own = _override(_override(self.attributes, self.selected), self.inline)
        own.on &= ~self.selected.firmly_off
        if own.on & _SQUASHED == _SQUASHED and tag not in ("td", "span", "a", "font", "table"):
            own.on |= _GONE
        if own.on & _PICTURED:
            own.paper = _UNKNOWN
        if tag == "body" and own.paper not in (_UNSET, _WHITE):
            # Its paper stays when misplaced end tags seem to close it.
            for outer in range(depth):
                self.inherited[outer].paper = _UNKNOWN
        gone = self.inherited[parent].on & _GONE
        style = _override(style, own)
        style.on = style.on & (_GONE | _INVISIBLE | _TINY) | gone
        self.inherited[depth] = style
        self.attributes = self.selected = self.inline = _NO_STYLE
        return style.on != 0 or _blends(style.ink, style.paper)

    def doubt(self, depth: Py_ssize_t) -> None:
        """From here on, take what is inside the element at `depth` as seen, on unknown paper."""
        self.inherited[depth] = _Style(0, 0, 0, _UNKNOWN, _UNKNOWN)

    @cython.cfunc
    def select(self, selector: str | bytes) -> None:
        self.selected = _either(self.selected, _unpack(self.rules.get(selector)))

    def add_sheet(self, start: Py_ssize_t, end: Py_ssize_t) -> None:
        sheet = _without_comments(self.source[start:end])
        data: p_const_uchar = sheet
        depth: Py_ssize_t = 0
        selector: Py_ssize_t = 0
        block: Py_ssize_t = -1
        start = 0
        for at in range(len(sheet)):
            if data[at] == ord("{"):
                selector, block, start = start, at, at + 1
                depth += 1
            elif data[at] == ord("}"):
                if block >= 0 and self.rule_count <= _MOST_RULES:
                    selectors = sheet[max(selector, block - 2000) : block]
                    self.add_rule(selectors, declarations(sheet, block + 1, at), depth == 1)
                block, start, depth = -1, at + 1, max(depth - 1, 0)
            elif data[at] == ord(";") and depth == 0:
                start = at + 1

    @cython.cfunc
    def add_rule(self, selectors: bytes, given: tuple[int, ...] | None, always: bint) -> None:
        if given is None:
            return
        style = _unpack(given)
        for selector in selectors.split(b","):
            key, is_simple = _subject(selector.strip())
            rule = style if always and is_simple else _doubtful(style)
            if key in self.rules:
                rule = _either(_unpack(self.rules[key]), rule)
            self.rules[key] = (rule.on, rule.off, rule.firmly_off, rule.ink, rule.paper)
            self.rule_count += 1
        if self.rule_count > _MOST_RULES:
            self.rules["*"] = _SHOW_ALL  # The rules that go unread could show anything.


@cython.cfunc
def _without_comments(sheet: bytes) -> bytes:
    data: cython.p_const_char = sheet
    kept = bytearray()
    at: Py_ssize_t = 0
    while strstr(data + at, b"/*"):
        start: Py_ssize_t = strstr(data + at, b"/*") - data
        kept += sheet[at:start]
        end: Py_ssize_t = sheet.find(b"*/", start + 2)
        at = end + 2 if end >= 0 else len(sheet)
    return (bytes(kept) + sheet[at:]).strip().removeprefix(b"<!--")


@cython.cfunc
def _subject(selector: bytes) -> tuple[str | bytes, bool]:
    """Return the last tag, class or ID in a selector, and whether that is all of it."""
    data: p_const_uchar = selector
    start: Py_ssize_t = 0
    end: Py_ssize_t = -1
    nesting: Py_ssize_t = 0
    for at in range(len(selector)):
        if data[at] in b"[(:":
            end = at if end < 0 else end
            nesting += data[at] != ord(":")
        elif data[at] in b"])":
            nesting -= 1
        elif nesting == 0 and data[at] in b" \t\r\n>+~.#":
            start, end = at if data[at] in b".#" else at + 1, -1
    name = selector[start:] if end < 0 else selector[start:end]
    is_simple = len(name) == len(selector)
    if name.startswith((b".", b"#")):
        return name, is_simple
    return name.decode("latin-1").lower() or "*", is_simple and len(name) > 0


@cython.cfunc
def _unpack(style: tuple[int, ...] | None) -> _Style:
    if style is None:
        return _NO_STYLE
    return _Style(style[0], style[1], style[2], style[3], style[4])


@cython.cfunc
@cython.exceptval(check=False)
def _override(style: _Style, stronger: _Style) -> _Style:
    style.on = style.on & ~stronger.off | stronger.on
    style.off = style.off & ~stronger.on | stronger.off
    if stronger.ink != _UNSET:
        style.ink = stronger.ink
    if stronger.paper != _UNSET and stronger.paper != _TRANSPARENT:
        style.paper = stronger.paper
    return style


@cython.cfunc
@cython.exceptval(check=False)
def _either(one: _Style, other: _Style) -> _Style:
    """Merge two rules without ranking them: where they differ, text is seen."""
    one.off |= other.off & ~_PICTURED
    one.on = (one.on | other.on) & ~one.off
    one.firmly_off |= other.firmly_off
    one.ink = _agreed(one.ink, other.ink)
    one.paper = _agreed(one.paper, other.paper)
    return one


@cython.cfunc
def _agreed(one: cython.int, other: cython.int) -> cython.int:
    return other if one == _UNSET else one if other in (_UNSET, one) else _UNKNOWN


@cython.cfunc
@cython.exceptval(check=False)
def _doubtful(style: _Style) -> _Style:
    style.on &= _PICTURED
    style.ink = _UNSET if style.ink == _UNSET else _UNKNOWN
    style.paper = _UNSET if style.paper in (_UNSET, _TRANSPARENT) else _UNKNOWN
    return style


@cython.cfunc
def _blends(ink: cython.int, paper: cython.int) -> bint:
    if paper < 0 or ink < 0:
        return paper >= 0 and ink == _TRANSPARENT
    distance: cython.int = 0
    for shift in range(0, 24, 8):
        distance += abs((ink >> shift & 255) - (paper >> shift & 255))
    return distance <= 24
