"""The portable form of a model: gzipped JSON Lines. docs/storage.md describes it."""

from __future__ import annotations

import base64
import gzip
import json
import math
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from operator import itemgetter
from typing import Any

from hamsift.errors import InputError, ModelError
from hamsift.model.calibration import Calibration
from hamsift.store import ledger, senders, tables
from hamsift.store.database import Database, Transaction
from hamsift.store.lesson import LABELS, Lesson, Teaching
from hamsift.store.schema import FORMAT
from hamsift.store.state import State
from hamsift.tokens import SCHEME, from_scheme_1

KIND = "hamsift export"
LINE_BYTES = 8 << 20
MOST_CHANGES = 1 << 62  # so that the database can hold the count
SENDER_KEYS = "user", "name", "kind", "time"


def write(database: Database, path: str) -> int:
    """Export the model, and return the number of lessons. A failure leaves `path` as it was."""
    if os.path.exists(path) and os.path.getsize(path) and not _is_export(path):
        raise InputError(f"{path} exists and is not an export, so it was left alone")
    try:
        with Transaction(database, write=False), _replacing(path) as file:
            state = tables.read_state(database)
            is_settled = state.format == FORMAT and not state.is_unweighed
            sender_rows = sorted(senders.of_kinds(database))
            header = {
                "kind": KIND,
                "format": FORMAT,
                "scheme": SCHEME,
                "senders": len(sender_rows),
                "lessons": state.lessons,
                "changes": state.changes if is_settled else state.lessons,
                "calibration": state.calibration.numbers(),
            }
            file.write(json.dumps(header).encode() + b"\n")
            for row in sender_rows:
                file.write(json.dumps(dict(zip(SENDER_KEYS, row, strict=True))).encode() + b"\n")
            for lesson in ledger.lessons(database):
                file.write(json.dumps(_row(lesson)).encode() + b"\n")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    return state.lessons


def _row(lesson: Lesson) -> dict[str, object]:
    return {
        "id": lesson.identity.hex(),
        **_written(lesson.teaching),
        "history": [_written(teaching) for teaching in lesson.history],
        "scheme": lesson.scheme,
        "tokens": base64.b64encode(lesson.vector).decode(),
    }


def _written(teaching: Teaching) -> dict[str, object]:
    spam, weight, time, by, automatic = teaching
    return {"label": LABELS[spam], "weight": weight, "time": time, "by": by, "automatic": automatic}


def _teaching(row: dict[str, Any]) -> Teaching:
    spam = bool(LABELS.index(row["label"]))
    return Teaching(spam, row["weight"], row["time"], row["by"], row["automatic"])


def _lesson(row: dict[str, Any], format: int) -> Lesson:
    vector = base64.b64decode(row["tokens"], validate=True)
    if format == 1:
        row = row | {"by": "", "automatic": False, "history": [], "scheme": 1}
        vector = from_scheme_1(vector)
    spam, *said = _teaching(row)
    lesson = Lesson(bytes.fromhex(row["id"]), spam, vector)
    lesson.weight, lesson.time, lesson.teacher, lesson.automatic = said
    lesson.history, lesson.scheme = [_teaching(it) for it in row["history"]], row["scheme"]
    if not lesson.is_sound():
        raise ValueError
    return lesson


@contextmanager
def _replacing(path: str) -> Iterator[gzip.GzipFile]:
    target = os.path.realpath(path)
    if os.path.exists(target) and not os.path.isfile(target):
        raise InputError(f"cannot export to {path}: it is not a regular file")
    with tempfile.TemporaryDirectory(dir=os.path.dirname(target)) as folder:
        descriptor, draft = tempfile.mkstemp(dir=folder)
        with open(descriptor, "wb") as raw:
            with gzip.GzipFile("", "wb", 1, raw, mtime=0) as file:
                yield file
            raw.flush()
            os.fsync(descriptor)
        os.replace(draft, target)
    descriptor = os.open(os.path.dirname(target), os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _is_export(path: str) -> bool:
    try:
        _read_state(path)
    except (InputError, ModelError):
        return False
    return True


@contextmanager
def _reading(path: str) -> Iterator[tuple[dict[str, Any], Iterator[Any]]]:
    try:
        with gzip.open(path) as file:
            rows = map(json.loads, iter(lambda: file.readline(LINE_BYTES), b""))
            header: Any = next(rows, {})
            if header["kind"] != KIND:
                raise ValueError
            tables.check_versions(path, header["format"], header["scheme"])
            yield header, rows
    except (
        gzip.BadGzipFile, zlib.error, EOFError,
        ArithmeticError, LookupError, RecursionError, TypeError, ValueError,
    ) as error:  # fmt: skip
        raise InputError(f"{path} is not a hamsift export, or is damaged") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def verified(path: str) -> State:
    """Read the whole file, so that a damaged one changes nothing, and return its header."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"cannot import {path}: it is not a regular file")
    read_senders(path)
    met = set()
    for lesson in read_lessons(path):
        if lesson.identity in met:
            raise InputError(f"{path} is damaged: it has lesson {lesson.identity.hex()} twice")
        met.add(lesson.identity)
    return _read_state(path)


def _read_state(path: str) -> State:
    with _reading(path) as (header, _):
        numbers = [float(number) for number in header["calibration"]]
        state = State()
        if header["format"] == 1:
            state.changes = int(header["lessons"])  # so that a refit follows
            state.calibration = Calibration.from_format_1(tuple(numbers))
        else:
            state.changes, state.calibration = int(header["changes"]), Calibration(*numbers)
        if not (all(map(math.isfinite, numbers)) and 0 <= state.changes < MOST_CHANGES):
            raise ValueError
        return state


def read_senders(path: str) -> list[senders.Row]:
    with _reading(path) as (header, rows):
        count = header.get("senders", 0)
        found = list(map(itemgetter(*SENDER_KEYS), islice(rows, count)))
        if len(found) != count or not all(map(senders.is_sound, found)):
            raise ValueError
        return found


def read_lessons(path: str) -> Iterator[Lesson]:
    with _reading(path) as (header, rows):
        count = 0
        for row in islice(rows, header.get("senders", 0), None):
            yield _lesson(row, header["format"])
            count += 1
        if count != header["lessons"]:
            raise ValueError
