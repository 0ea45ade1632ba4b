"""What hamsift remembers of one account for one model: folder names, UIDs and hashes, no mail.

It can be committed between any two messages, and the next pass carries on from there.
"""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from hamsift.imap.budget import Download
from hamsift.imap.rules import DAY, IN_JUNK, LESSONS, Status, Task

_HOUR = 60 * 60
_COPIES = """
SELECT folder, uid, key, status, noticed, junk, size, received
FROM copies JOIN messages USING (key) JOIN folders USING (folder) WHERE uid IS NOT NULL AND
"""


class Copy(NamedTuple):
    folder: str
    uid: int
    key: bytes
    status: Status
    noticed: float
    in_junk: bool
    size: int
    received: float

    @property
    def download(self) -> Download:
        return Download(self.folder, self.uid, self.size, self.received)


class Sighting(NamedTuple):
    """When a copy was first listed, and whether that was at the first look at the account."""

    noticed: float
    old: bool


class State:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute
        self._run_many = database.executemany
        self.commit = database.commit
        self.rollback = database.rollback

    def _column(self, sql: str, *values: object) -> list[Any]:
        return [value for (value,) in self._run(sql, values)]

    def _copies(self, condition: str, *values: object) -> list[Copy]:
        rows = self._run(f"{_COPIES} {condition}", values)
        return sorted(Copy(*row)._replace(status=Status(row[3])) for row in rows)

    # The account

    def end_first_look(self) -> None:
        self._run("UPDATE account SET listed = ? WHERE listed IS NULL", (time.time(),))

    def in_first_run(self) -> bool:
        return self._column("SELECT new_since FROM account") == [None]

    def new_since(self) -> float:
        """Mail that was received after this is judged."""
        return self._column("SELECT coalesce(new_since, listed) FROM account")[0]

    def end_first_run(self) -> None:
        """Mail from Junk's backlog is never new, since we would not know it if it were rescued."""
        now = time.time()
        [unknown] = self._column("SELECT max(received) FROM backlog WHERE junk = 1")
        since = max(now - DAY, min(unknown or 0, now))  # The server's clock may be off.
        self._run("UPDATE account SET new_since = ?", (since,))

    def note_download(self, size: int) -> None:
        self._run(
            "INSERT INTO downloads VALUES (?1, ?2) "
            "ON CONFLICT (hour) DO UPDATE SET bytes = bytes + ?2",
            (time.time() // _HOUR, size),
        )
        self._run("DELETE FROM downloads WHERE hour < ?", (_hour_a_day_ago(),))

    def downloaded(self) -> float:
        """Bytes, in the last 24 hours."""
        query = "SELECT total(bytes) FROM downloads WHERE hour >= ?"
        return self._column(query, _hour_a_day_ago())[0]

    # Folders

    def folders(self) -> dict[str, int]:
        """Each folder that has been compared, and its UIDVALIDITY."""
        return dict(self._run("SELECT folder, validity FROM folders"))

    def special_names(self) -> list[str]:
        return self._column("SELECT DISTINCT folder FROM special_folders WHERE folder NOT NULL")

    def special_validities(self) -> set[int]:
        return set(self._column("SELECT validity FROM special_folders"))

    def set_special(self, validities: Mapping[str, int]) -> list[str]:
        """Note the special folders. Returns those that have just gone, or been replaced."""
        before = set(self._run("SELECT folder, validity FROM special_folders WHERE present"))
        now = set(validities.items())
        for row in before ^ now:
            self._run("REPLACE INTO special_folders VALUES (?, ?, ?)", (*row, row in now))
        return [folder for folder, _ in before - now]

    def keep_only(self, folders: list[str]) -> None:
        for folder in self.folders().keys() - set(folders):
            for table in ("copies", "backlog", "folders"):
                self._run(f"DELETE FROM {table} WHERE folder = ?", (folder,))

    def compare(
        self, folder: str, validity: int, junk: bool, uids: set[int], now: float
    ) -> tuple[list[int], bool]:
        """Forget the copies that have gone. Returns the new UIDs, and whether anything changed."""
        before = self._run("SELECT validity, junk FROM folders WHERE folder = ?", (folder,))
        old_validity, was_junk = before.fetchone() or (None, junk)
        if was_junk != junk:
            self._run("DELETE FROM copies WHERE folder = ?", (folder,))
        if (old_validity, was_junk) != (validity, junk):
            if junk:
                self._note_leaving_junk(now, "folder = ?", folder)
            self._run("UPDATE copies SET uid = NULL WHERE folder = ?", (folder,))
            self._run("DELETE FROM backlog WHERE folder = ?", (folder,))
            self._run("REPLACE INTO folders VALUES (?, ?, ?)", (folder, validity, junk))
        query = """
            SELECT uid, task FROM copies WHERE folder = ?1 AND uid IS NOT NULL
            UNION ALL SELECT uid, NULL FROM backlog WHERE folder = ?1"""
        known = dict(self._run(query, (folder,)))
        for uid in known.keys() - uids:
            if junk:
                self._note_leaving_junk(now, "folder = ? AND uid = ?", folder, uid)
            if known[uid] in (Task.MOVE, Task.TIDY):
                self.set_task(folder, uid, Task.TIDY)
            else:
                self.drop_copy(folder, uid)
                self._run("DELETE FROM backlog WHERE folder = ? AND uid = ?", (folder, uid))
        return sorted(uids - known.keys()), uids != known.keys()

    def _note_leaving_junk(self, now: float, condition: str, *values: object) -> None:
        keys = f"SELECT key FROM copies WHERE {condition}"
        self._run(f"UPDATE messages SET left_junk = ? WHERE key IN ({keys})", (now, *values))

    def renumber(self, folder: str, uid: int, key: bytes) -> bool:
        """Give a copy its new UID, if the folder held it before it was renumbered."""
        unnumbered = "SELECT rowid FROM copies WHERE key = ? AND folder = ? AND uid IS NULL"
        update = f"UPDATE copies SET uid = ? WHERE rowid = ({unnumbered})"
        return self._run(update, (uid, key, folder)).rowcount > 0

    def end_renumbering(self, folder: str) -> None:
        """Forget the copies that have not turned up again, once the whole folder has been read."""
        if not self._column("SELECT 1 FROM backlog WHERE folder = ? LIMIT 1", folder):
            self.drop_copy(folder, None)

    # The backlog

    def add_to_backlog(self, folder: str, uids: Iterable[int], junk: bool, now: float) -> None:
        insert = "INSERT INTO backlog SELECT ?, ?, ?, listed IS NULL, ?, NULL, NULL FROM account"
        self._run_many(insert, ((folder, uid, junk, now) for uid in uids))

    def undated(self, folder: str) -> list[int]:
        query = "SELECT uid FROM backlog INDEXED BY undated WHERE folder = ? AND received IS NULL"
        return self._column(query, folder)

    def set_dates(self, downloads: Iterable[Download]) -> None:
        update = "UPDATE backlog SET size = ?3, received = ?4 WHERE folder = ?1 AND uid = ?2"
        self._run_many(update, downloads)

    def backlog(self, *, junk: bool, old: bool, since: float | None = None) -> Iterator[Download]:
        """Newest first."""
        query = """
            SELECT folder, uid, size, received FROM backlog
            WHERE junk = ? AND old = ? AND received > ? ORDER BY received DESC, uid DESC"""
        after = float("-inf") if since is None else since
        return map(Download._make, self._run(query, (junk, old, after)))

    def backlog_size(self) -> int:
        return self._column("SELECT count(*) FROM backlog WHERE received IS NOT NULL")[0]

    def take_from_backlog(self, folder: str, uid: int) -> Sighting:
        row = "FROM backlog WHERE folder = ? AND uid = ?"
        [sighting] = self._run(f"SELECT noticed, old {row}", (folder, uid))
        self._run(f"DELETE {row}", (folder, uid))
        return Sighting(*sighting)

    # Copies

    def add_copy(
        self,
        folder: str,
        uid: int,
        key: bytes | None = None,
        task: Task | None = None,
        marked: bool = False,
    ) -> None:
        row = (folder, uid, key, task, time.time(), marked)
        self._run("INSERT INTO copies VALUES (?, ?, ?, ?, ?, ?)", row)

    def copy(self, folder: str, uid: int) -> Copy | None:
        return next(iter(self._copies("folder = ? AND uid = ?", folder, uid)), None)

    def drop_copy(self, folder: str, uid: int | None) -> None:
        self._run("DELETE FROM copies WHERE folder = ? AND uid IS ?", (folder, uid))

    def set_task(self, folder: str, uid: int, task: Task | None) -> None:
        self._run("UPDATE copies SET task = ? WHERE folder = ? AND uid = ?", (task, folder, uid))

    def with_task(self, task: Task) -> list[Copy]:
        return self._copies("task = ?", task)

    def marked_uids(self, folder: str) -> set[int]:
        query = "SELECT uid FROM copies WHERE folder = ? AND marked AND uid IS NOT NULL"
        return set(self._column(query, folder))

    def set_marked(self, folder: str, uid: int, marked: bool) -> None:
        update = "UPDATE copies SET marked = ? WHERE folder = ? AND uid = ?"
        self._run(update, (marked, folder, uid))

    def copies_in_junk(self, key: bytes, since: float = 0) -> int:
        return len(self._copies("key = ? AND junk AND noticed >= ?", key, since))

    def waiting_since(self, moment: float) -> list[Copy]:
        return self._copies("status = ? AND received <= ?", Status.WAITING, moment)

    def owed(self) -> list[Copy]:
        """One copy of each message whose lesson is owed: if it can be, from the lesson's side."""
        copies = self._copies("key IN (SELECT key FROM messages WHERE owed)")
        copies.sort(key=lambda copy: copy.in_junk == (copy.status in IN_JUNK))
        return list({copy.key: copy for copy in copies}.values())

    # Messages

    def status(self, key: bytes) -> Status | None:
        found = self._column("SELECT status FROM messages WHERE key = ?", key)
        return Status(found[0]) if found else None

    def count(self, status: Status) -> int:
        return self._column("SELECT count(*) FROM messages WHERE status = ?", status)[0]

    def add_message(self, key: bytes, status: Status, received: float, size: int) -> None:
        row = (key, status, status in LESSONS, received, size)
        self._run("INSERT INTO messages VALUES (?, ?, ?, ?, ?, 0)", row)

    def received_again(self, key: bytes, received: float, size: int) -> bool:
        """Note and tell if an unedited copy is newer than all before. A move keeps the date."""
        update = "UPDATE messages SET received = ?2 WHERE key = ?1 AND received < ?2 AND size = ?3"
        return self._run(update, (key, received, size)).rowcount > 0

    def was_in_junk(self, key: bytes, moment: float) -> bool:
        """Whether Junk had the message until that moment, or later."""
        left = self._column("SELECT 1 FROM messages WHERE key = ? AND left_junk >= ?", key, moment)
        return bool(left or self.copies_in_junk(key))

    def set_status(self, key: bytes, status: Status) -> None:
        row = (status, status in LESSONS, key)
        self._run("UPDATE messages SET status = ?, owed = ? WHERE key = ?", row)

    def mark_taught(self, key: bytes) -> None:
        self._run("UPDATE messages SET owed = 0 WHERE key = ?", (key,))

    def owe_everything(self) -> None:
        for status in LESSONS:
            self._run("UPDATE messages SET owed = 1 WHERE status = ?", (status,))
        self._run("DELETE FROM copies WHERE key IS NULL")  # Sent is read again too.


def _hour_a_day_ago() -> float:
    return (time.time() - DAY) // _HOUR
