"""Checks of the arguments that both estimators take."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_array

from hamsift.errors import InputError
from hamsift.model.classic import Floats


def check_classes(classes: ArrayLike | None, known: NDArray[Any] | None) -> None:
    """The `classes` of a call to `partial_fit`, given those of the calls before it."""
    if known is None and classes is None:
        raise InputError("classes must be passed on the first call to partial_fit")
    if known is not None and classes is not None and not np.array_equal(np.unique(classes), known):
        raise InputError(f"classes={classes!r} differs from the earlier {known!r}")


def membership(y: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.bool_]:
    """A row for each label, which is true in the column of its class."""
    member = y[:, None] == classes
    if np.count_nonzero(member) < len(y):
        unknown = y[~member.any(axis=1)].tolist()[0]
        raise InputError(f"the label {unknown!r} is not among the classes {classes}")
    return member


def checked_weights(sample_weight: ArrayLike, rows: int) -> Floats:
    if np.isscalar(sample_weight):
        sample_weight = np.full(rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has the shape {weights.shape}, but X has {rows} rows")
    if weights.min() < 0 or not weights.any():
        raise InputError("sample_weight must be non-negative, and not all weights zero")
    return weights
