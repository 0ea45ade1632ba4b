"""The HTTP interface: the routes that static/openapi.json describes, and the web page."""

from __future__ import annotations

import asyncio
import contextlib
import json
from collections.abc import Awaitable, Callable
from typing import Any, cast

import prometheus_client
from aiohttp import web
from aiohttp.typedefs import Handler

from hamsift import limits, reasons
from hamsift.errors import HamsiftError, InputError, LimitError, ModelError
from hamsift.server import bodies, page, uploads
from hamsift.server.access import Access, Denied
from hamsift.server.askers import Asker, report_failure
from hamsift.server.bodies import Item
from hamsift.server.offload import Content, readable_parts
from hamsift.server.requests import asker_of, link_of, receive
from hamsift.server.review import Review
from hamsift.server.service import Service
from hamsift.server.uploads import Upload
from hamsift.sources import BadRecord

HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": page.POLICY,
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

PAGE = "page.html"

Answer = Callable[[Asker, Content], Awaitable[dict[str, Any]]]


class HttpApi:
    def __init__(self, service: Service, access: Access) -> None:
        self.service = service
        self.access = access

    async def protocol_factory(self) -> Callable[[], asyncio.Protocol]:
        app = web.Application(middlewares=[self._guard])
        app.add_routes(
            [
                web.post("/v1/classify", self.classify),
                web.post("/v1/explain", self.explain),
                web.post("/v1/inspect", self.inspect),
                web.post("/v1/learn", self.learn),
                web.post("/v1/forget", self.forget),
                web.post("/v1/label", self.label),
                web.post("/v1/split", self.split),
                web.get("/v1/status", self.status),
                *Review(self.service, self.access).routes(),
                web.get("/healthz", _health),
                web.get("/metrics", _metrics),
                web.get("/openapi.json", _file),
                web.get("/", _file),
                *(web.get(path, _file) for path in page.PUBLIC_PATHS),
            ]
        )
        runner = web.AppRunner(
            app, access_log=None, auto_decompress=False, max_field_size=limits.REQUEST_HEAD_BYTES
        )
        await runner.setup()
        return cast(web.Server, runner.server)

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Check access, turn failures into JSON, and tell the connection when it is at rest."""
        try:
            self.access.check(request)
            response = await handler(request)
        except ConnectionError:
            return web.Response(status=400)  # nobody is left to read it
        except Exception as error:
            response = self._failure(request, error)
        response.headers.update(HEADERS)
        with contextlib.suppress(ConnectionError):
            await response.prepare(request)
            await response.write_eof()
            link_of(request).rest()
        return response

    def _failure(self, request: web.Request, error: Exception) -> web.Response:
        if isinstance(error, web.HTTPException):
            allow = {"Allow": error.headers["Allow"]} if "Allow" in error.headers else None
            return web.json_response({"error": error.reason}, status=error.status, headers=allow)
        if isinstance(error, web.RequestPayloadError):
            error = InputError("the body is malformed")
        report_failure(asker_of(request), error)
        status = _status_of(error)
        reason = str(error) if isinstance(error, HamsiftError) else "internal error"
        response = web.json_response({"error": reason}, status=status)
        if status == 401:
            # A browser keeps the token in the link to itself, so it needs the page to send it.
            response = page.response(PAGE, status) if request.path == "/" else response
            response.headers["WWW-Authenticate"] = "Bearer"
        return response

    async def classify(self, request: web.Request) -> web.Response:
        async def answer(asker: Asker, content: Content) -> dict[str, Any]:
            return (await self.service.classify(asker, content)).as_dict()

        return await self._answer_each(request, answer)

    async def explain(self, request: web.Request) -> web.Response:
        async def answer(asker: Asker, content: Content) -> dict[str, Any]:
            explanation = await self.service.explain(asker, content)
            return explanation.as_dict() | {"reasons": reasons.as_dicts(explanation)}

        return await self._answer_each(request, answer)

    async def inspect(self, request: web.Request) -> web.Response:
        run = self.service.offload.run
        return await self._answer_each(request, lambda _, content: run(readable_parts, content))

    async def label(self, request: web.Request) -> web.Response:
        async def answer(asker: Asker, content: Content) -> dict[str, Any]:
            return {"label": await self.service.ask_taught(asker, lambda it: it.label_of(content))}

        self.access.check_teaching(request)
        return await self._answer_each(request, answer)

    async def split(self, request: web.Request) -> web.Response:
        body = await receive(request, ("application/octet-stream", "text/plain"))
        asker, link, offload = asker_of(request), link_of(request), self.service.offload
        with link.working():
            if request.content_type == "text/plain":
                found = await offload.run(uploads.from_text, body, request.charset or "utf-8")
            else:
                # Even a small file may unpack into much work.
                found = await offload.pool.run(
                    uploads.from_file, body, request.query.get("name", "")
                )
            link.hold(sum(len(it.content) for it in found if isinstance(it, Upload)))
            answers = [json.dumps(await self._judged(asker, it)) for it in found]
            return web.json_response(text=f'{{"messages": [{", ".join(answers)}]}}')

    async def _judged(self, asker: Asker, found: Upload | BadRecord) -> dict[str, Any]:
        if isinstance(found, BadRecord):
            return {"source": found.source, "error": found.reason}
        # Unlike `classify`, this leaves nothing in the history for automatic learning to take up.
        verdict = await self.service.explain(asker, found.content)
        about = {"source": found.source, "title": found.title, "verdict": verdict.label}
        return about | bodies.as_json(found.content)

    async def _answer_each(self, request: web.Request, answer: Answer) -> web.Response:
        asker, given = asker_of(request), await self._messages(request)
        with link_of(request).working():
            if isinstance(given, Item):
                found = await answer(asker, given.content)
                return web.json_response({"source": given.source} | found)
            answers = []
            for item in given:
                try:
                    found = await answer(asker, item.content)
                except InputError as error:
                    report_failure(asker, error)
                    found = {"error": str(error)}
                answers.append(json.dumps({"source": item.source} | found))
                await asyncio.sleep(0)  # other requests get their turn
            return web.json_response(text=f"[{', '.join(answers)}]")

    async def learn(self, request: web.Request) -> web.Response:
        pairs = []
        for item in await self._lessons(request):
            label = (item.label or request.query.get("label", "")).strip().lower()
            if label not in ("spam", "ham"):
                raise InputError("each message needs a label: add ?label=spam or ?label=ham")
            pairs.append((item.content, label))
        with link_of(request).working():
            return web.json_response(await self.service.learn(asker_of(request), pairs))

    async def forget(self, request: web.Request) -> web.Response:
        contents = [item.content for item in await self._lessons(request)]
        with link_of(request).working():
            forgotten = await self.service.forget(asker_of(request), contents)
        return web.json_response({"forgotten": forgotten})

    async def _lessons(self, request: web.Request) -> list[Item]:
        self.access.check_teaching(request)
        given = await self._messages(request)
        return [given] if isinstance(given, Item) else given

    async def _messages(self, request: web.Request) -> Item | list[Item]:
        body, kind = await receive(request, bodies.TYPES), (request.content_type, request.charset)
        if request.content_type != "application/json":
            return bodies.parse(body, *kind)
        with link_of(request).working():
            return await self.service.offload.run(bodies.parse, body, *kind)

    async def status(self, request: web.Request) -> web.Response:
        with link_of(request).working():
            status = await self.service.status(asker_of(request))
        status["may_teach"] = self.access.may_teach(request)
        status["has_token"] = self.access.has_token(request)
        status["has_users"] = self.service.models.users is not None
        status["has_history"] = self.service.history is not None
        status["most_bytes"] = limits.MESSAGE_BYTES
        return web.json_response(status)


async def _health(request: web.Request) -> web.Response:
    return web.json_response({"status": "ok"})


async def _metrics(request: web.Request) -> web.Response:
    headers = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
    return web.Response(body=prometheus_client.generate_latest(), headers=headers)


async def _file(request: web.Request) -> web.Response:
    return page.response(request.url.name or PAGE)


def _status_of(error: Exception) -> int:
    if isinstance(error, Denied):
        return error.status
    kinds = ((LimitError, 413), (InputError, 400), (ModelError, 503))
    return next((status for kind, status in kinds if isinstance(error, kind)), 500)
