"""Bytes to readable parts. Nothing here touches a file, a socket or the clock."""

from __future__ import annotations

from hamsift import limits
from hamsift.errors import LimitError
from hamsift.message.charset import decode
from hamsift.message.content import Message, WordCounts

TYPE_CHECKING = False
if TYPE_CHECKING:
    import email.message

__all__ = ["Message", "WordCounts", "identity", "read"]

_EVIDENCE = {"from", "to", "cc", "reply-to", "message-id", "date", "content-type", "received"}


def read(content: str | bytes | email.message.Message) -> Message:
    import email
    import re
    import unicodedata

    if isinstance(content, str):
        return Message(False, "", unicodedata.normalize("NFKC", content), [], [], [], "")
    raw = content if isinstance(content, bytes) else content.as_bytes()
    if len(raw) > limits.MESSAGE_BYTES:
        raise LimitError(f"the message is over {limits.MESSAGE_BYTES:,} bytes")
    mail = email.message_from_bytes(raw)
    texts = [
        decode(body, part.get_content_charset())
        for part in mail.walk()
        if part.get_content_maintype() == "text"
        and isinstance(body := part.get_payload(decode=True), bytes)
    ]
    text = unicodedata.normalize("NFKC", re.sub("<[^<>]*>", " ", "\n".join(texts)))
    headers = [(k.lower(), str(v)) for k, v in mail.items() if k.lower() in _EVIDENCE]
    structure = " ".join(part.get_content_type() for part in mail.walk())
    return Message(True, str(mail.get("subject", "")), text, headers, [], [], structure)


def identity(content: str | bytes | email.message.Message | WordCounts) -> bytes:
    import hashlib

    if isinstance(content, WordCounts):
        key = content.id
    else:
        message = read(content)
        named = [value for name, value in message.headers if name in ("message-id", "from", "date")]
        key = " ".join([*named, message.subject, *message.text.split()])
    return hashlib.sha256(key.encode(errors="surrogatepass")).digest()[:16]
