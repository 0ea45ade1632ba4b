"""Read the ledger of lessons, and edit it together with the counts.

All but `check` run inside their caller's transaction, after `tables.read_state`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from hamsift.model.counts import Counts
from hamsift.store import tables
from hamsift.store.database import Database, Transaction, among
from hamsift.store.lesson import Lesson, Teaching
from hamsift.store.schema import OLD_LAYOUT, SEAL
from hamsift.store.state import State
from hamsift.tokens import from_scheme_1, is_sound

Selection = Callable[[Database], Iterable[tuple[int, Lesson]]]  # some lessons, with their numbers

ROWS_A_STATEMENT = 2000
_blob = bytearray  # `sqlite3` takes longer to look for an adapter for `bytes` than to store them
_SELECT = (
    "SELECT number, identity, spam, weight, time, scheme, teacher, automatic, history, seal, "
    "vector FROM {lessons} LEFT JOIN {vectors} USING (number) WHERE "
)


def numbered(
    database: Database,
    condition: str = "number > ?",
    parameters: Sequence[object] = (0,),
    *,
    most: int | None = None,
    as_counted: bool = False,
) -> Iterator[tuple[int, Lesson]]:
    """The lessons, oldest first.

    One whose row was edited by hand is an error, unless it is wanted `as_counted`.
    """
    query = _SELECT + condition + " ORDER BY number" + (f" LIMIT {most}" if most else "")
    for row in database.stream(query, parameters):
        number, identity, spam, weight, time, scheme, teacher, automatic, history, seal = row[:-1]
        try:
            vector = from_scheme_1(row[-1]) if scheme == OLD_LAYOUT else row[-1]
            lesson = Lesson(identity, bool(seal % 2), vector)
            lesson.weight, lesson.time, lesson.scheme = seal // 2, time, scheme or 1
            lesson.teacher, lesson.automatic = teacher, bool(automatic)
            if history:
                lesson.history = _parsed(history)
            if not lesson.is_sound():
                raise ValueError
        except (TypeError, ValueError):
            raise database.damage(f"lesson {number} cannot be read") from None
        if (spam, weight) != (lesson.spam, lesson.weight) and not as_counted:
            remedy = f"take it out with 'hamsift forget --id {identity.hex()}'"
            raise database.damage("a lesson was changed from outside", remedy)
        yield number, lesson


def labelled_vectors(database: Database) -> Iterator[tuple[int, bytes, bool, bytes, str]]:
    """Each lesson's number, identity, whether it is spam, vector and teacher, at half the cost."""
    query = (
        f"SELECT number, identity, spam, scheme, seal = {SEAL}, vector, teacher "
        "FROM {lessons} LEFT JOIN {vectors} USING (number) ORDER BY number"
    )
    doubted = None
    for number, identity, spam, scheme, is_sealed, vector, teacher in database.stream(query):
        if scheme == OLD_LAYOUT and type(vector) is bytes:
            vector = from_scheme_1(vector)
        if (
            is_sealed
            and spam in (0, 1)
            and type(identity) is bytes
            and identity
            and is_sound(vector)
        ):
            yield number, identity, spam == 1, vector, teacher
        else:
            doubted = number
    if doubted is not None:
        list(numbered(database, "number = ?", [doubted]))  # which says what is wrong with it
        raise database.damage(f"lesson {doubted} cannot be read")


def lessons(database: Database) -> Iterator[Lesson]:
    return (lesson for _, lesson in numbered(database))


def find(
    database: Database, identities: Sequence[bytes], *, as_counted: bool = False
) -> Iterator[tuple[int, Lesson]]:
    for start in range(0, len(identities), ROWS_A_STATEMENT):
        some = [*map(_blob, identities[start : start + ROWS_A_STATEMENT])]
        yield from numbered(database, among("identity", some), some, as_counted=as_counted)


def count_known(database: Database, identities: Sequence[bytes]) -> int:
    query = "SELECT count(*) FROM {lessons} WHERE " + among("identity", identities)
    [(count,)] = database.rows(query, [*map(_blob, identities)])
    return count


def teachers(database: Database) -> list[tuple[str, int, int, int]]:
    """Each teacher, how many of the lessons and of the spam are theirs, and their latest time."""
    query = "SELECT teacher, count(*), sum(spam), max(time) FROM {lessons} GROUP BY teacher"
    return list(database.rows(query))


def missing(database: Database, numbers: Sequence[int]) -> set[int]:
    """Which of these rising numbers no lesson has."""
    query = "SELECT number FROM {lessons} WHERE number BETWEEN ? AND ?"
    gone: set[int] = set()
    for start in range(0, len(numbers), ROWS_A_STATEMENT):
        some = numbers[start : start + ROWS_A_STATEMENT]
        gone |= set(some) - {number for (number,) in database.rows(query, (some[0], some[-1]))}
    return gone


class Edit:
    """Lessons to take out and to put in, and what that does to the counts."""

    def __init__(self, database: Database, state: State) -> None:
        self._database = database
        self._state = state
        self._removed: list[int] = []
        self._added: list[Lesson] = []
        self._noted: list[tuple[int, Lesson]] = []
        self.change = Counts()

    def add(self, lesson: Lesson) -> None:
        self.change.add(lesson.vector, lesson.spam, lesson.weight)
        self._added.append(lesson)
        if lesson.scheme == 1:
            self._state.had_old_lessons = 1
        self._state.changes += 1

    def replace(self, number: int, old: Lesson, new: Lesson | None) -> None:
        """A lesson that counts otherwise gets a new number, by which a running refit notices."""
        if new and _counted(new) == _counted(old):
            if new.teachings() != old.teachings():
                self._noted.append((number, new))
            return
        self.change.add(old.vector, old.spam, old.weight, -1)
        self._removed.append(number)
        if new:
            self.add(new)
        else:
            self._state.changes += 1

    def write_rows(self) -> bool:
        """Returns whether the counts must change with them."""
        database, first = self._database, self._state.last_lesson + 1
        for condition in _listing(self._removed):
            database.execute("DELETE FROM {vectors} WHERE " + condition)
            database.execute("DELETE FROM {lessons} WHERE " + condition)
        update = "UPDATE {lessons} SET time = ?, teacher = ?, automatic = ?, history = ? "
        for number, it in self._noted:
            values = it.time, it.teacher, int(it.automatic), _written(it.history), number
            database.execute(update + "WHERE number = ?", values)
        if self._added:
            database.insert("lessons", [_row(*item) for item in enumerate(self._added, first)])
            database.insert("vectors", enumerate((_blob(it.vector) for it in self._added), first))
            self._state.last_lesson += len(self._added)
        changed = bool(self._added or self._removed)
        self._removed, self._added, self._noted = [], [], []
        return changed


def _counted(lesson: Lesson) -> tuple[object, ...]:
    return lesson.identity, lesson.spam, lesson.weight, lesson.scheme, lesson.vector


def _row(number: int, it: Lesson) -> tuple[object, ...]:
    return (
        number, _blob(it.identity), int(it.spam), it.weight, it.time, it.scheme, it.teacher,
        int(it.automatic), _written(it.history), 2 * it.weight + it.spam,
    )  # fmt: skip


def _listing(numbers: Sequence[int]) -> Iterator[str]:
    for start in range(0, len(numbers), ROWS_A_STATEMENT):
        yield f"number IN ({','.join(map(str, numbers[start : start + ROWS_A_STATEMENT]))})"


def _written(history: Sequence[Teaching]) -> str:
    if not history:
        return ""
    import json

    return json.dumps(history)


def _parsed(history: str) -> list[Teaching]:
    import json

    return [Teaching(*values) for values in json.loads(history)]


def check(database: Database) -> None:
    """Raise `ModelError` unless the counts equal the ledger's weighted sum."""
    with Transaction(database, write=False):
        remainder = tables.read(database).counts
        database.verify()
        for lesson in lessons(database):
            remainder.add(lesson.vector, lesson.spam, lesson.weight, -1)
    if len(remainder) or any(remainder.totals):
        raise database.damage("its counts do not agree with its lessons")
