# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Read CSS's numbers, lengths and colours.

A value is in lower case and ends in a NUL. It has no spaces, and commas part its numbers.
"""

import cython
from cython import Py_ssize_t, bint, p_const_char, uchar
from cython.cimports.hamsift.message.html.elements import TRANSPARENT, UNKNOWN
from cython.cimports.hamsift.message.scan import opens
from cython.cimports.libc.string import strchr, strlen, strstr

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
_PIXELS_AN_EM = cython.declare(cython.double, 16)
_FAINT = cython.declare(cython.double, 0.05)


@cython.cfunc
def _is_digit(byte: uchar) -> bint:
    return ord("0") <= byte <= ord("9")


def opens_number(byte: uchar) -> bint:
    return _is_digit(byte) or byte == ord("-")


def left_margin(margins: p_const_char) -> p_const_char:
    """Of two or three values it is the second, and of four the last."""
    left: p_const_char = margins
    count: Py_ssize_t = 1
    for at in range(strlen(margins)):
        count += margins[at] == ord(",")
        if margins[at] == ord(",") and count != 3:
            left = margins + at + 1
    return left


def ends_number(byte: uchar) -> bint:
    return _is_digit(byte) or byte in b"%x"


def is_box(display: p_const_char) -> bint:
    found = strstr(display, b"block") or strstr(display, b"flex") or strstr(display, b"grid")
    return found != cython.NULL


def is_faint(share: p_const_char) -> bint:
    number, digits = first_number(share)
    return 0 <= number < _FAINT * (100 if share[digits] == ord("%") else 1)


def to_pixels(length: p_const_char) -> cython.double:
    is_negative: bint = length[0] == ord("-")
    number, digits = first_number(length + is_negative)
    unit = length + is_negative + digits
    if opens(unit, b"em") or opens(unit, b"rem"):
        number *= _PIXELS_AN_EM
    return -number if is_negative else number


def leaves_nothing(effect: p_const_char) -> bint:
    if opens(effect, b"inset("):
        percent, digits = first_number(effect + len("inset("))
        return percent >= 50 and opens(effect + len("inset(") + digits, b"%)")
    shrinks = opens(effect, b"scale") or opens(effect, b"circle(") or opens(effect, b"opacity(")
    return shrinks and is_faint(argument(effect))


def argument(function: p_const_char) -> p_const_char:
    bracket: p_const_char = strchr(function, ord("("))
    return bracket + 1 if bracket else function


def is_empty_rectangle(edges: p_const_char) -> bint:
    """The second edge is the right one."""
    comma = strchr(edges, ord(","))
    return comma != cython.NULL and is_nothing(comma + 1)


def is_nothing(length: p_const_char) -> bint:
    return first_number(length)[0] == 0 or opens(length, b"1px")


def first_number(value: p_const_char) -> tuple[cython.double, Py_ssize_t]:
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


def to_colour(value: p_const_char) -> cython.int:
    if value[0] == ord("#"):
        return hex_colour(value + 1)
    if opens(value, b"hsl(") and strstr(value, b"%,100%)"):
        return _NAMED_COLOURS[b"white"]
    if not opens(value, b"rgb"):
        return named_colour(value)
    value += 4 if value[3] == ord("a") else 3
    colour: cython.int = 0
    for separator in b"(,,":
        if value[0] != separator:
            return UNKNOWN
        channel, digits = first_number(value + 1)
        if not 0 <= channel <= 255:
            return UNKNOWN
        colour = colour << 8 | cython.cast(uchar, channel)
        value += digits + 1
    if value[0] not in b",/":
        return colour
    return TRANSPARENT if is_faint(value + 1) else colour if opens(value + 1, b"1)") else UNKNOWN


def named_colour(name: p_const_char) -> cython.int:
    return _NAMED_COLOURS.get(name, UNKNOWN)


def hex_colour(digits: p_const_char) -> cython.int:
    length = strlen(digits)
    if length == 4 and digits[3] == ord("0"):
        return TRANSPARENT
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
