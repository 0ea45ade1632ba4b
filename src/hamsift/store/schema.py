"""The tables of a model. docs/storage.md describes them."""

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"hams")

# Each database has its own name for these types. A table's first column is its key, if it is a KEY.
KEY, INTEGER, BIGINT, TEXT, BYTES, UNIQUE_BYTES = range(6)

TABLES = {
    # Every format starts this table with the same two columns.
    "state": {
        "format": INTEGER,
        "scheme": INTEGER,
        "data": BYTES,
        "origin": BIGINT,
        "stamp": BIGINT,
    },
    "lessons": {
        "number": KEY,
        "identity": UNIQUE_BYTES,
        "spam": INTEGER,
        "weight": INTEGER,
        "time": BIGINT,
        "scheme": INTEGER,
        "teacher": TEXT,
        "automatic": INTEGER,
        "history": TEXT,
        "seal": INTEGER,
    },
    # Vectors stand apart from their lessons, so that a refit rewrites small rows only.
    "vectors": {"number": KEY, "vector": BYTES},
    "buckets": {"bucket": KEY, "block": BYTES},
    "journal": {"version": KEY, "parent": BIGINT, "block": BYTES},
    "senders": {"key": UNIQUE_BYTES, "kind": TEXT, "time": BIGINT},
}

# A second copy of what a lesson has added to the counts, which shows a row that was edited by hand.
SEAL = "2 * weight + spam"
OLD_LAYOUT = 0  # as a lesson's `scheme`: scheme 1, with the vector as format 1 stored it
