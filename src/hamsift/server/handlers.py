"""Run the spamd and milter state machines on connections.

They are plain protocols, since asyncio's streams would cost more than a verdict does.
"""

from __future__ import annotations

import asyncio
import os
import socket
from typing import Any, ClassVar, Generic, TypeVar, cast

from hamsift.senders.names import mailbox, names_of
from hamsift.server import milter, spamd
from hamsift.server.askers import Asker, report_failure
from hamsift.server.connections import Connection
from hamsift.server.headers import headers_for
from hamsift.server.offload import LIGHT_BYTES
from hamsift.server.service import Service

Request = TypeVar("Request")


class Handler(asyncio.Protocol, Generic[Request]):
    """Answers a connection's requests one at a time, and reads no more than it can deal with."""

    _tasks: ClassVar[set[asyncio.Task[None]]] = set()  # the event loop holds them only weakly
    _is_answering = _is_clogged = _has_ended = False

    async def answer(self, request: Request) -> bytes:
        raise NotImplementedError

    def advance(self) -> None:
        """Deal with what has been received, up to the next whole request."""
        raise NotImplementedError

    def connection_made(self, transport: Any) -> None:
        self.transport: asyncio.Transport = transport
        self.link = cast(Connection, transport.get_protocol())

    def eof_received(self) -> bool:
        self._has_ended = True
        return self._is_answering  # whether to stay open for the reply

    def pause_writing(self) -> None:
        self._is_clogged = True
        self.transport.pause_reading()

    def resume_writing(self) -> None:
        self._is_clogged = False
        self.transport.resume_reading()

    def received(self) -> None:
        if self._is_answering:
            self.transport.pause_reading()
        else:
            self.advance()

    def begin(self, request: Request) -> None:
        self._is_answering = True
        self._tasks.add(task := asyncio.create_task(self._reply(request)))
        task.add_done_callback(self._tasks.discard)

    async def _reply(self, request: Request) -> None:
        try:
            with self.link.working():
                reply = await self.answer(request)
        except ConnectionError:
            return
        self._is_answering = False
        if not self.transport.is_closing():
            self.transport.write(reply)
            self.advance()
        if self._is_answering or self.transport.is_closing():
            return
        if self._has_ended:
            self.transport.close()
        elif not self._is_clogged:
            self.transport.resume_reading()


class SpamdHandler(Handler[spamd.Request]):
    def __init__(self, service: Service, may_teach: bool) -> None:
        self._service = service
        self._may_teach = may_teach
        self._reader: spamd.Reader | None = spamd.Reader()  # until the request is whole or refused

    def data_received(self, data: bytes) -> None:
        if not (reader := self._reader):
            return
        try:
            request = reader.feed(data)
        except spamd.Refusal as refusal:
            self._reader = None
            report_failure(Asker("spamd"), refusal)
            self.transport.write(spamd.error_reply(refusal))
            # Closing on a peer that is still sending would reset it, and lose the reply.
            self.transport.write_eof()
            return
        self.link.hold(len(request.mail) if request else reader.size)
        if request:
            self._reader = None
            self.begin(request)

    def eof_received(self) -> bool:
        if self._reader and self._reader.has_begun:  # else it only checked that the port is open
            self.data_received(b"")
        return super().eof_received()

    def advance(self) -> None:
        self.transport.close()  # a connection carries one request

    async def answer(self, request: spamd.Request) -> bytes:
        if request.verb in spamd.VERBS_WITHOUT_MAIL:
            return spamd.PONG if request.verb == "PING" else b""
        asker, shadow = Asker("spamd", request.user, request.teacher), self._service.shadow
        try:
            if request.verb == "TELL":
                return await self._tell(asker, request)
            explained = request.verb in spamd.REPORT_VERBS
            verdict = await self._service.classify(asker, request.mail, with_reasons=explained)
            if len(request.mail) > LIGHT_BYTES:
                return await asyncio.to_thread(spamd.verdict_reply, request, verdict, shadow)
            return spamd.verdict_reply(request, verdict, shadow)
        except Exception as error:
            report_failure(asker, error)
            return spamd.error_reply(error)

    async def _tell(self, asker: Asker, request: spamd.Request) -> bytes:
        if not self._may_teach:
            reason = "teaching needs a Unix socket, or a server run with --allow-teaching"
            raise spamd.Refusal(reason, os.EX_NOPERM)
        changed = False
        if (lesson := request.lesson()) == "forget":
            changed = await self._service.forget(asker, [request.mail]) > 0
        elif lesson:
            tally = await self._service.learn(asker, [(request.mail, lesson)])
            changed = not tally["already_known"]
        return spamd.tell_reply(lesson, changed)


class MilterHandler(Handler[milter.Mail]):
    def __init__(self, service: Service, reject_above: float | None, trusts_sender: bool) -> None:
        self._service = service
        self._trusts_sender = trusts_sender
        self._reject_above = None if service.shadow else reject_above
        self._session = milter.Session(only_adds=service.shadow)

    def data_received(self, data: bytes) -> None:
        self._session.receive(data)
        self.received()

    def advance(self) -> None:
        session = self._session
        try:
            replies, mail = session.advance()
        except milter.ProtocolError as error:
            report_failure(Asker("milter"), error)
            self.transport.close()
            return
        if replies:
            self.transport.write(replies)
        if mail:
            self.link.hold(mail.size + session.size)
            self.begin(mail)
        elif session.ended:
            self.transport.close()
        elif session.between_mails:
            self.link.rest()
        else:
            if not replies:
                self._acknowledge_now()
            self.link.hold(session.size)

    def _acknowledge_now(self) -> None:
        """After a frame that gets no reply, Postfix would wait 40 ms for TCP's delayed ACK."""
        own = self.transport.get_extra_info("socket")
        if own.family != socket.AF_UNIX and hasattr(socket, "TCP_QUICKACK"):
            own.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)

    def _writers(self, login: str, mail: milter.Mail) -> list[str]:
        """Whose sent mail it is. Unless the mail server checks, anyone can name any sender."""
        sender = mailbox(mail.sender)
        is_alias = self._trusts_sender and login.lower() not in names_of(sender)
        return [name for name in (login, sender if is_alias else "") if name]

    async def answer(self, mail: milter.Mail) -> bytes:
        if mail.login is not None:
            if mail.sender:  # a bounce or an absence notice has none
                asker = Asker("milter", mail.login, "", mail.queue_id, tuple(mail.recipients))
                await self._service.learn_sent(asker, self._writers(mail.login, mail), mail.raw())
            return milter.ACCEPT
        users = tuple(dict.fromkeys(map(mailbox, mail.recipients)))
        asker = Asker("milter", "", "", mail.queue_id, users)
        try:
            verdict = await self._service.classify(asker, mail.raw())
        except Exception as error:
            # Whatever went wrong, the mail goes on, without a verdict.
            report_failure(asker, error)
            return self._session.pass_with(mail, [])
        limit = self._reject_above
        if limit is not None and verdict.label == "spam" and verdict.probability > limit:
            return milter.REJECT
        return self._session.pass_with(mail, headers_for(verdict, self._service.shadow))
