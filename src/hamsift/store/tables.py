"""Keep the counts in a database, cheap both to change and to read.

The counts are the sum of the *buckets*, which part the tokens by hash, and of the *journal*,
which has one row for each commit since the buckets were written. So a lesson writes one row, one
message reads only its own buckets, and a daemon reads only the rows that it has not seen.
Once the journal passes a share of the buckets' size it is folded into them, which keeps the
amortised cost of a lesson the same in a model of any size.

All but `create` and `peek` run inside their caller's transaction.
"""

from __future__ import annotations

import os

from hamsift.errors import ModelError
from hamsift.model.counts import RECORD_BYTES, Counts, blocks_needed
from hamsift.store.database import FORMAT, Database, Transaction
from hamsift.store.state import Snapshot, State
from hamsift.tokens import SCHEME

BUCKET_BYTES = 2048
JOURNAL_SHARE = 1 / 16
JOURNAL_MINIMUM = 256 * 1024


def create(database: Database) -> None:
    first = State().pack(), _mark(), _mark()
    database.create(
        [
            ("INSERT INTO state VALUES (?, ?, ?, ?, ?)", (FORMAT, SCHEME, *first)),
            ("INSERT INTO buckets VALUES (0, ?)", Counts().pack(0)),
        ]
    )


def _mark() -> int:
    return int.from_bytes(os.urandom(7))


def check_versions(name: str, format: object, scheme: object) -> None:
    if format != FORMAT or scheme != SCHEME:
        raise ModelError(
            f"{name} has format {format!r} and token scheme {scheme!r}, but this hamsift reads "
            f"format {FORMAT} and token scheme {SCHEME}; upgrade hamsift"
        )


def read_state(database: Database) -> State:
    # Every format starts this table with the same two columns.
    rows = list(database.rows("SELECT * FROM state"))
    try:
        [(format, scheme, *rest)] = rows
    except ValueError:
        raise database.damage("its state is missing") from None
    check_versions(database.name, format, scheme)
    try:
        data, origin, stamp = rest
        state = State.unpack(data)
    except (ModelError, TypeError, ValueError):
        raise database.damage("its state cannot be read") from None
    state.origin, state.stamp = origin, stamp
    return state


def peek(database: Database) -> State:
    with Transaction(database, write=False):
        return read_state(database)


def read(database: Database, only: bytes | None = None) -> Snapshot:
    """The model, or just enough of it to score the vector `only`."""
    state = read_state(database)
    query, expected = "SELECT block FROM buckets", 1 << state.bucket_bits
    if only is not None:
        wanted = blocks_needed(only, state.bucket_bits)
        query += f" WHERE bucket IN ({','.join(map(str, wanted)) or 'NULL'})"
        expected = len(wanted)
    blocks = _blocks(database, query, expected) + _journal(database, state.folded, state)
    counts = Counts()
    counts.reserve(sum(map(len, blocks)) // RECORD_BYTES)
    return _summed(database, state, counts, blocks)


def catch_up(database: Database, snapshot: Snapshot) -> Snapshot:
    """The model as it is now. The old snapshot's counts are reused where they can be."""
    state = read_state(database)
    if state.stamp == snapshot.state.stamp:
        return snapshot
    query = "SELECT parent FROM journal WHERE version = ?"
    if list(database.rows(query, (snapshot.state.version + 1,))) != [(snapshot.state.stamp,)]:
        return read(database)
    blocks = _journal(database, snapshot.state.version, state)
    return _summed(database, state, snapshot.counts, blocks)


def _summed(database: Database, state: State, counts: Counts, blocks: list[bytes]) -> Snapshot:
    try:
        for block in blocks:
            counts.add_block(block)
    except ModelError:
        raise database.damage("part of its counts cannot be read") from None
    return Snapshot(state, counts)


def _journal(database: Database, after: int, state: State) -> list[bytes]:
    query = "SELECT block FROM journal WHERE version > ?"
    return _blocks(database, query, state.version - after, after)


def _blocks(database: Database, query: str, expected: int, *parameters: int) -> list[bytes]:
    blocks = [block for (block,) in database.rows(query, parameters) if type(block) is bytes]
    if len(blocks) != expected:
        raise database.damage("part of its counts is missing")
    return blocks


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
    size = len(counts) * RECORD_BYTES
    state.totals = counts.totals
    state.bucket_bits = (size // BUCKET_BYTES).bit_length()
    state.journal_room = max(JOURNAL_MINIMUM, int(size * JOURNAL_SHARE))
    state.folded = state.version + 1
    _advance(database, state)
    database.execute("DELETE FROM journal")
    database.execute("DELETE FROM buckets")
    database.insert("buckets", enumerate(counts.pack(state.bucket_bits)))


def _advance(database: Database, state: State) -> None:
    # No token's count can exceed its class's message mass.
    if max(state.totals[2:4]) >= 1 << 32:
        raise ModelError(f"{database.name} is full; make room with 'hamsift forget --older-than'")
    state.version += 1
    database.execute("UPDATE state SET data = ?, stamp = ?", (state.pack(), _mark()))
