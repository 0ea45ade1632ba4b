"""`Filter.senders`: change a model's sender rules, and fetch those that a verdict needs."""

from __future__ import annotations

import builtins
from collections.abc import Iterable

from hamsift.engine.mirror import Mirror
from hamsift.engine.training import batches, now
from hamsift.model.counts import Counts
from hamsift.senders.names import hashed, owner_for, owners_for, pattern_from
from hamsift.senders.origin import Origin
from hamsift.senders.rules import Rules, names_needed
from hamsift.store import senders as stored
from hamsift.store import tables
from hamsift.store.database import Database, Transaction
from hamsift.store.senders import ALLOW, BLOCK, CORRESPONDENT, OWN, REPLY, Row

TYPE_CHECKING = False
if TYPE_CHECKING:
    from email.message import Message
    from typing import Any


class Senders:
    """A rule is one user's, or else the whole site's. A pattern is an address or an @domain."""

    def __init__(self, database: Database, mirror: Mirror) -> None:
        self._database = database
        self._mirror = mirror
        # A watched model's copy. It is replaced and never changed, so a verdict needs no lock.
        self._by_owner: dict[str, dict[str, str]] = {}
        self._owners_marks: dict[str, int] = {}
        self._mark = 0

    # Rules that someone writes

    def allow(self, pattern: str, user: str | None = None) -> bool:
        """Like the next two, it returns whether anything changed."""
        return self.change(ALLOW, [pattern], user) > 0

    def block(self, pattern: str, user: str | None = None) -> bool:
        return self.change(BLOCK, [pattern], user) > 0

    def remove(self, pattern: str, user: str | None = None) -> bool:
        """This also forgets that the user has written to the address, or from it."""
        return self.change(None, [pattern], user) > 0

    def change(
        self,
        kind: str | None,
        patterns: Iterable[str],
        user: str | None = None,
        *,
        keep_learned: bool = False,
    ) -> int:
        """Make all of these rules of one kind, or remove them. Returns how many changed."""
        owner, names = owner_for(user), {pattern_from(text) for text in patterns}
        if kind:
            tables.create(self._database)
        elif self._mirror.is_unmade():
            return 0
        with Transaction(self._database, write=True):
            state = tables.read_state(self._database)
            added, removed, changed = [], [], 0
            for name in names:
                keys = [name]
                if not (kind or keep_learned):
                    keys += hashed(CORRESPONDENT, name), hashed(OWN, name)
                found = [*stored.find(self._database, ((owner, key) for key in keys))]
                if kind:
                    added.append((owner, name, kind, now()))
                    changed += not found or found[0][2] != kind
                else:
                    removed += found
                    changed += bool(found)
            if stored.change(self._database, state, added, removed):
                tables.append(self._database, state, Counts())
        self._show_changes()
        return changed

    def list(self, user: str | None = None) -> builtins.list[dict[str, Any]]:
        """One user's rules, or else everyone's, with the site's first."""
        from hamsift.engine.review import iso_time

        return [
            {"action": kind, "pattern": name, "user": owner or None, "time": iso_time(time)}
            for owner, name, kind, time in sorted(self._rows(stored.WRITTEN_KINDS, user))
        ]

    # What sent mail teaches

    def learn_sent(
        self, mail: bytes | Message, user: str | None = None, recipients: Iterable[str] = ()
    ) -> bool:
        """Trust its recipients, and replies to it. Returns False for an automatic mail."""
        return self._learn([mail], user, builtins.list(recipients)) > 0

    def learn_sent_many(self, mails: Iterable[bytes | Message], user: str | None = None) -> int:
        return self._learn(mails, user, [])

    def _learn(
        self, mails: Iterable[bytes | Message], user: str | None, recipients: builtins.list[str]
    ) -> int:
        from hamsift.senders.sent import read_sent

        owner, count = owner_for(user), 0
        for batch in batches(filter(None, (read_sent(it, recipients, now()) for it in mails))):
            self.merge([(owner, *found) for mail in batch for found in mail])
            count += len(batch)
        return count

    def learned(self, user: str | None = None) -> tuple[int, int]:
        """How many correspondents, and how many sent mails, one user or everyone has."""
        kinds = [row[2] for row in self._rows((CORRESPONDENT, REPLY), user)]
        return kinds.count(CORRESPONDENT), kinds.count(REPLY)

    def merge(self, rows: Iterable[Row]) -> None:
        """Where the model has a row already, the later one wins."""
        tables.create(self._database)
        with Transaction(self._database, write=True):
            state = tables.read_state(self._database)
            if stored.add_newer(self._database, state, rows):
                tables.append(self._database, state, Counts())
        self._show_changes()

    def _show_changes(self) -> None:
        if watcher := self._mirror.watcher:
            watcher.catch_up()

    def _rows(self, kinds: Iterable[str], user: str | None) -> builtins.list[Row]:
        if self._mirror.is_unmade():
            return []
        with Transaction(self._database, write=False):
            tables.read_state(self._database)
            rows = stored.of_kinds(self._database, kinds)
            owner = owner_for(user)
            return [row for row in rows if user is None or row[0] == owner]

    # For verdicts

    def rules(self, user: str | None, only: Origin | None = None) -> Rules:
        """What applies to a user's mail, or at least to the mail that `only` came from."""
        owners = owners_for(user)
        if self._mirror.watcher or self._mirror.is_unmade():
            by_owner = self._by_owner
            return Rules([by_owner[owner] for owner in owners if owner in by_owner], user)
        with Transaction(self._database, write=False):
            tables.read_state(self._database)
            if only is None:
                return Rules([_kinds(stored.owned_by(self._database, it)) for it in owners], user)
            wanted = ((owner, name) for name in names_needed(only) for owner in owners)
            rows = [*stored.find(self._database, wanted)]
        return Rules([_kinds(row for row in rows if row[0] == owner) for owner in owners], user)

    def follow(self, mark: int) -> None:
        """Bring the copy up to date, if the model's state has another mark than last time."""
        if mark == self._mark:
            return
        database = self._mirror.database
        with Transaction(database, write=False):
            mark, marks = tables.read_state(database).senders_mark, stored.marks(database)
            self._by_owner = {
                owner: self._by_owner[owner]
                if marks[owner] == self._owners_marks.get(owner)
                else _kinds(stored.owned_by(database, owner))
                for owner in marks
            }
            self._mark, self._owners_marks = mark, marks


def _kinds(rows: Iterable[Row]) -> dict[str, str]:
    return {name: kind for _, name, kind, _ in rows}
