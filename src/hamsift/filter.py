"""The facade that every door goes through: learn, forget, classify, explain."""

from __future__ import annotations

import os

from hamsift import settings
from hamsift.errors import InputError, ModelError
from hamsift.limits import LOCK_WAIT_SECONDS
from hamsift.message import identity, read_and_identify
from hamsift.mirror import Mirror
from hamsift.model.parameters import FEWEST_LESSONS
from hamsift.scorer import Scorer, readable
from hamsift.store import ledger, refitting, tables, teaching
from hamsift.store.database import FORMAT, Transaction, connect
from hamsift.store.state import IDENTITY_BYTES, Lesson, State
from hamsift.store.teaching import batches
from hamsift.tokens import tokenise, trim
from hamsift.verdict import Explanation, Verdict, probability

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, Self

    from hamsift.model.refit import Workspace
    from hamsift.scorer import Content
    from hamsift.watcher import Watcher


def make_lesson(content: Content, label: str) -> Lesson:
    name = label.strip().lower() if isinstance(label, str) else label
    if name not in ("spam", "ham"):
        raise InputError(f"unknown label {label!r}: use 'spam' or 'ham'")
    message, (key, *_) = read_and_identify(content)
    return Lesson(key, name == "spam", trim(tokenise(message)))


def lesson_id(content: Content) -> str:
    """What `forget_id` knows the message by."""
    return identity(content).hex()


def _missing(state: State) -> str | None:
    """What a model still has to be taught before it can calibrate itself."""
    if state.is_unweighed:
        return "a bulk lesson is under way or was cut short: teach it again to finish it"
    ham, spam = state.totals[:2]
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
        self._watcher: Watcher | None = None
        if create or location == ":memory:":
            tables.create(self._database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        watcher, self._watcher = self._watcher, None
        if watcher:
            watcher.stop()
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
        if self._watcher:
            from copy import deepcopy

            return deepcopy(self._judge())
        return self._mirror.scorer_of(self._mirror.read())

    def watch(self) -> None:
        """Follow the store and refit in the background, so that no verdict waits for either."""
        from hamsift.watcher import Watcher

        self._mirror.scorer()
        self._watcher = self._watcher or Watcher(self._database, self._mirror)

    def _judge(self, only: bytes | None = None) -> Scorer:
        return (self._watcher and self._mirror.latest) or self._mirror.scorer(only)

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
        if workspace is not None or isinstance(lessons, list) or not self._is_new():
            return self._teach(lessons, workspace)
        early = refitting.HeadStart()
        return self._teach(early.passing(lessons), early=early)

    def _is_new(self) -> bool:
        if self._watcher:
            return False
        return not (self._database.exists() and tables.peek(self._database).last_lesson)

    def _teach(
        self,
        lessons: Iterable[Lesson],
        workspace: Workspace | None = None,
        *,
        early: refitting.HeadStart | None = None,
        merging: bool = False,
    ) -> dict[str, int]:
        tally = dict.fromkeys(ledger.OUTCOMES, 0)
        read, refits = self._mirror.current, not self._watcher
        try:
            for batch in batches(lessons):
                outcomes = teaching.teach(
                    self._database, read, batch, merging=merging, refits=refits
                )
                for outcome in outcomes:
                    tally[outcome] += 1
        except Exception as error:
            # What was committed needs its weights. After Ctrl-C or a failure of the store or
            # the cluster, that is left to the next lesson.
            if any(tally.values()) and workspace is None and not isinstance(error, ModelError):
                self._settle()
            raise
        if any(tally.values()):
            if early:
                early.finish(self._database, tally)
            self._settle(workspace)
        return tally

    def forget(self, content: Content) -> bool:
        """Returns whether the message was a lesson."""
        return self.forget_many([content]) > 0

    def forget_many(self, contents: Iterable[Content]) -> int:
        return self._forget(ledger.forget, batches(map(identity, contents)))

    def forget_id(self, id: str) -> bool:
        try:
            key = bytes.fromhex(id)
        except ValueError:
            key = b""
        if len(key) != IDENTITY_BYTES:
            raise InputError(f"{id!r} is not a lesson id: 'hamsift inspect' shows a message's")
        return self._forget(ledger.forget, [[key]]) > 0

    def forget_older_than(self, seconds: float) -> int:
        """Forget what was taught longer ago than that."""
        if not seconds >= 0:
            raise InputError(f"{seconds} is not an age")
        return self._forget(ledger.forget_before, [int(max(teaching.now() - 1000 * seconds, -1))])

    def _forget(self, remove: Any, selections: Iterable[object]) -> int:
        if self._mirror.is_unmade():
            return 0
        forgotten = sum(remove(self._database, selection) for selection in selections)
        self._settle()
        return forgotten

    def label_of(self, content: Content) -> str | None:
        """How the message was taught, if it was."""
        key = identity(content)
        if self._mirror.is_unmade():
            return None
        with Transaction(self._database, write=False):
            tables.read_state(self._database)
            known = ledger.labels(self._database, [key])
        return ("spam" if known[key][0] else "ham") if known else None

    def refit(self, workspace: Workspace | None = None) -> None:
        """Weigh all lessons afresh and calibrate. This happens by itself when it is due."""
        if not self._mirror.is_unmade():
            refitting.refit(self._database, workspace)
            self._catch_up()

    def _settle(self, workspace: Workspace | None = None) -> None:
        if (watcher := self._watcher) and workspace is None:
            watcher.ask_for_refit()
        elif refitting.is_due(tables.peek(self._database)):
            refitting.refit(self._database, workspace)
        self._catch_up()

    def _catch_up(self) -> None:
        if watcher := self._watcher:
            watcher.catch_up()

    # Upkeep

    def status(self) -> dict[str, Any]:
        scorer = self._mirror.scorer()
        model = self._mirror.current()
        ham, spam = model.state.totals[:2]
        return {
            "model": self.location,
            "spam": spam,
            "ham": ham,
            "tokens": len(model.counts),
            "format": FORMAT,
            "starter_share": scorer.starter_share,
            "spam_cut": probability(scorer.spam_cut),
            "ham_cut": probability(scorer.ham_cut),
            "missing": _missing(model.state),
        }

    def check(self) -> None:
        """Raise `ModelError` unless the model is sound and its counts agree with its ledger."""
        if not self._mirror.is_unmade():
            ledger.check(self._database)

    def export(self, path: str | os.PathLike[str]) -> int:
        """Write the model to a portable file, and return the number of lessons."""
        from hamsift.store import export

        return export.write(self._database, os.fspath(path))

    def import_(self, path: str | os.PathLike[str]) -> dict[str, int]:
        """Restore an export into an empty model, or merge it into one that has lessons."""
        from hamsift.store import export

        path = os.fspath(path)
        source = export.verified(path)
        tables.create(self._database)
        restored = ledger.restore(self._database, source, batches(export.read_lessons(path)))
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
                tables.create(self._database)
                return self._teach(ledger.lessons(other), merging=True)
        finally:
            other.close()
