"""The background threads of a long-lived `Filter`: one follows the store, and one refits.

Each has its own connection, so that a lesson waiting for the write lock holds up neither.
"""

from __future__ import annotations

import logging
import threading
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING

from hamsift.errors import HamsiftError, ModelError
from hamsift.store import refitting, tables
from hamsift.store.database import POLL_SECONDS, Database

if TYPE_CHECKING:
    from collections.abc import Iterator

    from hamsift.mirror import Mirror

log = logging.getLogger("hamsift")


class Watcher:
    def __init__(self, database: Database, mirror: Mirror) -> None:
        self._database = database
        self._mirror = mirror
        mirror.database = database.twin()
        self._stopping = threading.Event()
        self._chores: SimpleQueue[bool] = SimpleQueue()
        self._threads = [
            threading.Thread(target=work, name="hamsift", daemon=True)
            for work in (self._follow, self._refit)
        ]
        for thread in self._threads:
            thread.start()

    def ask_for_refit(self) -> None:
        """If one is due."""
        if self._chores.empty():
            self._chores.put(True)

    def catch_up(self) -> None:
        """Let the very next verdict show a change. If that fails, the follower will say why."""
        with suppress(ModelError):
            self._mirror.scorer()

    def stop(self) -> None:
        """A refit that has been asked for is finished first."""
        self._stopping.set()
        self._chores.put(False)
        for thread in self._threads:
            thread.join()
        self._mirror.database.close()
        self._mirror.database = self._database

    @contextmanager
    def _twin(self) -> Iterator[Database]:
        twin = self._database.twin()
        try:
            yield twin
        finally:
            if twin is not self._database:
                twin.close()

    def _follow(self) -> None:
        failing = False
        with self._twin() as listener:
            while not self._stopping.is_set():
                if failing:
                    self._stopping.wait(POLL_SECONDS)
                changed = failing or listener.wait_for_change(self._stopping)
                self._database.rest()
                if changed:
                    failing = not self._refresh(quietly=failing)
                self._mirror.database.rest()

    def _refresh(self, *, quietly: bool) -> bool:
        try:
            self._mirror.scorer()
        except Exception as error:  # even after a bug or a want of memory, it must try again
            if not quietly:
                _complain(error, "verdicts go on from memory")
            return False
        if quietly:
            log.warning("the model can be read again")
        return True

    def _refit(self) -> None:
        while self._chores.get():
            try:
                if refitting.is_due(tables.peek(self._mirror.database)):
                    with self._twin() as database:
                        refitting.refit(database)
            except Exception as error:
                _complain(error, "the refit waits for the next lesson")


def _complain(error: Exception, outcome: str) -> None:
    log.warning("%s; %s", error if isinstance(error, HamsiftError) else repr(error), outcome)
