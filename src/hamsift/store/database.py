"""What the store asks of a database."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from hamsift.errors import ModelError
from hamsift.forks import ForkSafe
from hamsift.store.schema import TABLES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from threading import Event
    from typing import Any

Statements = Sequence[tuple[str, Sequence[object]]]

POLL_SECONDS = 0.2


class Claim(ForkSafe):
    """The sole right to refit a model. It ends with its process, and no child inherits it."""

    def release(self) -> None:
        pass


class Database(ForkSafe):
    """One connection, made on first use. Failures are `ModelError`s.

    SQL runs inside a `Transaction`, which threads take turns at. It has `?` for a parameter, and
    names a table as `{lessons}`.
    """

    PREFIX = ""  # of every table's name
    TYPES: dict[int, str]
    folder: str | None = None  # where a large temporary file belongs, if not in the usual place

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name  # for messages, so without a password
        self.is_writing = False
        self.own_tables = {table: self.PREFIX + table for table in TABLES}
        # What the names stand for in this transaction: in an older format, some are queries.
        self.tables = self.own_tables

    def definition(self, table: str) -> str:
        """The statement that makes a table."""
        columns = (f"{name} {self.TYPES[kind]} NOT NULL" for name, kind in TABLES[table].items())
        return f"CREATE TABLE {self.own_tables[table]} ({', '.join(columns)})"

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

    def reweigh(self, weights: Iterator[tuple[int, int]]) -> None:
        """Give each lesson that is still there its weight. They come as rising (number, weight).

        The seal moves by as much as the weight, so a row that was edited stays broken.
        """
        raise NotImplementedError

    def claim_refit(self) -> Claim | None:
        """None, at once, if someone else is refitting the model."""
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

    def damage(self, part: str, remedy: str = "") -> ModelError:
        remedy = remedy or "restore a backup with 'hamsift import --replace'"
        return ModelError(f"the model {self.name} is damaged: {part}; {remedy}")


class Transaction:
    """Commits if its block ends well, and else rolls back."""

    def __init__(self, database: Database, *, write: bool) -> None:
        self.database = database
        self.write = write

    def __enter__(self) -> None:
        database = self.database
        database.lock.acquire()
        try:
            database.is_writing, database.tables = self.write, database.own_tables
            database.begin(self.write)
        except BaseException as error:
            self.__exit__(type(error))
            raise

    def __exit__(self, error: type[BaseException] | None, *details: object) -> None:
        try:
            self.database.end(commit=error is None)
        finally:
            self.database.lock.release()


def among(column: str, values: Sequence[object]) -> str:
    """The condition that a column has one of these values, which are its parameters."""
    return f"{column} IN ({','.join('?' * len(values)) or 'NULL'})"
