"""Delimited text → rows of cells, each with the number of its first line."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from hamsift import limits
from hamsift.errors import InputError
from hamsift.message.charset import decode
from hamsift.sources import labels


class Unread:
    """In place of a row's cells: a line that cannot be parted into cells, and why."""

    def __init__(self, line: str, reason: str) -> None:
        self.line = line
        self.reason = reason


# The cells of delimited text are strings. Those of other tables may be numbers, dates and so on.
Row = tuple[int, Sequence[object] | Unread]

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
    remaining = iter(lines)
    taken: list[str] = []  # the lines that went into the row at hand
    number, ended = 1, False

    def noted(first: list[str]) -> Iterator[str]:
        nonlocal ended
        for line in chain(first, remaining):
            taken.append(line)
            yield line
        ended = True

    again: list[str] = []
    while True:
        try:
            for cells in csv.reader(noted(again), delimiter=separator, strict=True):
                if len(taken) > 1 and _holds_rows(taken, separator):
                    break
                yield number, cells
                number += len(taken)
                taken.clear()
            else:
                return
        except csv.Error:
            pass
        if cut_off and ended and number > 1:
            return  # The cut went through a quoted cell, whose lines are no rows.
        # The last line's first quotation mark was taken for the closing one, but may open a row.
        again = [taken.pop()] if len(taken) > 1 else []
        for line in taken:
            yield number, _alone(line, separator)
            number += 1
        taken.clear()


def _holds_rows(lines: list[str], separator: str) -> bool:
    """Whether two stray marks enclose other rows, in a file that is seldom quoted at all."""
    return separator == "\t" and any(
        labels.spelling(line.partition("\t")[0]) in labels.WORDS
        for line in lines[1:]
        if "\t" in line
    )


def _alone(line: str, separator: str) -> list[str] | Unread:
    """Read a line whose quotation marks break the rules."""
    line = line.rstrip("\r\n")
    if separator in ("\t", WHOLE_LINE):
        return line.split(separator)
    try:
        cells = next(csv.reader([line + "\n"], delimiter=separator))
    except csv.Error as error:
        return Unread(line, str(error))
    return Unread(line, UNCLOSED) if cells and cells[-1].endswith("\n") else cells
