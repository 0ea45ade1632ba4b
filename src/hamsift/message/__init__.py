"""Bytes to readable parts. Nothing here touches a file, a socket or the clock."""

from __future__ import annotations

from collections.abc import Mapping

from hamsift.errors import LimitError
from hamsift.message import digests, formats
from hamsift.message.attachments.kinds import attached_mails, has_slow_part
from hamsift.message.content import Message, WordCounts
from hamsift.message.mime.parts import parts_of
from hamsift.message.reader import read_mail, read_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    import email.message
    from typing import Any

    from hamsift.message.mime.parts import Part
    from hamsift.message.records import Form

    Readable = str | bytes | email.message.Message | Mapping[str, Any]
    Content = Readable | WordCounts

__all__ = [
    "Message",
    "WordCounts",
    "attached",
    "has_own_id",
    "identities",
    "identity",
    "may_be_slow",
    "read",
    "read_and_identify",
    "read_if_quick",
]


def read(content: Readable) -> Message:
    """Read a bare text (str), a record (a mapping) or a mail.

    Here and below, bytes that are neither mail nor text raise `InputError`.
    """
    if isinstance(content, str):
        return read_text(str.__str__(content))
    if type(content) is not bytes and (form := _as_form(content)):
        return form.read()
    return read_mail(parts_of(formats.as_mail(_as_bytes(content))))


def may_be_slow(content: Readable) -> bool:
    """Whether it is, or holds, a mail with a file such as a PDF, which takes long to read."""
    mail = content.get("text") if isinstance(content, Mapping) else content
    try:
        return isinstance(mail, bytes) and has_slow_part(parts_of(mail))
    except LimitError:
        return False  # Whoever reads it will say so, and the bytes may be a whole mbox.


def read_if_quick(content: Readable) -> Message | None:
    """Do `read` unless it `may_be_slow`, with one walk over a mail."""
    if type(content) is not bytes:
        return None if may_be_slow(content) else read(content)
    parts = parts_of(formats.as_mail(content))
    return None if has_slow_part(parts) else read_mail(parts)


def identity(content: Content) -> bytes:
    """Return 16 bytes that are the same for the same lesson."""
    return identities(content, former=False)[0]


def identities(content: Content, former: bool = True) -> tuple[bytes, ...]:
    """Return the identity, and then any others that an earlier release could have given."""
    if isinstance(content, str):
        return (digests.of_text("text", content.replace("\r\n", "\n").strip()),)
    if isinstance(content, WordCounts):
        return (digests.of_text("word-counts", content.id),)
    if form := _as_form(content):
        return (form.identity(),)
    return _parts_and_identities(_as_bytes(content), former)[1]


def read_and_identify(
    content: Content, former: bool = True
) -> tuple[Message | WordCounts, tuple[bytes, ...]]:
    """Do `read` and `identities`, with one walk over a mail.

    Without `former` there is only the identity. The others can number hundreds.
    """
    if isinstance(content, (str, WordCounts)):
        return read(content) if isinstance(content, str) else content, identities(content)
    if form := _as_form(content):
        return form.read(), (form.identity(),)
    parts, found = _parts_and_identities(_as_bytes(content), former)
    return read_mail(parts), found


def attached(mail: bytes | email.message.Message) -> list[bytes]:
    """Return the mails inside a report, such as spam that a user forwards as an attachment."""
    return attached_mails(formats.as_mail(_as_bytes(mail)))


def has_own_id(content: Content) -> bool:
    """Whether this is a record with the caller's own id, whose content may therefore change."""
    return bool((form := _as_form(content)) and form.id)


def _parts_and_identities(raw: bytes, former: bool) -> tuple[list[Part], tuple[bytes, ...]]:
    mail = formats.as_mail(raw)
    parts = parts_of(mail)
    found = digests.of_mail(mail, parts, former)
    if former and mail is not raw:
        found += digests.of_mail(raw, parts_of(raw), True)  # 0.1.0 took the bytes as they were
    return parts, found


def _as_form(content: Any) -> Form | None:
    if isinstance(content, (bytes, str)) or not hasattr(content, "keys"):
        return None
    from hamsift.message import records

    return records.Form(content) if isinstance(content, Mapping) else None


def _as_bytes(mail: Any) -> bytes:
    if isinstance(mail, (bytes, bytearray, memoryview)):
        return bytes(mail)
    if not hasattr(mail, "raw_items"):
        raise TypeError(f"a message is str, bytes, a mapping or an email message, not {type(mail)}")
    from hamsift.message.mime.objects import to_bytes

    return to_bytes(mail)
