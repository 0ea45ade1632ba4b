"""Calibrate: raw score → log-odds that mean what they say, and the cuts between the verdicts."""

from __future__ import annotations

from math import log

from hamsift.model.parameters import (
    CUT_DOUBT,
    CUT_TRUST,
    FIRST_SLOPE,
    FIRST_TEMPERATURE,
    HAM_BELOW,
    REFIT_SHARE,
    SAFE_MARGIN,
    SAFE_SCORE,
    SPAM_ABOVE,
    STRICTNESS,
    USUAL_RATE,
)

HAM_CUT = log(HAM_BELOW / (1 - HAM_BELOW))
LOWEST_SPAM_CUT = log(SPAM_ABOVE / (1 - SPAM_ABOVE))
# The shares of good mail marked spam for which a refit finds the cut: 5%, 2.5%, ... 0.002%.
RATES = [0.05 / 2**halvings for halvings in range(12)]


class Calibration:
    """What a refit has found. A score is `slope · raw score + bias`."""

    def __init__(
        self,
        slope: float = FIRST_SLOPE,
        bias: float = 0.0,
        temperature: float = FIRST_TEMPERATURE,
        *cuts: float,
    ) -> None:
        if slope <= 0 or temperature <= 0 or len(cuts) not in (0, len(RATES)):
            raise ValueError("not a calibration")
        self.slope = slope
        self.bias = bias
        self.temperature = temperature
        self.cuts = cuts

    @classmethod
    def from_format_1(cls, numbers: tuple[float, ...]) -> Calibration:
        return cls(*numbers)

    def numbers(self) -> tuple[float, ...]:
        """The arguments that would make this calibration again."""
        return self.slope, self.bias, self.temperature, *self.cuts

    def spam_cut(self, rate: float, hams: int) -> float:
        """The score above which no more than `rate` of good mail is expected."""
        strictness = STRICTNESS * log(USUAL_RATE / rate)
        safe = self.slope * (SAFE_SCORE + SAFE_MARGIN / hams + strictness) + self.bias
        if not self.cuts:
            return safe
        place = min(max(log(RATES[0] / rate, 2), 0), len(RATES) - 1.001)
        lower, upper = self.cuts[int(place) : int(place) + 2]
        fitted = lower + place % 1 * (upper - lower)
        doubt = CUT_DOUBT / hams**0.5 - CUT_TRUST
        return max(min(fitted + doubt, safe), LOWEST_SPAM_CUT + strictness, 0.0)


def refit_is_due(
    calibration: Calibration, totals: tuple[int, ...], changes: int, coming: int = 0
) -> bool:
    """Whether `changes` to the lessons since the last refit, and `coming` more, call for one."""
    return changes + coming >= max(1, REFIT_SHARE * (totals[0] + totals[1] + coming))
