"""A model in a PostgreSQL database, which any number of machines read and teach.

Its tables are named `hamsift_…`, in the first schema of the search path. Writers queue for an
advisory lock, and each commit is announced by NOTIFY.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from threading import Event
from typing import Any

from hamsift.errors import InputError, MissingExtraError, ModelError
from hamsift.store import schema, urls
from hamsift.store.database import POLL_SECONDS, Claim, Database, Statements, Transaction
from hamsift.store.schema import APPLICATION_ID, TABLES

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
except ImportError:
    raise MissingExtraError("postgres") from None

ANSWER_SECONDS = 3  # for a server that is well to accept a connection, or begin a transaction
ABANDONED_SECONDS = 300  # until the server takes the lock from a writer that has gone silent
RECHECK_SECONDS = 5  # a pooler or a dropped connection can swallow a notification
FETCH_ROWS = 1000
UPDATE_ROWS = 10_000


class _Connection(psycopg.Connection[Any]):
    """Gives up on a server that hangs. No setting of libpq's does, while its kernel answers."""

    patience: float = ANSWER_SECONDS

    def wait(self, gen: Any, *options: Any, **keywords: Any) -> Any:
        return super().wait(self._impatient(gen), *options, **keywords)

    def _impatient(self, steps: Any) -> Any:
        deadline = time.monotonic() + self.patience
        try:
            wanted = next(steps)
            while (ready := (yield wanted)) or time.monotonic() < deadline:
                if ready:
                    deadline = time.monotonic() + self.patience
                wanted = steps.send(ready)
        except StopIteration as end:
            return end.value
        self.close()
        raise psycopg.OperationalError(f"the server gave no answer in {self.patience:g} seconds")


class PostgreSQL(Database):
    PREFIX = "hamsift_"
    TYPES = {  # noqa: RUF012
        schema.KEY: "bigint PRIMARY KEY",
        schema.INTEGER: "integer",
        schema.BIGINT: "bigint",
        schema.TEXT: "text",
        schema.BYTES: "bytea",
        schema.UNIQUE_BYTES: "bytea UNIQUE",
    }

    def __init__(self, url: str, lock_wait: float) -> None:
        name, secrets = urls.split(url)
        super().__init__(name)
        self._url = url
        self._lock_wait = lock_wait
        self._parameters = _parameters(name, secrets)
        self._connection: _Connection | None = None
        self._recheck_at = 0.0
        self._is_standby = False

    def twin(self) -> PostgreSQL:
        return PostgreSQL(self._url, self._lock_wait)

    def _connect(self) -> _Connection:
        self._connection = _Connection.connect(
            autocommit=True, prepare_threshold=None, **self._parameters
        )
        return self._connection

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except psycopg.errors.UndefinedTable:
            raise self.absence() from None
        except (psycopg.Error, UnicodeError) as error:
            message = isinstance(error, psycopg.Error) and error.diag.message_primary
            reason = " ".join((message or str(error).partition("\n")[0]).split())
            raise ModelError(f"cannot use the model {self.name}: {reason}") from None

    def exists(self) -> bool:
        with Transaction(self, write=False):
            return self._has_tables()

    def _has_tables(self) -> bool:
        query = "SELECT 1 FROM pg_class WHERE relname = '{state}' AND pg_table_is_visible(oid)"
        return bool(self.rows(query))

    def create(self, first_rows: Statements) -> None:
        if self.exists():
            return
        with Transaction(self, write=True):
            if not self._has_tables():
                for table in TABLES:
                    self.execute(self.definition(table))
                for statement, parameters in first_rows:
                    self.execute(statement, parameters)

    def begin(self, write: bool) -> None:
        # A writer must see what was committed while it waited for the lock.
        mode = "READ COMMITTED" if write else "REPEATABLE READ READ ONLY"
        opening = (
            f"BEGIN ISOLATION LEVEL {mode}; "
            f"SET LOCAL lock_timeout = {max(1, int(1000 * self._lock_wait))}"
        )
        with self._explaining():
            connection = self._opened(opening)
            connection.patience = ANSWER_SECONDS + self._lock_wait
            if write:
                connection.execute(
                    f"SET LOCAL idle_in_transaction_session_timeout = '{ABANDONED_SECONDS}s'; "
                    "SELECT set_config('synchronous_commit', 'on', true) "
                    "WHERE current_setting('synchronous_commit') = 'off'; "
                    f"SELECT pg_advisory_xact_lock({APPLICATION_ID})"
                )

    def _opened(self, opening: str) -> _Connection:
        """A connection that has just run `opening`: the last one, if that still works."""
        if connection := self._connection:
            connection.patience = ANSWER_SECONDS
            with suppress(psycopg.Error):
                connection.execute(opening.encode())
                return connection
            self.close()
        connection = self._connect()
        connection.execute(opening.encode())
        return connection

    def end(self, commit: bool) -> None:
        try:
            if commit:
                self._run(b"NOTIFY hamsift; COMMIT" if self.is_writing else b"COMMIT")
        except BaseException:
            self.close()
            raise
        if not commit:
            self.close()  # which rolls back, whatever state the connection is in

    def _run(self, sql: bytes) -> None:
        assert self._connection
        with self._explaining():
            self._connection.execute(sql)

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        assert self._connection
        statement = sql.format_map(self.tables).replace("?", "%s").encode()
        with self._explaining():
            cursor = self._connection.execute(statement, parameters, binary=True)
            return cursor.fetchall() if cursor.description else []

    def stream(self, sql: str, parameters: Sequence[object] = ()) -> Iterator[Any]:
        self.execute(f"DECLARE streamed NO SCROLL CURSOR FOR {sql}", parameters)
        while rows := self.rows(f"FETCH {FETCH_ROWS} FROM streamed"):
            yield from rows
        self.execute("CLOSE streamed")

    def insert(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        assert self._connection
        statement = f"COPY {self.own_tables[table]} FROM STDIN (FORMAT BINARY)".encode()
        with self._explaining(), self._connection.cursor().copy(statement) as copy:
            copy.set_types([self.TYPES[kind].split()[0] for kind in TABLES[table].values()])
            for row in rows:
                copy.write_row(row)

    def reweigh(self, weights: Iterator[tuple[int, int]]) -> None:
        update = (
            "UPDATE {lessons} SET seal = seal + 2 * (new_weight - weight), weight = new_weight "
            "FROM unnest(?::bigint[], ?::integer[]) AS fitted (its_number, new_weight) "
            "WHERE number BETWEEN ? AND ? AND number = its_number AND weight <> new_weight"
        )
        while some := dict(islice(weights, UPDATE_ROWS)):
            self.execute(update, ([*some], [*some.values()], min(some), max(some)))

    def claim_refit(self) -> Claim | None:
        """A lock that lasts for a twin's transaction, which a pooler keeps on one connection."""
        claim = _TransactionClaim(self.twin())
        query = "SELECT pg_try_advisory_xact_lock(?::int, '{state}'::regclass::oid::int)"
        is_ours = False
        try:
            # With no snapshot to keep, it holds up no vacuum.
            with claim.holder._explaining():
                claim.holder._opened("BEGIN ISOLATION LEVEL READ COMMITTED")
            [(is_ours,)] = claim.holder.rows(query, (APPLICATION_ID,))
        finally:
            if not is_ours:
                claim.release()
        return claim if is_ours else None

    def wait_for_change(self, stopping: Event) -> bool:
        """For a twin that does nothing else."""
        try:
            if not self._connection or time.monotonic() > self._recheck_at:
                self._listen()
            elif self._is_standby:
                stopping.wait(POLL_SECONDS)
            else:
                return bool(list(self._connection.notifies(timeout=POLL_SECONDS, stop_after=1)))
        except (psycopg.Error, UnicodeError):
            self.close()
            stopping.wait(POLL_SECONDS)
        return True

    def _listen(self) -> None:
        """A standby cannot, until it is promoted, so its readers poll."""
        connection = self._opened("SELECT")
        [(self._is_standby,)] = connection.execute("SELECT pg_is_in_recovery()")
        if not self._is_standby:
            connection.execute("LISTEN hamsift")
        self._recheck_at = time.monotonic() + RECHECK_SECONDS

    def after_fork_in_child(self) -> None:
        """Drop the parent's connection, whose session a farewell from here would end."""
        if self._connection and not self._connection.closed:
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._connection.fileno(), inheritable=False)
        self.close()

    def close(self) -> None:
        with self.lock:
            if self._connection:
                self._connection.close()
                self._connection = None


class _TransactionClaim(Claim):
    def __init__(self, holder: PostgreSQL) -> None:
        super().__init__()
        self.holder = holder

    def release(self) -> None:
        with suppress(ModelError):
            if self.holder._connection:
                self.holder._run(b"ROLLBACK")  # a mere close would free the lock a moment later
        self.holder.close()


def _parameters(url: str, secrets: dict[str, str]) -> dict[str, Any]:
    defaults = {
        "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", ANSWER_SECONDS),
        "fallback_application_name": "hamsift",
    }
    # Raised out here, the error has no context that could quote a part of a password.
    with suppress(psycopg.Error, UnicodeError):
        return defaults | conninfo_to_dict(psycopg.conninfo.make_conninfo(url, **secrets))
    raise InputError(urls.UNREADABLE)
