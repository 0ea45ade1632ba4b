"""Files → records. The kind of a source is recognised from its content, and it is streamed.

A source that cannot be used at all raises `InputError`. A fault in one of its records gives a
`BadRecord` in that record's place, and the rest follows.
"""

from __future__ import annotations

import os

from hamsift.sources import files
from hamsift.sources.record import BadRecord, Batch, Options, Partition, Record, UnknownLabel
from hamsift.sources.stream import check, is_repeatable, size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

__all__ = [
    "BadRecord",
    "Batch",
    "Partition",
    "Record",
    "UnknownLabel",
    "check",
    "is_repeatable",
    "partitions",
    "records",
    "size",
]


def partitions(path: str | os.PathLike[str], **choices: Any) -> Iterator[Partition]:
    """Split a file, a folder or `-` into parts. The keywords are those of `Options`."""
    path = os.fspath(path)
    options = Options("" if path == "-" or os.path.isabs(path) else os.getcwd(), **choices)
    if path != "-" and os.path.isdir(path):
        from hamsift.sources import folders

        return folders.partitions(path, options)
    return files.partitions(path, options)


def records(path: str | os.PathLike[str], **choices: Any) -> Iterator[Record | BadRecord]:
    for part in partitions(path, **choices):
        yield from part
