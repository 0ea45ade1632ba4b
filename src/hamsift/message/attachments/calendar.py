"""What an invitation's card shows (RFC 5545).

The icalendar library takes four times as long to import as `hamsift filter` takes for a mail.
"""

import re
from collections.abc import Iterator

from hamsift.message.attachments.kinds import LINK, PAGE, TEXT
from hamsift.message.mime.transfer import decode_body

_SHOWN = {
    **dict.fromkeys((b"summary", b"description", b"location", b"comment"), TEXT),
    **dict.fromkeys((b"url", b"attach", b"conference"), LINK),
    b"x-alt-desc": PAGE,
}
_PROPERTY = re.compile(
    rb'^(%s)((?:;(?:[^:"\n]|"[^"\n]*+")*+)?):(.*)' % b"|".join(_SHOWN), re.IGNORECASE | re.MULTILINE
)


def contents(data: bytes) -> Iterator[tuple[str, bytes]]:
    """The data is UTF-8."""
    unfolded = data.replace(b"\r", b"").replace(b"\n ", b"").replace(b"\n\t", b"")
    for found in _PROPERTY.finditer(unfolded):
        name, parameters, value = found[1].lower(), found[2].lower(), found[3]
        if b"quoted-printable" in parameters:
            value = decode_body(value, "quoted-printable")
        if b"base64" not in parameters:
            # Google Calendar puts HTML in descriptions.
            is_html = name == b"description" and b"</" in value
            yield PAGE if is_html else _SHOWN[name], _unescaped(value)


def _unescaped(value: bytes) -> bytes:
    pieces = value.replace(b"\\\\", b"\0").replace(b"\\n", b"\n").replace(b"\\N", b"\n")
    return pieces.replace(b"\\", b"").replace(b"\0", b"\\")
