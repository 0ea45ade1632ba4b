"""Weigh all lessons afresh, so that the order in which they came makes no difference.

Each step scores one block of the lessons, each with itself left out of the counts, and moves
their weights towards what `weights` asks for. Moving all at once would oscillate. A lesson's
block comes from its identity. All the mathematics is in `fit`: a workspace only keeps vectors,
and scores and counts them, so it may spread them over a disk or over machines.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Iterator
from math import fsum
from typing import IO

from hamsift.model.calibration import Calibration
from hamsift.model.counts import Counts
from hamsift.model.layers import Layer
from hamsift.model.logistic import calibrate
from hamsift.model.parameters import (
    BLOCKS,
    FIRST_STEP,
    FIRST_TEMPERATURE,
    FIRST_WEIGHT,
    ROUNDS,
    TEMPERATURE_LESSONS,
    TEMPERATURE_SHARE,
    USER_FACTOR,
)
from hamsift.model.scoring import Blend
from hamsift.model.weights import moved

MEMORY_BYTES = 64 << 20  # of vectors; the rest may go to a file


def fit(workspace: Workspace) -> Calibration:
    """Give the lessons their weights, and calibrate on their left-out scores."""
    workspace.start()
    temperature = FIRST_TEMPERATURE
    for number in range(ROUNDS):
        spread = 0.0
        for block in workspace.blocks:
            scores = workspace.scores(block)
            step = FIRST_STEP / (number + 1)
            weights = moved(block.weights.tolist(), scores, bytes(block.spam), temperature, step)
            workspace.reweigh(block, array("i", weights))
            spread += fsum(map(abs, scores))
        temperature = (TEMPERATURE_SHARE * spread + TEMPERATURE_LESSONS * FIRST_TEMPERATURE) / (
            len(workspace) + TEMPERATURE_LESSONS
        )
    by_class: tuple[list[float], list[float]] = [], []
    for block in workspace.blocks:
        for spam, score in zip(block.spam, workspace.scores(block), strict=True):
            by_class[spam].append(score)
    return calibrate(sorted(by_class[0]), sorted(by_class[1]), temperature)


class Block:
    """The lessons that move together. Their vectors lie end to end, in *shares*."""

    def __init__(self) -> None:
        self.numbers = array("q")
        self.spam = bytearray()
        self.weights = array("i")
        self.shares: list[tuple[object, slice]] = []  # where each is kept, and its lessons
        self.waiting: list[bytes] = []
        self.waiting_bytes = 0


class Workspace(ABC):
    """The lessons of one refit: `add` each, `fit`, and then `finish`."""

    share_bytes = 4 << 20

    def __init__(self) -> None:
        self.blocks = [Block() for _ in range(BLOCKS)]

    def __len__(self) -> int:
        return sum(len(block.numbers) for block in self.blocks)

    @abstractmethod
    def keep(self, vectors: bytes) -> object:
        """Put a share away, and return what it is found by."""

    @abstractmethod
    def scores(self, block: Block) -> list[float]:
        """The raw score of each lesson, with itself left out."""

    @abstractmethod
    def count(self, block: Block, changes: array[int]) -> None:
        """Add each lesson to the counts once more, with this weight."""

    @abstractmethod
    def counts(self) -> Counts: ...

    def add(self, number: int, identity: bytes, spam: bool, vector: bytes) -> None:
        block = self.blocks[identity[0] % BLOCKS]
        block.numbers.append(number)
        block.spam.append(spam)
        block.waiting.append(vector)
        block.waiting_bytes += len(vector)
        if block.waiting_bytes >= self.share_bytes:
            self._close_share(block)

    def _close_share(self, block: Block) -> None:
        lessons = slice(len(block.numbers) - len(block.waiting), len(block.numbers))
        block.shares.append((self.keep(b"".join(block.waiting)), lessons))
        block.waiting, block.waiting_bytes = [], 0

    def start(self) -> None:
        for block in self.blocks:
            if block.waiting:
                self._close_share(block)
            block.weights = array("i", [FIRST_WEIGHT]) * len(block.numbers)
            self.count(block, block.weights)

    def reweigh(self, block: Block, weights: array[int]) -> None:
        self.count(block, array("i", map(int.__sub__, weights, block.weights)))
        block.weights = weights

    def finish(self, gone: set[int]) -> tuple[Counts, dict[int, int]]:
        """The counts and each lesson's weight, without the lessons forgotten meanwhile."""
        weights: dict[int, int] = {}
        spams = 0
        for block in self.blocks:
            weights.update(zip(block.numbers, block.weights, strict=True))
            spams += block.spam.count(1)
            if not gone.isdisjoint(block.numbers):
                lost = [number in gone for number in block.numbers]
                spams -= sum(map(int.__and__, lost, block.spam))
                self.count(block, array("i", (-w * it for w, it in zip(block.weights, lost))))  # noqa: B905
        for number in gone:
            del weights[number]
        counts = self.counts()
        counts.totals = len(weights) - spams, spams, *counts.totals[2:]
        return counts, weights


class Refit(Workspace):
    """A workspace on this machine. A user's lessons are weighed on the site's layer, `base`.

    Given a way to open a temporary file, it keeps no more than `MEMORY_BYTES` of vectors.
    """

    def __init__(
        self, base: Layer | None = None, spill: Callable[[], IO[bytes]] | None = None
    ) -> None:
        super().__init__()
        self.base = base
        self._counts = Counts()
        self._spill = spill
        self._file: IO[bytes] | None = None
        self._room = MEMORY_BYTES

    def keep(self, vectors: bytes) -> object:
        if not self.base:
            vectors = self._counts.locate(vectors)
        self._room -= len(vectors)
        if self._room >= 0 or not self._spill:
            return vectors
        self._file = self._file or self._spill()
        return self._file.tell(), self._file.write(vectors)

    def _shares(self, block: Block) -> Iterator[tuple[bytes, bytes, slice]]:
        for kept, lessons in block.shares:
            if self._file and isinstance(kept, tuple):
                self._file.seek(kept[0])
                kept = self._file.read(kept[1])
            assert isinstance(kept, bytes)
            yield kept, bytes(block.spam[lessons]), lessons

    def scores(self, block: Block) -> list[float]:
        if self.base:
            blend = Blend([self.base.scaled(), (self._counts, USER_FACTOR, USER_FACTOR)])
        else:
            blend = Blend([(self._counts, 1, 1)], is_located=True)
        scores = []
        for vectors, spam, lessons in self._shares(block):
            scores += blend.left_out_scores(vectors, spam, block.weights[lessons].tobytes())
        return scores

    def count(self, block: Block, changes: array[int]) -> None:
        for vectors, spam, lessons in self._shares(block):
            located = self._counts.locate(vectors) if self.base else vectors
            self._counts.add_located(located, spam, changes[lessons].tobytes())

    def counts(self) -> Counts:
        if self._file:
            self._file.close()
        return self._counts
