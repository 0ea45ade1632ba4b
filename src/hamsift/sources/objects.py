"""Read JSON: one object a line, which is streamed, or a document with an array of objects."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, starmap
from typing import Any

from hamsift import limits
from hamsift.errors import InputError
from hamsift.message.charset import decode
from hamsift.sources import columns, kinds, spans
from hamsift.sources.layout import UNREAD, Column, Layout, Rows
from hamsift.sources.record import PARTITION_BYTES, BadRecord, Options, Partition, Record, placed
from hamsift.sources.splitter import line_starts
from hamsift.sources.stream import Stream

AROUND_AN_OBJECT = "[], \t\r\n"  # so that an array with one object a line is streamed too
NOT_AN_OBJECT = 'not a JSON object like {"label": "spam", "text": "..."}'
KEPT_LAYOUTS = 64
CHECKED_PARTITIONS = 4  # for the names of the fields

_DECODER = json.JSONDecoder(strict=False)
_NESTING = (dict, list)
_VISIBLE = re.compile(r"\S")


def partitions(stream: Stream, options: Options) -> Iterator[Partition]:
    found: Iterator[_Objects]
    if _is_document(stream):
        found = _of_document(stream, options)
    else:
        lines = spans.partitions(stream, line_starts, _read_line, options)
        found = (_Lines(span, options) for span in lines)
    first = list(islice(found, CHECKED_PARTITIONS if options.fields else 0))
    objects = (value for part in first for _, value in part.values() if isinstance(value, dict))
    try:
        columns.check_fields(chain.from_iterable(objects), options)
    except InputError as error:
        raise placed(stream.name, error) from None
    yield from chain(first, found)


def _of_document(stream: Stream, options: Options) -> Iterator[_Objects]:
    data = stream.whole(limits.SPREADSHEET_BYTES)
    try:
        values = _array(_document(data), options)
    except InputError as error:
        raise placed(stream.name, error) from None
    value_bytes = max(len(data or b"") // max(len(values), 1), 1)
    step = max(PARTITION_BYTES // value_bytes, 1)
    for start in range(0, len(values), step):
        some = enumerate(values[start : start + step], start + 1)
        found = [_portable(f"{stream.name}:{number}", value) for number, value in some]
        yield _Objects(found, len(found) * value_bytes, options)


def _portable(source: str, value: Any) -> tuple[str, Any]:
    """A value and its place. One that is too deep to send to another process is a bad record."""
    level = [value]
    for _ in range(limits.JSON_DEPTH + 1):
        nested = [it.values() if type(it) is dict else it for it in level if type(it) in _NESTING]
        if not nested:
            return source, value
        level = list(chain.from_iterable(nested))
    return source, BadRecord(source, f"nested past the limit of {limits.JSON_DEPTH} levels")


class _Objects(Rows):
    """JSON values, each with its place. Every object may have keys of its own."""

    def __init__(self, values: Iterable[tuple[str, Any]], size: int, options: Options) -> None:
        self._values = values
        self.size = size
        self._options = options
        self._layouts: dict[tuple[str, ...], Layout] = {}

    def values(self) -> Iterable[tuple[str, Any]]:
        return self._values

    def __iter__(self) -> Iterator[Record | BadRecord]:
        return filter(None, starmap(self._record, self.values()))

    def rows(self) -> Iterator[tuple[dict[Column, object], Record | BadRecord | None]]:
        for source, value in starmap(_portable, self.values()):
            cells: dict[Column, object] = {UNREAD: None if isinstance(value, BadRecord) else value}
            if isinstance(value, dict):
                cells = {(key, 0): cell for key, cell in value.items()}
            yield cells, self._record(source, value)

    def _record(self, source: str, value: Any) -> Record | BadRecord | None:
        if type(value) is not dict:
            return value if isinstance(value, BadRecord) else BadRecord(source, NOT_AN_OBJECT)
        keys = tuple(value)
        layout = self._layouts.get(keys)
        if layout is None:
            if len(self._layouts) >= KEPT_LAYOUTS:
                self._layouts.clear()
            try:
                layout = self._layouts[keys] = columns.of_object(keys, self._options)
            except InputError as error:
                return BadRecord(source, str(error))
        text = value[layout.texts[-1]] if layout.texts else ""
        if type(text) is not str and not (text is None and layout.fields):
            return BadRecord(source, f"the value of {layout.texts[-1]!r} is not a string")
        return layout.record(source, value)


class _Lines(_Objects):
    """Lines of JSON, which the worker parses."""

    def __init__(self, span: Partition, options: Options) -> None:
        super().__init__((), span.size, options)
        self._span = span

    def values(self) -> Iterator[tuple[str, Any]]:
        for line in self._span:
            yield line.source, _parsed(str(line.content)) if isinstance(line, Record) else line


def _read_line(source: str, data: bytes, start: int, end: int, options: Options) -> Record | None:
    line = _decoded(data[start:end]).strip(AROUND_AN_OBJECT)
    return Record(source, line) if line and not line.isspace() else None


def _decoded(data: bytes) -> str:
    """JSON should be UTF-8, and then needs no guess."""
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        return decode(data)


def _parsed(line: str) -> object:
    """The value that a line holds, or else the line itself."""
    if len(line) > limits.SPREADSHEET_CELLS and _holds_too_much(line):
        return line
    try:
        value, end = _DECODER.raw_decode(line)
    except (ValueError, RecursionError):
        return line
    return value if end == len(line) else line


def _holds_too_much(text: str) -> bool:
    """A parsed value takes tens of times the bytes of `[],`."""
    return sum(map(text.count, ",[{")) > limits.SPREADSHEET_CELLS


def _is_document(stream: Stream) -> bool:
    """Whether the JSON is all on one line, or its first object goes on past its line."""
    blocks = []
    for block in stream.blocks:
        blocks.append(block)
        if b"\n" in block.strip() or len(blocks) * PARTITION_BYTES > limits.MESSAGE_BYTES:
            break
    start = b"".join(blocks)
    stream.blocks = chain(blocks, stream.blocks)
    first, _, rest = start.decode("utf-8-sig", "replace").lstrip(AROUND_AN_OBJECT).partition("\n")
    if not rest.strip(AROUND_AN_OBJECT):
        return True
    if isinstance(_parsed(first.strip(AROUND_AN_OBJECT)), dict):
        return False
    # The first of many lines may be broken, or be a title.
    return kinds.start(start).startswith(b"[") or first.rstrip().endswith(("{", "[", ",", ":"))


def _document(data: bytes | None) -> Any:
    if data is None or _holds_too_much(text := _decoded(data)):
        raise InputError(
            f"larger than the limit of {limits.SPREADSHEET_BYTES:,} bytes or "
            f"{limits.SPREADSHEET_CELLS:,} values a JSON document: save one object a line"
        )
    values, end = [], 0
    try:
        # `jq` writes one value after another.
        while start := _VISIBLE.search(text, end):
            value, end = _DECODER.raw_decode(text, start.start())
            values.append(value)
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
    return values[0] if len(values) == 1 else values


def _array(document: Any, options: Options) -> list[Any]:
    """The document's records: an array, the one array of objects in an object, or that object."""
    if isinstance(document, list):
        return [{"text": value} if isinstance(value, str) else value for value in document]
    if rows := _rows_of_columns(document, options):
        return rows
    arrays = dict(_arrays_within(document))
    usable = [key for key, array in arrays.items() if _has_text(array[0], options)]
    if not arrays or (_has_text(document, options) and (_has_label(document) or not usable)):
        return [document]
    # Beside the array there may be a text such as `"message": "success"`.
    if _has_text(document, options) and not _has_label(arrays[usable[0]][0]):
        usable.append("the object around it")
    usable = usable or list(arrays)
    if len(usable) > 1:
        raise InputError(
            f"cannot tell what holds the messages ({', '.join(usable[:10])}): "
            "save the array in a file of its own"
        )
    return arrays[usable[0]]


def _rows_of_columns(document: Any, options: Options) -> list[dict[str, Any]]:
    """Unless told otherwise, pandas writes each column as an object, with a key for each row."""
    table = document if isinstance(document, dict) else {}
    first: Any = next(iter(table.values()), None)
    if not all(isinstance(it, dict) and it.keys() == first.keys() for it in table.values()):
        return []
    rows = [{name: column[key] for name, column in table.items()} for key in first or ()]
    return rows if rows and _has_text(rows[0], options) else []


def _arrays_within(document: Any) -> Iterator[tuple[str, list[Any]]]:
    pending = [("", document)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict):
            pending += [(f"{path[-40:]}.{key}", inner) for key, inner in reversed(value.items())]
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            yield path[1:], value


def _has_label(value: dict[str, Any]) -> bool:
    return any(columns.key_of(key) in columns.LABEL_NAMES for key in value)


def _has_text(value: Any, options: Options) -> bool:
    try:
        layout = columns.of_object(tuple(value) if isinstance(value, dict) else (), options)
    except InputError:
        return False
    return all(isinstance(value[key], str) for key in layout.texts[-1:])
