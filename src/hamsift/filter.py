"""The facade that every door goes through: learn, forget, classify, explain."""

from __future__ import annotations

import os
import time
from _thread import RLock
from itertools import islice

from hamsift import settings
from hamsift.errors import InputError
from hamsift.limits import LOCK_WAIT_SECONDS
from hamsift.message import identity
from hamsift.mirror import Mirror
from hamsift.model.calibration import FEWEST_LESSONS
from hamsift.model.evidence import raw_score, surprise
from hamsift.scorer import Scorer, readable
from hamsift.store import ledger, refitting, tables
from hamsift.store.database import FORMAT, Transaction, connect
from hamsift.store.state import Lesson
from hamsift.tokens import tokenise, trim
from hamsift.verdict import Explanation, Verdict, probability

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any, Self, TypeVar

    from hamsift.scorer import Content
    from hamsift.store.refitting import Workspace
    from hamsift.watcher import Watcher

    Item = TypeVar("Item")

COMMIT_LESSONS = 2000


def make_lesson(content: Content, label: str) -> Lesson:
    name = label.strip().lower() if isinstance(label, str) else label
    if name not in ("spam", "ham"):
        raise InputError(f"unknown label {label!r}: use 'spam' or 'ham'")
    vector = trim(tokenise(readable(content)))
    return Lesson(identity(content), name == "spam", vector)


def lesson_id(content: Content) -> str:
    """What `forget_id` knows the message by."""
    return identity(content).hex()


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, COMMIT_LESSONS)):
        yield batch


def _missing(ham: int, spam: int) -> str | None:
    """What a model still has to be taught before it can calibrate itself."""
    lacking = [
        f"{FEWEST_LESSONS - count} more {label}"
        for label, count in (("spam", spam), ("ham", ham))
        if count < FEWEST_LESSONS
    ]
    return f"teach it at least {' and '.join(lacking)}" if lacking else None


class Filter:
    """A spam filter on one model. It is thread-safe, and sees other processes' lessons.

    A message is a `str` of plain text, or mail as `bytes` or an `email.message.Message`.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        create: bool = False,
        starter: bool = True,
        false_positive_rate: float | None = None,
        lock_wait: float = LOCK_WAIT_SECONDS,
    ) -> None:
        location, is_default = settings.model(model)
        self._database = connect(location, lock_wait)
        self._mirror = Mirror(
            self._database,
            settings.false_positive_rate(false_positive_rate),
            is_default=is_default,
            leans=starter and is_default,
        )
        self._lock = RLock()
        self._watcher: Watcher | None = None
        if create or location == ":memory:":
            tables.create(self._database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        if self._watcher:
            self._watcher.stop()
            self._watcher = None
        with self._lock:
            self._database.close()

    @property
    def location(self) -> str:
        return self._database.name

    @property
    def lessons(self) -> tuple[int, int]:
        """How many ham and how many spam lessons stand behind the verdicts."""
        return self._judge().lessons

    # Judging

    def classify(self, content: Content) -> Verdict:
        return self.judge(tokenise(readable(content)))

    def judge(self, vector: bytes) -> Verdict:
        """The verdict on a message that is already tokenised."""
        return self._judge(vector).judge(vector)

    def classify_many(self, contents: Iterable[Content]) -> list[Verdict]:
        return list(map(self._judge().classify, contents))

    def explain(self, content: Content) -> Explanation:
        return self._judge().explain(content)

    def scorer(self) -> Scorer:
        """The model as it is now, apart from its store and from later lessons."""
        with self._lock:
            return self._mirror.scorer_of(self._mirror.read())

    def watch(self) -> None:
        """Follow the store and refit in the background, so that no verdict waits for either."""
        from hamsift.watcher import Watcher

        self._refresh()
        self._watcher = self._watcher or Watcher(self._refresh, self._refit_if_due)

    def _judge(self, only: bytes | None = None) -> Scorer:
        return (self._watcher and self._mirror.latest) or self._refresh(only)

    def _refresh(self, only: bytes | None = None) -> Scorer:
        with self._lock:
            return self._mirror.scorer(only)

    # Teaching

    def learn(self, content: Content, label: str) -> str:
        """Returns "learned", "relabelled" or "already_known", once the lesson is on disk."""
        tally = self.learn_lessons([make_lesson(content, label)])
        return max(tally, key=tally.__getitem__)

    def learn_many(self, pairs: Iterable[tuple[Content, str]]) -> dict[str, int]:
        """Learn `(message, label)` pairs as they stream in, and count each outcome."""
        return self.learn_lessons(make_lesson(content, label) for content, label in pairs)

    def learn_lessons(
        self, lessons: Iterable[Lesson], workspace: Workspace | None = None
    ) -> dict[str, int]:
        """Like `learn_many`, for what `make_lesson` gave. A refit works in `workspace`."""
        return self._teach(lessons, workspace, merging=False)

    def _teach(
        self, lessons: Iterable[Lesson], workspace: Workspace | None = None, *, merging: bool
    ) -> dict[str, int]:
        tally = dict.fromkeys(ledger.OUTCOMES, 0)
        try:
            for batch in _batches(lessons):
                with self._lock:
                    tables.create(self._database)
                    weighed = self._weigh(batch)
                    for lesson in batch:
                        lesson.time = lesson.time if merging else int(time.time())
                    for outcome in ledger.add(
                        self._database, batch, weighed=weighed, newest_wins=merging
                    ):
                        tally[outcome] += 1
        finally:
            # Even after a failure, what was committed needs its weights.
            if any(tally.values()):
                self._settle(workspace)
        return tally

    def _weigh(self, batch: list[Lesson]) -> bool:
        """Weigh each lesson by the model's surprise, unless the refit that follows will."""
        if len(batch) > 1 and refitting.is_due(tables.read_state(self._database), len(batch)):
            for lesson in batch:
                lesson.weight = 0
            return False
        model = self._mirror.current(batch[0].vector if len(batch) == 1 else None)
        for lesson in batch:
            score = raw_score(model.counts, lesson.vector)
            lesson.weight = int(surprise(score, lesson.spam, model.state.calibration.temperature))
        return True

    def forget(self, content: Content) -> bool:
        """Returns whether the message was a lesson."""
        return self.forget_many([content]) > 0

    def forget_many(self, contents: Iterable[Content]) -> int:
        return self._forget(ledger.forget, _batches(map(identity, contents)))

    def forget_id(self, id: str) -> bool:
        try:
            key = bytes.fromhex(id)
        except ValueError:
            key = b""
        if len(key) != 16:
            raise InputError(f"{id!r} is not a lesson id: 'hamsift inspect' shows a message's")
        return self._forget(ledger.forget, [[key]]) > 0

    def forget_older_than(self, seconds: float) -> int:
        """Forget what was taught longer ago than that."""
        return self._forget(ledger.forget_before, [time.time() - seconds])

    def _forget(self, remove: Any, selections: Iterable[object]) -> int:
        if self._mirror.is_unmade():
            return 0
        forgotten = 0
        for selection in selections:
            with self._lock:
                forgotten += remove(self._database, selection)
        self._settle()
        return forgotten

    def label_of(self, content: Content) -> str | None:
        """How the message was taught, if it was."""
        key = identity(content)
        with self._lock:
            known = {} if self._mirror.is_unmade() else ledger.labels(self._database, [key])
        return ("spam" if known[key][0] else "ham") if known else None

    def refit(self, workspace: Workspace | None = None) -> None:
        """Weigh all lessons afresh and calibrate. This happens by itself when it is due."""
        from hamsift.model.refit import Refit, fit

        refit = Refit() if workspace is None else workspace
        with self._lock:
            seen, numbers = refitting.load(self._database, refit)
        calibration = fit(refit)
        with self._lock:
            refitting.commit(self._database, refit, calibration, seen, numbers)

    def _refit_if_due(self, workspace: Workspace | None = None) -> None:
        with self._lock:
            due = refitting.is_due(tables.read_state(self._database))
        if due:
            self.refit(workspace)

    def _settle(self, workspace: Workspace | None = None) -> None:
        if self._watcher:
            self._refresh()
            self._watcher.ask_for_refit()
        else:
            self._refit_if_due(workspace)

    # Upkeep

    def status(self) -> dict[str, Any]:
        with self._lock:
            counts = self._mirror.current().counts
            scorer = self._mirror.scorer()
            ham, spam = counts.lessons
            return {
                "model": self.location,
                "spam": spam,
                "ham": ham,
                "tokens": len(counts),
                "format": FORMAT,
                "starter_share": scorer.starter_share,
                "spam_cut": probability(scorer.spam_cut),
                "ham_cut": probability(scorer.ham_cut),
                "missing": _missing(ham, spam),
            }

    def check(self) -> None:
        """Raise `ModelError` unless the model is sound and its counts agree with its ledger."""
        with self._lock:
            if not self._mirror.is_unmade():
                ledger.check(self._database)

    def export(self, path: str | os.PathLike[str]) -> int:
        """Write the model to a portable file, and return the number of lessons."""
        from hamsift.store import export

        with self._lock:
            return export.write(self._database, os.fspath(path))

    def import_(self, path: str | os.PathLike[str]) -> dict[str, int]:
        """Restore an export into an empty model, or merge it into one that has lessons."""
        from hamsift.store import export

        path = os.fspath(path)
        source = export.read_state(path)
        for _ in export.read_lessons(path):
            pass  # a damaged file must change nothing
        with self._lock:
            tables.create(self._database)
            restored = ledger.restore(self._database, source, _batches(export.read_lessons(path)))
        if restored is None:
            return self._teach(export.read_lessons(path), merging=True)
        self._settle()
        return dict.fromkeys(ledger.OUTCOMES, 0) | {ledger.LEARNED: restored}

    def merge(self, model: str | os.PathLike[str]) -> dict[str, int]:
        """Add another model's lessons. Where the labels differ, the later lesson wins."""
        other = connect(model, LOCK_WAIT_SECONDS)
        try:
            with Transaction(other, write=False):
                tables.read_state(other)
                return self._teach(ledger.lessons(other), merging=True)
        finally:
            other.close()
