"""A model in one SQLite file, in WAL mode so that readers never wait for a writer."""

from __future__ import annotations

import os
import sqlite3

from hamsift.errors import ModelError
from hamsift.store.database import SCHEMA, Database

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any

MEMORY = ":memory:"
APPLICATION_ID = int.from_bytes(b"hams")


class SQLite(Database):
    def __init__(self, path: str, lock_wait: float) -> None:
        self.name = path
        self._path = path if path == MEMORY else os.path.realpath(os.path.expanduser(path))
        self._lock_wait = lock_wait
        self._connection: sqlite3.Connection | None = None

    def exists(self) -> bool:
        if self._connection or self._path == MEMORY:
            return self._connection is not None
        try:
            return os.stat(self._path).st_size > 0 or not os.path.isfile(self._path)
        except FileNotFoundError:
            return False
        except OSError as error:
            raise self._failure(error) from error

    def create(self, first_rows: Sequence[tuple[str, Sequence[object]]]) -> None:
        if self.exists():
            return
        try:
            if self._path == MEMORY:
                self._connection = self._new_model(MEMORY, first_rows)
            else:
                self._create_file(first_rows)
        except (OSError, sqlite3.Error) as error:
            raise self._failure(error) from error

    def _create_file(self, first_rows: Sequence[tuple[str, Sequence[object]]]) -> None:
        """Build the file aside and rename it, so that nobody ever meets half a model."""
        import fcntl

        os.makedirs(os.path.dirname(self._path), 0o700, exist_ok=True)
        folder = os.open(os.path.dirname(self._path), os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            if self.exists():
                return
            # The log of a deleted model would be replayed into the new one.
            for suffix in ("-wal", "-shm", "-draft"):
                if os.path.lexists(self._path + suffix):
                    os.remove(self._path + suffix)
            draft = self._path + "-draft"
            with open(os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600)) as file:
                self._new_model(draft, first_rows).close()
                os.fsync(file.fileno())
            os.replace(draft, self._path)
            os.fsync(folder)
        finally:
            os.close(folder)

    def _new_model(
        self, path: str, first_rows: Sequence[tuple[str, Sequence[object]]]
    ) -> sqlite3.Connection:
        connection = self._open(path)
        for pragma in ("page_size=16384", "synchronous=OFF", "journal_mode=MEMORY"):
            connection.execute(f"PRAGMA {pragma}")
        connection.execute(f"PRAGMA application_id={APPLICATION_ID}")
        for statement in SCHEMA:
            connection.execute(statement.format(key="INTEGER PRIMARY KEY", blob="BLOB"))
        for statement, parameters in first_rows:
            connection.execute(statement, parameters)
        connection.execute("PRAGMA journal_mode=WAL")
        return connection

    def _open(self, path: str) -> sqlite3.Connection:
        return sqlite3.connect(path, self._lock_wait, isolation_level=None, check_same_thread=False)

    def _connected(self) -> sqlite3.Connection:
        if self._connection is None:
            if not self.exists():
                raise ModelError(f"there is no model at {self.name}; 'hamsift learn' makes one")
            connection = self._open(self._path)
            try:
                if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                    raise ModelError(f"{self.name} is not a hamsift model")
                connection.execute("PRAGMA synchronous=FULL")
                connection.execute(f"PRAGMA journal_size_limit={4 << 20}")
            except BaseException:
                connection.close()
                raise
            self._connection = connection
        return self._connection

    def _failure(self, error: Exception) -> ModelError:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
            return ModelError(f"{self.name} is not a hamsift model")
        return ModelError(f"cannot use the model {self.name}: {getattr(error, 'strerror', error)}")

    def begin(self, write: bool) -> None:
        self.execute("BEGIN IMMEDIATE" if write else "BEGIN")

    def end(self, commit: bool) -> None:
        try:
            if commit:
                self.execute("COMMIT")
        finally:
            if self._connection and self._connection.in_transaction:
                self.execute("ROLLBACK")

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> None:
        for _ in self.rows(sql, parameters):
            pass

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        try:
            self._connected().executemany(sql, rows)
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[Any]:
        try:
            yield from self._connected().execute(sql, parameters)
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def verify(self) -> None:
        [(finding,)] = self.rows("PRAGMA integrity_check(1)")
        if finding != "ok":
            raise ModelError(f"{self.name} is damaged: {' '.join(finding.split())}")

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None
