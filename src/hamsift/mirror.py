"""A stored model's copy in memory: read on first need, and kept up to date."""

from __future__ import annotations

from _thread import RLock

from hamsift import starter
from hamsift.model.counts import Counts
from hamsift.scorer import Layer, Scorer
from hamsift.store import tables
from hamsift.store.database import Database, Transaction
from hamsift.store.state import Snapshot, State


class Mirror:
    """Its methods read the store, one thread at a time. Using `latest` never waits."""

    def __init__(
        self, database: Database, false_positive_rate: float, *, is_default: bool, leans: bool
    ) -> None:
        self.database = database
        self.latest: Scorer | None = None
        self._false_positive_rate = false_positive_rate
        self._is_default = is_default
        self._leans = leans
        self._lock = RLock()
        self._snapshot: Snapshot | None = None
        self._behind_latest: Snapshot | None = None
        self._asked_before = False

    def is_unmade(self) -> bool:
        """The default model reads as empty until its first lesson. Any other must exist."""
        return self._is_default and not self.database.exists()

    def read(self, only: bytes | None = None) -> Snapshot:
        """A copy of its own for the caller."""
        if self.is_unmade():
            return Snapshot(State(), Counts())
        with Transaction(self.database, write=False):
            return tables.read(self.database, only)

    def current(self, only: bytes | None = None) -> Snapshot:
        """The model as it is now, or at least enough of it to score the vector `only`."""
        with self._lock:
            first, self._asked_before = not self._asked_before, True
            if first and only is not None:
                # Most processes ask about one message and exit.
                return self.read(only)
            # If catching up fails half-way, the next try starts afresh.
            old, self._snapshot = self._snapshot, None
            self._snapshot = self.read() if old is None else self._caught_up(old)
            return self._snapshot

    def _caught_up(self, old: Snapshot) -> Snapshot:
        if self.is_unmade():
            return self.read() if old.state.version else old
        with Transaction(self.database, write=False):
            return tables.catch_up(self.database, old)

    def scorer(self, only: bytes | None = None) -> Scorer:
        with self._lock:
            snapshot = self.current(only)
            if snapshot is not self._snapshot:
                return self.scorer_of(snapshot)
            if self.latest is None or snapshot is not self._behind_latest:
                self.latest, self._behind_latest = self.scorer_of(snapshot), snapshot
            return self.latest

    def scorer_of(self, snapshot: Snapshot) -> Scorer:
        layers = [Layer(snapshot.counts, snapshot.state.calibration)]
        if self._leans and starter.share(*snapshot.counts.lessons):
            layers.insert(0, starter.load())
        return Scorer(layers, self._false_positive_rate)
