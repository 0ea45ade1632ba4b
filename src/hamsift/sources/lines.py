"""Read word counts that have a message on each line: `ID LABEL word count word count ...`."""

from __future__ import annotations

from collections.abc import Iterator

from hamsift.message import WordCounts
from hamsift.message.charset import decode
from hamsift.sources import labels, spans
from hamsift.sources.record import BadRecord, Options, Partition, Record, UnknownLabel
from hamsift.sources.splitter import line_starts
from hamsift.sources.stream import Stream

COUNT_DIGITS = 9


def word_count_partitions(stream: Stream, options: Options) -> Iterator[Partition]:
    return spans.partitions(stream, line_starts, _read_word_counts, options)


def is_count(text: str) -> bool:
    return text.isdecimal() and len(text) <= COUNT_DIGITS


def _read_word_counts(
    source: str, data: bytes, start: int, end: int, options: Options
) -> Record | BadRecord | None:
    fields = decode(data[start:end]).split()
    if not fields:
        return None
    words, numbers = fields[2::2], fields[3::2]
    if len(fields) % 2 or not all(map(is_count, numbers)):
        return BadRecord(source, "not a line of the form 'ID LABEL word count word count ...'")
    counts: dict[str, int] = {}
    for word, number in zip(words, numbers, strict=True):
        counts[word] = counts.get(word, 0) + int(number)
    label = None
    if options.labels:
        label = labels.meanings(options.label_names).get(labels.spelling(fields[1]))
        if label is None:
            return UnknownLabel(source, fields[1])
    return Record(source, WordCounts(fields[0], counts), label)
