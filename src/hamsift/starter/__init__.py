"""The small built-in model that the default model leans on until the user has taught enough.

scripts/build_starter.py makes starter.bin, and `model.advice` says how far it is trusted.
"""

import os
import struct

from hamsift.model.calibration import Calibration
from hamsift.model.counts import Counts
from hamsift.model.layers import Layer
from hamsift.model.layers import starter_share as share

__all__ = ["PATH", "load", "pack", "share"]

PATH = os.path.join(os.path.dirname(__file__), "starter.bin")
_LENGTH = struct.Struct("<I")


def pack(totals: tuple[int, ...], block: bytes) -> bytes:
    """The file: the number of totals, the totals, and a block of counts."""
    return _LENGTH.pack(len(totals)) + struct.pack(f"<{len(totals)}q", *totals) + block


def load(path: str = PATH) -> Layer:
    counts = Counts()
    with open(path, "rb") as file:
        [totals] = _LENGTH.unpack(file.read(_LENGTH.size))
        counts.totals = struct.unpack(f"<{totals}q", file.read(8 * totals))
        counts.add_block(file.read())
    return Layer(counts, Calibration(), is_starter=True)
