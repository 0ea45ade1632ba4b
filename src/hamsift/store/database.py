"""What the store asks of a database, and the tables that it keeps there."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

FORMAT = 1

# Vectors stand apart from their lessons, so that a refit rewrites small rows only.
SCHEMA = (
    "CREATE TABLE state (format INTEGER NOT NULL, scheme INTEGER NOT NULL, data {blob} NOT NULL)",
    """CREATE TABLE lessons (number {key}, identity {blob} NOT NULL UNIQUE,
        spam INTEGER NOT NULL, weight INTEGER NOT NULL, time BIGINT NOT NULL)""",
    "CREATE TABLE vectors (number {key}, vector {blob} NOT NULL)",
    "CREATE TABLE buckets (bucket {key}, block {blob} NOT NULL)",
    "CREATE TABLE journal (version {key}, block {blob} NOT NULL)",
)


class Database:
    """One connection, made on first use, for one thread at a time. Failures are `ModelError`s."""

    name: str  # for messages, so without a password

    def exists(self) -> bool:
        raise NotImplementedError

    def create(self, first_rows: Sequence[tuple[str, Sequence[object]]]) -> None:
        """Make the tables and run these statements, all or nothing, unless a model is there."""
        raise NotImplementedError

    def begin(self, write: bool) -> None:
        """Start a transaction: one that sees a single commit, or the only one that writes."""
        raise NotImplementedError

    def end(self, commit: bool) -> None:
        raise NotImplementedError

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> None:
        raise NotImplementedError

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        raise NotImplementedError

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> Iterable[Any]:
        """The rows of a query, streamed."""
        raise NotImplementedError

    def verify(self) -> None:
        """Run the database's own check of its files, if it has one."""

    def close(self) -> None:
        raise NotImplementedError


class Transaction:
    """Commits if its block ends well, and else rolls back."""

    def __init__(self, database: Database, *, write: bool) -> None:
        self.database = database
        self.write = write

    def __enter__(self) -> None:
        self.database.begin(self.write)

    def __exit__(self, error: type[BaseException] | None, *details: object) -> None:
        self.database.end(commit=error is None)


def connect(location: str | os.PathLike[str], lock_wait: float) -> Database:
    from hamsift.store.sqlite import SQLite

    return SQLite(os.fspath(location), lock_wait)
