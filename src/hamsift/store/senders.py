"""Keep the sender rules, and the hashes that were learned from sent mail.

A row's key is its owner and its name, so one index finds both a single rule and all of an owner's.
Each owner also has a row with a random mark, which every change to that owner's rows replaces. So
a daemon reads again only the owners whose marks it has not seen.

Everything here runs inside its caller's transaction.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from hamsift import limits
from hamsift.store import tables
from hamsift.store.database import Database, among
from hamsift.store.lesson import MAX_TIME
from hamsift.store.state import State

ALLOW, BLOCK = WRITTEN_KINDS = "allow", "block"  # named by an address or an @domain
CORRESPONDENT, REPLY, OWN = LEARNED_KINDS = "correspondent", "reply", "own"  # named by a hash
KINDS = {kind: kind for kind in WRITTEN_KINDS + LEARNED_KINDS}  # so that rows share the strings
KEYS_A_QUERY = 500
SHARE_KEPT = 0.9  # of a limit that has been passed, so that the next mail does not pass it again
_MARKS = "\t"  # the owner of the marks, which is no user's name

# The owner, the name, the kind and the time in milliseconds.
Row = tuple[str, str, str, int]


def _key(owner: str, name: str) -> bytes:
    return f"{owner}\n{name}".encode(errors="surrogatepass")


def _span(owner: str) -> tuple[bytes, bytes]:
    """Every key of this owner lies between these two."""
    return _key(owner, ""), _key(owner, "") + b"\xff"


def _select(database: Database, condition: str, parameters: Sequence[object]) -> Iterator[Row]:
    query = f"SELECT key, kind, time FROM {{senders}} WHERE {condition}"
    for key, kind, time in database.rows(query, parameters):
        owner, _, name = key.decode(errors="replace").partition("\n")
        yield owner, name, KINDS.get(kind, ""), time


def find(database: Database, wanted: Iterable[tuple[str, str]]) -> Iterator[Row]:
    """The rows that have these owners and names."""
    for keys in _keys_in_batches(wanted):
        yield from _select(database, among("key", keys), keys)


def owned_by(database: Database, owner: str) -> Iterator[Row]:
    return _select(database, "key BETWEEN ? AND ?", _span(owner))


def of_kinds(database: Database, kinds: Iterable[str] = KINDS) -> Iterator[Row]:
    wanted = list(kinds)
    return _select(database, among("kind", wanted), wanted)


def marks(database: Database) -> dict[str, int]:
    return {owner: mark for _, owner, _, mark in owned_by(database, _MARKS)}


def add_newer(database: Database, state: State, rows: Iterable[Row]) -> bool:
    """Keep the latest row of each owner and name. Returns whether anything changed."""
    latest = {row[:2]: row for row in sorted(rows, key=lambda row: row[3])}
    for known in list(find(database, latest)):
        if known[3] >= latest[known[:2]][3]:
            del latest[known[:2]]
    return change(database, state, list(latest.values()), [])


def change(database: Database, state: State, added: list[Row], removed: list[Row]) -> bool:
    """The caller then makes a new version of the model, which wakes the daemons."""
    owners = {row[0] for row in added + removed}
    if not owners:
        return False
    state.senders_mark = tables.new_mark()
    rows = added + [(_MARKS, owner, "", state.senders_mark) for owner in owners]
    _delete(database, (row[:2] for row in rows + removed))
    database.insert("senders", [(_key(owner, name), *rest) for owner, name, *rest in rows])
    for owner in owners:
        _trim(database, owner)
    return True


def _trim(database: Database, owner: str) -> None:
    query = "SELECT kind, count(*) FROM {senders} WHERE key BETWEEN ? AND ? GROUP BY kind"
    for kind, count in list(database.rows(query, _span(owner))):
        if kind in LEARNED_KINDS and count > limits.REMEMBERED_FROM_SENT:
            database.execute(
                "DELETE FROM {senders} WHERE key IN (SELECT key FROM {senders} "
                "WHERE key BETWEEN ? AND ? AND kind = ? ORDER BY time, key LIMIT ?)",
                (*_span(owner), kind, count - int(SHARE_KEPT * limits.REMEMBERED_FROM_SENT)),
            )


def _delete(database: Database, unwanted: Iterable[tuple[str, str]]) -> None:
    for keys in _keys_in_batches(unwanted):
        database.execute("DELETE FROM {senders} WHERE " + among("key", keys), keys)


def _keys_in_batches(pairs: Iterable[tuple[str, str]]) -> list[list[bytes]]:
    keys = [_key(owner, name) for owner, name in pairs]
    return [keys[start : start + KEYS_A_QUERY] for start in range(0, len(keys), KEYS_A_QUERY)]


def is_storable(name: object) -> bool:
    """Whether it can be an owner or a name."""
    return type(name) is str and name.isprintable() and len(name) <= limits.ADDRESS_CHARACTERS


def is_sound(row: Row) -> bool:
    """Whether values that were read from outside can be a row."""
    owner, name, kind, time = row
    is_time = type(time) is int and 0 <= time < MAX_TIME
    return is_storable(owner) and is_storable(name) and kind in KINDS and is_time
