"""Partitions that are small files, which a worker opens by itself."""

from __future__ import annotations

from collections.abc import Iterator

from hamsift.errors import InputError
from hamsift.sources import files
from hamsift.sources.record import BadRecord, Options, Partition, Record
from hamsift.sources.stream import Stream


class MessageFile(Partition):
    """A file that holds one message, whatever it looks like."""

    def __init__(
        self, path: str, cwd: str, size: int, label: str | None = None, *, mail: bool = False
    ) -> None:
        self.path = path
        self.cwd = cwd
        self.size = size
        self.label = label
        self.mail = mail

    def __iter__(self) -> Iterator[Record | BadRecord]:
        try:
            with Stream(self.path, self.cwd) as stream:
                record = files.one_message(stream, mail=self.mail)
        except InputError as error:
            record = files.unreadable(self.path, error)
        if isinstance(record, Record):
            record.label = self.label
        yield record


class SmallFile(Partition):
    """An mbox or a message that is not worth splitting."""

    def __init__(self, path: str, size: int, options: Options) -> None:
        self.path = path
        self.size = size
        self.options = options

    def __iter__(self) -> Iterator[Record | BadRecord]:
        for part in files.in_tree(Stream(self.path, self.options.cwd), self.options):
            yield from part
