"""Where a refit keeps its lessons, and scores and counts them.

A workspace knows none of the mathematics, so it may spread the vectors over a disk or machines.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from heapq import merge
from itertools import compress
from operator import sub

from hamsift.model.blend import Blend
from hamsift.model.copies import count_copies
from hamsift.model.counts import Counts
from hamsift.model.layers import Layer
from hamsift.model.parameters import BALLAST_EVERY, BLOCKS, FIRST_WEIGHT
from hamsift.model.scoring import left_out_scores

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO

MEMORY_BYTES = 64 << 20  # of vectors; the rest may go to a file
# Growing the counts step by step is slow, so room is made at the start.
BYTES_A_NEW_TOKEN = 24  # of vectors, as a rule
MOST_FORESEEN_TOKENS = 1_000_000


class Block:
    """The lessons that move together, with an item for each in every array."""

    def __init__(self) -> None:
        self.numbers = array("q")
        self.spam = bytearray()
        self.has_ballast = bytearray()
        self.sizes = array("i")
        self.importance = array("d")
        self.copies = array("i")
        self.distinct = array("d")
        self.weights = array("i")
        self.scores = array("d")
        # Their vectors lie end to end, in shares: where each is kept, and which lessons it has.
        self.shares: list[tuple[object, slice]] = []
        self.waiting: list[bytes] = []
        self.waiting_bytes = 0


class Workspace(ABC):
    """The lessons of one refit: `add` each, `fit`, and then `finish`."""

    share_bytes = 512 << 10  # small enough for its copies to stay in the cache
    base: Layer | None = None  # the site's layer, on which a user's lessons are weighed
    expected = 0  # how many lessons are to come, if that is known

    def __init__(self) -> None:
        self.blocks = [Block() for _ in range(BLOCKS)]
        self._lessons_by: Counter[str] = Counter()
        self._spam_by: defaultdict[str, list[tuple[Block, int]]] = defaultdict(list)

    def __len__(self) -> int:
        return sum(len(block.numbers) for block in self.blocks)

    @abstractmethod
    def keep(self, vectors: bytes) -> object:
        """Put a share away, and return what it is found by."""

    @abstractmethod
    def copies(self, block: Block) -> list[int]:
        """What `count_copies` says of the lessons."""

    @abstractmethod
    def scores(self, block: Block) -> array[float]:
        """The raw score of each lesson, with itself left out."""

    @abstractmethod
    def count(self, block: Block, changes: array[int]) -> None:
        """Add each lesson to the counts once more, with this weight."""

    @abstractmethod
    def counts(self) -> Counts: ...

    def add(
        self,
        number: int,
        identity: bytes,
        spam: bool,
        vector: bytes,
        importance: float = 1,
        teacher: str = "",
    ) -> None:
        block = self.blocks[identity[0] % BLOCKS]
        if teacher:
            self._lessons_by[teacher] += 1
            if spam:
                self._spam_by[teacher].append((block, len(block.numbers)))
        block.numbers.append(number)
        block.spam.append(spam)
        block.has_ballast.append(identity[1] % BALLAST_EVERY == 0)
        block.sizes.append(len(vector))
        block.importance.append(importance)
        block.waiting.append(vector)
        block.waiting_bytes += len(vector)
        if block.waiting_bytes >= self.share_bytes:
            self._close_share(block)

    def _close_share(self, block: Block) -> None:
        lessons = slice(len(block.numbers) - len(block.waiting), len(block.numbers))
        block.shares.append((self.keep(b"".join(block.waiting)), lessons))
        block.waiting, block.waiting_bytes = [], 0

    def guests_spam(self) -> dict[str, list[tuple[Block, int]]]:
        """Each named teacher's spam lessons. One who taught most of the model is its owner."""
        half = len(self) / 2
        return {by: it for by, it in self._spam_by.items() if self._lessons_by[by] < half}

    def start(self) -> None:
        for block in self.blocks:
            if block.waiting:
                self._close_share(block)
            block.weights = array("i", [FIRST_WEIGHT]) * len(block.numbers)
            self.count(block, block.weights)

    def reweigh(self, block: Block, weights: array[int]) -> None:
        self.count(block, array("i", map(sub, weights, block.weights)))
        block.weights = weights

    def finish(self, gone: set[int]) -> tuple[Counts, Iterator[tuple[int, int]]]:
        """The counts without the lessons forgotten meanwhile, and each number with its weight.

        The numbers rise, if they were added so.
        """
        weights = merge(*[zip(it.numbers, it.weights, strict=True) for it in self.blocks])
        lessons, spams = len(self) - len(gone), 0
        for block in self.blocks:
            spams += block.spam.count(1)
            if gone and not gone.isdisjoint(block.numbers):
                lost = [number in gone for number in block.numbers]
                spams -= sum(compress(block.spam, lost))
                pairs = zip(block.weights, lost, strict=True)
                self.count(block, array("i", [-weight * is_lost for weight, is_lost in pairs]))
        counts = self.counts()
        counts.totals = lessons - spams, spams, *counts.totals[2:]
        return counts, weights


class Refit(Workspace):
    """A workspace on this machine.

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
        if self.expected:
            mean_size = sum(sum(block.sizes) for block in self.blocks) // len(self)
            foreseen = self.expected * mean_size // BYTES_A_NEW_TOKEN
            self._counts.reserve(min(foreseen, MOST_FORESEEN_TOKENS))
            self.expected = 0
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

    def copies(self, block: Block) -> list[int]:
        return [
            number
            for vectors, spam, _ in self._shares(block)
            for number in count_copies(self._counts, vectors, spam, not self.base)
        ]

    def scores(self, block: Block) -> array[float]:
        if self.base:
            blend = Blend([self.base.scaled(), (self._counts, 1, 1)])
        else:
            blend = Blend([(self._counts, 1, 1)], is_located=True)
        scores = array("d")
        for vectors, spam, lessons in self._shares(block):
            weights = block.weights[lessons].tobytes()
            scores.frombytes(left_out_scores(blend, vectors, spam, weights))
        return scores

    def count(self, block: Block, changes: array[int]) -> None:
        for vectors, spam, lessons in self._shares(block):
            located = self._counts.locate(vectors) if self.base else vectors
            self._counts.add_located(located, spam, changes[lessons].tobytes())

    def counts(self) -> Counts:
        if self._file:
            self._file.close()
        return self._counts
