# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Fit a `Calibration` to scores that the model gave to lessons left out of it.

It is a logistic regression whose labels may be wrong, fitted by expectation-maximisation: find
the belief in each label, count the wrong ones, and regress on the beliefs.
"""

from __future__ import annotations

import cython
from cython import bint, double, size_t, void
from cython.cimports.libc.math import exp, floor

from hamsift.model.calibration import RATES, Calibration
from hamsift.model.parameters import (
    BELIEF_PASSES,
    FIRST_SLOPE,
    HARD_LABELS,
    HARD_OVERLAP,
    HARD_PRIOR_LESSONS,
    LOWEST_SLOPE,
    MOST_WRONG,
    PLAIN_OVERLAP,
    SLOPE_PRIOR,
    WRONG_PRIOR,
    WRONG_PRIOR_LESSONS,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamsift.model.workspace import Block

BINS = cython.declare(size_t, 4096)  # the arrays below hold as many
BIN_WIDTH = cython.declare(double, 2.0**-5)
EXACT = cython.declare(double, 2**20)  # multiples of its inverse sum alike in any order


def logistic(odds: double) -> double:
    return 1 / (1 + exp(-odds))


def belief(odds: double, spam: bint, wrong_own: double, wrong_other: double) -> double:
    """The probability that a label is right, given the log-odds of spam."""
    own: double = logistic(odds if spam else -odds)
    right: double = own * (1 - wrong_own)
    return right / (right + (1 - own) * wrong_other)


@cython.final
@cython.cclass
class Scores:
    """A histogram of raw scores by label, highest first, so a fit's cost has a bound."""

    count: size_t
    raw: double[4096]
    hams: double[4096]
    spams: double[4096]
    true_spams: double[4096]  # how many of both are believed to be spam

    def __init__(self, blocks: list[Block]) -> None:
        for block in blocks:
            self.add(block)
        index: size_t
        for index in range(BINS):
            if self.size(index):
                self.raw[self.count] = (BINS / 2.0 - index) * BIN_WIDTH
                self.hams[self.count] = self.hams[index]
                self.spams[self.count] = self.spams[index]
                self.count += 1

    @cython.cfunc
    def add(self, block: Block) -> void:
        scores: double[:] = block.scores
        spam: cython.uchar[:] = block.spam
        distinct: double[:] = block.distinct
        importance: double[:] = block.importance
        index: size_t
        for index in range(len(scores)):
            place: double = min(max(BINS / 2.0 - scores[index] / BIN_WIDTH + 0.5, 0), BINS - 1)
            amount: double = floor(distinct[index] * importance[index] * EXACT + 1) / EXACT
            self.taught(spam[index])[cython.cast(size_t, place)] += amount

    @cython.cfunc
    @cython.exceptval(check=False)
    def size(self, index: size_t) -> double:
        return self.hams[index] + self.spams[index]

    @cython.cfunc
    @cython.exceptval(check=False)
    def taught(self, spam: bint) -> cython.p_double:
        return cython.address(self.spams[0]) if spam else cython.address(self.hams[0])

    @cython.ccall
    def total(self, spam: bint) -> double:
        total: double = 0
        index: size_t
        for index in range(self.count):
            total += self.taught(spam)[index]
        return total

    def spread(self) -> float:
        """The sum of the scores' distances from zero."""
        total: double = 0
        index: size_t
        for index in range(self.count):
            total += self.size(index) * abs(self.raw[index])
        return total

    def median(self, spam: bint) -> float:
        left: double = self.total(spam) / 2
        index: size_t = 0
        while (left := left - self.taught(spam)[index]) > 0:
            index += 1
        return self.raw[index]

    def calibrate(self, fitted: Calibration, bias_prior: float) -> None:
        """Move the slope, the bias and the shares of wrong labels on from where they are."""
        for _ in range(BELIEF_PASSES):
            self.believe(fitted)
            self.regress(fitted, bias_prior)
            self.regress(fitted, bias_prior)

    @cython.cfunc
    def believe(self, fitted: Calibration) -> void:
        slope: double = fitted.slope
        bias: double = fitted.bias
        wrong_ham: double = fitted.wrong_ham
        wrong_spam: double = fitted.wrong_spam
        hams_as_spam: double = 0
        spams_as_ham: double = 0
        index: size_t
        for index in range(self.count):
            odds: double = slope * self.raw[index] + bias
            as_ham: double = self.hams[index] * (1 - belief(odds, False, wrong_ham, wrong_spam))
            as_spam: double = self.spams[index] * (1 - belief(odds, True, wrong_spam, wrong_ham))
            self.true_spams[index] = self.spams[index] - as_spam + as_ham
            spams_as_ham += as_ham
            hams_as_spam += as_spam
        prior = WRONG_PRIOR_LESSONS + HARD_PRIOR_LESSONS * self.hardness(slope, bias)
        moved = hams_as_spam - spams_as_ham
        fitted.wrong_ham = _wrong_share(hams_as_spam, self.total(False) + moved, prior)
        fitted.wrong_spam = _wrong_share(spams_as_ham, self.total(True) - moved, prior)

    @cython.cfunc
    def regress(self, fitted: Calibration, bias_prior: double) -> void:
        """A step of Newton's method on logistic loss, with normal priors on slope and bias."""
        slope: double = fitted.slope
        bias: double = fitted.bias
        slope_gradient: double = SLOPE_PRIOR * (slope - FIRST_SLOPE)
        bias_gradient: double = bias_prior * bias
        slope_curve: double = SLOPE_PRIOR
        bias_curve: double = bias_prior
        cross_curve: double = 0
        index: size_t
        for index in range(self.count):
            raw: double = self.raw[index]
            chance: double = logistic(slope * raw + bias)
            error: double = self.size(index) * chance - self.true_spams[index]
            variance: double = self.size(index) * chance * (1 - chance)
            slope_gradient += error * raw
            bias_gradient += error
            slope_curve += variance * raw * raw
            bias_curve += variance
            cross_curve += variance * raw
        determinant = slope_curve * bias_curve - cross_curve * cross_curve
        slope_step = (bias_curve * slope_gradient - cross_curve * bias_gradient) / determinant
        bias_step = (slope_curve * bias_gradient - cross_curve * slope_gradient) / determinant
        # A full step from far away can overshoot.
        damping = max(1, 2 * abs(slope_step) / slope, abs(bias_step))
        fitted.slope = max(slope - slope_step / damping, LOWEST_SLOPE)
        fitted.bias = bias - bias_step / damping

    def cuts(self, fitted: Calibration) -> tuple[float, ...]:
        """For each of `RATES`, the score above which that share of the ham is expected.

        It sums every lesson's probability of being ham, and does not count the hams themselves:
        there are too few of those near the cut, and some are spam that was taught wrongly.
        """
        slope: double = fitted.slope
        bias: double = fitted.bias
        hard: double = HARD_LABELS * self.hardness(slope, bias) * fitted.wrong_spam
        cuts: list[float] = []
        allowances = [rate * self.total(False) for rate in RATES]
        expected: double = 0
        above: double = slope * self.raw[0] + bias
        index: size_t
        for index in range(self.count):
            score: double = slope * self.raw[index] + bias
            hams: double = self.size(index) * (logistic(-score) + hard * logistic(score))
            while allowances and expected + hams >= allowances[len(allowances) - 1]:
                cuts.append(above + (score - above) * (allowances.pop() - expected) / hams)
            if not allowances:
                break
            expected += hams
            above = score
        return (*[above] * len(allowances), *reversed(cuts))

    @cython.cfunc
    def hardness(self, slope: double, bias: double) -> double:
        """From 0 to 1, how far lessons that look wrongly labelled are taken for hard cases.

        Where the classes overlap the two cannot be told apart, and good mail gets the benefit.
        """
        errors: double = 0
        index: size_t
        for index in range(self.count):
            errors += self.size(index) * logistic(-abs(slope * self.raw[index] + bias))
        overlap = errors / (self.total(False) + self.total(True))
        rise = (overlap - PLAIN_OVERLAP) / (HARD_OVERLAP - PLAIN_OVERLAP)
        return min(max(rise, 0), 1)


def _wrong_share(wrong: float, lessons: float, prior_lessons: float) -> float:
    return min((wrong + WRONG_PRIOR * prior_lessons) / (lessons + prior_lessons), MOST_WRONG)
