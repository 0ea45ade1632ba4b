"""The messages in an HTTP request's body: one mail, one text, or JSON with one or many."""

from __future__ import annotations

import base64
import json
import re
from itertools import islice
from typing import NamedTuple

from hamsift.errors import InputError, LimitError
from hamsift.limits import BATCH_MESSAGES, JSON_VALUES
from hamsift.message.charset import decode
from hamsift.message.records import Form
from hamsift.server.offload import Content

TYPES = ("message/rfc822", "application/json", "text/plain")

# Whole strings and other characters, and then the comma or bracket that a value follows.
_UP_TO_NEXT_VALUE = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"?|[^",\[{]++)*+.?', re.DOTALL)


class Item(NamedTuple):
    source: str
    content: Content
    label: str | None = None


def parse(body: bytes, content_type: str, charset: str | None) -> Item | list[Item]:
    """A list stands for a batch."""
    if not body:
        raise InputError("the request has no body")
    if content_type == "message/rfc822":
        return Item("request", body)
    if content_type == "text/plain":
        return Item("request", decode(body, charset))
    document = _load(body)
    if not isinstance(document, list):
        return _item(document, "request")
    if len(document) > BATCH_MESSAGES:
        raise LimitError(f"a batch holds at most {BATCH_MESSAGES:,} messages")
    return [_item(entry, f"request[{number}]") for number, entry in enumerate(document)]


def as_json(content: str | bytes) -> dict[str, str]:
    """A message in the form that `parse` takes."""
    if isinstance(content, str):
        return {"text": content}
    return {"mail": base64.b64encode(content).decode()}


def _load(body: bytes) -> object:
    """Count the values first: as Python objects, small ones take 25 times the room."""
    try:
        text = body.decode(json.detect_encoding(body), "surrogatepass")
        could_be_over = sum(map(text.count, ",[{")) > JSON_VALUES
        if could_be_over and any(islice(_UP_TO_NEXT_VALUE.finditer(text), JSON_VALUES, None)):
            raise LimitError(f"the body holds over {JSON_VALUES:,} JSON values")
        return json.loads(text)
    except LimitError:
        raise
    except (ValueError, RecursionError):
        raise InputError("the body is not valid JSON") from None


def _item(entry: object, place: str) -> Item:
    if not (isinstance(entry, dict) and _names_one_message(entry)):
        raise InputError(f'{place} must be an object with either "text" or "mail", or with "html"')
    record = dict(entry)
    own = {key: record.pop(key) for key in ("mail", "label", "source") if key in record}
    is_bare = record.keys() <= {"text"}
    for key, value in (own | record if is_bare else own).items():
        if not isinstance(value, str):
            raise InputError(f'"{key}" in {place} must be a string')
    if "mail" in own:
        record["text"] = _from_base64(own["mail"], place)
    content = record["text"] if is_bare else _flat(record, place)
    return Item(own.get("source", place), content, own.get("label"))


def _names_one_message(entry: dict[str, object]) -> bool:
    """An id alone is enough to forget a lesson by."""
    has_body = "text" in entry or "html" in entry
    return not has_body if "mail" in entry else has_body or "id" in entry


def _flat(record: dict[str, object], place: str) -> dict[str, object]:
    """The same record, checked, and with no nesting to hinder its way to another process."""
    try:
        form = Form(record)
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None
    fields: dict[str, list[str]] = {}
    for name, value in form.fields:
        fields.setdefault(name, []).append(value)
    # A list counts as a value too, so a needless one could take the record past its limit.
    flat = {name: values if values[1:] else values[0] for name, values in fields.items()}
    body = {"id": form.id, "text": form.text, "html": form.html}
    return {**flat, **{key: value for key, value in body.items() if value}}


def _from_base64(text: str, place: str) -> bytes:
    try:
        return base64.b64decode(text.replace("\n", "").replace("\r", ""), validate=True)
    except ValueError:
        raise InputError(f'"mail" in {place} must be base64') from None
