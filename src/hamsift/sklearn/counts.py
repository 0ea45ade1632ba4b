"""The classic methods as a scikit-learn estimator over count matrices."""

from __future__ import annotations

from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_is_fitted,
    check_non_negative,
    validate_data,
)

from hamsift.errors import InputError
from hamsift.model.classic import (
    EVERY,
    METHODS,
    Classic,
    Columns,
    Floats,
    log_posterior,
    log_shares,
)
from hamsift.sklearn.checks import check_classes, checked_weights, membership

COLUMNS_A_COUNT = 16  # with fewer, picking out the columns in use saves nothing


class MultinomialNB(ClassifierMixin, BaseEstimator):
    """Multinomial Naive Bayes on dense or sparse counts, for two or more classes.

    Parameters
    ----------
    method : {"textbook", "presence", "floor"}, default="textbook"
        `textbook` gives scikit-learn's probabilities. `presence` scores each of a row's words
        once. `floor` replaces a zero count with 1e-8 instead of adding `alpha`.
    alpha : float, default=1.0
        What is added to every count. It must be above 0.
    fit_prior : bool, default=True
        Whether to learn the classes' priors, or take them as equal.
    class_prior : array-like of shape (n_classes,), default=None
        Priors to use instead.

    Attributes
    ----------
    classes_, class_count_, class_log_prior_, feature_count_, feature_log_prob_, n_features_in_
        As in `sklearn.naive_bayes.MultinomialNB`.
    """

    def __init__(
        self,
        method: str = "textbook",
        *,
        alpha: float = 1.0,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
    ) -> None:
        self.method = method
        self.alpha = alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        # As for scikit-learn's own: its checks draw Gaussian blobs, which are not counts.
        tags.classifier_tags.poor_score = True
        return tags

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Count the rows of `X` under the labels `y`, from nothing."""
        X, y = validate_data(self, X, y, accept_sparse="csr")
        self._start(y)
        return self._count(X, y, sample_weight)

    def partial_fit(
        self,
        X: Any,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Count more rows. The first call must name all the `classes`."""
        first = not hasattr(self, "classes_")
        X, y = validate_data(self, X, y, accept_sparse="csr", reset=first)
        check_classes(classes, None if first else self.classes_)
        if first:
            self._start(classes)
        return self._count(X, y, sample_weight)

    def _start(self, labels: Any) -> None:
        if self.method not in METHODS:
            raise InputError(
                f"method must be one of {', '.join(METHODS)}, not {self.method!r} "
                "(for the weighted method, give the messages themselves to SpamClassifier)"
            )
        if not (isinstance(self.alpha, Real) and 0 < self.alpha < np.inf):
            raise InputError(f"alpha must be a number above 0, not {self.alpha!r}")
        classes = np.unique(labels)
        check_classification_targets(classes)
        if self.class_prior is not None and np.shape(self.class_prior) != classes.shape:
            raise InputError(f"class_prior needs one number for each of {len(classes)} classes")
        self.classes_: NDArray[Any] = classes
        self._model: Classic = Classic(self.method, len(classes), self.n_features_in_, self.alpha)

    def _count(self, X: Any, y: Any, sample_weight: ArrayLike | None) -> Self:
        check_non_negative(X, "MultinomialNB (input X)")
        weights = membership(y, self.classes_).astype(float)
        if sample_weight is not None:
            weights *= checked_weights(sample_weight, len(y))[:, None]
        rows, columns = _narrowed(X)
        self._model.count(rows, weights, columns)
        return self

    @property
    def class_count_(self) -> Floats:
        return self._fitted().messages

    @property
    def feature_count_(self) -> Floats:
        return self._fitted().counts

    @property
    def feature_log_prob_(self) -> Floats:
        return self._fitted().smooth()

    @property
    def class_log_prior_(self) -> Floats:
        messages = self.class_count_
        if self.class_prior is not None:
            return log_shares(np.asarray(self.class_prior, dtype=float))
        return log_shares(messages if self.fit_prior else np.ones_like(messages))

    def _fitted(self) -> Classic:
        check_is_fitted(self, "classes_")
        return self._model

    def _score(self, X: Any, *, relative: bool) -> Floats:
        model = self._fitted()
        rows, columns = _narrowed(validate_data(self, X, accept_sparse="csr", reset=False))
        return model.score(rows, self.class_log_prior_, columns, relative=relative)

    def predict_joint_log_proba(self, X: Any) -> Floats:
        """log P(class, row), with a column for each of `classes_`."""
        return self._score(X, relative=False)

    def predict_log_proba(self, X: Any) -> Floats:
        """log P(class | row), with a column for each of `classes_`."""
        return log_posterior(self._score(X, relative=True))

    def predict_proba(self, X: Any) -> Floats:
        """P(class | row), with a column for each of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row."""
        best = self._fitted().choose(self._score(X, relative=True))
        return self.classes_[best]


def _narrowed(X: Any) -> tuple[Any, Columns]:
    """A few sparse rows as the columns that they use, so that the others cost nothing."""
    if not sparse.issparse(X) or X.nnz * COLUMNS_A_COUNT > X.shape[1]:
        return X, EVERY
    columns, indices = np.unique(X.indices, return_inverse=True)
    # The copy keeps SciPy, which sorts rows in place, away from the caller's data.
    shape = X.shape[0], len(columns)
    return sparse.csr_array((X.data, indices, X.indptr), shape=shape, copy=True), columns
