"""Read from a mail that a user sent whom it makes trusted."""

from __future__ import annotations

import email.utils
import re
from collections.abc import Iterable
from email.message import Message
from email.parser import HeaderParser
from email.utils import getaddresses, mktime_tz, parsedate_tz
from typing import Any

from hamsift import limits
from hamsift.message.formats import header_block
from hamsift.senders.names import canonical, hashed
from hamsift.store.senders import CORRESPONDENT, OWN, REPLY

HEAD_BYTES = 64 * 1024
# Newer Pythons drop a whole list of addresses over a semicolon, or a comma at its end.
_LENIENT: dict[str, Any] = (
    {"strict": False} if hasattr(email.utils, "supports_strict_parsing") else {}
)

# Each marks a mail that no person wrote to its recipients: an absence notice, a redirection or a
# mailing. Whoever can make a mailbox answer must not become trusted by it.
_AUTOMATIC_HEADERS = (
    *("x-autoreply", "x-autorespond", "x-autoreply-from", "x-ms-exchange-inbox-rules-loop"),
    *("resent-from", "x-sieve-redirected-from", "list-unsubscribe"),
)
_AUTOMATIC_VALUES = {
    "auto-submitted": r"(?!no\b)",
    "precedence": r"bulk|junk|list|auto.reply",
    "from": r".*\bmailer-daemon\b",
    "return-path": r"<>",
    "content-type": r"multipart/report",  # a bounce or a read receipt
    "subject": r"(auto(matic)?[ -]?reply|out of (the )?office( autoreply)?)\s*:|unsubscribe\b",
}


def read_sent(
    mail: bytes | Message, recipients: Iterable[str], now: int
) -> list[tuple[str, str, int]]:
    """The name, the kind and the time, in milliseconds, of each thing that is worth keeping."""
    head = _head(mail)
    if _is_automatic(head):
        return []
    own = _addresses(head.get_all("from", []))[:1]
    # A mail server knows the real recipients, which the headers need not name.
    named = list(recipients) or [it for to in ("to", "cc", "bcc") for it in head.get_all(to, [])]
    others = [address for address in _addresses(named) if address not in own]
    texts = {
        OWN: own,
        CORRESPONDENT: others[: limits.SENT_RECIPIENTS],
        REPLY: re.findall(r"<([^<>]+)>", head.get("message-id", ""))[:1],
    }
    time = _time(head, now)
    return [(hashed(kind, text), kind, time) for kind in texts for text in texts[kind]]


def _head(mail: bytes | Message) -> Message:
    if isinstance(mail, Message):
        mail = "".join(f"{name}: {value}\n" for name, value in mail.raw_items()).encode(
            errors="surrogateescape"
        )
    return HeaderParser().parsestr(header_block(mail[:HEAD_BYTES]).decode(errors="replace"))


def _is_automatic(head: Message) -> bool:
    return any(name in head for name in _AUTOMATIC_HEADERS) or any(
        re.match(pattern, value.strip(), re.IGNORECASE)
        for name, pattern in _AUTOMATIC_VALUES.items()
        for value in head.get_all(name, [])
    )


def _addresses(values: list[str]) -> list[str]:
    try:
        found = [address for value in values for _, address in getaddresses([value], **_LENIENT)]
    except RecursionError:  # comments within comments
        return []
    return list(dict.fromkeys(canonical(it.lower()) for it in found if "@" in it[1:-1]))


def _time(head: Message, now: int) -> int:
    """When it was written, so that the oldest go first in whatever order a folder is learned."""
    try:
        date = parsedate_tz(head.get("date", ""))
        return min(max(1000 * mktime_tz(date), 0), now) if date else now
    except (ValueError, OverflowError):
        return now
