"""What a server does in the background: refit, follow lessons, and learn automatically."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from functools import partial

from hamsift.engine.training import batches
from hamsift.model.parameters import RUN_LESSONS
from hamsift.server import metrics
from hamsift.server.askers import Asker, log, report_failure
from hamsift.server.autolearn import Autolearner
from hamsift.server.history import Taught
from hamsift.server.recorder import Recorder
from hamsift.server.service import Service

BURST_GAP_SECONDS = 1
REST_PER_REFIT = 10  # in multiples of the time that it took
FOLLOW_SECONDS = 2
CLOCK_SKEW_SECONDS = 10  # between the machines that teach one model
AUTOLEARN_SECONDS = 60
QUICKEST_AUTOLEARN_SECONDS = 0.5


async def refit_after_bursts(service: Service) -> None:
    """Only a refit finds out a junked inbox, and its last lessons alone would not bring one."""
    start = latest = 0

    async def look() -> None:
        nonlocal start, latest
        has_paused, latest = service.users_spam == latest, service.users_spam
        if has_paused:
            is_burst, start = latest - start >= RUN_LESSONS, latest
            if is_burst:
                began = time.monotonic()
                await service.with_store(service.models.site.refit)
                log.info("weighed all lessons afresh, after a burst of spam lessons")
                await asyncio.sleep(REST_PER_REFIT * (time.monotonic() - began))

    await _repeat(look, BURST_GAP_SECONDS, partial(report_failure, Asker("reweighing")))


async def follow_lessons(service: Service, recorder: Recorder) -> None:
    """Note in the history what a command or another server teaches the site's model."""
    site = service.models.site
    counts, looked = site.lessons, time.monotonic()

    def taught_since(seconds: float) -> Iterator[Taught]:
        found = (it for it in site.list_lessons(since=seconds) if not it["automatic"])
        return (Taught(bytes.fromhex(it["id"]), it["label"], it["by"] or "") for it in found)

    async def look() -> None:
        nonlocal counts, looked
        new_counts, now = site.lessons, time.monotonic()
        if new_counts != counts:
            # A batch at a time, or a large `learn` would crowd verdicts out of the queue.
            found = batches(taught_since(now - looked + CLOCK_SKEW_SECONDS))
            while batch := await service.with_store(next, found, None):
                for taught in batch:
                    recorder.add(taught)
                await recorder.flush()
            counts, looked = new_counts, now

    await _repeat(look, FOLLOW_SECONDS, partial(report_failure, Asker("history")))


async def learn_automatically(service: Service, recorder: Recorder, age: float) -> None:
    asker, models = Asker("autolearn"), service.models
    learner = Autolearner(recorder.history, models.site, models.own_label)

    async def learn() -> None:
        until = time.time() - age
        await recorder.flush()  # a correction may be on its way
        while (tally := await service.with_store(learner.learn_batch, until)) is not None:
            if changed := tally["learned"] + tally["relabelled"]:
                log.info("%s learned=%d", asker, changed)
            for outcome, count in tally.items():
                metrics.LESSONS.labels(asker.protocol, outcome).inc(count)

    pause = min(max(age, QUICKEST_AUTOLEARN_SECONDS), AUTOLEARN_SECONDS)
    await _repeat(learn, pause, partial(report_failure, asker))


async def _repeat(
    work: Callable[[], Awaitable[None]], pause: float, report: Callable[[Exception], None]
) -> None:
    """Of a run of failures, only the first is reported."""
    is_failing = False
    while True:
        try:
            await work()
            is_failing = False
        except Exception as error:
            if not is_failing:
                report(error)
            is_failing = True
        await asyncio.sleep(pause)
