"""Files → records. The kind of a source is recognised from its content, and it is streamed.

A source that cannot be used at all raises `InputError`. A fault in one of its records gives a
`BadRecord` in that record's place, and the rest follows.
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from hamsift.errors import InputError
from hamsift.sources import files, single
from hamsift.sources.record import (
    PARTITION_BYTES,
    BadRecord,
    Batch,
    Options,
    Partition,
    Record,
    Skipped,
    UnknownLabel,
)
from hamsift.sources.stream import Stream, check, is_repeatable, size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = [
    "BadRecord",
    "Batch",
    "Partition",
    "Record",
    "Skipped",
    "UnknownLabel",
    "check",
    "is_repeatable",
    "partitions",
    "records",
    "records_of",
    "size",
]


def partitions(path: str | os.PathLike[str], **choices: Any) -> Iterator[Partition]:
    """Split a file, a folder or `-` into parts. The keywords are those of `Options`."""
    path = os.fspath(path)
    options = Options("" if path == "-" or os.path.isabs(path) else os.getcwd(), **choices)
    if path != "-" and os.path.isdir(path):
        from hamsift.sources import folders

        return folders.partitions(path, options)
    return files.partitions(Stream(path, options.cwd), options)


def records(path: str | os.PathLike[str], **choices: Any) -> Iterator[Record | BadRecord]:
    for part in partitions(path, **choices):
        yield from part


def records_of(data: bytes, name: str) -> Iterator[Record | BadRecord]:
    """The records of an uploaded file, without their labels. No other file is ever opened.

    Nothing is raised: a file that cannot be used gives one `BadRecord`.
    """
    blocks = (data[at : at + PARTITION_BYTES] for at in range(0, len(data), PARTITION_BYTES))
    try:
        for part in files.partitions(Stream(name, blocks=blocks), Options("", labels=False)):
            yield from part
    except InputError as error:
        yield single.unreadable(name, error)
