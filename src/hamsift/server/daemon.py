"""Open the listeners, serve until SIGTERM or SIGINT, and finish the requests under way."""

from __future__ import annotations

import asyncio
import contextlib
import gc
import logging
import os
import re
import secrets
import signal
import sys
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import uvloop

from hamsift import limits, settings
from hamsift.errors import InputError
from hamsift.filter import Filter
from hamsift.server import metrics, process, upkeep
from hamsift.server.access import Access
from hamsift.server.addresses import Listener, listen
from hamsift.server.connections import Connection, Connections, Networks
from hamsift.server.handlers import MilterHandler, SpamdHandler
from hamsift.server.history import History
from hamsift.server.http import HttpApi
from hamsift.server.models import Models, UserModels
from hamsift.server.offload import Pool
from hamsift.server.service import Service
from hamsift.server.shortcut import Shortcut

log = logging.getLogger("hamsift")


@dataclass(frozen=True)
class Options:
    """The command line's options. docs/server.md describes each."""

    addresses: list[tuple[str, str]]  # (protocol, address)
    model: str | None
    false_positive_rate: float | None
    users: Path | None
    allow: Networks
    allow_teaching: bool
    token: str | None
    require_token: bool
    reject_above: float | None
    trust_envelope_sender: bool
    history: Path | None
    autolearn: float | None
    shadow: bool


def serve(options: Options) -> None:
    process.prepare()
    with contextlib.ExitStack() as cleanup:
        listeners = [cleanup.enter_context(listen(*pair)) for pair in options.addresses]
        for listener in listeners:
            if _needs_allow_list(listener) and not options.allow:
                raise InputError(
                    f"{listener.protocol} on {listener.address} has no password, so name the "
                    "machines that may connect, like --allow 192.0.2.0/24"
                )
        history = History(options.history) if options.history else None
        if history:
            history.write()  # so that a wrong path is reported now
        service = Service(_open_models(options, listeners, cleanup), history, shadow=options.shadow)
        cleanup.callback(service.close)
        uvloop.run(Daemon(options, service).run(listeners))
    log.info("stopped")
    if Pool.has_broken:
        os._exit(0)  # Python 3.11.2, Debian 12's, can wait for ever for a broken pool's threads


def _needs_allow_list(listener: Listener) -> bool:
    return listener.is_exposed and listener.protocol != "http"


def _can_teach(listener: Listener, options: Options) -> bool:
    if listener.protocol == "spamd":
        return listener.is_unix or options.allow_teaching
    return listener.protocol == "http"


def _open_models(
    options: Options, listeners: list[Listener], cleanup: contextlib.ExitStack
) -> Models:
    def watched(
        model: str | Path | None,
        base: Filter | None = None,
        *,
        create: bool = True,
        starter: bool = False,
    ) -> Filter:
        opened = Filter(
            model,
            base=base,
            create=create,
            starter=starter,
            false_positive_rate=options.false_positive_rate,
            lock_wait=limits.SERVER_LOCK_WAIT_SECONDS,
        )
        opened.watch()
        return opened

    if options.users and os.path.isfile(options.users):
        raise InputError(f"--users takes a folder, and {options.users} is not one")
    # A server that can only read treats a missing model as any reader does.
    create = any(_can_teach(listener, options) for listener in listeners)
    site = advisory = cleanup.enter_context(watched(options.model, create=create))
    _, is_default = settings.model(options.model)
    if is_default and any(listener.protocol == "http" for listener in listeners):
        advisory = cleanup.enter_context(watched(options.model, starter=True))
    ham, spam = site.lessons
    log.info("model %s has %d spam and %d ham", site.location, spam, ham)
    if not (ham and spam) and (advisory is site or any(x.protocol != "http" for x in listeners)):
        log.warning("all mail is unsure until the model has been taught both spam and ham")
    return Models(site, advisory, UserModels(options.users, watched) if options.users else None)


class Daemon:
    def __init__(self, options: Options, service: Service) -> None:
        self.options = options
        self.service = service
        self.connections = Connections()
        self.token = options.token or secrets.token_urlsafe(24)

    async def run(self, listeners: list[Listener]) -> None:
        loop = asyncio.get_running_loop()
        stopping = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, stopping.set)
        self._publish_gauges(listeners)
        servers = [await self._open(listener) for listener in listeners]
        print(*map(self._announcement, listeners), sep="\n", flush=True)
        gc.freeze()  # so that no request waits while the libraries are searched for garbage
        sweeping = asyncio.create_task(self.connections.sweep())
        chores = list(map(asyncio.create_task, self._chores()))
        await stopping.wait()
        log.info("stopping")
        for server in servers:
            server.close()
        self.connections.stop()
        await sweeping
        for chore in chores:
            chore.cancel()
        if self.service.recorder is not None:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.service.recorder.flush(), limits.STOP_SECONDS)
        if self.service.models.users is not None:
            await self.service.models.users.close()

    def _chores(self) -> Iterator[Coroutine[None, None, None]]:
        yield process.give_memory_back()
        yield upkeep.refit_after_bursts(self.service)
        if (recorder := self.service.recorder) is not None:
            yield recorder.run()
            yield upkeep.follow_lessons(self.service, recorder)
            if self.options.autolearn is not None:
                yield upkeep.learn_automatically(self.service, recorder, self.options.autolearn)

    async def _open(self, listener: Listener) -> asyncio.Server:
        inner = await self._protocol_factory(listener)
        allowed = self.options.allow if _needs_allow_list(listener) else None
        loop = asyncio.get_running_loop()
        create = loop.create_unix_server if listener.is_unix else loop.create_server
        return await create(
            lambda: Connection(self.connections, listener.protocol, inner(), allowed),
            sock=listener.socket,
            backlog=limits.CONNECTIONS,
        )

    async def _protocol_factory(self, listener: Listener) -> Callable[[], asyncio.Protocol]:
        options = self.options
        if listener.protocol == "spamd":
            return partial(SpamdHandler, self.service, _can_teach(listener, options))
        if listener.protocol == "milter":
            return partial(
                MilterHandler, self.service, options.reject_above, options.trust_envelope_sender
            )
        always = listener.is_exposed or options.require_token
        access = Access(self.token, listener.is_unix, always, options.allow_teaching)
        full_server = await HttpApi(self.service, access).protocol_factory()
        return partial(Shortcut, self.service, access, full_server)

    def _announcement(self, listener: Listener) -> str:
        line = f"{listener.protocol} listens on {listener.address}"
        if listener.protocol != "http" or listener.is_unix:
            return line
        # A token that the admin chose lasts, so it stays out of log files.
        token = "YOUR-TOKEN" if self.options.token and not sys.stdout.isatty() else self.token
        address = re.sub(r"^(0\.0\.0\.0|\[::\])", "localhost", listener.address)
        return f"{line}; the page is at http://{address}/#token={token}"

    def _publish_gauges(self, listeners: list[Listener]) -> None:
        models, by_protocol = self.service.models, self.connections.by_protocol
        for protocol in {listener.protocol for listener in listeners}:
            metrics.CONNECTIONS.labels(protocol).set_function(
                partial(by_protocol.__getitem__, protocol)
            )
        metrics.MODEL_LESSONS.labels("ham").set_function(lambda: models.site.lessons[0])
        metrics.MODEL_LESSONS.labels("spam").set_function(lambda: models.site.lessons[1])
        metrics.HISTORY_WAITING.set_function(lambda: len(self.service.recorder or ()))
        metrics.USER_MODELS.set_function(lambda: len(models.users or ()))
