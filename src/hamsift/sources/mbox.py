"""Read an mbox, heeding what Thunderbird and Google Takeout note in its headers."""

from __future__ import annotations

from hamsift.sources import labels, spans
from hamsift.sources.record import Record
from hamsift.sources.splitter import mailbox_header, message, message_starts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from hamsift.sources.record import Options, Partition
    from hamsift.sources.stream import Stream

# Thunderbird's flags for mail that stays in the file only until it is compacted.
EXPUNGED = 0x0008
IMAP_DELETED = 0x00200000


def partitions(stream: Stream, options: Options) -> Iterator[Partition]:
    return spans.partitions(stream, message_starts, _read, options, name_alone=True)


def _read(source: str, data: bytes, start: int, end: int, options: Options) -> Record | None:
    mail = message(data, start, end)
    if start == 0 and mailbox_header(mail, b"X-IMAP:"):
        return None  # Dovecot, UW IMAP and Alpine keep a folder's own data in a first "message".
    status = mailbox_header(mail, b"X-Mozilla-Status:")
    if status and (
        _has(status, EXPUNGED) or _has(mailbox_header(mail, b"X-Mozilla-Status2:"), IMAP_DELETED)
    ):
        return None
    header = mailbox_header(mail, b"X-Gmail-Labels:") if options.labels else None
    if header is None:
        return Record(source, mail)
    names = _gmail_labels(header)
    if names & labels.UNTAUGHT_FOLDERS:
        return Record(source, mail, taught=False)
    # A label called "Junk" is the user's own, and says as much as Gmail's.
    return Record(source, mail, "spam" if names & labels.SPAM_FOLDERS else "ham")


def _has(status: bytes | None, flag: int) -> bool:
    try:
        return bool(int(status or b"0", 16) & flag)
    except ValueError:
        return False


def _gmail_labels(header: bytes) -> set[str]:
    text = " ".join(header.decode(errors="replace").split())
    if "=?" in text:
        from email.policy import default

        text = str(default.header_factory("Subject", text[:10_000]))
    # A label with a comma is in quotes, and none of Gmail's own has one.
    return {labels.spelling(name) for name in "".join(text.split('"')[::2]).split(",")}
