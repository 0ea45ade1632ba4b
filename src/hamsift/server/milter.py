"""The milter protocol of Postfix and Sendmail, without I/O: bytes make replies and whole mails.

A frame is a four-byte length, a command byte and data. A connection carries many mails.
"""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from hamsift.errors import HamsiftError
from hamsift.limits import FORGED_HEADERS, MESSAGE_BYTES, RECIPIENTS
from hamsift.message.tagging import OWN_HEADERS

VERSION = 6
ADDRESS_BYTES = 256  # the longest that SMTP allows
ADD_HEADERS, CHANGE_HEADERS = 0x01, 0x10

# Steps that the mail server may skip: connect, HELO, end of headers, unknown and DATA.
SKIPPED_STEPS = 0x01 | 0x02 | 0x40 | 0x100 | 0x200
NO_HEADER_REPLY, NO_RECIPIENT_REPLY, NO_BODY_REPLY = 0x80, 0x8000, 0x80000
WANTED_STEPS = SKIPPED_STEPS | NO_HEADER_REPLY | NO_RECIPIENT_REPLY | NO_BODY_REPLY

_FRAME_HEAD = struct.Struct("!IB")
_OWN_HEADERS = {name.encode(): name for name in OWN_HEADERS}


class ProtocolError(HamsiftError):
    """The peer is not a mail server that we can work with."""


def frame(command: bytes, data: bytes = b"") -> bytes:
    return struct.pack("!I", len(data) + 1) + command + data


ACCEPT = frame(b"a")
CONTINUE = frame(b"c")
REJECT = frame(b"y", b"550 5.7.1 This message looks like spam\0")


@dataclass
class Mail:
    """A mail as it arrives. Once over the size limit, `raw` stops growing."""

    raw: bytearray = field(default_factory=bytearray)
    queue_id: str = ""
    recipients: list[str] = field(default_factory=list)
    in_body: bool = False
    forged: Counter[str] = field(default_factory=Counter)

    def add_recipient(self, data: bytes) -> None:
        if len(self.recipients) < RECIPIENTS:
            self.recipients.append(_address(data))

    def add_header(self, data: bytes) -> None:
        name, _, value = data.partition(b"\0")
        if own := _OWN_HEADERS.get(name.strip().lower()):
            self.forged[own] += 1
        if len(self.raw) <= MESSAGE_BYTES:
            self.raw += b"%s: %s\r\n" % (name, value.removesuffix(b"\0"))

    def add_body(self, data: bytes) -> None:
        if len(self.raw) <= MESSAGE_BYTES:
            self.raw += data if self.in_body else b"\r\n" + data
        self.in_body = True

    def pass_with(self, headers: list[tuple[str, str]]) -> bytes:
        """The reply that lets it through with these headers on top, and no forged ones."""
        deletions = [
            _edit(b"m", number, name, "")
            for name, copies in self.forged.items()
            for number in range(min(copies, FORGED_HEADERS), 0, -1)  # so that no number shifts
        ]
        insertions = [_edit(b"i", 0, name, value) for name, value in reversed(headers)]
        return b"".join([*deletions, *insertions, CONTINUE])


def _address(data: bytes) -> str:
    """The address of a MAIL FROM or RCPT TO, which its ESMTP parameters follow."""
    return data[:ADDRESS_BYTES].partition(b"\0")[0].strip(b"<> ").decode(errors="replace")


def _edit(command: bytes, number: int, name: str, value: str) -> bytes:
    return frame(command, struct.pack("!I", number) + f"{name}\0{value}\0".encode())


class Session:
    """One connection. `feed` yields bytes to send, and each whole `Mail`, which needs a reply."""

    def __init__(self) -> None:
        self.ended = False
        self._buffer = bytearray()
        self._steps = 0
        self._macros: dict[bytes, bytes] = {}
        self._mail: Mail | None = None

    @property
    def size(self) -> int:
        """The bytes that it holds."""
        return len(self._buffer) + (len(self._mail.raw) if self._mail else 0)

    @property
    def between_mails(self) -> bool:
        return self._mail is None and not self._buffer

    def feed(self, data: bytes) -> Iterator[bytes | Mail]:
        buffer = self._buffer
        buffer += data
        while len(buffer) >= _FRAME_HEAD.size and not self.ended:
            length, command = _FRAME_HEAD.unpack_from(buffer)
            if not 0 < length <= MESSAGE_BYTES:
                raise ProtocolError("not a milter request")
            if len(buffer) < 4 + length:
                return
            data = bytes(buffer[5 : 4 + length])
            del buffer[: 4 + length]
            if result := self._obey(chr(command), data):
                yield result

    def _obey(self, command: str, data: bytes) -> bytes | Mail | None:
        match command:
            case "L":  # a header
                self._current().add_header(data)
                return None if self._steps & NO_HEADER_REPLY else CONTINUE
            case "B":  # a piece of the body
                self._current().add_body(data)
                return None if self._steps & NO_BODY_REPLY else CONTINUE
            case "D":  # macros for the next step
                self._note_macros(data[1:].split(b"\0"))
                return None
            case "M":  # MAIL FROM
                return self._begin_mail()
            case "R":  # RCPT TO
                self._current().add_recipient(data)
                return None if self._steps & NO_RECIPIENT_REPLY else CONTINUE
            case "E":  # the end of the body
                return self._end_mail(data)
            case "O":
                return self._negotiate(data)
            case "A" | "K" | "Q":  # abort, next client, quit
                self._reset()
                self.ended = command == "Q"
                return None
            case "C" | "H" | "T" | "N" | "U":  # steps that an old server cannot skip
                return CONTINUE
        raise ProtocolError("unknown milter command")

    def _negotiate(self, data: bytes) -> bytes:
        if len(data) < 12:
            raise ProtocolError("not a milter request")
        version, actions, steps = struct.unpack_from("!III", data)
        needed = ADD_HEADERS | CHANGE_HEADERS
        if actions & needed != needed:
            raise ProtocolError("the mail server does not let milters change headers")
        self._steps = steps & WANTED_STEPS
        return frame(b"O", struct.pack("!III", min(version, VERSION), needed, self._steps))

    def _note_macros(self, words: list[bytes]) -> None:
        for braced, value in zip(words[::2], words[1::2], strict=False):
            if (name := braced.strip(b"{}")) in (b"i", b"auth_authen", b"auth_type"):
                self._macros[name] = value[:64]

    def _begin_mail(self) -> bytes:
        if self._macros.get(b"auth_authen") or self._macros.get(b"auth_type"):
            self._reset()
            return ACCEPT
        self._mail = Mail()
        return CONTINUE

    def _end_mail(self, data: bytes) -> Mail:
        mail = self._current()
        mail.add_body(data)
        mail.queue_id = self._macros.get(b"i", b"").decode("latin-1")
        self._reset()
        return mail

    def _current(self) -> Mail:
        self._mail = self._mail or Mail()
        return self._mail

    def _reset(self) -> None:
        self._mail = None
        self._macros.clear()
