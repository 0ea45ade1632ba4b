# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Find the links that may not lead where they seem to. Most do, and cost one pass."""

import cython
from cython import Py_ssize_t, bint, p_const_char
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8
from cython.cimports.libc.string import strcspn, strstr


def real_links(links: list) -> list:  # type: ignore[type-arg]
    """Replace each link by where it leads."""
    real = []
    for link in links:
        if _may_mislead(link):
            from hamsift.message.gateways.redirects import targets

            real += targets(link)
        else:
            real.append(link)
    return real


def with_real_links(text: str) -> str:
    """Do the same in plain text, whose links gateways rewrite too."""
    pieces = []
    done: Py_ssize_t = 0
    end: Py_ssize_t = 0
    while (start := text.find("http", end)) >= 0:
        end = start
        while end < len(text) and text[end] > " " and text[end] not in '<>"':
            end += 1
        if _may_mislead(text[start:end]):
            pieces += [text[done:start], " ".join(real_links([text[start:end]]))]
            done = end
    return "".join([*pieces, text[done:]]) if pieces else text


@cython.cfunc
def _may_mislead(link: str) -> bint:
    text: p_const_char = PyUnicode_AsUTF8(link)
    scheme = strcspn(text, b":/?#")
    if text[scheme] != ord(":") or text[scheme + 1] not in b"/\\":
        return False
    host: p_const_char = text + scheme + 2 + (text[scheme + 2] == ord("/"))
    rest: p_const_char = host + strcspn(host, b"/?#@%\\\t\r\n")
    if rest[0] and rest[0] not in b"/?#":
        return True
    for sign in _SIGNS:  # noqa: SIM110
        if strstr(rest, cython.cast(p_const_char, sign)):
            return True
    return False


# What a link has if another is inside it: plainly, in base64, or as three wrappers write it.
_SIGNS = cython.declare(tuple, (b"http", b"aHR0c", b"/amp/", b"domain=", b"?d="))
