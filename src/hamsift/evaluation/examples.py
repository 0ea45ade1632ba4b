"""A labelled message, read once and cut down to what an evaluation needs of it."""

from __future__ import annotations

import re
from collections import Counter
from sys import intern
from typing import Any, NamedTuple

from hamsift import bulk
from hamsift.errors import InputError
from hamsift.filter import make_lesson
from hamsift.message import Message, WordCounts, identity
from hamsift.scorer import readable
from hamsift.sources import BadRecord, Partition, Record

WEIGHTED = "weighted"
OPENING_CHARACTERS = 1000

_WORD = re.compile(r"\w+")


class Example(NamedTuple):
    source: str
    spam: bool
    identity: bytes
    # The weighted method's vector, or for a classic method how often each word occurs.
    tokens: Any
    # The subject and the start of the text: enough to recognise it, and to name its words.
    opening: str


def of_partition(method: str, partition: Partition) -> tuple[list[Example | None], list[BadRecord]]:
    """Make each record's example, or None where `learn` would leave it out."""

    def make(record: Record) -> Example | None:
        if not record.taught:
            return None
        if not record.label:
            raise InputError(bulk.NO_LABEL)
        return example(record.source, record.content, record.label, method)

    return bulk.each(make, partition)


def example(source: str, content: bytes | str | WordCounts, label: str, method: str) -> Example:
    message = readable(content)
    opening = " ".join(_text(message)[: 4 * OPENING_CHARACTERS].split())[:OPENING_CHARACTERS]
    if method == WEIGHTED:
        lesson = make_lesson(content, label)
        return Example(source, lesson.spam, lesson.identity, lesson.vector, opening)
    return Example(source, label == "spam", identity(content), _word_counts(message), opening)


def _text(message: Message | WordCounts) -> str:
    if isinstance(message, WordCounts):
        return " ".join(message.counts)
    return f"{message.subject} — {message.text}" if message.subject else message.text


def _word_counts(message: Message | WordCounts) -> dict[str, int]:
    if isinstance(message, WordCounts):
        counts = message.counts
    else:
        counts = Counter(_WORD.findall(_text(message).lower()))
    # One copy of each word serves the whole corpus.
    return {intern(word): count for word, count in counts.items() if count}
