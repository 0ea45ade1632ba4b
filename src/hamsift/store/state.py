"""The values that pass in and out of a store."""

from __future__ import annotations

import struct
from binascii import crc32

from hamsift.errors import ModelError
from hamsift.model.calibration import Calibration
from hamsift.model.counts import Counts
from hamsift.model.parameters import WEIGHT_ONE
from hamsift.tokens import is_sound

IDENTITY_BYTES = 16
MAX_WEIGHT = 64 * WEIGHT_ONE


class Lesson:
    """A message as the ledger knows it. Teaching sets `weight` and `time` (in milliseconds)."""

    __slots__ = ("identity", "spam", "time", "vector", "weight")

    def __init__(
        self, identity: bytes, spam: bool, vector: bytes, weight: int = 0, time: int = 0
    ) -> None:
        self.identity = identity
        self.spam = spam
        self.vector = vector
        self.weight = weight
        self.time = time

    def __reduce__(self) -> tuple[object, ...]:
        return Lesson, (self.identity, self.spam, self.vector, self.weight, self.time)

    def is_sound(self) -> bool:
        """Whether values that were read from outside can be a lesson."""
        return (
            type(self.identity) is bytes
            and type(self.weight) is type(self.time) is int
            and len(self.identity) == IDENTITY_BYTES
            and 0 <= self.weight <= MAX_WEIGHT
            and 0 <= self.time < 1 << 62
            and is_sound(self.vector)
        )


class State:
    """All of a model but its lessons and its tokens' counts. Every commit rewrites it."""

    _NUMBERS = struct.Struct(f"<8q{len(Counts().totals)}q")

    # Random marks, stored beside the rest, which tell a model from one that has taken its place.
    origin = 0  # of the model
    stamp = 0  # of the commit

    def __init__(self) -> None:
        self.version = 0  # commits so far
        self.folded = 0  # the version at which the buckets were written
        self.fitted = 0  # the version that the last refit read
        self.unweighed = 0  # the last version that left its lessons' weights to a refit
        self.changes = 0  # lessons added, relabelled or forgotten since the last refit
        self.last_lesson = 0  # lessons' numbers are never reused
        self.bucket_bits = 0
        self.journal_room = 0  # bytes that the journal may grow before it is folded
        self.totals = Counts().totals
        self.calibration = Calibration()

    @property
    def lessons(self) -> int:
        return self.totals[0] + self.totals[1]

    @property
    def is_unweighed(self) -> bool:
        """Whether some lessons count for nothing until the next refit."""
        return self.unweighed > self.fitted

    def pack(self) -> bytes:
        fitted = self.calibration.numbers()
        data = self._NUMBERS.pack(
            self.version, self.folded, self.fitted, self.unweighed, self.changes,
            self.last_lesson, self.bucket_bits, self.journal_room, *self.totals,
        ) + struct.pack(f"<{len(fitted)}d", *fitted)  # fmt: skip
        return data + _checksum(data)

    @classmethod
    def unpack(cls, packed: bytes) -> State:
        data = packed[:-4]
        if len(data) < cls._NUMBERS.size or packed[-4:] != _checksum(data):
            raise ModelError("the model's state is damaged")
        self = cls.__new__(cls)
        numbers = cls._NUMBERS.unpack_from(data)
        (
            self.version, self.folded, self.fitted, self.unweighed, self.changes,
            self.last_lesson, self.bucket_bits, self.journal_room,
        ) = numbers[:8]  # fmt: skip
        self.totals = numbers[8:]
        self.calibration = Calibration(*memoryview(data)[cls._NUMBERS.size :].cast("d"))
        return self


def _checksum(data: bytes) -> bytes:
    return crc32(data).to_bytes(4, "little")


class Snapshot:
    """A model in memory, as one commit left it."""

    def __init__(self, state: State, counts: Counts) -> None:
        self.state = state
        self.counts = counts
        counts.totals = state.totals
