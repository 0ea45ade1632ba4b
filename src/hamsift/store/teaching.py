"""The transactions that teach a stored model, take lessons back and restore it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from hamsift.store import ledger, senders, tables
from hamsift.store.database import Database, Transaction
from hamsift.store.lesson import ALREADY_KNOWN, LEARNED, RELABELLED, Lesson
from hamsift.store.state import State


def add(database: Database, batch: Sequence[Lesson], *, weighed: bool, merging: bool) -> list[str]:
    """Teach the lessons in order, and return the outcome of each.

    Unless they are `weighed`, a refit is owed.
    """
    with Transaction(database, write=True):
        state = tables.read_state(database)
        asked = [identity for it in batch for identity in (it.identity, *it.former_identities)]
        stored = {it.identity: (number, it) for number, it in ledger.find(database, asked)}
        # By the identity that each had when it was first met.
        taught = {identity: lesson for identity, (_, lesson) in stored.items()}
        outcomes = []
        for new in batch:
            key = new.identity
            if new.former_identities and key not in taught:
                key = next(filter(taught.__contains__, new.former_identities), key)
            old = taught.get(key)
            taught[key] = old.taught_again(new, merging=merging) if old else new
            outcomes.append(_outcome(old, new, taught[key]))
        edit = ledger.Edit(database, state)
        for key, lesson in taught.items():
            if key in stored:
                edit.replace(*stored[key], lesson)
            else:
                edit.add(lesson)
        if edit.write_rows():
            if not weighed:
                state.unweighed = state.version + 1
            tables.append(database, state, edit.change)
    return outcomes


def _outcome(old: Lesson | None, new: Lesson, result: Lesson) -> str:
    if old and old.spam != result.spam:
        return RELABELLED
    return LEARNED if result is new else ALREADY_KNOWN


def revise(
    database: Database,
    select: ledger.Selection,
    revised: Callable[[Lesson], Lesson | None],
    *,
    dry_run: bool,
) -> tuple[int, int]:
    """Change or remove lessons. Returns how many went, and how many got an earlier label again."""
    forgotten = restored = 0
    with Transaction(database, write=not dry_run):
        state = tables.read_state(database)
        edit = ledger.Edit(database, state)
        for number, old in select(database):
            new = revised(old)
            forgotten += new is None
            restored += new is not None and new.spam != old.spam
            if not dry_run:
                edit.replace(number, old, new)
        if edit.write_rows():
            tables.append(database, state, edit.change)
    return forgotten, restored


def erase_forgotten(database: Database) -> None:
    """Fold the journal, whose rows still list the tokens of lessons that have been forgotten."""
    with Transaction(database, write=True):
        state = tables.read_state(database)
        if state.version > state.folded:
            tables.replace(database, state, tables.read(database).counts)


def restore(
    database: Database,
    source: State,
    batches: Iterable[Sequence[Lesson]],
    sender_rows: Iterable[senders.Row],
    *,
    replace: bool,
) -> int | None:
    """Make a model the same as another, all or nothing. None if it has lessons to keep."""
    with Transaction(database, write=True):
        if replace:
            tables.clear(database)
        state = tables.read_state(database)
        if state.lessons:
            return None
        edit = ledger.Edit(database, state)
        for batch in batches:
            for lesson in batch:
                edit.add(lesson)
            edit.write_rows()
        senders.add_newer(database, state, sender_rows)
        state.calibration, state.changes = source.calibration, source.changes
        state.fitted = state.version + 1
        tables.replace(database, state, edit.change)
        return state.lessons
