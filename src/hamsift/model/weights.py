# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Weigh: a lesson's raw score → the weight with which it is counted.

    surprise = 1 / (1 + exp(±score / temperature))        near 1 if the score was wrong
    belief   = p·(1 - e) / (p·(1 - e) + (1 - p)·e')       that its label is right
    brevity  = min(1, LONG_LESSON · the median size / its size)
    weight   = belief² · (surprise + ballast) · brevity

`p` is the calibrated probability of its label. `e` and `e'` are the shares of its class and of
the other that are taught wrongly. Surprise keeps the thousandth easy message from counting as
heavily as the one that fooled the model. But a wrong label is the most surprising lesson of all,
and belief holds it back.
"""

from __future__ import annotations

from array import array

import cython
from cython import bint, double, size_t
from cython.cimports.hamsift.model.logistic import belief, logistic

from hamsift.model import parameters
from hamsift.model.calibration import Calibration

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamsift.model.workspace import Block

WEIGHT_ONE = cython.declare(double, parameters.WEIGHT_ONE)
FIRST_WEIGHT = cython.declare(double, parameters.FIRST_WEIGHT)
MOST_USER_WEIGHT = cython.declare(double, parameters.MOST_USER_WEIGHT)
BALLAST = cython.declare(double, parameters.BALLAST)
LEAST_TRUST = cython.declare(double, parameters.LEAST_TRUST)
LEAST_BREVITY = cython.declare(double, parameters.LEAST_BREVITY)
EARNED_TRUST = cython.declare(double, parameters.EARNED_TRUST)
WRONG_PRIOR = cython.declare(double, parameters.WRONG_PRIOR)
COPY_SURPRISE = cython.declare(double, parameters.COPY_SURPRISE)
LEAST_COPY_SURPRISE = cython.declare(double, parameters.LEAST_COPY_SURPRISE)


@cython.final
@cython.cclass
class Weigher:
    """Weighs lessons by a calibration. A user's have a `gain`, and are never doubted."""

    slope: double
    bias: double
    temperature: double
    wrong: double[2]
    longest: double
    gain: double

    def __init__(self, calibration: Calibration, gain: float = 1, *, doubts: bool = True) -> None:
        self.slope, self.bias = calibration.slope, calibration.bias
        self.temperature = calibration.temperature
        self.longest = parameters.LONG_LESSON * calibration.median_size or float("inf")
        self.gain = gain
        if doubts:
            self.wrong = calibration.wrong_ham, calibration.wrong_spam

    @cython.cfunc
    @cython.exceptval(check=False)
    def surprise(self, score: double, spam: bint) -> double:
        surprise: double = logistic((-score if spam else score) / self.temperature)
        return min(self.gain * surprise, MOST_USER_WEIGHT)

    @cython.cfunc
    @cython.exceptval(check=False)
    def brevity(self, size: double) -> double:
        return min(max(self.longest / size, LEAST_BREVITY), 1)

    @cython.ccall
    def belief(self, score: double, spam: bint, least_wrong: double = 0) -> double:
        if not self.wrong[0]:
            return 1
        odds: double = self.slope * score + self.bias
        return belief(odds, spam, self.wrong[spam], max(self.wrong[not spam], least_wrong))

    def on_arrival(self, score: double, spam: bint, size: double, credit: double = 1) -> int:
        """A doubted lesson keeps a little weight, so that a few of a new kind win through.

        `credit` is its share of the trust that the teacher has earned.
        """
        trust: double = self.belief(score, spam, parameters.LEAST_WRONG) ** 2
        care: double = WRONG_PRIOR / (WRONG_PRIOR + self.wrong[not spam])
        trust = max(trust, LEAST_TRUST + EARNED_TRUST * care * credit)
        return int(WEIGHT_ONE * trust * self.surprise(score, spam) * self.brevity(size))

    def first(self, block: Block) -> array[int]:
        """What a refit starts from: the same for all, but for near copies and long lessons."""
        weights = array("i", block.weights)
        new: cython.int[:] = weights
        sizes: cython.int[:] = block.sizes
        distinct: double[:] = block.distinct
        importance: double[:] = block.importance
        index: size_t
        for index in range(len(new)):
            share: double = distinct[index] * importance[index] * self.brevity(sizes[index])
            new[index] = max(cython.cast(cython.int, FIRST_WEIGHT * share), 1 if share else 0)
        return weights

    def moved(self, block: Block, step: double) -> array[int]:
        """The next weights. Rounding down lets the easiest reach 0, and the counts stay small."""
        weights = array("i", block.weights)
        new: cython.int[:] = weights
        spam: cython.uchar[:] = block.spam
        has_ballast: cython.uchar[:] = block.has_ballast
        sizes: cython.int[:] = block.sizes
        scores: double[:] = block.scores
        distinct: double[:] = block.distinct
        importance: double[:] = block.importance
        index: size_t
        for index in range(len(new)):
            # Near copies all move at once, so each takes only its part of their surprise.
            most: double = self.gain * max(COPY_SURPRISE * distinct[index], LEAST_COPY_SURPRISE)
            target: double = min(self.surprise(scores[index], spam[index]), most)
            target += BALLAST * has_ballast[index] * distinct[index]
            target *= self.belief(scores[index], spam[index]) ** 2 * self.brevity(sizes[index])
            target *= WEIGHT_ONE * importance[index]
            new[index] = cython.cast(cython.int, new[index] + step * (target - new[index]))
        return weights
