"""What the store asks of a database, and the tables that it keeps there."""

from __future__ import annotations

import os
from _thread import RLock

from hamsift.errors import InputError, ModelError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from threading import Event
    from typing import Any

    Statements = Sequence[tuple[str, Sequence[object]]]

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"hams")
POLL_SECONDS = 0.2

# Vectors stand apart from their lessons, so that a refit rewrites small rows only.
TABLES = {
    "state": "format INTEGER NOT NULL, scheme INTEGER NOT NULL, data {blob} NOT NULL, "
    "origin BIGINT NOT NULL, stamp BIGINT NOT NULL",
    "lessons": "number {key}, identity {blob} NOT NULL UNIQUE, spam INTEGER NOT NULL, "
    "weight INTEGER NOT NULL, time BIGINT NOT NULL",
    "vectors": "number {key}, vector {blob} NOT NULL",
    "buckets": "bucket {key}, block {blob} NOT NULL",
    "journal": "version {key}, parent BIGINT NOT NULL, block {blob} NOT NULL",
}


def schema(*, key: str, blob: str) -> list[str]:
    """The statements that make the tables, given a dialect's types."""
    return [
        f"CREATE TABLE {name} ({columns.format(key=key, blob=blob)})"
        for name, columns in TABLES.items()
    ]


class Database:
    """One connection, made on first use. Failures are `ModelError`s.

    SQL runs inside a `Transaction`, and takes `?` for a parameter.
    """

    def __init__(self, name: str) -> None:
        self.name = name  # for messages, so without a password
        self.lock = RLock()  # threads take turns, a transaction at a time

    def twin(self) -> Database:
        """Another connection to the same model, where there can be one."""
        raise NotImplementedError

    def exists(self) -> bool:
        raise NotImplementedError

    def create(self, first_rows: Statements) -> None:
        """Make the tables and run these statements, all or nothing, unless a model is there."""
        raise NotImplementedError

    def begin(self, write: bool) -> None:
        """Start a transaction: one that sees a single commit, or the only one that writes.

        A connection that has gone stale is replaced here, and never within a transaction.
        """
        raise NotImplementedError

    def end(self, commit: bool) -> None:
        raise NotImplementedError

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> Iterable[Any]:
        raise NotImplementedError

    def stream(self, sql: str, parameters: Sequence[object] = ()) -> Iterable[Any]:
        """Like `rows`, for more of them than memory should hold."""
        return self.rows(sql, parameters)

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> None:
        for _ in self.rows(sql, parameters):
            pass

    def insert(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        raise NotImplementedError

    def wait_for_change(self, stopping: Event) -> bool:
        """Wait for at most `POLL_SECONDS`, and say whether there may have been a commit."""
        raise NotImplementedError

    def rest(self) -> None:
        """Let go of whatever an idle connection should not hold."""

    def verify(self) -> None:
        """Run the database's own check of its files, if it has one."""

    def close(self) -> None:
        raise NotImplementedError

    def absence(self) -> ModelError:
        return ModelError(f"there is no model at {self.name}; 'hamsift learn' makes one")

    def damage(self, part: str) -> ModelError:
        return ModelError(f"the model {self.name} is damaged: {part}")


class Transaction:
    """Commits if its block ends well, and else rolls back."""

    def __init__(self, database: Database, *, write: bool) -> None:
        self.database = database
        self.write = write

    def __enter__(self) -> None:
        self.database.lock.acquire()
        try:
            self.database.begin(self.write)
        except BaseException as error:
            self.__exit__(type(error))
            raise

    def __exit__(self, error: type[BaseException] | None, *details: object) -> None:
        try:
            self.database.end(commit=error is None)
        finally:
            self.database.lock.release()


def connect(location: str | os.PathLike[str], lock_wait: float) -> Database:
    location = os.fspath(location)
    if location.lstrip().lower().startswith(("postgresql://", "postgres://")):
        from hamsift.store.postgres import PostgreSQL

        return PostgreSQL(location, lock_wait)
    # Taken for a path, a mistyped URL would put its password into the name of a file.
    if (
        "://" in location
        or "password=" in location
        or location.startswith(("postgres:", "postgresql:"))
    ):
        raise InputError("a model is a file, or a URL like postgresql://USER@HOST/DATABASE")
    from hamsift.store.sqlite import SQLite

    return SQLite(location, lock_wait)
