"""Find, lock and upgrade the SQLite file that holds one account's state for one model."""

import fcntl
import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import platformdirs

from hamsift.errors import HamsiftError
from hamsift.imap.account import Account

_FORMAT_1 = """
CREATE TABLE account (first_run_ended REAL);
INSERT INTO account VALUES (NULL);
CREATE TABLE folders (folder TEXT PRIMARY KEY, validity INTEGER NOT NULL, junk INTEGER NOT NULL);
CREATE TABLE junk_validities (validity INTEGER PRIMARY KEY);
-- `owed` is set while the status calls for a lesson that the model may not have had.
CREATE TABLE messages (
    key BLOB PRIMARY KEY, status TEXT NOT NULL, owed INTEGER NOT NULL, received REAL NOT NULL,
    size INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX owed_messages ON messages (owed) WHERE owed;
-- `uid` is NULL while a renumbered folder is read again, and `key` for mail that is no lesson.
CREATE TABLE copies (
    folder TEXT NOT NULL, uid INTEGER, key BLOB, task TEXT, noticed REAL NOT NULL,
    UNIQUE (folder, uid)
);
CREATE INDEX copies_by_key ON copies (key, folder, uid);
CREATE INDEX copies_by_task ON copies (task) WHERE task IS NOT NULL;
"""
_FORMAT_2 = """
-- Mail that was received after `new_since` is judged. It is NULL until the first run has ended.
ALTER TABLE account RENAME first_run_ended TO new_since;
-- When the folders were first listed.
ALTER TABLE account ADD listed REAL;
UPDATE account SET new_since = new_since - 24 * 60 * 60, listed = new_since;

-- Messages that are yet to be downloaded. `old` ones were there at the first look.
CREATE TABLE backlog (
    folder TEXT NOT NULL, uid INTEGER NOT NULL, junk INTEGER NOT NULL, old INTEGER NOT NULL,
    noticed REAL NOT NULL, received REAL, size INTEGER, PRIMARY KEY (folder, uid)
) WITHOUT ROWID;
CREATE INDEX newest_first ON backlog (junk, old, received DESC, uid DESC);
CREATE INDEX undated ON backlog (folder) WHERE received IS NULL;
CREATE TABLE downloads (hour INTEGER PRIMARY KEY, bytes INTEGER NOT NULL);

-- Every name and UIDVALIDITY that Junk, Trash, Sent and the like have had.
CREATE TABLE special_folders (
    folder TEXT, validity INTEGER NOT NULL, present INTEGER NOT NULL, UNIQUE (folder, validity)
);
INSERT INTO special_folders SELECT folder, validity, 0 FROM folders WHERE junk;
INSERT INTO special_folders SELECT NULL, validity, 0 FROM junk_validities;
DROP TABLE junk_validities;

-- When Junk was last found to have lost a copy.
ALTER TABLE messages ADD left_junk REAL NOT NULL DEFAULT 0;

-- Whether the copy's $Junk or $NotJunk disagrees with its folder. Format 1 ignored marks, and
-- one that is left over from before a move must not look new.
ALTER TABLE copies ADD marked INTEGER NOT NULL DEFAULT 0;
UPDATE copies SET marked = 1 WHERE key IN (
    SELECT key FROM messages JOIN folders ON folders.folder = copies.folder
    WHERE messages.key = copies.key AND junk != (status = 'rescued')
);
CREATE INDEX marked_copies ON copies (folder, uid) WHERE marked;
"""
# Each script leads from one format to the next, and a new file goes through them all.
_UPGRADES = [_FORMAT_1, _FORMAT_2]


@contextmanager
def open_database(account: Account, model: str, *, dry_run: bool) -> Iterator[sqlite3.Connection]:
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
            if version > len(_UPGRADES):
                raise HamsiftError(f"{path} is from a newer hamsift: upgrade this one")
            if steps := "".join(_UPGRADES[version:]):
                stamp = f"PRAGMA user_version = {len(_UPGRADES)}"
                database.executescript(f"BEGIN; {steps} {stamp}; COMMIT;")
            yield database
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
