"""Turn a table's row, or a JSON object, into a record, once it is known which cell holds what."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hamsift.message.charset import decode
from hamsift.sources import kinds, labels
from hamsift.sources.record import BadRecord, Options, Partition, Record, UnknownLabel

Key = int | str  # a column's number from 0, or a JSON key
Column = tuple[str, int]  # its name, and how many columns of that name come before it
UNREAD = ("unread", 0)  # the column for a line that could not be parted into cells
HEADER_CHARACTERS = 64 * 1024
# Many a text opens with "Subject:", and is no mail.
TELLING_HEADER = r"(?im)^(received:|message-id:|mime-version:|content-type:|from:.*@)"


class Rows(Partition):
    """A part of a table, which can also give its rows as they were."""

    types: Mapping[str, Any] = {}  # the Arrow type of each column, if the table has such

    def columns(self) -> list[Column]:
        """The columns that are known before any row is."""
        return []

    def rows(self) -> Iterator[tuple[dict[Column, object], Record | BadRecord | None]]:
        """Each row's cells, and its record if it has one."""
        raise NotImplementedError


class Layout:
    """`texts` is the text's cell, after its subject's if there is one.

    `fields` has the cell of each other key of the record, `id` and `html` included. If there are
    none, the content is the bare text. `last` is the number of the last column that is read.
    """

    def __init__(
        self, texts: Sequence[Key], label: Key | None, fields: Mapping[str, Key], options: Options
    ) -> None:
        self.texts = texts
        self.label = label if options.labels else None
        self.fields = fields
        keys = (*texts, self.label, *fields.values())
        self.last = max((key for key in keys if isinstance(key, int)), default=0)
        self._meanings = labels.meanings(options.label_names)

    def record(self, source: str, row: Any) -> Record | BadRecord | None:
        if self.label is None:
            return Record(source, self.content(row))
        value = row[self.label]
        label = self._meanings.get(value) if type(value) is str else None
        if label is None and (spelt := labels.spelling(text_of(value))):
            label = self._meanings.get(spelt)
            if label is None:
                return UnknownLabel(source, text_of(value))
        return Record(source, self.content(row), label)

    def content(self, row: Any) -> Any:
        body = _body(row[self.texts[-1]]) if self.texts else ""
        if len(self.texts) > 1 and isinstance(body, str):
            body = "\n".join(filter(None, (text_of(row[self.texts[0]]), body)))
        if not self.fields:
            return body
        return {name: row[key] for name, key in self.fields.items()} | {"text": body}


def text_of(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return "" if cell != cell else str(int(cell) if cell.is_integer() else cell)
    return "" if cell is None else decode(cell) if isinstance(cell, bytes) else str(cell)


def _body(cell: object) -> str | bytes:
    """A cell's text, or the mail that it holds."""
    text = cell if type(cell) is str else text_of(cell)
    if "\n" not in text:
        return text
    header, *body = re.split(r"\n\r?\n", text[:HEADER_CHARACTERS].lstrip(), maxsplit=1)
    if not (body and "\n" in header and re.search(TELLING_HEADER, header)):
        return text
    mail = cell if isinstance(cell, bytes) else _encoded(text.lstrip())
    return mail if kinds.is_mail(mail) else text


def _encoded(mail: str) -> bytes:
    """The table has decoded the mail's letters, which must again be what its headers say."""
    if not mail.isascii() and (label := re.search(r'(?ai)charset="?([\w-]+)', mail)):
        import webencodings

        encoding = webencodings.lookup(label[1])
        if encoding and not encoding.name.startswith("utf-"):
            try:
                return encoding.codec_info.encode(mail)[0]
            except UnicodeError:
                pass
    return mail.encode(errors="replace")
