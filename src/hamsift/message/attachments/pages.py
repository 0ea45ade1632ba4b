"""Attached HTML and SVG, which a browser opens, and not the mail client."""

import re

from hamsift.message.html.markup import read_html

_SCRIPT = re.compile(rb"<script|<meta[^<>]{0,100}refresh", re.IGNORECASE)
_URL = re.compile(rb"https?://[^\s\"'`<>\\]{4,2000}")


def read_page(source: bytes, links: list[str], marks: dict[str, bool]) -> str:
    """Do as `read_html`, and add the addresses to which a script may send the reader."""
    if script := _SCRIPT.search(source):
        links += [url.decode(errors="replace") for url in _URL.findall(source, script.start())]
    # SVG places each piece of text apart, and may quote it.
    source = source.replace(b"</text>", b"</text><br>").replace(b"<![CDATA[", b"")
    return read_html(source.replace(b"]]>", b""), links, marks)
