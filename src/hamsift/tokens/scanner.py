# cython: infer_types=True
"""Which part of a message gives which kind of token."""

from __future__ import annotations

from collections.abc import Iterable

import cython
from cython import Py_ssize_t, ulonglong
from cython.cimports.hamsift.message.content import Message
from cython.cimports.hamsift.tokens.bag import Bag
from cython.cimports.hamsift.tokens.origin import sender_tokens
from cython.cimports.hamsift.tokens.shapes import add_grams, add_measures, add_shapes
from cython.cimports.hamsift.tokens.words import add_prose, add_terms, hash_of, joined

from hamsift.message import WordCounts
from hamsift.tokens.fields import FIELDS, split, trim
from hamsift.tokens.scripts import scripts_of

BODY = cython.declare(cython.int, FIELDS["body"])
SUBJECT = cython.declare(cython.int, FIELDS["subject"])
HEADER = cython.declare(cython.int, FIELDS["header"])
LAYOUT = cython.declare(cython.int, FIELDS["layout"])
MARKUP = cython.declare(cython.int, FIELDS["markup"])
LINK = cython.declare(cython.int, FIELDS["link"])
MEASURE = cython.declare(cython.int, FIELDS["measure"])
SHAPE = cython.declare(cython.int, FIELDS["shape"])
OPENING = cython.declare(cython.int, FIELDS["opening"])
GRAM = cython.declare(cython.int, FIELDS["gram"])
SHAPE_GRAM = cython.declare(cython.int, FIELDS["shape-gram"])
FIELD = cython.declare(cython.int, FIELDS["field"])
SCRIPT = cython.declare(cython.int, FIELDS["script"])
SENDER = cython.declare(cython.int, FIELDS["sender"])

LINK_CHARACTERS = cython.declare(Py_ssize_t, 80)  # the rest is tracking codes
LONGEST_HOST = cython.declare(Py_ssize_t, 264)  # with its scheme


def tokenise(message: Message | WordCounts) -> bytes:
    """The message's vector."""
    bag: Bag = Bag()
    _scan(message, bag)
    return bag.vector()


def describe(
    message: Message | WordCounts, hashes: Iterable[int] | None = None
) -> list[tuple[str, str, int]]:
    """The field, text and hash of these tokens, or of all that a lesson keeps, in order."""
    if hashes is None:
        hashes = split(trim(tokenise(message)))[1]
    bag: Bag = Bag()
    bag.ask_for_names(hashes)
    _scan(message, bag)
    return bag.described()


@cython.cfunc
def _scan(content: Message | WordCounts, bag: Bag) -> None:
    if not isinstance(content, Message):
        words = [word for word, count in content.counts.items() if count]
        _add_whole(bag, BODY, words)
        _add_whole(bag, SCRIPT, scripts_of("".join(words)))
        return
    message: Message = content
    text: str = message.text
    add_prose(bag, BODY, text, OPENING)
    add_shapes(bag, SHAPE, "", text, 8)
    add_measures(bag, MEASURE, text)
    _add_whole(bag, SCRIPT, scripts_of(text))
    for link in message.links:
        add_terms(bag, LINK, "link", link, _useful_length(link))
    if message.fields:
        _add_fields(bag, message.fields)
    if not message.is_mail:
        # A bare text has little else to go on. Mail gains nothing from them.
        add_grams(bag, GRAM, SHAPE_GRAM, text)
        return
    add_prose(bag, SUBJECT, message.subject)
    _add_headers(bag, message.headers, message.sender)
    _add_whole(bag, SENDER, sender_tokens(message))
    add_terms(bag, SENDER, "from-name", message.sender_name, len(message.sender_name))
    for filename in message.filenames:
        add_terms(bag, HEADER, "filename", filename, len(filename))
    _add_whole(bag, MARKUP, message.structure.split())


@cython.cfunc
def _useful_length(link: str) -> Py_ssize_t:
    """The host counts however long it is."""
    if len(link) <= LINK_CHARACTERS:
        return len(link)
    host_end: Py_ssize_t = link.find("/", len("https://"), LONGEST_HOST)
    return max(LINK_CHARACTERS, host_end if host_end >= 0 else min(len(link), LONGEST_HOST))


@cython.cfunc
def _add_headers(bag: Bag, headers: list[tuple[str, str]], sender: str) -> cython.int:
    previous: str = ""
    state: ulonglong = hash_of(previous)
    name: str
    value: str
    for name, value in headers:
        before, state = state, hash_of(name)
        order: ulonglong = joined(before, state)
        bag.add(LAYOUT, cython.address(order), 1)
        if bag.wants_name(LAYOUT, order):
            bag.name(LAYOUT, order, f"order:{previous}>{name}")
        previous = name
        if name == "date":
            add_shapes(bag, LAYOUT, "date:", value, 3)
            continue
        if name == "from":
            value = sender  # A display name may pose as anyone's address.
        elif name == "message-id":
            add_shapes(bag, LAYOUT, "message-id:", value, 3)
        # When a mail came says nothing about the next one.
        date_start: Py_ssize_t = value.rfind(";") if name == "received" else -1
        add_terms(bag, HEADER, name, value, date_start if date_start >= 0 else len(value))
    return 0


@cython.cfunc
def _add_fields(bag: Bag, fields: list[tuple[str, str]]) -> cython.int:
    from hamsift.tokens.values import parts_of  # only records need it, and it is slow to import

    for name, value in fields:
        wholes, words = parts_of(value)
        _add_whole(bag, FIELD, [f"{name}:{whole}" for whole in wholes])
        add_terms(bag, FIELD, name, words, len(words))
    return 0


@cython.cfunc
def _add_whole(bag: Bag, field: cython.int, words: list[str]) -> cython.int:
    for word in words:
        state: ulonglong = hash_of(word)
        bag.add(field, cython.address(state), 1)
        if bag.names is not None:
            bag.name(field, state, word)
    return 0
