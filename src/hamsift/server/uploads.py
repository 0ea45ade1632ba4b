"""Split what a person has pasted into the page, or dropped on it, into messages."""

from __future__ import annotations

import email
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import webencodings

from hamsift import limits, sources
from hamsift.errors import InputError
from hamsift.message import charset, read
from hamsift.message.mime import objects
from hamsift.sources import BadRecord, Record, kinds
from hamsift.sources.splitter import is_mbox

TITLE_CHARACTERS = 100


class Upload(NamedTuple):
    source: str
    title: str
    content: str | bytes


def from_file(data: bytes, name: str) -> list[Upload | BadRecord]:
    found = list(_uploads(sources.records_of(data, name)))
    return found or [BadRecord(name, "the file holds no messages" if data else "the file is empty")]


def from_text(pasted: bytes, encoding: str = "utf-8") -> list[Upload | BadRecord]:
    """A bare text, or the source of one mail or of an mbox."""
    text = charset.decode(pasted, encoding)
    data = text.lstrip().encode(errors="replace")
    if not kinds.is_mail(data):
        return list(_uploads([Record("", text)]))
    records = sources.records_of(data, "") if is_mbox(data) else [Record("", data)]
    return list(_uploads(map(_as_sent, records)))


def _uploads(records: Iterable[Record | BadRecord]) -> Iterator[Upload | BadRecord]:
    size = 0
    for count, record in enumerate(records):
        if isinstance(record, Record) and isinstance(record.content, str | bytes):
            size += len(record.content)
        if count == limits.BATCH_MESSAGES or size > limits.MESSAGE_BYTES:
            rest = f"the page stops after {count:,} messages: use hamsift classify for them all"
            yield BadRecord(record.source, rest)
            return
        yield _upload(record) if isinstance(record, Record) else record


def _upload(record: Record) -> Upload | BadRecord:
    if not isinstance(record.content, str | bytes):
        return BadRecord(record.source, "the page takes only mail and text: use hamsift classify")
    try:
        message = read(record.content)
    except InputError as error:
        return BadRecord(record.source, str(error))
    start = (message.subject or message.text).lstrip()[:TITLE_CHARACTERS]
    return Upload(record.source, " ".join(start.split()), record.content)


def _as_sent(record: Record | BadRecord) -> Record | BadRecord:
    """A mail's source is decoded by the time it is pasted, yet still declares its charsets."""
    if not (isinstance(record, Record) and isinstance(record.content, bytes)):
        return record
    try:
        return Record("", record.content if record.content.isascii() else _encoded(record.content))
    except (RecursionError, TypeError, ValueError):  # it is past a limit, or `email` trips on it
        return Record("", record.content)


def _encoded(pasted: bytes) -> bytes:
    """Each part goes back into its own charset or, if that cannot hold it, is declared as UTF-8."""
    read(pasted)  # for its limits, as `email` has none
    mail = email.message_from_string(pasted.decode())
    for part in mail.walk():
        text = part.get_payload()
        if isinstance(text, str) and not _survives(text, part.get_content_charset("ascii")):
            part.set_param("charset", "utf-8")
    return objects.to_bytes(mail)


def _survives(text: str, label: str) -> bool:
    if text.isascii():
        return True
    if not webencodings.lookup(label):
        return False  # Python has codecs that no mail uses, and punycode's time is quadratic
    try:
        return charset.decode(text.encode(label), label) == text
    except (LookupError, ValueError):
        return False
