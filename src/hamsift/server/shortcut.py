"""Answer the commonest HTTP request, a plain POST /v1/classify, without aiohttp.

aiohttp takes longer over a request than the verdict does: see benchmarks/servers.py. Only a request
of a narrow form, which succeeds, is answered here. At the first that is unusual in any way or that
fails, aiohttp gets the connection and that request's bytes, so it alone gives errors.
"""

from __future__ import annotations

import asyncio
import functools
import json
import re
import time
from collections.abc import Callable
from email.utils import formatdate
from typing import NamedTuple

from hamsift.limits import REQUEST_HEAD_BYTES
from hamsift.server import bodies
from hamsift.server.access import Access, Denied
from hamsift.server.askers import Asker
from hamsift.server.handlers import Handler
from hamsift.server.http import HEADERS
from hamsift.server.offload import LIGHT_BYTES
from hamsift.server.service import Service

PATH = "/v1/classify"

_HEAD = re.compile(
    rb"POST %b(?:\?user=([\w.@-]+))? HTTP/1\.1\r\n((?:[\w-]++: [ -~]*+\r\n)++)\r\n" % PATH.encode()
)
_PLAIN_HEADERS = {
    *("Host", "Content-Type", "Content-Length", "Connection", "Authorization"),
    *("Accept", "Accept-Encoding", "User-Agent"),
}
_LENGTH = re.compile(r"[0-9]{1,9}")


class Plain(NamedTuple):
    """A request's head, and where its body lies."""

    path: str
    user: str
    headers: dict[str, str]
    start: int
    end: int


def parse(data: bytearray) -> Plain | None:
    """None unless the data begins with the whole head of a plain request."""
    if not (head := _HEAD.match(data, 0, REQUEST_HEAD_BYTES)):
        return None
    lines = head[2].decode().splitlines()
    headers = dict(line.split(": ", 1) for line in lines)
    length = headers.get("Content-Length", "")
    if (
        len(headers) == len(lines)
        and headers.keys() <= _PLAIN_HEADERS
        and "Host" in headers
        and headers.get("Content-Type") in bodies.TYPES
        and headers.get("Connection") in (None, "close", "keep-alive")
        and _LENGTH.fullmatch(length)
        and int(length) <= LIGHT_BYTES
    ):
        return Plain(PATH, (head[1] or b"").decode(), headers, head.end(), head.end() + int(length))
    return None


class Shortcut(Handler[Plain]):
    def __init__(
        self, service: Service, access: Access, full_server: Callable[[], asyncio.Protocol]
    ) -> None:
        self._service = service
        self._access = access
        self._full_server = full_server
        self._buffer = bytearray()
        self._request: Plain | None = None  # whose body has yet to come
        self._is_last = self._has_declined = False

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        self.received()

    def advance(self) -> None:
        if self._is_last:
            self.transport.close()
        elif not self._buffer:
            self.link.rest()
        elif self._has_declined or not (request := self._request or self._admitted()):
            self.link.hand_over(self._full_server(), bytes(self._buffer))
            self._buffer.clear()
            if self._is_clogged:  # which is now aiohttp's concern
                self.resume_writing()
                self.link.pause_writing()
        else:
            self.link.hold(len(self._buffer))
            self._request = request if len(self._buffer) < request.end else None
            if not self._request:
                self.begin(request)

    def _admitted(self) -> Plain | None:
        try:
            if request := parse(self._buffer):
                self._access.check(request)
        except Denied:
            return None
        return request

    async def answer(self, request: Plain) -> bytes:
        body = bytes(self._buffer[request.start : request.end])
        try:
            item = bodies.parse(body, request.headers["Content-Type"], None)
            if not isinstance(item, bodies.Item):
                self._has_declined = True  # a batch, beside which aiohttp's time is small
                return b""
            verdict = await self._service.classify(Asker("http", request.user), item.content)
        except Exception:
            self._has_declined = True
            return b""
        del self._buffer[: request.end]
        self._is_last = request.headers.get("Connection") == "close"
        reply = json.dumps({"source": item.source} | verdict.as_dict()).encode()
        return b"%b%d\r\n\r\n%b" % (_reply_head(int(time.time()), self._is_last), len(reply), reply)


@functools.lru_cache(maxsize=2)
def _reply_head(second: int, is_last: bool) -> bytes:
    """All of it up to the body's length."""
    headers = HEADERS | {
        "Date": formatdate(second, usegmt=True),
        "Connection": "close" if is_last else "keep-alive",
        "Content-Type": "application/json; charset=utf-8",
    }
    lines = (f"{name}: {value}" for name, value in headers.items())
    return "\r\n".join(["HTTP/1.1 200 OK", *lines, "Content-Length: "]).encode()
