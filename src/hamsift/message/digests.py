# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Name a lesson by its content, so that delivery and storage do not make it another lesson.

Models keep these digests and not the mail, so what goes into them cannot change.
"""

from __future__ import annotations

import cython
from cython.cimports.hamsift.message.mime.additions import untagged
from cython.cimports.hamsift.message.mime.parts import Part
from cython.cimports.hamsift.message.mime.transfer import decode_body
from cython.cimports.hamsift.message.mime.values import decode_value
from cython.cimports.libc.string import strlen, strstr

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


_sha256 = cython.declare(object, None)


@cython.cfunc
def sha256(data: bytes) -> Any:
    global _sha256
    if _sha256 is None:
        # Only learning needs it, and it loads OpenSSL.
        from hashlib import sha256 as _sha256
    return _sha256(data)


def of_text(kind: str, text: str) -> bytes:
    return sha256(f"{kind}:{text}".encode(errors="surrogatepass")).digest()[:16]


def of_mail(raw: bytes, parts: list[Part]) -> bytes:
    part: Part = parts[0]
    first: dict[str, str] = part.headers.first
    message_id, date = _id_and_date(raw, part)
    # Exchange adds and drops the quotation marks around a name.
    sender = decode_value(first.get("from", ""), "").replace('"', "")
    subject = untagged(decode_value(first.get("subject", ""), "").strip())
    # Blank space goes, as headers may be folded anew.
    head = f"mail:{message_id}\0{sender}\0{date}\0{subject}\0".replace(" ", "").replace("\t", "")
    digest = sha256(head.encode(errors="surrogatepass"))
    for part in parts:
        if (body := _body(part)) or part.filename:
            digest.update(f"{len(body)}:{len(part.filename)}:{part.filename}".encode())
            digest.update(body)
    return digest.digest()[:16]


@cython.cfunc
def _id_and_date(raw: bytes, mail: Part) -> tuple[str, str]:
    """Return the Message-ID and the Date, less those that Postfix supplied for a local sender."""
    message_id: str = mail.headers.first.get("message-id", "")
    date: str = mail.headers.first.get("date", "")
    for name, _ in mail.headers.evidence:
        if name == "received":
            return message_id, date
    head = " ".join(raw[: min(mail.headers.body, 10_000)].decode("latin-1").split())
    if "(Postfix" not in head:
        return message_id, date
    # It writes <time.queue-ID@host>, or <queue-ID@host>, and the date of its Received header.
    queue_id = message_id.partition("@")[0].rpartition(".")[2].lstrip("<")
    is_own_id = f" id {queue_id} " in head or f" id {queue_id};" in head
    is_own_date = date.endswith(")") and f"; {' '.join(date.split())}" in head
    return "" if is_own_id else message_id, "" if is_own_date else date


@cython.cfunc
def _body(part: Part) -> bytes:
    # Delivery reports do not survive the email package unchanged.
    body: bytes = b"" if part.type.startswith("message/") else part.body
    # `strstr` is the quicker search, but it stops at a NUL.
    if strstr(body, b">From ") or strlen(body) < len(body):
        body = _unquoted(body)
    if part.type.startswith("text/"):
        # A relay may turn 8-bit text into quoted-printable, or back.
        body = decode_body(body, part.encoding)
    return body.replace(b"\r", b"").strip()


@cython.cfunc
def _unquoted(body: bytes) -> bytes:
    """Remove the ">" that each trip through an mbox puts before "From "."""
    kept = bytearray()
    done = 0
    while (quote := body.find(b">From ", done)) >= 0:
        kept += body[done:quote].rstrip(b">")
        done = quote + 1
    return bytes(kept) + body[done:]
