"""An empty model of each method, behind one interface."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from hamsift.evaluation.examples import WEIGHTED, Example
from hamsift.filter import Filter
from hamsift.model.classic import Classic, Floats, log_shares
from hamsift.store.lesson import Lesson
from hamsift.verdict import Verdict


class Model(Protocol):
    def learn(self, examples: Sequence[Example]) -> None: ...

    def judge(self, example: Example) -> Verdict: ...

    def evidence(self, examples: Sequence[Example]) -> dict[str, float]:
        """How far the model takes each word of these messages to point to spam."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Method:
    """What is being measured. It pickles, so that a worker can build the model."""

    name: str = WEIGHTED
    false_positive_rate: float | None = None
    # The shares of the ham and of the spam that are taught with the other label.
    wrong_labels: tuple[float, float] = (0, 0)

    def model(self) -> Model:
        if self.name == WEIGHTED:
            return WeightedModel(self.false_positive_rate)
        return ClassicModel(self.name)

    def teacher(self) -> Callable[[Sequence[Example]], list[Example]]:
        """Gives examples the labels that they are taught with, alike on every run."""
        draw = random.Random(0).random
        return lambda examples: [
            it._replace(spam=not it.spam) if draw() < self.wrong_labels[it.spam] else it
            for it in examples
        ]


class WeightedModel:
    """The product itself."""

    def __init__(self, false_positive_rate: float | None) -> None:
        self._filter = Filter(":memory:", false_positive_rate=false_positive_rate)

    def learn(self, examples: Sequence[Example]) -> None:
        self._filter.learn_lessons(Lesson(it.identity, it.spam, it.tokens) for it in examples)

    def judge(self, example: Example) -> Verdict:
        return self._filter.judge(example.tokens)

    def evidence(self, examples: Sequence[Example]) -> dict[str, float]:
        found = self._filter.scorer().token_evidence(example.opening for example in examples)
        return {token: odds for (field, token), odds in found.items() if field.startswith("body")}

    def close(self) -> None:
        self._filter.close()


class ClassicModel:
    """A classic method whose vocabulary is the words learned so far. Class 0 is ham, 1 is spam."""

    def __init__(self, method: str) -> None:
        self._classic = Classic(method, classes=2, words=0)
        self._columns: dict[str, int] = {}

    def learn(self, examples: Sequence[Example]) -> None:
        for example in examples:
            for word in example.tokens:
                self._columns.setdefault(word, len(self._columns))
            self._classic.widen(len(self._columns))
            row, columns = self._row(example.tokens)
            self._classic.count(row, np.array([[not example.spam, example.spam]], float), columns)

    def judge(self, example: Example) -> Verdict:
        scores = np.zeros((1, 2))  # one class alone tells nothing about the other
        if self._classic.messages.all():
            row, columns = self._row(example.tokens)
            scores = self._classic.score(row, log_shares(self._classic.messages), columns)
        label = "spam" if self._classic.choose(scores)[0] else "ham"
        return Verdict(label, float(scores[0, 1] - scores[0, 0]))

    def evidence(self, examples: Sequence[Example]) -> dict[str, float]:
        ham, spam = self._classic.smooth()
        return dict(zip(self._columns, (spam - ham).tolist(), strict=True))

    def close(self) -> None:
        pass

    def _row(self, counts: dict[str, int]) -> tuple[Floats, NDArray[np.intp]]:
        """A matrix of one row, and its columns. Words that were never learned are ignored."""
        known = [word for word in counts if word in self._columns]
        columns = np.array([self._columns[word] for word in known], dtype=np.intp)
        return np.array([[counts[word] for word in known]], dtype=float), columns
