"""Download messages from the backlog, newest first, and work out what each one means."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from hamsift.errors import InputError
from hamsift.imap import budget, rules
from hamsift.imap.budget import Download, affordable
from hamsift.imap.folders import INBOX, Folders
from hamsift.imap.mailbox import Mail, Mailbox
from hamsift.imap.report import Report
from hamsift.imap.rules import Status, Task
from hamsift.imap.state import Sighting, State
from hamsift.imap.teacher import Teacher

# What turns up after the first look comes before older mail, if it was received this recently.
RECENT_SECONDS = 31 * rules.DAY
# New mail waits while a round of older mail is read: so many from Junk, and so many others.
ROUND_MESSAGES = 1000
# Filtering starts with so many lessons of each kind, or as many as can be had.
ENOUGH_LESSONS = 1000


class Reader:
    """It only reads the mailbox."""

    def __init__(
        self,
        mailbox: Mailbox,
        state: State,
        teacher: Teacher,
        report: Report,
        daily_bytes: int,
        dry_run: bool,
    ) -> None:
        self._mailbox = mailbox
        self._state = state
        self._teacher = teacher
        self._report = report
        self._daily_bytes = daily_bytes
        self._dry_run = dry_run
        self._junk: list[str] = []
        self._asked_for: set[Download] = set()  # and not given, so they must not hold up the rest
        self._new_mail: set[bytes] = set()

    def catch_up(self, folders: Folders, *, thorough: bool) -> bool:
        """Read what has changed, and teach what it means. Returns whether the budget lasted."""
        self._junk = folders.junk
        if thorough:
            self._asked_for.clear()
        since = time.time() - RECENT_SECONDS
        sides = (self._state.backlog(junk=junk, old=False, since=since) for junk in (True, False))
        recent = list(self._available(chain.from_iterable(sides)))
        chosen = affordable(self._allowance(), recent)
        self.read(chosen)
        self._settle(Task.RESCUE, rules.RESCUE_SECONDS, None)
        self._settle(Task.REPEAT, rules.REPEAT_SECONDS, Task.JUDGE)
        if thorough:
            self._accept_read_mail()
        self._teach_owed()
        return len(chosen) == len(recent)

    def next_round(self) -> list[Download]:
        """The older mail to read next. The first run lasts until this gives nothing."""
        sides = {True: Status.FOUND, False: Status.KEPT}
        hurried = self._state.in_first_run() and not self._dry_run
        queues = [
            islice(self._older_mail(junk), ROUND_MESSAGES)
            for junk, lesson in sides.items()
            if not (hurried and self._state.count(lesson) >= ENOUGH_LESSONS)
        ]
        return affordable(self._allowance_for_older_mail(), *queues)

    def read(self, downloads: list[Download]) -> None:
        self._new_mail.clear()
        self._asked_for.update(downloads)
        for mail, download in self._fetch(downloads):
            self._asked_for.remove(download)
            self._note_arrival(mail, self._state.take_from_backlog(mail.folder, mail.uid))
        for folder in {download.folder for download in downloads}:
            self._state.end_renumbering(folder)

    def postponed(self) -> int:
        """How many messages the budget has no room for today."""
        return self._state.backlog_size() if self._allowance_for_older_mail() <= 0 else 0

    def _older_mail(self, junk: bool) -> Iterator[Download]:
        for old in (False, True):
            yield from self._available(self._state.backlog(junk=junk, old=old))

    def _available(self, downloads: Iterable[Download]) -> Iterator[Download]:
        for download in downloads:
            if self._mailbox.is_listed(download.folder) and download not in self._asked_for:
                yield download

    def _allowance(self, share: float = 1) -> float:
        return share * self._daily_bytes - self._state.downloaded()

    def _allowance_for_older_mail(self) -> float:
        return self._allowance(budget.DRY_RUN_SHARE if self._dry_run else budget.OLDER_MAIL_SHARE)

    def _fetch(self, downloads: list[Download]) -> Iterator[tuple[Mail, Download]]:
        """Junk goes first and the inbox second: what a copy means depends on those before it."""
        folders: dict[str, dict[int, Download]] = defaultdict(dict)
        for download in downloads:
            folders[download.folder][download.uid] = download
        try:
            with self._report.progress(len(downloads)) as bar:
                for folder in sorted(folders, key=lambda f: (f not in self._junk, f != INBOX)):
                    for mail in self._mailbox.fetch(folder, list(folders[folder].values())):
                        yield mail, folders[folder][mail.uid]
                        bar.advance()
        except Exception:
            self._teacher.flush()  # Providers ration downloads, so keep what has come.
            raise
        self._teacher.flush()

    def _note_arrival(self, mail: Mail, sighting: Sighting) -> None:
        key = self._key(mail)
        if key is None:
            self._state.add_copy(mail.folder, mail.uid)
            return
        if self._state.renumber(mail.folder, mail.uid, key):
            return
        before = self._state.status(key)
        in_junk = mail.folder in self._junk
        marked = rules.is_marked_against(mail.flags, in_junk=in_junk)
        looks_good = self._looks_good(mail, sighting)
        status = rules.after_arrival(before, in_junk=in_junk, marked=marked, looks_good=looks_good)
        if before is None:
            self._state.add_message(key, status, mail.received, len(mail.raw))
            if status is Status.WAITING and self._is_new(mail, sighting):
                self._new_mail.add(key)
        elif sighting.old and before in rules.DELIBERATE:
            status = before  # This copy was there before the user spoke.
        elif status is not before:
            self._state.set_status(key, status)
        task = self._task(mail, sighting, key, status)
        self._state.add_copy(mail.folder, mail.uid, key, task, marked)
        if status is not before and status in rules.LESSONS:
            self._teacher.add(key, mail, status)

    def _key(self, mail: Mail) -> bytes | None:
        """None for mail that is left alone."""
        try:
            if b"\\draft" in mail.flags or rules.is_placeholder(mail.raw):
                return None
            key, *former = rules.delivery_keys(mail.raw)
        except InputError as error:
            self._report.skipped(mail, str(error))
            return None
        return next(filter(self._state.status, former), key)

    def _looks_good(self, mail: Mail, sighting: Sighting) -> bool:
        read = b"\\seen" in mail.flags
        if sighting.old:
            return read or mail.folder != INBOX
        return read and mail.received <= time.time() - rules.WEEK

    def _is_new(self, mail: Mail, sighting: Sighting) -> bool:
        """Old mail also turns up in the inbox, from Trash or from Gmail's archive."""
        if mail.folder != INBOX:
            return False
        if sighting.old:
            return self._dry_run  # which shows what would happen to mail like this
        return mail.received > self._state.new_since()

    def _task(self, mail: Mail, sighting: Sighting, key: bytes, status: Status) -> Task | None:
        if mail.folder == INBOX and key in self._new_mail:
            return Task.JUDGE
        again = self._state.received_again(key, mail.received, len(mail.raw))
        if sighting.old or mail.folder in self._junk or status not in rules.IN_JUNK:
            return None
        if again and self._is_new(mail, sighting) and b"\\seen" not in mail.flags:
            return Task.REPEAT if self._state.was_in_junk(key, sighting.noticed) else Task.JUDGE
        return Task.RESCUE

    def _settle(self, task: Task, seconds: float, otherwise: Task | None) -> None:
        """A copy from Junk is a rescue if Junk's own goes within so many seconds."""
        for copy in self._state.with_task(task):
            if not self._state.copies_in_junk(copy.key):
                self._state.set_status(copy.key, Status.RESCUED)
                self._state.set_task(copy.folder, copy.uid, None)
            elif time.time() >= copy.noticed + seconds:
                self._state.set_task(copy.folder, copy.uid, otherwise)

    def _accept_read_mail(self) -> None:
        waiting: dict[str, dict[int, bytes]] = defaultdict(dict)
        for copy in self._state.waiting_since(time.time() - rules.WEEK):
            waiting[copy.folder][copy.uid] = copy.key
        for folder in filter(self._mailbox.is_listed, waiting):
            for uid in self._mailbox.read_uids(folder) & waiting[folder].keys():
                self._state.set_status(waiting[folder][uid], Status.KEPT)

    def _teach_owed(self) -> None:
        """The user's corrections come first. There is much more only if the model was deleted."""
        newest_first = sorted(self._state.owed(), key=lambda copy: -copy.received)
        owed = {copy.download: copy for copy in newest_first}
        corrections: list[Download] = []
        others: dict[str, list[Download]] = {"spam": [], "ham": []}
        for download in self._available(owed):
            status = owed[download].status
            queue = corrections if status in rules.DELIBERATE else others[rules.LESSONS[status]]
            queue.append(download)
        chosen = affordable(self._allowance(), corrections)
        chosen += affordable(self._allowance_for_older_mail(), *others.values())
        for mail, download in self._fetch(chosen):
            self._teacher.add(owed[download].key, mail, owed[download].status)
