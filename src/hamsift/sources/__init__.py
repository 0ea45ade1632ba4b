"""Files → records. The kind of a source is recognised from its content, and it is streamed.

A source that cannot be used at all raises `InputError`. A fault in one of its records gives a
`BadRecord` in that record's place, and the rest follows.
"""

from __future__ import annotations

import os

from hamsift.sources import files
from hamsift.sources.record import BadRecord, Batch, Options, Partition, Record
from hamsift.sources.stream import check, is_repeatable, size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

__all__ = [
    "BadRecord",
    "Batch",
    "Partition",
    "Record",
    "check",
    "is_repeatable",
    "partitions",
    "records",
    "size",
]


def partitions(
    path: str | os.PathLike[str],
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    labels: bool = True,
) -> Iterator[Partition]:
    """Split a file, a folder or `-` into parts. With `labels=False`, its labels go unread."""
    path = os.fspath(path)
    cwd = "" if path == "-" or os.path.isabs(path) else os.getcwd()
    options = Options(cwd, text_column, label_column, labels)
    if path != "-" and os.path.isdir(path):
        from hamsift.sources import folders

        return folders.partitions(path, options)
    return files.partitions(path, options)


def records(
    path: str | os.PathLike[str],
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    labels: bool = True,
) -> Iterator[Record | BadRecord]:
    for part in partitions(path, text_column=text_column, label_column=label_column, labels=labels):
        yield from part
