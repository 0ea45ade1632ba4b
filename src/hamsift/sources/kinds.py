"""Tell the kind of a file from its first lines. Tables are told by `tables`."""

from __future__ import annotations

import os
from codecs import BOM_UTF8

from hamsift.sources import labels

SAMPLE_BYTES = 64 * 1024
SAMPLE_LINES = 20
MAIL_HEADERS = {
    *(b"from", b"to", b"cc", b"subject", b"date", b"message-id", b"reply-to", b"received"),
    *(b"return-path", b"delivered-to", b"mime-version", b"content-type"),
    b"content-transfer-encoding",
}
SPREADSHEETS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
ARCHIVES = (b"\xfd7zXZ\0", b"BZh91AY", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!\x1a")


def start(head: bytes) -> bytes:
    return head[:SAMPLE_BYTES].removeprefix(BOM_UTF8).lstrip()


def first_lines(head: bytes) -> list[bytes]:
    lines = start(head).splitlines()
    if len(head) > SAMPLE_BYTES and len(lines) > 1:
        del lines[-1]  # it is cut off
    return [line.strip() for line in lines[:SAMPLE_LINES] if line.strip()]


def mail_headers(head: bytes) -> int:
    """How many of mail's usual headers come before the first empty line."""
    names = set()
    for line in start(head).split(b"\n\n", 1)[0].splitlines():
        if not line:
            break
        name, colon, _ = line.partition(b":")
        if colon:
            names.add(name.rstrip().lower())
    # The sender chooses how long the header is, so one that fills the sample counts too.
    endless = len(head) > SAMPLE_BYTES and opens_with_header(head) and bool(line)
    return max(len(names & MAIL_HEADERS), 2 * (endless and b"\n\n" not in start(head)))


def opens_with_header(head: bytes) -> bool:
    name, colon, _ = start(head[:1000]).partition(b":")
    return bool(colon) and name.rstrip(b" ").translate(None, b"-_.").isalnum()


def is_mail(head: bytes) -> bool:
    """One usual header is enough if the file opens with a header, and two are if it does not."""
    return mail_headers(head) + opens_with_header(head) >= 2


def is_archive(head: bytes) -> bool:
    return head.startswith(ARCHIVES) or head.startswith(b"ustar", 257)


def is_binary(head: bytes) -> bool:
    return b"\0" in head[:1000] or head.startswith(b"%PDF-")


def is_json_lines(lines: list[bytes]) -> bool:
    objects = [line.startswith(b"{") and line[1:].lstrip().startswith(b'"') for line in lines]
    return any(objects[:1]) or _most(objects)


def is_json_document(head: bytes) -> bool:
    return b"".join(start(head)[:100].split()).startswith((b'[{"', b'{"'))


def is_word_counts(lines: list[bytes]) -> bool:
    def fits(line: bytes) -> bool:
        fields = line.split()
        counted = len(fields) >= 4 and all(map(bytes.isdigit, fields[3::2]))
        return counted and not len(fields) % 2 and (len(fields) >= 8 or _is_label(fields[1]))

    return _most([fits(line) for line in lines if line.count(b"\t") != 2])


def is_index(lines: list[bytes], path: str) -> bool:
    """Lines of `LABEL PATH` differ from labelled texts in that they name files."""
    folder = os.fsencode(os.path.dirname(path))
    entries = [entry for line in lines if len(entry := line.split(None, 1)) == 2]
    if os.path.basename(path) == "index" and _most([_is_label(label) for label, _ in entries]):
        return True
    return 2 * len(entries) >= len(lines) and _most(
        [
            os.path.isfile(os.path.join(folder, name.replace(b"\\", b"/")))
            if not _is_label(label) or b" " in name or b":" in name or b"/" not in name
            else True
            for label, name in entries
        ]
    )


def _is_label(word: bytes) -> bool:
    return word.decode(errors="replace").lower() in labels.WORDS


def _most(answers: list[bool]) -> bool:
    return any(answers) and 2 * sum(answers) >= len(answers)
