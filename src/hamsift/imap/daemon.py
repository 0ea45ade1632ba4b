"""Stay connected, and survey the account and move its spam whenever something changes."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from time import monotonic, sleep

from hamsift.errors import HamsiftError
from hamsift.filter import Filter
from hamsift.imap import budget
from hamsift.imap.account import Account
from hamsift.imap.connection import LoginRefusedError, ThrottledError, connect
from hamsift.imap.mailbox import FETCH_TRIES, Mailbox
from hamsift.imap.mover import Mover
from hamsift.imap.reader import Reader
from hamsift.imap.report import Report
from hamsift.imap.rules import Task
from hamsift.imap.state import State
from hamsift.imap.survey import Survey
from hamsift.imap.teacher import Teacher

# IDLE watches the inbox alone, so Junk and the other folders are looked at by the clock.
JUNK_SECONDS = 15
MID_RESCUE_SECONDS = 2
THOROUGH_SECONDS = 15 * 60
# The first pause after a failure, which then doubles, and the longest.
PAUSE_SECONDS = (1, 5 * 60)
THROTTLED_PAUSE_SECONDS = (5, 30 * 60)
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
    daily_megabytes: int = budget.DAILY_MEGABYTES
    xoauth2: bool = False
    once: bool = False
    dry_run: bool = False

    def run(self) -> None:
        """A failure to start is an error, but for throttling. Then only a refused login ends it."""
        self._started = False
        self._failures = 0
        self._failed_fetches: Counter[tuple[str, int]] = Counter()
        self._teacher = Teacher(self.model, self.account, self.state, self.report)
        self._is_first_run = self.state.in_first_run()
        self._told_of_limit = False
        self._reteach_new_model()
        while True:
            unreadable = self._unreadable()
            try:
                with connect(self.account, self.secret(), self.xoauth2) as client:
                    self._filter(Mailbox(client, self._failed_fetches, self.state.note_download))
                return
            except HamsiftError as error:
                self._teacher.abandon()
                if unreadable < self._unreadable() <= UNREADABLE_MESSAGES:
                    self._failures = 0  # To have found the message at fault is progress.
                if self._is_final(error):
                    raise
                pause = _pause_after(error, self._failures)
                self._failures += 1
                self.report.reconnecting(str(error), pause)
                sleep(pause)

    def _unreadable(self) -> int:
        return sum(count >= FETCH_TRIES for count in self._failed_fetches.values())

    def _is_final(self, error: HamsiftError) -> bool:
        if isinstance(error, LoginRefusedError):
            return True
        if self.once:
            return not self._started or self._failures == RETRIES_OF_ONE_RUN
        return not (self._started or isinstance(error, ThrottledError))

    def _reteach_new_model(self) -> None:
        """A model that was deleted, or that lives in memory, has none of the earlier lessons."""
        if not any(self.model.lessons):
            self.state.owe_everything()
            self.state.commit()

    def _filter(self, mailbox: Mailbox) -> None:
        state, report, dry_run = self.state, self.report, self.dry_run
        daily_bytes = self.daily_megabytes * budget.MEGABYTE
        reader = Reader(mailbox, state, self._teacher, report, daily_bytes, dry_run)
        mover = Mover(mailbox, state, self.model, self.account.user, report, dry_run)
        thorough, thorough_at = True, monotonic() + THOROUGH_SECONDS
        while True:
            if monotonic() > thorough_at:
                thorough, thorough_at = True, monotonic() + THOROUGH_SECONDS
                self._failed_fetches.clear()
            folders = mailbox.folders(self.junk_name)
            self._started = True
            Survey(mailbox, folders, state, self._teacher, report).run(thorough=thorough)
            caught_up = reader.catch_up(folders, thorough=thorough)
            thorough = False
            self._finish_first_run(reader)
            older_mail = reader.next_round()
            if not older_mail:
                self._announce(reader, caught_up)
            # A message whose copy in Junk has not been read may be one that the user rescued.
            if caught_up and mover.run(folders.junk[0]):
                continue  # Note the new copies in Junk now, before the user can move them.
            reader.read(older_mail)
            self._failures = 0
            if older_mail:
                continue
            if self.once:
                return
            mailbox.wait(MID_RESCUE_SECONDS if state.with_task(Task.RESCUE) else JUNK_SECONDS)

    def _finish_first_run(self, reader: Reader) -> None:
        """Learn enough to start filtering."""
        if self.state.in_first_run():
            while older_mail := reader.next_round():
                reader.read(older_mail)
            self.model.refit()  # It was taught all the spam, and then all the ham.
            self.state.end_first_run()
            self.state.commit()

    def _announce(self, reader: Reader, caught_up: bool) -> None:
        """Tell what was learned, and what the download limit has put off."""
        learned = self._teacher.learned
        has_news = self._is_first_run or bool(learned)
        if has_news:
            self.report.learned(learned, self._is_first_run)
        held_up = not (caught_up or self._told_of_limit)
        if (has_news or held_up) and (waiting := reader.postponed()):
            self.report.postponed(waiting)
        learned.clear()
        self._is_first_run, self._told_of_limit = False, not caught_up


def _pause_after(error: HamsiftError, failures: int) -> int:
    if isinstance(error, ThrottledError):
        (first, longest), asked = THROTTLED_PAUSE_SECONDS, ceil(error.seconds)
    else:
        (first, longest), asked = PAUSE_SECONDS, 0
    return min(max(first << failures, asked), longest)
