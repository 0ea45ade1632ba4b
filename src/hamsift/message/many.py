"""Take many messages at once: from a list, an array, a series or a data frame."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from hamsift.errors import InputError
from hamsift.message.content import WordCounts

TYPE_CHECKING = False  # `hamsift filter` imports this module, and `typing` would slow its start
if TYPE_CHECKING:
    from typing import Any

    from hamsift.message import Content

BODIES = ("text", "html")
_KINDS = (str, bytes, bytearray, memoryview, WordCounts, Mapping)


def messages(given: Iterable[Any], name: str = "the messages") -> Iterator[Content]:
    """A data frame's rows are records, but a frame of one column holds bare texts or mails."""
    if is_message(given):
        raise InputError("this takes a list of messages, not one message")
    for row, content in enumerate(_rows(given)):
        if not is_message(content):
            raise _no_message(given, name, row, content)
        yield content


def pairs(given: Iterable[Any]) -> Iterator[tuple[Content, Any]]:
    if is_message(given) or _is_frame(given):
        raise InputError("this takes (message, label) pairs, such as zip(messages, labels)")
    for row, pair in enumerate(given):
        try:
            content, label = pair
        except (TypeError, ValueError):
            raise InputError(f"row {row} is not a (message, label) pair") from None
        if not is_message(content):
            raise _no_message(given, "the pairs", row, content)
        yield content, label


def is_message(value: object) -> bool:
    return isinstance(value, _KINDS) or hasattr(type(value), "raw_items")


def _is_frame(value: object) -> bool:
    return hasattr(type(value), "columns") and hasattr(value, "dtypes")


def _no_message(given: Any, name: str, row: int, value: object) -> InputError:
    index = given.index[row] if hasattr(given, "iloc") else row
    place = f"row {row} of {name}" + (f" (index {index})" if str(index) != str(row) else "")
    return InputError(f"{place} has {value!r:.40}, not a text, a mail or a record")


def _rows(given: Any) -> Iterable[Any]:
    if _is_frame(given):
        return _rows_of_frame(given)
    shape = getattr(given, "shape", ())
    if shape[1:] not in ((), (1,)):
        raise InputError(f"an array must be one column of messages, not of shape {shape}")
    # NumPy's own strings become Python's, which the compiled code wants.
    values = given.tolist() if hasattr(given, "tolist") else given
    return (row[0] for row in values) if len(shape) == 2 else values


def _rows_of_frame(frame: Any) -> Iterator[object]:
    names = list(frame.columns)
    keys = [str(name).strip().lower() for name in names]
    if len(names) == 1 and keys != ["html"]:
        yield from _rows(frame[names[0]])
        return
    bodies = [column for column, key in enumerate(keys) if key in BODIES]
    if not bodies or len(set(keys)) < len(keys):
        raise InputError(
            f"the data frame has the columns {names[:20]}, and needs one called 'text' or 'html' "
            "and no name twice: rename the messages' column, or give it alone"
        )
    for cells in zip(*(_rows(frame[name]) for name in names), strict=True):
        # A row with no body is given as its missing cell, to be reported.
        has_body = any(isinstance(cells[column], str | bytes) for column in bodies)
        yield dict(zip(keys, cells, strict=True)) if has_body else cells[bodies[0]]
