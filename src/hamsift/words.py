"""Find the words of some messages that a model holds to be the strongest signs of spam or ham."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from hamsift.message import Message, WordCounts
from hamsift.scorer import Scorer, readable
from hamsift.tokens import FIELDS, describe, tokenise, trim
from hamsift.tokens.fields import by_field, lone_vector

if TYPE_CHECKING:
    from hamsift.message import Content

BATCH_MESSAGES = 500
WORD_FIELDS = ("body", "subject", "field")
# From Thai onwards come the scripts that count character by character. Their pairs are the words.
LONE_LETTER = r"[^\W\0-\u0dff\u10a0-\u177f\u1800-\u2e7f]"


class Word(NamedTuple):
    """`evidence` is the log-odds that it adds when alone, and `messages` is how many hold it."""

    word: str
    field: str
    label: str
    evidence: float
    messages: int


def strongest(scorer: Scorer, contents: Iterable[Content], most: int) -> list[Word]:
    """The spam words and then the ham words, each side with its strongest first."""
    messages = map(readable, contents)
    batches = iter(lambda: list(islice(messages, BATCH_MESSAGES)), [])
    return merged((among(scorer, batch, most) for batch in batches), most)


def merged(parts: Iterable[list[Word]], most: int) -> list[Word]:
    """A word that is among the strongest of all is so in each part that has it."""
    found: list[Word] = []
    for part in parts:
        counts: Counter[Word] = Counter()
        for word in chain(found, part):
            counts[word._replace(messages=0)] += word.messages
        ranked = sorted(counts, key=lambda word: (-abs(word.evidence), word.word, word.field))
        sides = ([word for word in ranked if word.label == side] for side in ("spam", "ham"))
        found = [word._replace(messages=counts[word]) for side in sides for word in side[:most]]
    return found


def among(scorer: Scorer, messages: Sequence[Message | WordCounts], most: int) -> list[Word]:
    """The strongest words on each side, and any that tie with the last."""
    holders: dict[int, int] = {}
    keys = [list(_word_hashes(message)) for message in messages]
    for number, held in enumerate(keys):
        holders.update(dict.fromkeys(held, number))
    counts = Counter(chain.from_iterable(keys))
    evidence = {key: scorer.judge(lone_vector(key)).score - scorer.bias for key in counts}

    @cache
    def names(number: int) -> dict[int, tuple[str, str]]:
        return {
            key: (field, token) for field, token, key in describe(messages[number], keys[number])
        }

    found = []
    for label, sign in (("spam", 1), ("ham", -1)):
        side = [key for key in counts if sign * evidence[key] > 0]
        words: list[Word] = []
        for key in sorted(side, key=lambda key: -sign * evidence[key]):
            if len(words) >= most and (not words or evidence[key] != words[-1].evidence):
                break
            field, token = names(holders[key])[key]
            if word := _as_word(field, token):
                place = field.removesuffix("-pair")
                words.append(Word(word, place, label, evidence[key], counts[key]))
        found += words
    return found


def _word_hashes(message: Message | WordCounts) -> Iterator[int]:
    hashes = by_field(trim(tokenise(message)))
    fields = list(WORD_FIELDS)
    if isinstance(message, Message):
        pairs = {"body-pair": message.text, "subject-pair": message.subject}
        fields += [field for field, text in pairs.items() if re.search(LONE_LETTER, text)]
    for field in fields:
        yield from hashes[FIELDS[field]]


def _as_word(field: str, token: str) -> str:
    """Nothing for a punctuation mark, a lone letter of those scripts, or a pair of other words."""
    if field not in WORD_FIELDS:
        return token.replace(" ", "") if re.fullmatch(f"{LONE_LETTER} {LONE_LETTER}", token) else ""
    return token if any(map(str.isalnum, token)) and not re.fullmatch(LONE_LETTER, token) else ""
