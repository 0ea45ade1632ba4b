"""The few things that hamsift does to a mailbox.

Folders are opened read-only except to move, bodies are fetched with PEEK, and EXPUNGE always
names its UIDs, so nothing here can mark mail read or remove a message that was not copied.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from imapclient import IMAPClient
from imapclient.exceptions import ProtocolError

from hamsift.errors import LimitError
from hamsift.imap.connection import ServerError
from hamsift.imap.folders import INBOX, Folders, sort_folders
from hamsift.limits import MESSAGE_BYTES

BATCH_MESSAGES = 500  # Keeps a command under the 8,192 bytes that RFC 7162 advises.
BATCH_BYTES = 8 * 1024 * 1024
FETCH_TRIES = 2
POLL_SECONDS = 5


class Snapshot(NamedTuple):
    """Changes whenever a folder gains or loses a message."""

    validity: int
    messages: int
    uid_mark: int


@dataclass(frozen=True)
class Mail:
    folder: str
    uid: int
    flags: frozenset[bytes]  # in lower case
    received: float
    body: bytes | None  # None if it is too large to fetch

    @property
    def raw(self) -> bytes:
        if self.body is None:
            raise LimitError(f"the message has more than {MESSAGE_BYTES:,} bytes")
        return self.body


def is_refusal(error: Exception) -> bool:
    """Whether the server said no to one command, and the connection is still good."""
    return type(error) in (IMAPClient.Error, IMAPClient.ReadOnlyError)


class Mailbox:
    def __init__(self, client: IMAPClient, failed_fetches: Counter[tuple[str, int]]) -> None:
        self._client = client
        self._failed_fetches = failed_fetches
        self._client.normalise_times = False
        self._listed: dict[str, Snapshot] = {}

    def folders(self, junk_name: str | None) -> Folders:
        """The user's own folders: shared ones hold other people's judgement."""
        foreign: tuple[str, ...] = ()
        if self._client.has_capability("NAMESPACE"):
            _, others, shared = self._client.namespace()
            foreign = tuple(prefix for prefix, _ in (*(others or ()), *(shared or ())) if prefix)
        listing = self._client.list_folders()
        return sort_folders((row for row in listing if not row[2].startswith(foreign)), junk_name)

    def contents(self, folder: str) -> tuple[int, set[int]]:
        """UIDVALIDITY and the UIDs. Some apps only flag what they move, so that is gone too."""
        snapshot = self._listed[folder] = self._select(folder)
        return snapshot.validity, set(self._client.search("UNDELETED") if snapshot.messages else ())

    def inbox_changed(self) -> bool:
        """Since its contents were last asked for."""
        return self._select(INBOX) != self._listed[INBOX]

    def read_uids(self, folder: str) -> set[int]:
        self._reopen(folder)
        return set(self._client.search(["UNDELETED", "SEEN"]))

    def fetch(self, folder: str, uids: Sequence[int]) -> Iterator[Mail]:
        """Stream those of the messages that still exist."""
        if uids:
            self._reopen(folder)
        for chunk in _chunks(uids):
            facts = self._fetch(folder, chunk, ["FLAGS", "INTERNALDATE", "RFC822.SIZE"])
            sizes = {uid: item.get(b"RFC822.SIZE") or 0 for uid, item in facts.items()}
            for batch in _batches(sizes):
                wanted = [uid for uid in batch if sizes[uid] <= MESSAGE_BYTES]
                bodies = self._fetch(folder, wanted, ["BODY.PEEK[]"])
                for uid in batch:
                    raw = bodies.pop(uid, {}).get(b"BODY[]")
                    if raw is not None or sizes[uid] > MESSAGE_BYTES:
                        yield _mail(folder, uid, facts[uid], raw)

    def move(self, uids: Sequence[int], junk: str) -> None:
        """Move messages out of the inbox."""
        for chunk in _chunks(uids):
            self._reopen(INBOX, readonly=False)
            if self._client.has_capability("MOVE"):
                self._client.move(chunk, junk)
            else:
                self._client.copy(chunk, junk)
                self.finish_move(chunk)

    def finish_move(self, uids: Sequence[int]) -> None:
        """Drop the inbox's originals of messages that are safely in Junk."""
        for chunk in _chunks(uids):
            self._reopen(INBOX, readonly=False)
            self._client.delete_messages(chunk, silent=True)
            # Without UIDPLUS they stay flagged: a bare EXPUNGE would take the user's mail too.
            if self._client.has_capability("UIDPLUS"):
                self._client.uid_expunge(chunk)

    def wait(self, seconds: float) -> None:
        """Return as soon as the inbox may have changed, and at the latest after `seconds`."""
        if self.inbox_changed():
            return
        if not self._client.has_capability("IDLE"):
            time.sleep(min(seconds, POLL_SECONDS))
            return
        self._client.idle()
        if not self._client.idle_check(0):
            self._client.idle_check(seconds)
        self._client.idle_done()

    def _select(self, folder: str, readonly: bool = True) -> Snapshot:
        reply = self._client.select_folder(folder, readonly)
        if b"UIDVALIDITY" not in reply:
            raise ProtocolError("the server gave no UIDVALIDITY")
        # Without UIDNEXT, the highest UID shows whether one message has replaced another.
        messages = reply.get(b"EXISTS", 0)
        last = reply.get(b"UIDNEXT") or (messages and max(self._client.search("UID *"), default=0))
        return Snapshot(reply[b"UIDVALIDITY"], messages, last)

    def _reopen(self, folder: str, readonly: bool = True) -> None:
        if self._select(folder, readonly).validity != self._listed[folder].validity:
            raise ServerError(f"the server renumbered {folder!r} while it was in use")

    def _fetch(self, folder: str, uids: Sequence[int], items: list[str]) -> dict[int, Any]:
        """Servers hang up on a message that they cannot read, and it must not hold up the rest.

        So a batch that has failed is next fetched singly, and what fails again is passed over.
        """
        failures = [self._failed_fetches[folder, uid] for uid in uids]
        if len(uids) > 1 and any(failures):
            singles = (self._fetch(folder, [uid], items) for uid in uids)
            return {uid: item for single in singles for uid, item in single.items()}
        if max(failures, default=0) >= FETCH_TRIES:
            return {}
        try:
            return self._client.fetch(uids, items)
        except IMAPClient.Error:
            self._failed_fetches.update((folder, uid) for uid in uids)
            raise


def _mail(folder: str, uid: int, facts: dict[bytes, Any], raw: bytes | None) -> Mail:
    flags = frozenset(flag.lower() for flag in facts.get(b"FLAGS", ()) if isinstance(flag, bytes))
    date = facts.get(b"INTERNALDATE")
    return Mail(folder, uid, flags, date.timestamp() if date else time.time(), raw)


def _chunks(uids: Sequence[int]) -> Iterator[Sequence[int]]:
    for start in range(0, len(uids), BATCH_MESSAGES):
        yield uids[start : start + BATCH_MESSAGES]


def _batches(sizes: dict[int, int]) -> Iterator[list[int]]:
    batch: list[int] = []
    total = 0
    for uid, size in sizes.items():
        if batch and total + size > BATCH_BYTES:
            yield batch
            batch, total = [], 0
        batch.append(uid)
        total += size
    yield batch
