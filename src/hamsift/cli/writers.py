"""Write a table as CSV, TSV, JSON Lines, xlsx or Parquet. No text becomes a formula."""

from __future__ import annotations

import csv
import json
import math
import re
from collections.abc import Callable, Container, Iterator
from datetime import date, datetime, time
from functools import partial
from importlib.util import find_spec
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

from hamsift.errors import InputError, MissingExtraError
from hamsift.sources.layout import text_of

# What a spreadsheet program takes for a formula when it opens a CSV file, less plain numbers.
FORMULA = re.compile(r"(?![+-]\d[\d.,]*(?:[eE][+-]?\d+)?\Z)(?:[\t\r]|\s*[=+\-@＝＋－＠])")
XLSX_DIGITS = 15  # a longer whole number, such as an ID, would be rounded
XLSX_TIMES = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss"}
XLSX_FIRST_YEAR = 1900
PARQUET_GROUP_BYTES = 32 * 1024 * 1024


class Table(NamedTuple):
    names: list[str]  # which may be empty or come twice
    types: list[Any]  # each column's Arrow type, or None
    batches: Callable[[], Iterator[list[list[Any]]]]  # of rows

    def rows(self) -> Iterator[list[Any]]:
        return chain.from_iterable(self.batches())

    def distinct_names(self) -> list[str]:
        found: dict[str, None] = {}
        for number, name in enumerate(self.names, 1):
            found[unused(_text(name) or f"column {number}", found)] = None
        return list(found)


def unused(name: str, taken: Container[str]) -> str:
    return next(it for it in chain([name], (f"{name} {n}" for n in count(2))) if it not in taken)


def for_suffix(suffix: str) -> Callable[[Table, Path], None]:
    writer = WRITERS.get(suffix.lower())
    if writer is None:
        raise InputError(f"the name after --output must end in one of {', '.join(WRITERS)}")
    if writer is write_parquet and not find_spec("pyarrow"):
        raise MissingExtraError("parquet")
    return writer


def _text(cell: object) -> str:
    """JSON and file names can hold halves of characters, which no file format takes."""
    if isinstance(cell, dict | list):
        cell = json.dumps(cell, ensure_ascii=False, default=text_of)
    text = text_of(cell)
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def write_delimited(separator: str, table: Table, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        for row in chain([table.names], table.rows()):
            writer.writerow([f"'{it}" if FORMULA.match(it) else it for it in map(_text, row)])


def write_json_lines(table: Table, path: Path) -> None:
    names = table.distinct_names()
    encode = json.JSONEncoder(default=text_of).encode
    with path.open("w", encoding="ascii") as file:
        for row in table.rows():
            file.write(encode(dict(zip(names, map(_finite, row), strict=True))) + "\n")


def _finite(cell: object) -> object:
    """JSON has no NaN and no infinity, so they become null, at any depth."""
    if isinstance(cell, dict):
        return {key: _finite(value) for key, value in cell.items()}
    if isinstance(cell, list | tuple):
        return list(map(_finite, cell))
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def write_xlsx(table: Table, path: Path) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent}) as book:
        book.use_zip64()
        sheet = book.add_worksheet()
        styles = {kind: book.add_format({"num_format": it}) for kind, it in XLSX_TIMES.items()}
        for number, row in enumerate(chain([table.names], table.rows())):
            for column, cell in enumerate(row):
                if cell not in (None, "") and _write_cell(sheet, number, column, cell, styles):
                    raise InputError(
                        f"row {number + 1:,} does not fit in xlsx, which holds 1,048,576 rows, "
                        "16,384 columns and 32,767 characters a cell: choose another format"
                    )


def _write_cell(sheet: Any, row: int, column: int, cell: Any, styles: dict[Any, Any]) -> int:
    """Returns 0 if the cell fits. The library's own `write` would make formulas of texts."""
    if isinstance(cell, bool):
        return sheet.write_boolean(row, column, cell)
    if isinstance(cell, int | float) and abs(cell) < 10**XLSX_DIGITS:
        return sheet.write_number(row, column, cell)
    is_local_time = type(cell) in styles and not getattr(cell, "tzinfo", None)
    if is_local_time and getattr(cell, "year", XLSX_FIRST_YEAR) >= XLSX_FIRST_YEAR:
        return sheet.write_datetime(row, column, cell, styles[type(cell)])
    return sheet.write_string(row, column, _text(cell))


def write_parquet(table: Table, path: Path) -> None:
    import pyarrow.parquet

    types = _arrow_types(table)
    names = table.distinct_names()
    schema = pyarrow.schema(zip(names, [it or pyarrow.string() for it in types], strict=True))
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        group, size = [], 0
        for rows in filter(None, table.batches()):
            columns = [
                [None if it is None else _text(it) for it in cells] if kind is None else cells
                for cells, kind in zip(zip(*rows, strict=True), types, strict=True)
            ]
            group.append(pyarrow.record_batch(columns, schema=schema))
            size += group[-1].nbytes
            if size >= PARQUET_GROUP_BYTES:
                writer.write_table(pyarrow.Table.from_batches(group))
                group, size = [], 0
        writer.write_table(pyarrow.Table.from_batches(group, schema))


def _arrow_types(table: Table) -> list[Any]:
    """The type that fits all of each column's cells, or None where they are written as text."""
    import pyarrow

    plain = {bool: "bool", int: "int64", float: "double", date: "date32", datetime: "timestamp[us]"}
    found: list[set[type]] = [set() for _ in table.names]
    for rows in table.batches():
        for kinds, cells in zip(found, zip(*rows, strict=True), strict=False):
            kinds.update(map(type, cells))
    found[-1].add(float)  # the probability's, even if no row has one
    types = []
    for kinds, given in zip(found, table.types, strict=True):
        kinds -= {type(None), int} if float in kinds else {type(None)}
        alias = plain.get(kinds.pop()) if len(kinds) == 1 else None
        types.append(given or (alias and pyarrow.type_for_alias(alias)))
    # A number may be too large, and two inputs may give a column different types.
    for rows in table.batches():
        for column, cells in enumerate(zip(*rows, strict=True)):
            try:
                pyarrow.array(cells if types[column] else (), types[column])
            except (pyarrow.ArrowException, OverflowError, TypeError, ValueError):
                types[column] = None
    return types


WRITERS: dict[str, Callable[[Table, Path], None]] = {
    ".csv": partial(write_delimited, ","),
    ".tsv": partial(write_delimited, "\t"),
    ".jsonl": write_json_lines,
    ".ndjson": write_json_lines,
    ".xlsx": write_xlsx,
    ".parquet": write_parquet,
}
