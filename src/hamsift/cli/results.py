"""`classify --output`: the input's rows, each with its verdict, in a file of their own."""

from __future__ import annotations

import os
import pickle
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from hamsift.cli import inputs, writers
from hamsift.errors import InputError
from hamsift.sources import BadRecord, Partition, Record
from hamsift.sources.layout import Column, Rows
from hamsift.verdict import Verdict

# A row's cells, its verdict and its probability. The last two are None if it was not judged.
Judged = tuple[dict[Column, object], str | None, float | None]
SOURCE: Column = ("source", 0)  # the one column of messages that come from no table
ADDED = ["verdict", "probability"]


def judge(
    classify: Callable[[Any], Verdict], partition: Partition
) -> tuple[list[Judged], list[BadRecord]]:
    rows: Iterable[tuple[dict[Column, object], Record | BadRecord | None]]
    if isinstance(partition, Rows):
        rows = partition.rows()
    else:
        rows = (({SOURCE: record.source} if record.source else {}, record) for record in partition)
    judged: list[Judged] = []
    faults = []
    for cells, record in rows:
        if isinstance(record, Record):
            try:
                verdict = classify(record.content)
                judged.append((cells, verdict.label, verdict.probability))
                continue
            except InputError as error:
                record = BadRecord(record.source, str(error))
        if record:
            faults.append(record)
        if cells:
            judged.append((cells, None, None))
    return judged, faults


class Results:
    """The rows wait in a temporary file, since the last of them may still bring a new column."""

    def __init__(self, output: str, paths: list[str]) -> None:
        """Refuses a file that cannot be written or that is being read, before any work is done."""
        self._target = Path(output).resolve()
        self._write = writers.for_suffix(Path(output).suffix)
        exists = self._target.exists()
        if not self._target.parent.is_dir() or (exists and not self._target.is_file()):
            raise InputError(f"{output}: --output needs a file in a folder that exists")
        if exists and any(_is_within(Path(output), path) for path in paths):
            raise InputError(f"{output} is part of the input: give --output another name")
        self._folder = tempfile.TemporaryDirectory(dir=self._target.parent, prefix=".hamsift-")
        self._waiting = Path(self._folder.name, "rows").open("w+b")  # noqa: SIM115
        self._columns: dict[Column, Any] = {}  # with their Arrow types, where those are known
        self._batches = 0
        self.verdicts: Counter[str | None] = Counter()

    def __enter__(self) -> Results:
        return self

    def __exit__(self, *details: object) -> None:
        self._waiting.close()
        self._folder.cleanup()

    def noting(self, partitions: Iterable[Partition]) -> Iterator[Partition]:
        """Pass the partitions on, and take from tables what their rows do not tell."""
        for partition in partitions:
            if isinstance(partition, Rows):
                for column in partition.columns():
                    self._columns.setdefault(column, partition.types.get(column[0]))
            yield partition

    def add(self, rows: list[Judged]) -> None:
        for cells, verdict, _ in rows:
            self.verdicts[verdict] += 1
            if not cells.keys() <= self._columns.keys():
                self._columns |= {column: None for column in cells if column not in self._columns}
        try:
            pickle.dump(rows, self._waiting)
        except RecursionError:
            raise InputError("a row is nested too deeply to be written") from None
        self._batches += 1

    def save(self) -> None:
        """The file appears whole or not at all."""
        names = [name for name, _ in self._columns]
        for added in ADDED:
            spare = writers.unused(f"input_{added}", names)
            names = [spare if name == added else name for name in names]
        table = writers.Table(names + ADDED, [*self._columns.values(), None, None], self._read)
        draft = Path(self._folder.name, "draft")
        self._write(table, draft)
        if self._target.exists():
            shutil.copymode(self._target, draft)
        draft.replace(self._target)

    def _read(self) -> Iterator[list[list[Any]]]:
        self._waiting.seek(0)
        for _ in range(self._batches):
            rows = pickle.load(self._waiting)
            yield [[*map(cells.get, self._columns), *added] for cells, *added in rows]


def _is_within(file: Path, source: str) -> bool:
    """Whether the file is that source, under any name, or lies in its folder."""
    if source == "-":
        return os.path.samestat(os.fstat(0), file.stat())
    source = inputs.file_of(source)
    places = (file, *file.resolve().parents, *(file.parent.resolve() / file.name).parents)
    return any(place.samefile(source) for place in places)
