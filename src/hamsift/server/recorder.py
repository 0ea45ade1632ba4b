"""Hand verdicts and corrections to a process that writes them into the history.

A verdict only joins a queue. The writer, which has a low priority, works out the mail's id and
names its reasons. So neither that work nor a slow disk holds up any verdict.
"""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections import deque
from typing import NamedTuple

from hamsift import limits
from hamsift.errors import HamsiftError
from hamsift.message import Message, identity, read
from hamsift.server import metrics
from hamsift.server.history import History, Judged, Taught
from hamsift.server.offload import Content, Pool, size_of
from hamsift.tokens import describe, trim
from hamsift.verdict import Verdict

BATCH_SECONDS = 0.1
BATCH_BYTES = 4 * 1024 * 1024
EVENT_BYTES = 2048  # about what an event takes in the queue, beside its mail
PRUNE_SECONDS = 3600
WRITER_NICENESS = 10

log = logging.getLogger("hamsift")


class Answered(NamedTuple):
    """What the server has at hand when it gives a verdict."""

    time: float
    protocol: str
    users: tuple[str, ...]
    content: Content
    message: Message | None  # unless another process has read it
    vector: bytes
    label: str
    score: float
    rule: str | None
    strongest: dict[int, float]  # what these tokens, known by their hashes, add to the score
    model_score: float  # before any sender rule
    is_shadow: bool

    def evidence(self, message: Message) -> list[tuple[str, str, float]]:
        """The strongest tokens and any rule, as the arguments of an `Evidence`."""
        found = [
            (token[: limits.HISTORY_TEXT_CHARACTERS], field, self.strongest[key])
            for field, token, key in describe(message, self.strongest)
        ]
        if self.rule:
            found.append((self.rule, "rule", self.score - self.model_score))
        return sorted(found, key=lambda item: -abs(item[2]))


Event = Answered | Taught


class Recorder:
    def __init__(self, history: History) -> None:
        self.history = history
        self._writer = Pool(1, WRITER_NICENESS)
        self._queue: deque[Event] = deque()
        self._queued_bytes = 0
        self._has_events = asyncio.Event()
        self._writing = asyncio.Lock()
        self._is_failing = False

    def __len__(self) -> int:
        """The events that are not written yet."""
        return len(self._queue)

    def add(self, event: Event) -> None:
        if self._queued_bytes > limits.HISTORY_QUEUE_BYTES and isinstance(event, Answered):
            self._lose(1, "the history cannot be written fast enough")
            return
        self._queue.append(event)
        self._queued_bytes += _size(event)
        self._has_events.set()

    async def run(self) -> None:
        """Write events as they come. Old entries expire even when none do."""
        while True:
            await asyncio.shield(self._write_batch())
            if not self._queue:
                self._has_events.clear()
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._has_events.wait(), PRUNE_SECONDS)
                await asyncio.sleep(BATCH_SECONDS)

    async def flush(self) -> None:
        """Wait until the events so far have been written, or lost."""
        waiting = len(self._queue)
        while waiting > 0 and self._queue:
            waiting -= await asyncio.shield(self._write_batch())

    def close(self) -> None:
        self._writer.close()

    async def _write_batch(self) -> int:
        async with self._writing:
            batch, size = [], 0
            for event in self._queue:
                batch.append(event)
                if (size := size + _size(event)) >= BATCH_BYTES:
                    break
            try:
                await self._writer.run(_write, self.history, batch)
                self._is_failing = False
            except Exception as error:
                # A bug's own message might quote the mail.
                self._lose(len(batch), error if isinstance(error, HamsiftError) else type(error))
            for _ in batch:
                self._queue.popleft()
            self._queued_bytes -= size
            return len(batch)

    def _lose(self, events: int, reason: object) -> None:
        metrics.HISTORY_LOST.inc(events)
        if not self._is_failing:
            log.warning("%s; verdicts go on, but are left out of the history", reason)
        self._is_failing = True


def _size(event: Event) -> int:
    if isinstance(event, Taught):
        return EVENT_BYTES
    mail = size_of(event.content) + len(event.vector)
    return EVENT_BYTES + (2 * mail if event.message else mail) + sum(map(len, event.users))


def _write(history: History, batch: list[Event]) -> None:
    history.write([_judged(event) if isinstance(event, Answered) else event for event in batch])


def _judged(it: Answered) -> Judged:
    message = it.message or read(it.content)
    evidence = [(token, field, round(part, 3)) for token, field, part in it.evidence(message)]
    # A bare text has no subject, so its opening stands in for one.
    subject = message.subject if message.is_mail else message.text
    return Judged(
        it.time, it.protocol, it.users, message.sender, subject, identity(it.content),
        Verdict(it.label, it.score, it.rule), evidence, trim(it.vector), it.is_shadow,
    )  # fmt: skip
