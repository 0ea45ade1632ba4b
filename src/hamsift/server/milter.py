"""The milter protocol of Postfix and Sendmail, without I/O: bytes make replies and whole mails.

A frame is a four-byte length, a command byte and data. A connection carries many mails.
"""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Iterator

from hamsift.errors import HamsiftError
from hamsift.limits import FORGED_HEADERS, MESSAGE_BYTES, RECIPIENTS
from hamsift.message.tagging import OWN_HEADERS, defused

VERSION = 6
ADDRESS_BYTES = 256  # the longest that SMTP allows
ADD_HEADERS, CHANGE_HEADERS, QUARANTINE = 0x01, 0x10, 0x20

# Steps that the mail server may skip: connect, HELO, end of headers, unknown and DATA.
SKIPPED_STEPS = 0x01 | 0x02 | 0x40 | 0x100 | 0x200
NO_HEADER_REPLY, NO_RECIPIENT_REPLY, NO_BODY_REPLY = 0x80, 0x8000, 0x80000
WANTED_STEPS = SKIPPED_STEPS | NO_HEADER_REPLY | NO_RECIPIENT_REPLY | NO_BODY_REPLY

_FRAME_HEAD = struct.Struct("!Ic")
_MACROS = (b"i", b"auth_authen", b"auth_type")
# What stands on top of a forged header that cannot be deleted, if the verdict has no such header.
_OVERRULING = {b"x-spam-status": ("X-Spam-Status", "Unsure"), b"x-spam-flag": ("X-Spam-Flag", "NO")}


class ProtocolError(HamsiftError):
    """The peer is not a mail server that we can work with."""


def frame(command: bytes, data: bytes = b"") -> bytes:
    return struct.pack("!I", len(data) + 1) + command + data


ACCEPT = frame(b"a")
CONTINUE = frame(b"c")
REJECT = frame(b"y", b"550 5.7.1 This message looks like spam\0")
_TO_JUNK = frame(b"q", b"This message looks like spam\0")


class Mail:
    """A mail as it arrives. Once over the size limit, it stops growing."""

    queue_id = sender = ""
    login: str | None = None  # if the sender has logged in, perhaps nameless; no body is then kept

    def __init__(self) -> None:
        self.size = 0
        self.recipients: list[str] = []
        self._head = bytearray()  # name, NUL, value, NUL, and so on
        self._body = bytearray()

    def add_recipient(self, data: bytes) -> None:
        if len(self.recipients) < RECIPIENTS:
            self.recipients.append(_address(data))

    def add_header(self, data: bytes | bytearray) -> None:
        if self.size <= MESSAGE_BYTES:
            self.size += len(data)
            self._head += data

    def add_body(self, data: bytes) -> None:
        if self.size <= MESSAGE_BYTES and self.login is None:
            self.size += len(data)
            self._body += data

    def headers(self) -> Iterator[tuple[bytes, bytes]]:
        words = bytes(self._head).split(b"\0")
        return zip(words[::2], words[1::2], strict=False)

    def raw(self) -> bytes:
        return b"\r\n".join([*map(b": ".join, self.headers()), b"", self._body])

    def forged(self) -> list[tuple[bytes, int, bytes]]:
        """The name, the number and the harmless value, if any, of each forged header."""
        if b"x-spam-" not in self._head.lower():
            return []
        found, copies = [], Counter[bytes]()
        for name, value in self.headers():
            copies[key := name.strip().lower()] += 1
            if key in _OVERRULING and copies[key] <= FORGED_HEADERS:
                found.append((key, copies[key], b""))
            elif (harmless := defused(value, OWN_HEADERS)) != value and len(found) < FORGED_HEADERS:
                found.append((name, copies[key], harmless))
        return found


def _address(data: bytes) -> str:
    """The address of a MAIL FROM or RCPT TO, which its ESMTP parameters follow."""
    return data[:ADDRESS_BYTES].partition(b"\0")[0].strip(b"<> ").decode(errors="replace")


def _edit(command: bytes, number: int, name: bytes, value: bytes) -> bytes:
    return frame(command, b"%b%b\0%b\0" % (number.to_bytes(4), name, value))


class Session:
    """One connection. Call `receive`, and then `advance` until it gives no mail."""

    def __init__(self, *, only_adds: bool = False) -> None:
        self.ended = False
        self._only_adds = only_adds
        self._buffer = bytearray()
        self._actions = ADD_HEADERS | CHANGE_HEADERS
        self._steps = 0
        self._macros: dict[bytes, bytes] = {}
        self._mail: Mail | None = None

    @property
    def size(self) -> int:
        """The bytes that it holds."""
        return len(self._buffer) + (self._mail.size if self._mail else 0)

    @property
    def between_mails(self) -> bool:
        return self._mail is None and not self._buffer

    def receive(self, data: bytes) -> None:
        self._buffer += data

    def advance(self) -> tuple[bytes, Mail | None]:
        """The replies to send now, and the next whole mail, if any, which needs a reply too."""
        buffer, start, replies, mail = self._buffer, 0, [], None
        size, head_size = len(buffer), _FRAME_HEAD.size
        while size - start >= head_size and not (mail or self.ended):
            length, command = _FRAME_HEAD.unpack_from(buffer, start)
            if not 0 < length <= MESSAGE_BYTES:
                raise ProtocolError("not a milter request")
            if size < (end := start + 4 + length):
                break
            data, start = buffer[start + head_size : end], end
            if command == b"L" and self._mail and self._steps & NO_HEADER_REPLY:
                self._mail.add_header(data)  # as `_obey` would, for the commonest frame by far
            elif isinstance(result := self._obey(command, bytes(data)), Mail):
                mail = result
            elif result:
                replies.append(result)
        del buffer[:start]
        return b"".join(replies), mail

    def pass_with(self, mail: Mail, headers: list[tuple[str, str]]) -> bytes:
        """The reply that lets a mail through with these headers on top, and no forged ones.

        maddy cannot delete a header. There ours stand above the forged ones, and spam is
        quarantined, by which maddy means Junk. Postfix, where it means "on hold", can delete.
        """
        edits, is_spam = [], ("X-Spam-Flag", "YES") in headers
        if self._actions & CHANGE_HEADERS:
            # From the last to the first, so that no number shifts.
            edits = [
                _edit(b"m", number, name, value) for name, number, value in mail.forged()[::-1]
            ]
        elif not self._only_adds:
            overruling = dict(filter(None, (_OVERRULING.get(it[0]) for it in mail.forged())))
            headers = list((overruling | dict(headers)).items())
        edits += [_edit(b"i", 0, name.encode(), value.encode()) for name, value in headers[::-1]]
        if self._actions & QUARANTINE and is_spam:
            edits.append(_TO_JUNK)
        return b"".join([*edits, CONTINUE])

    def _obey(self, command: bytes, data: bytes) -> bytes | Mail | None:
        match command:
            case b"L":  # a header
                self._current().add_header(data)
                return None if self._steps & NO_HEADER_REPLY else CONTINUE
            case b"B":  # a piece of the body
                self._current().add_body(data)
                return None if self._steps & NO_BODY_REPLY else CONTINUE
            case b"D":  # macros for the next step
                self._note_macros(data[1:].split(b"\0"))
                return None
            case b"M":  # MAIL FROM
                return self._begin_mail(data)
            case b"R":  # RCPT TO
                self._current().add_recipient(data)
                return None if self._steps & NO_RECIPIENT_REPLY else CONTINUE
            case b"E":  # the end of the body
                return self._end_mail(data)
            case b"O":
                return self._negotiate(data)
            case b"A" | b"K" | b"Q":  # abort, next client, quit
                self._reset()
                self.ended = command == b"Q"
                return None
            case b"C" | b"H" | b"T" | b"N" | b"U":  # steps that an old server cannot skip
                return CONTINUE
        raise ProtocolError("unknown milter command")

    def _negotiate(self, data: bytes) -> bytes:
        if len(data) < 12:
            raise ProtocolError("not a milter request")
        version, actions, steps = struct.unpack_from("!III", data)
        if not actions & ADD_HEADERS:
            raise ProtocolError("the mail server does not let milters add headers")
        against_forgery = actions & CHANGE_HEADERS or actions & QUARANTINE
        self._actions = ADD_HEADERS | (0 if self._only_adds else against_forgery)
        self._steps = steps & WANTED_STEPS
        return frame(b"O", struct.pack("!III", min(version, VERSION), self._actions, self._steps))

    def _note_macros(self, words: list[bytes]) -> None:
        for braced, value in zip(words[::2], words[1::2], strict=False):
            if (name := braced.strip(b"{}")) in _MACROS:
                self._macros[name] = value[:ADDRESS_BYTES]

    def _begin_mail(self, data: bytes) -> bytes:
        self._mail = Mail()
        self._mail.sender = _address(data)
        if login := self._macros.get(b"auth_authen"):
            self._mail.login = login.decode(errors="replace")
        elif self._macros.get(b"auth_type"):
            self._mail.login = ""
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
