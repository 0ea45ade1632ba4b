"""The filter itself as a scikit-learn estimator over raw texts and mail."""

from __future__ import annotations

import email.message
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from hamsift import settings
from hamsift.errors import InputError
from hamsift.filter import make_lesson
from hamsift.scorer import Scorer
from hamsift.sources.labels import SPELLINGS, WORDS, spelling
from hamsift.verdict import Explanation

Message = str | bytes | email.message.Message


class SpamClassifier(ClassifierMixin, BaseEstimator):
    """hamsift's `weighted` method. `X` holds texts (`str`) or mail (`bytes`, `email` messages).

    Parameters
    ----------
    false_positive_rate : float, default=0.002
        The share of good mail that `verdicts` may call spam.
    spam_label : default=None
        The label that means spam. It is needed only for `verdicts` and `explain`, and only if
        the labels do not say so themselves as "spam", 1 and True do.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels, sorted.
    scorer_ : hamsift.scorer.Scorer
        The model.
    """

    def __init__(
        self,
        *,
        false_positive_rate: float = settings.FALSE_POSITIVE_RATE,
        spam_label: object = None,
    ) -> None:
        self.false_positive_rate = false_positive_rate
        self.spam_label = spam_label

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Iterable[Message], y: ArrayLike) -> Self:
        """Learn the messages `X`, whose labels `y` are of exactly two kinds, from nothing."""
        messages, labels = _messages(X), column_or_1d(y, warn=True)
        check_consistent_length(messages, labels)
        check_classification_targets(labels)
        classes, indices = np.unique(labels, return_inverse=True)
        if len(classes) != 2:
            raise InputError(f"y must hold two classes, spam and ham, not {classes.tolist()[:5]}")
        spam = self._spam_among(classes.tolist())
        names = ("spam", "ham") if spam == 0 else ("ham", "spam")
        rate = settings.false_positive_rate(self.false_positive_rate)
        lessons = map(make_lesson, messages, [names[index] for index in indices.tolist()])
        self.scorer_ = Scorer.fitted(lessons, rate)
        self.classes_, self._spam = classes, spam
        return self

    def _spam_among(self, classes: list[Any]) -> int | None:
        if self.spam_label is None:
            return _self_evident_spam(classes)
        if self.spam_label not in classes:
            raise InputError(f"spam_label={self.spam_label!r} is not one of {classes}")
        return classes.index(self.spam_label)

    def decision_function(self, X: Iterable[Message]) -> NDArray[np.float64]:
        """Each message's log-odds of `classes_[1]`."""
        classify = self._fitted().classify
        scores = np.array([classify(message).score for message in _messages(X)])
        return -scores if self._spam == 0 else scores

    def predict_proba(self, X: Iterable[Message]) -> NDArray[np.float64]:
        """Calibrated probabilities, with a column for each of `classes_`."""
        return expit(np.outer(self.decision_function(X), (-1, 1)))

    def predict(self, X: Iterable[Message]) -> NDArray[Any]:
        """The likelier label of each message. To decide where mail goes, use `verdicts`."""
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(int)]

    def verdicts(self, X: Iterable[Message]) -> NDArray[np.str_]:
        """For each message "spam", "ham" or "unsure", by cuts that spare good mail."""
        classify = self._knowing_spam().classify
        return np.array([classify(message).label for message in _messages(X)], dtype=str)

    def explain(self, message: Message) -> Explanation:
        """One message's verdict, and what each of its tokens adds towards spam."""
        return self._knowing_spam().explain(message)

    def _fitted(self) -> Scorer:
        check_is_fitted(self, "scorer_")
        return self.scorer_

    def _knowing_spam(self) -> Scorer:
        scorer = self._fitted()
        if self._spam is None:
            raise InputError(f"which of {self.classes_.tolist()} is spam? Fit with spam_label set")
        return scorer


def _self_evident_spam(classes: list[Any]) -> int | None:
    """Which of two labels is spam, if their spelling tells. Beside a 2, a 1 does not."""
    meanings = [SPELLINGS.get(spelling(label), "ham" if label == -1 else None) for label in classes]
    words = [WORDS.get(spelling(label)) for label in classes]
    if set(meanings) == {"spam", "ham"}:
        return meanings.index("spam")
    return words.index("spam") if words.count("spam") == 1 else None


def _messages(X: Any) -> list[Message]:
    if isinstance(X, Message):
        raise InputError("X must be a list of messages, not one message")
    if hasattr(X, "shape"):
        if X.shape[1:] not in ((), (1,)):
            raise InputError(f"X must be one column of texts or mail, not of shape {X.shape}")
        X = np.asarray(X, dtype=object).ravel()
    messages = list(X)
    for row, message in enumerate(messages):
        if not isinstance(message, Message):
            raise InputError(f"row {row} of X is {message!r:.40}, not a text or a mail")
        if isinstance(message, np.generic):
            messages[row] = message.item()
    return messages
