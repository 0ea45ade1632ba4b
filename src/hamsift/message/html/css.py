# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
# mypy: disable-error-code="attr-defined"
"""Read from CSS declarations the little that decides whether text can be seen.

Scans rely on the NUL that ends every `bytes`.
"""

import cython
from cython import Py_ssize_t, bint, p_const_char, p_const_uchar, uchar, uint
from cython.cimports.hamsift.message.html import elements
from cython.cimports.hamsift.message.html.elements import TRANSPARENT, UNKNOWN, UNSET, Style
from cython.cimports.hamsift.message.scan import find, opens
from cython.cimports.libc.string import memcmp, strchr, strlen, strstr

_NAMED_COLOURS = cython.declare(
    dict,
    {
        b"white": 0xFFFFFF,
        b"snow": 0xFFFAFA,
        b"ivory": 0xFFFFF0,
        b"ghostwhite": 0xF8F8FF,
        b"floralwhite": 0xFFFAF0,
        b"mintcream": 0xF5FFFA,
        b"azure": 0xF0FFFF,
        b"seashell": 0xFFF5EE,
        b"aliceblue": 0xF0F8FF,
        b"black": 0x000000,
        b"red": 0xFF0000,
        b"green": 0x008000,
        b"blue": 0x0000FF,
        b"yellow": 0xFFFF00,
        b"transparent": TRANSPARENT,
        b"none": TRANSPARENT,
    },
)
_LARGEST_TINY_PIXELS = cython.declare(cython.double, 2)
_FAR_PIXELS = cython.declare(cython.double, 999)
_PIXELS_AN_EM = cython.declare(cython.double, 16)
_FAINT = cython.declare(cython.double, 0.05)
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
    colour = _hex_colour(value + (value[0] == ord("#")))
    return colour if colour >= 0 else _NAMED_COLOURS.get(value, UNKNOWN)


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
    # The declaration in hand, in lower case and cut short.
    name: cython.char[24]
    value: cython.char[40]
    length: Py_ssize_t
    important: bint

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
            elif size and _ends_number(self.value[size - 1]) and _is_digit(data[at + 1]):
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
        if self.named(b"color"):
            self.style.ink = agreed(self.style.ink if is_firm else UNSET, _colour(value))
        elif self.named(b"background-color") or self.named(b"background"):
            self.style.paper = agreed(self.style.paper if is_firm else UNSET, _colour(value))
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
                self.set(elements.BOXED, _is_box(value))
        elif self.named(b"visibility"):
            self.set(elements.INVISIBLE, opens(value, b"hidden") or opens(value, b"collapse"))
        elif self.named(b"opacity"):
            self.set(elements.FADED, _is_faint(value))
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
            self.set(elements.NO_HEIGHT, _is_nothing(value))
        elif self.named(b"max-height"):
            self.set(elements.NO_MAX_HEIGHT, _is_nothing(value))
        elif self.named(b"width"):
            self.set(elements.NO_WIDTH, _is_nothing(value))
        elif self.named(b"max-width"):
            self.set(elements.NO_MAX_WIDTH, _is_nothing(value))
        elif self.named(b"min-height") or self.named(b"min-width") or self.named(b"padding-bottom"):
            if not _is_nothing(value):
                self.rule_out(elements.CLIPPED)
        elif self.named(b"clip"):
            self.set(elements.CUT, opens(value, b"rect(") and _is_empty_rectangle(value + 5))
        elif self.named(b"clip-path") or self.named(b"transform") or self.named(b"filter"):
            if opens(value, b"translate"):
                self.shift(elements.PUSHED, strchr(value, ord("(")))
            elif _leaves_nothing(value) or opens(value, b"none"):
                self.set(elements.VANISHED, not opens(value, b"none"))

    @cython.cfunc
    def move(self, value: p_const_char) -> None:
        if self.named(b"position"):
            is_loose = opens(value, b"absolute") or opens(value, b"fixed")
            self.set(elements.PLACED, is_loose or opens(value, b"relative"))
            if is_loose:
                self.set(elements.PICTURED | elements.BOXED, True)  # It may lie over anything.
        elif self.named(b"left") or self.named(b"top"):
            self.shift(elements.FAR_OFF, value)
        elif self.named(b"right") and _pixels(value) >= _FAR_PIXELS:
            self.set(elements.FAR_OFF, True)
        elif self.named(b"margin-left") or self.named(b"margin-top"):
            self.shift(elements.PUSHED, value)
        elif self.named(b"padding-left") and _pixels(value) >= _FAR_PIXELS:
            self.set(elements.PULLED, True)
        elif self.named(b"text-indent"):
            self.set(elements.INDENTED, _pixels(value) <= -_FAR_PIXELS)

    @cython.cfunc
    def shift(self, condition: uint, length: p_const_char) -> None:
        pixels = _pixels(length + (length[0] == ord("("))) if length else 0
        if abs(pixels) >= _FAR_PIXELS:
            self.set(condition if pixels < 0 else elements.PULLED, True)
        elif condition == elements.FAR_OFF and not self.style.on & condition:
            self.set(condition, False)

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
        size, digits = _number(value)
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


@cython.cfunc
def _is_digit(byte: uchar) -> bint:
    return ord("0") <= byte <= ord("9")


@cython.cfunc
def _ends_number(byte: uchar) -> bint:
    return _is_digit(byte) or byte in b"%x"


@cython.cfunc
def _is_box(display: p_const_char) -> bint:
    found = strstr(display, b"block") or strstr(display, b"flex") or strstr(display, b"grid")
    return found != cython.NULL


@cython.cfunc
def _is_faint(share: p_const_char) -> bint:
    number, digits = _number(share)
    return 0 <= number < _FAINT * (100 if share[digits] == ord("%") else 1)


@cython.cfunc
def _pixels(length: p_const_char) -> cython.double:
    is_negative: bint = length[0] == ord("-")
    number, digits = _number(length + is_negative)
    unit = length + is_negative + digits
    if opens(unit, b"em") or opens(unit, b"rem"):
        number *= _PIXELS_AN_EM
    return -number if is_negative else number


@cython.cfunc
def _leaves_nothing(effect: p_const_char) -> bint:
    if opens(effect, b"inset("):
        percent, digits = _number(effect + len("inset("))
        return percent >= 50 and opens(effect + len("inset(") + digits, b"%)")
    shrinks = opens(effect, b"scale") or opens(effect, b"circle(") or opens(effect, b"opacity(")
    argument = strchr(effect, ord("("))
    return shrinks and argument != cython.NULL and _is_faint(argument + 1)


@cython.cfunc
def _is_empty_rectangle(edges: p_const_char) -> bint:
    """The second edge is the right one."""
    comma = strchr(edges, ord(","))
    return comma != cython.NULL and _is_nothing(comma + 1)


@cython.cfunc
def _is_nothing(length: p_const_char) -> bint:
    return _number(length)[0] == 0 or opens(length, b"1px")


@cython.cfunc
@cython.exceptval(check=False)
def _number(value: p_const_char) -> tuple[cython.double, Py_ssize_t]:
    """Return the number that a value opens with, or -1, and its length."""
    number: cython.double = 0
    scale: cython.double = 0
    at: Py_ssize_t = 0
    while _is_digit(value[at]) or (value[at] == ord(".") and not scale):
        if value[at] == ord("."):
            scale = 1
        else:
            number = number * 10 + (value[at] - ord("0"))
            scale *= 10
        at += 1
    return number / (scale or 1) if at else -1, at


@cython.cfunc
def _colour(value: p_const_char) -> cython.int:
    if value[0] == ord("#"):
        return _hex_colour(value + 1)
    if opens(value, b"hsl(") and strstr(value, b"%,100%)"):
        return _NAMED_COLOURS[b"white"]
    if not opens(value, b"rgb"):
        return _NAMED_COLOURS.get(value, UNKNOWN)
    value += 4 if value[3] == ord("a") else 3
    colour: cython.int = 0
    for separator in b"(,,":
        if value[0] != separator:
            return UNKNOWN
        channel, digits = _number(value + 1)
        if not 0 <= channel <= 255:
            return UNKNOWN
        colour = colour << 8 | cython.cast(uchar, channel)
        value += digits + 1
    if value[0] not in b",/":
        return colour
    return TRANSPARENT if _is_faint(value + 1) else colour if opens(value + 1, b"1)") else UNKNOWN


@cython.cfunc
def _hex_colour(digits: p_const_char) -> cython.int:
    length = strlen(digits)
    if length == 8:
        if opens(digits + 6, b"00"):
            return TRANSPARENT
        length -= 2 * opens(digits + 6, b"ff")
    if length not in (3, 6):
        return UNKNOWN
    colour: cython.int = 0
    for at in range(6):
        digit = digits[at if length == 6 else at // 2]
        if digit not in b"0123456789abcdef":
            return UNKNOWN
        colour = colour << 4 | (digit & 15) + (9 if digit > ord("9") else 0)
    return colour
