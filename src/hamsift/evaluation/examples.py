"""A labelled message, read once and cut down to what an evaluation needs of it."""

from __future__ import annotations

import re
from collections import Counter
from sys import intern
from typing import TYPE_CHECKING, Any, NamedTuple

from hamsift import bulk
from hamsift.message import Message, WordCounts, read_and_identify
from hamsift.sources import BadRecord, Partition, Record
from hamsift.tokens import tokenise, trim

if TYPE_CHECKING:
    from hamsift.message import Content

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
        label = bulk.label_to_teach(record)
        return example(record.source, record.content, label, method) if label else None

    return bulk.each(make, partition)


def example(source: str, content: Content, label: str, method: str) -> Example:
    message, (identity,) = read_and_identify(content, former=False)
    opening = " ".join(_text(message)[: 4 * OPENING_CHARACTERS].split())[:OPENING_CHARACTERS]
    tokens = trim(tokenise(message)) if method == WEIGHTED else _word_counts(message)
    return Example(source, label == "spam", identity, tokens, opening)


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
