"""The filter itself as a scikit-learn estimator over raw texts, mail and records."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from hamsift import settings
from hamsift.engine.lessons import make_lessons
from hamsift.errors import InputError
from hamsift.message import many
from hamsift.message.records import is_missing
from hamsift.scorer import Scorer
from hamsift.sklearn.checks import check_classes, checked_weights, membership
from hamsift.sklearn.lessons import Lessons
from hamsift.sources.labels import SPELLINGS, WORDS, spelling
from hamsift.store.lesson import LABELS
from hamsift.verdict import Explanation

if TYPE_CHECKING:
    from hamsift.message import Content

Messages = Iterable[Any]  # a list, an array, a series or a data frame


class SpamClassifier(ClassifierMixin, BaseEstimator):
    """hamsift's `weighted` method.

    `X` holds texts (`str`), mail (`bytes`, `email` messages) or records (mappings). It may also be
    a data frame of records, with a column `text` or `html`.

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

    def fit(self, X: Messages, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the messages `X`, whose labels `y` are of exactly two kinds, from nothing."""
        labels = _labels(y)
        return self._learn(X, labels, sample_weight, np.unique(labels))

    def partial_fit(
        self,
        X: Messages,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn more messages. The first call must name both `classes`."""
        known = getattr(self, "classes_", None)
        check_classes(classes, known)
        first = np.unique(np.asarray(classes)) if known is None else None
        return self._learn(X, _labels(y), sample_weight, first)

    def _learn(
        self, X: Messages, y: NDArray[Any], weights: ArrayLike | None, first: NDArray[Any] | None
    ) -> Self:
        """Start afresh with the classes in `first`, if any. After an error, nothing has changed."""
        messages = _messages(X)
        check_consistent_length(messages, y)
        classes = self.classes_ if first is None else first
        if len(classes) != 2:
            raise InputError(
                f"y must hold two classes, spam and ham, not {classes.tolist()[:5]} "
                "(for more, wrap this in scikit-learn's OneVsRestClassifier, as the manual shows)"
            )
        spam = self._spam_among(classes.tolist())
        is_spam = membership(y, classes)[:, 1 if spam is None else spam].tolist()
        importance = (
            [1.0] * len(y) if weights is None else checked_weights(weights, len(y)).tolist()
        )
        pairs = zip(messages, [LABELS[it] for it in is_spam], strict=True)
        lessons = [*make_lessons(pairs, former=False)]
        if first is not None:
            self._lessons = Lessons(settings.false_positive_rate(self.false_positive_rate))
        self._lessons.teach(zip(lessons, importance, strict=True))
        self.classes_: NDArray[Any] = classes
        self.scorer_, self._spam = self._lessons.scorer, spam
        return self

    def _spam_among(self, classes: list[Any]) -> int | None:
        if self.spam_label is None:
            return _self_evident_spam(classes)
        if self.spam_label not in classes:
            raise InputError(f"spam_label={self.spam_label!r} is not one of {classes}")
        return classes.index(self.spam_label)

    def decision_function(self, X: Messages) -> NDArray[np.float64]:
        """Each message's log-odds of `classes_[1]`."""
        classify = self._fitted().classify
        scores = np.array([classify(message).score for message in _messages(X)])
        return -scores if self._spam == 0 else scores

    def predict_proba(self, X: Messages) -> NDArray[np.float64]:
        """Calibrated probabilities, with a column for each of `classes_`."""
        return expit(np.outer(self.decision_function(X), (-1, 1)))

    def predict(self, X: Messages) -> NDArray[Any]:
        """The likelier label of each message. To decide where mail goes, use `verdicts`."""
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(int)]

    def verdicts(self, X: Messages) -> NDArray[np.str_]:
        """For each message "spam", "ham" or "unsure", by cuts that spare good mail."""
        classify = self._knowing_spam().classify
        return np.array([classify(message).label for message in _messages(X)], dtype=str)

    def explain(self, message: Content) -> Explanation:
        """One message's verdict, and what each of its tokens adds towards spam."""
        return self._knowing_spam().explain(message)

    def _fitted(self) -> Scorer:
        if not hasattr(self, "scorer_"):
            check_is_fitted(self, "scorer_")  # which takes as long as a short text's verdict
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


def _messages(X: Messages) -> list[Content]:
    return list(many.messages(X, "X"))


def _labels(y: ArrayLike) -> NDArray[Any]:
    labels = column_or_1d(y, warn=True)
    can_be_missing = labels.dtype.kind in "fO"  # floats and objects
    for row, label in enumerate(labels.tolist() if can_be_missing else ()):
        if is_missing(label):
            raise InputError(f"row {row} of y has {label!r}, not a label")
    check_classification_targets(labels)
    return labels
