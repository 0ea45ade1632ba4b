"""The two ends of a refit, between which others go on reading and teaching the model.

The lessons are loaded as of one commit. The result is stored with what has changed meanwhile.
"""

from __future__ import annotations

from array import array

from hamsift.model.calibration import Calibration
from hamsift.model.workspace import Workspace
from hamsift.store import ledger, tables
from hamsift.store.database import Database, Transaction
from hamsift.store.state import State


def load(database: Database, workspace: Workspace) -> tuple[State, array[int]]:
    """Returns the state that was read, and the numbers of its lessons."""
    numbers = array("q")
    with Transaction(database, write=False):
        state = tables.read_state(database)
        workspace.expected = state.lessons
        for number, identity, spam, vector, teacher in ledger.labelled_vectors(database):
            workspace.add(number, identity, spam, vector, teacher=teacher)
            numbers.append(number)
    return state, numbers


def commit(
    database: Database, workspace: Workspace, fitted: Calibration, seen: State, numbers: array[int]
) -> None:
    with Transaction(database, write=True):
        state = tables.read_state(database)
        if state.origin != seen.origin or state.version < seen.version:
            return  # the model has been replaced
        if state.fitted > seen.version:
            return  # another process has refitted from a later snapshot
        gone = ledger.missing(database, numbers) if state.version > seen.version else set()
        counts, weights = workspace.finish(gone)
        late = 0
        for _, lesson in ledger.numbered(database, parameters=(seen.last_lesson,)):
            counts.add(lesson.vector, lesson.spam, lesson.weight)
            late += 1
        database.reweigh(weights)
        state.changes = late + len(gone)
        state.fitted, state.calibration = seen.version, fitted
        state.is_layer = workspace.base is not None
        tables.replace(database, state, counts)
