# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Work out where a link leads, behind a gateway's wrapper, a redirector or a user name.

Behind a gateway every link is wrapped, so `re` and `urllib` would slow each `hamsift filter`.
"""

import cython
from cython import Py_ssize_t, bint, p_const_char
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8
from cython.cimports.hamsift.message.letters.normalise import normalise
from cython.cimports.hamsift.message.mime.transfer import from_base64, unescape
from cython.cimports.hamsift.message.scan import find_word, opens
from cython.cimports.libc.string import strcspn, strstr

# Gateways wrap every link, and well-known redirectors lend anyone their name, so neither is
# evidence. Any other host may only pretend to redirect, and counts beside its target.
_WRAPPERS = tuple(
    """
    .safelinks.protection.outlook.com .safelinks.protection.office365.us .urldefense.com
    .urldefense.us .urldefense.proofpoint.com .linkprotect.cudasvc.com .mimecast.com
    .mimecastprotect.com .protection.sophos.com .secure-web.cisco.com .clicktime.symantec.com
    .trendmicro.com .fireeye.com .protect.checkpoint.com .avanan.click .url.emailprotection.link
    .inky.com .googleadservices.com .doubleclick.net .bing.com .youtube.com
    .l.facebook.com .l.instagram.com .linkedin.com .vk.com .cdn.ampproject.org
    """.split()  # noqa: SIM905
)
# What a link has if another is inside it: plainly, in base64, or as a bare host.
_BASE64_HTTP = "aHR0c"
_HOST_MARKS = ("amp/s/", "/amp/", "/c/s/", "?domain=", "&domain=", "?d=")
_SIGNS = cython.declare(tuple, (b"http", b"aHR0c", b"amp/", b"domain=", b"?d="))
_TRANSLATOR = ".translate.goog"  # Google serves shop.example as shop-example.translate.goog
_MOST_WRAPPERS = cython.declare(Py_ssize_t, 5)


def real_links(links: list) -> list:  # type: ignore[type-arg]
    """Replace each link by those that count, each with its real host straight after the scheme."""
    real: list[str] = []
    for link in links:
        for _ in range(_MOST_WRAPPERS):
            if not _may_mislead(link):
                break
            link, host, rest = _tidied(link)
            is_wrapper = _is_wrapper(host)
            inner = _inner(rest) or (_bare_host(rest) if is_wrapper else "")
            if not inner:
                break
            if not is_wrapper:
                real.append(link)
            link = inner
        real.append(link)
    return real


def with_real_links(text: str) -> str:
    """Do the same in plain text, whose links gateways rewrite too."""
    pieces = []
    done: Py_ssize_t = 0
    end: Py_ssize_t = 0
    while (start := find_word(text, "http", end)) >= 0:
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
    if rest == host or (rest[0] and rest[0] not in b"/?#"):
        return True
    is_translated: bint = rest - host > len(".goog") and opens(rest - len(".goog"), b".goog")
    if is_translated or opens(rest, b"/c/s/") or not link.isascii():
        return True
    for sign in _SIGNS:  # noqa: SIM110
        if strstr(rest, cython.cast(p_const_char, sign)):
            return True
    return False


@cython.cfunc
def _tidied(link: str) -> tuple[str, str, str]:
    """Return the link as a browser takes it, its host, and what follows that."""
    scheme, _, rest = link.replace("\t", "").replace("\r", "").replace("\n", "").partition(":")
    rest = rest.lstrip("/\\")
    end = _first_of(rest, "/\\?#", 0)
    host = _unquoted(rest[:end].rpartition("@")[2])
    if not host.isascii():
        host = normalise(host, {}).replace("。", ".")
    if host.endswith(_TRANSLATOR):
        host = host.removesuffix(_TRANSLATOR).replace("-", ".").replace("..", "-")
    return f"{scheme}://{host}{rest[end:]}", host, rest[end:]


@cython.cfunc
def _is_wrapper(host: str) -> bint:
    host = "." + host.lower()
    # Google's other hosts serve anyone's pages.
    ending: str = host.removeprefix(".www").removeprefix(".google.")
    country = ending.removeprefix("co.").removeprefix("com.")
    return host.endswith(_WRAPPERS) or (country.isalpha() and len(country) <= len("com"))


@cython.cfunc
def _inner(rest: str) -> str:
    """Return the first link inside this path and query, or ""."""
    at: Py_ssize_t = 0
    while (at := rest.find("http", at + 1)) > 0:
        after = at + len("http") + rest.startswith("s", at + len("http"))
        if rest[at - 1] == "_" and rest.startswith(":/", after):
            # It is fenced, and keeps its own "&"s, but perhaps only one of its slashes.
            return f"{rest[at:after]}://{rest[after:].lstrip(':/').partition('__')[0]}"
        if rest.startswith("-3A__", after):
            return _unquoted(_value(rest, at).replace("-", "%").replace("_", "/"))  # Proofpoint
        if rest.startswith((":/", ":%", "%3A", "%3a"), after):
            return _unquoted(_value(rest, at))
        if rest.startswith(("%253A", "%253a"), after):
            return _unquoted(_unquoted(_value(rest, at)))
    if (at := rest.find(_BASE64_HTTP)) < 0:
        return ""
    encoded = rest[at : _first_of(rest, "&/=%.?#", at)].replace("-", "+").replace("_", "/")
    return from_base64(encoded.encode()).decode("utf-8", "replace")


@cython.cfunc
def _bare_host(rest: str) -> str:
    for mark in _HOST_MARKS:
        if "." in (target := _value(rest.partition(mark)[2], 0)):
            return f"https://{_unquoted(target)}"
    return ""


@cython.cfunc
def _value(query: str, at: Py_ssize_t) -> str:
    return query[at : _first_of(query, "&", at)]


@cython.cfunc
def _first_of(text: str, wanted: str, at: Py_ssize_t) -> Py_ssize_t:
    while at < len(text) and (text[at].isalnum() or text[at] not in wanted):
        at += 1
    return at


@cython.cfunc
def _unquoted(text: str) -> str:
    return unescape(text.encode(), ord("%")).decode("utf-8", "replace") if "%" in text else text
