# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Read inside a header's value: its keyword, parameters (RFC 2231) and encoded words (RFC 2047).

Values come from `Headers`, with one character for each byte.
"""

import cython
from cython import Py_ssize_t, Py_UCS4
from cython.cimports.hamsift.message.mime.transfer import from_base64, unescape
from cython.cimports.hamsift.message.scan import lowered

from hamsift.message.charset import WESTERN, decode, to_utf8

_LONGEST_KEYWORD = cython.declare(Py_ssize_t, 100)


def keyword(value: str) -> str:
    """Return the word that a value opens with, such as "text/html" or "base64", in lower case."""
    size = min(len(value), _LONGEST_KEYWORD)
    start: Py_ssize_t = min(_find(value, ")", 0) + 1, size) if size and value[0] == "(" else 0
    while start < size and value[start] in "\"' ":
        start += 1
    end = start
    while end < size and " " < value[end] < "\x7f" and value[end] not in ":;,(\"'>":
        end += 1
    return lowered(value, start, end)


def parameter(value: str, wanted: str, assumed: str = WESTERN) -> str:
    """Return a parameter's value, or "". One in RFC 2231's form comes back as UTF-8 bytes."""
    if not (size := len(value)):
        return ""
    plain = ""
    sections: dict[int, tuple[bool, str]] = {}
    at: Py_ssize_t = 0
    while (equals := _find(value, "=", at)) < size:
        start = equals
        while start > at and value[start - 1] in " \t":
            start -= 1
        end = start
        while start > at and value[start - 1] not in "; \t":
            start -= 1
        text, at = _parameter_value(value, equals + 1)
        if end - start < len(wanted):
            continue
        name = lowered(value, start, end)
        if name == wanted:
            plain = plain or text
        elif name.startswith(wanted) and name.startswith("*", len(wanted)):
            number = name[len(wanted) :].strip("*") or "0"
            if len(number) < 4 and number.isdecimal():
                sections.setdefault(int(number), (name.endswith("*"), text))
    return _joined(sections, assumed) if sections else plain


@cython.cfunc
def _find(value: str, wanted: Py_UCS4, at: Py_ssize_t) -> Py_ssize_t:
    while at < len(value) and value[at] != wanted:
        at += 1
    return at


@cython.cfunc
def _parameter_value(value: str, start: Py_ssize_t) -> tuple[str, int]:
    size = len(value)
    while start < size and value[start] in " \t":
        start += 1
    if start == size or value[start] != '"':
        end = _find(value, ";", start)
        return value[start:end].rstrip(), end
    end = start + 1
    while end < size and value[end] != '"':
        end += 2 if value[end] == "\\" else 1
    text = value[start + 1 : end]
    return text.replace('\\"', '"') if '"' in text else text, end + 1


@cython.cfunc
def _joined(sections: dict[int, tuple[bool, str]], assumed: str) -> str:
    label = ""
    pieces: list[bytes] = []
    for _, (escaped, text) in sorted(sections.items()):
        if escaped and not pieces and text.count("'") >= 2:
            label, _language, text = text.split("'", 2)
        piece = text.encode("latin-1")
        pieces.append(unescape(piece, ord("%")) if escaped else piece)
    return to_utf8(b"".join(pieces), label.lower(), assumed).decode("latin-1")


def decode_value(value: str, label: str, assumed: str = "") -> str:
    """Decode a value's encoded words. Raw bytes are UTF-8, or else in the charset `label`.

    `assumed` is as for `charset.decode`.
    """
    if not value.isascii():
        raw = value.encode("latin-1")
        try:
            value = raw.decode("utf-8")
        except UnicodeDecodeError:
            value = decode(raw, None if label.startswith("utf") else label, assumed)
    elif "\x1b" in value:
        value = decode(value.encode(), None, assumed)
    pieces: list[str] = []
    # Neighbours in one charset are decoded together, as senders cut characters in two.
    run: list[bytes] = []
    run_label = ""
    done: Py_ssize_t = 0
    while word := _next_word(value, done):
        start, end, word_label, data = word
        gap = value[done:start]
        joins = bool(run) and not gap.strip()
        if run and not (joins and word_label == run_label):
            pieces.append(decode(b"".join(run), run_label, assumed))
            run = []
        if not joins:
            pieces.append(gap)
        run.append(data)
        run_label, done = word_label, end
    if not run:
        return value
    return "".join([*pieces, decode(b"".join(run), run_label, assumed), value[done:]])


@cython.cfunc
def _next_word(value: str, at: Py_ssize_t) -> tuple[int, int, str, bytes] | None:
    """Find the next =?charset?B?text?=, and return its span, its charset and its bytes."""
    while (at := value.find("=?", at)) >= 0:
        mark = _find(value, "?", at + 2)
        if mark + 2 < len(value) and value[mark + 1] in "BbQq" and value[mark + 2] == "?":
            end: Py_ssize_t = value.find("?=", mark + 3)
            if end < 0:
                end = len(value)
            text = value[mark + 3 : end].encode("utf-8", "replace")
            if value[mark + 1] in "Bb":
                data = from_base64(text)
            else:
                data = unescape(text.replace(b"_", b" "), ord("="))
            return at, end + 2, value[at + 2 : mark].partition("*")[0].lower(), data
        at += 2
    return None
