"""A Naive Bayes spam filter that explains every verdict."""

from hamsift.errors import HamsiftError, InputError, LimitError, ModelError
from hamsift.verdict import Evidence, Explanation, Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamsift.filter import Filter

__all__ = [
    "Evidence",
    "Explanation",
    "Filter",
    "HamsiftError",
    "InputError",
    "LimitError",
    "ModelError",
    "Verdict",
]


def __getattr__(name: str) -> object:
    # On demand, so that `hamsift filter` can pass mail on even from a broken installation.
    if name == "Filter":
        from hamsift.filter import Filter

        return Filter
    if name == "__version__":
        from importlib.metadata import version

        return version("hamsift")
    raise AttributeError(f"module 'hamsift' has no attribute {name!r}")
