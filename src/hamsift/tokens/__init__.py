"""Message → tokens.

A message's tokens travel as one `bytes` value, its *vector*, which `fields` lays out. Stored
models keep vectors and no text, so a token's hash never changes, and a new kind of token goes
into a new field. Only a change of layout needs a new `SCHEME`.
"""

from hamsift.tokens.fields import FIELDS, from_scheme_1, is_sound, trim
from hamsift.tokens.scanner import describe, tokenise

SCHEME = 2

__all__ = ["FIELDS", "SCHEME", "describe", "from_scheme_1", "is_sound", "tokenise", "trim"]
