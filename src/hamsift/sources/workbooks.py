"""Spreadsheets → rows of cells, each with its number."""

from __future__ import annotations

import io
import re
import zipfile
import zlib

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from hamsift import limits
from hamsift.errors import InputError
from hamsift.sources.rows import Row
from hamsift.sources.stream import Stream

# The column and the row of an xlsx cell that is not empty.
CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,7})"[^<>/]*>')


def sheets(stream: Stream) -> dict[str, list[Row]]:
    """The filled rows of each visible sheet, by its name."""
    data = stream.whole(limits.SPREADSHEET_BYTES)
    if data is None:
        raise _past(limits.SPREADSHEET_BYTES, "bytes")
    try:
        if data.startswith(b"PK"):
            _check_size(zipfile.ZipFile(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return {
            about.name: _rows(book.get_sheet_by_name(about.name, load_merged_cells=False))
            for about in book.sheets_metadata
            if about.visible == SheetVisibleEnum.Visible
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError("not a readable spreadsheet (unpack a zip archive first)") from None


def _past(limit: int, what: str) -> InputError:
    return InputError(f"larger than the limit of {limit:,} {what} a spreadsheet: save it as CSV")


def _check_size(archive: zipfile.ZipFile) -> None:
    """Calamine makes room for every cell up to the farthest, and aborts where it cannot."""
    if sum(member.file_size for member in archive.infolist()) > limits.SPREADSHEET_BYTES:
        raise _past(limits.SPREADSHEET_BYTES, "unpacked bytes")
    cells = 0
    for name in archive.namelist():
        if "worksheets/" in name:
            width = height = 0
            for cell in CELL.finditer(archive.read(name)):
                width, height = max(width, int(cell[1], 36)), max(height, int(cell[2]))
            cells += _column_number(width) * height
    if cells > limits.SPREADSHEET_CELLS:
        raise _past(limits.SPREADSHEET_CELLS, "cells (empty ones too)")


def _column_number(letters: int) -> int:
    """The number of a column whose letters were read in base 36, where A is 10."""
    return 26 * _column_number(letters // 36) + letters % 36 - 9 if letters else 0


def _rows(sheet: CalamineSheet) -> list[Row]:
    top = sheet.start[0] + 1 if sheet.start else 1
    numbered = enumerate(sheet.to_python(), top)
    return [(n, list(map(_text, cells))) for n, cells in numbered if cells.count("") < len(cells)]


def _text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
