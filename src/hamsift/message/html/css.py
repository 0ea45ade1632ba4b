# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
# mypy: disable-error-code="attr-defined"
"""Read from CSS declarations the little that decides whether text can be seen.

Scans rely on the NUL that ends every `bytes`.
"""

import cython
from cython import Py_ssize_t, bint, p_const_char, p_const_uchar, uint
from cython.cimports.hamsift.message.html import elements
from cython.cimports.hamsift.message.html.css_values import (
    argument,
    ends_number,
    first_number,
    hex_colour,
    is_box,
    is_empty_rectangle,
    is_faint,
    is_nothing,
    leaves_nothing,
    left_margin,
    named_colour,
    opens_number,
    to_colour,
    to_pixels,
)
from cython.cimports.hamsift.message.html.elements import UNKNOWN, UNSET, Style
from cython.cimports.hamsift.message.scan import find, opens
from cython.cimports.libc.string import memcmp, strlen, strstr

_LARGEST_TINY_PIXELS = cython.declare(cython.double, 2)
_FAR_PIXELS = cython.declare(cython.double, 999)
# The offsets, as bits.
_LEFT = cython.declare(uint, 1)
_TOP = cython.declare(uint, 2)
_LEFT_MARGIN = cython.declare(uint, 4)
_TOP_MARGIN = cython.declare(uint, 8)
_TRANSLATION = cython.declare(uint, 16)
_MOVED_OR_VANISHED = cython.declare(
    uint, elements.FAR_OFF | elements.PUSHED | elements.INDENTED | elements.VANISHED
)


def declarations(data: p_const_uchar, start: Py_ssize_t, end: Py_ssize_t) -> Style:
    block: _Block = _Block.__new__(_Block)
    block.style.ink = block.style.paper = UNSET
    while start < end:
        stop = find(data, ord(";"), start, end)
        block.read(data + start, stop - start)
        start = stop + 1
    return block.style


def colour_attribute(data: p_const_uchar, size: Py_ssize_t) -> cython.int:
    """Read `color` or `bgcolor`, where the "#" may be left out."""
    block: _Block = _Block.__new__(_Block)
    value = block.load(data, size)
    if not value[0]:
        return UNSET
    colour = hex_colour(value + (value[0] == ord("#")))
    return colour if colour >= 0 else named_colour(value)


def agreed(one: cython.int, other: cython.int) -> cython.int:
    """Merge two colours without ranking them."""
    return other if one == UNSET else one if other in (UNSET, one) else UNKNOWN


def either(one: Style, other: Style) -> Style:
    """Merge two rules without ranking them: where they differ, text is seen."""
    one.off |= other.off & ~elements.PICTURED
    one.on = (one.on | other.on) & ~one.off
    one.firm |= other.firm
    one.ink = agreed(one.ink, other.ink)
    one.paper = agreed(one.paper, other.paper)
    return one


def without_comments(source: bytes) -> bytes:
    data: p_const_char = source
    kept = bytearray()
    at: Py_ssize_t = 0
    while strstr(data + at, b"/*"):
        start: Py_ssize_t = strstr(data + at, b"/*") - data
        kept += source[at:start]
        end: Py_ssize_t = source.find(b"*/", start + 2)
        at = end + 2 if end >= 0 else len(source)
    return bytes(kept) + source[at:]


@cython.final
@cython.cclass
class _Block:
    style: Style
    # The declaration in hand, in lower case and cut short. Commas part its numbers.
    name: cython.char[24]
    value: cython.char[40]
    length: Py_ssize_t
    important: bint
    far: uint  # the offsets that take the element off the screen

    @cython.cfunc
    def read(self, data: p_const_uchar, end: Py_ssize_t) -> None:
        at: Py_ssize_t = 0
        self.length = 0
        while at < end and data[at] != ord(":"):
            if data[at] > ord(" ") and self.length < 23:
                self.name[self.length] = data[at] | 32
                self.length += 1
            at += 1
        if at < end:
            value = self.load(data + at + 1, end - at - 1)
            if not self.paint(value):
                self.show(value)
                self.measure(value)
                self.move(value)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def named(self, name: p_const_char) -> bint:
        return self.length == strlen(name) and memcmp(self.name, name, strlen(name)) == 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def load(self, data: p_const_uchar, end: Py_ssize_t) -> p_const_char:
        size: Py_ssize_t = 0
        at: Py_ssize_t = 0
        while at < end and size < 39 and data[at] != ord("!"):
            if data[at] > ord(" "):
                self.value[size] = data[at] | 32 if ord("A") <= data[at] <= ord("Z") else data[at]
                size += 1
            elif size and ends_number(self.value[size - 1]) and opens_number(data[at + 1]):
                self.value[size] = ord(",")
                size += 1
            at += 1
        self.value[size] = 0
        self.important = at < end and data[at] == ord("!")
        return self.value

    @cython.cfunc
    def paint(self, value: p_const_char) -> bint:
        """Apply the declaration if it is about colour, and tell whether it is."""
        is_firm = self.style.firm & elements.COLOURED
        if self.named(b"color") or self.named(b"-webkit-text-fill-color"):
            self.style.ink = agreed(self.style.ink if is_firm else UNSET, to_colour(value))
        elif self.named(b"background-color") or self.named(b"background"):
            self.style.paper = agreed(self.style.paper if is_firm else UNSET, to_colour(value))
        else:
            return False
        self.style.firm |= elements.COLOURED if self.important else 0
        return True

    @cython.cfunc
    def show(self, value: p_const_char) -> None:
        if self.named(b"font-size") or self.named(b"font"):
            self.set_font_size(value)
        elif self.named(b"display"):
            self.set(elements.UNDISPLAYED, opens(value, b"none"))
            if not opens(value, b"none"):
                self.set(elements.BOXED, is_box(value))
        elif self.named(b"visibility"):
            self.set(elements.INVISIBLE, opens(value, b"hidden") or opens(value, b"collapse"))
        elif self.named(b"content-visibility"):
            self.set(elements.VANISHED, opens(value, b"hidden"))
        elif self.named(b"opacity"):
            self.set(elements.FADED, is_faint(value))
        elif self.named(b"animation") or self.named(b"animation-name"):
            self.rule_out(elements.FADED | elements.INVISIBLE | _MOVED_OR_VANISHED)
        elif (
            self.named(b"background-image")
            or self.named(b"background-clip")
            or self.named(b"text-shadow")
            or (self.named(b"box-shadow") and strstr(value, b"inset"))
        ) and not opens(value, b"none"):
            self.set(elements.PICTURED, True)

    @cython.cfunc
    def measure(self, value: p_const_char) -> None:
        if self.named(b"overflow") or self.named(b"overflow-x") or self.named(b"overflow-y"):
            self.set(elements.CLIPPED, opens(value, b"hidden") or opens(value, b"clip"))
        elif self.named(b"float") and not opens(value, b"none"):
            self.set(elements.BOXED, True)
        elif self.named(b"height"):
            self.set(elements.NO_HEIGHT, is_nothing(value))
        elif self.named(b"max-height"):
            self.set(elements.NO_MAX_HEIGHT, is_nothing(value))
        elif self.named(b"width"):
            self.set(elements.NO_WIDTH, is_nothing(value))
        elif self.named(b"max-width"):
            self.set(elements.NO_MAX_WIDTH, is_nothing(value))
        elif self.named(b"min-height") or self.named(b"min-width") or self.named(b"padding-bottom"):
            if not is_nothing(value):
                self.rule_out(elements.CLIPPED)
        elif self.named(b"clip"):
            self.set(elements.CUT, is_empty_rectangle(argument(value)))
        elif self.named(b"clip-path") or self.named(b"filter"):
            self.set(elements.VANISHED, leaves_nothing(value))
        elif self.named(b"transform"):
            self.set(elements.VANISHED, leaves_nothing(value))
            is_move = opens(value, b"translate")
            self.shift(elements.PUSHED, _TRANSLATION, argument(value) if is_move else value)

    @cython.cfunc
    def move(self, value: p_const_char) -> None:
        if self.named(b"position"):
            is_loose = opens(value, b"absolute") or opens(value, b"fixed")
            self.set(elements.PLACED, is_loose or opens(value, b"relative"))
            if is_loose:
                self.set(elements.PICTURED | elements.BOXED, True)  # It may lie over anything.
        elif self.named(b"left") or self.named(b"top"):
            self.shift(elements.FAR_OFF, _LEFT if self.named(b"left") else _TOP, value)
        elif self.named(b"right") and to_pixels(value) >= _FAR_PIXELS:
            self.set(elements.FAR_OFF, True)
        elif self.named(b"margin-left"):
            self.shift(elements.PUSHED, _LEFT_MARGIN, value)
        elif self.named(b"margin-top"):
            self.shift(elements.PUSHED, _TOP_MARGIN, value)
        elif self.named(b"margin"):
            self.shift(elements.PUSHED, _TOP_MARGIN, value)
            self.shift(elements.PUSHED, _LEFT_MARGIN, left_margin(value))
        elif self.named(b"padding-left") and to_pixels(value) >= _FAR_PIXELS:
            self.set(elements.PULLED, True)
        elif self.named(b"text-indent"):
            self.set(elements.INDENTED, to_pixels(value) <= -_FAR_PIXELS)
            self.set(elements.OVERHUNG, opens(value, b"100%") or to_pixels(value) >= _FAR_PIXELS)
        elif self.named(b"white-space"):
            self.set(elements.UNWRAPPED, opens(value, b"nowrap"))

    @cython.cfunc
    def shift(self, condition: uint, offset: uint, length: p_const_char) -> None:
        """A later value of an offset replaces an earlier one, but leaves the other offsets."""
        pixels = to_pixels(length)
        self.far = self.far | offset if pixels <= -_FAR_PIXELS else self.far & ~offset
        positions: uint = _LEFT | _TOP
        far = self.far & (positions if condition == elements.FAR_OFF else ~positions)
        self.set(condition, far != 0)
        if pixels >= _FAR_PIXELS:
            self.set(elements.PULLED, True)

    @cython.cfunc
    def rule_out(self, conditions: uint) -> None:
        self.important = True
        self.set(conditions, False)

    @cython.cfunc
    def set(self, condition: uint, holds: bint) -> None:
        if not holds:
            self.style.on &= ~condition
            self.style.off |= condition
            self.style.firm |= condition if self.important else 0
        elif not self.style.firm & condition:
            self.style.on |= condition
            self.style.off &= ~condition

    @cython.cfunc
    def set_font_size(self, value: p_const_char) -> None:
        size, digits = first_number(value)
        unit = value + digits
        if opens(unit, b"em") or opens(unit, b"%") or opens(unit, b"inherit"):
            # A share of the parent's size cannot make tiny text readable.
            if 0 <= size < (10 if unit[0] == ord("%") else 0.1):
                self.set(elements.TINY, True)
        elif opens(unit, b"rem"):
            self.set(elements.TINY, 0 <= size < 0.1)
        elif opens(unit, b"px") or opens(unit, b"pt"):
            self.set(elements.TINY, 0 <= size <= _LARGEST_TINY_PIXELS)
        else:
            self.set(elements.TINY, size == 0)
