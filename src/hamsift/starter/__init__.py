"""The small built-in model that the default model leans on until the user has taught enough.

scripts/build_starter.py makes starter.bin, and names the corpora that it has learned.
"""

from __future__ import annotations

import os

from hamsift.model.counts import Counts
from hamsift.store.state import Snapshot, State

PATH = os.path.join(os.path.dirname(__file__), "starter.bin")
GONE_AT_LESSONS = 200  # of each class
UNMATCHED_LESSONS = 5


def share(ham: int, spam: int) -> float:
    """How much of the starter's evidence is left after so many lessons."""
    return max(0.0, 1 - min(ham, spam) / GONE_AT_LESSONS) ** 2


def load() -> Snapshot:
    """The file holds a state's length, the state, and one block of counts."""
    with open(PATH, "rb") as file:
        state = State.unpack(file.read(int.from_bytes(file.read(4), "little")))
        counts = Counts()
        counts.add_block(file.read())
    return Snapshot(state, counts)


def blend(own: Snapshot) -> Snapshot:
    """The user's counts plus what is left of the starter's."""
    ham, spam = own.counts.lessons
    left = share(ham, spam)
    starter = load()
    if not ham + spam:
        return starter
    counts = Counts()
    counts.add_counts(starter.counts, left, left)
    # A heap of spam with no ham beside it would teach that all of today's mail is spam.
    matched = min(1, (ham + UNMATCHED_LESSONS) / max(spam, 1))
    counts.add_counts(own.counts, 1 + left, (1 + left) * matched ** min(1, 2 * left))
    state = State()
    state.totals = counts.totals
    state.calibration = (starter if left > 0.25 else own).state.calibration
    return Snapshot(state, counts)
