# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Tell a header's real address from a display name that is made to look like one.

`email.utils.parseaddr` takes longer than reading the rest of a mail, and gives up on the unquoted
commas and brackets that clients accept.
"""

import cython
from cython import Py_ssize_t, bint
from cython.cimports.hamsift.message.scan import lowered

_LONGEST_ADDRESS = cython.declare(Py_ssize_t, 320)


def mailbox(value: str) -> tuple:  # type: ignore[type-arg]
    """Split a value that is not yet decoded into all but its address, and the address.

    The address is in lower case. It is "" if there is none, or if there are several.
    """
    start, end = _only_address(value, True)
    if start == end == 0:
        start, end = _only_address(value, False)
    address = value[start:end].strip()
    if len(address) > _LONGEST_ADDRESS or "@" not in address:
        return value, ""
    if address.isascii():
        return value[:start] + value[end:], lowered(address, 0, len(address))
    # Only ASCII is lowered, or the Kelvin sign would pass for a "k".
    return value[:start] + value[end:], address.encode("latin-1").lower().decode(errors="replace")


@cython.cfunc
def _only_address(value: str, bracketed: bint) -> tuple[Py_ssize_t, Py_ssize_t]:
    """Find the span of the word with an "@", in or out of <>: (0, 0) if none, (1, 1) if several."""
    found_start: Py_ssize_t = 0
    found_end: Py_ssize_t = 0
    at: Py_ssize_t = 0
    while at < len(value):
        start = at
        opener: cython.Py_UCS4 = value[at]
        at = _word_end(value, at)
        if opener == "(" or (opener == "<") != bracketed or not _has_at_sign(value, start, at):
            continue
        if found_end:
            return 1, 1
        found_start, found_end = start + bracketed, at - (value[at - 1] == ">")
    return found_start, found_end


@cython.cfunc
def _word_end(value: str, at: Py_ssize_t) -> Py_ssize_t:
    """Pass over a comment, what is in <>, a separator or a word, with any quoted strings."""
    if value[at] == "(":
        return _comment_end(value, at)
    if value[at] in " \t,;:":
        return at + 1
    is_bracketed: bint = value[at] == "<"
    at += is_bracketed
    while at < len(value) and (is_bracketed or value[at] not in " \t,;:(<"):
        at = _quote_end(value, at) if value[at] == '"' else at + 1
        if is_bracketed and value[at - 1] == ">":
            break
    return at


@cython.cfunc
def _quote_end(value: str, at: Py_ssize_t) -> Py_ssize_t:
    at += 1
    while at < len(value) and value[at] != '"':
        at += 2 if value[at] == "\\" else 1
    return min(at + 1, len(value))


@cython.cfunc
def _comment_end(value: str, at: Py_ssize_t) -> Py_ssize_t:
    depth: Py_ssize_t = 0
    while at < len(value):
        depth += (value[at] == "(") - (value[at] == ")")
        at += 2 if value[at] == "\\" else 1
        if depth == 0:
            break
    return min(at, len(value))


@cython.cfunc
def _has_at_sign(value: str, at: Py_ssize_t, end: Py_ssize_t) -> bint:
    while at < end and value[at] != "@":
        at = _quote_end(value, at) if value[at] == '"' else at + 1
    return at < end
