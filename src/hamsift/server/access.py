"""Who may use an HTTP listener, and who may teach and review through it."""

from __future__ import annotations

import hmac
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from aiohttp import web

from hamsift.errors import HamsiftError
from hamsift.server.addresses import is_loopback
from hamsift.server.page import PUBLIC_PATHS

_HOST = re.compile(r"(?:\[(.+)\]|([^:]+))(?::[0-9]+)?")


class Denied(HamsiftError):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Head(Protocol):
    """What is needed of a request."""

    @property
    def path(self) -> str: ...
    @property
    def headers(self) -> Mapping[str, str]: ...


@dataclass(frozen=True)
class Access:
    token: str
    is_unix: bool
    always_needs_token: bool
    anyone_teaches: bool

    def check(self, request: Head) -> None:
        host = request.headers.get("Host", "localhost").lower()
        # A web site can point its own name at 127.0.0.1, but cannot send our name as the Host.
        if not (self.is_unix or self.always_needs_token or _names_loopback(host)):
            raise Denied(403, "the Host must be localhost; behind a proxy, use --require-token")
        origin = request.headers.get("Origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise Denied(403, "requests from other web sites are refused")
        needs_token = self.always_needs_token and request.path not in PUBLIC_PATHS
        if needs_token and not self.has_token(request):
            raise Denied(401, "this server needs its token: send 'Authorization: Bearer TOKEN'")

    def may_teach(self, request: web.Request) -> bool:
        return self.is_unix or self.anyone_teaches or self.has_token(request)

    def check_teaching(self, request: web.Request) -> None:
        if not self.may_teach(request):
            raise Denied(401, "teaching needs the token: send 'Authorization: Bearer TOKEN'")

    def check_reviewing(self, request: web.Request) -> None:
        """The history shows other people's mail, so nothing stands in for the token."""
        if not self.has_token(request):
            raise Denied(401, "reviewing needs the token: send 'Authorization: Bearer TOKEN'")

    def has_token(self, request: Head) -> bool:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        is_bearer = scheme.lower() == "bearer" and given.isascii()
        return is_bearer and hmac.compare_digest(given.strip(), self.token)


def _names_loopback(host: str) -> bool:
    parts = _HOST.fullmatch(host)
    return parts is not None and is_loopback(parts[1] or parts[2])
