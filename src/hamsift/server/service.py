"""What every protocol asks for, done without blocking the event loop, then logged and counted."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import starmap
from operator import attrgetter
from time import perf_counter, time
from typing import Any

from hamsift.engine.lessons import lesson_ids, make_lesson
from hamsift.errors import InputError
from hamsift.filter import Filter
from hamsift.server import metrics
from hamsift.server.askers import Asker, escape, report_failure, report_verdict
from hamsift.server.history import History, Taught
from hamsift.server.models import Models
from hamsift.server.offload import PROCESSES, Content, Offload, Result, is_light, size_of
from hamsift.server.recorder import Answered, Recorder
from hamsift.store.lesson import Lesson
from hamsift.verdict import Evidence, Explanation, Verdict

TOKENS_BEHIND_REASONS = 24
SENT_WAIT_SECONDS = 1

log = logging.getLogger("hamsift")


class Service:
    def __init__(self, models: Models, history: History | None, *, shadow: bool) -> None:
        self.shadow = shadow
        self.models = models
        self.history = history
        self.users_spam = 0  # how many spam lessons named users have given the site's model
        self.recorder = Recorder(history) if history else None
        self.offload = Offload()
        # Lessons that wait for the store have their own threads, so that no verdict queues there.
        self._store_threads = ThreadPoolExecutor(4)
        self._model_copies = asyncio.Semaphore(PROCESSES)

    def close(self) -> None:
        self._store_threads.shutdown()
        self.offload.close()
        if self.recorder is not None:
            self.recorder.close()

    async def classify(
        self, asker: Asker, content: Content, *, with_reasons: bool = False
    ) -> Verdict:
        """Give a verdict, and record it. Its reasons are only the strongest of the evidence."""
        started = perf_counter()
        message, vector, origin = await self.offload.tokenise(content)
        users = asker.recipients or (asker.user,)
        async with self.models.to_ask(asker.protocol, users[0] if len(users) == 1 else "") as model:
            if with_reasons or self.recorder is not None:
                plain, _, strongest = model.break_down(vector, TOKENS_BEHIND_REASONS)
            else:
                plain, strongest = model.judge(vector), {}
        verdict = plain
        if origin:
            # One mail gets one verdict, so it is the mildest that any recipient's rules give.
            rules = map(self.models.site.senders.rules, users)
            ruled = (it.judge(plain, origin) if it else plain for it in rules)
            verdict = min(ruled, key=attrgetter("score"))
        answered = Answered(
            time(), asker.protocol, users, content, message, vector, verdict.label, verdict.score,
            verdict.rule, strongest, plain.score, self.shadow,
        )  # fmt: skip
        self._record(answered)
        if with_reasons and message:
            verdict = Explanation(
                verdict, 0, list(starmap(Evidence, answered.evidence(message))), 0
            )
        report_verdict(asker, verdict, size_of(content), perf_counter() - started)
        return verdict

    async def explain(self, asker: Asker, content: Content) -> Explanation:
        started = perf_counter()
        async with self.models.to_ask(asker.protocol, asker.user) as model:
            if is_light(content):
                explanation = await asyncio.to_thread(model.explain, content, asker.user)
            else:
                async with self._model_copies:
                    scorer = await self.with_store(model.scorer, asker.user)
                    explanation = await self.offload.run(scorer.explain, content)
        report_verdict(asker, explanation, size_of(content), perf_counter() - started)
        return explanation

    async def learn(self, asker: Asker, pairs: Sequence[tuple[Content, str]]) -> dict[str, int]:
        """If any message cannot be read, none is learned."""
        lessons = [await self._read(make_lesson, content, label) for content, label in pairs]
        return await self._teach(asker, lessons)

    async def learn_sent(self, asker: Asker, users: Sequence[str], head: bytes) -> None:
        """Trust whom a user writes to. It never fails, and a busy store holds up little."""

        def learn() -> None:
            try:
                for user in users:
                    self.models.site.senders.learn_sent(head, user, asker.recipients)
            except Exception as error:
                report_failure(asker, error)

        learning = asyncio.wrap_future(self._store_threads.submit(learn))
        await asyncio.wait([learning], timeout=SENT_WAIT_SECONDS)

    async def correct(self, asker: Asker, number: int, label: str | None) -> dict[str, int]:
        """Teach the message of an entry in the history or, with no label, forget it."""
        recorder = self.needed_recorder()
        lesson = await asyncio.to_thread(recorder.history.lesson, number, label == "spam")
        if label is None:
            tally = {"forgotten": await self.forget_ids(asker, [[lesson.identity.hex()]])}
        else:
            tally = await self._teach(asker, [lesson], number)
        await recorder.flush()
        return tally

    def needed_recorder(self) -> Recorder:
        if self.recorder is None:
            raise InputError("this server keeps no history: start it with --history FILE")
        return self.recorder

    async def _teach(
        self, asker: Asker, lessons: list[Lesson], entry: int | None = None
    ) -> dict[str, int]:
        async with self.models.to_teach(asker.protocol, asker.user) as model:
            if asker.is_undoing:
                lessons = [it for it in lessons if not await self._is_restored(asker, model, it)]
            tally = await self.with_store(partial(model.learn_lessons, by=asker.name), lessons)
        if asker.name and model is self.models.shared(asker.protocol):
            self.users_spam += sum(lesson.spam for lesson in lessons)
        for lesson in lessons:
            log.info("%s taught=%s id=%s", asker, lesson.label, lesson.identity.hex())
            self._record(Taught(lesson.identity, lesson.label, asker.name, entry))
        for outcome, count in tally.items():
            metrics.LESSONS.labels(asker.protocol, outcome).inc(count)
        return tally

    async def forget(self, asker: Asker, contents: Sequence[Content]) -> int:
        return await self.forget_ids(asker, [await self._read(lesson_ids, it) for it in contents])

    async def forget_ids(self, asker: Asker, messages: list[list[str]]) -> int:
        """Each message is given as the ids that it may have, the present one first."""
        if self.models.is_unmade(asker.user):
            return 0
        forgotten = 0
        async with self.models.to_teach(asker.protocol, asker.user) as model:
            for ids in messages:
                forgotten += await self._take_back(asker, model, ids)
        return forgotten

    async def _take_back(self, asker: Asker, model: Filter, ids: list[str]) -> bool:
        by = asker.name if asker.is_undoing else None
        has_gone = (await self.with_store(partial(model.undo, by, ids=ids)))["forgotten"] > 0
        log.info("%s forgotten=%s id=%s", asker, "yes" if has_gone else "no", ids[0])
        metrics.LESSONS.labels(asker.protocol, "forgotten").inc(has_gone)
        self._record(Taught(bytes.fromhex(ids[0]), None, asker.name))
        return has_gone

    async def _is_restored(self, asker: Asker, model: Filter, wanted: Lesson) -> bool:
        """Take back the asker's lesson, and say whether that has left it with the wanted label."""
        ids = [identity.hex() for identity in (wanted.identity, *wanted.former_identities)]
        await self._take_back(asker, model, ids)
        left: list[dict[str, Any]] = await self.with_store(list, model.list_lessons(ids=ids))
        if left and not left[0]["automatic"]:
            self._record(Taught(wanted.identity, left[0]["label"], left[0]["by"] or ""))
        return bool(left) and left[0]["label"] == wanted.label

    async def undo(
        self, asker: Asker, by: str, since: float | None = None, *, dry_run: bool = False
    ) -> dict[str, int]:
        """Take back what someone has taught the site's model and their own."""
        tally = {"forgotten": 0, "restored": 0}
        has_own = self.models.users is not None and self.models.users.exists(by)
        for user in ["", by] if has_own else [""]:
            async with self.models.to_teach(asker.protocol, user) as model:
                undone = await self.with_store(partial(model.undo, by, since, dry_run=dry_run))
            tally = {outcome: count + undone[outcome] for outcome, count in tally.items()}
        if not dry_run:
            log.info("%s undone=%d by=%s", asker, sum(tally.values()), escape(by))
            metrics.LESSONS.labels(asker.protocol, "forgotten").inc(tally["forgotten"])
        return tally

    async def status(self, asker: Asker) -> dict[str, Any]:
        """That of the site's model, with the lessons of the user's own."""
        status = await self.with_store(self.models.shared(asker.protocol).status)
        if asker.user and self.models.users is not None:
            own = await self.ask_taught(asker, Filter.status) or {"spam": 0, "ham": 0}
            status["user"] = {"spam": own["spam"], "ham": own["ham"], "needed": 0}
        return status

    async def ask_taught(self, asker: Asker, question: Callable[[Filter], Result]) -> Result | None:
        """Ask the model that the asker's lessons go to, unless that has yet to be made."""
        if self.models.is_unmade(asker.user):
            return None
        async with self.models.to_teach(asker.protocol, asker.user) as model:
            return await self.with_store(question, model)

    def _record(self, event: Answered | Taught) -> None:
        if self.recorder is not None:
            self.recorder.add(event)

    async def _read(self, function: Callable[..., Result], content: Content, *more: Any) -> Result:
        await asyncio.sleep(0)  # other requests get their turn during a batch
        return await self.offload.run(function, content, *more)

    async def with_store(self, function: Callable[..., Result], *arguments: Any) -> Result:
        return await asyncio.wrap_future(self._store_threads.submit(function, *arguments))
