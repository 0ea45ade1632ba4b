"""Pass lessons to the model in batches, so that a crash loses none.

A lesson is committed to the state as owed, then learned, then marked as taught. Whatever is
still owed after a crash is fetched and learned again, which changes nothing if it was learned.
"""

from collections import Counter
from collections.abc import Iterable

from hamsift.engine.lessons import make_lesson
from hamsift.engine.training import COMMIT_LESSONS
from hamsift.errors import InputError
from hamsift.filter import Filter
from hamsift.imap.account import Account
from hamsift.imap.mailbox import Mail
from hamsift.imap.report import Report
from hamsift.imap.rules import DELIBERATE, LESSONS, Status
from hamsift.imap.state import State
from hamsift.store.lesson import Lesson


class Teacher:
    def __init__(self, model: Filter, account: Account, state: State, report: Report) -> None:
        self._model = model
        self._account = account
        self._state = state
        self._report = report
        self._keys: list[bytes] = []
        self._lessons: dict[bytes, Lesson] = {}
        self.learned: Counter[str] = Counter()

    def add(self, key: bytes, mail: Mail, status: Status) -> None:
        """Queue the lesson that the message's status calls for."""
        try:
            lesson = make_lesson(mail.raw, LESSONS[status])
            if status in DELIBERATE:
                self._lessons[lesson.identity] = lesson
            elif self._model.label_of(mail.raw) is None:
                self._lessons.setdefault(lesson.identity, lesson)
        except InputError as error:
            self._report.skipped(mail, str(error))
        self._keys.append(key)
        if len(self._keys) >= COMMIT_LESSONS:
            self.flush()

    def abandon(self) -> None:
        """Drop what has not been committed, which the next pass will find again."""
        self._state.rollback()
        self._keys, self._lessons = [], {}

    def flush(self) -> None:
        keys, lessons = self._keys, list(self._lessons.values())
        self._keys, self._lessons = [], {}
        self._state.commit()
        self._model.learn_lessons(lessons, by=str(self._account))
        self.learned.update("spam" if lesson.spam else "ham" for lesson in lessons)
        for key in keys:
            self._state.mark_taught(key)
        self._state.commit()

    def trust_recipients(self, sent: Iterable[bytes]) -> None:
        self._model.senders.learn_sent_many(sent, self._account.user)
