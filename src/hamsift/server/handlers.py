"""Run the spamd and milter state machines on connections."""

from __future__ import annotations

import asyncio
import os
import socket
from asyncio import StreamReader, StreamWriter
from typing import cast

from hamsift.message.tagging import verdict_headers
from hamsift.server import milter, spamd
from hamsift.server.connections import Connection
from hamsift.server.offload import is_light
from hamsift.server.service import Asker, Service

READ_BYTES = 256 * 1024


class Handler:
    def __init__(self, service: Service) -> None:
        self.service = service

    def connect(self) -> asyncio.Protocol:
        return asyncio.StreamReaderProtocol(StreamReader(), self._connected)

    async def _connected(self, reader: StreamReader, writer: StreamWriter) -> None:
        try:
            if not writer.is_closing():
                await self.talk(reader, writer, cast(Connection, writer.transport.get_protocol()))
        except OSError:
            pass  # the peer has gone
        finally:
            writer.close()

    async def talk(self, reader: StreamReader, writer: StreamWriter, link: Connection) -> None:
        raise NotImplementedError


async def _send(writer: StreamWriter, data: bytes) -> None:
    if writer.is_closing():
        raise ConnectionResetError
    writer.write(data)
    await writer.drain()


def _acknowledge_now(writer: StreamWriter) -> None:
    """After a frame that gets no reply, Postfix would wait 40 ms for TCP's delayed ACK."""
    own = writer.get_extra_info("socket")
    if own.family != socket.AF_UNIX and hasattr(socket, "TCP_QUICKACK"):
        own.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)


class SpamdHandler(Handler):
    def __init__(self, service: Service, *, may_teach: bool) -> None:
        super().__init__(service)
        self.may_teach = may_teach

    async def talk(self, reader: StreamReader, writer: StreamWriter, link: Connection) -> None:
        parser = spamd.Reader()
        if not (data := await reader.read(READ_BYTES)):
            return  # a check that the port is open
        try:
            while (request := parser.feed(data)) is None:
                link.hold(parser.size)
                data = await reader.read(READ_BYTES)
            link.hold(len(request.mail))
            with link.working():
                reply = await self._answer(request)
        except spamd.Refusal as refusal:
            self.service.failed(Asker("spamd"), refusal)
            await _send(writer, spamd.error_reply(refusal))
            # Closing on a peer that is still sending would reset it, and lose the reply.
            writer.write_eof()
            while await reader.read(READ_BYTES):
                pass
        else:
            await _send(writer, reply)

    async def _answer(self, request: spamd.Request) -> bytes:
        if request.verb in spamd.VERBS_WITHOUT_MAIL:
            return spamd.PONG if request.verb == "PING" else b""
        asker = Asker("spamd", request.user)
        try:
            if request.verb == "TELL":
                return await self._tell(asker, request)
            if not is_light(request.mail):
                verdict = await self.service.classify(asker, request.mail)
                return await asyncio.to_thread(spamd.verdict_reply, request, verdict)
            explained = request.verb in spamd.REPORT_VERBS
            judge = self.service.explain if explained else self.service.classify
            return spamd.verdict_reply(request, await judge(asker, request.mail))
        except Exception as error:
            self.service.failed(asker, error)
            return spamd.error_reply(error)

    async def _tell(self, asker: Asker, request: spamd.Request) -> bytes:
        if not self.may_teach:
            reason = "teaching needs a Unix socket, or a server run with --allow-teaching"
            raise spamd.Refusal(reason, os.EX_NOPERM)
        changed = False
        if (lesson := request.lesson()) == "forget":
            changed = await self.service.forget(asker, [request.mail]) > 0
        elif lesson:
            tally = await self.service.learn(asker, [(request.mail, lesson)])
            changed = not tally["already_known"]
        return spamd.tell_reply(lesson, changed)


class MilterHandler(Handler):
    def __init__(self, service: Service, *, reject_above: float | None) -> None:
        super().__init__(service)
        self.reject_above = reject_above

    async def talk(self, reader: StreamReader, writer: StreamWriter, link: Connection) -> None:
        session = milter.Session()
        try:
            while not session.ended and (data := await reader.read(READ_BYTES)):
                event = None
                for event in session.feed(data):
                    if isinstance(event, milter.Mail):
                        with link.working():
                            event = await self._answer(event)
                    await _send(writer, event)
                if event is None:
                    _acknowledge_now(writer)
                if session.between_mails:
                    link.rest()
                else:
                    link.hold(session.size)
        except milter.ProtocolError as error:
            self.service.failed(Asker("milter"), error)

    async def _answer(self, mail: milter.Mail) -> bytes:
        asker = Asker("milter", queue_id=mail.queue_id, recipients=tuple(mail.recipients))
        try:
            verdict = await self.service.classify(asker, bytes(mail.raw))
        except Exception as error:
            # Whatever went wrong, the mail goes on, without a verdict.
            self.service.failed(asker, error)
            return mail.pass_with([])
        limit = self.reject_above
        if limit is not None and verdict.label == "spam" and verdict.probability > limit:
            return milter.REJECT
        return mail.pass_with(verdict_headers(verdict.label, verdict.probability, verdict.score))
