"""An SVG picture that is compressed with gzip."""

import zlib
from collections.abc import Iterator

from hamsift import limits
from hamsift.message.attachments.kinds import PAGE

_GZIP = 16 + zlib.MAX_WBITS


def contents(data: bytes) -> Iterator[tuple[str, bytes]]:
    yield PAGE, zlib.decompressobj(_GZIP).decompress(data, limits.PDF_STREAM_BYTES)
