"""Bring the state up to date with the server's folders, without downloading any mail."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from hamsift.imap import rules
from hamsift.imap.client import is_refusal
from hamsift.imap.folders import INBOX, Folders, find_renamed
from hamsift.imap.mailbox import Mailbox
from hamsift.imap.report import Report
from hamsift.imap.state import State
from hamsift.imap.teacher import Teacher


class Survey:
    """One look at the account. It only reads the mailbox."""

    def __init__(
        self, mailbox: Mailbox, folders: Folders, state: State, teacher: Teacher, report: Report
    ) -> None:
        self._mailbox = mailbox
        self._folders = folders
        self._state = state
        self._teacher = teacher
        self._report = report
        self._now = time.time()

    def run(self, *, thorough: bool) -> None:
        """Unless `thorough`, filed mail is passed over while nothing enters or leaves Junk.

        Junk goes first: what a copy elsewhere means depends on what Junk holds.
        """
        junk = self._folders.junk
        junk_changes = [self._compare(folder) for folder in junk]
        if thorough := thorough or any(junk_changes):
            self._set_aside_renamed()
        filed = self._filed()
        self._state.keep_only([*junk, INBOX, *filed, *self._folders.sent])
        if inbox_changed := thorough or self._mailbox.inbox_changed():
            self._compare(INBOX)
        compared = [*junk, INBOX]
        for folder in filed if thorough else []:
            with _unless_refused():
                self._compare(folder)
                compared.append(folder)
        self._state.end_first_look()
        self._state.commit()
        for folder in compared:
            with _unless_refused():
                self._compare_marks(folder)
            self._date_backlog(folder)
        for folder in self._folders.sent if inbox_changed else []:
            with _unless_refused():
                self._read_sent(folder)

    def _filed(self) -> list[str]:
        """Spam does not become good mail because Trash was renamed, or --junk left out."""
        special = self._state.special_names()
        return sorted(f for f in self._folders.filed if not self._folders.is_under(f, special))

    def _set_aside_renamed(self) -> None:
        aside = set(self._state.special_names()).intersection(self._folders.filed)
        special = self._validities([*self._folders.special, *aside])
        lost = self._state.set_special(special)
        known = self._state.folders()
        # A folder may have been deleted, and a special one given its name.
        suspects = self._validities(f for f in self._filed() if lost or f not in known)
        new = {f: validity for f, validity in suspects.items() if validity != known.get(f)}
        # Some servers give all folders one UIDVALIDITY, which then says nothing.
        former = self._state.special_validities() - set(special.values())
        for folder in find_renamed(self._folders, new, former, lost):
            special[folder] = new[folder]
            if new[folder] not in former:  # so it is only a guess
                self._report.set_aside(folder)
        self._state.set_special(special)

    def _validities(self, folders: Iterable[str]) -> dict[str, int]:
        found = {}
        for folder in folders:
            with _unless_refused():
                found[folder] = self._mailbox.validity(folder)
        return found

    def _compare(self, folder: str) -> bool:
        """Put the folder's new messages in the backlog. Returns whether any came or went."""
        validity, uids = self._mailbox.contents(folder)
        in_junk = folder in self._folders.junk
        new, changed = self._state.compare(folder, validity, in_junk, uids, self._now)
        self._state.add_to_backlog(folder, new, in_junk, self._now)
        return changed

    def _compare_marks(self, folder: str) -> None:
        """The search only finds suspects. A message's own flags decide, as when it first came."""
        in_junk = folder in self._folders.junk
        before = self._state.marked_uids(folder)
        suspects = before ^ self._mailbox.marked_uids(folder, in_junk=in_junk)
        copies = {uid: copy for uid in suspects if (copy := self._state.copy(folder, uid))}
        for uid, flags in self._mailbox.flags(folder, sorted(copies)):
            marked = rules.is_marked_against(flags, in_junk=in_junk)
            if marked != (uid in before):
                self._state.set_marked(folder, uid, marked)
                copy = copies[uid]
                status = rules.after_marking(copy.status, in_junk=in_junk, marked=marked)
                if status is not copy.status:
                    self._state.set_status(copy.key, status)

    def _date_backlog(self, folder: str) -> None:
        for downloads in self._mailbox.describe(folder, self._state.undated(folder)):
            self._state.set_dates(downloads)
            self._state.commit()

    def _read_sent(self, folder: str) -> None:
        """The headers tell to whom the user has written."""
        validity, uids = self._mailbox.contents(folder)
        new, _ = self._state.compare(folder, validity, False, uids, self._now)
        self._state.end_renumbering(folder)
        for headers in self._mailbox.headers(folder, new[::-1]):
            self._teacher.trust_recipients(headers.values())
            for uid in headers:
                self._state.add_copy(folder, uid)
            self._state.commit()


@contextmanager
def _unless_refused() -> Iterator[None]:
    """Servers list folders that they will not open, and keywords that they will not search for."""
    try:
        yield
    except Exception as error:
        if not is_refusal(error):
            raise
