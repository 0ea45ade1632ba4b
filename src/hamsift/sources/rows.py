"""Delimited text → rows of cells, each with the number of its first line."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator

from hamsift import limits
from hamsift.errors import InputError
from hamsift.message.charset import decode
from hamsift.sources import labels

# In place of its cells, a row that cannot be read has the reason.
Row = tuple[int, list[str] | str]

DECODED_BYTES = 1024 * 1024  # at least, at a time: encodings are told badly from short pieces
WHOLE_LINE = "\x1f"  # as a separator that no text holds, it makes a table of one column
UNCLOSED = "a quotation mark opens here and is not closed"


def text_lines(blocks: Iterable[bytes]) -> Iterator[str]:
    held = bytearray()
    for block in blocks:
        held += block
        if len(held) > 2 * DECODED_BYTES:
            cut = held.rfind(b"\n", 0, -DECODED_BYTES) + 1
            yield from io.StringIO(decode(bytes(held[:cut])), newline="")
            del held[:cut]
        if len(held) > limits.MESSAGE_BYTES + DECODED_BYTES:
            raise InputError(f"a line is longer than the limit of {limits.MESSAGE_BYTES:,} bytes")
    yield from io.StringIO(decode(bytes(held)), newline="")


def delimited(lines: Iterable[str], separator: str, *, cut_off: bool = False) -> Iterator[Row]:
    """Read CSV. A stray quotation mark spoils at most its own row, and swallows no other."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MESSAGE_BYTES))
    source = _Lines(lines)
    reader = csv.reader(source, delimiter=separator, strict=True)
    number = 1
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        taken = source.take()
        if cells is not None and not _holds_rows(taken, separator):
            yield number, cells
        elif cut_off and source.ended and number > 1:
            return  # The cut went through a quoted cell, whose lines are no rows.
        else:
            if len(taken) > 1:
                # Its first quotation mark was taken for the closing one, but may open a row.
                source.again.append(taken.pop())
            for offset, line in enumerate(taken):
                yield number + offset, _alone(line, separator)
        number += len(taken)


class _Lines:
    """Lines, with a memory of those that went into the row at hand."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self._taken: list[str] = []
        self.again: list[str] = []
        self.ended = False

    def __iter__(self) -> _Lines:
        return self

    def __next__(self) -> str:
        line = self.again.pop() if self.again else next(self._lines, None)
        if line is None:
            self.ended = True
            raise StopIteration
        self._taken.append(line)
        return line

    def take(self) -> list[str]:
        taken, self._taken = self._taken, []
        return taken


def _holds_rows(lines: list[str], separator: str) -> bool:
    """Whether two stray marks enclose other rows, in a file that is seldom quoted at all."""
    return separator == "\t" and any(
        labels.spelling(line.partition("\t")[0]) in labels.WORDS
        for line in lines[1:]
        if "\t" in line
    )


def _alone(line: str, separator: str) -> list[str] | str:
    """Read a line whose quotation marks break the rules."""
    line = line.rstrip("\r\n")
    if separator in ("\t", WHOLE_LINE):
        return line.split(separator)
    try:
        cells = next(csv.reader([line + "\n"], delimiter=separator))
    except csv.Error as error:
        return str(error)
    return UNCLOSED if cells and cells[-1].endswith("\n") else cells
