# cython: boundscheck=False, wraparound=False, cdivision=True
"""Weigh: a lesson's raw score → the weight with which it is counted.

    weight = 1 / (1 + exp(±score / temperature))      near 1 if the score was wrong

Plain Naive Bayes counts the thousandth easy message as heavily as the one that fooled it.
"""

from __future__ import annotations

import cython
from cython import bint, double, size_t
from cython.cimports.libc.math import exp

from hamsift.model import parameters

WEIGHT_ONE = cython.declare(double, parameters.WEIGHT_ONE)


@cython.ccall
@cython.exceptval(check=False)
def surprise(score: double, spam: bint, temperature: double) -> double:
    return WEIGHT_ONE / (1 + exp((score if spam else -score) / temperature))


def moved(
    weights: list[int], scores: list[float], spam: bytes, temperature: double, step: double
) -> list[int]:
    """The next weights. Rounding down lets the easiest reach 0, and the counts stay small."""
    result = []
    index: size_t
    for index in range(len(weights)):
        weight: double = weights[index]
        target: double = surprise(scores[index], spam[index], temperature)
        result.append(cython.cast(cython.int, weight + step * (target - weight)))
    return result
