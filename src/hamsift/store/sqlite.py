"""A model in one SQLite file, in WAL mode so that readers never wait for a writer."""

from __future__ import annotations

import _sqlite3 as sqlite3  # the package adds only dates, and 4% to `hamsift filter`
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from hamsift.errors import ModelError
from hamsift.store import schema
from hamsift.store.database import POLL_SECONDS, Claim, Database, Statements
from hamsift.store.schema import APPLICATION_ID, TABLES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from threading import Event
    from typing import Any

MEMORY = ":memory:"
LOG, LOG_INDEX, DRAFT, REFIT = "-wal", "-shm", "-draft", "-refit"
PAGE_BYTES = 16 * 1024
# Most connections read each page once, and fresh memory for it costs more than reading it.
READERS_CACHE_PAGES, WRITERS_CACHE_PAGES = 8, 128
LOG_BYTES = 4 * 1024 * 1024  # a short log is reused, which is cheaper than growing it
CHECKPOINT_WAIT_SECONDS = 0.05  # after that, it is left to the writer that is in the way
COARSEST_CLOCK_SECONDS = 3  # two writes this close may leave a file with the same time

PRAGMAS = (
    "synchronous=FULL",
    "fullfsync=ON",  # on macOS a plain sync leaves the data in the drive's cache
    "secure_delete=ON",  # a forgotten lesson is overwritten
    "wal_autocheckpoint=0",  # see `_checkpoint`
    f"journal_size_limit={LOG_BYTES}",
    f"cache_size={READERS_CACHE_PAGES}",
)

# An error that quotes a damaged schema cannot always be decoded.
_FAILURES = OSError, sqlite3.Error, UnicodeDecodeError


class SQLite(Database):
    TYPES = {  # noqa: RUF012
        schema.KEY: "INTEGER PRIMARY KEY",
        schema.INTEGER: "INTEGER",
        schema.BIGINT: "INTEGER",
        schema.TEXT: "TEXT",
        schema.BYTES: "BLOB",
        schema.UNIQUE_BYTES: "BLOB UNIQUE",
    }

    def __init__(self, name: str, lock_wait: float, path: str = "") -> None:
        super().__init__(name)
        self._path = path or (
            name if name == MEMORY else os.path.realpath(os.path.expanduser(name))
        )
        self.folder = os.path.dirname(self._path) or None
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
            with self.lock:
                if self._path == MEMORY:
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
        connection = _open(path, "mode=rw", self._lock_wait)
        for pragma in (f"page_size={PAGE_BYTES}", "synchronous=OFF", "journal_mode=MEMORY"):
            connection.execute(f"PRAGMA {pragma}")
        connection.execute(f"PRAGMA application_id={APPLICATION_ID}")
        for table in TABLES:
            connection.execute(self.definition(table))
        for statement, parameters in first_rows:
            connection.execute(statement.format_map(self.own_tables), parameters)
        connection.execute("PRAGMA journal_mode=WAL")
        return connection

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
        mode = "immutable=1" if self._unguarded else "mode=rw"
        connection = _open(self._path, mode, self._lock_wait)
        try:
            if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise self._foreign()
            for pragma in PRAGMAS:
                connection.execute(f"PRAGMA {pragma}")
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

    def _is_forbidden(self) -> bool:
        return os.path.exists(self._path) and not os.access(self._path, os.R_OK)

    def _foreign(self) -> ModelError:
        return ModelError(f"{self.name} is not a hamsift model")

    def _failure(self, error: Exception) -> ModelError:
        code = getattr(error, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_NOTADB:
            return self._foreign()
        reason = " ".join(str(getattr(error, "strerror", error)).split())
        if code == sqlite3.SQLITE_CANTOPEN and self._is_forbidden():
            reason = "Permission denied"  # SQLite does not say why
        return ModelError(f"cannot use the model {self.name}: {reason}")

    def begin(self, write: bool) -> None:
        try:
            if self._connection and self._is_replaced():
                self.close()
            if not self._connection:
                self._connect(write)
        except _FAILURES as error:
            raise self._failure(error) from error
        if write:
            self.execute(f"PRAGMA cache_size={WRITERS_CACHE_PAGES}")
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
        if commit and self.is_writing and self._path != MEMORY:
            self._checkpoint()

    def _checkpoint(self) -> None:
        """Move a long log into the file, while a second connection keeps all writers out.

        Before SQLite 3.51.3, a checkpoint that starts just as another connection's commit resets
        the log can corrupt the file. SQLite's own checkpoints after a commit take no such care.
        """
        assert self._connection
        try:
            if os.path.getsize(self._path + LOG) > LOG_BYTES and not self._is_replaced():
                guard = _open(self._path, "mode=rw", CHECKPOINT_WAIT_SECONDS)
                try:
                    guard.execute("BEGIN IMMEDIATE")
                    self._connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
                finally:
                    guard.close()
        except _FAILURES:
            pass  # the commit is safe in the log

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[Any]:
        assert self._connection
        sql = sql.format_map(self.tables)
        try:
            # Not `yield from`, which closes an abandoned cursor after its connection has gone.
            for row in self._connection.execute(sql, parameters):  # noqa: UP028
                yield row
        except _FAILURES as error:
            raise self._failure(error) from error

    def insert(self, table: str, rows: Iterable[Sequence[Any]]) -> None:
        self._for_each(f"INSERT INTO {table} VALUES ({','.join('?' * len(TABLES[table]))})", rows)

    def reweigh(self, weights: Iterator[tuple[int, int]]) -> None:
        self._for_each(
            "UPDATE lessons SET seal = seal + 2 * (? - weight), weight = ? "
            "WHERE number = ? AND weight <> ?",
            ((weight, weight, number, weight) for number, weight in weights),
        )

    def _for_each(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        assert self._connection
        try:
            self._connection.executemany(statement, rows)
        except _FAILURES as error:
            raise self._failure(error) from error

    def claim_refit(self) -> Claim | None:
        if self._path == MEMORY:
            return Claim()
        try:
            return _FileClaim(self._path + REFIT)
        except BlockingIOError:
            return None
        except OSError:
            return Claim()  # two refits at once are only a waste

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

    def before_fork(self) -> None:
        """While a connection is open, SQLite believes in a child that it holds the parent's locks.

        That goes for the child's new connections too, whose commits others would then delete.
        """
        if not (self._connection and self._connection.in_transaction):
            self.rest()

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


class _FileClaim(Claim):
    """A lock on an empty file beside the model. Making one raises if another has it."""

    def __init__(self, path: str) -> None:
        import fcntl

        self._path, self._file = path, -1
        super().__init__()
        with self.lock:
            self._file = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o644)
            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                self._close()
                raise

    def _close(self) -> None:
        if self._file >= 0:
            os.close(self._file)
            self._file = -1

    def after_fork_in_child(self) -> None:
        self._close()

    def release(self) -> None:
        with self.lock:
            try:
                if self._file >= 0:
                    os.remove(self._path)
            except OSError:
                pass  # an unlocked file claims nothing
            self._close()


def _open(path: str, option: str, lock_wait: float) -> sqlite3.Connection:
    escaped = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    return sqlite3.connect(
        path if path == MEMORY else f"file://{escaped}?{option}",
        timeout=lock_wait,
        isolation_level=None,
        check_same_thread=False,
        uri=True,
    )


_NO_FILE = (0, 0.0)


def _look(path: str) -> tuple[int, float]:
    """Which file is at the path, and when it last changed."""
    try:
        found = os.stat(path)
    except OSError:
        return _NO_FILE
    return found.st_ino, found.st_ctime
