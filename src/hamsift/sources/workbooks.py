"""Spreadsheets → rows of cells, each with its number.

A few hundred bytes can stand for gigabytes of cells, in more ways than a scan could foresee, and
calamine aborts when it runs out of memory. So it runs in a process of its own, under a cap.
"""

from __future__ import annotations

import contextlib
import io
import os
import pickle
import resource
import signal
import subprocess
import sys
import zipfile

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from hamsift import limits
from hamsift.errors import InputError
from hamsift.sources.rows import Row
from hamsift.sources.stream import Stream

# The cap on memory: room for `limits.SPREADSHEET_CELLS` empty cells, and more for a large file.
BASE_MEMORY_BYTES = 384 * 1024 * 1024
MEMORY_PER_UNPACKED_BYTE = 12
TOO_LARGE = 3  # an exit status
UNREADABLE = "not a readable spreadsheet: it is damaged, has a password, or is another document"


def sheets(stream: Stream) -> dict[str, list[Row]]:
    """The rows of each visible sheet, by its name."""
    data = stream.whole(limits.SPREADSHEET_BYTES)
    if data is None or (size := _unpacked_size(data)) > limits.SPREADSHEET_BYTES:
        raise _too_large()
    memory = BASE_MEMORY_BYTES + MEMORY_PER_UNPACKED_BYTE * size
    command = [sys.executable, "-P", "-m", __name__, str(memory)]
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    if done.returncode in (TOO_LARGE, -signal.SIGABRT, -signal.SIGKILL):
        raise _too_large()
    if done.returncode:
        raise InputError(UNREADABLE)
    return pickle.loads(done.stdout)


def _too_large() -> InputError:
    return InputError(
        f"larger than the limit of {limits.SPREADSHEET_CELLS:,} cells (empty ones too) or "
        f"{limits.SPREADSHEET_BYTES:,} unpacked bytes a spreadsheet: save it as CSV"
    )


def _unpacked_size(data: bytes) -> int:
    if not data.startswith(b"PK"):
        return len(data)
    try:
        return sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise InputError(UNREADABLE) from None


def _read(data: bytes) -> dict[str, list[Row]]:
    """Raises `MemoryError` past a limit, whether that is the cap or a count."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    found: dict[str, list[Row]] = {}
    cells = characters = 0
    for about in book.sheets_metadata:
        if about.visible != SheetVisibleEnum.Visible:
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
        cells += sheet.height * sheet.width
        if cells > limits.SPREADSHEET_CELLS:
            raise MemoryError
        rows = found[about.name] = []
        for number, row in enumerate(sheet.iter_rows() if sheet.start else (), 1):
            characters += sum(len(cell) for cell in row if isinstance(cell, str))
            if characters > limits.SPREADSHEET_BYTES:
                raise MemoryError
            is_empty = row.count("") == len(row)
            if rows or not is_empty:
                rows.append((number, [""] if is_empty else row))
    return found


def _main(memory: int) -> None:
    os.environ["RUST_BACKTRACE"] = "0"
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # It fails where a lower cap is in force already, and on macOS.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        pickle.dump(_read(sys.stdin.buffer.read()), sys.stdout.buffer)
    except MemoryError:
        sys.exit(TOO_LARGE)
    except CalamineError as error:
        sys.exit(TOO_LARGE if "limit exceeded" in str(error) else str(error))


if __name__ == "__main__":
    _main(int(sys.argv[1]))
