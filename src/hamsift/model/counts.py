# cython: boundscheck=False, wraparound=False, cdivision=True
"""The two tables of Naive Bayes: how much weight each token has in ham and in spam.

Weights are whole numbers of `1 / WEIGHT_ONE`, so counts add and subtract exactly and in any
order. They wrap at 2**32, which lets a `Counts` also hold a change, negative parts included.

A hash table maps a token to its row, and row 0, always zero, stands for every unseen token.
A *located* vector has rows in place of hashes.
"""

from __future__ import annotations

import os

import cython
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.libc.stdlib import calloc, free, realloc
from cython.cimports.libc.string import memcpy

from hamsift.errors import ModelError
from hamsift.tokens import FIELDS

WEIGHT_ONE = 256
RECORD_BYTES = 12

FIELD_COUNT = cython.declare(cython.size_t, len(FIELDS))
# Unknown to senders, so that no choice of words can crowd one part of the table.
SCATTER = cython.declare(cython.uint, int.from_bytes(os.urandom(4)) | 1)
CHECKSUM_FACTOR = cython.declare(cython.uint, 0x9E3779B1)


def words_of(vector: bytes) -> cython.p_uint:
    """The vector's words, once its field sizes are known to agree with its length."""
    words = cython.cast(cython.p_uint, PyBytes_AS_STRING(vector))
    length: cython.size_t = FIELD_COUNT
    field: cython.size_t
    for field in range(min(FIELD_COUNT, len(vector) // 4)):
        length += words[field]
    if 4 * length != len(vector):
        raise ModelError("a lesson's tokens are damaged")
    return words


@cython.cfunc
def _checksum(block: bytes) -> cython.uint:
    """Of all but the block's first word, which is where it is kept."""
    words = cython.cast(cython.p_uint, PyBytes_AS_STRING(block))
    total: cython.uint = len(block)
    index: cython.uint
    for index in range(1, len(block) // 4):
        total += words[index] * (index * CHECKSUM_FACTOR | 1)
    return total


class Counts:
    def __cinit__(self) -> None:
        self.rows = 1
        self.reserve(0)

    def __dealloc__(self) -> None:
        free(self.slots)
        free(self.table)

    def __reduce__(self) -> tuple[object, ...]:
        return Counts, (), (self.totals, self.pack(0)[0])

    def __setstate__(self, state: tuple[tuple[int, ...], bytes]) -> None:
        self.totals = state[0]
        self.add_block(state[1])

    def __len__(self) -> int:
        """The number of tokens with any weight."""
        used: cython.size_t = 0
        row: cython.size_t
        for row in range(self.rows):
            used += (self.table[2 * row] | self.table[2 * row + 1]) != 0
        return used

    @property
    def totals(self) -> tuple[int, ...]:
        """Lessons, message mass and token mass, each for ham and then spam."""
        return tuple(
            [cython.cast(cython.p_longlong, cython.address(self.sums))[i] for i in range(6)]
        )

    @totals.setter
    def totals(self, totals: tuple[int, ...]) -> None:
        self.sums.lessons = totals[0:2]
        self.sums.message_mass = totals[2:4]
        self.sums.token_mass = totals[4:6]

    @property
    def lessons(self) -> tuple[int, int]:
        return self.sums.lessons[0], self.sums.lessons[1]

    def reserve(self, tokens: cython.size_t) -> cython.void:
        """Make room for that many more tokens, with half of the slots left free."""
        bits: cython.int = max(self.bits, 8)
        while self.rows + tokens > cython.cast(cython.size_t, 1) << (bits - 1):
            bits += 1
        if bits == self.bits:
            return
        size: cython.size_t = cython.cast(cython.size_t, 1) << bits
        table = cython.cast(cython.p_uint, realloc(self.table, 4 * size))
        if table:
            self.table = table
        slots = cython.cast("Slot*", calloc(size, 8) if table else cython.NULL)
        if not slots:
            raise MemoryError
        table[0] = table[1] = 0
        old_size: cython.size_t = size >> (bits - self.bits) if self.bits else 0
        self.slots, slots, self.bits = slots, self.slots, bits
        index: cython.size_t
        for index in range(old_size):
            if slots[index].row:
                self.slots[self.find(slots[index].key)] = slots[index]
        free(slots)

    def find(self, key: cython.uint) -> cython.size_t:
        """The key's slot, or the free one where it belongs."""
        mask: cython.size_t = (cython.cast(cython.size_t, 1) << self.bits) - 1
        index: cython.size_t = cython.cast(cython.uint, key * SCATTER) >> (32 - self.bits)
        while min(self.slots[index].row, self.slots[index].key ^ key):
            index = (index + 1) & mask
        return index

    def claim(self, key: cython.uint) -> cython.uint:
        """The key's row, made if need be in room that `reserve` has set aside."""
        slot = cython.address(self.slots[self.find(key)])
        if not slot.row:
            slot.key, slot.row = key, self.rows
            self.table[2 * self.rows] = self.table[2 * self.rows + 1] = 0
            self.rows += 1
        return slot.row

    def locate(self, vector: bytes, insert: cython.bint) -> bytes:
        keys: cython.p_uint = words_of(vector)
        length: cython.size_t = len(vector) // 4
        located: bytes = PyBytes_FromStringAndSize(cython.NULL, 4 * length)
        rows = cython.cast(cython.p_uint, PyBytes_AS_STRING(located))
        memcpy(rows, keys, 4 * FIELD_COUNT)
        if insert:
            self.reserve(length)
        index: cython.size_t
        for index in range(FIELD_COUNT, length):
            key: cython.uint = keys[index]
            rows[index] = self.claim(key) if insert else self.slots[self.find(key)].row
        return located

    def add_located(
        self,
        located: cython.p_uint,
        length: cython.size_t,
        spam: cython.bint,
        weight: cython.longlong,
    ) -> cython.void:
        column: cython.p_uint = self.table + spam
        index: cython.size_t
        for index in range(FIELD_COUNT, length):
            column[2 * cython.cast(cython.size_t, located[index])] += weight
        self.sums.message_mass[spam] += weight
        self.sums.token_mass[spam] += weight * (length - FIELD_COUNT)

    def add(self, vector: bytes, spam: bool, weight: int, sign: int = 1) -> None:
        """Count a lesson, or with a sign of -1 take it out again."""
        self.sums.lessons[bool(spam)] += sign
        if weight:
            located: bytes = self.locate(vector, True)
            self.add_located(words_of(located), len(located) // 4, bool(spam), sign * weight)

    def add_counts(self, other: Counts, ham: cython.double = 1, spam: cython.double = 1) -> None:
        """Add all of another table, with each class scaled by its factor."""
        self.reserve(other.rows)
        index: cython.size_t
        for index in range(cython.cast(cython.size_t, 1) << other.bits):
            counts: cython.p_uint = other.table + 2 * other.slots[index].row
            if counts[0] | counts[1]:
                row: cython.size_t = self.claim(other.slots[index].key)
                self.table[2 * row] += cython.cast(cython.longlong, counts[0] * ham + 0.5)
                self.table[2 * row + 1] += cython.cast(cython.longlong, counts[1] * spam + 0.5)
        pairs = zip(self.totals, other.totals, (ham, spam) * 3, strict=True)
        self.totals = tuple([own + round(added * factor) for own, added, factor in pairs])

    def pack(self, bits: cython.int) -> list[bytes]:
        """The tokens as `2**bits` blocks, parted by the top bits of their hashes.

        A block is 32-bit words: a checksum, then a hash, ham count and spam count for each token.
        """
        sizes: bytearray = bytearray(8 << bits)
        ends = cython.cast(cython.pointer[cython.size_t], cython.cast(cython.p_char, sizes))
        records: bytearray = bytearray()
        words: cython.p_uint = cython.NULL
        index: cython.size_t
        writing: cython.int
        # A counting sort: the first pass sizes the blocks, and the second fills them.
        for writing in range(2):
            for index in range(cython.cast(cython.size_t, 1) << self.bits):
                counts: cython.p_uint = self.table + 2 * self.slots[index].row
                if counts[0] | counts[1]:
                    key: cython.size_t = self.slots[index].key
                    end: cython.pointer[cython.size_t] = ends + (key >> (32 - bits))
                    if writing:
                        words[end[0]] = key
                        memcpy(words + end[0] + 1, counts, 8)
                    end[0] += 3
            if not writing:
                total: cython.size_t = 0
                for index in range(1 << bits):
                    ends[index], total = total + 1, total + 1 + ends[index]
                records = bytearray(4 * total)
                words = cython.cast(cython.p_uint, cython.cast(cython.p_char, records))
        blocks = []
        for index in range(1 << bits):
            start: cython.size_t = ends[index - 1] if index else 0
            block: bytes = cython.cast(cython.p_char, words)[4 * start : 4 * ends[index]]
            cython.cast(cython.p_uint, PyBytes_AS_STRING(block))[0] = _checksum(block)
            blocks.append(block)
        return blocks

    def add_block(self, block: bytes) -> None:
        """Add what `pack` made. Totals are not part of it."""
        words = cython.cast(cython.p_uint, PyBytes_AS_STRING(block))
        if len(block) % RECORD_BYTES != 4 or words[0] != _checksum(block):
            raise ModelError("the model's counts are damaged")
        self.reserve(len(block) // RECORD_BYTES)
        index: cython.size_t
        for index in range(1, len(block) // 4, 3):
            row: cython.size_t = self.claim(words[index])
            self.table[2 * row] += words[index + 1]
            self.table[2 * row + 1] += words[index + 2]


def blocks_needed(vector: bytes, bits: cython.int) -> set[int]:
    """Which blocks of `pack(bits)` could hold the vector's tokens."""
    words: cython.p_uint = words_of(vector)
    index: cython.size_t
    return {
        cython.cast(cython.size_t, words[index]) >> (32 - bits)
        for index in range(FIELD_COUNT, len(vector) // 4)
    }
