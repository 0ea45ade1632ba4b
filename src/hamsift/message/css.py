# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Read from CSS declarations the little that decides whether text can be seen.

Scans rely on the NUL that ends every `bytes`.
"""

import cython
from cython import Py_ssize_t, bint, p_const_char, p_const_uchar, uchar, uint
from cython.cimports.libc.string import memchr, memcmp, strlen, strncmp

# Conditions, as bits. The first four hide text, and so does FLAT with CLIPPED.
UNDISPLAYED, FADED, INVISIBLE, TINY, FLAT, CLIPPED, PICTURED = 1, 2, 4, 8, 16, 32, 64
# Colours are 0xRRGGBB, or one of these.
UNSET, UNKNOWN, TRANSPARENT = -1, -2, -3
_UNSET = cython.declare(cython.int, UNSET)

_NAMED_COLOURS = cython.declare(
    dict,
    {
        b"white": 0xFFFFFF,
        b"snow": 0xFFFAFA,
        b"ivory": 0xFFFFF0,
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


def declarations(source: bytes, start: Py_ssize_t, end: Py_ssize_t) -> tuple[int, ...] | None:
    """Return (conditions set, cleared, cleared by !important, ink, paper), if any is given."""
    block: _Block = _Block.__new__(_Block)
    block.ink = block.paper = _UNSET
    data: p_const_uchar = source
    while start < end:
        found = cython.cast(p_const_uchar, memchr(data + start, ord(";"), end - start))
        stop: Py_ssize_t = found - data if found else end
        block.read(data + start, stop - start)
        start = stop + 1
    if not (block.on or block.off) and block.ink == block.paper == _UNSET:
        return None
    return block.on, block.off, block.firmly_off, block.ink, block.paper


def colour_attribute(source: bytes, start: Py_ssize_t, end: Py_ssize_t) -> int:
    """Read `color` or `bgcolor`, where the "#" may be left out."""
    block: _Block = _Block.__new__(_Block)
    value = block.load(cython.cast(p_const_uchar, source) + start, end - start)
    if not value[0]:
        return UNSET
    colour = _hex_colour(value + (value[0] == ord("#")))
    return colour if colour >= 0 else _NAMED_COLOURS.get(value, UNKNOWN)


@cython.final
@cython.cclass
class _Block:
    on: uint
    off: uint
    firmly_off: uint
    ink: cython.int
    paper: cython.int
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
                if self.name[0] not in b"bcdfhmoptvw":
                    return
            at += 1
        if at < end:
            self.apply(data + at + 1, end - at - 1)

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
            at += 1
        self.value[size] = 0
        self.important = at < end and data[at] == ord("!")
        return self.value

    @cython.cfunc
    def apply(self, data: p_const_uchar, end: Py_ssize_t) -> None:
        if self.named(b"color"):
            self.ink = _colour(self.load(data, end))
        elif self.named(b"background-color") or self.named(b"background"):
            self.paper = _colour(self.load(data, end))
        elif self.named(b"font-size") or self.named(b"font"):
            self.set_font_size(self.load(data, end))
        elif self.named(b"display"):
            self.set(UNDISPLAYED, _opens(self.load(data, end), b"none"))
        elif self.named(b"visibility"):
            value = self.load(data, end)
            self.set(INVISIBLE, _opens(value, b"hidden") or _opens(value, b"collapse"))
        elif self.named(b"opacity"):
            self.set(FADED, 0 <= _number(self.load(data, end))[0] < 0.05)
        elif self.named(b"overflow"):
            self.set(CLIPPED, _opens(self.load(data, end), b"hidden"))
        elif self.named(b"max-height") or self.named(b"height") or self.named(b"max-width"):
            if _number(self.load(data, end))[0] == 0:
                self.set(FLAT, True)
            elif self.important:
                self.set(FLAT, False)
        elif self.named(b"background-image") or self.named(b"text-shadow"):
            self.set(PICTURED, not _opens(self.load(data, end), b"none"))
        elif self.named(b"position") and not _opens(self.load(data, end), b"relative"):
            self.set(PICTURED, True)  # It may lie over anything.

    @cython.cfunc
    def set(self, condition: uint, holds: bint) -> None:
        if not holds:
            self.on &= ~condition
            self.off |= condition
            self.firmly_off |= condition if self.important else 0
        elif not self.firmly_off & condition:
            self.on |= condition
            self.off &= ~condition

    @cython.cfunc
    def set_font_size(self, value: p_const_char) -> None:
        size, digits = _number(value)
        unit = value + digits
        if _opens(unit, b"em") or _opens(unit, b"%") or _opens(unit, b"inherit"):
            # A share of the parent's size cannot make tiny text readable.
            if 0 <= size < (10 if unit[0] == ord("%") else 0.1):
                self.set(TINY, True)
        elif _opens(unit, b"px") or _opens(unit, b"pt"):
            self.set(TINY, 0 <= size <= _LARGEST_TINY_PIXELS)
        else:
            self.set(TINY, size == 0)


@cython.cfunc
@cython.inline
def _opens(value: p_const_char, word: p_const_char) -> bint:
    return strncmp(value, word, strlen(word)) == 0


@cython.cfunc
@cython.exceptval(check=False)
def _number(value: p_const_char) -> tuple[cython.double, Py_ssize_t]:
    """Return the number that a value opens with, or -1, and its length."""
    number: cython.double = 0
    scale: cython.double = 0
    at: Py_ssize_t = 0
    while ord("0") <= value[at] <= ord("9") or (value[at] == ord(".") and not scale):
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
    if not _opens(value, b"rgb"):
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
    alpha: cython.double = _number(value + 1)[0] if value[0] == ord(",") else 1
    return colour if alpha == 1 else TRANSPARENT if alpha == 0 else UNKNOWN


@cython.cfunc
def _hex_colour(digits: p_const_char) -> cython.int:
    length = strlen(digits)
    if length not in (3, 6):
        return UNKNOWN
    colour: cython.int = 0
    for at in range(6):
        digit = digits[at if length == 6 else at // 2]
        if digit not in b"0123456789abcdef":
            return UNKNOWN
        colour = colour << 4 | (digit & 15) + (9 if digit > ord("9") else 0)
    return colour
