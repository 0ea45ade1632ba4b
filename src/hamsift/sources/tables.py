"""Find the table in a file: choose its separator, or its sheets."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import NamedTuple

from hamsift.errors import InputError
from hamsift.sources import kinds, rows, sheets
from hamsift.sources.columns import Table
from hamsift.sources.record import PARTITION_BYTES, Options, Partition, placed
from hamsift.sources.stream import Stream

SEPARATORS = kinds.SEPARATORS.decode()
REGULAR = 0.9  # the share of rows that must be equally wide


def of_text(stream: Stream, options: Options) -> Iterator[Partition] | None:
    """The partitions of delimited text, or None if nothing says that the text is a table."""
    cut_off = len(stream.head) >= PARTITION_BYTES
    head = stream.head.rpartition(b"\n")[0] if cut_off else stream.head
    # The separators and the usual names are ASCII, so the encoding need not be known yet.
    lines = list(io.StringIO(head.decode("utf-8-sig", "replace"), newline=""))
    tables = {
        separator: Table(sheets.sample(rows.delimited(lines, separator, cut_off=cut_off)), options)
        for separator in (*SEPARATORS, rows.WHOLE_LINE)
    }
    separator = max(SEPARATORS, key=lambda separator: _rank(tables[separator]))
    labelled, named, regularity = _rank(tables[separator])
    whole = tables[rows.WHOLE_LINE]
    regular = regularity >= REGULAR
    one_column = not (labelled or named) and (whole.is_named or not regular)
    # Prose has commas too, so a text that is not called a table must clearly be one.
    declared = stream.suffix in kinds.TABLE_SUFFIXES or options.text_column
    listed = one_column and whole.is_named and whole.start == 1 and whole.body
    if not (declared or labelled or (named and regular) or listed):
        return None
    separator = rows.WHOLE_LINE if one_column else separator
    found = rows.delimited(rows.text_lines(stream.blocks), separator)
    return sheets.partitions(stream.name, found, separator, options)


def of_parquet(stream: Stream, options: Options) -> Iterator[Partition]:
    from hamsift.sources import parquet

    try:
        types, found = parquet.table(stream)
    except InputError as error:
        raise placed(stream.name, error) from None
    return sheets.partitions(stream.name, found, " ", options, types)


def of_spreadsheet(stream: Stream, options: Options) -> Iterator[Partition]:
    """Read each sheet that has usual names or labels, or else the first that has anything."""
    from hamsift.sources import workbooks

    try:
        book = {name: found for name, found in workbooks.sheets(stream).items() if found}
    except InputError as error:
        raise placed(stream.name, error) from None
    samples = {name: Table(sheets.sample(found), options) for name, found in book.items()}
    ranks = {name: _rank(table) for name, table in samples.items()}
    chosen = [name for name, rank in ranks.items() if rank.labelled or rank.named]
    # Beside a wider table, a lone column with a name such as "Comment" is only a note.
    chosen = chosen or [name for name, table in samples.items() if table.is_named] or list(book)[:1]
    for name in chosen:
        place = f"{stream.name}:{name}" if len(chosen) > 1 else stream.name
        yield from sheets.partitions(place, book[name], " ", options)


class _Rank(NamedTuple):
    """How much a reading looks like a table, with the strongest sign first."""

    labelled: bool
    named: bool  # by a header of the usual names
    regularity: float


def _rank(table: Table) -> _Rank:
    split = [len(cells) for cells in table.body if len(cells) > 1]
    regularity = max(map(split.count, set(split)), default=0) / max(len(table.body), 1)
    labelled = 2 * len(split) >= len(table.body) and table.has_labels()
    return _Rank(labelled, table.is_named and len(table.header) > 1, regularity)
