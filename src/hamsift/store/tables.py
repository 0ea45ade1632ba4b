"""Keep the state and the counts in a database, cheap both to change and to read.

The counts are the sum of the *buckets*, which part the tokens by hash, and of the *journal*,
which has one row for each commit since the buckets were written. So a lesson writes one row, one
message reads only its own buckets, and a daemon reads only the rows that it has not seen.
Once the journal passes a share of the buckets' size it is folded into them, which keeps the
amortised cost of a lesson the same in a model of any size.

All but `create` and `peek` run inside their caller's transaction.
"""

from __future__ import annotations

import os
from collections.abc import Callable

from hamsift.errors import ModelError
from hamsift.model.counts import RECORD_BYTES, Counts, blocks_needed
from hamsift.store.database import Database, Statements, Transaction
from hamsift.store.schema import FORMAT, TABLES
from hamsift.store.state import Snapshot, State
from hamsift.tokens import SCHEME

AddBlock = Callable[[bytes], None]

BUCKET_BYTES = 2048
JOURNAL_SHARE = 1 / 16
JOURNAL_MINIMUM = 256 * 1024
READABLE_VERSIONS = (1, 1), (FORMAT, SCHEME)  # of the format and of the tokens


def create(database: Database) -> None:
    database.create(_first_rows())


def _first_rows() -> Statements:
    state = FORMAT, SCHEME, State().pack(), new_mark(), new_mark()
    return [
        ("INSERT INTO {state} VALUES (?, ?, ?, ?, ?)", state),
        ("INSERT INTO {buckets} VALUES (0, ?)", Counts().pack(0)),
    ]


def clear(database: Database) -> None:
    """Make it a new, empty model, whatever its rows have come to."""
    for format, scheme in list(database.rows("SELECT format, scheme FROM {state} LIMIT 1")):
        check_versions(database.name, format, scheme)
        if format == 1:
            from hamsift.store import format1

            format1.extend_tables(database)
    for table in TABLES:
        database.execute(f"DELETE FROM {database.tables[table]}")
    for statement, parameters in _first_rows():
        database.execute(statement, parameters)


def new_mark() -> int:
    return int.from_bytes(os.urandom(7))


def check_versions(name: str, format: object, scheme: object) -> None:
    if (format, scheme) not in READABLE_VERSIONS:
        raise ModelError(
            f"{name} has format {format!r} and token scheme {scheme!r}, but this hamsift reads "
            f"up to format {FORMAT} and token scheme {SCHEME}; upgrade hamsift"
        )


def read_state(database: Database) -> State:
    """Every transaction starts with this, which deals with an older format."""
    rows = list(database.rows("SELECT * FROM {state}"))
    try:
        [(format, scheme, *rest)] = rows
    except ValueError:
        raise database.damage("its state is missing") from None
    check_versions(database.name, format, scheme)
    if format == 1:
        from hamsift.store import format1
    try:
        data, origin, stamp = rest
        state = format1.unpack_state(data) if format == 1 else State.unpack(data)
    except (TypeError, ValueError):
        raise database.damage("its state cannot be read") from None
    state.origin, state.stamp = origin, stamp
    if format == 1 and database.is_writing:
        format1.migrate(database, state)
    elif format == 1:
        database.tables = format1.stand_ins(database)
    return state


def peek(database: Database) -> State:
    with Transaction(database, write=False):
        return read_state(database)


def read(database: Database, only: bytes | None = None) -> Snapshot:
    """The model, or just enough of it to score the vector `only`."""
    state = read_state(database)
    query, expected = "SELECT block FROM {buckets}", 1 << state.bucket_bits
    counts = Counts()
    if only is None:
        counts.reserve(state.folded_tokens)
        add = counts.add_block
    else:
        counts.locate(only)
        add = counts.add_located_from
        wanted = blocks_needed(only, state.bucket_bits)
        query += f" WHERE bucket IN ({','.join(map(str, wanted)) or 'NULL'})"
        expected = len(wanted)
    _add_blocks(database, add, query, expected)
    _add_journal(database, add, state.folded, state)
    return Snapshot(state, counts)


def change(database: Database, old: State, new: State) -> bytes | None:
    """What the counts have gained between two states. None if the journal cannot tell."""
    query = "SELECT parent FROM {journal} WHERE version = ?"
    if list(database.rows(query, (old.version + 1,))) != [(old.stamp,)]:
        return None
    gained = Counts()
    _add_journal(database, gained.add_block, old.version, new)
    return gained.pack(0)[0]


def _add_journal(database: Database, add: AddBlock, after: int, state: State) -> None:
    query = "SELECT block FROM {journal} WHERE version > ?"
    _add_blocks(database, add, query, state.version - after, after)


def _add_blocks(
    database: Database, add: AddBlock, query: str, expected: int, *parameters: int
) -> None:
    for (block,) in database.rows(query, parameters):
        if type(block) is bytes:
            try:
                add(block)
            except ModelError:
                raise database.damage("part of its counts cannot be read") from None
            expected -= 1
    if expected:
        raise database.damage("part of its counts is missing")


def append(database: Database, state: State, change: Counts) -> None:
    """Make a new version whose counts are the last one's plus `change`."""
    [block] = change.pack(0)
    state.totals = tuple(map(sum, zip(state.totals, change.totals, strict=True)))
    state.journal_room -= len(block)
    if state.journal_room < 0:
        counts = read(database).counts
        counts.add_block(block)
        counts.totals = state.totals
        replace(database, state, counts)
    else:
        database.insert("journal", [(state.version + 1, state.stamp, block)])
        _advance(database, state)


def replace(database: Database, state: State, counts: Counts) -> None:
    """Make a new version whose counts are `counts`."""
    state.folded_tokens = len(counts)
    size = state.folded_tokens * RECORD_BYTES
    state.totals = counts.totals
    state.bucket_bits = (size // BUCKET_BYTES).bit_length()
    state.journal_room = max(JOURNAL_MINIMUM, int(size * JOURNAL_SHARE))
    state.folded = state.version + 1
    _advance(database, state)
    database.execute("DELETE FROM {journal}")
    database.execute("DELETE FROM {buckets}")
    database.insert("buckets", enumerate(counts.pack(state.bucket_bits)))


def _advance(database: Database, state: State) -> None:
    # No token's count can exceed its class's message mass.
    if max(state.totals[2:4]) >= 1 << 32:
        raise ModelError(f"{database.name} is full; make room with 'hamsift forget --older-than'")
    state.version += 1
    database.execute("UPDATE {state} SET data = ?, stamp = ?", (state.pack(), new_mark()))
