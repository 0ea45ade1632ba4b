"""Calibrate: raw score → log-odds that mean what they say, and the cuts between the verdicts."""

from __future__ import annotations

from math import log

from hamsift.model.parameters import (
    CUT_DOUBT,
    CUT_SKEW,
    CUT_TRUST,
    FEWEST_DISTINCT_HAMS,
    FEWEST_LESSONS,
    FIRST_SLOPE,
    FIRST_TEMPERATURE,
    HAM_BELOW,
    NARROW_RATIO,
    REFIT_CLASS_SHARE,
    REFIT_MASS_SHARE,
    REFIT_SHARE,
    SAFE_MARGIN,
    SAFE_SCORE,
    SAFE_SKEW,
    SPAM_ABOVE,
    STALE_HAM,
    STRICTNESS,
    USUAL_RATE,
    WEIGHT_ONE,
)

NEVER = 1000.0  # log-odds that no message reaches
HAM_CUT = log(HAM_BELOW / (1 - HAM_BELOW))
LOWEST_SPAM_CUT = log(SPAM_ABOVE / (1 - SPAM_ABOVE))
# The shares of good mail marked spam for which a refit finds the cut: 5%, 2.5%, ... 0.002%.
RATES = [0.05 / 2**halvings for halvings in range(12)]
FORMAT_1_CUT_TRUST = 0.85


class Calibration:
    """What a refit has found. A score is `slope · raw score + bias`."""

    slope = FIRST_SLOPE
    bias = 0.0
    temperature = FIRST_TEMPERATURE
    # The shares of each class that are taught as the other, or 0 if they are not known.
    wrong_ham = wrong_spam = 0.0
    # What a lesson of each class counts on average, among its near copies.
    distinct_ham = distinct_spam = 1.0
    median_size = 0.0  # of a vector, or 0 if it is not known
    hams = spams = ham_mass = spam_mass = 0.0  # at the time
    cuts: tuple[float, ...] = ()  # one for each of `RATES`, or none if there were too few lessons

    _NAMES = (
        "slope", "bias", "temperature", "wrong_ham", "wrong_spam", "distinct_ham", "distinct_spam",
        "median_size", "hams", "spams", "ham_mass", "spam_mass",
    )  # fmt: skip

    def __init__(self, *numbers: float) -> None:
        self.__dict__.update(zip(self._NAMES, numbers, strict=False))
        self.cuts = numbers[len(self._NAMES) :]
        if not (
            len(numbers) in (0, len(self._NAMES), len(self._NAMES) + len(RATES))
            and min(self.slope, self.temperature, self.distinct_ham, self.distinct_spam) > 0
            and min(self.wrong_ham, self.wrong_spam, self.median_size) >= 0
            and self.wrong_ham + self.wrong_spam < 1
            and bool(self.wrong_ham) == bool(self.wrong_spam)
        ):
            raise ValueError("not a calibration")

    @classmethod
    def from_format_1(cls, numbers: tuple[float, ...]) -> Calibration:
        """It had the slope, the bias, the temperature and the cuts, which were trusted less."""
        cuts = [cut + CUT_TRUST - FORMAT_1_CUT_TRUST for cut in numbers[3:]]
        return cls(*numbers[:3], *cls().numbers()[3:], *cuts)

    def numbers(self) -> tuple[float, ...]:
        """The arguments that would make this calibration again."""
        return *(getattr(self, name) for name in self._NAMES), *self.cuts

    def wrong_share(self) -> float | None:
        """Of all labels, if it is known."""
        if not (self.wrong_ham and self.spams):
            return None
        as_spam = self.spams / (self.hams + self.spams)
        spam = min(max((as_spam - self.wrong_ham) / (1 - self.wrong_ham - self.wrong_spam), 0), 1)
        return spam * self.wrong_spam + (1 - spam) * self.wrong_ham

    def is_narrow(self, hams: int, spams: int) -> bool:
        """Whether the ham is all alike and the spam is not, so that all other mail looks spammy."""
        distinct = hams * self.distinct_ham
        return (
            hams >= FEWEST_LESSONS
            and distinct < FEWEST_DISTINCT_HAMS
            and NARROW_RATIO * distinct < spams * self.distinct_spam
        )

    def spam_cut(self, rate: float, hams: int, spams: int) -> float:
        """The score above which no more than `rate` of good mail is expected."""
        if min(hams, spams) < FEWEST_LESSONS or self.is_narrow(hams, spams):
            return NEVER
        strictness = STRICTNESS * log(USUAL_RATE / rate)
        # Near copies mislead where the ham has more of them than the spam.
        distinct = hams * min(self.distinct_ham / self.distinct_spam, 1)
        skew = max(0, log(spams / distinct))
        safe = SAFE_SCORE + SAFE_MARGIN / distinct + SAFE_SKEW * skew + strictness
        cut = self.slope * safe + self.bias
        if self.cuts and hams >= STALE_HAM * self.hams:
            place = min(max(log(RATES[0] / rate, 2), 0), len(RATES) - 1.001)
            lower, upper = self.cuts[int(place) : int(place) + 2]
            fitted = lower + place % 1 * (upper - lower)
            cut = min(cut, fitted + (CUT_DOUBT + CUT_SKEW * skew**2) / distinct**0.5 - CUT_TRUST)
        return max(cut, LOWEST_SPAM_CUT + strictness, 0.0)


def refit_is_due(
    calibration: Calibration, totals: tuple[int, ...], changes: int, coming: int = 0
) -> bool:
    """Whether `changes` to the lessons since the last refit, and `coming` more, call for one.

    So does a change in either class alone, since the calibration rests on their balance.
    """
    hams, spams, ham_mass, spam_mass = totals[:4]
    if changes + coming >= max(1, REFIT_SHARE * (hams + spams + coming)):
        return True
    return changes > 0 and (
        _has_moved(calibration.hams, calibration.ham_mass, hams, ham_mass)
        or _has_moved(calibration.spams, calibration.spam_mass, spams, spam_mass)
    )


def _has_moved(lessons_then: float, mass_then: float, lessons: int, mass: int) -> bool:
    """A class's mass outruns its lessons when they are surprising, as a run of wrong ones is."""
    change = abs(lessons - lessons_then) / max(lessons_then, 1)
    excess = abs(mass - mass_then) - change * mass_then
    return change >= REFIT_CLASS_SHARE or excess > max(WEIGHT_ONE, REFIT_MASS_SHARE * mass_then)
