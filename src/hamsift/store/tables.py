"""Keep the counts in a database, cheap both to change and to read.

The counts are the sum of the *buckets*, which part the tokens by hash, and of the *journal*,
which has one row for each commit since the buckets were written. So a lesson writes one row, one
message reads only its own buckets, and a daemon reads only the rows that it has not seen.
Once the journal passes a share of the buckets' size it is folded into them, which keeps the
amortised cost of a lesson the same in a model of any size.

Every function here runs inside its caller's transaction.
"""

from __future__ import annotations

from hamsift.errors import ModelError
from hamsift.model.counts import RECORD_BYTES, Counts, blocks_needed
from hamsift.store.database import FORMAT, Database
from hamsift.store.state import Snapshot, State
from hamsift.tokens import SCHEME

BUCKET_BYTES = 1024
JOURNAL_SHARE = 1 / 16
JOURNAL_MINIMUM = 256 * 1024


def create(database: Database) -> None:
    database.create(
        [
            ("INSERT INTO state VALUES (?, ?, ?)", (FORMAT, SCHEME, State().pack())),
            ("INSERT INTO buckets VALUES (0, ?)", Counts().pack(0)),
        ]
    )


def check_versions(name: str, format: int, scheme: int) -> None:
    if format != FORMAT or scheme != SCHEME:
        raise ModelError(
            f"{name} has format {format} and token scheme {scheme}, but this hamsift reads "
            f"format {FORMAT} and token scheme {SCHEME}; upgrade hamsift"
        )


def read_state(database: Database) -> State:
    rows = list(database.rows("SELECT * FROM state"))
    if len(rows) != 1:
        raise ModelError(f"the state of {database.name} is damaged")
    check_versions(database.name, *rows[0][:2])
    return State.unpack(rows[0][2])


def read(database: Database, only: bytes | None = None) -> Snapshot:
    """The model, or just enough of it to score the vector `only`."""
    state = read_state(database)
    query, expected = "SELECT block FROM buckets", 1 << state.bucket_bits
    if only is not None:
        wanted = blocks_needed(only, state.bucket_bits)
        query += f" WHERE bucket IN ({','.join(map(str, wanted)) or 'NULL'})"
        expected = len(wanted)
    counts = Counts()
    blocks = _blocks(database, query, expected) + _journal(database, state.folded, state)
    counts.reserve(sum(map(len, blocks)) // RECORD_BYTES)
    for block in blocks:
        counts.add_block(block)
    return Snapshot(state, counts)


def catch_up(database: Database, snapshot: Snapshot) -> Snapshot:
    """The model as it is now. The old snapshot's counts are reused where they can be."""
    state = read_state(database)
    if state.version == snapshot.state.version:
        return snapshot
    if not state.folded <= snapshot.state.version < state.version:
        return read(database)
    for block in _journal(database, snapshot.state.version, state):
        snapshot.counts.add_block(block)
    return Snapshot(state, snapshot.counts)


def _journal(database: Database, after: int, state: State) -> list[bytes]:
    query = "SELECT block FROM journal WHERE version > ?"
    return _blocks(database, query, state.version - after, after)


def _blocks(database: Database, query: str, expected: int, *parameters: int) -> list[bytes]:
    blocks = [block for (block,) in database.rows(query, parameters) if type(block) is bytes]
    if len(blocks) != expected:
        raise ModelError(f"part of the counts of {database.name} is missing")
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
        _advance(database, state)
        database.execute("INSERT INTO journal VALUES (?, ?)", (state.version, block))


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
    blocks = enumerate(counts.pack(state.bucket_bits))
    database.execute_many("INSERT INTO buckets VALUES (?, ?)", blocks)


def _advance(database: Database, state: State) -> None:
    # No token's count can exceed its class's message mass.
    if max(state.totals[2:4]) >= 1 << 32:
        raise ModelError(f"{database.name} is full; make room with 'hamsift forget --older-than'")
    state.version += 1
    database.execute("UPDATE state SET data = ?", (state.pack(),))
