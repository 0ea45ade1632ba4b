"""The one route by which a stored model learns: weigh each batch, commit it, and refit when due."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from itertools import islice

from hamsift.engine.mirror import Mirror
from hamsift.errors import LessonsLostError, ModelError
from hamsift.model.calibration import refit_is_due
from hamsift.store import ledger, tables, teaching
from hamsift.store.database import Claim, Database, Transaction
from hamsift.store.lesson import OUTCOMES, Lesson
from hamsift.store.state import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, TypeVar

    from hamsift.model.workspace import Workspace
    from hamsift.scorer import Scorer

    Item = TypeVar("Item")

COMMIT_LESSONS = 1000
REFIT_ATTEMPTS = 5  # on a cluster that keeps losing workers


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, COMMIT_LESSONS)):
        yield batch


def now() -> int:
    """In milliseconds."""
    return time.time_ns() // 1_000_000


class Trainer:
    def __init__(self, database: Database, mirror: Mirror) -> None:
        self._database = database
        self._mirror = mirror
        self._has_forgotten = False
        self._noticed_stamp = 0

    def teach(
        self, lessons: Iterable[Lesson], workspace: Workspace | None, *, merging: bool = False
    ) -> dict[str, int]:
        """Returns how many had each outcome. Merged lessons keep their times."""
        tally = dict.fromkeys(OUTCOMES, 0)
        claim = None
        try:
            for batch in batches(lessons):
                tables.create(self._database)
                # Lessons that this call is sure to refit need no weight until then.
                claim = claim or self._claim_for(batch)
                self._weigh(batch, later=claim is not None)
                if not merging:
                    taught = now()
                    for lesson in batch:
                        lesson.time = taught
                for outcome in teaching.add(
                    self._database, batch, weighed=not claim, merging=merging
                ):
                    tally[outcome] += 1
        except BaseException as error:
            # What was committed needs its weights. After Ctrl-C or a failure of the store or
            # the cluster, that is left to the next lesson.
            is_bad_input = isinstance(error, Exception) and not isinstance(error, ModelError)
            if is_bad_input and workspace is None and any(tally.values()):
                self.settle(None, claim)
            raise
        else:
            if any(tally.values()):
                self.settle(workspace, claim)
        finally:
            if claim:
                claim.release()
        return tally

    def _claim_for(self, batch: list[Lesson]) -> Claim | None:
        if self._mirror.watcher or len(batch) == 1:
            return None
        with Transaction(self._database, write=False):
            state = tables.read_state(self._database)
            # A mailbox that is taught every night is nearly all known, and must not cost a refit.
            known = ledger.count_known(self._database, [lesson.identity for lesson in batch])
        return self._database.claim_refit() if self._is_due(state, len(batch) - known) else None

    def _weigh(self, batch: list[Lesson], *, later: bool) -> None:
        def weigh(scorer: Scorer) -> None:
            for lesson in batch:
                lesson.weight = scorer.weight_on_arrival(lesson.vector, lesson.spam, len(batch))

        if later:
            for lesson in batch:
                lesson.weight = 0
            return
        if watcher := self._mirror.watcher:
            watcher.catch_up()
        self._mirror.ask(weigh, batch[0].vector if len(batch) == 1 else None)

    def settle(self, workspace: Workspace | None = None, claim: Claim | None = None) -> None:
        """After a change: see to a refit if one is due, and let the next verdict show it all."""
        watcher = self._mirror.watcher
        if not watcher or workspace is not None:
            self.refit_while_due(self._database, workspace, claim)
        elif self._is_due(tables.peek(self._database)):
            watcher.ask_for_chores()
        if watcher:
            watcher.catch_up()

    def settle_forgetting(self) -> None:
        """Erasing costs as much as loading the model, so it waits for a watcher or the end."""
        self._has_forgotten = True
        self.settle()
        if watcher := self._mirror.watcher:
            watcher.ask_for_chores()

    def erase_forgotten(self, database: Database) -> None:
        if self._has_forgotten:
            self._has_forgotten = False
            try:  # noqa: SIM105 (contextlib is slow to import)
                teaching.erase_forgotten(database)
            except ModelError:
                pass  # the lessons are gone, and the next fold takes their hashes

    def do_chores(self, database: Database) -> None:
        self.refit_while_due(database)
        self.erase_forgotten(database)

    def _is_due(self, state: State, coming: int = 0) -> bool:
        """Whether a refit is due, or will be after `coming` more lessons."""
        return (
            state.is_unweighed
            or self._lacks_base(state)
            or refit_is_due(state.calibration, state.totals, state.changes, coming)
        )

    def notice(self, state: State) -> None:
        """Have a watcher refit what lacks its base, but only once, as it may be read-only."""
        watcher = self._mirror.watcher
        if watcher and state.stamp != self._noticed_stamp and self._lacks_base(state):
            self._noticed_stamp = state.stamp
            watcher.ask_for_chores()

    def _lacks_base(self, state: State) -> bool:
        """Whether a user's lessons were weighed alone, as a command does, and so count little."""
        return bool(self._mirror.base and state.lessons and not state.is_layer)

    def refit_while_due(
        self, database: Database, workspace: Workspace | None = None, claim: Claim | None = None
    ) -> None:
        """Those who find a refit under way leave theirs to it, so it looks again when it ends."""
        seen = None
        while self._is_due(state := tables.peek(database)) and state.version != seen:
            if not (claim := claim or database.claim_refit()):
                return
            try:
                if self._is_due(tables.peek(database)):
                    seen = self.refit(database, workspace) + 1  # if nothing else happens
            finally:
                claim.release()
            workspace = claim = None

    def refit(self, database: Database, workspace: Workspace | None = None) -> int:
        """Returns the version of the model that it read."""
        from hamsift.model.refit import fit
        from hamsift.model.workspace import Refit
        from hamsift.store import refitting

        if workspace is None:
            base = self._mirror.base.frozen_layers()[0] if self._mirror.base else None
            workspace = Refit(base, spill=lambda: _scratch_file(database))
        attempts_left = REFIT_ATTEMPTS
        while True:
            try:
                seen, numbers = refitting.load(database, workspace)
                refitting.commit(database, workspace, fit(workspace), seen, numbers)
                return seen.version
            except LessonsLostError:
                if not (attempts_left := attempts_left - 1):
                    raise
            except OSError as error:
                raise ModelError(
                    f"cannot weigh the lessons of {database.name}: {error.strerror}"
                ) from error


def _scratch_file(database: Database) -> IO[bytes]:
    import tempfile

    return tempfile.TemporaryFile(dir=database.folder)
