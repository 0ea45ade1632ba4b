"""A refit whose lessons stay on the workers of a cluster.

The lessons are dealt into shares. In each step a task for each share scores its lessons against
the counts and moves their weights, and the changes are summed into the next step's counts. Every
task is pure, so Dask may move or repeat it. Only the shares come from outside: if one is lost
with its worker, the store deals them again.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from hamsift.model.counts import Counts
from hamsift.model.refit import FIRST_WEIGHT, block_of, left_out_score, moved
from hamsift.store.refitting import LessonsLostError

if TYPE_CHECKING:
    from distributed import Future

    from hamsift.dask.cluster import Cluster

SHARE_BYTES = 32 << 20
FAN_IN = 8

Entry = tuple[int, int, bool, bytes]  # a lesson's number, block, whether it is spam, and vector
Change = tuple[tuple[int, ...], bytes]  # totals, and a packed block


class Share:
    """Lessons in a few large buffers, whose memory really is freed when Dask spills them."""

    def __init__(self, lessons: list[Entry]) -> None:
        self._numbers = array("q", [lesson[0] for lesson in lessons])
        self._blocks = bytes(lesson[1] for lesson in lessons)
        self._spam = bytes(lesson[2] for lesson in lessons)
        self._bounds = array("q", accumulate((len(lesson[3]) for lesson in lessons), initial=0))
        self._vectors = b"".join(lesson[3] for lesson in lessons)

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[Entry]:
        vectors = (self._vectors[start:end] for start, end in pairwise(self._bounds))
        return zip(self._numbers, self._blocks, map(bool, self._spam), vectors, strict=True)

    def __sizeof__(self) -> int:
        return len(self._vectors) + 18 * len(self)  # so that Dask brings the work to it


class Weights(NamedTuple):
    by_place: array[int]
    spread: float = 0.0


class SpreadRefit:
    """A `Workspace`, which gives the weights that `hamsift.model.refit.Refit` gives."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._empty()

    def _empty(self) -> None:
        self._filling: list[Entry] = []
        self._filled = 0
        self._numbers = array("q")
        self._shares: list[Future[Any]] = []
        self._weights: list[Future[Any]] = []
        self._counts: Future[Any] | None = None

    def __len__(self) -> int:
        return len(self._numbers)

    @contextmanager
    def _losing(self, *signs: type[Exception]) -> Iterator[None]:
        signs += (CancelledError,)
        try:
            yield
        except signs as error:
            self._cluster.threads()
            # The error refers to the shares, which must not stay beside those dealt next.
            self._cluster.client.cancel(self._shares)
            self._empty()
            raise LessonsLostError(
                "the cluster kept losing workers during the refit; run the command again"
            ) from error

    def add(self, number: int, identity: bytes, spam: bool, vector: bytes) -> None:
        self._numbers.append(number)
        self._filling.append((number, block_of(identity), spam, vector))
        self._filled += len(vector)
        if self._filled >= SHARE_BYTES:
            self._deal()

    def _deal(self) -> None:
        share, self._filling, self._filled = Share(self._filling), [], 0
        self._cluster.threads()
        # The scheduler raises KeyError about a worker that it has just lost.
        with self._losing(OSError, KeyError):
            self._shares.append(self._cluster.client.scatter(share, hash=False))

    def _each(
        self, function: Callable[..., object], *lists: list[Any], **same: Any
    ) -> list[Future[Any]]:
        return [
            self._cluster.submit(function, *own, *same.values())
            for own in zip(self._shares, *lists, strict=True)
        ]

    def _start(self) -> None:
        if self._counts is None:
            self._deal()
            self._weights = self._each(_first_weights)
            self._count(self._each(_change, self._weights))

    def _count(self, changes: list[Future[Any]]) -> None:
        submit = self._cluster.submit
        while len(changes) > FAN_IN:
            starts = range(0, len(changes), FAN_IN)
            changes = [submit(_joined, *changes[start : start + FAN_IN]) for start in starts]
        self._counts = submit(_applied, self._counts, *changes)

    def step(self, block: int, temperature: float, rate: float) -> float:
        with self._losing():
            self._start()
            old, step = self._weights, (block, temperature, rate)
            self._weights = self._each(_moved, old, counts=self._counts, step=step)
            self._count(self._each(_change, self._weights, old))
            return sum(self._cluster.result(weights).spread for weights in self._weights)

    def left_out_scores(self) -> tuple[list[float], list[float]]:
        with self._losing():
            self._start()
            scores: tuple[list[float], list[float]] = [], []
            for future in self._each(_scores, self._weights, counts=self._counts):
                for gathered, found in zip(scores, self._cluster.result(future), strict=True):
                    gathered += found
            assert self._counts is not None
            # Fetched now, because `finish` runs under the store's write lock.
            self._final = self._cluster.result(self._counts), self._by_number()
            return scores

    def _by_number(self) -> dict[int, int]:
        weights = (it for own in self._weights for it in self._cluster.result(own).by_place)
        return dict(zip(self._numbers, weights, strict=True))

    def finish(self, gone: set[int]) -> tuple[Counts, dict[int, int]]:
        counts, weights = self._final
        with self._losing():
            for future in self._each(_without, self._weights, gone=[*gone]) if gone else ():
                _add(counts, self._cluster.result(future))
        for number in gone:
            del weights[number]
        self._empty()
        return counts, weights


def _first_weights(share: Share) -> Weights:
    return Weights(array("i", [FIRST_WEIGHT]) * len(share))


def _moved(share: Share, old: Weights, counts: Counts, step: tuple[int, float, float]) -> Weights:
    wanted, temperature, rate = step
    weights, spread = old.by_place[:], 0.0
    for place, (_, block, spam, vector) in enumerate(share):
        if block == wanted:
            score = left_out_score(counts, vector, spam, weights[place])
            weights[place] = moved(weights[place], score, spam, temperature, rate)
            spread += abs(score)
    return Weights(weights, spread)


def _scores(share: Share, weights: Weights, counts: Counts) -> tuple[array[float], array[float]]:
    scores = array("d"), array("d")
    for (_, _, spam, vector), weight in zip(share, weights.by_place, strict=True):
        scores[spam].append(left_out_score(counts, vector, spam, weight))
    return scores


def _change(share: Share, new: Weights, old: Weights | None = None) -> Change:
    """What the new weights add to the counts. Without old ones, the lessons are new too."""
    change = Counts()
    for place, (_, _, spam, vector) in enumerate(share):
        change.add(vector, spam, new.by_place[place] - (old.by_place[place] if old else 0))
    if old:
        change.totals = (0, 0, *change.totals[2:])
    return _packed(change)


def _without(share: Share, weights: Weights, numbers: list[int]) -> Change:
    change, gone = Counts(), set(numbers)
    for (number, _, spam, vector), weight in zip(share, weights.by_place, strict=True):
        if number in gone:
            change.add(vector, spam, weight, -1)
    return _packed(change)


def _joined(*changes: Change) -> Change:
    return _packed(_applied(None, *changes))


def _applied(counts: Counts | None, *changes: Change) -> Counts:
    total = Counts()
    if counts is not None:
        total.add_counts(counts)
    for change in changes:
        _add(total, change)
    return total


def _packed(change: Counts) -> Change:
    return change.totals, change.pack(0)[0]


def _add(counts: Counts, change: Change) -> None:
    counts.totals = tuple(map(sum, zip(counts.totals, change[0], strict=True)))
    counts.add_block(change[1])
