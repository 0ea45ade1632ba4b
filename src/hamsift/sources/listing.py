"""Partitions that are lists of files, which a worker opens by itself."""

from __future__ import annotations

from hamsift.errors import InputError
from hamsift.sources import files
from hamsift.sources.record import PARTITION_BYTES, BadRecord, Partition, Record
from hamsift.sources.stream import Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

OPENING_BYTES = 1024  # opening a file takes about as long as reading that much more of one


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
            record = unreadable(self.path, error)
        if isinstance(record, Record):
            record.label = self.label
        yield record


class Group(Partition):
    """Small partitions, one after another."""

    def __init__(self) -> None:
        self.parts: list[Partition] = []
        self.size = 0

    def __iter__(self) -> Iterator[Record | BadRecord]:
        for part in self.parts:
            yield from part


def grouped(parts: Iterable[Partition]) -> Iterator[Partition]:
    group = Group()
    for part in parts:
        group.parts.append(part)
        group.size += part.size + OPENING_BYTES
        if group.size >= PARTITION_BYTES:
            yield group
            group = Group()
    if group.parts:
        yield group


def unreadable(path: str, error: InputError) -> BadRecord:
    return BadRecord(path, str(error).removeprefix(f"{path}: "))
