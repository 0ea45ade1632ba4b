# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Weigh all lessons afresh, so that the order in which they came makes no difference.

Each step scores one block of the lessons, each with itself left out of the counts, and moves
their weights towards the model's surprise. Moving all at once would oscillate. A lesson's block
comes from its identity and a step is a map and a sum, so the work can be spread over machines.
"""

from __future__ import annotations

import cython
from cython import bint, double, longlong, size_t, void
from cython.cimports.hamsift.model.counts import Counts, words_of
from cython.cimports.hamsift.model.evidence import score_located, surprise

from hamsift.model.calibration import FIRST_TEMPERATURE, Calibration
from hamsift.model.counts import WEIGHT_ONE
from hamsift.model.logistic import calibrate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ROUNDS = 3
BLOCKS = 4
FIRST_WEIGHT = WEIGHT_ONE // 20

Entry = cython.struct(
    located=cython.p_uint,
    length=size_t,
    weight=longlong,
    score=double,
    block=cython.int,
    spam=bint,
)


def fit(refit: Any) -> Calibration:
    """Give the lessons their weights, and calibrate on their left-out scores."""
    temperature = FIRST_TEMPERATURE
    for number in range(ROUNDS):
        spread = sum(
            [refit.step(block, temperature, 0.8 / (number + 1)) for block in range(BLOCKS)]
        )
        # A large model can afford to attend to its hardest lessons alone, so the temperature
        # falls towards a small part of the mean distance of a score from zero.
        temperature = (0.08 * spread + 1000 * FIRST_TEMPERATURE) / (len(refit) + 1000)
    ham, spam = refit.left_out_scores()
    return calibrate(ham, spam, temperature)


def block_of(identity: bytes) -> int:
    return identity[0] % BLOCKS


def left_out_score(counts: Counts, vector: bytes, spam: bint, weight: longlong) -> float:
    """For a lesson that is kept apart from the counts that it is in."""
    located: bytes = counts.locate(vector, False)
    return score_located(counts, words_of(located), spam, weight)


@cython.ccall
@cython.nogil
@cython.exceptval(check=False)
def moved(
    weight: longlong, score: double, spam: bint, temperature: double, rate: double
) -> longlong:
    """A lesson's next weight. Rounding down lets the easiest reach 0, and the counts stay small."""
    return cython.cast(longlong, weight + rate * (surprise(score, spam, temperature) - weight))


@cython.final
@cython.cclass
class Refit:
    """Lessons in memory, and their counts. Its long loops leave other threads free to run."""

    counts: Counts
    places: dict[int, int]
    located: list[bytes]
    memory: bytearray

    def __init__(self) -> None:
        self.counts = Counts()
        self.places = {}
        self.located = []
        self.memory = bytearray()

    def __len__(self) -> int:
        return len(self.located)

    @cython.cfunc
    def entries(self) -> cython.p_void:
        return cython.cast(cython.p_char, self.memory)

    def add(self, number: int, identity: bytes, spam: bool, vector: bytes) -> None:
        located: bytes = self.counts.locate(vector, True)
        entry = Entry(words_of(located), len(located) // 4, 0, 0, block_of(identity), bool(spam))
        self.counts.sums.lessons[entry.spam] += 1
        self.weigh(cython.address(entry), FIRST_WEIGHT)
        self.places[number] = len(self.located)
        self.located.append(located)
        self.memory += cython.cast(cython.p_char, cython.address(entry))[: cython.sizeof(Entry)]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def weigh(self, pointer: cython.p_void, weight: longlong) -> void:
        entry = cython.cast("Entry*", pointer)
        if weight != entry.weight:
            self.counts.add_located(entry.located, entry.length, entry.spam, weight - entry.weight)
            entry.weight = weight

    @cython.cfunc
    def score(self, block: cython.int) -> double:
        entries = cython.cast("Entry*", self.entries())
        count: size_t = len(self)
        spread: double = 0
        index: size_t
        with cython.nogil:
            for index in range(count):
                entry = entries + index
                if entry.block == block:
                    entry.score = score_located(
                        self.counts, entry.located, entry.spam, entry.weight
                    )
                    spread += abs(entry.score)
        return spread

    def step(self, block: cython.int, temperature: double, rate: double) -> float:
        """Move the block's weights, and return the sum of its scores' distances from zero."""
        spread = self.score(block)
        entries = cython.cast("Entry*", self.entries())
        count: size_t = len(self)
        index: size_t
        with cython.nogil:
            for index in range(count):
                entry = entries + index
                if entry.block == block:
                    weight: longlong = moved(
                        entry.weight, entry.score, entry.spam, temperature, rate
                    )
                    self.weigh(entry, weight)
        return spread

    def left_out_scores(self) -> tuple[list[float], list[float]]:
        """The raw scores of the ham and of the spam."""
        for block in range(BLOCKS):
            self.score(block)
        entries = cython.cast("Entry*", self.entries())
        scores: tuple[list[float], list[float]] = [], []
        index: size_t
        for index in range(len(self)):
            scores[entries[index].spam].append(entries[index].score)
        return scores

    def finish(self, gone: set[int]) -> tuple[Counts, dict[int, int]]:
        """The counts and each lesson's weight, without the lessons forgotten meanwhile."""
        entries = cython.cast("Entry*", self.entries())
        place: size_t
        for number in gone:
            place = self.places.pop(number)
            self.weigh(entries + place, 0)
            self.counts.sums.lessons[entries[place].spam] -= 1
        weights = {}
        for number, place in self.places.items():
            weights[number] = entries[place].weight
        return self.counts, weights
