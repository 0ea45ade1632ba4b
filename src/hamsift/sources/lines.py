"""Read the formats that have a record on each line: JSON Lines and word counts."""

from __future__ import annotations

import json

from hamsift.errors import InputError
from hamsift.message import WordCounts
from hamsift.message.charset import decode
from hamsift.sources import columns, labels, spans
from hamsift.sources.record import BadRecord, Record
from hamsift.sources.splitter import line_starts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from hamsift.sources.record import Options, Partition
    from hamsift.sources.stream import Stream


def json_partitions(stream: Stream, options: Options) -> Iterator[Partition]:
    return spans.partitions(stream, line_starts, _read_json, options)


def word_count_partitions(stream: Stream, options: Options) -> Iterator[Partition]:
    return spans.partitions(stream, line_starts, _read_word_counts, options)


def _read_json(
    source: str, data: bytes, start: int, end: int, options: Options
) -> Record | BadRecord | None:
    # Brackets and commas around it let an array with one object a line pass too.
    line = decode(data[start:end]).strip().strip("[], ")
    if not line:
        return None
    try:
        fields = json.loads(line, strict=False)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        return BadRecord(source, 'not a JSON object like {"label": "spam", "text": "..."}')
    try:
        text_keys, label_key = columns.of_object(tuple(fields), options)
        texts = [fields[key] for key in text_keys]
        if not isinstance(texts[-1], str):
            return BadRecord(source, f"the value of {text_keys[-1]!r} is not a string")
        text = "\n".join(part for part in texts if part and isinstance(part, str))
        return Record(source, text, labels.parse(fields.get(label_key)))
    except InputError as error:
        return BadRecord(source, str(error))


def _read_word_counts(
    source: str, data: bytes, start: int, end: int, options: Options
) -> Record | BadRecord | None:
    fields = decode(data[start:end]).split()
    if not fields:
        return None
    words, numbers = fields[2::2], fields[3::2]
    if len(fields) % 2 or not all(number.isdecimal() and len(number) < 10 for number in numbers):
        return BadRecord(source, "not a line of the form 'ID LABEL word count word count ...'")
    counts: dict[str, int] = {}
    for word, number in zip(words, numbers, strict=True):
        counts[word] = counts.get(word, 0) + int(number)
    try:
        label = labels.parse(fields[1]) if options.labels else None
    except InputError as error:
        return BadRecord(source, str(error))
    return Record(source, WordCounts(fields[0], counts), label)
