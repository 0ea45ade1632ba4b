# cython: boundscheck=False, wraparound=False, cdivision=True
"""Count: the two tables of Naive Bayes: how much weight each token has in ham and in spam.

Weights are whole numbers of `1 / WEIGHT_ONE`, so counts add and subtract exactly and in any
order. They wrap at 2**32, which lets a `Counts` also hold a change, negative parts included.

A hash table maps a token to its row, and row 0, always zero, stands for every unseen token.
A *located* vector has rows in place of hashes.
"""

from __future__ import annotations

import mmap
import os

import cython
from cython import bint, longlong, p_char, p_int, p_longlong, p_uint, size_t, uint, void
from cython.cimports.cpython.buffer import PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.hamsift.model.counts import prefetch
from cython.cimports.libc.string import memcpy

from hamsift.errors import ModelError
from hamsift.tokens import fields

RECORD_BYTES = 12

MOST_FIELDS = cython.declare(size_t, fields.MOST_FIELDS)
TOTALS = cython.declare(size_t, 6 + 2 * fields.MOST_FIELDS)
# Unknown to senders, so that no choice of words can crowd one part of the table.
SCATTER = cython.declare(uint, int.from_bytes(os.urandom(4)) | 1)
CHECKSUM_FACTOR = cython.declare(uint, 0x9E3779B1)
MOST_WARMED = cython.declare(size_t, 4000)  # tokens; more would push the first out of the cache
AHEAD = cython.declare(size_t, 48)  # how many tokens before its turn a slot is fetched
HUGE_PAGE = 2 << 20


def hashes_of(vector: p_uint) -> p_uint:
    return vector + 1 + vector[0]


def tokens_in(vector: p_uint) -> size_t:
    tokens: size_t = 0
    field: size_t
    for field in range(vector[0]):
        tokens += vector[1 + field]
    return tokens


def length_of(vector: p_uint) -> size_t:
    """In words, its head included."""
    return 1 + vector[0] + tokens_in(vector)


@cython.cfunc
def _checked_length(vector: p_uint, room: size_t) -> size_t:
    if not room or vector[0] > min(MOST_FIELDS, room - 1) or length_of(vector) > room:
        raise ModelError("a lesson's tokens are damaged")
    return length_of(vector)


def words_of(vector: bytes) -> p_uint:
    """The vector's words, once its head is known to agree with its length."""
    words = cython.cast(p_uint, PyBytes_AS_STRING(vector))
    if 4 * _checked_length(words, len(vector) // 4) != len(vector):
        raise ModelError("a lesson's tokens are damaged")
    return words


@cython.ccall
def checksum(block: bytes) -> uint:
    """Of all but the block's first word, which is where it is kept."""
    words = cython.cast(p_uint, PyBytes_AS_STRING(block))
    total: uint = len(block)
    index: uint
    for index in range(1, len(block) // 4):
        total += words[index] * (index * CHECKSUM_FACTOR | 1)
    return total


@cython.cfunc
def _checked_block(block: bytes) -> p_uint:
    words = cython.cast(p_uint, PyBytes_AS_STRING(block))
    if len(block) % RECORD_BYTES != 4 or words[0] != checksum(block):
        raise ModelError("the model's counts are damaged")
    return words


def _zeros(size: int) -> bytearray | mmap.mmap:
    """Memory for a table. Huge pages, where there are any, halve the cost of filling it."""
    if size < HUGE_PAGE or not hasattr(mmap, "MADV_HUGEPAGE"):
        return bytearray(size)
    memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    try:  # noqa: SIM105 (contextlib is slow to import)
        memory.madvise(mmap.MADV_HUGEPAGE)
    except OSError:
        pass
    return memory


@cython.cfunc
def _address(memory: object) -> p_char:
    view = cython.declare(cython.Py_buffer)
    PyObject_GetBuffer(memory, cython.address(view), 0)
    address = cython.cast(p_char, view.buf)
    PyBuffer_Release(cython.address(view))
    return address


class Counts:
    def __cinit__(self) -> None:
        self.bits = 0
        self.rows = 1
        self.reserve(0)

    def __reduce__(self) -> tuple[object, ...]:
        return Counts, (), (self.totals, self.pack(0)[0])

    def __setstate__(self, state: tuple[tuple[int, ...], bytes]) -> None:
        self.totals = state[0]
        self.add_block(state[1])

    def __len__(self) -> int:
        """The number of tokens with any weight."""
        used: size_t = 0
        row: size_t
        for row in range(self.rows):
            used += (self.table[2 * row] | self.table[2 * row + 1]) != 0
        return used

    @property
    def totals(self) -> tuple[int, ...]:
        """For ham and spam in turn: lessons, mass, token mass, and the mass that holds each field.

        Mass is the sum of the lessons' weights. Token mass has each weight once for every token.
        """
        sums = cython.cast(p_longlong, cython.address(self.sums))
        return tuple([sums[index] for index in range(TOTALS)])

    @totals.setter
    def totals(self, totals: tuple[int, ...]) -> None:
        if len(totals) == 6:  # format 1, all of whose lessons hold the same fields
            totals += totals[2:4] * fields.SCHEME_1_FIELDS
        sums = cython.cast(p_longlong, cython.address(self.sums))
        for index in range(TOTALS):
            sums[index] = totals[index] if index < len(totals) else 0

    @property
    def lessons(self) -> tuple[int, int]:
        return self.sums.lessons[0], self.sums.lessons[1]

    def reserve(self, tokens: size_t) -> cython.int:
        """Make room for that many more tokens, with half of the slots left free."""
        bits: cython.int = max(self.bits, 8)
        while 2 * (self.rows + tokens) > cython.cast(size_t, 1) << bits:
            bits += 1
        if bits == self.bits:
            return 0
        size: size_t = cython.cast(size_t, 1) << bits
        memory = _zeros(12 * size)
        address: p_char = _address(memory)
        old_slots, old_size = self.slots, size >> (bits - self.bits) if self.bits else 0
        if old_size:
            memcpy(address + 8 * size, self.table, 8 * cython.cast(size_t, self.rows))
        self.slots, self.bits = cython.cast("Slot*", address), bits
        self.table = cython.cast(p_uint, address + 8 * size)
        index: size_t
        for index in range(old_size):
            if old_slots[index].row:
                self.slots[self.find(old_slots[index].key)] = old_slots[index]
        self.memory = memory
        return 0

    def home(self, key: uint) -> size_t:
        return cython.cast(uint, key * SCATTER) >> (32 - self.bits)

    def find(self, key: uint) -> size_t:
        """The key's slot, or the free one where it belongs."""
        mask: size_t = (cython.cast(size_t, 1) << self.bits) - 1
        index: size_t = self.home(key)
        # The first step on is taken too often to be predicted, so it is no branch.
        index = (index + (min(self.slots[index].row, self.slots[index].key ^ key) != 0)) & mask
        while min(self.slots[index].row, self.slots[index].key ^ key):
            index = (index + 1) & mask
        return index

    def claim(self, key: uint) -> uint:
        """The key's row, made if need be in room that `reserve` has set aside."""
        slot = cython.address(self.slots[self.find(key)])
        is_new: uint = slot.row == 0
        slot.key = key
        slot.row += self.rows & -is_new
        self.rows += is_new
        return slot.row

    def warm(self, keys: p_uint, count: size_t, stride: size_t) -> void:
        """Fetch the keys' slots into the cache all at once, which `find` does one at a time."""
        index: size_t
        for index in range(min(count, MOST_WARMED)):
            prefetch(self.slots + self.home(keys[index * stride]))

    def find_rows(self, keys: p_uint, count: size_t, rows: p_uint) -> void:
        """Their counts are then on their way into the cache."""
        self.warm(keys, min(count, AHEAD), 1)
        index: size_t
        for index in range(count):
            prefetch(self.slots + self.home(keys[min(index + AHEAD, count - 1)]))
            rows[index] = self.slots[self.find(keys[index])].row
            prefetch(self.table + 2 * cython.cast(size_t, rows[index]))

    def locate(self, vectors: bytes) -> bytes:
        """Give a row to each token of vectors that lie end to end, and return them located."""
        located: bytes = PyBytes_FromStringAndSize(PyBytes_AS_STRING(vectors), len(vectors))
        vector = cython.cast(p_uint, PyBytes_AS_STRING(located))
        end: p_uint = vector + len(located) // 4
        index: size_t
        while vector < end:
            following: p_uint = vector + _checked_length(vector, end - vector)
            keys: p_uint = hashes_of(vector)
            count: size_t = following - keys
            self.reserve(count)
            self.warm(keys, min(count, AHEAD), 1)
            for index in range(count):
                prefetch(self.slots + self.home(keys[min(index + AHEAD, count - 1)]))
                keys[index] = self.claim(keys[index])
            vector = following
        return located

    def add_rows(self, located: p_uint, spam: bint, weight: longlong) -> void:
        """count[token, class] += weight"""
        column: p_uint = self.table + spam
        rows: p_uint = hashes_of(located)
        count: size_t = tokens_in(located)
        index: size_t
        for index in range(count):
            column[2 * cython.cast(size_t, rows[index])] += weight
        self.sums.mass[spam] += weight
        self.sums.token_mass[spam] += weight * count
        for index in range(located[0]):
            self.sums.field_mass[index][spam] += weight

    def add_located(self, located: bytes, spam: bytes, weights: bytes) -> None:
        """Add weight to what `locate` gave, with a byte and a C int for each vector."""
        vector = cython.cast(p_uint, PyBytes_AS_STRING(located))
        labels: p_char = spam
        added = cython.cast(p_int, PyBytes_AS_STRING(weights))
        count: size_t = len(spam)
        index: size_t
        with cython.nogil:
            for index in range(count):
                if added[index]:
                    self.add_rows(vector, labels[index], added[index])
                vector += length_of(vector)

    def add(self, vector: bytes, spam: bool, weight: int, sign: int = 1) -> None:
        """Count a lesson, or with a sign of -1 take it out again."""
        if weight:
            words_of(vector)
            located: bytes = self.locate(vector)
            self.add_rows(words_of(located), bool(spam), sign * weight)
        self.sums.lessons[bool(spam)] += sign

    def add_counts(self, other: Counts) -> None:
        """Add all of another table, and its totals."""
        self.add_block(other.pack(0)[0])
        self.totals = tuple(map(sum, zip(self.totals, other.totals, strict=True)))

    def copy(self) -> Counts:
        twin: Counts = Counts()
        twin.reserve((cython.cast(size_t, 1) << self.bits) // 2 - 1)
        memcpy(twin.slots, self.slots, cython.cast(size_t, 8) << self.bits)
        memcpy(twin.table, self.table, 8 * cython.cast(size_t, self.rows))
        twin.rows, twin.sums = self.rows, self.sums
        return twin

    def pack(self, bits: cython.int) -> list[bytes]:
        """The tokens as `2**bits` blocks, parted by the top bits of their hashes.

        A block is 32-bit words: a checksum, then a hash, ham count and spam count for each token.
        """
        size_memory, cursor_memory = bytearray(8 << bits), bytearray(8 << bits)
        sizes = cython.cast(cython.pointer[size_t], _address(size_memory))
        cursors = cython.cast(cython.pp_uint, _address(cursor_memory))
        self.deal(bits, sizes, cython.NULL)
        blocks = []
        index: size_t
        for index in range(1 << bits):
            blocks.append(PyBytes_FromStringAndSize(cython.NULL, 4 + 12 * sizes[index]))
            cursors[index] = cython.cast(p_uint, PyBytes_AS_STRING(blocks[index])) + 1
        self.deal(bits, sizes, cursors)
        for block in blocks:
            cython.cast(p_uint, PyBytes_AS_STRING(block))[0] = checksum(block)
        return blocks

    def deal(
        self, bits: cython.int, sizes: cython.pointer[size_t], cursors: cython.pp_uint
    ) -> void:
        """Write each token with any weight at its block's cursor, or without cursors count it."""
        size: size_t = cython.cast(size_t, 1) << self.bits
        index: size_t
        for index in range(size):
            later: size_t = self.slots[min(index + AHEAD, size - 1)].row
            prefetch(self.table + 2 * later)
            counts: p_uint = self.table + 2 * cython.cast(size_t, self.slots[index].row)
            block: size_t = cython.cast(size_t, self.slots[index].key) >> (32 - bits)
            used: size_t = (counts[0] | counts[1]) != 0
            if not cursors:
                sizes[block] += used
            elif used:
                cursors[block][0] = self.slots[index].key
                memcpy(cursors[block] + 1, counts, 8)
                cursors[block] += 3

    def add_block(self, block: bytes) -> None:
        """Add what `pack` made. Totals are not part of it."""
        words: p_uint = _checked_block(block)
        self.reserve(len(block) // RECORD_BYTES)
        self.warm(words + 1, len(block) // RECORD_BYTES, 3)
        index: size_t
        for index in range(1, len(block) // 4, 3):
            row: size_t = self.claim(words[index])
            self.table[2 * row] += words[index + 1]
            self.table[2 * row + 1] += words[index + 2]

    def add_located_from(self, block: bytes) -> None:
        """Like `add_block`, for only the tokens that `locate` has given a row."""
        words: p_uint = _checked_block(block)
        index: size_t
        for index in range(1, len(block) // 4, 3):
            row: size_t = self.slots[self.find(words[index])].row
            if row:
                self.table[2 * row] += words[index + 1]
                self.table[2 * row + 1] += words[index + 2]


def blocks_needed(vector: bytes, bits: cython.int) -> set[int]:
    """Which blocks of `pack(bits)` could hold the vector's tokens."""
    words: p_uint = words_of(vector)
    return {
        cython.cast(size_t, words[index]) >> (32 - bits)
        for index in range(hashes_of(words) - words, len(vector) // 4)
    }
