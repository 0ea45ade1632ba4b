# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Put a mail's parts together as its reader would see them."""

from __future__ import annotations

import cython
from cython import bint
from cython.cimports.hamsift.message.letters.normalise import check_length, normalise
from cython.cimports.hamsift.message.mime.addresses import mailbox
from cython.cimports.hamsift.message.mime.headers import Headers
from cython.cimports.hamsift.message.mime.parts import Part
from cython.cimports.hamsift.message.mime.transfer import decode_body
from cython.cimports.hamsift.message.mime.values import decode_value, keyword, parameter
from cython.cimports.hamsift.message.subject_tags import untagged

from hamsift.message.charset import QUICK_GUESS, decode, to_utf8
from hamsift.message.content import Message

# Of alternatives, clients show the HTML, or else the plain text.
_PREFERENCE = cython.declare(dict, {"text/html": 2, "text/plain": 1})
# Where a bounce quotes headers, it quotes other filters' verdicts too.
_UNREAD = cython.declare(tuple, ("text/rfc822-headers", "text/css"))
_read_html = cython.declare(object, None)


def read_text(text: str) -> Message:
    check_length(len(text))
    marks: dict[str, bool] = {}
    return Message(False, "", normalise(text, marks), [], [], [], " ".join(marks))


def read_mail(parts: list[Part]) -> Message:
    # The words of `Message.structure`, as an ordered set.
    marks: dict[str, bool] = {}
    filenames: list[str] = []
    links: list[str] = []
    label: str = ""
    part: Part
    for part in parts:
        marks[part.type] = marks[part.charset] = marks[part.encoding] = True
        label = label or part.charset
        if part.filename:
            filenames.append(_header_text(part.filename, label, marks))
    marks.pop("", None)
    part = parts[0]
    top: Headers = part.headers
    headers: list[tuple[str, str]] = top.evidence
    for index in top.encoded:
        name, value = headers[index]
        headers[index] = name, _header_text(value, label, marks)
    subject = untagged(_header_text(top.first.get("subject", ""), label, marks))
    # Attached text is not on show, unless there is nothing else.
    text = _text(parts, False, links, marks) or _text(parts, True, links, marks)
    sender = "" if top.has_two_senders else mailbox(top.first.get("from", ""))[1]
    structure = " ".join(marks)
    return Message(True, subject, text, headers, filenames, links, structure, sender, top.checks)


@cython.cfunc
def _header_text(value: str, label: str, marks: dict[str, bool]) -> str:
    if not value.isascii() or "?" in value or "\x1b" in value:
        value = decode_value(value, label)
    return normalise(value, marks)


@cython.cfunc
def _text(parts: list[Part], attached: bint, links: list[str], marks: dict[str, bool]) -> str:
    """Join the text parts. Of each set of alternatives, read the best one that has any text."""
    candidates = []
    part: Part
    for index, part in enumerate(parts):
        kind: str = part.type
        if kind.startswith("text/") and part.is_attachment == attached and kind not in _UNREAD:
            candidates.append((_PREFERENCE.get(kind, 0), index))
    if len(candidates) == 1:
        return _part_text(parts[candidates[0][1]], links, marks)
    chosen: dict[Part, Part] = {}
    texts = []
    for _, index in sorted(candidates, reverse=True):
        branches = _branches(parts[index])
        rivals = [fork for fork, branch in branches if chosen.get(fork, branch) is not branch]
        if not rivals and (text := _part_text(parts[index], links, marks)):
            chosen.update(branches)
            texts.append((index, text))
    return "\n".join([text for _, text in sorted(texts)])


@cython.cfunc
def _branches(part: Part) -> list[tuple[Part, Part]]:
    """List each multipart/alternative above a part, with the child that leads to the part."""
    branches = []
    while part.parent is not None:
        if part.parent.type == "multipart/alternative":
            branches.append((part.parent, part))
        part = part.parent
    return branches


@cython.cfunc
def _part_text(part: Part, links: list[str], marks: dict[str, bool]) -> str:
    global _read_html
    body: bytes = decode_body(part.body, part.encoding)
    if part.type != "text/html":
        text: str = decode(body, part.charset, QUICK_GUESS)
        if "flowed" in part.content_type and parameter(part.content_type, "delsp").lower() == "yes":
            text = text.replace(" \r\n", "").replace(" \n", "")  # Lines may end inside a word.
        return normalise(text, marks)
    if _read_html is None:
        from hamsift.message.html.markup import read_html as _read_html
    source = to_utf8(body, part.charset or _meta_charset(body), QUICK_GUESS)
    return normalise(_read_html(source, links, marks), marks)


@cython.cfunc
def _meta_charset(html: bytes) -> str:
    metas: bytes = html[:1024].lower().partition(b"<meta")[2]
    label = keyword(metas.partition(b"charset=")[2].decode("latin-1"))
    # A page in which this could be read is not in UTF-16.
    return "" if label.startswith(("utf-16", "unicode")) else label
