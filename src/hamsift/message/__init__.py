"""Bytes to readable parts. Nothing here touches a file, a socket or the clock."""

from __future__ import annotations

from hamsift.message import digests
from hamsift.message.content import Message, WordCounts
from hamsift.message.mime.parts import attached_mails, parts_of
from hamsift.message.reader import read_mail, read_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    import email.message

__all__ = [
    "Message",
    "WordCounts",
    "attached",
    "identities",
    "identity",
    "read",
    "read_and_identify",
]


def read(content: str | bytes | email.message.Message) -> Message:
    """Read a bare text (str) or a mail. Any content can be read, unless it is past a limit."""
    if isinstance(content, str):
        return read_text(str.__str__(content))
    return read_mail(parts_of(content if type(content) is bytes else _as_bytes(content)))


def identity(content: str | bytes | email.message.Message | WordCounts) -> bytes:
    """Return 16 bytes that are the same for the same lesson."""
    if isinstance(content, WordCounts):
        return digests.of_text("word-counts", content.id)
    if isinstance(content, str):
        return digests.of_text("text", content.replace("\r\n", "\n").strip())
    raw = _as_bytes(content)
    return digests.of_mail(raw, parts_of(raw))


def identities(content: str | bytes | email.message.Message | WordCounts) -> tuple[bytes, ...]:
    """Return the identity, and then any others that an earlier release could have given."""
    return (identity(content),)


def read_and_identify(
    content: str | bytes | email.message.Message | WordCounts,
) -> tuple[Message | WordCounts, tuple[bytes, ...]]:
    """Do `read` and `identities`, with one walk over a mail."""
    if isinstance(content, (str, WordCounts)):
        return read(content) if isinstance(content, str) else content, identities(content)
    raw = _as_bytes(content)
    parts = parts_of(raw)
    return read_mail(parts), (digests.of_mail(raw, parts),)


def attached(mail: bytes | email.message.Message) -> list[bytes]:
    """Return the mails inside a report, such as spam that a user forwards as an attachment."""
    return attached_mails(_as_bytes(mail))


def _as_bytes(mail: bytes | email.message.Message) -> bytes:
    if isinstance(mail, (bytes, bytearray, memoryview)):
        return bytes(mail)
    if not hasattr(mail, "raw_items"):
        raise TypeError(f"a message is str, bytes or email.message.Message, not {type(mail)}")
    from hamsift.message.mime.objects import to_bytes

    return to_bytes(mail)
