"""The web page's files. Its policy lets in nothing from elsewhere, and no markup from a string."""

from __future__ import annotations

from importlib.resources import files
from pathlib import PurePath

from aiohttp import web

POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)

_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
}
# They are read once, so that an upgrade under a running server cannot mix two versions.
_FILES = {
    file.name: file.read_text(encoding="utf-8")
    for file in files("hamsift.server").joinpath("static").iterdir()
    if PurePath(file.name).suffix in _TYPES
}
# A browser sends no token for these, and they are the same on every server.
PUBLIC_PATHS = frozenset(f"/static/{name}" for name in _FILES if name.endswith((".css", ".js")))


def response(name: str, status: int = 200) -> web.Response:
    return web.Response(
        text=_FILES[name], content_type=_TYPES[PurePath(name).suffix], status=status
    )
