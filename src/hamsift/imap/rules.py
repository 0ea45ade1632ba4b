"""What a message's travels mean. No I/O.

To IMAP, a move is a new copy in one folder and a lost copy in another, seen in either order.
Only a new copy changes a message's status, so deleting mail or emptying Junk teaches nothing.
"""

from __future__ import annotations

import hashlib
import re
from enum import StrEnum

from hamsift.filter import lesson_id

DAY = 24 * 60 * 60
WEEK = 7 * DAY
# If Junk keeps its own copy for longer than this, the message was copied, not rescued.
RESCUE_SECONDS = 10 * 60
# The same for a message that has come again, as it also does when an app moves it by uploading.
REPEAT_SECONDS = 60

_END_OF_HEADER = re.compile(rb"\n\r?\n|\Z")
_RECEIVED = re.compile(rb"^received:(.*?)\n(?![ \t])", re.IGNORECASE | re.MULTILINE | re.DOTALL)


class Status(StrEnum):
    """Of a message. It outlives the message's copies, so a stay in Trash changes nothing."""

    WAITING = "waiting"  # Outside Junk, and not yet a lesson.
    KEPT = "kept"  # Outside Junk, and read or filed.
    RESCUED = "rescued"  # The user took it out of Junk.
    FOUND = "found"  # First seen in Junk.
    REPORTED = "reported"  # The user put it in Junk.
    MOVED = "moved"  # We put it in Junk, or are about to.


class Task(StrEnum):
    """What remains to be done about one copy."""

    JUDGE = "judge"  # It is new in the inbox.
    MOVE = "move"  # It is spam. This is on disk before the server hears of it.
    TIDY = "tidy"  # It was to be moved and has gone, though it may only be flagged as deleted.
    RESCUE = "rescue"  # It came out of Junk, if Junk's copy goes.
    REPEAT = "repeat"  # Likewise, but if Junk's copy stays, it was delivered again.


IN_JUNK = {Status.FOUND, Status.REPORTED, Status.MOVED}
LESSONS = {
    Status.KEPT: "ham",
    Status.RESCUED: "ham",
    Status.FOUND: "spam",
    Status.REPORTED: "spam",
}
# Only the user's own move overrules what the model was taught in some other way.
DELIBERATE = {Status.RESCUED, Status.REPORTED}


def delivery_key(raw: bytes) -> bytes:
    """The same for every copy of a delivery, whatever its folder and UID.

    Spam that is sent twice is one lesson but two deliveries, told apart by the newest Received
    header. Otherwise the second would look like the first coming back from Junk.
    """
    identity = bytes.fromhex(lesson_id(raw))
    end = _END_OF_HEADER.search(raw)
    received = _RECEIVED.search(raw, 0, end.end() if end else 0)
    hop = b"".join(received[1].split()) if received else b""
    return hashlib.blake2b(identity + hop, digest_size=16).digest()


def after_arrival(status: Status | None, *, in_junk: bool, looks_good: bool) -> Status:
    """The status of a message that has gained a copy. A rescue waits for Junk's copy to go."""
    if status is None and in_junk:
        return Status.FOUND
    if in_junk and status not in IN_JUNK:
        return Status.REPORTED
    if status is None or status is Status.WAITING:
        return Status.KEPT if looks_good else Status.WAITING
    return status
