"""The text and links of a PDF's first pages."""

import logging
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from typing import Any

import pypdf
from pypdf.generic import NullObject, StreamObject

from hamsift import limits
from hamsift.message.attachments.kinds import LINK, TEXT

# It would log each flaw of each sender's file.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)

_STREAM_LIMITS: dict[str, Any] = dict.fromkeys(
    (
        "zlib_maximum_output_length",
        "lzw_maximum_output_length",
        "run_length_maximum_output_length",
        "array_based_stream_maximum_output_length",
    ),
    limits.PDF_STREAM_BYTES,
)
_OPTIONAL_FILTERS = ("/BrotliDecode", "/JBIG2Decode")


def contents(data: bytes) -> Iterator[tuple[str, bytes]]:
    with pypdf.apply_configuration(**_STREAM_LIMITS):
        # A PDF that is only locked against changes has an empty password, which pypdf tries.
        reader = _Reader(BytesIO(data))
        for page in islice(reader.pages, limits.PDF_PAGES):
            for annotation in page.annotations or ():
                action = annotation.get_object().get("/A")
                if action and (target := action.get_object().get("/URI")):
                    yield LINK, bytes(target.get_object().original_bytes)  # not pypdf's subclass
            yield TEXT, page.extract_text()[: limits.PDF_STREAM_BYTES].encode(errors="replace")


class _Reader(pypdf.PdfReader):
    def get_object(self, indirect_reference: Any) -> Any:
        """Withhold what pypdf reads only with optional libraries, which must change no verdict."""
        found = super().get_object(indirect_reference)
        if isinstance(found, StreamObject):
            filters = str(found.get("/Filter"))
            if found.get("/Subtype") == "/Type1C" or any(it in filters for it in _OPTIONAL_FILTERS):
                return NullObject()
        return found
