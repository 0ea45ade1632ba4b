# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
# mypy: disable-error-code="attr-defined, has-type, valid-type, var-annotated"
"""Decide which HTML elements a reader can see, from their attributes and the style sheets.

When in doubt, text is seen. A rule that may or may not apply (it is for some screens only, or
its selector has more than tags, classes and IDs) can show text, but cannot hide any.
"""

import cython
from cython import Py_ssize_t, bint, p_const_uchar, uint
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Malloc
from cython.cimports.hamsift.message.html import elements
from cython.cimports.hamsift.message.html.chains import Chains
from cython.cimports.hamsift.message.html.css import (
    agreed,
    colour_attribute,
    declarations,
    either,
    without_comments,
)
from cython.cimports.hamsift.message.html.elements import (
    FAR_OFF,
    PICTURED,
    TINY,
    TRANSPARENT,
    UNDISPLAYED,
    UNKNOWN,
    UNSET,
    Style,
)
from cython.cimports.hamsift.message.html.entities import unescape
from cython.cimports.hamsift.message.scan import find

from hamsift import limits

ATTRIBUTES = ("style", "class", "id", "hidden", "color", "text", "bgcolor", "background", "size")

_GONE = cython.declare(uint, UNDISPLAYED | elements.FADED)
_INHERITED = cython.declare(uint, elements.INVISIBLE | TINY | elements.INDENTED | elements.PUSHED)
_PAST_EDGE = cython.declare(uint, elements.OVERHUNG | elements.UNWRAPPED | elements.CLIPPED)
_CUT_AWAY = cython.declare(uint, elements.PLACED | elements.CUT)
_OFF_SCREEN = cython.declare(uint, elements.PLACED | FAR_OFF)
_FLAT = cython.declare(
    uint, elements.NO_HEIGHT | elements.NO_MAX_HEIGHT | elements.NO_WIDTH | elements.NO_MAX_WIDTH
)
_HARMLESS = cython.declare(
    uint, PICTURED | elements.BOXED | elements.PULLED | elements.PLACED | elements.UNWRAPPED
)
_WHITE = cython.declare(cython.int, 0xFFFFFF)
_NO_STYLE = cython.declare(Style, Style(0, 0, 0, UNSET, UNSET))
_DEPTH = cython.declare(Py_ssize_t, limits.HTML_DEPTH)
_EVERY_SCREEN = frozenset((b"screen", b"all", b"only screen"))
# These grow to fit what they hold.
_GROWING = frozenset(("table", "tbody", "tr", "td", "th"))
_PAINTED = frozenset(("body", "table", "tbody", "tr", "td", "th"))


@cython.final
@cython.cclass
class _Rule:
    style: Style


@cython.cfunc
def _rule(style: Style) -> _Rule:
    rule: _Rule = _Rule.__new__(_Rule)
    rule.style = style
    return rule


# What browsers do unasked: these do not take their colour, or their size, from outside.
_DEFAULTS = cython.declare(
    dict,
    {
        "a": _rule(Style(0, 0, 0, UNKNOWN, UNSET)),
        "mark": _rule(Style(0, 0, 0, UNKNOWN, UNKNOWN)),
        "table": _rule(Style(0, TINY, 0, UNKNOWN, UNSET)),
        "button": _rule(Style(0, TINY, 0, UNKNOWN, UNKNOWN)),
        "select": _rule(Style(0, TINY, 0, UNKNOWN, UNKNOWN)),
        "textarea": _rule(Style(0, TINY, 0, UNKNOWN, UNKNOWN)),
        "template": _rule(Style(UNDISPLAYED, 0, 0, UNSET, UNSET)),
    },
)
TAGS = tuple(_DEFAULTS)


class Cascade:
    """Give it an element's attributes with `note`, then ask `enter` whether it is hidden."""

    def __cinit__(self, source: bytes) -> None:
        self.source, self.rules = source, {}
        self.attributes = self.selected = self.inline = _NO_STYLE
        size = (_DEPTH + 1) * cython.sizeof(Style)
        self.inherited = cython.cast(cython.pointer[Style], PyMem_Malloc(size))
        if not self.inherited:
            raise MemoryError
        self.inherited[0] = Style(0, 0, 0, UNKNOWN, _WHITE)

    def __dealloc__(self) -> None:
        PyMem_Free(self.inherited)

    def note(self, tag: str, attribute: str, start: Py_ssize_t, end: Py_ssize_t) -> cython.int:
        """Take in one of `ATTRIBUTES`, whose value is at `start:end`."""
        data: p_const_uchar = self.source
        if attribute == "style":
            self.inline = _inline(self.source, start, end)
        elif attribute in ("class", "id"):
            for name in self.source[start : min(end, start + 1000)].split() if self.rules else ():
                selector = (b"." if attribute == "class" else b"#") + name
                self.select(selector)
                if self.chains is not None:
                    self.chains.note(selector)
                if self.has_qualified_rule:
                    self.select(tag.encode() + selector)
        elif attribute == "size":
            self.attributes.off |= TINY
        elif attribute in ("color", "text"):
            if tag == ("font" if attribute == "color" else "body"):
                self.attributes.ink = colour_attribute(data + start, end - start)
        elif attribute == "bgcolor":
            colour = colour_attribute(data + start, end - start)
            self.attributes.paper = colour if tag in _PAINTED else UNKNOWN
        else:
            self.attributes.on |= PICTURED if attribute == "background" else UNDISPLAYED
        return 0

    def enter(self, tag: str, is_block: bint, parent: Py_ssize_t, depth: Py_ssize_t) -> cython.int:
        """Style the element at `depth`, whose nearest styled ancestor is at `parent`."""
        if self.rules:
            self.select(tag)
            self.select("*")
        if self.chains is not None:
            self.selected = either(self.selected, self.chains.enter(tag, depth))
        style = _override(self.inherited[parent], _style_of(_DEFAULTS.get(tag)))
        own = _override(_override(self.attributes, self.selected), self.inline)
        own.on &= ~(self.selected.firm | self.inline.firm)
        if self.selected.firm & elements.COLOURED:
            own.ink = agreed(own.ink, self.selected.ink)
            own.paper = agreed(own.paper, self.selected.paper)
        own = _laid_out(own, tag, is_block)
        if own.on & PICTURED:
            own.paper = UNKNOWN
        if tag == "body" and own.paper not in (UNSET, _WHITE):
            # Its paper stays when misplaced end tags seem to close it.
            for outer in range(depth):
                self.inherited[outer].paper = UNKNOWN
        gone = self.inherited[parent].on & _GONE
        style = _override(style, own)
        style.on = style.on & (_GONE | _INHERITED) | gone
        self.inherited[depth] = style
        self.attributes = self.selected = self.inline = _NO_STYLE
        if style.on & (UNDISPLAYED | TINY):
            return elements.ROOMLESS
        if style.on & ~elements.INDENTED or _blends(style.ink, style.paper):
            return elements.BLANK
        return elements.UNTIL_BREAK if style.on else elements.SEEN

    def unindent(self, depth: Py_ssize_t) -> cython.void:
        self.inherited[depth].on &= ~elements.INDENTED

    def doubt(self, depth: Py_ssize_t) -> cython.void:
        """From here on, take what is inside the element at `depth` as seen, on unknown paper."""
        self.inherited[depth] = Style(0, 0, 0, UNKNOWN, UNKNOWN)

    def select(self, selector: object) -> cython.int:
        if rule := self.rules.get(selector):
            self.selected = either(self.selected, _style_of(rule))
        return 0

    def add_sheet(self, start: Py_ssize_t, end: Py_ssize_t, always: bint) -> cython.int:
        sheet: bytes = without_comments(self.source[start:end]).strip().removeprefix(b"<!--")
        data: p_const_uchar = sheet
        depth: Py_ssize_t = 0
        selector: Py_ssize_t = 0
        block: Py_ssize_t = -1
        sure_depth: Py_ssize_t = 0  # of the @media blocks that always apply
        start = 0
        for at in range(len(sheet)):
            if data[at] == ord("{"):
                if depth == sure_depth and find(data, ord("@"), start, at) < at:
                    sure_depth += always_applies(sheet[start:at].strip().removeprefix(b"@media"))
                selector, block, start = start, at, at + 1
                depth += 1
            elif data[at] == ord("}"):
                if block >= 0 and self.rule_count <= limits.STYLE_RULES:
                    selectors = sheet[max(selector, block - 2000) : block]
                    is_sure = always and depth == sure_depth + 1
                    self.add_rule(selectors, declarations(data, block + 1, at), is_sure)
                block, start, depth = -1, at + 1, max(depth - 1, 0)
                sure_depth = min(sure_depth, depth)
            elif data[at] == ord(";") and depth == 0:
                start = at + 1
        return 0

    def add_rule(self, selectors: bytes, style: Style, always: bint) -> cython.int:
        if not (style.on or style.off) and style.ink == style.paper == UNSET:
            return 0
        is_painted = style.on & PICTURED or style.paper not in (UNSET, TRANSPARENT, _WHITE)
        for selector in selectors.split(b","):
            key, is_simple = _subject(selector.strip())
            rule = style if always and is_simple else _doubtful(style)
            if always and not is_simple and self.add_chain(selector, style):
                rule.ink = UNSET
            self.rules[key] = _rule(either(_style_of(self.rules.get(key)), rule))
            self.rule_count += 1
            self.has_qualified_rule |= isinstance(key, bytes) and key[:1].isalpha()
            if is_painted and key in ("html", "body", "tbody"):
                self.doubt(0)  # Browsers supply these elements where their tags are left out.
        if self.rule_count > limits.STYLE_RULES:
            # The rules that go unread could show anything.
            self.rules["*"] = _rule(
                Style(0, elements.ANYTHING, elements.ANYTHING, UNKNOWN, UNKNOWN)
            )
        return 0

    def add_chain(self, selector: bytes, style: Style) -> bint:
        """Follow a longer selector exactly, if it may hide text."""
        if not (style.on & ~_HARMLESS or style.ink in (_WHITE, TRANSPARENT)):
            return False
        if self.chains is None:
            self.chains = Chains()
        return self.chains.add(selector, style)


def always_applies(media: bytes) -> bint:
    return media.strip().lower() in _EVERY_SCREEN


@cython.cfunc
def _laid_out(style: Style, tag: str, is_block: bint) -> Style:
    """Work out what the element's size and place come to. Most of that needs a box."""
    is_box: bint = style.on & elements.BOXED or (is_block and not style.off & elements.BOXED)
    if style.on & _PAST_EDGE == _PAST_EDGE:
        style.on |= elements.INDENTED
        style.off &= ~elements.INDENTED
    if not is_box:
        style.on &= ~elements.INDENTED
    elif style.on & elements.VANISHED or style.on & _CUT_AWAY == _CUT_AWAY:
        style.on |= elements.FADED
    elif style.on & elements.CLIPPED and style.on & _FLAT and tag not in _GROWING:
        style.on |= _GONE
    if not is_box or tag in _GROWING:
        style.on &= ~elements.PUSHED
    if style.on & _OFF_SCREEN == _OFF_SCREEN:
        style.on |= elements.PUSHED
    style.off &= ~elements.PUSHED  # An ordinary margin does not undo an outer element's.
    is_put_back = style.on & elements.PLACED and style.on & PICTURED and style.off & FAR_OFF
    if style.on & elements.PULLED or is_put_back:
        style.on &= ~(elements.PUSHED | elements.INDENTED)
        style.off |= elements.PUSHED | elements.INDENTED
    return style


@cython.cfunc
def _inline(source: bytes, start: Py_ssize_t, end: Py_ssize_t) -> Style:
    if find(source, ord("&"), start, end) < end or find(source, ord("*"), start, end) < end:
        source = without_comments(unescape(source, start, end, True).encode())
        start, end = 0, len(source)
    return declarations(source, start, end)


@cython.cfunc
def _subject(selector: bytes) -> tuple[str | bytes, bool]:
    """Return what a selector ends in, and whether that is all of it."""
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
        tag = selector[:start].lower()
        if end < 0 and tag.isalnum():
            return tag + name, True
        return name, is_simple
    return name.decode("latin-1").lower() or "*", is_simple and len(name) > 0


@cython.cfunc
@cython.exceptval(check=False)
def _style_of(rule: _Rule | None) -> Style:
    return _NO_STYLE if rule is None else rule.style


@cython.cfunc
@cython.exceptval(check=False)
def _override(style: Style, stronger: Style) -> Style:
    style.on = style.on & ~stronger.off | stronger.on
    style.off = style.off & ~stronger.on | stronger.off
    if stronger.ink != UNSET:
        style.ink = stronger.ink
    if stronger.paper != UNSET and stronger.paper != TRANSPARENT:
        style.paper = stronger.paper
    return style


@cython.cfunc
@cython.exceptval(check=False)
def _doubtful(style: Style) -> Style:
    style.on &= PICTURED | elements.PULLED
    style.ink = UNSET if style.ink == UNSET else UNKNOWN
    style.paper = UNSET if style.paper in (UNSET, TRANSPARENT) else UNKNOWN
    return style


@cython.cfunc
def _blends(ink: cython.int, paper: cython.int) -> bint:
    if paper < 0 or ink < 0:
        return paper >= 0 and ink == TRANSPARENT
    distance: cython.int = 0
    for shift in range(0, 24, 8):
        distance += abs((ink >> shift & 255) - (paper >> shift & 255))
    return distance <= 24
