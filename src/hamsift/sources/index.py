"""Read an index, as the TREC corpora have: a line `spam PATH` or `ham PATH` for each message."""

from __future__ import annotations

import os
import stat
from codecs import BOM_UTF8
from collections.abc import Iterator

from hamsift.errors import InputError
from hamsift.sources import labels, single, spans
from hamsift.sources.groups import grouped
from hamsift.sources.record import BadRecord, Batch, Options, Partition, Record
from hamsift.sources.splitter import line_starts
from hamsift.sources.stream import Stream


def partitions(stream: Stream, options: Options) -> Iterator[Partition]:
    folder = os.path.dirname(stream.name)
    return grouped(
        _entry(line, folder, options)
        for span in spans.partitions(stream, line_starts, _read_line, options)
        for line in span
    )


def _read_line(source: str, data: bytes, start: int, end: int, options: Options) -> Record | None:
    line = os.fsdecode(data[start:end].removeprefix(BOM_UTF8)).strip()
    return Record(source, line) if line and not line.startswith("#") else None


def _entry(line: Record | BadRecord, folder: str, options: Options) -> Partition:
    if isinstance(line, BadRecord):
        return Batch([line])
    try:
        return _file(str(line.content), folder, options)
    except InputError as error:
        return Batch([BadRecord(line.source, str(error))])


def _file(line: str, folder: str, options: Options) -> Partition:
    fields = line.split(None, 1)
    if len(fields) < 2 or "\0" in line:
        raise InputError("not a line of the form 'spam PATH' or 'ham PATH'")
    label = labels.parse(fields[0]) if options.labels else None
    path = os.path.join(folder or os.curdir, fields[1].replace("\\", "/"))
    try:
        status = os.stat(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path}: not a file")
    return single.MessageFile(path, options.cwd, status.st_size, label)
