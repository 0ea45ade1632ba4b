# cython: boundscheck=False, wraparound=False, cdivision=True
"""Find a message's tokens, hashing each in the loop that finds it.

A token counts once a message. It becomes a `str` only for `describe`, which runs the same loops.
"""

from __future__ import annotations

import os

import cython
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.cpython.mem import PyMem_Calloc, PyMem_Free, PyMem_Realloc
from cython.cimports.libc.math import log2

from hamsift.message import Message, WordCounts

FIELDS = (
    "body", "body-pair", "subject", "subject-pair", "header", "layout", "markup", "link",
    "size", "shape", "gram",
)  # fmt: skip
BODY = cython.declare(cython.int, 0)
SUBJECT = cython.declare(cython.int, 2)
HEADER = cython.declare(cython.int, 4)
LAYOUT = cython.declare(cython.int, 5)
MARKUP = cython.declare(cython.int, 6)
LINK = cython.declare(cython.int, 7)
SIZE = cython.declare(cython.int, 8)
SHAPE = cython.declare(cython.int, 9)
GRAM = cython.declare(cython.int, 10)
FIELD_COUNT = cython.declare(cython.int, 11)

SEED = cython.declare(cython.ulonglong, 0xCBF29CE484222325)
MULTIPLIER = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)
SCATTER = cython.declare(cython.uint, int.from_bytes(os.urandom(4)) | 1)

SPACE = cython.declare(cython.uint, 0)
ALONE = cython.declare(cython.uint, 1)


@cython.cfunc
@cython.exceptval(check=False)
def _wide_letter(character: cython.Py_UCS4) -> cython.uint:
    code: cython.uint = ord(character)
    if code < 32 or character.isspace():
        return SPACE
    if (
        0x0E00 <= code < 0x10A0
        or 0x1780 <= code < 0x1800
        or 0x2E80 <= code < 0xA4D0
        or 0xAC00 <= code < 0xD7B0
        or 0x20000 <= code < 0x40000
    ):
        return ALONE
    if character.isalnum() or 0x0300 <= code < 0x0E00:
        lower: cython.Py_UCS4 = character.lower()[0]
        return ord(lower)
    return ALONE


LATIN1 = cython.declare(cython.uint[256], [_wide_letter(code) for code in range(256)])


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _letter(character: cython.Py_UCS4) -> cython.uint:
    code: cython.uint = ord(character)
    return LATIN1[code] if code < 256 else _wide_letter(character)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _step(state: cython.ulonglong, value: cython.ulonglong) -> cython.ulonglong:
    return (state ^ value) * MULTIPLIER


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _join(first: cython.ulonglong, second: cython.ulonglong) -> cython.ulonglong:
    return _step(first, first >> 29) + second


@cython.cfunc
def _hash(text: str) -> cython.ulonglong:
    state: cython.ulonglong = SEED
    for character in text:
        state = _step(state, ord(character))
    return state


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _shape(character: cython.Py_UCS4) -> cython.uint:
    if character.isdigit():
        return 57
    if character.isupper():
        return 65
    return 97 if character.isalpha() else ord(character)


SHAPES = cython.declare(cython.uint[256], [_shape(code) for code in range(256)])


@cython.final
@cython.cclass
class Scanner:
    seen: cython.p_uint
    hashes: cython.p_uint
    fields: cython.p_uchar
    count: cython.uint
    room: cython.uint
    bits: cython.int
    names: list[str] | None

    def __dealloc__(self) -> None:
        PyMem_Free(self.seen)
        PyMem_Free(self.hashes)
        PyMem_Free(self.fields)

    @cython.cfunc
    def grow(self) -> cython.void:
        self.bits = self.bits + 1 if self.bits else 13
        self.room = 1 << (self.bits - 2)
        PyMem_Free(self.seen)
        self.seen = cython.cast(cython.p_uint, PyMem_Calloc(1 << self.bits, 4))
        self.hashes = cython.cast(cython.p_uint, PyMem_Realloc(self.hashes, self.room * 4))
        self.fields = cython.cast(cython.p_uchar, PyMem_Realloc(self.fields, self.room))
        if not (self.seen and self.hashes and self.fields):
            raise MemoryError
        index: cython.uint
        for index in range(self.count):
            self.mark(self.hashes[index])

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def mark(self, key: cython.uint) -> cython.bint:
        slot: cython.uint = (key * SCATTER) >> (32 - self.bits)
        while min(self.seen[slot], self.seen[slot] ^ key):
            slot = (slot + 1) & ((1 << self.bits) - 1)
        new: cython.bint = self.seen[slot] == 0
        self.seen[slot] = key
        return new

    @cython.cfunc
    @cython.inline
    def add(self, field: cython.int, state: cython.ulonglong) -> cython.bint:
        """Record a token, and say whether it wants a name."""
        if self.count == self.room:
            self.grow()
        key: cython.uint = max(1, _step(state + field, state >> 32) >> 32)
        new: cython.bint = self.mark(key)
        self.hashes[self.count] = key
        self.fields[self.count] = field
        self.count += new
        return self.names is not None and new

    @cython.cfunc
    def name(self, name: str) -> cython.void:
        self.names.append(name)

    @cython.cfunc
    def add_text(self, field: cython.int, text: str) -> cython.void:
        if self.add(field, _hash(text)):
            self.name(text)

    @cython.cfunc
    def prose(self, field: cython.int, text: str) -> cython.void:
        size: cython.Py_ssize_t = len(text)
        end: cython.Py_ssize_t = 0
        previous: cython.ulonglong = 0
        previous_start: cython.Py_ssize_t = 0
        previous_end: cython.Py_ssize_t = 0
        while end < size:
            start: cython.Py_ssize_t = end
            letter: cython.uint = _letter(text[end])
            end += 1
            if letter == SPACE:
                continue
            word: cython.ulonglong
            if letter == ALONE:
                word = _step(SEED, ord(text[start]))
            else:
                word = _step(SEED, letter)
                while end < size and (letter := _letter(text[end])) > ALONE:
                    word = _step(word, letter)
                    end += 1
            if self.add(field, word):
                self.name(text[start:end].lower())
            if previous and self.add(field + 1, _join(previous, word)):
                self.name(f"{text[previous_start:previous_end]} {text[start:end]}".lower())
            previous, previous_start, previous_end = word, start, end

    @cython.cfunc
    def terms(self, field: cython.int, label: str, text: str) -> cython.void:
        size: cython.Py_ssize_t = len(text)
        prefix: cython.ulonglong = _hash(label)
        end: cython.Py_ssize_t = 0
        run: cython.ulonglong = prefix
        run_start: cython.Py_ssize_t = 0
        while end < size:
            start: cython.Py_ssize_t = end
            word: cython.ulonglong = prefix
            letter: cython.uint
            while end < size and (letter := _letter(text[end])) > ALONE:
                word = _step(word, letter)
                end += 1
            if end == start and ord(text[end]) > 0xE00:
                word = _step(word, ord(text[end]))
                end += 1
            if end > start:
                if self.add(field, word):
                    self.name(f"{label}:{text[start:end].lower()}")
                if start > run_start and self.add(field, _join(run, word)):
                    self.name(f"{label}:{text[run_start:end].lower()}")
                run, run_start = word, start
            if end < size and ord(text[end]) <= 0xE00:
                if text[end] not in ".@-":
                    run_start = end + 1
                end += 1

    @cython.cfunc
    def shapes(
        self, field: cython.int, label: str, text: str, limit: cython.int
    ) -> cython.void:
        size: cython.Py_ssize_t = min(len(text), 5000)
        prefix: cython.ulonglong = _hash(label)
        marks = cython.declare(cython.uint[32])
        end: cython.Py_ssize_t = 0
        while end < size:
            state: cython.ulonglong = prefix
            count: cython.int = 0
            last: cython.uint = 0
            while end < size and (code := cython.cast(cython.uint, ord(text[end]))) > 32:
                mark: cython.uint = SHAPES[code] if code < 256 else _shape(code)
                if mark != last and count < limit:
                    marks[count] = last = mark
                    state = _step(state, mark)
                    count += 1
                end += 1
            end += 1
            if count and self.add(field, state):
                self.name(label + "".join([chr(marks[index]) for index in range(count)]))

    @cython.cfunc
    def sizes(self, text: str) -> cython.void:
        digits: cython.int = 0
        index: cython.Py_ssize_t
        size: cython.Py_ssize_t = min(len(text), 5000)
        for index in range(size + 1):
            if index < size and 48 <= ord(text[index]) <= 57:
                digits += 1
            elif digits:
                if self.add(SIZE, min(digits, 20)):
                    self.name(f"digits:{min(digits, 20)}")
                digits = 0
        step: cython.int = cython.cast(cython.int, 2 * log2(1 + len(text)))
        if self.add(SIZE, 100 + 100 * step):
            self.name(f"length:{2 ** (step / 2.0):.0f}")

    @cython.cfunc
    def grams(self, text: str) -> cython.void:
        window: cython.ulonglong = 0
        index: cython.Py_ssize_t
        for index in range(min(len(text), 1000)):
            letter: cython.uint = _letter(text[index])
            window = window << 16 ^ (ord(text[index]) if letter == ALONE else letter)
            if index >= 3 and self.add(GRAM, _step(SEED, window)):
                self.name(text[index - 3 : index + 1].lower())

    @cython.cfunc
    def scan(self, message: Message | WordCounts) -> cython.void:
        if isinstance(message, WordCounts):
            for word, count in message.counts.items():
                if count:
                    self.add_text(BODY, word)
            return
        text: str = message.text
        self.prose(BODY, text)
        self.prose(SUBJECT, message.subject)
        self.sizes(text)
        self.shapes(SHAPE, "", text, 8)
        self.grams(text)
        previous: str = ""
        for name, value in message.headers:
            if self.add(LAYOUT, _join(_hash(previous), _hash(name))):
                self.name(f"order:{previous}>{name}")
            previous = name
            if name == "date" or name == "message-id":
                self.shapes(LAYOUT, name, value, 24)
            if name == "received":
                value = value.rpartition(";")[0] or value
            if name != "date":
                self.terms(HEADER, name, value)
        for filename in message.filenames:
            self.terms(HEADER, "filename", filename)
        for link in message.links:
            self.terms(LINK, "link", link[:100])
        for mark in message.structure.split():
            self.add_text(MARKUP, mark)

    @cython.cfunc
    def vector(self) -> bytes:
        vector: bytes = PyBytes_FromStringAndSize(cython.NULL, 4 * (FIELD_COUNT + self.count))
        words = cython.cast(cython.p_uint, PyBytes_AS_STRING(vector))
        places = cython.declare(cython.uint[16])
        index: cython.uint
        for index in range(FIELD_COUNT):
            words[index] = 0
        for index in range(self.count):
            words[self.fields[index]] += 1
        places[0] = FIELD_COUNT
        for index in range(FIELD_COUNT):
            places[index + 1] = places[index] + words[index]
        for index in range(self.count):
            words[places[self.fields[index]]] = self.hashes[index]
            places[self.fields[index]] += 1
        return vector


def tokenise(message: Message | WordCounts) -> bytes:
    """The message's vector."""
    scanner: Scanner = Scanner()
    scanner.scan(message)
    return scanner.vector()


def describe(message: Message | WordCounts) -> list[tuple[str, str, int]]:
    """The field, text and hash of each token, in the vector's order."""
    scanner: Scanner = Scanner()
    scanner.names = names = []
    scanner.scan(message)
    found = sorted([(scanner.fields[index], index) for index in range(scanner.count)])
    return [(FIELDS[field], names[index], scanner.hashes[index]) for field, index in found]
