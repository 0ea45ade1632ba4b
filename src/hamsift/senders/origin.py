"""What the sender rules need to know of a message."""

from __future__ import annotations

from hamsift.message import Message
from hamsift.senders.names import canonical

REFERENCES_READ = 20  # of a long thread, the first few and the last few


class Origin:
    """Whom a mail claims to be from, what it answers, and the signs that the claim is false."""

    __slots__ = ("dmarc_failed", "is_to_sender", "replies_to", "sender")

    def __init__(
        self, sender: str, replies_to: list[str], *, dmarc_failed: bool, is_to_sender: bool
    ) -> None:
        self.sender = sender
        self.replies_to = replies_to
        self.dmarc_failed = dmarc_failed
        self.is_to_sender = is_to_sender


def origin_of(message: object) -> Origin | None:
    """None for what has no one sender, such as a bare text."""
    if not isinstance(message, Message) or not message.sender:
        return None
    replies_to = message.replies_to
    del replies_to[REFERENCES_READ // 2 : -REFERENCES_READ // 2]
    return Origin(
        canonical(message.sender),
        replies_to,
        dmarc_failed=message.dmarc_failed,
        is_to_sender=_is_to_sender(message),
    )


def _is_to_sender(message: Message) -> bool:
    for name, value in message.headers:
        if name == "to" and message.sender in (addressees := value.lower()):
            for separator in '<>,;:()"':
                addressees = addressees.replace(separator, " ")
            if message.sender in addressees.split():
                return True
    return False
