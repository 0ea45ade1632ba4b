"""A stored model's copy in memory: read on first need, and kept up to date."""

from __future__ import annotations

from hamsift import starter
from hamsift.model.counts import Counts
from hamsift.scorer import Scorer
from hamsift.store import tables
from hamsift.store.database import Database, Transaction
from hamsift.store.state import Snapshot, State


class Mirror:
    """For one thread at a time, except that any thread may use `latest`."""

    def __init__(
        self, database: Database, false_positive_rate: float, *, is_default: bool, leans: bool
    ) -> None:
        self._database = database
        self._false_positive_rate = false_positive_rate
        self._is_default = is_default
        self._leans = leans
        self._snapshot: Snapshot | None = None
        self._asked_before = False
        self.latest: Scorer | None = None

    def is_unmade(self) -> bool:
        """The default model reads as empty until its first lesson. Any other must exist."""
        return self._is_default and not self._database.exists()

    def read(self, only: bytes | None = None) -> Snapshot:
        """A copy of its own for the caller."""
        if self.is_unmade():
            return Snapshot(State(), Counts())
        with Transaction(self._database, write=False):
            return tables.read(self._database, only)

    def current(self, only: bytes | None = None) -> Snapshot:
        """The model as it is now, or at least enough of it to score the vector `only`."""
        first, self._asked_before = not self._asked_before, True
        if first and only is not None:
            # Most processes ask about one message and exit.
            return self.read(only)
        # If catching up fails half-way, the next try starts afresh.
        old, self._snapshot = self._snapshot, None
        if old is None:
            new = self.read()
        elif self.is_unmade():
            new = old
        else:
            with Transaction(self._database, write=False):
                new = tables.catch_up(self._database, old)
        if new is not old:
            self.latest = self.scorer_of(new)
        self._snapshot = new
        return new

    def scorer(self, only: bytes | None = None) -> Scorer:
        snapshot = self.current(only)
        return self.latest or self.scorer_of(snapshot)

    def scorer_of(self, snapshot: Snapshot) -> Scorer:
        share = starter.share(*snapshot.counts.lessons) if self._leans else 0.0
        if share:
            snapshot = starter.blend(snapshot)
        return Scorer(snapshot.counts, snapshot.state.calibration, self._false_positive_rate, share)
