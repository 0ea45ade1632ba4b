"""The background threads of a long-lived `Filter`: one follows the store, and one refits.

Each has its own connection, so that a lesson waiting for the write lock holds up neither.
"""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue

from hamsift.errors import HamsiftError, ModelError
from hamsift.forks import ForkSafe
from hamsift.store.database import POLL_SECONDS, Database

log = logging.getLogger("hamsift")


class Watcher(ForkSafe):
    """`refresh` reads through `reader`, and `chores` through the connection that it is given."""

    def __init__(
        self,
        writer: Database,
        reader: Database,
        refresh: Callable[[], object],
        chores: Callable[[Database], None],
    ) -> None:
        self._writer, self._reader = writer, reader
        self._refresh, self._work = refresh, chores
        self._threads: list[threading.Thread] = []
        super().__init__()
        self._start()

    def _start(self) -> None:
        self._stopping = threading.Event()
        self._chores: SimpleQueue[bool] = SimpleQueue()
        self._threads = [
            threading.Thread(target=work, name="hamsift", daemon=True)
            for work in (self._follow, self._do_chores)
        ]
        for thread in self._threads:
            thread.start()

    def after_fork_in_child(self) -> None:
        self._threads = []

    def revive(self) -> None:
        """Threads do not survive a fork. A child that uses the model starts its own."""
        if not self._threads:
            with self.lock:
                if not self._threads:
                    self.catch_up()
                    self._start()

    def ask_for_chores(self) -> None:
        """Such as a refit, if one is due."""
        self.revive()
        if self._chores.empty():
            self._chores.put(True)

    def catch_up(self) -> None:
        """Let the very next verdict show a change. If that fails, the follower will say why."""
        with suppress(ModelError):
            self._refresh()

    def stop(self) -> None:
        """A refit that has been asked for is finished first."""
        if self._threads:
            self._stopping.set()
            self._chores.put(False)
        for thread in self._threads:
            thread.join()

    @contextmanager
    def _twin(self) -> Iterator[Database]:
        twin = self._writer.twin()
        try:
            yield twin
        finally:
            if twin is not self._writer:
                twin.close()

    def _follow(self) -> None:
        failing = False
        with self._twin() as listener:
            while not self._stopping.is_set():
                if failing:
                    self._stopping.wait(POLL_SECONDS)
                changed = failing or listener.wait_for_change(self._stopping)
                self._writer.rest()
                if changed:
                    failing = not self._try_refresh(quietly=failing)
                self._reader.rest()

    def _try_refresh(self, *, quietly: bool) -> bool:
        try:
            self._refresh()
        except Exception as error:  # even after a bug or a want of memory, it must try again
            if not quietly:
                _complain(error, "verdicts go on from memory")
            return False
        if quietly:
            log.warning("the model can be read again")
        return True

    def _do_chores(self) -> None:
        while self._chores.get():
            try:
                with self._twin() as database:
                    self._work(database)
            except Exception as error:
                _complain(error, "the lessons will be weighed again after the next one")


def _complain(error: Exception, outcome: str) -> None:
    log.warning("%s; %s", error if isinstance(error, HamsiftError) else repr(error), outcome)
