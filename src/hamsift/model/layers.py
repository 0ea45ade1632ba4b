"""A model is a list of layers: the starter, the site's lessons and a user's, each optional."""

from __future__ import annotations

from hamsift.model.calibration import Calibration
from hamsift.model.counts import Counts
from hamsift.model.parameters import STARTER_GONE_AT, UNMATCHED_SPAMS, USER_GAIN


class Layer:
    """Counts and their calibration."""

    def __init__(
        self, counts: Counts, calibration: Calibration, *, is_starter: bool = False
    ) -> None:
        self.counts = counts
        self.calibration = calibration
        self.is_starter = is_starter

    def scaled(self, ham: float = 1, spam: float = 1) -> tuple[Counts, float, float]:
        """Its part of a `Blend`, with a factor for each class."""
        return self.counts, ham, spam


def user_gain(site: Layer, lessons: int) -> float:
    """How much more a user's lessons weigh than the site's. It goes as they outnumber those."""
    beneath = sum(site.counts.lessons)
    return 1 + (USER_GAIN - 1) * beneath / max(beneath + lessons, 1)


def starter_share(ham: int, spam: int) -> float:
    """How much of the starter's evidence is left after so many lessons."""
    return max(0.0, 1 - min(ham, spam) / STARTER_GONE_AT) ** 2


def beside_starter(ham: int, spam: int) -> tuple[float, float]:
    """The factors of a model's own ham and spam, while the starter lasts."""
    left = starter_share(ham, spam)
    # A heap of spam with no ham beside it would teach that all of today's mail is spam.
    matched = min(1, (ham + UNMATCHED_SPAMS) / max(spam, 1))
    return 1 + left, (1 + left) * matched ** min(1, 2 * left)
