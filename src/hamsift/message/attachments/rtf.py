"""The text of the compressed RTF in which Outlook keeps a mail's body."""

from collections.abc import Iterator

import compressed_rtf
from striprtf.striprtf import rtf_to_text

from hamsift.message.attachments.kinds import TEXT

_LONGEST_RTF = 200_000


def contents(data: bytes) -> Iterator[tuple[str, bytes]]:
    rtf = compressed_rtf.decompress(data)[:_LONGEST_RTF].decode("latin-1")
    yield TEXT, rtf_to_text(rtf, errors="replace").encode(errors="replace")
