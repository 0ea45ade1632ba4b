"""Work on whole sources: what is done with one partition, and a map that does it to all.

The functions touch no store, and they and their results pickle, so any ordered map can run them.
"""

from __future__ import annotations

import os
from itertools import chain

from hamsift.engine.lessons import make_lesson
from hamsift.errors import InputError
from hamsift.sources import BadRecord, Partition, Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import TypeVar

    from hamsift.scorer import Content
    from hamsift.store.lesson import Lesson
    from hamsift.verdict import Verdict

    Result = TypeVar("Result")

LARGE_BYTES = 512 * 1024  # below this, forking costs more than it saves, even on short texts
NO_LABEL = "no label: give unlabelled messages after --spam or --ham"


def each(
    function: Callable[[Record], Result], partition: Partition
) -> tuple[list[Result], list[BadRecord]]:
    """Apply a function to a partition's records, and set apart those that cannot be used."""
    results, faults = [], []
    for record in partition:
        if isinstance(record, BadRecord):
            faults.append(record)
            continue
        try:
            results.append(function(record))
        except InputError as error:
            faults.append(BadRecord(record.source, str(error)))
    return results, faults


def classify(
    judge: Callable[[Content], Verdict],
    present: Callable[[Record, Verdict], Result],
    partition: Partition,
) -> tuple[list[Result], list[BadRecord]]:
    """Judge each record. `present` makes of the two whatever is to be sent back."""
    return each(lambda record: present(record, judge(record.content)), partition)


def lesson(record: Record, former: bool = True) -> Lesson | None:
    """None where the record is not to be taught."""
    label = label_to_teach(record)
    return make_lesson(record.content, label, former) if label else None


def label_to_teach(record: Record) -> str | None:
    """None for a record that is not to be taught. Any other must have a label."""
    if not record.taught:
        return None
    if not record.label:
        raise InputError(NO_LABEL)
    return record.label


class Labelled(Partition):
    """Records that the user calls spam or ham. One that its source calls the other is left out."""

    def __init__(self, partition: Partition, label: str) -> None:
        self.partition = partition
        self.label = label
        self.size = partition.size

    def __iter__(self) -> Iterator[Record | BadRecord]:
        for record in self.partition:
            if isinstance(record, Record):
                taught = record.taught and record.label in (None, self.label)
                label, role = (self.label, None) if taught else (None, record.role or record.label)
                yield Record(record.source, record.content, label, taught, role, record.user)
            else:
                yield record


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    function: Callable[[Partition], Result],
    partitions: Iterable[Partition],
    jobs: int | None = None,
) -> Iterator[Result]:
    """Like `map`, in `jobs` processes: by default all cores, if there is enough to do."""
    remaining = iter(partitions)
    count = jobs or usable_cores()
    first: list[Partition] = []
    size = 0
    for partition in remaining if count > 1 else ():
        first.append(partition)
        size += partition.size
        if len(first) > 1 and (jobs or size >= LARGE_BYTES):
            from hamsift.bulk.processes import forked_map

            return forked_map(function, chain(first, remaining), count)
    return map(function, chain(first, remaining))
