"""The messages in an HTTP request's body: one mail, one text, or JSON with one or many."""

from __future__ import annotations

import base64
import json
from typing import NamedTuple

from aiohttp import web

from hamsift.errors import InputError, LimitError
from hamsift.limits import BATCH_MESSAGES, MESSAGE_BYTES
from hamsift.message.charset import decode
from hamsift.server.access import Denied
from hamsift.server.connections import Connection
from hamsift.server.offload import Content

TYPES = ("message/rfc822", "application/json", "text/plain")


class Item(NamedTuple):
    source: str
    content: Content
    label: str | None = None


async def receive(request: web.Request, link: Connection) -> bytes:
    if request.content_type not in TYPES:
        raise Denied(415, f"the Content-Type must be {' or '.join(TYPES)}")
    if request.headers.get("Content-Encoding", "identity") != "identity":
        raise Denied(415, "a compressed body is not supported")
    _check_size(request.content_length or 0)
    body = bytearray()
    while chunk := await request.content.readany():
        body += chunk
        _check_size(len(body))
        link.hold(len(body))
    return bytes(body)


def _check_size(size: int) -> None:
    if size > MESSAGE_BYTES:
        raise LimitError(f"the request is over {MESSAGE_BYTES:,} bytes")


def parse(request: web.Request, body: bytes) -> Item | list[Item]:
    """A list stands for a batch."""
    if not body:
        raise InputError("the request has no body")
    if request.content_type == "message/rfc822":
        return Item("request", body)
    if request.content_type == "text/plain":
        return Item("request", decode(body, request.charset))
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        raise InputError("the body is not valid JSON") from None
    if not isinstance(document, list):
        return _item(document, "request")
    if len(document) > BATCH_MESSAGES:
        raise LimitError(f"a batch holds at most {BATCH_MESSAGES:,} messages")
    return [_item(entry, f"request[{number}]") for number, entry in enumerate(document)]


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
