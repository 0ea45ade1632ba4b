"""The background threads of a long-lived `Filter`: one follows the store, and one refits."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable

from hamsift.errors import ModelError

POLL_SECONDS = 0.2

log = logging.getLogger("hamsift")


class Watcher:
    def __init__(self, refresh: Callable[[], object], refit_if_due: Callable[[], None]) -> None:
        self._stopping = threading.Event()
        self._refit_wanted = threading.Event()
        self._threads = [
            threading.Thread(target=self._follow, args=[refresh], daemon=True),
            threading.Thread(target=self._refit, args=[refit_if_due], daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def ask_for_refit(self) -> None:
        self._refit_wanted.set()

    def stop(self) -> None:
        self._stopping.set()
        self._refit_wanted.set()
        for thread in self._threads:
            thread.join()

    def _follow(self, refresh: Callable[[], object]) -> None:
        failing = False
        while not self._stopping.wait(POLL_SECONDS):
            try:
                refresh()
            except ModelError as error:
                if not failing:
                    log.warning("%s; verdicts go on from memory", error)
                failing = True
            else:
                if failing:
                    log.warning("the model can be read again")
                failing = False

    def _refit(self, refit_if_due: Callable[[], None]) -> None:
        while self._refit_wanted.wait() and not self._stopping.is_set():
            self._refit_wanted.clear()
            try:
                refit_if_due()
            except ModelError as error:
                log.warning("%s; the refit waits for the next lesson", error)
