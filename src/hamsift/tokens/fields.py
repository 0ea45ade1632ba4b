"""The kinds of token, in a vector's order, and what one token of each weighs in a score."""

from hamsift.limits import LESSON_TOKENS

WEIGHTS = {
    "body": 1.35,
    "body-pair": 0.95,
    "subject": 1.0,
    "subject-pair": 1.0,
    "header": 1.0,  # words of headers and attachment names, under the header's name
    "layout": 0.4,  # the order of the headers, and the shapes of Date and Message-ID
    "markup": 1.0,  # MIME types, HTML tags and attributes, and marks of tricks
    "link": 1.0,
    "measure": 1.35,  # lengths and proportions
    "shape": 1.0,  # "Aa9." for "Room101."
    "opening": 0.7,  # the first words
    "gram": 0.4,  # runs of three and four characters, in bare texts
    "shape-gram": 0.4,  # the same runs as shapes
}
FIELDS = tuple(WEIGHTS)


def trim(vector: bytes) -> bytes:
    """Cut each oversized field down to its two ends, so that no one lesson can flood a model."""
    if len(vector) <= 4 * LESSON_TOKENS:
        return vector
    words = memoryview(vector).cast("I")
    sizes, kept, start = [], [], len(FIELDS)
    for size in words[: len(FIELDS)]:
        keep = min(size, LESSON_TOKENS)
        end = start + size
        sizes.append(keep.to_bytes(4, "little"))
        kept += [words[start : start + keep // 2], words[end - (keep + 1) // 2 : end]]
        start = end
    return b"".join([*sizes, *kept])


def lone_vector(key: int) -> bytes:
    """The vector of a message that has one token."""
    return (1).to_bytes(4 * len(FIELDS), "little") + key.to_bytes(4, "little")
