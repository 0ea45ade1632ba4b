"""The history file: each verdict of the last days, its reasons, and any later correction.

It is an SQLite file of its own, which no model or export includes. A mail has one row in `mails`,
with what is needed to explain it and to teach it, and one in `verdicts` for each recipient.
Every call opens its own connection, so any thread or process may use a `History`.
"""

from __future__ import annotations

import contextlib
import json
import math
import os
import sqlite3
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hamsift import limits, reasons
from hamsift.engine.review import iso_time
from hamsift.errors import InputError, ModelError
from hamsift.store.lesson import Lesson
from hamsift.verdict import Evidence, Explanation, Verdict, probability

DAY = 24 * 3600
APPLICATION_ID = int.from_bytes(b"hamH")
LOCK_WAIT_SECONDS = 10
REASONS_SHOWN = 6
REJECT_LIMITS = (0.9, 0.99, 0.999, 0.9999)
READ_AT_ONCE = 1000  # so that a slow reader holds no transaction open
DROPPED_AT_ONCE = 200
DUE, SKIPPED, LEARNED = range(3)  # what automatic learning has done with a verdict

SCHEMA = f"""
PRAGMA page_size = 16384;
BEGIN IMMEDIATE;
PRAGMA application_id = {APPLICATION_ID};
CREATE TABLE IF NOT EXISTS mails (
    mail INTEGER PRIMARY KEY AUTOINCREMENT,
    evidence TEXT NOT NULL,         -- JSON: [token, field, contribution] of the strongest tokens
    vector BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS verdicts (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    mail INTEGER NOT NULL,
    time REAL NOT NULL,
    protocol TEXT NOT NULL,
    user TEXT NOT NULL,
    sender TEXT NOT NULL,
    subject TEXT NOT NULL,
    folded_subject TEXT NOT NULL,   -- for searching, as SQLite knows only the case of ASCII
    id BLOB NOT NULL,
    verdict TEXT NOT NULL,
    score REAL NOT NULL,
    rule TEXT,
    taught TEXT,                    -- the label that a person gave it later
    taught_by TEXT,
    settled INTEGER NOT NULL        -- DUE, SKIPPED or LEARNED
);
CREATE INDEX IF NOT EXISTS verdicts_by_id ON verdicts (id);
CREATE INDEX IF NOT EXISTS verdicts_by_time ON verdicts (time);
CREATE INDEX IF NOT EXISTS verdicts_due ON verdicts (time) WHERE NOT settled;
COMMIT;
PRAGMA journal_mode = WAL;
"""

# A mail server knows a user as ann@example.org, and the IMAP server perhaps as ann.
_IS_USER = "(user = :user OR substr(user, 1, length(:user) + 1) = :user || '@')"
_IS_CORRECTED = "coalesce(taught != verdict, 0)"
_CONDITIONS = {
    "since": "time >= :now - :since",
    "user": _IS_USER,
    "sender": "instr(sender, :sender)",
    "subject": "instr(folded_subject, :subject)",
    "search": "(instr(user, :search) OR instr(sender, :search) OR instr(folded_subject, :search))",
    "verdict": "verdict = :verdict",
    "corrected": f"{_IS_CORRECTED} = :corrected",
    "taught": "(taught IS NOT NULL) = :taught",
    "day": "date(time, 'unixepoch', 'localtime') = :day",
    "id": "id = :id",
    "number": "number = :number",
    "before": "number < :before",
}
_COUNTS = """
    count(*) AS verdicts,
    count(*) FILTER (WHERE verdict = 'spam') AS spam,
    count(*) FILTER (WHERE verdict = 'unsure') AS unsure,
    count(*) FILTER (WHERE verdict = 'ham') AS ham,
    count(*) FILTER (WHERE taught != verdict) AS corrected,
    count(*) FILTER (WHERE verdict = 'spam' AND taught = 'ham') AS false_positives,
    count(*) FILTER (WHERE verdict = 'ham' AND taught = 'spam') AS false_negatives
"""


class Judged(NamedTuple):
    """A message and its verdict, as the history keeps them."""

    time: float
    protocol: str
    users: tuple[str, ...]
    sender: str
    subject: str
    id: bytes
    verdict: Verdict
    evidence: list[tuple[str, str, float]]
    vector: bytes
    is_shadow: bool = False  # nobody sees such a verdict, so nobody would correct it


class Taught(NamedTuple):
    """A person has taught a message, or with no label has taken the lesson back."""

    id: bytes
    label: str | None
    by: str
    number: int | None = None  # of the entry that they chose, if they did


class History:
    """The queries take any of these keywords, and give only what matches them all.

    since      seconds before now
    user       a recipient; "ann" matches ann@example.org too
    sender, subject, search     text in the sender, the subject, or either of them or the user
    verdict    "spam", "unsure" or "ham"
    taught     whether a person has taught the message since
    corrected  whether they taught it with another label than its verdict
    day        "2026-06-01", in local time
    id         the message's lesson id
    number, before              one entry's `number`, or those that are older than it
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    # Reading

    def entries(self, *, limit: int | None = None, **only: Any) -> Iterator[dict[str, Any]]:
        """The newest first. With a limit, the last entry's `number` is the next page's `before`."""
        left = sys.maxsize if limit is None else limit
        while most := min(left, READ_AT_ONCE):
            where, values = _where(only)
            query = f"""
                SELECT verdicts.*, evidence FROM verdicts JOIN mails USING (mail)
                WHERE {where} ORDER BY number DESC LIMIT :most"""
            with self.transaction() as database:
                rows = database.execute(query, values | {"most": most}).fetchall()
            yield from map(_entry, rows)
            if len(rows) < most:
                return
            left, only["before"] = left - most, rows[-1]["number"]

    def days(self, **only: Any) -> list[dict[str, Any]]:
        """For each local `day` that had mail, oldest first, the counts that `summary` gives."""
        where, values = _where(only)
        query = f"""
            SELECT date(time, 'unixepoch', 'localtime') AS day, {_COUNTS} FROM verdicts
            WHERE {where} GROUP BY day ORDER BY day"""
        with self.transaction() as database:
            return list(map(dict, database.execute(query, values)))

    def summary(self, **only: Any) -> dict[str, Any]:
        """The verdicts, the corrections, who made them, and what `--reject-above` would refuse."""
        where, values = _where(only)
        matching = f"FROM verdicts WHERE {where}"
        by_teacher = f"""
            SELECT taught_by AS "by", count(*) FILTER (WHERE taught = 'spam') AS spam,
                count(*) FILTER (WHERE taught = 'ham') AS ham
            {matching} AND {_IS_CORRECTED} GROUP BY 1 ORDER BY count(*) DESC, 1"""
        refused = f"""
            SELECT :limit AS probability, count(*) AS refused,
                count(*) FILTER (WHERE taught = 'ham') AS ham
            {matching} AND verdict = 'spam' AND score > :score"""
        cuts = [{"limit": it, "score": math.log(it / (1 - it))} for it in REJECT_LIMITS]
        with self.transaction() as database:
            return dict(database.execute(f"SELECT {_COUNTS} {matching}", values).fetchone()) | {
                "teachers": list(map(dict, database.execute(by_teacher, values))),
                "reject_above": [
                    dict(database.execute(refused, values | cut).fetchone()) for cut in cuts
                ],
            }

    def lesson(self, number: int, spam: bool) -> Lesson:
        """The lesson that an entry's message makes with this label."""
        query = "SELECT id, vector FROM verdicts JOIN mails USING (mail) WHERE number = ?"
        with self.transaction() as database:
            if row := database.execute(query, [number]).fetchone():
                return Lesson(row["id"], spam, row["vector"])
        raise InputError(f"the history has no entry {number}; it may have expired")

    # Writing

    def write(self, events: Iterable[Judged | Taught] = ()) -> None:
        """Add the events, in order, and drop what is too old or too much. Makes a missing file."""
        with self.transaction(write=True) as database:
            for event in events:
                if isinstance(event, Judged):
                    _add(database, event)
                else:
                    _mark(database, event)
            _prune(database)

    @contextlib.contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            if write and not self.path.exists():
                self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
            is_empty = not self.path.stat().st_size
            database = sqlite3.connect(self.path, timeout=LOCK_WAIT_SECONDS, isolation_level=None)
            with contextlib.closing(database):
                if write and is_empty:
                    self.path.chmod(0o600)
                    database.executescript(SCHEMA)
                if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                    raise InputError(f"{self.path} is not a history that 'hamsift serve' wrote")
                database.row_factory = sqlite3.Row
                database.execute("PRAGMA synchronous = NORMAL")
                database.execute("PRAGMA secure_delete = ON")
                database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield database
                database.execute("COMMIT")
        except (OSError, sqlite3.Error) as error:
            reason = getattr(error, "strerror", error)
            raise ModelError(f"cannot use the history {self.path}: {reason}") from error


def _where(only: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    values = {
        name: _folded(value) if isinstance(value, str) else value
        for name, value in only.items()
        if value not in (None, "")
    }
    if "id" in values:
        values["id"] = bytes.fromhex(values["id"])
    conditions = " AND ".join(_CONDITIONS[name] for name in values)
    return conditions or "1", values | {"now": time.time()}


def _entry(row: sqlite3.Row) -> dict[str, Any]:
    verdict = Verdict(row["verdict"], row["score"], row["rule"])
    evidence = [Evidence(*item) for item in json.loads(row["evidence"])]
    strongest = reasons.strongest(Explanation(verdict, 0, evidence, 0), REASONS_SHOWN)
    return {
        "number": row["number"],
        "time": iso_time(int(1000 * row["time"])),
        "protocol": row["protocol"],
        "user": row["user"],
        "sender": row["sender"],
        "subject": row["subject"],
        "id": row["id"].hex(),
        "verdict": row["verdict"],
        "probability": probability(row["score"]),
        "score": row["score"],
        "rule": row["rule"],
        "corrected": None if row["taught"] == row["verdict"] else row["taught"],
        "taught": row["taught"],
        "taught_by": row["taught_by"],
        "reasons": [reason.as_dict() for reason in strongest],
    }


def _add(database: sqlite3.Connection, it: Judged) -> None:
    insert = "INSERT INTO mails (evidence, vector) VALUES (?, ?)"
    mail = database.execute(insert, [json.dumps(it.evidence), it.vector]).lastrowid
    sender, subject, verdict = _folded(it.sender), _stored(it.subject), it.verdict
    for user in map(_folded, it.users):
        if it.protocol == "spamd" and user:
            # A user's own verdict, given at delivery, takes the place of the milter's.
            database.execute(
                f"DELETE FROM verdicts WHERE id = :id AND protocol = 'milter' AND {_IS_USER}",
                {"id": it.id, "user": user},
            )
        database.execute(
            """INSERT INTO verdicts (mail, time, protocol, user, sender, subject, folded_subject,
                id, verdict, score, rule, settled) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            [
                *(mail, it.time, it.protocol, user, sender, subject, subject.casefold()),
                *(it.id, verdict.label, verdict.score, verdict.rule),
                SKIPPED if it.is_shadow else DUE,
            ],
        )


def _mark(database: sqlite3.Connection, it: Taught) -> None:
    """Mark the teacher's own copy of the mail.

    If they received none, mark the copy that they chose and those whose recipients have not spoken.
    """
    query = "SELECT number, user, taught_by FROM verdicts WHERE id = ?"
    copies = database.execute(query, [it.id]).fetchall()
    numbers = [number for number, user, _ in copies if _is_user(user, it.by)] or [
        number for number, user, by in copies if number == it.number or not _is_user(user, by)
    ]
    update = f"""
        UPDATE verdicts SET taught = :label, taught_by = :by, settled = CASE
            WHEN :label IS NULL THEN {SKIPPED} WHEN :label IS taught THEN settled ELSE {DUE} END
        WHERE number = :number"""
    by = _stored(it.by) if it.label and it.by else None
    database.executemany(update, [{"label": it.label, "by": by, "number": n} for n in numbers])


def _is_user(user: str, name: str | None) -> bool:
    """What `_IS_USER` says in SQL."""
    return f"{user}@".startswith(f"{_folded(name)}@") if name else False


def _prune(database: sqlite3.Connection) -> None:
    _drop_before(database, time.time() - limits.HISTORY_DAYS * DAY)
    used_bytes = """SELECT (page_count - freelist_count) * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    oldest = "SELECT max(time) FROM (SELECT time FROM verdicts ORDER BY time LIMIT ?)"
    while database.execute(used_bytes).fetchone()[0] > limits.HISTORY_BYTES:
        if not (last := database.execute(oldest, [DROPPED_AT_ONCE]).fetchone()[0]):
            break
        _drop_before(database, last)


def _drop_before(database: sqlite3.Connection, last: float) -> None:
    old = "FROM verdicts WHERE time <= ?"
    database.execute(f"DELETE FROM mails WHERE mail IN (SELECT mail {old})", [last])
    database.execute(f"DELETE {old}", [last])
    # A mail is left without verdicts when its recipients' own take the place of the milter's.
    first = database.execute("SELECT mail FROM verdicts ORDER BY number LIMIT 1").fetchone()
    database.execute("DELETE FROM mails WHERE mail < ?", [first[0] if first else math.inf])


def _stored(text: str) -> str:
    """Short, and without the undecodable bytes that SQLite would refuse."""
    return text[: limits.HISTORY_TEXT_CHARACTERS].encode(errors="replace").decode()


def _folded(text: str) -> str:
    return _stored(text).casefold()
