"""Label the mail of a Google Takeout by its `X-Gmail-Labels`, which are in the owner's language."""

from collections.abc import Iterator
from contextlib import suppress

from hamsift.errors import InputError
from hamsift.sources import folder_names
from hamsift.sources.folder_names import Role
from hamsift.sources.kinds import GMAIL_LABELS
from hamsift.sources.record import Partition, Record
from hamsift.sources.splitter import mailbox_header

LONGEST_LABELS = 10_000
# So much is read, and held, in search of a label that shows the language.
SAMPLE_MESSAGES = 1000
SAMPLE_BYTES = 64 * 1024 * 1024


def labelled(source: str, mail: bytes) -> Record:
    names = _labels(mail)
    roles = {folder_names.role(name) for name in names}
    if not names.isdisjoint(folder_names.GMAIL_CHATS):
        return Record(source, mail, taught=False, role="chats")
    # Mail that was sent and then deleted counts as trash.
    for role in (Role.TRASH, Role.DRAFTS, Role.SENT):
        if role in roles:
            return Record(source, mail, taught=False, role=role)
    # A label called "Junk" is the user's own, and says as much as Gmail's.
    return Record(source, mail, "spam" if Role.JUNK in roles else "ham")


def in_known_language(name: str, partitions: Iterator[Partition]) -> Iterator[Partition]:
    """Refuse a Takeout whose spam would pass for ham, because its name for spam is unknown."""
    held: list[Partition] = []
    ham: list[set[str]] = []
    size = 0
    for partition in partitions:
        held.append(partition)
        size += partition.size
        for record in partition:
            if isinstance(record, Record) and record.label == "ham":
                assert isinstance(record.content, bytes)
                ham.append(_labels(record.content))
                if not ham[-1].isdisjoint(folder_names.GMAIL_ORDINARY):
                    yield from held
                    held.clear()
                    yield from partitions
                    return
        if len(ham) >= SAMPLE_MESSAGES or size >= SAMPLE_BYTES:
            break
    if examples := next(filter(None, ham), None):
        raise InputError(
            f"{name}: its spam cannot be told from good mail, because Gmail's labels are in an "
            f"unknown language (such as {min(examples)[:40]!r}): export it again with Gmail set "
            "to English, or export one label at a time and teach each with --ignore-labels"
        )
    yield from held
    yield from partitions


def _labels(mail: bytes) -> set[str]:
    header = mailbox_header(mail, GMAIL_LABELS) or b""
    text = " ".join(header[:LONGEST_LABELS].decode(errors="replace").split())
    if "=?" in text:
        from email.policy import default

        with suppress(UnicodeError):  # some charsets can spell half a character
            text = str(default.header_factory("Subject", text))
    # A label with a comma is in quotes, and none of Gmail's own has one.
    names = "".join(text.split('"')[::2]).split(",")
    return {folder_names.fold(name) for name in names} - {""}
