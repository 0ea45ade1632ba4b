"""The kinds of token, and the layout of a vector.

A vector is little-endian 32-bit words: the number of fields that it holds, then the number of
tokens in each by id, then the tokens' hashes, field by field. A lesson holds all the fields that
existed when it was taught, so a field that is empty differs from one that came later.
"""

from itertools import accumulate, pairwise

from hamsift.limits import LESSON_TOKENS

# An id is hashed into each of its tokens, and never changes. A new field takes the next one.
FIELDS = {
    "body": 0,
    "body-pair": 1,
    "subject": 2,
    "subject-pair": 3,
    "header": 4,  # words of headers and attachment names, under the header's name
    "layout": 5,  # the order of the headers, and the shapes of Date and Message-ID
    "markup": 6,  # MIME types, HTML tags and attributes, and marks of tricks
    "link": 7,
    "measure": 8,  # lengths and proportions
    "shape": 9,  # "Aa9." for "Room101."
    "opening": 10,  # the first words
    "gram": 11,  # runs of three characters, in bare texts
    "shape-gram": 12,  # runs of four characters as shapes
    "field": 13,  # the words and addresses in a record's fields, under the field's name
    "sender": 14,  # its address and display name, and whether other headers agree with it
    "script": 15,  # Latin, Cyrillic and so on
}
MOST_FIELDS = 32  # the size of the arrays in compiled modules
SCHEME_1_FIELDS = 13


def _word(number: int) -> bytes:
    return number.to_bytes(4, "little")


def split(vector: bytes) -> tuple[memoryview, memoryview]:
    """The sizes of the vector's fields, and its hashes."""
    words = memoryview(vector).cast("I")
    return words[1 : 1 + words[0]], words[1 + words[0] :]


def is_sound(vector: object) -> bool:
    """Whether a value that was read from outside is a vector."""
    if type(vector) is not bytes or not vector or len(vector) % 4:
        return False
    words = memoryview(vector).cast("I")
    head = 1 + words[0]
    return words[0] <= MOST_FIELDS and head + sum(words[1:head]) == len(words)


def from_scheme_1(vector: bytes) -> bytes:
    """Token scheme 1 had a fixed number of fields, and did not write it."""
    return _word(SCHEME_1_FIELDS) + vector


def by_field(vector: bytes) -> list[memoryview]:
    """The hashes of each field."""
    sizes, hashes = split(vector)
    return [hashes[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]


def joined(fields: list[memoryview]) -> bytes:
    """The vector that has these hashes in each field."""
    return b"".join([_word(len(fields)), *[_word(len(hashes)) for hashes in fields], *fields])


def trim(vector: bytes) -> bytes:
    """Cut each oversized field down to its two ends, so that no one lesson can flood a model."""
    if len(vector) <= 4 * LESSON_TOKENS:
        return vector
    return joined([_ends(it) if len(it) > LESSON_TOKENS else it for it in by_field(vector)])


def _ends(hashes: memoryview) -> memoryview:
    half = LESSON_TOKENS // 2
    return memoryview(b"".join([hashes[:half], hashes[-half:]])).cast("I")


def lone_vector(key: int) -> bytes:
    """The vector of a message that has one token."""
    return _word(1) + _word(1) + _word(key)
