"""Stay connected, and survey the account and move its spam whenever something changes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic, sleep

from hamsift.errors import HamsiftError
from hamsift.filter import Filter
from hamsift.imap.account import Account
from hamsift.imap.connection import LoginRefusedError, connect
from hamsift.imap.mailbox import FETCH_TRIES, Mailbox
from hamsift.imap.mover import Mover
from hamsift.imap.report import Report
from hamsift.imap.rules import Task
from hamsift.imap.state import State
from hamsift.imap.survey import Survey

# IDLE watches the inbox alone, so Junk and the other folders are looked at by the clock.
JUNK_SECONDS = 15
MID_RESCUE_SECONDS = 2
THOROUGH_SECONDS = 15 * 60
LONGEST_PAUSE_SECONDS = 5 * 60
RETRIES_OF_ONE_RUN = 3
# With more than so many, the fault is the server's and not the messages'.
UNREADABLE_MESSAGES = 20


@dataclass
class Daemon:
    account: Account
    secret: Callable[[], str]
    model: Filter
    state: State
    report: Report
    junk_name: str | None = None
    xoauth2: bool = False
    once: bool = False
    dry_run: bool = False

    def run(self) -> None:
        """A failure to start is an error. After that, only a refused login ends the daemon."""
        self._started = False
        self._failures = 0
        self._failed_fetches: Counter[tuple[str, int]] = Counter()
        self._reteach_new_model()
        while True:
            unreadable = self._unreadable()
            try:
                with connect(self.account, self.secret(), self.xoauth2) as client:
                    self._filter(Mailbox(client, self._failed_fetches))
                return
            except HamsiftError as error:
                self.state.rollback()
                if unreadable < self._unreadable() <= UNREADABLE_MESSAGES:
                    self._failures = 0  # To have found the message at fault is progress.
                out_of_tries = self.once and self._failures == RETRIES_OF_ONE_RUN
                if not self._started or out_of_tries or isinstance(error, LoginRefusedError):
                    raise
                pause = min(2**self._failures, LONGEST_PAUSE_SECONDS)
                self._failures += 1
                self.report.reconnecting(str(error), pause)
                sleep(pause)

    def _unreadable(self) -> int:
        return sum(count >= FETCH_TRIES for count in self._failed_fetches.values())

    def _reteach_new_model(self) -> None:
        """A model that was deleted, or that lives in memory, has none of the earlier lessons."""
        if not any(self.model.lessons):
            self.state.owe_everything()
            self.state.commit()

    def _filter(self, mailbox: Mailbox) -> None:
        mover = Mover(mailbox, self.state, self.model, self.report, self.dry_run)
        thorough, thorough_at = True, monotonic() + THOROUGH_SECONDS
        while True:
            if monotonic() > thorough_at:
                thorough, thorough_at = True, monotonic() + THOROUGH_SECONDS
                self._failed_fetches.clear()
            folders = mailbox.folders(self.junk_name)
            self._started = True
            Survey(mailbox, folders, self.state, self.model, self.report).run(thorough=thorough)
            thorough = False
            if mover.run(folders.junk[0]):
                continue  # Note the new copies in Junk now, before the user can move them.
            if self.once:
                return
            self._failures = 0
            mailbox.wait(MID_RESCUE_SECONDS if self.state.with_task(Task.RESCUE) else JUNK_SECONDS)
