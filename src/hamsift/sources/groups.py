"""Join small partitions, so that each is worth sending to a worker."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from hamsift.errors import InputError
from hamsift.sources.record import PARTITION_BYTES, BadRecord, Partition, Record

OPENING_BYTES = 1024  # opening a file takes about as long as reading that much more of one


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
    try:
        for part in parts:
            group.parts.append(part)
            group.size += part.size + OPENING_BYTES
            if group.size >= PARTITION_BYTES:
                yield group
                group = Group()
    except InputError:
        if group.parts:
            yield group  # what came before the source broke off is still good
        raise
    if group.parts:
        yield group
