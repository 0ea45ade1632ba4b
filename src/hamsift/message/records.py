"""Read a record: a comment, a form or a chat line, given as a mapping.

`text` and `html` are its body, `id` is the caller's own name for it, and every other key is a
field. A key that is missing, None, NaN or empty is the same to it.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from hamsift import limits
from hamsift.errors import InputError, LimitError
from hamsift.message import digests
from hamsift.message.charset import decode
from hamsift.message.content import Message
from hamsift.message.gateways.links import real_links
from hamsift.message.html.markup import read_html
from hamsift.message.mime.parts import parts_of
from hamsift.message.reader import read_mail, read_text

_CONTAINERS = (Mapping, list, tuple, set, frozenset)
_PANDAS_MISSING = ("NAType", "NaTType")


class Form:
    """A record, taken apart and checked. Its text is `bytes` if that is a whole mail."""

    def __init__(self, record: Mapping[Any, object]) -> None:
        if len(record) > limits.RECORD_VALUES:
            raise _too_many_values()
        self.id = self.html = ""
        self.text: str | bytes = ""
        others = []
        for key, value in record.items():
            name = str(key).strip().lower()
            if name == "id":
                self.id = _as_text(_checked(name, value, not isinstance(value, _CONTAINERS)))
            elif name == "html":
                self.html = _as_text(_checked(name, value, isinstance(value, str | bytes)))
            elif name == "text":
                text = _checked(name, value, isinstance(value, str | bytes))
                self.text = bytes(text) if isinstance(text, bytes) else _as_text(text)
            else:
                others.append((name, value))
        self.fields = sorted(_flattened(others, len(self.text) + len(self.html)))

    def read(self) -> Message:
        fields = [(name, read_text(value).text) for name, value in self.fields]
        if isinstance(self.text, bytes):
            if self.html:
                raise InputError("a record whose text is a mail cannot have html too")
            message = read_mail(parts_of(self.text))
        elif self.html:
            links: list[str] = []
            marks: dict[str, bool] = {}
            shown = read_html(self.html.encode(errors="replace"), links, marks)
            message = read_text(shown if shown.strip() == self.text else f"{self.text}\n{shown}")
            message.links.extend(real_links(links))
            if "trick:hidden-text" in marks:
                fields.append(("html", "hidden"))
        else:
            message = read_text(self.text)
        message.fields = fields
        return message

    def identity(self) -> bytes:
        """Without an id, all of the content counts. A text alone is the same as that bare text."""
        if self.id:
            return digests.of_text("id", self.id)
        if isinstance(self.text, bytes):
            body = digests.of_mail(self.text, parts_of(self.text), former=False)[0]
        else:
            body = digests.of_text("text", self.text)
        if not (self.html or self.fields):
            return body
        return digests.of_text("record", json.dumps([body.hex(), self.html, self.fields]))


def _checked(name: str, value: Any, is_right: bool) -> Any:
    if not (is_right or is_missing(value)):
        raise InputError(f"a record's {name!r} must be a string, not {type(value).__name__}")
    return value if is_right else None


def is_missing(value: object) -> bool:
    if isinstance(value, float):
        return value != value
    return value is None or type(value).__name__ in _PANDAS_MISSING


def _as_text(value: object) -> str:
    """17, 17.0 and "17" are one value, since tables do not keep them apart."""
    if isinstance(value, bytes | bytearray):
        value = decode(bytes(value))
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if is_missing(value) else str(value).replace("\r\n", "\n").strip()


def _flattened(pending: list[tuple[str, object]], characters: int) -> Iterator[tuple[str, str]]:
    """Each item of a list counts under the list's name, and a nested key under `outer.inner`."""
    values = len(pending)
    while pending:
        name, value = pending.pop()
        if hasattr(value, "tolist"):  # pandas holds a Parquet file's lists as NumPy arrays
            value = value.tolist()
        if isinstance(value, _CONTAINERS):
            values += len(value)
            if values > limits.RECORD_VALUES:
                raise _too_many_values()
            if isinstance(value, Mapping):
                outer = name[: limits.FIELD_NAME_CHARACTERS]
                pending += [(f"{outer}.{key}".lower(), item) for key, item in value.items()]
            else:
                pending += [(name, item) for item in value]
        elif text := _as_text(value):
            characters += len(text)
            yield name[: limits.FIELD_NAME_CHARACTERS], text
    if characters > limits.MESSAGE_BYTES:
        raise LimitError(f"the record has more than {limits.MESSAGE_BYTES:,} characters")


def _too_many_values() -> LimitError:
    return LimitError(f"the record has more than {limits.RECORD_VALUES:,} values")
