"""Rebuild the starter model: python scripts/build_starter.py CORPORA

CORPORA is the folder that these were unpacked into. The model keeps counts of hashed tokens only.

- The Apache SpamAssassin public corpus; copyright stays with the senders.
- Enron-Spam 1, 2 and 3: Metsis, Androutsopoulos and Paliouras, CEAS 2006.
- SMS Spam Collection v.1: Almeida and Gómez Hidalgo.
"""

import sys
from pathlib import Path

import numpy as np

from hamsift import Filter, starter
from hamsift.model.counts import RECORD_BYTES, Counts, checksum
from hamsift.sources import records

SOURCES = ["spamassassin/index", "enron1.jsonl", "enron2.jsonl", "enron3.jsonl", "sms.jsonl"]
SIZE = 1_990_000
LOWEST_CUT = 2.75  # stricter than the fit, since nobody's mail is much like these corpora


def pruned(counts: Counts) -> bytes:
    """A block of the tokens with the most weight, which new mail is likeliest to have."""
    table = np.frombuffer(counts.pack(0)[0], "<u4")[1:].reshape(-1, 3)
    heaviest = np.lexsort((table[:, 0], table[:, 1] + table[:, 2]))[-(SIZE // RECORD_BYTES) :]
    kept = table[heaviest].tobytes()
    return checksum(bytes(4) + kept).to_bytes(4, "little") + kept


def build(paths: list[Path]) -> bytes:
    with Filter(":memory:") as model:
        model.learn_many((it.content, it.label) for path in paths for it in records(str(path)))
        [layer] = model.scorer().layers
    counts, calibration = layer.counts, layer.calibration
    calibration.cuts = tuple(max(cut, LOWEST_CUT) for cut in calibration.cuts)
    return starter.pack(counts.totals, calibration, pruned(counts))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    Path(starter.PATH).write_bytes(build([Path(sys.argv[1], source) for source in SOURCES]))
