# cython: boundscheck=False, wraparound=False, auto_pickle=False, infer_types=True
"""Collect one message's tokens: each once, by field, and with their names only if asked."""

from __future__ import annotations

import os

import cython
from cython import bint, p_uint, p_ulonglong, size_t, uint, ulonglong
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.cpython.mem import PyMem_Calloc, PyMem_Free, PyMem_Realloc
from cython.cimports.libc.string import memcpy

from hamsift.tokens.fields import FIELDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

FIELD_COUNT = cython.declare(size_t, len(FIELDS))
LONGEST_NAME = cython.declare(cython.Py_ssize_t, 200)
MULTIPLIER = cython.declare(ulonglong, 0xD6E8FEB86659FD93)
# Unknown to senders, so that no choice of words can crowd one part of the table.
SCATTER = cython.declare(uint, int.from_bytes(os.urandom(4)) | 1)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _hash(field: ulonglong, state: ulonglong) -> uint:
    """The last step of every token's hash. It is never 0, which marks a free slot."""
    return max(1, ((state ^ state >> 32) + (field << 40)) * MULTIPLIER >> 32)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_new(seen: p_uint, bits: cython.int, scatter: uint, key: uint) -> bint:
    slot: uint = (key * scatter) >> (32 - bits)
    # One test for "neither free nor this key", which the processor can predict.
    while min(seen[slot], seen[slot] ^ key):
        slot = (slot + 1) & ((1 << bits) - 1)
    was: uint = seen[slot]
    seen[slot] = key
    return was == 0


class Bag:
    def __dealloc__(self) -> None:
        PyMem_Free(self.seen)
        for field in range(FIELD_COUNT):
            PyMem_Free(self.hashes[field])

    def reserve(self, field: cython.int, count: size_t) -> cython.int:
        if self.sizes[field] + count > self.rooms[field]:
            room: size_t = 2 * (self.sizes[field] + count) + 64
            hashes = cython.cast(p_uint, PyMem_Realloc(self.hashes[field], 4 * room))
            if not hashes:
                raise MemoryError
            self.hashes[field], self.rooms[field] = hashes, room
        # A sparse table is quickest, but a huge message must not cost too much memory.
        if (self.total + count) * (4 if self.bits < 20 else 2) >> self.bits:
            bits: cython.int = max(self.bits + 1, 13)
            seen = cython.cast(p_uint, PyMem_Calloc(1 << bits, 4))
            if not seen:
                raise MemoryError
            PyMem_Free(self.seen)
            self.seen, self.bits = seen, bits
            for other in range(FIELD_COUNT):
                for index in range(self.sizes[other]):
                    _is_new(seen, bits, SCATTER, self.hashes[other][index])
        return 0

    def add(self, field: cython.int, states: p_ulonglong, count: size_t) -> cython.int:
        """Add tokens, at most 2,000 at a time, given the states of their hashes."""
        self.reserve(field, count)
        seen, bits, scatter = self.seen, self.bits, SCATTER
        hashes: p_uint = self.hashes[field] + self.sizes[field]
        added: size_t = 0
        for index in range(count):
            hashes[added] = key = _hash(field, states[index])
            added += _is_new(seen, bits, scatter, key)
        self.sizes[field] += added
        self.total += added
        return 0

    def ask_for_names(self, hashes: Iterable[int]) -> cython.int:
        """`names` starts with None for each hash that is to be named."""
        names: dict[int, Any] = dict.fromkeys(hashes)
        self.names = names
        # When few are, this spares nearly every token a look into the dictionary.
        for key in names:
            self.may_want[key % cython.sizeof(self.may_want)] = True
        return 0

    def wants_name(self, field: cython.int, state: ulonglong) -> bint:
        key: uint = _hash(field, state)
        return self.may_want[key % cython.sizeof(self.may_want)] and self.names.get(key, "") is None

    def name(self, field: cython.int, state: ulonglong, name: str) -> cython.int:
        if self.wants_name(field, state):
            self.names[_hash(field, state)] = name[:LONGEST_NAME]
        return 0

    def vector(self) -> bytes:
        vector: bytes = PyBytes_FromStringAndSize(cython.NULL, 4 * (1 + FIELD_COUNT + self.total))
        words = cython.cast(p_uint, PyBytes_AS_STRING(vector))
        words[0] = FIELD_COUNT
        end: size_t = 1 + FIELD_COUNT
        for field in range(FIELD_COUNT):
            words[1 + field] = self.sizes[field]
            if self.sizes[field]:
                memcpy(words + end, self.hashes[field], 4 * self.sizes[field])
                end += self.sizes[field]
        return vector

    def described(self) -> list[tuple[str, str, int]]:
        return [
            (name, self.names[self.hashes[field][index]], self.hashes[field][index])
            for name, field in FIELDS.items()
            for index in range(self.sizes[field])
            if self.may_want[self.hashes[field][index] % cython.sizeof(self.may_want)]
            and self.hashes[field][index] in self.names
        ]
