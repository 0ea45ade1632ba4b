"""What a message's travels mean. No I/O.

To IMAP, a move is a new copy in one folder and a lost copy in another, seen in either order.
Only a new copy or a changed mark changes a message's status, so deleting mail or emptying Junk
teaches nothing.

A mark counts if it disagrees with the folder: $Junk outside Junk, or $NotJunk inside. Many apps
leave the old mark on a message that they move, so whichever the user did last wins.
"""

import hashlib
import re
from collections.abc import Set
from enum import StrEnum

from hamsift.message import identities

DAY = 24 * 60 * 60
WEEK = 7 * DAY
# If Junk keeps its own copy for longer than this, the message was copied, not rescued.
RESCUE_SECONDS = 10 * 60
# The same for a message that has come again, as it also does when an app moves it by uploading.
REPEAT_SECONDS = 60

# The keywords of RFC 9051, and the spellings of older apps.
JUNK_KEYWORDS = {b"$junk", b"junk"}
NOT_JUNK_KEYWORDS = {b"$notjunk", b"notjunk", b"$nonjunk", b"nonjunk"}

_END_OF_HEADER = re.compile(rb"\n\r?\n|\Z")
_RECEIVED = re.compile(rb"^received:(.*?)\n(?![ \t])", re.IGNORECASE | re.MULTILINE | re.DOTALL)
_FROM_EXCHANGE = re.compile(rb'^from: "?Microsoft Exchange Server', re.IGNORECASE | re.MULTILINE)


class Status(StrEnum):
    """Of a message. It outlives the message's copies, so a stay in Trash changes nothing."""

    WAITING = "waiting"  # Outside Junk, and not yet a lesson.
    KEPT = "kept"  # Outside Junk, and read or filed.
    RESCUED = "rescued"  # The user took it out of Junk, or marked it as not junk.
    FOUND_MARKED = "found marked"  # First seen outside Junk, marked as junk.
    MARKED = "marked"  # The user marked it as junk, outside Junk.
    FOUND = "found"  # First seen in Junk.
    DISPUTED = "disputed"  # First seen in Junk, marked as not junk. Either may be the later act.
    REPORTED = "reported"  # The user put it in Junk.
    MOVED = "moved"  # We put it in Junk, or are about to.


class Task(StrEnum):
    """What remains to be done about one copy."""

    JUDGE = "judge"  # It is new in the inbox.
    MOVE = "move"  # It is spam. This is on disk before the server hears of it.
    TIDY = "tidy"  # It was to be moved and has gone, though it may only be flagged as deleted.
    RESCUE = "rescue"  # It came out of Junk, if Junk's copy goes.
    REPEAT = "repeat"  # Likewise, but if Junk's copy stays, it was delivered again.


IN_JUNK = {Status.FOUND, Status.DISPUTED, Status.REPORTED, Status.MOVED}
_MARKED_AS_JUNK = {Status.FOUND_MARKED, Status.MARKED}
LESSONS = {
    Status.KEPT: "ham",
    Status.RESCUED: "ham",
    Status.FOUND_MARKED: "spam",
    Status.MARKED: "spam",
    Status.FOUND: "spam",
    Status.REPORTED: "spam",
}
# Only what the user was seen to do overrules what the model was taught in some other way.
DELIBERATE = {Status.RESCUED, Status.MARKED, Status.REPORTED}


def delivery_keys(raw: bytes) -> list[bytes]:
    """A key that every copy of a delivery shares, and then any that an earlier release gave it.

    Spam that is sent twice is one lesson but two deliveries, told apart by the newest Received
    header. Otherwise the second would look like the first coming back from Junk.
    """
    received = _RECEIVED.search(_header(raw))
    hop = b"".join(received[1].split()) if received else b""
    return [hashlib.blake2b(each + hop, digest_size=16).digest() for each in identities(raw)]


def is_placeholder(raw: bytes) -> bool:
    """Exchange serves an error note in place of an appointment, a contact or a task."""
    header = _header(raw)
    return not _RECEIVED.search(header) and bool(_FROM_EXCHANGE.search(header))


def _header(raw: bytes) -> bytes:
    end = _END_OF_HEADER.search(raw)
    return raw[: end.end() if end else 0]


def is_marked_against(flags: Set[bytes], *, in_junk: bool) -> bool:
    """Whether a copy's mark disagrees with its folder. Both marks at once mean neither."""
    junk, not_junk = bool(flags & JUNK_KEYWORDS), bool(flags & NOT_JUNK_KEYWORDS)
    return junk != not_junk and junk != in_junk


def after_arrival(
    status: Status | None, *, in_junk: bool, marked: bool, looks_good: bool
) -> Status:
    """The status of a message that has gained a copy. A rescue waits for Junk's copy to go."""
    if in_junk:
        if status in (None, Status.FOUND_MARKED):
            return Status.DISPUTED if marked else Status.FOUND
        return status if status in IN_JUNK else Status.REPORTED
    if status is None or status is Status.WAITING:
        if marked:
            return Status.MARKED if status else Status.FOUND_MARKED
        return Status.KEPT if looks_good else Status.WAITING
    if status is Status.RESCUED:
        return status
    return after_marking(status, in_junk=False, marked=marked)


def after_marking(status: Status, *, in_junk: bool, marked: bool) -> Status:
    """The status of a message whose copy has gained or lost a mark against its folder."""
    if in_junk and marked:
        return Status.RESCUED
    if in_junk:
        return Status.REPORTED if status in (Status.RESCUED, Status.DISPUTED) else status
    if marked:
        return status if status in IN_JUNK | _MARKED_AS_JUNK else Status.MARKED
    return Status.RESCUED if status in _MARKED_AS_JUNK else status
