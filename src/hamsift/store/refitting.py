"""Refit a stored model while others go on reading and teaching it.

The slow part works on a snapshot, with no lock. The commit then folds in what changed meanwhile.
"""

from __future__ import annotations

from hamsift.store import ledger, tables
from hamsift.store.database import Database, Transaction
from hamsift.store.state import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from hamsift.model.calibration import Calibration
    from hamsift.model.counts import Counts

    class Workspace(Protocol):
        """Where a refit keeps its lessons: a `hamsift.model.refit.Refit`, or several."""

        def __len__(self) -> int: ...
        def add(self, number: int, identity: bytes, spam: bool, vector: bytes) -> None: ...
        def step(self, block: int, temperature: float, rate: float) -> float: ...
        def left_out_scores(self) -> tuple[list[float], list[float]]: ...
        def finish(self, gone: set[int]) -> tuple[Counts, dict[int, int]]: ...


REFIT_SHARE = 1 / 8


def is_due(state: State, coming: int = 0) -> bool:
    """Whether a refit is due, or will be after `coming` more lessons."""
    changed = state.changes + coming
    return state.unweighed > state.fitted or changed >= max(
        1, REFIT_SHARE * (state.lessons + coming)
    )


def load(database: Database, refit: Workspace) -> tuple[State, set[int]]:
    """Hand every lesson to `refit`. Returns the state and the lessons' numbers, for `commit`."""
    numbers = set()
    with Transaction(database, write=False):
        state = tables.read_state(database)
        query = "SELECT number, identity, spam, vector FROM lessons JOIN vectors USING (number)"
        for number, identity, spam, vector in database.rows(query):
            refit.add(number, identity, spam, vector)
            numbers.add(number)
    return state, numbers


def commit(
    database: Database, refit: Workspace, calibration: Calibration, seen: State, numbers: set[int]
) -> None:
    with Transaction(database, write=True):
        state = tables.read_state(database)
        if state.fitted > seen.version:
            return  # another process has refitted from a later snapshot
        old = dict(database.rows("SELECT number, weight FROM lessons"))
        counts, weights = refit.finish(numbers - old.keys())
        late = 0
        for lesson in ledger.lessons(database, after=seen.last_lesson):
            counts.add(lesson.vector, lesson.spam, lesson.weight)
            late += 1
        database.execute_many(
            "UPDATE lessons SET weight = ? WHERE number = ?",
            [(weight, number) for number, weight in weights.items() if weight != old[number]],
        )
        state.changes = late + len(numbers) - len(weights)
        state.fitted, state.calibration = seen.version, calibration
        tables.replace(database, state, counts)
