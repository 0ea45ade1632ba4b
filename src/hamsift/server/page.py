"""The web page, as one response. Its policy lets in nothing but its own style and script."""

from __future__ import annotations

import base64
import hashlib
from importlib.resources import files

from aiohttp import web


def static(name: str) -> str:
    return files("hamsift.server").joinpath("static", name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


_STYLE, _SCRIPT = static("page.css"), static("page.js")
_HTML = static("page.html").replace("/* page.css */", _STYLE).replace("/* page.js */", _SCRIPT)

POLICY = (
    f"default-src 'none'; style-src {_digest(_STYLE)}; script-src {_digest(_SCRIPT)}; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'"
)


def response(status: int = 200) -> web.Response:
    return web.Response(text=_HTML, content_type="text/html", status=status)
