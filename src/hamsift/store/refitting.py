"""Refit a stored model while others go on reading and teaching it.

The slow part works on a snapshot, with no lock. The commit then folds in what changed meanwhile.
"""

from __future__ import annotations

from hamsift.errors import HamsiftError
from hamsift.model.calibration import refit_is_due
from hamsift.store import ledger, tables
from hamsift.store.database import Database, Transaction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from hamsift.model.calibration import Calibration
    from hamsift.model.refit import Workspace
    from hamsift.store.state import Lesson, State

ATTEMPTS = 5
UPDATE_ROWS = 2000


class LessonsLostError(HamsiftError):
    """A workspace lost some of its lessons, and has emptied itself for another attempt."""


def is_due(state: State, coming: int = 0) -> bool:
    """Whether a refit is due, or will be after `coming` more lessons."""
    return state.is_unweighed or refit_is_due(
        state.calibration, state.totals, state.changes, coming
    )


def refit(database: Database, workspace: Workspace | None = None) -> None:
    from hamsift.model.refit import Refit, fit

    workspace = Refit() if workspace is None else workspace
    for attempts_left in reversed(range(ATTEMPTS)):
        try:
            seen, numbers = _load(database, workspace)
            return _commit(database, workspace, fit(workspace), seen, numbers)
        except LessonsLostError:
            if not attempts_left:
                raise
    return None


class HeadStart:
    """A new model's first refit, loaded as the lessons arrive and the workers are still busy."""

    def __init__(self) -> None:
        from hamsift.model.refit import Refit

        self._refit = Refit()

    def passing(self, lessons: Iterable[Lesson]) -> Iterator[Lesson]:
        met = set()
        for lesson in lessons:
            if lesson.identity not in met:
                met.add(lesson.identity)
                self._refit.add(len(met), lesson.identity, lesson.spam, lesson.vector)
            yield lesson

    def finish(self, database: Database, tally: dict[str, int]) -> None:
        """Refit, if the ledger is known to be just these lessons, numbered from 1."""
        from hamsift.model.refit import fit

        seen, count = tables.peek(database), len(self._refit)
        is_ours = count == tally[ledger.LEARNED] == seen.last_lesson == seen.lessons
        if is_ours and not tally[ledger.RELABELLED] and is_due(seen):
            _commit(database, self._refit, fit(self._refit), seen, set(range(1, count + 1)))


def _load(database: Database, workspace: Workspace) -> tuple[State, set[int]]:
    numbers = set()
    with Transaction(database, write=False):
        state = tables.read_state(database)
        for number, lesson in ledger.numbered(database):
            workspace.add(number, lesson.identity, lesson.spam, lesson.vector)
            numbers.add(number)
    return state, numbers


def _commit(
    database: Database, workspace: Workspace, fitted: Calibration, seen: State, numbers: set[int]
) -> None:
    with Transaction(database, write=True):
        state = tables.read_state(database)
        if state.origin != seen.origin or state.version < seen.version:
            return  # the model has been replaced
        if state.fitted > seen.version:
            return  # another process has refitted from a later snapshot
        old = dict(database.stream("SELECT number, weight FROM lessons"))
        counts, weights = workspace.finish(numbers - old.keys())
        late = 0
        for _, lesson in ledger.numbered(database, parameters=(seen.last_lesson,)):
            counts.add(lesson.vector, lesson.spam, lesson.weight)
            late += 1
        _reweigh(database, (item for item in weights.items() if item[1] != old[item[0]]))
        state.changes = late + len(numbers) - len(weights)
        state.fitted, state.calibration = seen.version, fitted
        tables.replace(database, state, counts)


def _reweigh(database: Database, weights: Iterable[tuple[int, int]]) -> None:
    """There are few distinct weights, so few statements do, and the lock is soon free."""
    groups: dict[int, list[int]] = {}
    for number, weight in weights:
        groups.setdefault(weight, []).append(number)
    for weight, numbers in groups.items():
        for start in range(0, len(numbers), UPDATE_ROWS):
            listed = ",".join(map(str, numbers[start : start + UPDATE_ROWS]))
            database.execute(f"UPDATE lessons SET weight = ? WHERE number IN ({listed})", (weight,))
