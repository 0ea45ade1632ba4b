"""A stored model's copy in memory: read on first need, and kept up to date."""

from __future__ import annotations

from collections.abc import Callable

from hamsift import starter
from hamsift.forks import ForkSafe
from hamsift.model.counts import Counts
from hamsift.model.layers import Layer
from hamsift.scorer import Scorer
from hamsift.store import ledger, tables
from hamsift.store.database import Database, Transaction
from hamsift.store.lesson import Lesson
from hamsift.store.state import Snapshot, State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from hamsift.engine.watcher import Watcher

    Answer = TypeVar("Answer")

PARTIAL_READS = 2  # most processes ask about one message and exit, and need not load the rest


class Mirror:
    """It may lie on a `base`, as a user's model does on the site's.

    Two locks keep it whole. One thread at a time reads the store. The other lock is held only
    while the counts in memory are used or changed, so a verdict never waits for the store.
    """

    def __init__(
        self,
        database: Database,
        false_positive_rate: float,
        *,
        is_default: bool,
        leans: bool,
        base: Mirror | None,
    ) -> None:
        self.database = database
        self.base = base
        self.watcher: Watcher | None = None
        self._false_positive_rate = false_positive_rate
        self._is_default = is_default
        self._leans: bool = base._leans if base else leans
        self._reading = ForkSafe()
        self._memory: ForkSafe = base._memory if base else ForkSafe()
        self._snapshot: Snapshot | None = None
        self._partial_reads = 0
        self._starter: Layer | None = None
        self._scorer: Scorer | None = None
        self._scored_states: list[State] = []

    def is_unmade(self) -> bool:
        """The default model reads as empty until its first lesson. Any other must exist."""
        return self._is_default and not self.database.exists()

    def ask(self, question: Callable[[Scorer], Answer], only: bytes | None = None) -> Answer:
        """Put a question to one state of the model. It may be about the vector `only` alone."""
        return self.answer(question, self.snapshots(only))

    def snapshots(self, only: bytes | None = None) -> list[Snapshot]:
        """The base's, if there is one, and its own."""
        if self.watcher and self._snapshot:
            self.watcher.revive()
            own = self._snapshot
        else:
            own = self.refresh(only)
        return [*self.base.snapshots(only), own] if self.base else [own]

    def answer(self, question: Callable[[Scorer], Answer], snapshots: list[Snapshot]) -> Answer:
        with self._memory.lock:
            states = [snapshot.state for snapshot in snapshots]
            if not self._scorer or states != self._scored_states:
                layers = [Layer(it.counts, it.state.calibration) for it in snapshots]
                self._scorer, self._scored_states = self._scorer_of(layers), states
            return question(self._scorer)

    def frozen(self) -> Scorer:
        """A copy that no later lesson changes."""
        if not (self._snapshot or self.base):
            snapshot = self._read(None)
            return self._scorer_of([Layer(snapshot.counts, snapshot.state.calibration)])
        return self._scorer_of(self.frozen_layers())

    def frozen_layers(self) -> list[Layer]:
        snapshots = self.snapshots()
        with self._memory.lock:
            return [Layer(it.counts.copy(), it.state.calibration) for it in snapshots]

    def _scorer_of(self, layers: list[Layer]) -> Scorer:
        if self._leans and starter.share(*layers[0].counts.lessons):
            self._starter = self._starter or starter.load()
            layers = [self._starter, *layers]
        return Scorer(layers, self._false_positive_rate)

    def refresh(self, only: bytes | None = None) -> Snapshot:
        """The model as it is now, or at least enough of it to score the vector `only`."""
        with self._reading.lock:
            if self.is_unmade():
                if not self._snapshot or self._snapshot.state.version:
                    self._snapshot = self._read(None)
                return self._snapshot
            with Transaction(self.database, write=False):
                return self._caught_up(only)

    def _read(self, only: bytes | None) -> Snapshot:
        if self.is_unmade():
            return Snapshot(State(), Counts())
        with Transaction(self.database, write=False):
            return tables.read(self.database, only)

    def _caught_up(self, only: bytes | None) -> Snapshot:
        if old := self._snapshot:
            state = tables.read_state(self.database)
            if state.stamp == old.state.stamp:
                return old
            if block := tables.change(self.database, old.state, state):
                with self._memory.lock:
                    old.advance(state, block)
                return old
        elif only is not None and self._partial_reads < PARTIAL_READS:
            self._partial_reads += 1
            return tables.read(self.database, only)
        self._snapshot = tables.read(self.database)
        return self._snapshot

    def beliefs(self, select: ledger.Selection) -> list[tuple[int, Lesson, float]]:
        """Some lessons, each with its number and the probability that its label is right.

        A lesson is left out of the counts by its weight, so the two must be of one commit.
        """
        if self.is_unmade():
            return []
        with self._reading.lock:
            with Transaction(self.database, write=False):
                tables.read_state(self.database)
                if not (found := list(select(self.database))):
                    return []
                only = found[0][1].vector if len(found) == 1 else None
                own = self._caught_up(only)
            return self.answer(
                lambda scorer: [
                    (number, it, scorer.belief(it.vector, it.spam, it.weight))
                    for number, it in found
                ],
                [*self.base.snapshots(only), own] if self.base else [own],
            )
