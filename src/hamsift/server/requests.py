"""What every HTTP route takes from its request: who asks, the connection, and the body."""

from __future__ import annotations

from typing import cast

from aiohttp import web

from hamsift.errors import LimitError
from hamsift.limits import MESSAGE_BYTES
from hamsift.server.access import Denied
from hamsift.server.askers import Asker
from hamsift.server.connections import Connection


def asker_of(request: web.Request) -> Asker:
    user, teacher, undo = (request.query.get(name, "") for name in ("user", "by", "undo"))
    return Asker("http", user, teacher, is_undoing=undo == "true")


def link_of(request: web.Request) -> Connection:
    if request.transport is None or request.transport.is_closing():
        raise ConnectionResetError
    return cast(Connection, request.transport.get_protocol())


async def receive(request: web.Request, types: tuple[str, ...]) -> bytes:
    """The body, which must be of one of these types."""
    if request.content_type not in types:
        raise Denied(415, f"the Content-Type must be {' or '.join(types)}")
    if request.headers.get("Content-Encoding", "identity") != "identity":
        raise Denied(415, "a compressed body is not supported")
    _check_size(request.content_length or 0)
    link = link_of(request)
    body = bytearray()
    while chunk := await request.content.readany():
        body += chunk
        _check_size(len(body))
        link.hold(len(body))
    return bytes(body)


def _check_size(size: int) -> None:
    if size > MESSAGE_BYTES:
        raise LimitError(f"the request is over {MESSAGE_BYTES:,} bytes")
