"""Rebuild the mail in an Outlook .msg file, which keeps its headers, bodies and files apart."""

import struct
from email.message import EmailMessage
from email.parser import HeaderParser
from email.utils import format_datetime
from typing import Any

from hamsift.errors import InputError, MissingExtraError
from hamsift.sources.record import BadRecord, Record

# In the header of a compound file: the sector size as a power of two, and the numbers of sectors
# in its two allocation tables.
SIZES = struct.Struct("<30xH12xI16xI")
MOST_STREAMS = 20_000  # the library finds each by a search through all the others
BOUNDARY = "outlook-part"


def record(source: str, data: bytes) -> Record | BadRecord:
    try:
        import oxmsg
    except ImportError:
        return BadRecord(source, f"an Outlook file: {MissingExtraError('outlook')}")
    try:
        _check_sizes(data)
        message = oxmsg.Message.load(data)
        return Record(source, _headers(message) + _body(message))
    except InputError as error:
        return BadRecord(source, str(error))
    except Exception:  # the libraries meet damage with whatever error comes first
        return BadRecord(source, "not a readable Outlook .msg file")


def _check_sizes(data: bytes) -> None:
    """The library believes the sizes that a file states, and would follow a loop for gigabytes."""
    from olefile import OleFileIO

    shift, table_sectors, small_table_sectors = SIZES.unpack_from(data)
    if (table_sectors + small_table_sectors) << shift > len(data):
        raise ValueError
    with OleFileIO(data) as file:
        root, *streams = filter(None, file.direntries)
    stated = max(root.size, sum(stream.size for stream in streams))
    if stated > len(data) or len(streams) > MOST_STREAMS:
        raise ValueError


def _headers(message: Any) -> bytes:
    """The headers that it arrived with, less those about a MIME structure that is gone."""
    from oxmsg.domain.constants import PID_INTERNET_MESSAGE_ID, PID_TRANSPORT_MESSAGE_HEADERS

    stored = message.properties.str_prop_value(PID_TRANSPORT_MESSAGE_HEADERS) or ""
    # Old Exchange servers put a line of their own first.
    stored = stored.removeprefix("Microsoft Mail Internet Headers Version 2.0").lstrip()
    fields = list(HeaderParser().parsestr(stored).raw_items())
    # Mail that never left Exchange has no headers, only properties.
    properties = {
        "From": message.sender,
        "To": ", ".join(recipient.email_address for recipient in message.recipients),
        "Subject": message.subject,
        "Date": message.sent_date and format_datetime(message.sent_date),
        "Message-ID": message.properties.str_prop_value(PID_INTERNET_MESSAGE_ID),
    }
    present = {name.lower() for name, _ in fields}
    fields += [
        field for field in properties.items() if field[1] and field[0].lower() not in present
    ]
    lines = [
        f"{name}: {_one_line(value)}\n"
        for name, value in fields
        if name.lower() not in ("content-type", "content-transfer-encoding", "mime-version")
    ]
    return "".join(lines).encode(errors="replace")


def _body(message: Any) -> bytes:
    from oxmsg.domain.constants import PID_ATTACH_FILENAME, PID_RTF_COMPRESSED

    plain, html = (message.body or "").rstrip("\0"), (message.html_body or "").rstrip("\0")
    if not (plain or html) and message.properties.binary_prop_value(PID_RTF_COMPRESSED):
        raise InputError("an Outlook file whose only text is RTF: save it as .eml")
    mail = EmailMessage()
    mail.set_content(plain, cte="quoted-printable")
    if html:
        mail.add_alternative(html, subtype="html", cte="quoted-printable")
    for attachment in message.attachments:
        name = attachment.file_name or attachment.properties.str_prop_value(PID_ATTACH_FILENAME)
        kind, _, subtype = _one_line(attachment.mime_type).lower().partition("/")
        if not subtype or kind in ("multipart", "message"):
            kind, subtype = "application", "octet-stream"
        content = attachment.file_bytes or b""
        mail.add_attachment(content, kind, subtype, filename=_one_line(name or "") or None)
    # Left to itself, the email package picks boundaries at random.
    for number, part in enumerate(mail.walk()):
        if part.is_multipart():
            part.set_boundary(f"=_{BOUNDARY}-{number}")
    return mail.as_bytes()


def _one_line(text: str) -> str:
    return " ".join(text.replace("\0", "").split())
