"""Attached HTML and SVG, which a browser opens, and not the mail client."""

import re
from itertools import islice

from hamsift.message.html.markup import read_html
from hamsift.message.mime.transfer import decode_body

_SCRIPT = re.compile(rb"<script|<meta[^<>]{0,100}refresh", re.IGNORECASE)
_URL = re.compile(rb"https?://[^\s\"'`<>\\]{4,2000}")
# A script's string that spells a tag or an address, percent-encoded or in base64.
_PACKED = re.compile(rb"""["'`](?:(%3[Cc][^"'`]++)|((?:P[C-H]|aHR0c)[A-Za-z0-9+/]{14,}+)=*["'`])""")
_MOST_STRINGS = 100


def read_page(source: bytes, links: list[str], marks: dict[str, bool]) -> str:
    """Do as `read_html`, and add what a script may write, and where it may send the reader."""
    if script := _SCRIPT.search(source):
        packed = islice(_PACKED.finditer(source, script.start()), _MOST_STRINGS)
        strings = [_unpacked(found[1], found[2]) for found in packed]
        for code in (source[script.start() :], *strings):
            links += [url.decode(errors="replace") for url in _URL.findall(code)]
        source += b"".join(string for string in strings if b"</" in string)
    # SVG places each piece of text apart, and may quote it.
    source = source.replace(b"</text>", b"</text><br>").replace(b"<![CDATA[", b"")
    return read_html(source.replace(b"]]>", b""), links, marks)


def _unpacked(quoted: bytes | None, encoded: bytes) -> bytes:
    if not quoted:
        return decode_body(encoded, "base64")
    from urllib.parse import unquote_to_bytes

    return unquote_to_bytes(quoted)
