"""A model in one SQLite file, in WAL mode so that readers never wait for a writer."""

from __future__ import annotations

import os
import sqlite3
import time
from itertools import chain

from hamsift.errors import ModelError
from hamsift.store.database import APPLICATION_ID, POLL_SECONDS, Database, schema

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from threading import Event
    from typing import Any

    from hamsift.store.database import Statements

MEMORY = ":memory:"
LOG, LOG_INDEX, DRAFT = "-wal", "-shm", "-draft"
PAGE_BYTES = 16 * 1024
LOG_BYTES = 4 * 1024 * 1024  # a short log is reused, which is cheaper than growing it
COARSEST_CLOCK_SECONDS = 3  # two writes this close may leave a file with the same time

# An error that quotes a damaged schema cannot always be decoded.
_FAILURES = OSError, sqlite3.Error, UnicodeDecodeError


class SQLite(Database):
    def __init__(self, name: str, lock_wait: float, path: str = "") -> None:
        super().__init__(name)
        self._path = path or (
            name if name == MEMORY else os.path.realpath(os.path.expanduser(name))
        )
        self._lock_wait = lock_wait
        self._connection: sqlite3.Connection | None = None
        self._file = self._log = self._watched = _NO_FILE  # as they were when last opened
        self._unguarded = False

    def twin(self) -> Database:
        return self if self._path == MEMORY else SQLite(self.name, self._lock_wait, self._path)

    def exists(self) -> bool:
        if self._path == MEMORY:
            return self._connection is not None
        try:
            return os.stat(self._path).st_size > 0 or not os.path.isfile(self._path)
        except FileNotFoundError:
            return False
        except OSError as error:
            raise self._failure(error) from error

    def create(self, first_rows: Statements) -> None:
        try:
            if self._path == MEMORY:
                with self.lock:
                    self._connection = self._connection or self._new_model(MEMORY, first_rows)
            elif not self.exists():
                os.makedirs(os.path.dirname(self._path), 0o700, exist_ok=True)
                self._change_folder(lambda: self._create_file(first_rows))
        except _FAILURES as error:
            raise self._failure(error) from error

    def _change_folder(self, change: Callable[[], None]) -> None:
        """Durably, and one process at a time."""
        import fcntl

        folder = os.open(os.path.dirname(self._path), os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            change()
            os.fsync(folder)
        finally:
            os.close(folder)

    def _create_file(self, first_rows: Statements) -> None:
        """Build the file aside and rename it, so that nobody ever meets half a model."""
        if self.exists():
            return
        # The log of a deleted model would be replayed into the new one.
        self._remove(LOG, LOG_INDEX, DRAFT)
        draft = self._path + DRAFT
        with open(os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600)) as file:
            self._new_model(draft, first_rows).close()
            os.fsync(file.fileno())
        os.replace(draft, self._path)

    def _remove(self, *suffixes: str) -> None:
        for suffix in suffixes:
            if os.path.lexists(self._path + suffix):
                os.remove(self._path + suffix)

    def _new_model(self, path: str, first_rows: Statements) -> sqlite3.Connection:
        connection = self._open(path, "mode=rw")
        for pragma in (f"page_size={PAGE_BYTES}", "synchronous=OFF", "journal_mode=MEMORY"):
            connection.execute(f"PRAGMA {pragma}")
        connection.execute(f"PRAGMA application_id={APPLICATION_ID}")
        for statement in schema(key="INTEGER PRIMARY KEY", blob="BLOB"):
            connection.execute(statement)
        for statement, parameters in first_rows:
            connection.execute(statement, parameters)
        connection.execute("PRAGMA journal_mode=WAL")
        return connection

    def _open(self, path: str, option: str) -> sqlite3.Connection:
        escaped = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
        return sqlite3.connect(
            path if path == MEMORY else f"file://{escaped}?{option}",
            self._lock_wait,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )

    def _connect(self, write: bool) -> None:
        if not self.exists():
            raise self.absence()
        if not os.path.isfile(self._path):
            raise self._foreign()
        writable = all(os.access(it, os.W_OK) for it in (self._path, os.path.dirname(self._path)))
        # One who may only read cannot start a log, or would leave one that locks the owner out.
        # So it reads without locks, and `end` checks that nobody wrote meanwhile.
        self._unguarded = not writable and not os.path.exists(self._path + LOG)
        if self._unguarded and write:
            raise ModelError(f"cannot change the model {self.name}: it or its folder is read-only")
        self._file = _look(self._path)
        connection = self._open(self._path, "immutable=1" if self._unguarded else "mode=rw")
        try:
            if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise self._foreign()
            connection.execute("PRAGMA synchronous=FULL")
            connection.execute(f"PRAGMA wal_autocheckpoint={LOG_BYTES // PAGE_BYTES}")
            connection.execute(f"PRAGMA journal_size_limit={2 * LOG_BYTES}")
        except BaseException:
            connection.close()
            raise
        self._connection, self._log = connection, _look(self._path + LOG)

    def _is_replaced(self) -> bool:
        return self._path != MEMORY and _look(self._path)[0] != self._file[0]

    def _remove_own_log(self) -> None:
        """SQLite leaves the log of a file that has gone, and its successor would replay it."""
        if _look(self._path + LOG)[0] == self._log[0]:
            self._remove(LOG, LOG_INDEX)

    def _foreign(self) -> ModelError:
        return ModelError(f"{self.name} is not a hamsift model")

    def _failure(self, error: Exception) -> ModelError:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
            return self._foreign()
        reason = " ".join(str(getattr(error, "strerror", error)).split())
        return ModelError(f"cannot use the model {self.name}: {reason}")

    def begin(self, write: bool) -> None:
        try:
            if self._connection and self._is_replaced():
                self.close()
            if not self._connection:
                self._connect(write)
        except _FAILURES as error:
            raise self._failure(error) from error
        self.execute("BEGIN IMMEDIATE" if write else "BEGIN")

    def end(self, commit: bool) -> None:
        if self._unguarded and self._connection:
            self.close()
            if _look(self._path) != self._file:
                raise ModelError(f"{self.name} changed while it was being read; try again")
        try:
            if commit and self._connection:
                self.execute("COMMIT")
        finally:
            if self._connection and self._connection.in_transaction:
                self.execute("ROLLBACK")

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[Any]:
        assert self._connection
        try:
            # Not `yield from`, which closes an abandoned cursor after its connection has gone.
            for row in self._connection.execute(sql, parameters):  # noqa: UP028
                yield row
        except _FAILURES as error:
            raise self._failure(error) from error

    def insert(self, table: str, rows: Iterable[Sequence[Any]]) -> None:
        assert self._connection
        remaining = iter(rows)
        if first := next(remaining, None):
            statement = f"INSERT INTO {table} VALUES ({','.join('?' * len(first))})"
            try:
                self._connection.executemany(statement, chain([first], remaining))
            except _FAILURES as error:
                raise self._failure(error) from error

    def wait_for_change(self, stopping: Event) -> bool:
        stopping.wait(POLL_SECONDS)
        before, now = self._watched, _look(self._path)
        is_settled = time.time() - now[1] > COARSEST_CLOCK_SECONDS
        self._watched = now if is_settled else _NO_FILE
        return now != before or now == _NO_FILE or os.path.exists(self._path + LOG)

    def rest(self) -> None:
        """With no connection open the file is the whole model, safe to copy or to replace."""
        if self._path != MEMORY and self.lock.acquire(blocking=False):
            try:
                self.close()
            finally:
                self.lock.release()

    def verify(self) -> None:
        [(finding,)] = self.rows("PRAGMA integrity_check(1)")
        if finding != "ok":
            raise self.damage(" ".join(finding.split()))

    def close(self) -> None:
        with self.lock:
            if not (connection := self._connection):
                return
            try:
                if self._log != _NO_FILE and self._is_replaced():
                    # A model that was only renamed keeps its latest lessons.
                    if _look(self._path + LOG)[0] == self._log[0]:
                        connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
                    self._change_folder(self._remove_own_log)
            except _FAILURES:
                pass  # its folder has gone too
            finally:
                self._connection = None
                connection.close()


_NO_FILE = (0, 0.0)


def _look(path: str) -> tuple[int, float]:
    """Which file is at the path, and when it last changed."""
    try:
        found = os.stat(path)
    except OSError:
        return _NO_FILE
    return found.st_ino, found.st_ctime
