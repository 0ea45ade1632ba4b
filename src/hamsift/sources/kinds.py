"""Tell the kind of a file from its first lines. Tables are told by `tables`."""

from __future__ import annotations

import os
from codecs import BOM_UTF8

from hamsift.message import formats
from hamsift.sources import labels

SAMPLE_BYTES = 64 * 1024
SAMPLE_LINES = 20
GMAIL_LABELS = b"X-Gmail-Labels:"  # the mark of a Google Takeout
TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
COLLECTION_SUFFIXES = (".csv", ".tsv", *JSON_SUFFIXES, ".parquet", ".xlsx", ".xls", ".ods")
DOCUMENT_SUFFIXES = (".doc", ".docx", ".odt", ".ppt", ".pptx", ".odp", ".epub")
ARCHIVE_SUFFIXES = (".tar", ".tgz", ".zip")
SEPARATORS = b"\t,;|"
AS_TABS = bytes.maketrans(SEPARATORS, b"\t" * len(SEPARATORS))


def start(head: bytes) -> bytes:
    return head[:SAMPLE_BYTES].removeprefix(BOM_UTF8).lstrip()


def first_lines(head: bytes) -> list[bytes]:
    lines = start(head).splitlines()
    if len(head) > SAMPLE_BYTES and len(lines) > 1:
        del lines[-1]  # it is cut off
    return [line.strip() for line in lines[:SAMPLE_LINES] if line.strip()]


def _top(head: bytes) -> bytes:
    return formats.header_block(head[:SAMPLE_BYTES])


def _mail_headers(top: bytes) -> int:
    """How many of mail's usual headers there are."""
    fields = (line.partition(b":") for line in top.split(b"\n"))
    names = {name.rstrip().lower() for name, colon, _ in fields if colon}
    is_padded = len(top) > SAMPLE_BYTES // 2  # which may have pushed them out of sight
    return max(len(names.intersection(formats.USUAL_HEADERS)), is_padded)


def opens_with_header(head: bytes) -> bool:
    name, colon, _ = start(head[:1000]).partition(b":")
    return bool(colon) and name.rstrip(b" ").translate(None, b"-_.").isalnum()


def is_mail(head: bytes) -> bool:
    """One usual header is enough if the file opens with a header, and two are if it does not."""
    if head.startswith(formats.DELIVERED_OPENINGS):
        return True
    return _mail_headers(_top(head)) + opens_with_header(head) >= 2


def is_surely_mail(head: bytes, suffix: str) -> bool:
    """Tables may have mail in their cells or `Date:` in their title, and mail a table as body."""
    top = _top(head)
    count, lines = _mail_headers(top), top.splitlines()[:SAMPLE_LINES]
    is_header_block = all(line[:1].isspace() or opens_with_header(line) for line in lines)
    if suffix in TABLE_SUFFIXES and not is_header_block:
        return False
    if not opens_with_header(head):
        in_cell = any(line.startswith(b'"') for line in lines[:2])
        return count > 1 and not (in_cell or any(mark in lines[0] for mark in SEPARATORS + b'"'))
    if count > 2 and not has_labelled_rows(lines):
        return True
    is_doubtful = suffix in TABLE_SUFFIXES or _is_labelled_row(lines[0])
    return count > 0 and is_header_block and not is_doubtful


def _is_labelled_row(line: bytes) -> bool:
    """Whether a line has several cells, and a label in its first or its last."""
    cells = line.translate(AS_TABS).decode(errors="replace").lower().split("\t")
    return len(cells) > 1 and (cells[0] in labels.WORDS or cells[-1] in labels.SPELLINGS)


def is_json_lines(lines: list[bytes]) -> bool:
    objects = [line.startswith(b"{") and line[1:].lstrip().startswith(b'"') for line in lines]
    return any(objects[:1]) or _most(objects)


def has_labelled_rows(lines: list[bytes]) -> bool:
    """Whether this is a table, whatever its texts look like."""
    return _most([_is_labelled_row(line) and line.count(b"\t") < 3 for line in lines])


def is_json_document(head: bytes) -> bool:
    return b"".join(start(head)[:100].split()).startswith((b'[{"', b'{"'))


def is_word_counts(lines: list[bytes]) -> bool:
    def fits(line: bytes) -> bool:
        fields = line.split()
        counted = len(fields) >= 4 and all(map(bytes.isdigit, fields[3::2]))
        return counted and not len(fields) % 2 and (len(fields) >= 8 or _is_label(fields[1]))

    tabs = {line.count(b"\t") for line in lines}
    if len(lines) > 1 and len(tabs) == 1 and tabs != {0} and not fits(lines[0]):
        return False  # a table with a header
    return _most([fits(line) for line in lines if line.count(b"\t") != 2])


def is_index(lines: list[bytes], path: str) -> bool:
    """Lines of `LABEL PATH` differ from labelled texts in that they name files."""
    folder, name = os.path.split(os.fsencode(path))

    def fits(line: bytes) -> bool:
        label, *rest = line.replace(b"\\", b"/").split(None, 1)
        if not rest:
            return False
        is_path = b"/" in rest[0] and b" " not in rest[0] and b":" not in rest[0]
        signs = [name == b"index", _is_label(label)]
        signs.append(is_path or os.path.isfile(os.path.join(folder, rest[0])))
        return sum(signs) >= 2

    return _most([fits(line) for line in lines if not line.startswith(b"#")])


def _is_label(word: bytes) -> bool:
    return word.decode(errors="replace").lower() in labels.WORDS


def _most(answers: list[bool]) -> bool:
    return any(answers) and 2 * sum(answers) >= len(answers)
