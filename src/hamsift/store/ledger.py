"""Change the ledger of lessons, and the counts with it in the same transaction."""

from __future__ import annotations

from hamsift.model.counts import Counts
from hamsift.store import tables
from hamsift.store.database import Database, Transaction
from hamsift.store.state import Lesson, State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

LEARNED, RELABELLED, ALREADY_KNOWN = OUTCOMES = "learned", "relabelled", "already_known"


def numbered(
    database: Database, condition: str = "number > ?", parameters: Sequence[object] = (0,)
) -> Iterator[tuple[int, Lesson]]:
    """The lessons, oldest first. Call it inside a transaction."""
    query = (
        "SELECT number, identity, spam, vector, weight, time "
        f"FROM lessons LEFT JOIN vectors USING (number) WHERE {condition} ORDER BY number"
    )
    for number, identity, spam, vector, weight, time in database.stream(query, parameters):
        lesson = Lesson(identity, bool(spam), vector, weight, time)
        if not lesson.is_sound():
            raise database.damage(f"lesson {number} cannot be read")
        yield number, lesson


def lessons(database: Database) -> Iterator[Lesson]:
    return (lesson for _, lesson in numbered(database))


def labels(database: Database, identities: Sequence[bytes]) -> dict[bytes, tuple[bool, int]]:
    """For each of these that is known: whether it is spam, and when it was taught."""
    query = f"SELECT identity, spam, time FROM lessons WHERE {_among(identities)}"
    return {row[0]: (bool(row[1]), row[2]) for row in database.rows(query, identities)}


def add(
    database: Database, batch: Sequence[Lesson], *, weighed: bool = True, newest_wins: bool = False
) -> list[str]:
    """Teach the lessons in order, and return the outcome of each.

    Unless they are `weighed`, a refit is owed. A known message takes the new label, or with
    `newest_wins` the label and time of whichever was taught later.
    """
    with Transaction(database, write=True):
        state = tables.read_state(database)
        stored = labels(database, [lesson.identity for lesson in batch])
        known, new, outcomes = dict(stored), {}, []
        for lesson in batch:
            spam, time = known.get(lesson.identity, (None, 0))
            if spam == lesson.spam or (newest_wins and time > lesson.time):
                outcomes.append(ALREADY_KNOWN)
                if newest_wins and time < lesson.time:
                    update = "UPDATE lessons SET time = ? WHERE identity = ?"
                    database.execute(update, (lesson.time, lesson.identity))
            else:
                outcomes.append(LEARNED if spam is None else RELABELLED)
                known[lesson.identity] = lesson.spam, lesson.time
                new[lesson.identity] = lesson
        if new:
            change = Counts()
            if replaced := [identity for identity in new if identity in stored]:
                _delete(database, change, _among(replaced), replaced)
            _insert(database, state, change, list(new.values()))
            state.changes += len(new)
            if not weighed:
                state.unweighed = state.version + 1
            tables.append(database, state, change)
    return outcomes


def restore(database: Database, source: State, batches: Iterable[Sequence[Lesson]]) -> int | None:
    """Make an empty model the same as another, all or nothing. None if it is not empty."""
    with Transaction(database, write=True):
        state = tables.read_state(database)
        if state.lessons:
            return None
        counts = Counts()
        for batch in batches:
            _insert(database, state, counts, batch)
        state.calibration, state.changes = source.calibration, source.changes
        state.fitted = state.version + 1
        tables.replace(database, state, counts)
        return state.lessons


def forget(database: Database, identities: Sequence[bytes]) -> int:
    return _forget(database, _among(identities), identities)


def forget_before(database: Database, time: int) -> int:
    return _forget(database, "time <= ?", (time,))


def _forget(database: Database, condition: str, parameters: Sequence[object]) -> int:
    with Transaction(database, write=True):
        state = tables.read_state(database)
        change = Counts()
        _delete(database, change, condition, parameters)
        if forgotten := -sum(change.lessons):
            state.changes += forgotten
            tables.append(database, state, change)
    return forgotten


def _among(identities: Sequence[bytes]) -> str:
    return f"identity IN ({','.join('?' * len(identities))})"


def _insert(database: Database, state: State, change: Counts, batch: Sequence[Lesson]) -> None:
    rows = list(enumerate(batch, state.last_lesson + 1))
    state.last_lesson += len(batch)
    for lesson in batch:
        change.add(lesson.vector, lesson.spam, lesson.weight)
    database.insert(
        "lessons", [(number, it.identity, int(it.spam), it.weight, it.time) for number, it in rows]
    )
    database.insert("vectors", [(number, it.vector) for number, it in rows])


def _delete(
    database: Database, change: Counts, condition: str, parameters: Sequence[object]
) -> None:
    for _, lesson in numbered(database, condition, parameters):
        change.add(lesson.vector, lesson.spam, lesson.weight, -1)
    numbers = f"SELECT number FROM lessons WHERE {condition}"
    database.execute(f"DELETE FROM vectors WHERE number IN ({numbers})", parameters)
    database.execute(f"DELETE FROM lessons WHERE {condition}", parameters)


def check(database: Database) -> None:
    """Raise `ModelError` unless the counts equal the ledger's weighted sum."""
    with Transaction(database, write=False):
        remainder = tables.read(database).counts
        database.verify()
        for lesson in lessons(database):
            remainder.add(lesson.vector, lesson.spam, lesson.weight, -1)
    if len(remainder) or any(remainder.totals):
        raise database.damage("its counts do not agree with its ledger")
