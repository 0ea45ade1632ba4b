"""The facade that every interface goes through: learn, forget, classify, explain."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from hamsift import limits, settings
from hamsift.engine.lessons import (
    Label,
    identity_from,
    lesson_ids,
    make_lesson,
    make_lessons,
    teacher_name,
)
from hamsift.engine.mirror import Mirror
from hamsift.engine.senders import Senders
from hamsift.engine.training import Trainer, batches
from hamsift.errors import InputError
from hamsift.message import identities, many
from hamsift.model.parameters import FEWEST_LESSONS
from hamsift.scorer import Scorer, readable
from hamsift.senders import Origin, origin_of
from hamsift.store import ledger, senders, tables, teaching
from hamsift.store.database import Transaction
from hamsift.store.lesson import LEARNED, OUTCOMES, Lesson
from hamsift.store.locations import connect
from hamsift.store.state import State
from hamsift.tokens import tokenise
from hamsift.verdict import Explanation, Verdict, probability

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

    from hamsift.model.workspace import Workspace
    from hamsift.scorer import Content
    from hamsift.words import Word

NO_TOKENS = bytes(4)  # the vector for a question that needs no counts
TOP_WORDS = 20
EXACT_TOKEN_COUNT_BELOW = 200_000  # a larger model is not loaded just to count its tokens


def _missing(state: State, scorer: Scorer) -> str | None:
    """What a model still has to be taught before it can call anything spam."""
    if state.is_unweighed:
        return "a large 'hamsift learn' is under way, or was cut short and must be run again"
    if scorer.health()["narrow_ham"]:
        return "the ham is too narrow to trust, as it is nearly all alike: teach it other good mail"
    ham, spam = state.totals[:2]
    lacking = [
        f"{FEWEST_LESSONS - count} more {label}"
        for label, count in (("spam", spam), ("ham", ham))
        if count < FEWEST_LESSONS
    ]
    return f"teach it at least {' and '.join(lacking)}" if lacking else None


class Filter:
    """A spam filter on one model. Threads and forks may share it, and it sees others' lessons.

    A message is a `str` of plain text, mail as `bytes` or an `email.message.Message`, or a record:
    a mapping with `text` or `html`, and perhaps an `id` and fields.
    With a `base`, the model is one user's layer on that one.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        create: bool = False,
        starter: bool = True,
        false_positive_rate: float | None = None,
        lock_wait: float = limits.LOCK_WAIT_SECONDS,
        base: Filter | None = None,
    ) -> None:
        location, is_default = settings.model(model)
        self._database = connect(location, lock_wait)
        self._mirror: Mirror = Mirror(
            self._database,
            settings.false_positive_rate(false_positive_rate),
            is_default=is_default,
            leans=starter and is_default,
            base=base._mirror if base else None,
        )
        self._trainer = Trainer(self._database, self._mirror)
        self._own_senders = Senders(self._database, self._mirror)
        self.senders: Senders = base.senders if base else self._own_senders
        if create or location == ":memory:":
            tables.create(self._database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        mirror = self._mirror
        if mirror.watcher:
            mirror.watcher.stop()
            mirror.database.close()
            mirror.watcher, mirror.database = None, self._database
        self._trainer.erase_forgotten(self._database)
        self._database.close()

    def watch(self) -> None:
        """Follow the store and refit in the background, so that no verdict waits for either."""
        from hamsift.engine.watcher import Watcher

        mirror = self._mirror
        self._refresh()
        if not mirror.watcher:
            mirror.database = self._database.twin()
            chores = self._trainer.do_chores
            mirror.watcher = Watcher(self._database, mirror.database, self._refresh, chores)
            self._refresh()

    def _refresh(self) -> None:
        state = self._mirror.refresh().state
        self._own_senders.follow(state.senders_mark)
        self._trainer.notice(state)

    @property
    def location(self) -> str:
        return self._database.name

    @property
    def lessons(self) -> tuple[int, int]:
        """How many ham and how many spam lessons stand behind the verdicts."""
        return self._mirror.ask(lambda scorer: scorer.lessons, NO_TOKENS)

    # Judging

    def classify(self, content: Content, user: str | None = None) -> Verdict:
        """`user` is whose mail it is. Their sender rules then apply, beside the site's."""
        message = readable(content)
        return self.judge(tokenise(message), origin_of(message), user)

    def judge(
        self, vector: bytes, origin: Origin | None = None, user: str | None = None
    ) -> Verdict:
        """The verdict on a message that is already tokenised."""
        snapshots = self._mirror.snapshots(vector)
        verdict = self._mirror.answer(lambda scorer: scorer.judge(vector), snapshots)
        if origin and snapshots[0].state.senders_mark:
            return self.senders.rules(user, origin).judge(verdict, origin)
        return verdict

    def break_down(self, vector: bytes, most: int) -> tuple[Verdict, float, dict[int, float]]:
        """As `Scorer.break_down`, so without sender rules."""
        return self._mirror.ask(lambda scorer: scorer.break_down(vector, most), vector)

    def classify_many(self, contents: Iterable[Content], user: str | None = None) -> list[Verdict]:
        """A verdict for each message of a list, or for each row of a data frame."""
        snapshots = self._mirror.snapshots()
        rules = self.senders.rules(user) if snapshots[0].state.senders_mark else None
        verdicts: list[Verdict] = []
        messages = map(readable, many.messages(contents))
        for batch in batches((tokenise(it), origin_of(it) if rules else None) for it in messages):
            vectors, origins = zip(*batch, strict=True)
            plain = self._mirror.answer(lambda it: list(map(it.judge, vectors)), snapshots)  # noqa: B023
            verdicts += map(rules.judge, plain, origins) if rules else plain
        return verdicts

    def explain(self, content: Content, user: str | None = None) -> Explanation:
        message = readable(content)
        vector = tokenise(message)
        snapshots = self._mirror.snapshots(vector)
        explanation = self._mirror.answer(lambda scorer: scorer.explain(message, vector), snapshots)
        if snapshots[0].state.senders_mark and (origin := origin_of(message)):
            return self.senders.rules(user, origin).explain(explanation, origin)
        return explanation

    def words(self, contents: Iterable[Content], top: int = TOP_WORDS) -> list[Word]:
        """The strongest spam words, and then ham words, among these messages."""
        from hamsift import words

        return words.strongest(self.scorer(), many.messages(contents), top)

    def scorer(self, user: str | None = None) -> Scorer:
        """The model as it is now for this user, apart from its store and from later lessons."""
        scorer = self._mirror.frozen()
        scorer.rules = self.senders.rules(user) or None
        return scorer

    # Teaching

    def learn(
        self, content: Content, label: Label, *, by: str | None = None, automatic: bool = False
    ) -> str:
        """Returns "learned", "relabelled" or "already_known", once the lesson is on disk."""
        tally = self.learn_lessons([make_lesson(content, label)], by=by, automatic=automatic)
        return max(tally, key=tally.__getitem__)

    def learn_many(
        self,
        pairs: Iterable[tuple[Content, Label]],
        *,
        by: str | None = None,
        automatic: bool = False,
    ) -> dict[str, int]:
        """Learn `(message, label)` pairs as they stream in, and count each outcome."""
        lessons = make_lessons(pairs, former=self.had_old_lessons())
        return self.learn_lessons(lessons, by=by, automatic=automatic)

    def had_old_lessons(self) -> bool:
        """Whether a message may be known by an identity that hamsift 0.1.0 gave it."""
        return self._database.exists() and bool(tables.peek(self._database).had_old_lessons)

    def learn_lessons(
        self,
        lessons: Iterable[Lesson],
        workspace: Workspace | None = None,
        *,
        by: str | None = None,
        automatic: bool = False,
    ) -> dict[str, int]:
        """Like `learn_many`, for what `make_lesson` gave. A refit works in `workspace`.

        A lesson that names its own teacher keeps that.
        """
        teacher = teacher_name(by)

        def signed(lesson: Lesson) -> Lesson:
            lesson.teacher = teacher_name(lesson.teacher) if lesson.teacher else teacher
            lesson.automatic = bool(automatic)
            return lesson

        return self._trainer.teach(map(signed, lessons), workspace)

    def refit(self, workspace: Workspace | None = None) -> None:
        """Weigh all lessons afresh and calibrate. This happens by itself when it is due."""
        if not self._mirror.is_unmade():
            self._trainer.refit(self._database, workspace)
            self._trainer.settle()

    # Reviewing

    def label_of(self, content: Content) -> str | None:
        """How the message was taught, if it was."""
        keys = identities(content)
        if self._mirror.is_unmade():
            return None
        with Transaction(self._database, write=False):
            tables.read_state(self._database)
            known = {it.identity: it.label for _, it in ledger.find(self._database, keys)}
        return next((known[key] for key in keys if key in known), None)

    def list_lessons(
        self,
        *,
        by: str | None = None,
        since: float | None = None,
        ids: Iterable[str] | None = None,
        doubtful: bool = False,
    ) -> Iterator[dict[str, Any]]:
        """Oldest first. `belief` is the probability that the label is right."""
        from hamsift.engine import review

        keys = None if ids is None else map(identity_from, ids)
        found = review.listed(self._mirror, review.Choice(by, since), keys)
        return (it for it in found if not doubtful or it["belief"] < review.DOUBTFUL_BELOW)

    def teachers(self) -> list[dict[str, Any]]:
        """Whose lessons these are, the latest to teach first."""
        from hamsift.engine import review

        return [] if self._mirror.is_unmade() else review.teachers(self._database)

    # Forgetting

    def forget(self, content: Content) -> bool:
        """Returns whether the message was a lesson."""
        return self.forget_many([content]) > 0

    def forget_many(self, contents: Iterable[Content]) -> int:
        ids = (id for it in many.messages(contents) for id in lesson_ids(it))
        return self.undo(ids=ids)["forgotten"]

    def forget_id(self, id: str) -> bool:
        return self.undo(ids=[id])["forgotten"] > 0

    def undo(
        self,
        by: str | None = None,
        since: float | None = None,
        *,
        ids: Iterable[str] | None = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        """Take back what one person taught, or in the last so many seconds, or of these lessons.

        A lesson that others taught too is "restored" to their label, and any other "forgotten".
        """
        from hamsift.engine import review

        if by is None and since is None and ids is None:
            raise InputError("say what to undo: give a teacher, an age or some ids")
        if by is not None and not by.strip():
            raise InputError("the teacher's name is empty")
        choice, keys = review.Choice(by, since), None if ids is None else [*map(identity_from, ids)]
        forgotten = restored = 0
        if not self._mirror.is_unmade():
            forgotten, restored = review.take_back(self._database, choice, keys, dry_run=dry_run)
            if forgotten + restored and not dry_run:
                self._trainer.settle_forgetting()
        return {"forgotten": forgotten, "restored": restored}

    def forget_older_than(self, seconds: float, *, dry_run: bool = False) -> int:
        """Forget what was taught longer ago than that."""
        from hamsift.engine import review

        review.ago(seconds)
        if self._mirror.is_unmade():
            return 0
        forgotten = review.expire(self._database, seconds, dry_run=dry_run)
        if not dry_run:
            self._trainer.settle_forgetting()
        return forgotten

    def trim_automatic(self, keep: int) -> int:
        """Forget all but the newest automatic lessons."""
        from hamsift.engine import review

        forgotten = 0 if self._mirror.is_unmade() else review.trim_automatic(self._database, keep)
        if forgotten:
            self._trainer.settle()
        return forgotten

    # Upkeep

    def status(self) -> dict[str, Any]:
        snapshots = self._mirror.snapshots(NO_TOKENS)
        state = snapshots[-1].state
        is_counted = state.folded_tokens and state.folded == state.version
        must_count = not is_counted and state.folded_tokens < EXACT_TOKEN_COUNT_BELOW
        *_, own = snapshots = self._mirror.snapshots() if must_count else snapshots
        return self._mirror.answer(
            lambda scorer: {
                "model": self.location,
                "spam": own.state.totals[1],
                "ham": own.state.totals[0],
                "tokens": len(own.counts) if must_count else own.state.folded_tokens,
                "format": own.state.format,
                "starter_share": scorer.starter_share,
                "spam_cut": probability(scorer.spam_cut),
                "ham_cut": probability(scorer.ham_cut),
                "missing": _missing(own.state, scorer),
                **scorer.health(),
            },
            snapshots,
        )

    def check(self) -> None:
        """Raise `ModelError` unless the model is sound and its counts agree with its lessons."""
        if not self._mirror.is_unmade():
            ledger.check(self._database)

    def export(self, path: str | os.PathLike[str]) -> int:
        """Write the model to a portable file, and return the number of lessons."""
        from hamsift.store import export

        return export.write(self._database, os.fspath(path))

    def import_(self, path: str | os.PathLike[str], *, replace: bool = False) -> dict[str, int]:
        """Restore an export into an empty model, or merge it into one that has lessons.

        With `replace`, the export takes the place of all that the model holds, damaged or not.
        """
        from hamsift.store import export

        path = os.fspath(path)
        source = export.verified(path)
        tables.create(self._database)
        if not replace:
            self.check()  # a merge would find all its lessons known, and mend nothing
        lessons = batches(export.read_lessons(path))
        sender_rows = export.read_senders(path)
        restored = teaching.restore(self._database, source, lessons, sender_rows, replace=replace)
        if restored is None:
            self._own_senders.merge(sender_rows)
            return self._trainer.teach(export.read_lessons(path), None, merging=True)
        self._trainer.settle()
        return dict.fromkeys(OUTCOMES, 0) | {LEARNED: restored}

    def merge(self, model: str | os.PathLike[str]) -> dict[str, int]:
        """Add another model's lessons and sender rules. Where two differ, the later wins."""
        other = connect(model, limits.LOCK_WAIT_SECONDS)
        try:
            with Transaction(other, write=False):
                tables.read_state(other)
                self._own_senders.merge(list(senders.of_kinds(other)))
                return self._trainer.teach(ledger.lessons(other), None, merging=True)
        finally:
            other.close()
