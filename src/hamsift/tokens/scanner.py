# cython: boundscheck=False, wraparound=False, cdivision=True
"""Find a message's tokens, hashing each in the loop that finds it.

A token counts once a message. It becomes a `str` only for `describe`, which runs the same loops.
"""

from __future__ import annotations

import os

import cython
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.cpython.mem import PyMem_Calloc, PyMem_Free, PyMem_Realloc
from cython.cimports.hamsift.tokens.characters import letter_of, shape_of
from cython.cimports.libc.math import log2, sqrt

from hamsift.message import Message, WordCounts
from hamsift.tokens.fields import FIELDS

BODY = cython.declare(cython.int, FIELDS.index("body"))
SUBJECT = cython.declare(cython.int, FIELDS.index("subject"))
HEADER = cython.declare(cython.int, FIELDS.index("header"))
LAYOUT = cython.declare(cython.int, FIELDS.index("layout"))
MARKUP = cython.declare(cython.int, FIELDS.index("markup"))
LINK = cython.declare(cython.int, FIELDS.index("link"))
MEASURE = cython.declare(cython.int, FIELDS.index("measure"))
SHAPE = cython.declare(cython.int, FIELDS.index("shape"))
OPENING = cython.declare(cython.int, FIELDS.index("opening"))
GRAM = cython.declare(cython.int, FIELDS.index("gram"))
SHAPE_GRAM = cython.declare(cython.int, FIELDS.index("shape-gram"))
FIELD_COUNT = cython.declare(cython.int, len(FIELDS))

SEED = cython.declare(cython.ulonglong, 0xCBF29CE484222325)
MULTIPLIER = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)
SCATTER = cython.declare(cython.uint, int.from_bytes(os.urandom(4)) | 1)

# Words and pairs come from the whole text. These other fields gain nothing from more of it.
OPENING_WORDS = cython.declare(cython.int, 20)
SHAPE_CHARACTERS = cython.declare(cython.int, 1000)
GRAM_CHARACTERS = cython.declare(cython.int, 256)
LINK_CHARACTERS = cython.declare(cython.int, 80)

SPACE = cython.declare(cython.uint, 0)
ALONE = cython.declare(cython.uint, 1)
LATIN1 = cython.declare(cython.uint[256], [letter_of(code) for code in range(256)])
SHAPES = cython.declare(cython.uint[256], [shape_of(code) for code in range(256)])


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _letter(character: cython.Py_UCS4) -> cython.uint:
    code: cython.uint = ord(character)
    return LATIN1[code] if code < 256 else letter_of(character)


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
    code: cython.uint = ord(character)
    return SHAPES[code] if code < 256 else shape_of(character)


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
    def prose(self, field: cython.int, text: str, opening: cython.int) -> cython.void:
        size: cython.Py_ssize_t = len(text)
        end: cython.Py_ssize_t = 0
        previous: cython.ulonglong = 0
        previous_start: cython.Py_ssize_t = 0
        previous_end: cython.Py_ssize_t = 0
        glued_end: cython.Py_ssize_t = 0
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
                if (letter == ALONE) | (end - start == 1) and end > glued_end:
                    glued_end = self.glue(field, text, word, start, end)
            if self.add(field, word):
                self.name(text[start:end].lower())
            if previous and self.add(field + 1, _join(previous, word)):
                self.name(f"{text[previous_start:previous_end]} {text[start:end]}".lower())
            if opening:
                opening -= 1
                if self.add(OPENING, word):
                    self.name(text[start:end].lower())
            previous, previous_start, previous_end = word, start, end

    @cython.cfunc
    def glue(
        self,
        field: cython.int,
        text: str,
        word: cython.ulonglong,
        start: cython.Py_ssize_t,
        end: cython.Py_ssize_t,
    ) -> cython.Py_ssize_t:
        """Add the whole word that "vi.ag-ra" or "v i a g r a" spells, and return its end."""
        size: cython.Py_ssize_t = len(text)
        first_end: cython.Py_ssize_t = end
        letter: cython.uint
        while end + 1 < size and _letter(text[end + 1]) > ALONE:
            if text[end] == " ":
                lone: cython.bint = end + 2 == size or _letter(text[end + 2]) <= ALONE
                if first_end - start > 1 or not lone:
                    break
            elif text[end] not in ".-_*'`~^|+,":
                break
            end += 1
            while end < size and (letter := _letter(text[end])) > ALONE:
                word = _step(word, letter)
                end += 1
        if end > first_end and self.add(field, word):
            self.name("".join([c for c in text[start:end] if _letter(c) > ALONE]).lower())
        return end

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
    def shapes(self, field: cython.int, label: str, text: str, limit: cython.int) -> cython.void:
        size: cython.Py_ssize_t = min(len(text), SHAPE_CHARACTERS)
        prefix: cython.ulonglong = _hash(label)
        marks = cython.declare(cython.uint[32])
        end: cython.Py_ssize_t = 0
        while end < size:
            state: cython.ulonglong = prefix
            count: cython.int = 0
            last: cython.uint = 0
            while end < size and (code := cython.cast(cython.uint, ord(text[end]))) > 32:
                mark: cython.uint = _shape(code)
                if mark != last and count < limit:
                    marks[count] = last = mark
                    state = _step(state, mark)
                    count += 1
                end += 1
            end += 1
            if count and self.add(field, state):
                self.name(label + "".join([chr(marks[index]) for index in range(count)]))

    @cython.cfunc
    def measure(self, label: str, step: cython.double) -> cython.void:
        whole: cython.int = cython.cast(cython.int, step)
        if self.add(MEASURE, _join(_hash(label), whole)):
            self.name(f"{label}:{whole}")

    @cython.cfunc
    def measures(self, text: str) -> cython.void:
        size: cython.Py_ssize_t = min(len(text), SHAPE_CHARACTERS)
        capitals: cython.int = 0
        digits: cython.int = 0
        spaces: cython.int = 0
        lines: cython.int = 0
        run: cython.int = 0
        index: cython.Py_ssize_t
        for index in range(size):
            mark: cython.uint = _shape(text[index])
            capitals += mark == ord("A")
            spaces += mark <= ord(" ")
            lines += mark == ord("\n")
            if mark == ord("9"):
                digits += 1
                run += 1
            elif run:
                self.measure("digit-run", min(run, 20))
                run = 0
        if run:
            self.measure("digit-run", min(run, 20))
        self.measure("length", 2 * log2(1 + len(text)))
        self.measure("rough-length", log2(1 + len(text)) + 0.5)
        self.measure("capitals", 10.0 * capitals / (1 + size))
        self.measure("digits", 8 * sqrt(1.0 * digits / (1 + size)))
        self.measure("word-length", min(12, 1.0 * size / (2 + spaces)))
        self.measure("line-length", 2 * log2(1 + 1.0 * size / (1 + lines)))

    @cython.cfunc
    def grams(self, text: str) -> cython.void:
        letters: cython.ulonglong = 0
        marks: cython.ulonglong = 0
        end: cython.Py_ssize_t
        for end in range(1, 1 + min(len(text), GRAM_CHARACTERS)):
            letter: cython.uint = _letter(text[end - 1])
            letters = letters << 16 ^ (ord(text[end - 1]) if letter == ALONE else letter)
            marks = marks << 16 ^ _shape(text[end - 1])
            if end < 3:
                continue
            if self.add(GRAM, _step(SEED, letters << 16)):
                self.name(text[end - 3 : end].lower())
            if self.add(GRAM, _step(~SEED, letters)):
                self.name(text[max(end - 4, 0) : end].lower())
            if self.add(SHAPE_GRAM, _step(SEED, marks)):
                self.name("".join([chr(_shape(c)) for c in text[max(end - 4, 0) : end]]))

    @cython.cfunc
    def scan(self, message: Message | WordCounts) -> cython.void:
        if isinstance(message, WordCounts):
            for word, count in message.counts.items():
                if count:
                    self.add_text(BODY, word)
            return
        text: str = message.text
        self.prose(BODY, text, OPENING_WORDS)
        self.prose(SUBJECT, message.subject, 0)
        self.measures(text)
        self.shapes(SHAPE, "", text, 8)
        if not message.is_mail:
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
            self.terms(LINK, "link", link[:LINK_CHARACTERS])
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
