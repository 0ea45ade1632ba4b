"""Weigh all lessons afresh, so that the order in which they came makes no difference.

Each step scores one block of the lessons, each with itself left out of the counts, and moves
their weights towards what `weights` asks for. Moving all at once would oscillate. A lesson's
block comes from its identity. All the mathematics is in `fit`: a workspace only keeps vectors,
and scores and counts them, so it may spread them over a disk or over machines.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from heapq import merge
from itertools import chain, compress
from math import fsum
from operator import sub

from hamsift.model.blend import Blend
from hamsift.model.calibration import Calibration
from hamsift.model.copies import count_copies, distinctness
from hamsift.model.counts import Counts
from hamsift.model.layers import Layer, user_gain
from hamsift.model.logistic import Scores
from hamsift.model.parameters import (
    BALLAST_EVERY,
    BIAS_PRIOR,
    BLOCKS,
    FEWEST_LESSONS,
    FIRST_SLOPE,
    FIRST_STEP,
    FIRST_WEIGHT,
    FIRST_WRONG,
    LOOSE_BIAS_PRIOR,
    LOWEST_SLOPE,
    MOST_WRONG,
    ROUNDS,
    TEMPERATURE_LESSONS,
    TEMPERATURE_SHARE,
)
from hamsift.model.runs import suspect_runs, wrong_runs
from hamsift.model.scoring import left_out_scores
from hamsift.model.weights import Weigher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO

MEMORY_BYTES = 64 << 20  # of vectors; the rest may go to a file


def fit(workspace: Workspace) -> Calibration:
    """Give the lessons their weights, and calibrate on their left-out scores."""
    blocks, base = workspace.blocks, workspace.base
    workspace.start()
    fitted = _survey(workspace)
    gain = user_gain(base, len(workspace)) if base else 1
    fitted.temperature = first_temperature = (base.calibration if base else fitted).temperature
    calibrates = min(fitted.hams, fitted.spams) >= FEWEST_LESSONS
    _start_plain(workspace, fitted, calibrates=calibrates)
    ignored = _ignore_wrong_runs(workspace, fitted) if calibrates and not base else 0

    # Heavier lessons take more and smaller steps.
    rounds = round(ROUNDS * gain)
    for number in range(1, rounds + 1):
        weigher = Weigher(fitted, gain, doubts=not base)
        for block in blocks:
            block.scores = workspace.scores(block)
            workspace.reweigh(block, weigher.moved(block, FIRST_STEP / max(number, gain)))
        if number == rounds:
            _rescore(workspace)
        scores = Scores(blocks)
        fitted.temperature = _temperature(scores, first_temperature)
        if calibrates:
            scores.calibrate(fitted, BIAS_PRIOR if number == rounds else LOOSE_BIAS_PRIOR)

    if calibrates and fitted.slope > LOWEST_SLOPE:
        fitted.cuts = scores.cuts(fitted)
    if ignored:
        fitted.wrong_ham = min(fitted.wrong_ham + ignored / (fitted.hams + ignored), MOST_WRONG)
    fitted.spam_mass = sum(sum(compress(block.weights, block.spam)) for block in blocks)
    fitted.ham_mass = sum(sum(block.weights) for block in blocks) - fitted.spam_mass
    return fitted


def _start_plain(workspace: Workspace, fitted: Calibration, *, calibrates: bool = True) -> None:
    """Start from plain Naive Bayes, whose even weights shrug off wrong labels."""
    for block in workspace.blocks:
        workspace.reweigh(block, Weigher(fitted).first(block))
    if calibrates:
        _rescore(workspace)
        scores = Scores(workspace.blocks)
        # It may put both classes on one side of zero, and neither is wrong for that.
        fitted.slope = FIRST_SLOPE
        fitted.bias = -fitted.slope * (scores.median(False) + scores.median(True)) / 2
        fitted.wrong_ham = fitted.wrong_spam = FIRST_WRONG
        scores.calibrate(fitted, LOOSE_BIAS_PRIOR)


def _ignore_wrong_runs(workspace: Workspace, fitted: Calibration) -> int:
    """Returns how many lessons are to have no weight."""
    if not (suspects := suspect_runs(workspace.guests_spam(), fitted.spams)):
        return 0
    for run in suspects:
        run.ignore(True)
    _start_plain(workspace, fitted)
    wrong = set(wrong_runs(suspects, fitted))
    for run in suspects:
        run.ignore(run in wrong)
    _start_plain(workspace, fitted)
    return sum(len(run.lessons) for run in wrong)


def _survey(workspace: Workspace) -> Calibration:
    """Find what needs no scores: how many lessons there are, how large, and how alike."""
    found = Calibration()
    for block in workspace.blocks:
        block.copies = array("i", workspace.copies(block))
    copies = [block.copies for block in workspace.blocks]
    every, spam = chain.from_iterable, b"".join(block.spam for block in workspace.blocks)
    spams = Counter(compress(every(copies), spam))
    hams = Counter(every(copies)) - spams
    distinct = distinctness(hams), distinctness(spams)
    for block in workspace.blocks:
        labelled = zip(block.spam, block.copies, strict=True)
        block.distinct = array("d", [distinct[label][number] for label, number in labelled])
    found.hams, found.spams = hams.total(), spams.total()
    found.distinct_ham = _mean(distinct[0], hams)
    found.distinct_spam = _mean(distinct[1], spams)
    # Through a counter, lessons of one size share one object.
    if sizes := sorted(Counter(every(block.sizes for block in workspace.blocks)).elements()):
        found.median_size = sizes[len(sizes) // 2]
    return found


def _mean(distinct: dict[int, float], lessons: Counter[int]) -> float:
    total = fsum(distinct[copies] * count for copies, count in lessons.items())
    return total / lessons.total() if lessons else 1


def _rescore(workspace: Workspace) -> None:
    for block in workspace.blocks:
        block.scores = workspace.scores(block)


def _temperature(scores: Scores, first: float) -> float:
    prior = TEMPERATURE_LESSONS * first
    lessons = scores.total(False) + scores.total(True)
    return (prior + TEMPERATURE_SHARE * scores.spread()) / (TEMPERATURE_LESSONS + lessons)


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

    share_bytes = 4 << 20
    base: Layer | None = None  # the site's layer, on which a user's lessons are weighed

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
