# cython: cdivision=True
"""Raw score → log-odds that mean what they say, and the cuts between the verdicts."""

from __future__ import annotations

import cython
from cython.cimports.libc.math import exp


class Calibration:
    def __init__(self, slope: float = 1.0, bias: float = 0.0, cut: float = 6.0) -> None:
        self.slope, self.bias, self.cut = slope, bias, cut

    def numbers(self) -> tuple[float, ...]:
        return self.slope, self.bias, self.cut

    def spam_cut(self, false_positive_rate: float) -> float:
        return self.cut


def calibrate(ham: list[float], spam: list[float]) -> Calibration:
    if min(len(ham), len(spam)) < 10:
        return Calibration()
    slope: cython.double = 1
    bias: cython.double = 0
    score: cython.double
    label: cython.int
    for _ in range(12):
        g0: cython.double = slope - 1
        g1: cython.double = bias
        h00: cython.double = 1
        h01: cython.double = 0
        h11: cython.double = 1
        for label, scores in enumerate((ham, spam)):
            for score in scores:
                p: cython.double = 1 / (1 + exp(-slope * score - bias))
                g0 += (p - label) * score
                g1 += p - label
                h00 += p * (1 - p) * score * score
                h01 += p * (1 - p) * score
                h11 += p * (1 - p)
        d: cython.double = h00 * h11 - h01 * h01
        slope -= max(-0.5, min(0.5, (h11 * g0 - h01 * g1) / d))
        bias -= max(-1, min(1, (h00 * g1 - h01 * g0) / d))
    if slope < 0.5:
        return Calibration()
    top = slope * sorted(ham)[-1 - len(ham) // 1000] + bias
    return Calibration(slope, bias, 3.5 if len(ham) < 100 else max(1.4, min(3.5, top)))
