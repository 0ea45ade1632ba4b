"""Where each setting comes from: the caller, else the environment, else its default."""

from __future__ import annotations

import os

from hamsift.errors import InputError

FALSE_POSITIVE_RATE = 0.002


def model(given: str | os.PathLike[str] | None) -> tuple[str, bool]:
    """The model's location, and whether it is the default model."""
    if given == "":
        raise InputError("the model's path is empty")
    if named := given or os.environ.get("HAMSIFT_MODEL"):
        return os.fspath(named), False
    import platformdirs

    return os.path.join(platformdirs.user_data_dir("hamsift"), "model.db"), True


def share(text: str) -> float:
    """Read 0.5 or 50%. What is no number gives NaN, which lies in no range."""
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return float("nan")


def false_positive_rate(given: float | str | None) -> float:
    """The share of good mail that may be marked spam, given as `0.002` or `0.2%`."""
    if given is None:
        given = os.environ.get("HAMSIFT_FALSE_POSITIVE_RATE") or FALSE_POSITIVE_RATE
    text = str(given).strip()
    rate = share(text)
    if not 0 < rate <= 0.05:
        raise InputError(
            f"the false-positive rate must be above 0 and at most 5%, "
            f"written like 0.002 or 0.2%, not {text!r}"
        )
    return rate
