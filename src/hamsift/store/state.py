"""The one row that sums a model up, and a model's copy in memory."""

from __future__ import annotations

import struct
from binascii import crc32

from hamsift.model.calibration import Calibration
from hamsift.model.counts import Counts
from hamsift.store.schema import FORMAT


class State:
    """All of a model but its lessons and its tokens' counts. Every commit rewrites it."""

    version = 0  # commits so far
    folded = 0  # the version at which the buckets were written
    fitted = 0  # the version that the last refit read
    unweighed = 0  # the last version that left its lessons' weights to a refit
    changes = 0  # lessons added, relabelled or forgotten since the last refit
    last_lesson = 0  # lessons' numbers are never reused
    bucket_bits = 0
    journal_room = 0  # bytes that the journal may grow before it is folded
    folded_tokens = 0  # how many the buckets hold
    senders_mark = 0  # random, and new whenever the sender rules change; 0 if there never were any
    is_layer = 0  # whether the last refit weighed the lessons on a site's model
    had_old_lessons = 0  # whether any ever came from format 1, whose identities may differ
    # In the order in which they are stored. A new one goes last, and is 0 in an older model.
    COUNTERS = (
        "version", "folded", "fitted", "unweighed", "changes", "last_lesson", "bucket_bits",
        "journal_room", "folded_tokens", "senders_mark", "is_layer", "had_old_lessons",
    )  # fmt: skip

    # These are stored beside the rest. Random marks tell a model from one that has taken its place.
    format = FORMAT
    origin = 0  # the mark of the model
    stamp = 0  # the mark of the commit

    def __init__(self) -> None:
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
        """The numbers of counters and of totals, those two, the calibration and a checksum."""
        counters = [getattr(self, name) for name in self.COUNTERS]
        whole = [len(counters), len(self.totals), *counters, *self.totals]
        fitted = self.calibration.numbers()
        data = struct.pack(f"<{len(whole)}q{len(fitted)}d", *whole, *fitted)
        return data + _checksum(data)

    @classmethod
    def unpack(cls, packed: bytes) -> State:
        data = verified(packed)
        whole, self = data.cast("q"), cls()
        counters, totals = whole[:2]
        end = 2 + counters + totals
        vars(self).update(zip(cls.COUNTERS, whole[2 : 2 + counters], strict=False))
        self.totals = tuple(whole[2 + counters : end])
        self.calibration = Calibration(*data.cast("d")[end:])
        return self


def verified(packed: bytes) -> memoryview:
    """All but the checksum at the end. Raises `ValueError` if that is wrong."""
    if packed[-4:] != _checksum(packed[:-4]):
        raise ValueError("wrong checksum")
    return memoryview(packed[:-4])


def _checksum(data: bytes) -> bytes:
    return crc32(data).to_bytes(4, "little")


class Snapshot:
    """A model in memory, as one commit left it."""

    def __init__(self, state: State, counts: Counts) -> None:
        self.state = state
        self.counts = counts
        counts.totals = state.totals

    def advance(self, state: State, block: bytes) -> None:
        """Become a later commit, given all that has changed in the counts."""
        self.counts.add_block(block)
        self.counts.totals = state.totals
        self.state = state
