# cython: cdivision=True
"""Fit a `Calibration` to scores that the model gave to lessons left out of it."""

from __future__ import annotations

import cython
from cython import double
from cython.cimports.libc.math import exp

from hamsift.model.calibration import RATES, Calibration
from hamsift.model.parameters import FEWEST_LESSONS, FIRST_SLOPE, LOWEST_SLOPE


def calibrate(ham: list[float], spam: list[float], temperature: float) -> Calibration:
    if min(len(ham), len(spam)) < FEWEST_LESSONS:
        return Calibration(FIRST_SLOPE, 0.0, temperature)
    slope, bias = _regress(ham, spam)
    if slope < LOWEST_SLOPE:
        # The lessons say next to nothing, so neither should the scores.
        return Calibration(LOWEST_SLOPE, 0.0, temperature)
    scores = [slope * raw + bias for raw in sorted(ham + spam, reverse=True)]
    return Calibration(slope, bias, temperature, *_cuts(scores, len(ham)))


def _regress(ham: list[float], spam: list[float]) -> tuple[float, float]:
    """Newton's method on logistic loss + ((slope - FIRST_SLOPE)² + bias²) / 2."""
    slope: double = FIRST_SLOPE
    bias: double = 0
    raw: double
    label: cython.int
    for _ in range(50):
        slope_gradient: double = slope - FIRST_SLOPE
        bias_gradient: double = bias
        slope_curve: double = 1
        bias_curve: double = 1
        cross_curve: double = 0
        for label, scores in enumerate((ham, spam)):
            for raw in scores:
                chance: double = 1 / (1 + exp(-slope * raw - bias))
                variance: double = chance * (1 - chance)
                slope_gradient += (chance - label) * raw
                bias_gradient += chance - label
                slope_curve += variance * raw * raw
                bias_curve += variance
                cross_curve += variance * raw
        determinant: double = slope_curve * bias_curve - cross_curve * cross_curve
        slope_step: double = (
            bias_curve * slope_gradient - cross_curve * bias_gradient
        ) / determinant
        bias_step: double = (
            slope_curve * bias_gradient - cross_curve * slope_gradient
        ) / determinant
        # A full step from far away can overshoot.
        damping: double = max(1, 2 * abs(slope_step) / max(abs(slope), 0.1), abs(bias_step))
        slope -= slope_step / damping
        bias -= bias_step / damping
        if abs(slope_step) + abs(bias_step) < 1e-9:
            break
    return slope, bias


def _cuts(falling_scores: list[float], hams: int) -> list[float]:
    """For each of `RATES`, the score above which that share of the ham is expected.

    It sums every lesson's probability of being ham, and does not count the hams themselves:
    there are too few of those near the cut, and some are spam that was taught wrongly.
    """
    cuts: list[float] = []
    allowances = [rate * hams for rate in RATES]
    expected: double = 0
    above: double = falling_scores[0]
    score: double
    for score in falling_scores:
        chance: double = 1 / (1 + exp(score))
        while allowances and expected + chance >= allowances[-1]:
            cuts.append(above + (score - above) * (allowances.pop() - expected) / chance)
        if not allowances:
            break
        expected += chance
        above = score
    return [above] * len(allowances) + cuts[::-1]
