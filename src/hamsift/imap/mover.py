"""Judge new mail and move the spam, recording each move before it is made."""

from collections import Counter
from collections.abc import Iterable

from hamsift.errors import InputError
from hamsift.filter import Filter
from hamsift.imap import rules
from hamsift.imap.folders import INBOX
from hamsift.imap.mailbox import Mail, Mailbox
from hamsift.imap.report import Report
from hamsift.imap.rules import LESSONS, Status, Task
from hamsift.imap.state import Copy, State
from hamsift.message import read
from hamsift.verdict import Explanation

_MOVES_AT_ONCE = 100
# The user has dealt with a message that has one of these.
_HANDLED = {b"\\answered", b"\\flagged", b"\\deleted"}


class Mover:
    def __init__(
        self,
        mailbox: Mailbox,
        state: State,
        model: Filter,
        user: str,
        report: Report,
        dry_run: bool,
    ) -> None:
        self._mailbox = mailbox
        self._state = state
        self._model = model
        self._user = user
        self._report = report
        self._dry_run = dry_run

    def run(self, junk: str) -> bool:
        """Returns whether anything was moved."""
        self._finish_interrupted_moves()
        copies = self._state.with_task(Task.MOVE) + self._state.with_task(Task.JUDGE)
        moved = [
            self._judge_and_move(copies[start : start + _MOVES_AT_ONCE], junk)
            for start in range(0, len(copies), _MOVES_AT_ONCE)
        ]
        return any(moved)

    def _finish_interrupted_moves(self) -> None:
        """What reached Junk before a crash is not copied again. The rest is judged afresh."""
        gone = self._state.with_task(Task.TIDY)
        claimed: Counter[bytes] = Counter()
        arrived = []
        for copy in gone + self._state.with_task(Task.MOVE):
            claimed[copy.key] += 1
            if claimed[copy.key] <= self._state.copies_in_junk(copy.key, since=copy.noticed):
                arrived.append(copy)
        if not self._dry_run:
            self._mailbox.finish_move([copy.uid for copy in arrived])
        self._drop(gone + arrived)

    def _judge_and_move(self, batch: list[Copy], junk: str) -> bool:
        copies = {copy.uid: copy for copy in batch}
        spam: dict[Copy, tuple[str, Explanation]] = {}
        for mail in self._mailbox.fetch(INBOX, [copy.download for copy in batch]):
            copy = copies[mail.uid]
            case = None if LESSONS.get(copy.status) == "ham" else self._case_against(mail)
            if case:
                spam[copy] = case
            if copy.status not in LESSONS:
                self._state.set_status(copy.key, Status.MOVED if case else Status.WAITING)
            self._state.set_task(INBOX, copy.uid, Task.MOVE if case else None)
        self._state.commit()
        if self._dry_run:
            self._undo(spam)
        else:
            self._mailbox.move([copy.uid for copy in spam], junk)
            self._drop(spam)
        for subject, reasons in spam.values():
            self._report.moved(subject, junk, reasons)
        return bool(spam) and not self._dry_run

    def _case_against(self, mail: Mail) -> tuple[str, Explanation] | None:
        """The subject and the reasons, if the message is to be moved."""
        marked_not_junk = rules.is_marked_against(mail.flags, in_junk=True)
        if marked_not_junk or mail.flags & _HANDLED:
            return None
        try:
            is_spam = self._model.classify(mail.raw, self._user).label == "spam"
            if is_spam and self._model.label_of(mail.raw) != "ham":
                return read(mail.raw).subject, self._model.explain(mail.raw, self._user)
        except InputError as error:
            self._report.skipped(mail, str(error))
        return None

    def _drop(self, copies: Iterable[Copy]) -> None:
        for copy in copies:
            self._state.drop_copy(INBOX, copy.uid)
        self._state.commit()

    def _undo(self, copies: Iterable[Copy]) -> None:
        for copy in copies:
            self._state.set_status(copy.key, Status.WAITING)
            self._state.set_task(INBOX, copy.uid, None)
        self._state.commit()
