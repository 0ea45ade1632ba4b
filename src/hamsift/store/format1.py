"""Read and migrate models of format 1, which hamsift 0.1 wrote.

Until its first write such a model stays as it is, and queries stand in for what it lacks. The
migration is part of that write's transaction, and rewrites no vector.
"""

from __future__ import annotations

from hamsift.model.calibration import Calibration
from hamsift.model.counts import Counts
from hamsift.store.database import Database
from hamsift.store.schema import FORMAT, OLD_LAYOUT, SEAL, TABLES
from hamsift.store.state import State, verified
from hamsift.tokens import SCHEME

OWN_TABLES = "state", "lessons", "vectors", "buckets", "journal"
NEW_COLUMNS = {"scheme": OLD_LAYOUT, "teacher": "''", "automatic": 0, "history": "''"}
COUNTERS, TOTALS = 8, 6


def unpack_state(packed: bytes) -> State:
    data = verified(packed)
    whole, state, counts = data.cast("q"), State(), Counts()
    vars(state).update(zip(State.COUNTERS, whole[:COUNTERS], strict=False))
    counts.totals = tuple(whole[COUNTERS : COUNTERS + TOTALS])
    state.format, state.totals, state.had_old_lessons = 1, counts.totals, 1
    state.calibration = Calibration.from_format_1(tuple(data.cast("d")[COUNTERS + TOTALS :]))
    return state


def stand_ins(database: Database) -> dict[str, str]:
    """What each table's name means while the model is only read."""
    tables = dict(database.own_tables)
    added = ", ".join(f"{value} AS {name}" for name, value in NEW_COLUMNS.items())
    tables["lessons"] = f"(SELECT *, {added}, {SEAL} AS seal FROM {tables['lessons']}) AS lessons"
    for table in TABLES.keys() - OWN_TABLES:
        columns = ", ".join(
            f"CAST(NULL AS {database.TYPES[kind].split()[0]}) AS {name}"
            for name, kind in TABLES[table].items()
        )
        tables[table] = f"(SELECT {columns} LIMIT 0) AS {table}"
    return tables


def migrate(database: Database, state: State) -> None:
    """Make it format 2, with a refit due, since the weights have changed their meaning."""
    query = "SELECT spam, count(*), sum(weight) FROM {lessons} GROUP BY spam"
    for spam, count, mass in list(database.rows(query)):
        # The seals are about to vouch for these rows.
        if spam not in (0, 1) or (count, mass) != (state.totals[spam], state.totals[2 + spam]):
            remedy = "mend it with 'hamsift export' and then 'hamsift import --replace'"
            raise database.damage("its counts do not agree with its lessons", remedy)
    extend_tables(database)
    database.execute("UPDATE {lessons} SET seal = " + SEAL)
    state.format, state.changes = FORMAT, state.lessons
    update = "UPDATE {state} SET format = ?, scheme = ?, data = ?"
    database.execute(update, (FORMAT, SCHEME, state.pack()))


def extend_tables(database: Database) -> None:
    for name, value in (NEW_COLUMNS | {"seal": 0}).items():
        column = f"{name} {database.TYPES[TABLES['lessons'][name]]} NOT NULL DEFAULT {value}"
        database.execute("ALTER TABLE {lessons} ADD COLUMN " + column)
    for table in sorted(TABLES.keys() - OWN_TABLES):
        database.execute(database.definition(table))
