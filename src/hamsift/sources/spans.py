"""Cut a stream of messages or lines into spans of whole records, in bounded memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice

from hamsift import limits
from hamsift.errors import InputError
from hamsift.sources.record import (
    PARTITION_BYTES,
    BadRecord,
    Batch,
    Options,
    Partition,
    Record,
    oversized,
)
from hamsift.sources.splitter import LOOKAHEAD
from hamsift.sources.stream import Stream

# (data, start, stop) → the offsets in that range at which a record begins
Splitter = Callable[[bytes, int, int], list[int]]
# (source, data, start, end, options) → the record there, or None if it is to be passed over
Reader = Callable[[str, bytes, int, int, Options], Record | BadRecord | None]


class Span(Partition):
    """Consecutive records. A span of a plain file is pickled without its bytes."""

    def __init__(self, stream: Stream, read: Reader, options: Options) -> None:
        self.name = stream.name
        self.file = stream.file
        self.read = read
        self.options = options
        self.data: bytes | None = None
        self.offset = 0  # of `data` in the stream
        self.bounds = [0]  # of the records in `data`
        self.number = 1  # of the first record, or 0 for one that is named after its file

    def holding(self, data: bytes, offset: int, bounds: list[int], number: int) -> Span:
        span = object.__new__(Span)
        vars(span).update(vars(self), data=data, offset=offset, bounds=bounds, number=number)
        span.size = bounds[-1] - bounds[0]
        return span

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"data": None} if self.file else vars(self)

    def __iter__(self) -> Iterator[Record | BadRecord]:
        data, start = self.data or self._load(), self.bounds[0]
        name, read, options = self.name, self.read, self.options
        longest = limits.MESSAGE_BYTES + LOOKAHEAD
        for number, end in enumerate(self.bounds[1:], self.number):
            source = f"{name}:{number}" if number else name
            if end - start > longest:
                yield oversized(source)
            elif record := read(source, data, start, end, options):
                yield record
            start = end

    def _load(self) -> bytes:
        with open(self.file or "", "rb") as file:
            file.seek(self.offset)
            data = file.read(self.bounds[-1])
        if len(data) < self.bounds[-1]:
            raise InputError(f"{self.name}: the file changed while it was being read")
        return data


def partitions(
    stream: Stream, split: Splitter, read: Reader, options: Options, *, name_alone: bool = False
) -> Iterator[Partition]:
    """With `name_alone`, a record that is all of its file goes by the file's name."""
    blank = Span(stream, read, options)
    data, offset, searched, number = b"", 0, 0, 1
    dropping = False  # whether `data` is the tail of a record that was too large to hold
    more = True
    while more:
        # Reading as much again as is held keeps the copying of a long record linear.
        blocks = list(islice(stream.blocks, 1 + len(data) // (2 * PARTITION_BYTES)))
        more = bool(blocks)
        data = b"".join([data, *blocks])
        stop = max(len(data) - LOOKAHEAD, searched) if more else len(data)
        bounds = [0, *split(data, searched, stop)] + ([] if more else [stop])
        if dropping and len(bounds) > 1:
            yield Batch([oversized(f"{stream.name}:{number}")])
            dropping, number = False, number + 1
            del bounds[0]
        if len(bounds) > 1:
            alone = name_alone and not more and number == 1 and len(bounds) == 2
            yield blank.holding(data, offset, bounds, 0 if alone else number)
            number += len(bounds) - 1
        done = bounds[-1]
        if dropping or stop - done > limits.MESSAGE_BYTES + LOOKAHEAD:
            dropping, done = True, max(stop - LOOKAHEAD, 0)
        data, offset, searched = data[done:], offset + done, stop - done
