"""SpamAssassin's spamd protocol, without I/O: bytes make one request, and a verdict its reply.

A request is `VERB SPAMC/1.5`, headers, a blank line and the mail. A connection carries one.
"""

from __future__ import annotations

import os
import re
import zlib
from dataclasses import dataclass

from hamsift import reasons
from hamsift.errors import HamsiftError, ModelError
from hamsift.limits import MESSAGE_BYTES, REQUEST_HEAD_BYTES
from hamsift.message.tagging import OWN_HEADERS, splice
from hamsift.server.headers import headers_for
from hamsift.verdict import Explanation, Verdict

VERBS_WITHOUT_MAIL = {"PING", "SKIP"}
REPORT_VERBS = {"REPORT", "REPORT_IFSPAM"}
VERBS = {"CHECK", "SYMBOLS", "PROCESS", "HEADERS", "TELL", *REPORT_VERBS, *VERBS_WITHOUT_MAIL}
PONG = b"SPAMD/1.5 0 PONG\r\n"
THRESHOLD = 5.0
REPORTED_REASONS = 8
SITE_PREFIX = "site:"  # before a user's name: the lesson is theirs, but for the site's model

_REQUEST_LINE = re.compile(r"([A-Z_]+) SPAMC/(\d{1,3})\.(\d{1,3})")
_BLANK_LINE = re.compile(rb"\n\r?\n")


class Refusal(HamsiftError):
    """A request that gets a one-line error, with a code from sysexits.h."""

    def __init__(self, reason: str, code: int = os.EX_PROTOCOL) -> None:
        super().__init__(reason)
        self.code = code


@dataclass
class Request:
    verb: str
    version: tuple[int, int]
    headers: dict[str, str]  # by lower-case name
    mail: bytes = b""

    @property
    def user(self) -> str:
        """Whose model the request is for, or "" for the site's."""
        name = self.headers.get("user", "")
        return "" if name.startswith(SITE_PREFIX) else name

    @property
    def teacher(self) -> str:
        return self.headers.get("user", "").removeprefix(SITE_PREFIX)

    def lesson(self) -> str | None:
        """What a TELL asks: "spam", "ham", "forget", or None if it only concerns remote lists."""
        learn, forget = ("local" in self.headers.get(name, "") for name in ("set", "remove"))
        if learn and forget:
            raise Refusal("cannot both set and remove a message", os.EX_USAGE)
        if not learn:
            return "forget" if forget else None
        label = self.headers.get("message-class", "").lower()
        if label not in ("spam", "ham"):
            raise Refusal("Message-class must be spam or ham", os.EX_USAGE)
        return label


class Reader:
    """Feed it a connection's bytes, and b"" at their end, until it returns or raises `Refusal`."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._request: Request | None = None
        self._missing: int | None = None  # without a Content-length, the mail runs to the end
        self._inflater: zlib._Decompress | None = None

    @property
    def size(self) -> int:
        """The bytes that it holds."""
        return len(self._buffer)

    @property
    def has_begun(self) -> bool:
        return bool(self._buffer or self._request)

    def feed(self, data: bytes) -> Request | None:
        ended = not data
        if self._request is None:
            self._buffer += data
            if (head := self._take_head(len(data), ended)) is None:
                return None
            self._request = self._begin(head)
            data, self._buffer = bytes(self._buffer), bytearray()
        if self._request.verb not in VERBS_WITHOUT_MAIL:
            self._add_mail(data)
            if self._missing != 0 and not ended:
                return None
            if self._missing or (self._inflater and not self._inflater.eof):
                raise Refusal("the message is cut short")
            self._request.mail, self._buffer = bytes(self._buffer), bytearray()
        return self._request

    def _take_head(self, new_bytes: int, ended: bool) -> str | None:
        start = max(0, len(self._buffer) - new_bytes - 2)
        blank = _BLANK_LINE.search(self._buffer, start, REQUEST_HEAD_BYTES)
        if not blank and len(self._buffer) >= REQUEST_HEAD_BYTES:
            raise Refusal("the request's headers are too long")
        # Health checks often leave out the blank line after PING.
        if not (blank or ended or (self._buffer.startswith(b"PING ") and b"\n" in self._buffer)):
            return None
        end = blank.end() if blank else len(self._buffer)
        head = self._buffer[:end].decode(errors="surrogateescape")
        del self._buffer[:end]
        if not blank and head[:4] not in VERBS_WITHOUT_MAIL:
            raise Refusal("the request is cut short")
        return head

    def _begin(self, head: str) -> Request:
        first, *lines = head.split("\n")
        line = _REQUEST_LINE.fullmatch(first.strip())
        if not line or line[1] not in VERBS:
            raise Refusal("not a spamd request")
        fields = (line.partition(":") for line in lines)
        headers = {name.strip().lower(): value.strip() for name, colon, value in fields if colon}
        if (length := headers.get("content-length")) is not None:
            if not re.fullmatch(r"[0-9]{1,18}", length):
                raise Refusal("Content-length is not a number")
            self._missing = _within_limit(int(length))
        if (compression := headers.get("compress")) is not None:
            if compression.lower() != "zlib":
                raise Refusal("the only compression is zlib")
            self._inflater = zlib.decompressobj()
        return Request(line[1], (int(line[2]), int(line[3])), headers)

    def _add_mail(self, data: bytes) -> None:
        if self._missing is not None:
            data = data[: self._missing]
            self._missing -= len(data)
        if self._inflater:
            try:
                data = self._inflater.decompress(data, MESSAGE_BYTES + 1 - self.size)
            except zlib.error:
                raise Refusal("the message is not zlib data") from None
            if self._inflater.unused_data:
                raise Refusal("bytes follow the zlib data")
        self._buffer += data
        _within_limit(self.size)


def _within_limit(size: int) -> int:
    if size > MESSAGE_BYTES:
        raise Refusal(f"the message is over {MESSAGE_BYTES:,} bytes", os.EX_DATAERR)
    return size


def verdict_reply(request: Request, verdict: Verdict, shadow: bool = False) -> bytes:
    is_spam = verdict.label == "spam" and not shadow
    # The points stay on the verdict's side of the threshold, since Exim compares nothing else.
    points = max(verdict.score, THRESHOLD) if is_spam else min(verdict.score, THRESHOLD - 0.1)
    head = [f"Spam: {is_spam} ; {points:.1f} / {THRESHOLD}"]
    is_bare = request.verb == "CHECK" or (request.verb == "REPORT_IFSPAM" and not is_spam)
    body = b"" if is_bare else _body(request, verdict, shadow)
    # Exim speaks version 1.2, and needs `Spam:` straight after the status line.
    if request.verb != "CHECK" and request.version >= (1, 3):
        head.insert(0, f"Content-length: {len(body)}")
    return _reply(head, body)


def tell_reply(lesson: str | None, changed: bool) -> bytes:
    header = "DidRemove: local" if lesson == "forget" else "DidSet: local"
    return _reply([header] if changed else [], b"")


def error_reply(error: Exception) -> bytes:
    if isinstance(error, Refusal):
        code, reason = error.code, str(error)
    elif isinstance(error, HamsiftError):
        code, reason = (
            os.EX_TEMPFAIL if isinstance(error, ModelError) else os.EX_DATAERR,
            str(error),
        )
    else:
        code, reason = os.EX_SOFTWARE, "internal error"
    return f"SPAMD/1.1 {code} {_ascii(reason)[:200]}\r\n".encode()


def _reply(head: list[str], body: bytes) -> bytes:
    return "\r\n".join(["SPAMD/1.1 0 EX_OK", *head, "", ""]).encode() + body


def _body(request: Request, verdict: Verdict, shadow: bool) -> bytes:
    if request.verb == "SYMBOLS":
        return f"HAMSIFT_{verdict.label.upper()}".encode()
    headers = headers_for(verdict, shadow)
    if request.verb in REPORT_VERBS:
        return _report(headers[0][1], verdict)
    tagged = splice(request.mail, headers, replacing=() if shadow else OWN_HEADERS)
    blank = _BLANK_LINE.search(tagged) if request.verb == "HEADERS" else None
    return tagged[: blank.end()] if blank else tagged


def _report(status: str, verdict: Verdict) -> bytes:
    """X-Spam-Status's value, then the strongest reasons. Exim may put it all in a header."""
    found = reasons.strongest(verdict, REPORTED_REASONS) if isinstance(verdict, Explanation) else []
    lines = [f"{reason.contribution:+6.2f} {_ascii(reason.text)}" for reason in found]
    return "\n".join([status, *lines, ""]).encode()


def _ascii(text: str) -> str:
    return text.encode("unicode_escape").decode()
