"""What hamsift remembers of one account for one model: a small SQLite file that holds no mail.

It can be committed between any two messages, and the next pass carries on from there.
"""

from __future__ import annotations

import fcntl
import hashlib
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from hamsift.errors import HamsiftError
from hamsift.imap.account import Account
from hamsift.imap.rules import IN_JUNK, LESSONS, Status, Task

FORMAT = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE account (first_run_ended REAL);
INSERT INTO account VALUES (NULL);
CREATE TABLE folders (folder TEXT PRIMARY KEY, validity INTEGER NOT NULL, junk INTEGER NOT NULL);
-- Every UIDVALIDITY that a Junk folder has had. A renamed folder takes its own along.
CREATE TABLE junk_validities (validity INTEGER PRIMARY KEY);
-- `owed` is set while the status calls for a lesson that the model may not have had.
CREATE TABLE messages (
    key BLOB PRIMARY KEY, status TEXT NOT NULL, owed INTEGER NOT NULL, received REAL NOT NULL,
    size INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX owed_messages ON messages (owed) WHERE owed;
-- `uid` is NULL while a renumbered folder is read again, and `key` for mail past a limit.
CREATE TABLE copies (
    folder TEXT NOT NULL, uid INTEGER, key BLOB, task TEXT, noticed REAL NOT NULL,
    UNIQUE (folder, uid)
);
CREATE INDEX copies_by_key ON copies (key, folder, uid);
CREATE INDEX copies_by_task ON copies (task) WHERE task IS NOT NULL;
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_COPIES = """
SELECT folder, uid, key, status, noticed, junk
FROM copies JOIN messages USING (key) JOIN folders USING (folder) WHERE uid IS NOT NULL AND
"""


class Copy(NamedTuple):
    folder: str
    uid: int
    key: bytes
    status: Status
    noticed: float
    in_junk: bool


@contextmanager
def open_state(account: Account, model: str, *, dry_run: bool) -> Iterator[State]:
    """Lock the account and open its state. A dry run gets a copy in memory, and no lock."""
    folder = platformdirs.user_data_path("hamsift") / "imap"
    name = _digest(str(account).casefold())
    path = folder / f"{name}-{_digest(model)}.db"
    try:
        with ExitStack() as stack:
            if not dry_run:
                for directory in (folder.parent, folder):
                    directory.mkdir(0o700, parents=True, exist_ok=True)
                stack.enter_context(_lock(folder / f"{name}.lock", account))
            database = stack.enter_context(closing(_connect(path, dry_run)))
            [(version,)] = database.execute("PRAGMA user_version")
            if version == 0:
                database.executescript(_SCHEMA)
            elif version != FORMAT:
                raise HamsiftError(f"{path} is from a newer hamsift: upgrade this one")
            yield State(database)
    except sqlite3.Error as error:
        raise HamsiftError(
            f"cannot use {path} ({error}): if it is damaged, remove it to make a new first run"
        ) from None


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


@contextmanager
def _lock(path: Path, account: Account) -> Iterator[None]:
    with open(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600), "w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise HamsiftError(
                f"another 'hamsift imap' is filtering {account}: stop it, or let it finish"
            ) from None
        yield


def _connect(path: Path, dry_run: bool) -> sqlite3.Connection:
    if not dry_run:
        os.close(os.open(path, os.O_CREAT, 0o600))
        return sqlite3.connect(path)
    copy = sqlite3.connect(":memory:")
    if path.exists():
        with closing(sqlite3.connect(path)) as original:
            original.backup(copy)
    return copy


class State:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute
        self.commit = database.commit
        self.rollback = database.rollback

    def _column(self, sql: str, *values: object) -> list[Any]:
        return [value for (value,) in self._run(sql, values)]

    def _copies(self, condition: str, *values: object) -> list[Copy]:
        rows = self._run(f"{_COPIES} {condition}", values)
        return sorted(Copy(*row)._replace(status=Status(row[3])) for row in rows)

    def first_run_ended(self) -> float | None:
        return self._column("SELECT first_run_ended FROM account")[0]

    def end_first_run(self) -> None:
        self._run("UPDATE account SET first_run_ended = ?", (time.time(),))

    # Folders

    def junk_folders(self) -> list[str]:
        return self._column("SELECT folder FROM folders WHERE junk")

    def was_junk(self, folder: str, validity: int) -> bool:
        """Whether a folder is new, and has the UIDVALIDITY of a Junk folder."""
        same = "SELECT 1 FROM folders WHERE folder = ? AND validity = ?"
        junk = "SELECT 1 FROM junk_validities WHERE validity = ?"
        return not self._column(same, folder, validity) and bool(self._column(junk, validity))

    def set_folder(self, folder: str, validity: int, junk: bool) -> None:
        self._run("REPLACE INTO folders VALUES (?, ?, ?)", (folder, validity, junk))
        if junk:
            self._run("REPLACE INTO junk_validities VALUES (?)", (validity,))

    def keep_only(self, folders: list[str]) -> None:
        for folder in set(self._column("SELECT folder FROM folders")) - set(folders):
            self._run("DELETE FROM copies WHERE folder = ?", (folder,))

    def compare(
        self, folder: str, validity: int, junk: bool, uids: set[int]
    ) -> tuple[list[int], bool]:
        """Forget the copies that have gone. Returns the new UIDs, and whether anything changed."""
        before = self._run("SELECT validity, junk FROM folders WHERE folder = ?", (folder,))
        old_validity, was_junk = before.fetchone() or (None, junk)
        if was_junk != junk:
            self._run("DELETE FROM copies WHERE folder = ?", (folder,))
        if (old_validity, was_junk) != (validity, junk):
            self._run("UPDATE copies SET uid = NULL WHERE folder = ?", (folder,))
            self.set_folder(folder, validity, junk)
        known = dict(self._run("SELECT uid, task FROM copies WHERE folder = ?", (folder,)))
        for uid in known.keys() - uids - {None}:
            if known[uid] in (Task.MOVE, Task.TIDY):
                self.set_task(folder, uid, Task.TIDY)
            else:
                self.drop_copy(folder, uid)
        return sorted(uids - known.keys()), uids != known.keys()

    def renumber(self, folder: str, uid: int, key: bytes) -> bool:
        """Give a copy its new UID, if the folder held it before it was renumbered."""
        unnumbered = "SELECT rowid FROM copies WHERE key = ? AND folder = ? AND uid IS NULL"
        update = f"UPDATE copies SET uid = ? WHERE rowid = ({unnumbered})"
        return self._run(update, (uid, key, folder)).rowcount > 0

    def end_renumbering(self, folder: str) -> None:
        self.drop_copy(folder, None)

    # Copies

    def add_copy(self, folder: str, uid: int, key: bytes | None, task: Task | None) -> None:
        self._run(
            "INSERT INTO copies VALUES (?, ?, ?, ?, ?)", (folder, uid, key, task, time.time())
        )

    def drop_copy(self, folder: str, uid: int | None) -> None:
        self._run("DELETE FROM copies WHERE folder = ? AND uid IS ?", (folder, uid))

    def set_task(self, folder: str, uid: int, task: Task | None) -> None:
        self._run("UPDATE copies SET task = ? WHERE folder = ? AND uid = ?", (task, folder, uid))

    def with_task(self, task: Task) -> list[Copy]:
        return self._copies("task = ?", task)

    def copies_in_junk(self, key: bytes, since: float = 0) -> int:
        return len(self._copies("key = ? AND junk AND noticed >= ?", key, since))

    def keys_in_junk(self) -> set[bytes]:
        return set(self._column("SELECT key FROM folders JOIN copies USING (folder) WHERE junk"))

    def waiting_since(self, moment: float) -> list[Copy]:
        return self._copies("status = ? AND received <= ?", Status.WAITING, moment)

    def owed(self) -> list[Copy]:
        """One copy of each message whose lesson is owed, from the side that the lesson is about."""
        copies = self._copies("key IN (SELECT key FROM messages WHERE owed)")
        return list({c.key: c for c in copies if c.in_junk == (c.status in IN_JUNK)}.values())

    # Messages

    def status(self, key: bytes) -> Status | None:
        found = self._column("SELECT status FROM messages WHERE key = ?", key)
        return Status(found[0]) if found else None

    def add_message(self, key: bytes, status: Status, received: float, size: int) -> None:
        row = (key, status, status in LESSONS, received, size)
        self._run("INSERT INTO messages VALUES (?, ?, ?, ?, ?)", row)

    def received_again(self, key: bytes, received: float, size: int) -> bool:
        """Note and tell if an unedited copy is newer than all before. A move keeps the date."""
        update = "UPDATE messages SET received = ?2 WHERE key = ?1 AND received < ?2 AND size = ?3"
        return self._run(update, (key, received, size)).rowcount > 0

    def set_status(self, key: bytes, status: Status) -> None:
        row = (status, status in LESSONS, key)
        self._run("UPDATE messages SET status = ?, owed = ? WHERE key = ?", row)

    def mark_taught(self, key: bytes) -> None:
        self._run("UPDATE messages SET owed = 0 WHERE key = ?", (key,))

    def owe_everything(self) -> None:
        for status in LESSONS:
            self._run("UPDATE messages SET owed = 1 WHERE status = ?", (status,))
