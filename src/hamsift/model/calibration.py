"""Raw score → log-odds that mean what they say, and the cuts between the verdicts."""

from __future__ import annotations

from math import log

FIRST_SLOPE = 1.3
FIRST_TEMPERATURE = 2.4
FEWEST_LESSONS = 10  # of each class; a fit to fewer can even invert the scores
HAM_CUT = log(0.2 / 0.8)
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

    def numbers(self) -> tuple[float, ...]:
        """The arguments that would make this calibration again."""
        return self.slope, self.bias, self.temperature, *self.cuts

    def spam_cut(self, rate: float, hams: int) -> float:
        """The score above which no more than `rate` of good mail is expected."""
        strictness = log(0.002 / rate)
        # High enough with no fit at all. A model that knows little ham finds all mail spammy.
        safe = self.slope * (5 + 5 / hams + strictness / 2) + self.bias
        if not self.cuts:
            return safe
        place = min(max(log(RATES[0] / rate, 2), 0), len(RATES) - 1.001)
        lower, upper = self.cuts[int(place) : int(place) + 2]
        fitted = lower + place % 1 * (upper - lower)
        doubt = 13 / hams**0.5 - 0.85
        return max(min(fitted + doubt, safe), -HAM_CUT + strictness / 2, 0.0)
