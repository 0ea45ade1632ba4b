"""Read an mbox, heeding what Thunderbird and Google Takeout note in its headers."""

from __future__ import annotations

from collections.abc import Iterator

from hamsift.sources import spans
from hamsift.sources.kinds import GMAIL_LABELS
from hamsift.sources.record import Options, Partition, Record
from hamsift.sources.splitter import mailbox_header, message, message_starts
from hamsift.sources.stream import Stream

# Thunderbird's flags for mail that stays in the file only until it is compacted.
EXPUNGED = 0x0008
IMAP_DELETED = 0x00200000


def partitions(stream: Stream, options: Options) -> Iterator[Partition]:
    found = spans.partitions(stream, message_starts, _read, options, name_alone=True)
    if options.labels and GMAIL_LABELS in stream.head:
        from hamsift.sources import takeout

        return takeout.in_known_language(stream.name, found)
    return found


def _read(source: str, data: bytes, start: int, end: int, options: Options) -> Record | None:
    mail = message(data, start, end)
    if start == 0 and mailbox_header(mail, b"X-IMAP:"):
        return None  # Dovecot, UW IMAP and Alpine keep a folder's own data in a first "message".
    status = mailbox_header(mail, b"X-Mozilla-Status:")
    if status and (
        _has(status, EXPUNGED) or _has(mailbox_header(mail, b"X-Mozilla-Status2:"), IMAP_DELETED)
    ):
        return None
    if options.labels and mailbox_header(mail, GMAIL_LABELS) is not None:
        from hamsift.sources import takeout

        return takeout.labelled(source, mail)
    return Record(source, mail)


def _has(status: bytes | None, flag: int) -> bool:
    try:
        return bool(int(status or b"0", 16) & flag)
    except ValueError:
        return False
