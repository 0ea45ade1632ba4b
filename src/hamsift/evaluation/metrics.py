"""Figures of merit, from each message's true class and its verdict."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hamsift.model.classic import Floats
from hamsift.verdict import Verdict

VERDICTS = ("spam", "unsure", "ham")
RESAMPLES = 1000
BINS = 10


@dataclass(frozen=True)
class Outcomes:
    """For each message scored: whether it is spam, its log-odds and its verdict."""

    spam: NDArray[np.bool_]
    scores: Floats
    verdicts: NDArray[np.str_]

    @classmethod
    def of(cls, spam: Sequence[bool], verdicts: Sequence[Verdict]) -> Outcomes:
        return cls(
            np.array(spam, dtype=bool),
            np.array([verdict.score for verdict in verdicts], dtype=float),
            np.array([verdict.label for verdict in verdicts], dtype=str),
        )

    @classmethod
    def joined(cls, parts: Sequence[Outcomes]) -> Outcomes:
        columns = zip(*((part.spam, part.scores, part.verdicts) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.spam)

    def __getitem__(self, which: Any) -> Outcomes:
        return Outcomes(self.spam[which], self.scores[which], self.verdicts[which])

    @property
    def wrong(self) -> NDArray[np.bool_]:
        """The mistakes, if `unsure` is forced to choose at a probability of 0.5."""
        chosen = np.where(self.verdicts == "unsure", self.scores > 0, self.verdicts == "spam")
        return chosen != self.spam

    def figures(self) -> dict[str, Any]:
        """Every figure, by its JSON key. One that these messages leave undefined is None."""
        confusion = {
            name: {label: int(np.sum(self.verdicts[among] == label)) for label in VERDICTS}
            for name, among in (("spam", self.spam), ("ham", ~self.spam))
        }
        spam, ham = confusion["spam"], confusion["ham"]
        caught = _percent(spam["spam"], sum(spam.values()))
        return {
            "messages": len(self),
            "accuracy_pct": _percent(np.sum(~self.wrong), len(self)),
            "one_minus_roca_pct": self.one_minus_roca(),
            "one_minus_roca_interval_pct": self.one_minus_roca_interval(),
            "ham_marked_spam_pct": _percent(ham["spam"], sum(ham.values())),
            "spam_caught_pct": caught,
            "unsure_pct": _percent(spam["unsure"] + ham["unsure"], len(self)),
            "precision_pct": _percent(spam["spam"], spam["spam"] + ham["spam"]),
            "recall_pct": caught,
            "calibration_error_pct": self.calibration_error(),
            "confusion": confusion,
        }

    def ranks(self) -> tuple[Floats, Floats]:
        """How many hams and spams hold each rank, from the lowest score up.

        Equal scores share a rank, and so does an unbroken run of one class. That changes no
        pair's order, and leaves a good filter few ranks however many messages there are.
        """
        _, rank = np.unique(self.scores, return_inverse=True)
        ham, spam = np.bincount(rank, ~self.spam), np.bincount(rank, self.spam)
        kind = np.sign(spam) - np.sign(ham)
        starts = np.flatnonzero((kind == 0) | (np.diff(kind, prepend=0) != 0))
        return np.add.reduceat(ham, starts), np.add.reduceat(spam, starts)

    @property
    def has_both_classes(self) -> bool:
        return 0 < self.spam.sum() < len(self)

    def one_minus_roca(self) -> float | None:
        """The percentage of (spam, ham) pairs in the wrong order. A tie counts as half."""
        return _misordered(*self.ranks()) if self.has_both_classes else None

    def one_minus_roca_interval(self) -> list[float] | None:
        """A 95% bootstrap interval: each class is drawn again, with replacement."""
        if not self.has_both_classes:
            return None
        draw, ranks = np.random.default_rng(0).multinomial, self.ranks()
        figures = [
            _misordered(*(draw(int(held.sum()), held / held.sum()) for held in ranks))
            for _ in range(RESAMPLES)
        ]
        return np.percentile(figures, [2.5, 97.5]).tolist()

    def reliability(self) -> tuple[Floats, Floats, Floats]:
        """For each tenth of probability in use: its messages, their mean, their share of spam."""
        probabilities = np.exp(-np.logaddexp(0, -self.scores))
        bins = np.minimum(probabilities * BINS, BINS - 1).astype(int)
        sizes, claimed, found = (
            np.bincount(bins, weights)[np.unique(bins)]
            for weights in (np.ones(len(self)), probabilities, self.spam)
        )
        return sizes, claimed / sizes, found / sizes

    def calibration_error(self) -> float | None:
        """The mean gap between probability and share of spam, in percentage points (ECE)."""
        sizes, claimed, found = self.reliability()
        return _percent(sizes @ np.abs(claimed - found), len(self))

    def worst(self, *, spam: bool, most: int) -> list[int]:
        """Where the mistakes on one class are, the most confident first."""
        mistakes = np.flatnonzero(self.wrong & (self.spam == spam))
        order = np.argsort(-np.abs(self.scores[mistakes]), kind="stable")
        return mistakes[order[:most]].tolist()


def _misordered(ham: NDArray[Any], spam: NDArray[Any]) -> float:
    spam_below = np.cumsum(spam) - spam / 2
    return float(100 * (ham @ spam_below) / (ham.sum() * spam.sum()))


def _percent(part: Any, whole: int) -> float | None:
    return float(100 * part / whole) if whole else None
