"""The three classic methods of multinomial Naive Bayes, in three steps: count, smooth, score.

`rows` is a matrix of counts, dense or SciPy's, with a row for each message. It may hold only some
of the vocabulary's `columns`, so that a short message costs no more than its own words.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

METHODS = ("textbook", "presence", "floor")
FLOOR = 1e-8
EVERY = slice(None)

Floats = NDArray[np.float64]
Columns = slice | NDArray[np.intp]


class Classic:
    """How often each word occurred in each class. Every row counts, repeats too."""

    def __init__(self, method: str, classes: int, words: int, alpha: float = 1.0) -> None:
        self.method = method
        self.alpha = alpha
        self.words = words
        self.messages = np.zeros(classes)
        self.totals = np.zeros(classes)
        self._counts = np.zeros((classes, words))
        self._smoothed: Floats | None = None

    @property
    def counts(self) -> Floats:
        return self._counts[:, : self.words]

    def widen(self, words: int) -> None:
        """Let the vocabulary grow to this size, at an amortised cost."""
        if words > self._counts.shape[1]:
            self._counts = np.pad(self._counts, ((0, 0), (0, words)))
        self.words, self._smoothed = words, None

    def count(self, rows: Any, weights: Floats, columns: Columns = EVERY) -> None:
        """counts[class, word] += Σ weights[row, class] · rows[row, word]

        A row's weight is 0 in every class but its own. No column may be named twice.
        """
        added = (rows.T @ weights).T
        self.counts[:, columns] += added
        self.totals += added.sum(axis=1)
        self.messages += weights.sum(axis=0)
        self._smoothed = None

    def smooth(self, columns: Columns = EVERY) -> Floats:
        """log P(word | class) = log((count + alpha) / (total + alpha · words))

        `floor` adds nothing to a count, but raises a zero to `FLOOR`.
        """
        if columns is EVERY and self._smoothed is not None:
            return self._smoothed
        counts = self.counts[:, columns]
        if self.method == "floor":
            counts, totals = np.maximum(counts, FLOOR), np.maximum(self.totals, FLOOR * self.words)
        else:
            counts, totals = counts + self.alpha, self.totals + self.alpha * self.words
        smoothed = np.log(counts / totals[:, None])
        if columns is EVERY:
            self._smoothed = smoothed
        return smoothed

    def score(
        self, rows: Any, log_prior: Floats, columns: Columns = EVERY, *, relative: bool = False
    ) -> Floats:
        """log P(class, message) = log P(class) + Σ rows[row, word] · log P(word | class)

        `presence` takes each of a message's words once. If `relative`, the first class's sum is
        taken from every score: the posterior is the same, for half the work with two classes.
        """
        smoothed = self.smooth(columns)
        if self.method == "presence":
            rows = rows > 0
        if relative:
            return np.insert(rows @ (smoothed[1:] - smoothed[0]).T, 0, 0, axis=1) + log_prior
        return rows @ smoothed.T + log_prior

    def choose(self, scores: Floats) -> NDArray[np.intp]:
        """Each row's best class. A tie goes to the first, but with `presence` to the last: spam."""
        if self.method == "presence":
            return scores.shape[1] - 1 - scores[:, ::-1].argmax(axis=1)
        return scores.argmax(axis=1)


def log_shares(amounts: Floats) -> Floats:
    """log(amount / Σ amounts): the priors, given the messages of each class."""
    with np.errstate(divide="ignore"):
        return np.log(amounts / amounts.sum())


def log_posterior(scores: Floats) -> Floats:
    """log P(class | message) = score - log Σ exp(scores), shifted so that nothing underflows."""
    shifted = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
