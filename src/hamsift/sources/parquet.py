"""Parquet → rows of cells, after a header of the columns' names."""

from __future__ import annotations

import io
from collections.abc import Iterator
from itertools import chain
from typing import Any

from hamsift import limits
from hamsift.errors import InputError, MissingExtraError
from hamsift.sources.rows import Row
from hamsift.sources.stream import Stream

try:
    import pyarrow.parquet
except ImportError:
    raise MissingExtraError("parquet") from None

BATCH_ROWS = 2000
BATCH_BYTES = 256 * 1024 * 1024
BUFFER_BYTES = 1024 * 1024
FAILURES = (pyarrow.ArrowException, OSError, ValueError, OverflowError)


def table(stream: Stream) -> tuple[dict[str, Any], Iterator[Row]]:
    """The type of each column, and the rows. The first row of values has the number 1."""
    source: str | io.BytesIO | None = stream.file
    if source is None:
        data = stream.whole(limits.SPREADSHEET_BYTES)
        if data is None:
            raise InputError(
                f"larger than the limit of {limits.SPREADSHEET_BYTES:,} bytes for Parquet in a "
                "pipe or an archive: save it as a file of its own"
            )
        source = io.BytesIO(data)
    try:
        file = pyarrow.parquet.ParquetFile(source, buffer_size=BUFFER_BYTES, pre_buffer=False)
        schema = file.schema_arrow
    except FAILURES as error:
        raise _unreadable(error) from None
    types = dict(zip(schema.names, schema.types, strict=True))
    return types, enumerate(chain([schema.names], _rows(file)))


def _rows(file: pyarrow.parquet.ParquetFile) -> Iterator[tuple[object, ...]]:
    try:
        with file:
            for group in range(file.num_row_groups):
                # One value can be nearly all of its group's bytes, and be repeated in every row.
                most = BATCH_BYTES // max(file.metadata.row_group(group).total_byte_size, 1)
                count = min(max(most, 1), BATCH_ROWS)
                for batch in file.iter_batches(count, [group], use_threads=False):
                    yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
    except FAILURES as error:
        raise _unreadable(error) from None


def _unreadable(error: Exception) -> InputError:
    return InputError(f"not a readable Parquet file: {' '.join(str(error).split())[:200]}")
