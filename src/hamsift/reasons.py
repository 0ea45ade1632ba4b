"""Say in plain language why a message got its score.

An explanation lists every token, and most tokens mean nothing to a reader. Here they become
*words*, which are quoted, and *signs*, each of which is the sum of all tokens on one topic.
`explain`, the web page, the history and spamd's report all show these.

A reason quotes the message, so whoever shows it must treat it as text from outside.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from hamsift.verdict import Evidence, Explanation

WORDS_A_SIDE = 8
SIGNS_A_SIDE = 4
WEAKEST = 0.005  # less than this is shown as 0.00
LONGEST_QUOTE = 40
LONGEST_SCRAP = 4

WORD_FIELDS = frozenset(("body", "body-pair", "subject", "subject-pair", "opening"))

# A topic that ends in {} quotes one of its tokens there.
PUNCTUATION = "its punctuation{}"
CHARACTERS = "single characters{}"
FORMAT = "how it is formatted and encoded"
SHAPES = "its use of capitals, digits and symbols"

# Fields in which all tokens are on one topic.
FIELD_TOPICS = {
    "layout": "how its headers are laid out",
    "markup": FORMAT,
    "link": "where its links lead{}",
    "shape": SHAPES,
    "shape-gram": SHAPES,
    "gram": "parts of its words",
    "script": "the writing system that it uses{}",
}

# Elsewhere a token starts with a label, as "from:example.org" does. Each topic has its labels.
_LABELS = {
    "its sender{}": "from from-name sender x-sender organization",
    "its recipients{}": "to cc",
    "where replies go{}": "reply-to mail-followup-to",
    "the servers that it came through{}": "received x-originating-ip",
    "the program that sent it{}": "x-mailer user-agent x-mimeole",
    "its message ID{}": "message-id",
    "being a reply": "in-reply-to thread-index",
    "its mailing list{}": "list-id mailing-list",
    "how it offers to unsubscribe": "list-unsubscribe list-unsubscribe-post",
    "being marked as bulk or automatic mail": "precedence auto-submitted feedback-id",
    "the priority that it claims": "priority x-priority x-msmail-priority importance",
    "asking for a read receipt": "disposition-notification-to",
    "the language that it declares{}": "content-language x-accept-language",
    FORMAT: "content-type content-class mime-version",
    "the names of its attachments{}": "filename",
    "its length": "length rough-length",
    "how much of it is in capitals": "capitals",
    "the numbers in it": "digits digit-run",
    "the length of its words": "word-length",
    "the length of its lines": "line-length",
}
LABEL_TOPICS = {label: topic for topic, labels in _LABELS.items() for label in labels.split()}

# Tokens that are a topic each.
TOKEN_TOPICS = {
    "trick:hidden-text": "text that is hidden from the reader",
    "html:hidden": "text that is hidden from the reader",
    "trick:invisible": "invisible characters inside words",
    "trick:look-alike": "look-alike letters from another alphabet",
    "dmarc:fail": "failing the check of its sender's domain (DMARC)",
    "agrees:reply-to": "replies go to its sender's own domain",
    "differs:reply-to": "replies go to another domain than its sender's",
    "agrees:message-id": "its message ID is from its sender's domain",
    "differs:message-id": "its message ID is from another domain than its sender's",
    "agrees:to": "its sender and recipient share a domain",
    "differs:to": "its sender and recipient have different domains",
    "agrees:from-name": "its sender's name shows an address of their own domain",
    "differs:from-name": "its sender's name shows an address of another domain",
}

# A sender rule's token is its kind, and then any address that it names.
RULE_TOPICS = {
    "allow": "its sender is on the allow list{}",
    "block": "its sender is on the block list{}",
    "correspondent": "the recipient has written to its sender",
    "reply": "it answers a mail that the recipient sent",
}


class Reason(NamedTuple):
    """`contribution` is what it adds to the score: towards spam if positive."""

    text: str
    contribution: float
    is_word: bool = False

    def as_dict(self) -> dict[str, object]:
        kind = "word" if self.is_word else "sign"
        return {"text": self.text, "contribution": self.contribution, "kind": kind}


def strongest(explanation: Explanation, most: int) -> list[Reason]:
    """The strongest reasons, strongest first.

    A sign sums many tokens and would crowd out every word, so words get half of the places.
    """
    found_words, found_signs = list(islice(words(explanation), most)), signs(explanation)
    kept_signs = found_signs[: max(most // 2, most - len(found_words))]
    return _by_strength(found_words[: most - len(kept_signs)] + kept_signs)


def each_side(explanation: Explanation) -> list[Reason]:
    """The strongest words and then signs towards spam, and the same towards ham."""
    kinds = (list(words(explanation)), WORDS_A_SIDE), (signs(explanation), SIGNS_A_SIDE)
    found = []
    for side in (1, -1):
        for candidates, most in kinds:
            found += [it for it in candidates if it.contribution * side >= WEAKEST][:most]
    return found


def words(explanation: Explanation) -> Iterator[Reason]:
    """The words and phrases, strongest first, with no word twice."""
    totals: defaultdict[str, float] = defaultdict(float)
    for item in explanation.evidence:
        if item.field in WORD_FIELDS and (wording := _wording(item.token)):
            totals[wording] += item.contribution
    listed: set[str] = set()
    for wording in sorted(totals, key=lambda wording: -abs(totals[wording])):
        parts = wording.split()
        if listed.isdisjoint(parts):
            listed.update(parts)
            phrase = "".join(parts) if all(map(_is_unspaced, parts)) else wording
            yield Reason(_quoted(phrase), totals[wording], is_word=True)


def signs(explanation: Explanation) -> list[Reason]:
    """All the evidence but the words, by topic, strongest first."""
    by_topic: defaultdict[str, list[Evidence]] = defaultdict(list)
    for item in explanation.evidence:
        if topic := _topic(item.field, item.token):
            by_topic[topic].append(item)
    found = []
    for topic, items in by_topic.items():
        if total := sum([item.contribution for item in items]):
            text = topic.removesuffix("{}")
            found.append(Reason(text if text == topic else text + _example(items, total), total))
    return _by_strength(found)


def as_dicts(explanation: Explanation) -> list[dict[str, object]]:
    """The `reasons` of an explanation in JSON."""
    return [reason.as_dict() for reason in each_side(explanation)]


def _topic(field: str, token: str) -> str | None:
    """What a token is a sign of, or None if it counts among the words."""
    if field in WORD_FIELDS:
        if _wording(token):
            return None
        return CHARACTERS if any(map(_is_unspaced, token)) else PUNCTUATION
    if field == "rule":
        return RULE_TOPICS.get(token.partition(" ")[0], "a sender rule{}")
    if topic := TOKEN_TOPICS.get(token) or FIELD_TOPICS.get(field):
        return topic
    label, colon, _ = token.partition(":")
    if field == "field":
        return f"its {label} field{{}}"
    # A field or label that is not listed above goes by its own name.
    return LABEL_TOPICS.get(label) or f"its {(label if colon else field).replace('-', ' ')}{{}}"


def _wording(token: str) -> str:
    """The word or two words in a token, less any punctuation that is paired with a word."""
    first, _, second = token.partition(" ")
    if _is_word(first) and _is_word(second):
        return token
    word = second if _is_word(second) else first
    return word if _is_word(word) and not _is_unspaced(word) else ""


def _is_word(text: str) -> bool:
    """The tokeniser makes a token of each other character. Thai's vowels are not `isalnum`."""
    return len(text) > 1 or text.isalnum() or "\u0e00" <= text < "\u10a0"


def _is_unspaced(text: str) -> bool:
    """Whether it is one character of a script, such as Chinese, in which pairs make words."""
    return len(text) == 1 and text >= "\u0e00" and _is_word(text)


def _example(items: list[Evidence], total: float) -> str:
    """The strongest on the topic's side, passing over scraps such as "com" if it can."""
    values = (_value(item) for item in items if item.contribution * total > 0)
    strongest = next(values)
    if items[0].field not in WORD_FIELDS and len(strongest) <= LONGEST_SCRAP:
        strongest = next((it for it in values if len(it) > LONGEST_SCRAP), strongest)
    return f" ({_quoted(strongest)})"


def _value(item: Evidence) -> str:
    if item.field in WORD_FIELDS:
        return item.token.replace(" ", "")
    return item.token.split(" " if item.field == "rule" else ":", 1)[-1]


def _quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= LONGEST_QUOTE else f'"{text[:LONGEST_QUOTE]}..."'


def _by_strength(reasons: list[Reason]) -> list[Reason]:
    return sorted(reasons, key=lambda reason: -abs(reason.contribution))
