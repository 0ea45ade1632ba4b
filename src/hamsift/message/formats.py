"""Tell mail and text from all the other things that bytes may be.

Every interface relies on this, so that a picture or an encrypted file is never taken for a text.
Whatever opens with a mail header is mail, so a sender cannot escape a verdict by posing as a file.
"""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE

from hamsift.errors import InputError

# The formats that `hamsift.sources` can open. Each is named as a user would be told.
GZIP = "gzip-compressed data"
BZIP2 = "bzip2-compressed data"
XZ = "xz-compressed data"
ZSTD = "zstd-compressed data"
TAR = "a tar archive"
ZIP = "a zip archive"
OFFICE = "an office document"
OUTLOOK = "an Outlook .msg file"
PARQUET = "a Parquet table"

_LZ4 = "LZ4-compressed data"
_DOVECOT_LZ4 = "mail that Dovecot has compressed with LZ4"
_DOVECOT_ENCRYPTED = "mail that Dovecot has encrypted"
_DOVECOT_DBOX = "mail in Dovecot's dbox format"
_OLD_MAILBOX = "a mailbox in MMDF or Babyl format"
_PST = "an Outlook .pst or .ost file"
_OTHER_ARCHIVE = "a 7z or RAR archive"
_BINARY = "binary data"

_SIGNATURES = {
    b"\x1f\x8b": GZIP,
    **{b"BZh%d1AY&SY" % level: BZIP2 for level in range(1, 10)},
    b"\xfd7zXZ\0": XZ,
    b"\x28\xb5\x2f\xfd": ZSTD,
    b"PK\x03\x04": ZIP,
    b"PK\x05\x06": ZIP,
    b"\xd0\xcf\x11\xe0": OFFICE,
    b"PAR1\x15": PARQUET,
    b"\x04\x22\x4d\x18": _LZ4,
    b"Dovecot-LZ4\r*": _DOVECOT_LZ4,
    b"CRYPTED\x03\x07": _DOVECOT_ENCRYPTED,
    b"2 M1e C": _DOVECOT_DBOX,
    b"\1\1\1\1\n": _OLD_MAILBOX,
    b"BABYL OPTIONS:": _OLD_MAILBOX,
    b"!BDN": _PST,
    b"7z\xbc\xaf": _OTHER_ARCHIVE,
    b"Rar!\x1a": _OTHER_ARCHIVE,
    b"%PDF-": "a PDF document",
    b"%!PS-": "a PostScript document",
    b"{\\rtf": "an RTF document",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"GIF87a": "a GIF image",
    b"GIF89a": "a GIF image",
    b"SQLite format 3\0": "an SQLite database",
}
_OPENINGS = tuple(_SIGNATURES)
_TAR_MARK, _TAR_MARK_OFFSET = (b"ustar\0", b"ustar  \0"), 257
_ZIP_NAME_OFFSET = 30
# An office document is a zip archive whose first member is one of these.
_OFFICE_MEMBERS = (
    *(b"[Content_Types].xml", b"_rels/", b"docProps/", b"customXml/", b"xl/", b"word/", b"ppt/"),
    *(b"mimetype", b"META-INF/", b"content.xml", b"meta.xml", b"styles.xml", b"Configurations2/"),
)
_OUTLOOK_STREAM = b"".join(bytes([letter, 0]) for letter in b"__substg1.0_")  # in UTF-16

_ADVICE = {
    **dict.fromkeys((GZIP, BZIP2, XZ, ZSTD, TAR, ZIP, _LZ4, _OTHER_ARCHIVE), "unpack it first"),
    **dict.fromkeys(
        (_DOVECOT_LZ4, _DOVECOT_ENCRYPTED, _DOVECOT_DBOX),
        "fetch it over IMAP, or copy it to a plain Maildir with doveadm",
    ),
    OUTLOOK: "give it to hamsift as a file, or save it as .eml",
    _OLD_MAILBOX: "save it as an mbox",
    _PST: "convert it to mbox files with readpst",
    _BINARY: "text in UTF-16 needs a byte-order mark",
}

SAMPLE_BYTES = 1000
_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])
# Text may have a stray control byte or two, but not one in twenty. Random bytes have one in ten.
_STRAY_CONTROLS = 2
_BYTES_PER_CONTROL = 20
_NAME_BYTES = bytes(range(ord("!"), ord("~") + 1))
_EMLX_LINE_BYTES = 20

# People and web forms write the first of these too, and only mail programs the second.
_TYPED_HEADERS = (b"from", b"to", b"cc", b"subject", b"date", b"reply-to")
_PROGRAM_HEADERS = (
    *(b"received", b"message-id", b"return-path", b"delivered-to"),
    *(b"mime-version", b"content-type", b"content-transfer-encoding"),
)
USUAL_HEADERS = _TYPED_HEADERS + _PROGRAM_HEADERS
_RARER_HEADERS = (
    *(b"bcc", b"sender", b"references", b"organization", b"precedence", b"priority"),
    *(b"importance", b"sensitivity", b"keywords", b"newsgroups", b"status", b"lines"),
)
_HYPHENATED_FORM_FIELDS = (b"e-", b"your-")
# Nearly all stored mail begins in one of these ways, and then needs no closer look.
DELIVERED_OPENINGS = (b"Return-Path:", b"Received:", b"Delivered-To:", b"ARC-Seal:")
_PROGRAM_OPENINGS = (
    *DELIVERED_OPENINGS,
    *(b"From ", b"X-GM-THRID:", b"X-Mozilla-Status:"),
    *(b"Message-ID:", b"MIME-Version:", b"Content-Type:"),
)
_LONGEST_FORM_LINES = 1000


def identify(head: bytes) -> str | None:
    """Name the format that the start of a file announces, if it is neither mail nor text."""
    if head.startswith(_TAR_MARK, _TAR_MARK_OFFSET):
        found = TAR
    elif head.startswith(_OPENINGS):
        found = next(name for opening, name in _SIGNATURES.items() if head.startswith(opening))
    else:
        return None
    first_line = head[:SAMPLE_BYTES].partition(b"\n")[0]
    if _field_name(first_line) and b"\0" not in first_line:  # a tar opens with a file's name
        return None
    if found == ZIP and head.startswith(_OFFICE_MEMBERS, _ZIP_NAME_OFFSET):
        return OFFICE
    return OUTLOOK if found == OFFICE and _OUTLOOK_STREAM in head else found


def is_binary(head: bytes) -> bool:
    sample = head[:SAMPLE_BYTES]
    controls = len(sample) - len(sample.translate(None, _CONTROLS))
    return controls > max(len(sample) // _BYTES_PER_CONTROL, _STRAY_CONTROLS)


def refusal(head: bytes) -> str | None:
    """Say why bytes are neither mail nor text, or return None if they are one of the two."""
    if head.startswith(_PROGRAM_OPENINGS):
        return None
    found = identify(head)
    if not found and is_binary(head) and not head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        opens_as_text = b"\0" not in head[: head.find(b":")]  # an old tar has no mark
        is_mail = opens_as_text and _has_header(header_block(head), USUAL_HEADERS)
        found = None if is_mail else _BINARY
    if not found:
        return None
    return f"not mail or text, but {found}" + (f": {_ADVICE[found]}" if found in _ADVICE else "")


def as_mail(raw: bytes) -> bytes:
    """Return the bytes to read as a mail, which are nearly always `raw` itself.

    Raises `InputError` for bytes that are neither mail nor text.
    """
    if raw.startswith(_PROGRAM_OPENINGS):
        return raw
    if reason := refusal(raw):
        raise InputError(reason)
    return _with_prose_in_body(_out_of_emlx(raw))


def _out_of_emlx(raw: bytes) -> bytes:
    """Apple Mail puts a line with a mail's length before it, and a property list after it."""
    line, ending, _ = raw[:_EMLX_LINE_BYTES].partition(b"\n")
    if not (ending and line.strip().isdigit()):
        return raw
    start = len(line) + 1
    end = start + int(line)
    # The length is wrong once an editor or a copy has changed the line ends.
    if not raw.startswith(b"<?xml", end) and end != len(raw):
        end = raw.rfind(b"<?xml")
        if end < 0 or b"<plist" not in raw[end:]:
            return raw
    mail = raw[start:end]
    return mail if _has_header(header_block(mail), USUAL_HEADERS) else raw


def header_block(raw: bytes) -> bytes:
    """What comes before the first empty line."""
    text = raw.removeprefix(BOM_UTF8).lstrip()
    end = text.find(b"\n\n")
    end = len(text) if end < 0 else end
    sooner = text.find(b"\n\r\n", 0, end + 1)
    return text[: end if sooner < 0 else sooner]


def _has_header(block: bytes, names: tuple[bytes, ...]) -> bool:
    lines = b"\n" + block.lower()
    return any(b"\n%s:" % name in lines for name in names)


def _field_name(line: bytes) -> bytes:
    """The lower-case name of the header field that a line looks like, or nothing."""
    name, colon, _ = line.partition(b":")
    name = name.rstrip(b" \t")
    is_field = colon and not name.translate(None, _NAME_BYTES)
    return name.lower() if is_field else b""


def _is_header(name: bytes) -> bool:
    is_hyphenated = b"-" in name and not name.startswith(_HYPHENATED_FORM_FIELDS)
    return is_hyphenated or name in _TYPED_HEADERS or name in _RARER_HEADERS


def _with_prose_in_body(raw: bytes) -> bytes:
    """Move lines such as "Message: Call me" out of a header that no mail program wrote.

    Contact forms and notes look like that, and the unknown fields of a mail are never read.
    """
    block = header_block(raw)
    if _has_header(block, _PROGRAM_HEADERS) or block.count(b"\n") > _LONGEST_FORM_LINES:
        return raw
    lines = block.split(b"\n")
    if not _field_name(lines[0]):
        return raw
    header: list[bytes] = []
    prose: list[bytes] = []
    current = header
    would_vanish = False
    for line in lines:
        if not line.startswith((b" ", b"\t")):
            name = _field_name(line)
            current = header if _is_header(name) else prose
            would_vanish |= bool(prose if current is header else name and not prose)
        current.append(line)
    if not (header and would_vanish):
        return raw
    return b"\n".join([*header, b"", *prose]) + raw[raw.index(block) + len(block) :]
