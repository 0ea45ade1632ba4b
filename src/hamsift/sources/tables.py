"""Read a table: choose its separator or sheet, then turn its rows into records."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from hamsift.errors import InputError
from hamsift.sources import columns, kinds, labels, rows
from hamsift.sources.columns import Table
from hamsift.sources.record import PARTITION_BYTES, BadRecord, Batch, Options, Partition, Record
from hamsift.sources.rows import Row
from hamsift.sources.stream import Stream

SEPARATORS = kinds.SEPARATORS.decode()
SAMPLE_ROWS = 200
BATCH_ROWS = 2000


def of_text(stream: Stream, options: Options) -> Iterator[Partition] | None:
    """The partitions of delimited text, or None if nothing says that the text is a table."""
    cut_off = len(stream.head) >= PARTITION_BYTES
    lines = list(rows.text_lines([stream.head.rpartition(b"\n")[0] if cut_off else stream.head]))
    tables = {
        separator: Table(_sample(rows.delimited(lines, separator, cut_off=cut_off)), options)
        for separator in (*SEPARATORS, rows.WHOLE_LINE)
    }
    separator = max(SEPARATORS, key=lambda separator: _rank(tables[separator]))
    labelled, named, regularity = _rank(tables[separator])
    whole = tables[rows.WHOLE_LINE]
    regular = regularity >= 0.9
    one_column = not (labelled or named) and (whole.is_named or not regular)
    # Prose has commas too, so a text that is not called a table must clearly be one.
    declared = stream.suffix in kinds.TABLE_SUFFIXES or options.text_column
    listed = one_column and whole.is_named and whole.start == 1 and whole.body
    if not (declared or labelled or (named and regular) or listed):
        return None
    separator = rows.WHOLE_LINE if one_column else separator
    found = rows.delimited(rows.text_lines(stream.blocks), separator)
    return _partitions(stream.name, found, separator, options)


def of_spreadsheet(stream: Stream, options: Options) -> Iterator[Partition]:
    """Read each sheet that has usual names or labels, or else the first that has anything."""
    from hamsift.sources import workbooks

    try:
        sheets = {name: found for name, found in workbooks.sheets(stream).items() if found}
    except InputError as error:
        raise _placed(stream.name, error) from None
    tables = {name: Table(_sample(found), options) for name, found in sheets.items()}
    chosen = [name for name, table in tables.items() if any(_rank(table)[:2])] or list(sheets)[:1]
    for name in chosen:
        place = f"{stream.name}:{name}" if len(chosen) > 1 else stream.name
        yield from _partitions(place, sheets[name], " ", options)


def _is_filled(row: Row) -> bool:
    return any(cell.strip() for cell in row[1])


def _sample(found: Iterable[Row]) -> list[list[str]]:
    filled = islice(filter(_is_filled, found), SAMPLE_ROWS)
    return [cells for _, cells in filled if isinstance(cells, list)]


def _rank(table: Table) -> tuple[bool, bool, float]:
    """Whether a separator brings out labels, whether usual names, and how regular the rows are."""
    split = [len(cells) for cells in table.body if len(cells) > 1]
    regularity = max(map(split.count, set(split)), default=0) / max(len(table.body), 1)
    labelled = 2 * len(split) >= len(table.body) and table.has_labels()
    return labelled, table.is_named and len(table.header) > 1, regularity


def _placed(name: str, error: InputError) -> InputError:
    return InputError(f"{name}: {str(error).removeprefix(f'{name}: ')}")


def _partitions(
    name: str, found: Iterable[Row], separator: str, options: Options
) -> Iterator[Partition]:
    batch = Batch([])
    try:
        for record in _records(name, filter(_is_filled, found), separator, options):
            batch.records.append(record)
            batch.size += len(str(record.content)) if isinstance(record, Record) else 0
            if batch.size >= PARTITION_BYTES or len(batch.records) >= BATCH_ROWS:
                yield batch
                batch = Batch([])
    except InputError as error:
        raise _placed(name, error) from None
    if batch.records:
        yield batch


def _records(
    name: str, found: Iterator[Row], separator: str, options: Options
) -> Iterator[Record | BadRecord]:
    first = list(islice(found, SAMPLE_ROWS))
    table = Table(_sample(first), options)
    readable = [number for number, cells in first if isinstance(cells, list)]
    header_line = readable[table.start - 1] if table.start else 0
    label = table.label_column() if table.body else None
    texts = table.text_columns(label) if table.body else []
    label = label if options.labels else None
    for number, cells in chain(first, found):
        if number <= header_line or cells == table.header:
            continue
        try:
            if isinstance(cells, str):
                raise InputError(cells)
            text = _text(cells, texts, table, separator)
            value = cells[label] if label is not None and label < len(cells) else None
            yield Record(f"{name}:{number}", text, labels.parse(value))
        except InputError as error:
            yield BadRecord(f"{name}:{number}", str(error))


def _text(cells: list[str], texts: list[int], table: Table, separator: str) -> str:
    if not texts or len(cells) <= max(texts):
        raise InputError("the row has no cell for the text")
    parts = [cells[column] for column in texts]
    used = columns.width(cells)
    if texts[-1] == table.width - 1 and used > table.width:
        # Separators in a last column that was not quoted belong to its text.
        parts[-1] = separator.join(cells[texts[-1] : used])
    elif table.header and used > len(table.header):
        raise InputError("the row has more cells than the header: is a text not in quotes?")
    return "\n".join(filter(None, parts))
