"""Bring the state up to date with the server's folders, and teach what the changes mean."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator

from hamsift.errors import InputError
from hamsift.filter import Filter
from hamsift.imap import rules
from hamsift.imap.folders import INBOX, Folders
from hamsift.imap.mailbox import Mail, Mailbox, is_refusal
from hamsift.imap.report import Report
from hamsift.imap.rules import Status, Task
from hamsift.imap.state import Copy, State
from hamsift.imap.teacher import Teacher


class Survey:
    """One look at the account. It only reads the mailbox."""

    def __init__(
        self, mailbox: Mailbox, folders: Folders, state: State, model: Filter, report: Report
    ) -> None:
        self._mailbox = mailbox
        self._folders = folders
        self._state = state
        self._model = model
        self._report = report
        self._teacher = Teacher(model, state, report)
        self._first_run_ended = state.first_run_ended()
        self._were_in_junk = state.keys_in_junk()
        self._former_junk = state.junk_folders()
        self._junk_validities: set[int] = set()
        self._new_uids: dict[str, list[int]] = {}
        self._new_mail: set[bytes] = set()

    def run(self, *, thorough: bool) -> None:
        """Unless `thorough`, filed mail is passed over while nothing enters or leaves Junk."""
        self._compare(thorough)
        self._read_arrivals()
        self._settle(Task.RESCUE, rules.RESCUE_SECONDS, None)
        self._settle(Task.REPEAT, rules.REPEAT_SECONDS, Task.JUDGE)
        if thorough:
            self._accept_read_mail()
        self._teach_owed()
        first_run = self._first_run_ended is None
        if first_run:
            self._model.refit()  # It was taught all the spam, and then all the ham.
            self._state.end_first_run()
            self._state.commit()
        if first_run or self._teacher.learned:
            self._report.learned(self._teacher.learned, first_run)

    def _compare(self, thorough: bool) -> None:
        """Junk goes first: what a copy elsewhere means depends on what Junk holds."""
        junk = self._folders.junk
        self._state.keep_only([*junk, INBOX, *filter(self._is_filed, self._folders.filed)])
        changes = [self._compare_folder(folder) for folder in junk]
        thorough = thorough or any(changes)
        if thorough or self._mailbox.inbox_changed():
            self._compare_folder(INBOX)
        for folder in filter(self._is_filed, sorted(self._folders.filed) if thorough else []):
            try:
                self._compare_folder(folder)
            except Exception as error:  # Servers list folders that they will not open.
                if not is_refusal(error):
                    raise

    def _is_filed(self, folder: str) -> bool:
        """Spam does not become rescued mail because Junk was renamed, or --junk left out."""
        return not self._folders.is_under(folder, self._former_junk)

    def _compare_folder(self, folder: str) -> bool:
        validity, uids = self._mailbox.contents(folder)
        in_junk = folder in self._folders.junk
        if in_junk:
            self._junk_validities.add(validity)
        elif folder != INBOX and self._is_renamed_junk(folder, validity):
            self._state.set_folder(folder, validity, junk=True)
            self._former_junk.append(folder)
            return False
        self._new_uids[folder], changed = self._state.compare(folder, validity, in_junk, uids)
        return changed

    def _is_renamed_junk(self, folder: str, validity: int) -> bool:
        """Some servers give all folders one UIDVALIDITY, so Junk must also have lost it."""
        return validity not in self._junk_validities and self._state.was_junk(folder, validity)

    def _read_arrivals(self) -> None:
        with self._report.progress(sum(map(len, self._new_uids.values()))) as bar:
            for folder, uids in self._new_uids.items():
                for mail in self._fetch(folder, uids):
                    self._note_arrival(mail)
                    bar.advance()
                self._state.end_renumbering(folder)
            self._teacher.flush()

    def _fetch(self, folder: str, uids: list[int]) -> Iterator[Mail]:
        try:
            yield from self._mailbox.fetch(folder, uids)
        except Exception:
            self._teacher.flush()  # Providers ration downloads, so keep what has come.
            raise

    def _note_arrival(self, mail: Mail) -> None:
        key = self._key(mail)
        if key is None:
            self._state.add_copy(mail.folder, mail.uid, None, None)
            return
        if self._state.renumber(mail.folder, mail.uid, key):
            return
        before = self._state.status(key)
        in_junk = mail.folder in self._folders.junk
        status = rules.after_arrival(before, in_junk=in_junk, looks_good=self._looks_good(mail))
        if before is None:
            self._state.add_message(key, status, mail.received, len(mail.raw))
            if status is Status.WAITING and self._is_new(mail):
                self._new_mail.add(key)
        elif status is not before:
            self._state.set_status(key, status)
        self._state.add_copy(mail.folder, mail.uid, key, self._task(mail, key, status))
        if status is not before and status in rules.LESSONS:
            self._teacher.add(key, mail, status)

    def _key(self, mail: Mail) -> bytes | None:
        """None for mail that is left alone."""
        if b"\\draft" in mail.flags:
            return None
        try:
            return rules.delivery_key(mail.raw)
        except InputError as error:
            self._report.skipped(mail, str(error))
            return None

    def _looks_good(self, mail: Mail) -> bool:
        read = b"\\seen" in mail.flags
        if self._first_run_ended is None:
            return read or mail.folder != INBOX
        return read and mail.received <= time.time() - rules.WEEK

    def _is_new(self, mail: Mail) -> bool:
        """Old mail also turns up in the inbox, from Trash or from Gmail's archive."""
        if self._first_run_ended is None or mail.folder != INBOX:
            return False
        return mail.received > self._first_run_ended - rules.DAY  # The server's clock may be off.

    def _task(self, mail: Mail, key: bytes, status: Status) -> Task | None:
        if mail.folder == INBOX and key in self._new_mail:
            return Task.JUDGE
        again = self._state.received_again(key, mail.received, len(mail.raw))
        if mail.folder in self._folders.junk or status not in rules.IN_JUNK:
            return None
        if again and self._is_new(mail) and b"\\seen" not in mail.flags:
            in_doubt = key in self._were_in_junk or self._state.copies_in_junk(key)
            return Task.REPEAT if in_doubt else Task.JUDGE
        was_in_both = self._first_run_ended is None and self._state.copies_in_junk(key)
        return None if was_in_both else Task.RESCUE

    def _settle(self, task: Task, seconds: float, otherwise: Task | None) -> None:
        """A copy from Junk is a rescue if Junk's own goes within so many seconds."""
        for copy in self._state.with_task(task):
            if not self._state.copies_in_junk(copy.key):
                self._state.set_status(copy.key, Status.RESCUED)
                self._state.set_task(copy.folder, copy.uid, None)
            elif time.time() >= copy.noticed + seconds:
                self._state.set_task(copy.folder, copy.uid, otherwise)

    def _accept_read_mail(self) -> None:
        waiting = self._state.waiting_since(time.time() - rules.WEEK)
        for folder, copies in self._by_folder(waiting).items():
            for uid in self._mailbox.read_uids(folder) & copies.keys():
                self._state.set_status(copies[uid].key, Status.KEPT)

    def _teach_owed(self) -> None:
        owed = self._state.owed()
        with self._report.progress(len(owed)) as bar:
            for folder, copies in self._by_folder(owed).items():
                for mail in self._fetch(folder, sorted(copies)):
                    self._teacher.add(copies[mail.uid].key, mail, copies[mail.uid].status)
                    bar.advance()
            self._teacher.flush()

    def _by_folder(self, copies: Iterable[Copy]) -> dict[str, dict[int, Copy]]:
        """Only the folders compared just now, since the UIDs of the others may be stale."""
        groups: dict[str, dict[int, Copy]] = defaultdict(dict)
        for copy in copies:
            if copy.folder in self._new_uids:
                groups[copy.folder][copy.uid] = copy
        return groups
