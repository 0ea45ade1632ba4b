"""Turn the rows of one table into records, in batches, by what its first rows tell."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, starmap
from typing import Any

from hamsift.errors import InputError
from hamsift.sources import columns, word_tables
from hamsift.sources.columns import Table
from hamsift.sources.layout import UNREAD, Column, Layout, Rows, text_of
from hamsift.sources.record import PARTITION_BYTES, BadRecord, Options, Partition, Record, placed
from hamsift.sources.rows import Row, Unread

SAMPLE_ROWS = 200
BATCH_ROWS = 2000


def partitions(
    name: str,
    found: Iterable[Row],
    separator: str,
    options: Options,
    types: Mapping[str, object] | None = None,
) -> Iterator[Partition]:
    """A table that has `types` has its header in its first row."""
    remaining = iter(found)
    try:
        first = _first_rows(remaining)
        filled = list(filter(_is_filled, first))
        table = Table(sample(filled), options, has_header=bool(types))
        header_line = filled[table.start - 1][0] if table.start else -1
        sheet = _Sheet(name, table, separator, options)
        batch = _Batch(sheet, types or {})
        for row in chain((row for row in first if row[0] > header_line), remaining):
            batch.found.append(row)
            batch.size += _size(row[1])
            if batch.size >= PARTITION_BYTES or len(batch.found) >= BATCH_ROWS:
                yield batch
                batch = _Batch(sheet, batch.types)
    except InputError as error:
        raise placed(name, error) from None
    if batch.found or not table.body:
        yield batch


def _size(cells: Any) -> int:
    try:
        return sum(map(len, cells))
    except TypeError:  # a number or a date is among them, or the line was not read
        return len(repr(cells))


def _first_rows(found: Iterator[Row]) -> list[Row]:
    """Enough rows for a sample. Of a long stretch of empty ones, only the first are kept."""
    first: list[Row] = []
    filled = 0
    for row in found:
        counts = _is_filled(row) or isinstance(row[1], Unread)
        if counts or (filled and len(first) < BATCH_ROWS):
            first.append(row)
        filled += counts
        if filled == SAMPLE_ROWS:
            break
    return first


class _Sheet:
    """What the first rows have told about all of them."""

    def __init__(self, name: str, table: Table, separator: str, options: Options) -> None:
        self.name = name
        self.separator = separator
        self.header = table.header
        self.width = table.width
        self.layout = None
        if table.body:
            self.layout = word_tables.layout(table, options) or table.layout()

    def record(self, number: int, cells: Sequence[object] | Unread) -> Record | BadRecord | None:
        source, layout = f"{self.name}:{number}", self.layout
        if isinstance(cells, Unread):
            return BadRecord(source, cells.reason)
        if cells == self.header or layout is None:
            return None
        # Few rows open with a blank, and only those need a closer look.
        if not (cells and text_of(cells[0]).strip()) and not _is_filled((number, cells)):
            return None
        try:
            if len(cells) <= layout.last or any(cells[self.width :]):
                cells = self._fitted(cells, layout)
            return layout.record(source, cells)
        except InputError as error:
            return BadRecord(source, str(error))

    def _fitted(self, cells: Sequence[object], layout: Layout) -> Sequence[object]:
        """A row that has too few cells or too many, with as many as the others have."""
        text = int(layout.texts[-1]) if layout.texts else -1
        if len(cells) <= max(map(int, layout.texts), default=0):
            raise InputError("the row has no cell for the text")
        texts = list(map(text_of, cells))
        used = columns.width(texts)
        if text == self.width - 1 and used > self.width:
            # Separators in a last column that was not quoted belong to its text.
            cells = [*cells[:text], self.separator.join(texts[text:used])]
        elif self.header and used > len(self.header):
            raise InputError("the row has more cells than the header: is a text not in quotes?")
        return [*cells, *[""] * (layout.last + 1 - len(cells))]

    def columns(self, count: int) -> list[Column]:
        """At least so many columns. In a table with no header, the text's is called "text"."""
        names = self.header + [""] * (max(count, self.width) - len(self.header))
        if not self.header and self.layout and self.layout.texts:
            names[int(self.layout.texts[-1])] = "text"
        seen: Counter[str] = Counter()
        found = []
        for name in names:
            found.append((name, seen[name]))
            seen[name] += 1
        return found


class _Batch(Rows):
    """Rows that have been parted into cells. Whoever reads them makes their records."""

    def __init__(self, sheet: _Sheet, types: Mapping[str, object]) -> None:
        self.sheet = sheet
        self.types = types
        self.found: list[Row] = []
        self.size = 0

    def __iter__(self) -> Iterator[Record | BadRecord]:
        return filter(None, starmap(self.sheet.record, self.found))

    def columns(self) -> list[Column]:
        return self.sheet.columns(0)

    def rows(self) -> Iterator[tuple[dict[Column, object], Record | BadRecord | None]]:
        names = self.columns()
        for number, cells in self.found:
            if isinstance(cells, Unread):
                yield {UNREAD: cells.line}, self.sheet.record(number, cells)
            elif cells:
                names = names if len(cells) <= len(names) else self.sheet.columns(len(cells))
                yield dict(zip(names, cells, strict=False)), self.sheet.record(number, cells)


def _is_filled(row: Row) -> bool:
    return not isinstance(row[1], Unread) and any(text_of(cell).strip() for cell in row[1])


def sample(found: Iterable[Row]) -> list[list[str]]:
    filled = islice(filter(_is_filled, found), SAMPLE_ROWS)
    return [list(map(text_of, cells)) for _, cells in filled if not isinstance(cells, Unread)]
