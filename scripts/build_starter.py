"""Rebuild the starter model: python scripts/build_starter.py CORPORA

CORPORA is the folder that the public corpora were unpacked into. docs/starter.md credits them.
The model keeps only counts of hashed words and word pairs. Headers and markup would tell it which
corpus or decade a mail is from, and nothing about anyone else's mail.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hamsift import starter
from hamsift.message import Message, read
from hamsift.model.counts import RECORD_BYTES, Counts, checksum
from hamsift.model.parameters import USUAL_RATE
from hamsift.scorer import Scorer
from hamsift.sources import records
from hamsift.store.lesson import Lesson
from hamsift.tokens import FIELDS, tokenise, trim
from hamsift.tokens.fields import MOST_FIELDS, by_field, joined

SIZE = 1_990_000
KEPT_FIELDS = {FIELDS[it] for it in ("body", "body-pair", "subject", "subject-pair", "opening")}
# Spam is learned only if this share of its words is in a few hams too. Otherwise a language
# that the corpora have no ham in would itself be evidence.
SHARED_WORDS = 0.7
FEW_HAMS = 2
# What the corpora's makers blanked out, and templates' placeholders.
BLANKS = re.compile(r"(?<!\S)\S*(redacted|\{\{|\}\})\S*", re.IGNORECASE)
# Wanted bulk mail has the same footers as spam, but the corpora have little of it.
FOOTER = re.compile(
    r"^.{0,300}(unsubscribe|opt.?out|rights reserved|privacy policy|these e-?mails"
    r"|in (your )?browser|preferences).{0,300}$",
    re.IGNORECASE | re.MULTILINE,
)


class Corpus(NamedTuple):
    path: str
    importance: float = 1  # more for today's mail, which is scarce
    subject: str = "header"  # or "first line", or "made up"
    labels: tuple[str, ...] = ("ham", "spam")


CORPORA = [
    Corpus("spamassassin/index"),
    Corpus("enron1.jsonl", subject="first line"),
    Corpus("enron2.jsonl", subject="first line", labels=("ham",)),  # it has SpamAssassin's spam
    Corpus("enron3.jsonl", subject="first line"),
    Corpus("sms.jsonl", importance=0.5),
    Corpus("modern-mail/spam/index", importance=2),
    Corpus("modern-mail/templates/index", importance=7, subject="made up"),
    Corpus("modern-mail/notices/index", importance=3),
    Corpus("world-texts/th-sms.jsonl"),
    Corpus("world-texts/ru-telegram.jsonl"),
]


class Example(NamedTuple):
    vector: bytes
    spam: bool
    importance: float


def restored(text: str) -> str:
    """The text without what the corpora's makers did to it, such as defanging its links."""
    return BLANKS.sub("", text.replace("hxxp", "http").replace("[.]", "."))


def vector_of(message: Message, spam: bool, corpus: Corpus) -> bytes:
    subject, text = message.subject, message.text
    if corpus.subject == "first line":
        subject, _, text = text.removeprefix("Subject:").partition("\n")
    elif corpus.subject == "made up":
        subject = ""
    text = FOOTER.sub("", text) if spam else text
    fields = by_field(tokenise(Message(True, restored(subject), restored(text), [], [], [], "")))
    return trim(joined([it if id in KEPT_FIELDS else it[:0] for id, it in enumerate(fields)]))


def examples_of(folder: Path, corpus: Corpus) -> list[Example]:
    found = []
    for record in records(str(folder / corpus.path)):
        if record.label in corpus.labels:
            spam = record.label == "spam"
            vector = vector_of(read(record.content), spam, corpus)
            found.append(Example(vector, spam, corpus.importance))
    return found


def in_known_languages(examples: list[Example]) -> list[Example]:
    words = [by_field(example.vector)[FIELDS["body"]] for example in examples]
    pairs = list(zip(examples, words, strict=True))
    hams = Counter(word for example, held in pairs if not example.spam for word in held)
    shared = {word for word, count in hams.items() if count >= FEW_HAMS}
    return [
        example
        for example, held in pairs
        if not example.spam or len(shared.intersection(held)) >= SHARED_WORDS * len(held)
    ]


def pruned(counts: Counts) -> bytes:
    """A block of the tokens with the most weight, which new mail is likeliest to have."""
    table = np.frombuffer(counts.pack(0)[0], "<u4")[1:].reshape(-1, 3)
    heaviest = np.lexsort((table[:, 0], table[:, 1] + table[:, 2]))[-(SIZE // RECORD_BYTES) :]
    kept = table[heaviest].tobytes()
    return checksum(bytes(4) + kept).to_bytes(4, "little") + kept


def totals_of(counts: Counts) -> tuple[int, ...]:
    """They say that no lesson holds the other fields, so that those do not thin out a score."""
    whole, mass = counts.totals[: -2 * MOST_FIELDS], counts.totals[2:4]
    return *whole, *(it * (id in KEPT_FIELDS) for id in range(MOST_FIELDS) for it in mass)


def build(examples: Iterable[Example]) -> bytes:
    kept = in_known_languages(list(dict.fromkeys(examples)))
    lessons = [Lesson(sha256(it.vector).digest(), it.spam, it.vector) for it in kept]
    [layer] = Scorer.fitted(lessons, USUAL_RATE, [it.importance for it in kept]).layers
    return starter.pack(totals_of(layer.counts), pruned(layer.counts))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    every = (it for corpus in CORPORA for it in examples_of(Path(sys.argv[1]), corpus))
    Path(starter.PATH).write_bytes(build(every))
