"""Message → tokens.

A message's tokens travel as one `bytes` value, its *vector*: little-endian 32-bit words, first
the number of tokens in each of `FIELDS`, then their hashes, field by field. Stored models keep
vectors and no text, so any change to what a message's vector is needs a new `SCHEME`.
"""

from hamsift.tokens.fields import FIELDS, trim
from hamsift.tokens.scanner import describe, tokenise

SCHEME = 1

__all__ = ["FIELDS", "SCHEME", "describe", "tokenise", "trim"]
