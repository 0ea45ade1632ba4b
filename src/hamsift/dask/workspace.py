"""A refit whose lessons stay on the workers of a cluster.

In each step a task for each share scores its lessons against the counts, and another turns their
new weights into a change, and the changes are summed into the next step's counts. Every task is
pure, so Dask may move or repeat it. Only the shares come from outside: if one is lost with its
worker, the store deals them again.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from hamsift.errors import LessonsLostError
from hamsift.model.blend import Blend
from hamsift.model.copies import count_copies
from hamsift.model.counts import Counts
from hamsift.model.scoring import left_out_scores
from hamsift.model.workspace import Block, Workspace

if TYPE_CHECKING:
    from distributed import Future

    from hamsift.dask.cluster import Cluster

SHARE_BYTES = 16 << 20
FAN_IN = 8


class SpreadRefit(Workspace):
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.share_bytes = SHARE_BYTES
        self._empty()

    def _empty(self) -> None:
        super().__init__()
        self._counts: Future[Any] | None = None

    @contextmanager
    def _losing(self, *signs: type[Exception]) -> Iterator[None]:
        signs += (CancelledError,)
        try:
            yield
        except signs as error:
            self._cluster.threads()
            # The error refers to the shares, which must not stay beside those dealt next.
            # Cancelling them can trip an assertion in the scheduler, which then drops the client.
            shares: list[Any] = [it for block in self.blocks for it, _ in block.shares]
            for share in shares:
                share.release()
            self._empty()
            raise LessonsLostError(
                "the cluster kept losing workers while weighing the lessons: run the command again"
            ) from error

    def keep(self, vectors: bytes) -> object:
        self._cluster.threads()
        # The scheduler raises KeyError about a worker that it has just lost.
        with self._losing(OSError, KeyError):
            return self._cluster.client.scatter(vectors, hash=False)

    def _each(
        self, function: Callable[..., object], block: Block, weights: array[int], *same: object
    ) -> list[Future[Any]]:
        return [
            self._cluster.submit(
                function, share, bytes(block.spam[lessons]), weights[lessons].tobytes(), *same
            )
            for share, lessons in block.shares
        ]

    def _gathered(self, function: Callable[..., object], block: Block) -> list[Any]:
        with self._losing():
            futures = self._each(function, block, block.weights, self._counts)
            return [self._cluster.result(future) for future in futures]

    def copies(self, block: Block) -> list[int]:
        return [number for part in self._gathered(_copies, block) for number in part]

    def scores(self, block: Block) -> array[float]:
        return array("d", b"".join(self._gathered(_scores, block)))

    def count(self, block: Block, changes: array[int]) -> None:
        submit = self._cluster.submit
        with self._losing():
            parts = self._each(_change, block, changes)
            while len(parts) > FAN_IN:
                starts = range(0, len(parts), FAN_IN)
                parts = [submit(_summed, None, *parts[start : start + FAN_IN]) for start in starts]
            self._counts = submit(_summed, self._counts, *parts)

    def counts(self) -> Counts:
        assert self._counts is not None
        with self._losing():
            counts = self._cluster.result(self._counts)
        self._empty()
        return counts


def _copies(vectors: bytes, spam: bytes, _: bytes, counts: Counts) -> list[int]:
    return count_copies(counts, vectors, spam, False)


def _scores(vectors: bytes, spam: bytes, weights: bytes, counts: Counts) -> bytearray:
    return left_out_scores(Blend([(counts, 1, 1)]), vectors, spam, weights)


def _change(vectors: bytes, spam: bytes, weights: bytes) -> Counts:
    change = Counts()
    change.add_located(change.locate(vectors), spam, weights)
    return change


def _summed(counts: Counts | None, *changes: Counts) -> Counts:
    total = Counts() if counts is None else counts.copy()
    for change in changes:
        total.add_counts(change)
    return total
