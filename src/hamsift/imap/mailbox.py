"""The few things that hamsift does to a mailbox.

Folders are opened read-only except to move, bodies are fetched with PEEK, and EXPUNGE always
names its UIDs, so nothing here can mark mail read or remove a message that was not copied.
"""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from imapclient import IMAPClient
from imapclient.exceptions import ProtocolError

from hamsift.errors import LimitError
from hamsift.imap import rules
from hamsift.imap.budget import Download
from hamsift.imap.client import blames_message
from hamsift.imap.connection import ServerError
from hamsift.imap.folders import INBOX, Folders, sort_folders
from hamsift.limits import MESSAGE_BYTES

BATCH_MESSAGES = 500  # Keeps a command under the 8,192 bytes that RFC 7162 advises.
BATCH_BYTES = 8 * 1024 * 1024
FETCH_TRIES = 2
POLL_SECONDS = 5

_T = TypeVar("_T")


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


class Mailbox:
    def __init__(
        self,
        client: IMAPClient,
        failed_fetches: Counter[tuple[str, int]],
        note_download: Callable[[int], None],
    ) -> None:
        self._client = client
        self._client.normalise_times = False
        self._failed_fetches = failed_fetches
        self._note_download = note_download
        self._message_limit = _message_limit(client.capabilities())
        self._listed: dict[str, Snapshot] = {}
        self._pages: dict[str, list[list[str]]] = {}
        self._keywords: list[bytes] = []  # those in use in the folder that is open

    def folders(self, junk_name: str | None) -> Folders:
        """The user's own folders: shared ones hold other people's judgement."""
        foreign: tuple[str, ...] = ()
        if self._client.has_capability("NAMESPACE"):
            _, others, shared = self._client.namespace()
            foreign = tuple(prefix for prefix, _ in (*(others or ()), *(shared or ())) if prefix)
        listing = self._client.list_folders()
        return sort_folders((row for row in listing if not row[2].startswith(foreign)), junk_name)

    def validity(self, folder: str) -> int:
        return self._select(folder).validity

    def contents(self, folder: str) -> tuple[int, set[int]]:
        """UIDVALIDITY and the UIDs. Some apps only flag what they move, so that is gone too."""
        snapshot = self._select(folder)
        self._pages[folder] = self._paginate(snapshot.messages)
        uids = self._search(folder)
        self._listed[folder] = snapshot
        return snapshot.validity, uids

    def is_listed(self, folder: str) -> bool:
        """Whether `contents` has been had on this connection, as all that follows needs."""
        return folder in self._listed

    def inbox_changed(self) -> bool:
        """Since its contents were last asked for."""
        return self._select(INBOX) != self._listed[INBOX]

    def read_uids(self, folder: str) -> set[int]:
        self._reopen(folder)
        return self._search(folder, "SEEN")

    def marked_uids(self, folder: str, *, in_junk: bool) -> set[int]:
        """The messages whose $Junk or $NotJunk disagrees with the folder."""
        self._reopen(folder)
        junk, not_junk = (
            [keyword.decode() for keyword in self._keywords if keyword.lower() in spellings]
            for spellings in (rules.JUNK_KEYWORDS, rules.NOT_JUNK_KEYWORDS)
        )
        against, agreeing = (not_junk, junk) if in_junk else (junk, not_junk)
        lacking = [word for keyword in agreeing for word in ("UNKEYWORD", keyword)]
        return {uid for mark in against for uid in self._search(folder, "KEYWORD", mark, *lacking)}

    def flags(self, folder: str, uids: Sequence[int]) -> Iterator[tuple[int, frozenset[bytes]]]:
        for chunk in self._chunks(folder, uids):
            for uid, item in self._fetch(folder, chunk, ["FLAGS"]).items():
                yield uid, _flags(item)

    def describe(self, folder: str, uids: Sequence[int]) -> Iterator[list[Download]]:
        """The sizes and dates, in batches, of those of the messages that still exist."""
        for chunk in self._chunks(folder, uids):
            found = self._fetch(folder, chunk, ["RFC822.SIZE", "INTERNALDATE"])
            yield [
                Download(folder, uid, item.get(b"RFC822.SIZE") or 0, _received(item))
                for uid, item in found.items()
            ]

    def headers(self, folder: str, uids: Sequence[int]) -> Iterator[dict[int, bytes]]:
        """In batches."""
        for chunk in self._chunks(folder, uids):
            found = self._fetch(folder, chunk, ["BODY.PEEK[HEADER]"])
            headers = {uid: item.get(b"BODY[HEADER]") or b"" for uid, item in found.items()}
            self._note_download(sum(map(len, headers.values())))
            yield headers

    def fetch(self, folder: str, downloads: Sequence[Download]) -> Iterator[Mail]:
        """Stream those of the messages that still exist."""
        for batch in chain.from_iterable(map(_batches, self._chunks(folder, downloads))):
            wanted = [download.uid for download in batch if download.size <= MESSAGE_BYTES]
            found = self._fetch(folder, wanted, ["FLAGS", "BODY.PEEK[]"])
            self._note_download(sum(len(item.get(b"BODY[]") or b"") for item in found.values()))
            for _, uid, size, received in batch:
                item = found.pop(uid, {})
                if (raw := item.get(b"BODY[]")) is not None or size > MESSAGE_BYTES:
                    yield Mail(folder, uid, _flags(item), received, raw)

    def move(self, uids: Sequence[int], junk: str) -> None:
        """Move messages out of the inbox."""
        for chunk in self._chunks(INBOX, uids, readonly=False):
            if self._client.has_capability("MOVE"):
                self._client.move(chunk, junk)
            else:
                self._client.copy(chunk, junk)
                self.finish_move(chunk)

    def finish_move(self, uids: Sequence[int]) -> None:
        """Drop the inbox's originals of messages that are safely in Junk."""
        for chunk in self._chunks(INBOX, uids, readonly=False):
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
        self._keywords = reply.get(b"FLAGS", [])
        # Without UIDNEXT, the highest UID shows whether one message has replaced another.
        messages = reply.get(b"EXISTS", 0)
        last = reply.get(b"UIDNEXT") or (messages and max(self._client.search("UID *"), default=0))
        return Snapshot(reply[b"UIDVALIDITY"], messages, last)

    def _reopen(self, folder: str, readonly: bool = True) -> None:
        if self._select(folder, readonly).validity != self._listed[folder].validity:
            raise ServerError(f"the server renumbered {folder!r} while it was in use")

    def _paginate(self, messages: int) -> list[list[str]]:
        """Search keys that cut the open folder into parts that the server will search whole.

        Under MESSAGELIMIT (RFC 9738), a search looks only at so many of the highest UIDs.
        """
        if not (messages and self._message_limit):
            return [[]] if messages else []
        pages = []
        uids = self._client.search("UID 1:*")
        while uids:
            lowest = min(uids)
            pages.append(["UID", f"{lowest}:{max(uids)}"])
            below = self._client.search(f"UID 1:{lowest - 1}") if lowest > 1 else []
            uids = [uid for uid in below if uid < lowest]
        return pages

    def _search(self, folder: str, *keys: str) -> set[int]:
        searches = (" ".join([*page, "UNDELETED", *keys]) for page in self._pages[folder])
        return {uid for search in searches for uid in self._client.search(search)}

    def _chunks(
        self, folder: str, work: Sequence[_T], readonly: bool = True
    ) -> Iterator[Sequence[_T]]:
        """Open the folder, unless there is nothing to do, and cut the work into commands."""
        if work:
            self._reopen(folder, readonly)
        size = min(BATCH_MESSAGES, self._message_limit or BATCH_MESSAGES)
        return (work[start : start + size] for start in range(0, len(work), size))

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
        except IMAPClient.Error as error:
            if blames_message(error):
                self._failed_fetches.update((folder, uid) for uid in uids)
            raise


def _message_limit(capabilities: Sequence[bytes]) -> int | None:
    """How many messages the server handles in one command."""
    limit = re.search(rb"\bMESSAGELIMIT=(\d{1,9})", b" ".join(capabilities))
    return int(limit[1]) if limit else None


def _flags(item: dict[bytes, Any]) -> frozenset[bytes]:
    return frozenset(flag.lower() for flag in item.get(b"FLAGS", ()) if isinstance(flag, bytes))


def _received(item: dict[bytes, Any]) -> float:
    date = item.get(b"INTERNALDATE")
    return date.timestamp() if date else time.time()


def _batches(downloads: Sequence[Download]) -> Iterator[list[Download]]:
    batch: list[Download] = []
    total = 0
    for download in downloads:
        if batch and total + download.size > BATCH_BYTES:
            yield batch
            batch, total = [], 0
        batch.append(download)
        total += download.size
    yield batch
