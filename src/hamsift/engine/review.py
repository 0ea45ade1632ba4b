"""Look through a stored model's lessons, and take some back."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from functools import partial

from hamsift.engine.mirror import Mirror
from hamsift.engine.training import COMMIT_LESSONS, batches, now
from hamsift.errors import InputError
from hamsift.store import ledger, tables, teaching
from hamsift.store.database import Database, Transaction, among
from hamsift.store.lesson import Lesson, Teaching

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DOUBTFUL_BELOW = 0.5  # the belief under which a label is more likely wrong than right


def ago(seconds: float) -> int:
    """The time, as lessons have it, that was so long ago."""
    if not seconds >= 0:
        raise InputError(f"{seconds} is not an age")
    return int(max(now() - 1000 * seconds, -1))


class Choice:
    """Which teachings are meant: those of a teacher, in any letter case, and since an age."""

    def __init__(self, by: str | None = None, since: float | None = None) -> None:
        self.by = None if by is None else by.strip().casefold()
        self.start = -1 if since is None else ago(since)

    def __call__(self, said: Teaching) -> bool:
        return said.time >= self.start and self.by in (None, said.teacher.casefold())

    def condition(self, database: Database) -> tuple[str, list[object]]:
        """The same in SQL, of the teaching that stands."""
        if self.by is None:
            return "time >= ?", [self.start]
        names = [name for name, *_ in ledger.teachers(database) if name.casefold() == self.by]
        return f"time >= ? AND {among('teacher', names)}", [self.start, *names]


def listed(
    mirror: Mirror, choice: Choice, identities: Iterable[bytes] | None
) -> Iterator[dict[str, Any]]:
    """A page at a time, so that no transaction stays open while the caller has control."""
    if identities is not None:
        for some in batches(identities):
            found = mirror.beliefs(partial(ledger.find, identities=some))
            yield from (_described(it, belief) for _, it, belief in found if choice(it.teaching))
        return
    last = 0
    chosen: tuple[str, list[object]] | None = None  # worked out once, as it reads every teacher

    def page(database: Database) -> Iterable[tuple[int, Lesson]]:
        nonlocal chosen
        chosen = chosen or choice.condition(database)
        condition, values = chosen
        return ledger.numbered(
            database, f"number > ? AND {condition}", [last, *values], most=COMMIT_LESSONS
        )

    while found := mirror.beliefs(page):
        yield from (_described(it, belief) for _, it, belief in found)
        last = found[-1][0]


def _described(lesson: Lesson, belief: float) -> dict[str, Any]:
    return {
        "id": lesson.identity.hex(),
        "label": lesson.label,
        "time": iso_time(lesson.time),
        "by": lesson.teacher or None,
        "automatic": lesson.automatic,
        "belief": belief,
    }


def iso_time(milliseconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(milliseconds // 1000))


def teachers(database: Database) -> list[dict[str, Any]]:
    with Transaction(database, write=False):
        tables.read_state(database)
        rows = sorted(ledger.teachers(database), key=lambda row: -row[3])
    return [
        {"by": name or None, "spam": spam, "ham": count - spam, "last": iso_time(last)}
        for name, count, spam, last in rows
    ]


def take_back(
    database: Database, choice: Choice, identities: Iterable[bytes] | None, *, dry_run: bool
) -> tuple[int, int]:
    """Returns how many lessons went, and how many got an earlier label again."""

    def chosen(database: Database) -> Iterable[tuple[int, Lesson]]:
        condition, values = choice.condition(database)
        return ledger.numbered(database, f"{condition} OR history <> ''", values, as_counted=True)

    selections: Iterable[ledger.Selection] = [chosen]
    if identities is not None:
        selections = (
            partial(ledger.find, identities=some, as_counted=True)
            for some in batches(dict.fromkeys(identities))
        )
    forgotten = restored = 0
    for select in selections:
        counts = teaching.revise(database, select, lambda it: it.without(choice), dry_run=dry_run)
        forgotten, restored = forgotten + counts[0], restored + counts[1]
    return forgotten, restored


def expire(database: Database, seconds: float, *, dry_run: bool) -> int:
    return _remove(database, "time <= ?", ago(seconds), dry_run=dry_run)


def trim_automatic(database: Database, keep: int) -> int:
    newest = "SELECT number FROM {lessons} WHERE automatic = 1 ORDER BY number DESC"
    condition = f"automatic = 1 AND number <= ({newest} LIMIT 1 OFFSET ?)"
    return _remove(database, condition, keep, dry_run=False)


def _remove(database: Database, condition: str, value: int, *, dry_run: bool) -> int:
    select = partial(ledger.numbered, condition=condition, parameters=[value], as_counted=True)
    return teaching.revise(database, select, lambda _: None, dry_run=dry_run)[0]
