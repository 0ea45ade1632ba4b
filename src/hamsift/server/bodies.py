"""The messages in an HTTP request's body: one mail, one text, or JSON with one or many."""

from __future__ import annotations

import base64
import json
import re
from itertools import islice
from typing import NamedTuple

from hamsift.errors import InputError, LimitError
from hamsift.limits import BATCH_MESSAGES
from hamsift.message.charset import decode
from hamsift.server.offload import Content

TYPES = ("message/rfc822", "application/json", "text/plain")
JSON_VALUES = 200_000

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
    if not isinstance(entry, dict) or ("text" in entry) == ("mail" in entry):
        raise InputError(f'{place} must be an object with either "text" or "mail"')
    for key in ("text", "mail", "label", "source"):
        if not isinstance(entry.get(key, ""), str):
            raise InputError(f'"{key}" in {place} must be a string')
    content = entry["text"] if "text" in entry else _from_base64(entry["mail"], place)
    return Item(entry.get("source", place), content, entry.get("label"))


def _from_base64(text: str, place: str) -> bytes:
    try:
        return base64.b64decode(text.replace("\n", "").replace("\r", ""), validate=True)
    except ValueError:
        raise InputError(f'"mail" in {place} must be base64') from None
