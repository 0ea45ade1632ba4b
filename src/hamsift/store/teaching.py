"""Put lessons into a store, a batch to a commit, each with the weight that it arrives with."""

from __future__ import annotations

import time
from itertools import islice

from hamsift.model.scoring import Blend
from hamsift.model.weights import surprise
from hamsift.store import ledger, refitting, tables
from hamsift.store.database import Database, Transaction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import TypeVar

    from hamsift.store.state import Lesson, Snapshot

    Item = TypeVar("Item")
    # The model as it is now, or enough of it to score the given vector.
    Reader = Callable[[bytes | None], Snapshot]

COMMIT_LESSONS = 1000


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, COMMIT_LESSONS)):
        yield batch


def now() -> int:
    return time.time_ns() // 1_000_000


def teach(
    database: Database, read: Reader, batch: list[Lesson], *, merging: bool, refits: bool
) -> list[str]:
    """Commit a batch, and return each outcome. `refits` promises a refit, if one falls due."""
    tables.create(database)
    weighed = not (refits and len(batch) > 1 and _brings_refit(database, batch))
    if weighed:
        _weigh(read, batch)
    taught = now()
    for lesson in batch:
        lesson.weight = lesson.weight if weighed else 0
        lesson.time = lesson.time if merging else taught
    return ledger.add(database, batch, weighed=weighed, newest_wins=merging)


def _brings_refit(database: Database, batch: list[Lesson]) -> bool:
    with Transaction(database, write=False):
        state = tables.read_state(database)
        if refitting.is_due(state):
            return True
        known = ledger.labels(database, [lesson.identity for lesson in batch])
    # A mailbox that is taught every night is nearly all known, and must not cost a refit.
    return refitting.is_due(state, len(batch) - len(known))


def _weigh(read: Reader, batch: list[Lesson]) -> None:
    """By the model's surprise."""
    model = read(batch[0].vector if len(batch) == 1 else None)
    blend = Blend([(model.counts, 1, 1)])
    for lesson in batch:
        score = blend.score(lesson.vector)
        lesson.weight = int(surprise(score, lesson.spam, model.state.calibration.temperature))
