"""What every protocol asks for, done without blocking the event loop, then logged and counted.

A message gets one log line, which never holds any of its text.
"""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter, time
from typing import Any, NamedTuple
from urllib.parse import quote

from hamsift.errors import HamsiftError, InputError
from hamsift.filter import lesson_id, make_lesson
from hamsift.server import metrics
from hamsift.server.history import History, Taught
from hamsift.server.models import ENOUGH_LESSONS, Models
from hamsift.server.offload import PROCESSES, Content, Offload, Result, is_light, vector_of
from hamsift.server.recorder import Answered, Recorder
from hamsift.store.lesson import Lesson
from hamsift.verdict import Explanation, Verdict

log = logging.getLogger("hamsift")


class Asker(NamedTuple):
    protocol: str
    user: str = ""
    teacher: str = ""  # who teaches, if that is not the user
    queue_id: str = ""
    recipients: tuple[str, ...] = ()  # which the milter has in place of a user

    def __str__(self) -> str:
        """The start of a log line. Names come from outside, so they are escaped and cut."""
        user = f" user={_escape(self.user)}" if self.user else ""
        queue_id = f" queue={_escape(self.queue_id)}" if self.queue_id else ""
        return self.protocol + user + queue_id


def _escape(name: str) -> str:
    return quote(name[:100], safe="@+", errors="surrogatepass")


class Service:
    def __init__(self, models: Models, history: History | None, *, shadow: bool) -> None:
        self.shadow = shadow
        self.models = models
        self.history = history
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
        started = perf_counter()
        vector = await self.offload.run(vector_of, content)
        async with self.models.to_ask(asker.protocol, asker.user) as model:
            verdict = model.judge(vector)
        if self.recorder is not None:
            users = asker.recipients or (asker.user,)
            self.recorder.add(Answered(time(), asker.protocol, users, content, vector, verdict, {}))
        if with_reasons:
            verdict = await asyncio.to_thread(model.explain, content)
        self._judged(asker, content, verdict, started)
        return verdict

    async def explain(self, asker: Asker, content: Content) -> Explanation:
        started = perf_counter()
        async with self.models.to_ask(asker.protocol, asker.user) as model:
            if is_light(content):
                explanation = await asyncio.to_thread(model.explain, content)
            else:
                async with self._model_copies:
                    scorer = await self._with_store(model.scorer)
                    explanation = await self.offload.run(scorer.explain, content)
        self._judged(asker, content, explanation, started)
        return explanation

    async def learn(self, asker: Asker, pairs: Sequence[tuple[Content, str]]) -> dict[str, int]:
        """If any message cannot be read, none is learned."""
        lessons = [await self._read(make_lesson, content, label) for content, label in pairs]
        return await self._teach(asker, lessons)

    async def learn_sent(self, asker: Asker, head: bytes) -> None:
        pass

    async def correct(self, asker: Asker, number: int, label: str | None) -> dict[str, int]:
        """Teach the message of an entry in the history or, with no label, forget it."""
        if self.history is None or self.recorder is None:
            raise InputError("this server keeps no history: start it with --history FILE")
        lesson = await asyncio.to_thread(self.history.lesson, number, label == "spam")
        if label is None:
            tally = {"forgotten": await self._forget(asker, [lesson.identity.hex()])}
        else:
            tally = await self._teach(asker, [lesson])
        await self.recorder.flush()
        return tally

    async def _teach(self, asker: Asker, lessons: list[Lesson]) -> dict[str, int]:
        async with self.models.to_teach(asker.protocol, asker.user) as model:
            tally = await self._with_store(model.learn_lessons, lessons)
        for lesson in lessons:
            label = "spam" if lesson.spam else "ham"
            log.info("%s taught=%s id=%s", asker, label, lesson.identity.hex())
            self._note(Taught(lesson.identity, label, asker.user))
        for outcome, count in tally.items():
            metrics.LESSONS.labels(asker.protocol, outcome).inc(count)
        return tally

    async def forget(self, asker: Asker, contents: Sequence[Content]) -> int:
        return await self._forget(asker, [await self._read(lesson_id, it) for it in contents])

    async def _forget(self, asker: Asker, ids: list[str]) -> int:
        if self.models.is_unmade(asker.user):
            return 0
        forgotten = 0
        async with self.models.to_teach(asker.protocol, asker.user) as model:
            for id in ids:
                was_known = await self._with_store(model.forget_id, id)
                log.info("%s forgotten=%s id=%s", asker, "yes" if was_known else "no", id)
                metrics.LESSONS.labels(asker.protocol, "forgotten").inc(was_known)
                self._note(Taught(bytes.fromhex(id), None, asker.user))
                forgotten += was_known
        return forgotten

    async def status(self, asker: Asker) -> dict[str, Any]:
        """The status of the model that judges this asker's mail."""
        async with self.models.to_ask(asker.protocol, asker.user) as model:
            status = await self._with_store(model.status)
        if asker.user and self.models.users is not None:
            ham = spam = 0
            if not self.models.is_unmade(asker.user):
                async with self.models.users.borrow(asker.user) as own:
                    ham, spam = own.lessons
            status["user"] = {"spam": spam, "ham": ham, "needed": ENOUGH_LESSONS}
        return status

    def failed(self, asker: Asker, error: Exception) -> None:
        metrics.FAILURES.labels(asker.protocol).inc()
        if isinstance(error, HamsiftError):
            log.warning("%s failed: %s", asker, error)
        else:
            # A bug's own message might quote the mail.
            place = traceback.extract_tb(error.__traceback__)[-1]
            name = type(error).__name__
            log.error("%s failed: %s at %s:%s", asker, name, place.filename, place.lineno)

    def _note(self, taught: Taught) -> None:
        if self.recorder is not None:
            self.recorder.add(taught)

    async def _read(self, function: Callable[..., Result], content: Content, *more: Any) -> Result:
        await asyncio.sleep(0)  # other requests get their turn during a batch
        return await self.offload.run(function, content, *more)

    async def _with_store(self, function: Callable[..., Result], *arguments: Any) -> Result:
        return await asyncio.wrap_future(self._store_threads.submit(function, *arguments))

    def _judged(self, asker: Asker, content: Content, verdict: Verdict, started: float) -> None:
        seconds = perf_counter() - started
        metrics.VERDICTS.labels(asker.protocol, verdict.label).inc()
        metrics.VERDICT_SECONDS.observe(seconds)
        line = f"{asker} verdict={verdict.label} score={verdict.score:.2f} size={len(content)}"
        # Going through `logging` would take half as long as the verdict did.
        with contextlib.suppress(OSError):
            os.write(2, f"{line} ms={seconds * 1000:.2f}\n".encode())
