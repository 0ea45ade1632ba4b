"""The small built-in model that the default model leans on until the user has taught enough.

scripts/build_starter.py makes starter.bin, and names the corpora that it has learned.
"""

from __future__ import annotations

import os
import struct

from hamsift.model.calibration import Calibration
from hamsift.model.counts import Counts
from hamsift.model.layers import Layer
from hamsift.model.layers import starter_share as share

__all__ = ["PATH", "load", "pack", "share"]

PATH = os.path.join(os.path.dirname(__file__), "starter.bin")
_LENGTHS = struct.Struct("<2I")


def pack(totals: tuple[int, ...], calibration: Calibration, block: bytes) -> bytes:
    """The file: the lengths of the totals and the calibration, those two, and a block of counts."""
    numbers = calibration.numbers()
    head = struct.pack(f"<{len(totals)}q{len(numbers)}d", *totals, *numbers)
    return _LENGTHS.pack(len(totals), len(numbers)) + head + block


def load() -> Layer:
    counts = Counts()
    with open(PATH, "rb") as file:
        totals, numbers = _LENGTHS.unpack(file.read(_LENGTHS.size))
        head = struct.unpack(f"<{totals}q{numbers}d", file.read(8 * (totals + numbers)))
        counts.add_block(file.read())
    counts.totals = head[:totals]
    return Layer(counts, Calibration(*head[totals:]), is_starter=True)
