# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Name a lesson by its content, so that delivery and storage do not make it another lesson.

Models keep these digests and not the mail, so what goes into them cannot change.
"""

from __future__ import annotations

import cython
from cython import Py_ssize_t, bint
from cython.cimports.hamsift.message.gateways.subject_tags import untagged, untagged_in_format_1
from cython.cimports.hamsift.message.mime.parts import Part
from cython.cimports.hamsift.message.mime.transfer import decode_body
from cython.cimports.hamsift.message.mime.values import decode_value
from cython.cimports.hamsift.message.scan import search

from hamsift.message.charset import WESTERN

# Format 1 had a detector guess the charset of undeclared bytes. These were its possible answers.
_GUESSES = """
    windows-1252 windows-1251 gbk big5 shift_jis euc-kr euc-jp iso-2022-jp windows-1250 iso-8859-2
    windows-1254 koi8-u windows-874 windows-1256 windows-1255 windows-1253 iso-8859-7 windows-1257
    windows-1258 ibm866 iso-8859-4 iso-8859-5 iso-8859-6 iso-8859-8 iso-8859-13 utf-8
    """.split()  # noqa: SIM905
# Each former identity is another pass over the mail, so a huge one gets only the likeliest.
_MOST_HASHED_BYTES = cython.declare(Py_ssize_t, 200_000_000)
_LONGEST_GUESSED = cython.declare(Py_ssize_t, 5000)  # characters of sender, subject and file names

_sha256 = cython.declare(object, None)


def of_text(kind: str, text: str) -> bytes:
    return _digest(f"{kind}:{text}", (), [])


def of_mail(raw: bytes, parts: list[Part], former: bint) -> tuple[bytes, ...]:
    """Return the identity, which assumes one charset, and with `former` any others of format 1."""
    mail: Part = parts[0]
    message_id, date = _id_and_date(raw, mail)
    bodies = [_body(part) for part in parts]
    sender, subject, names = _decoded(parts, WESTERN)
    readings = [(sender, untagged(subject), names)]
    if former:
        readings.append((sender, untagged_in_format_1(subject), names))
        # Any 8-bit byte or escape reads otherwise in this charset.
        size = len(sender) + len(subject) + len("".join(names))
        if size <= _LONGEST_GUESSED and _decoded(parts, "iso-2022-jp") != (sender, subject, names):
            readings += _guessed_readings(parts, _MOST_HASHED_BYTES // len(raw))
    digests = []
    for sender, subject, names in _distinct(readings):
        # Blank space goes, as headers may be folded anew.
        head = f"mail:{message_id}\0{sender}\0{date}\0{subject}\0"
        digests.append(_digest(head.replace(" ", "").replace("\t", ""), names, bodies))
    return tuple(_distinct(digests))


@cython.cfunc
def _distinct(items: list) -> list:  # type: ignore[type-arg]
    return list(dict.fromkeys(items)) if len(items) > 1 else items


@cython.cfunc
def _decoded(parts: list[Part], assumed: str) -> tuple[str, str, tuple[str, ...]]:
    """Return the sender, the subject and each part's file name."""
    part: Part = parts[0]
    first: dict[str, str] = part.headers.first
    # Exchange adds and drops the quotation marks around a name.
    sender = decode_value(first.get("from", ""), "", assumed).replace('"', "")
    subject = decode_value(first.get("subject", ""), "", assumed).strip()
    names = []
    for part in parts:
        names.append(part.filename_in(assumed) if part.filename else "")
    return sender, subject, tuple(names)


@cython.cfunc
def _guessed_readings(
    parts: list[Part], most: Py_ssize_t
) -> list[tuple[str, str, tuple[str, ...]]]:
    """Each header had its own guess. Those that agree are the likeliest, and come first."""
    readings = []
    for guess in _GUESSES:
        sender, subject, names = _decoded(parts, guess)
        readings.append((sender, untagged_in_format_1(subject), names))
    readings += [(one[0], other[1], other[2]) for one in readings for other in readings]
    return _distinct(readings)[:most]


@cython.cfunc
def _digest(head: str, names: tuple[str, ...], bodies: list[bytes]) -> bytes:
    global _sha256
    if _sha256 is None:
        # Only learning needs it, and it loads OpenSSL.
        from hashlib import sha256 as _sha256
    digest = _sha256(head.encode("utf-8", "surrogatepass"))
    for index, body in enumerate(bodies):
        if body or names[index]:
            digest.update(f"{len(body)}:{len(names[index])}:{names[index]}".encode())
            digest.update(body)
    return digest.digest()[:16]


@cython.cfunc
def _id_and_date(raw: bytes, mail: Part) -> tuple[str, str]:
    """Return the Message-ID and the Date, less those that Postfix supplied for a local sender."""
    message_id: str = mail.headers.first.get("message-id", "")
    date: str = mail.headers.first.get("date", "")
    if mail.headers.is_relayed:
        return message_id, date
    head: str = raw[: min(mail.headers.body, 10_000)].decode("latin-1")
    if "(Postfix" not in head:
        return message_id, date
    head = " ".join(head.split())
    # It writes <time.queue-ID@host>, or <queue-ID@host>, and the date of its Received header.
    queue_id = message_id.partition("@")[0].rpartition(".")[2].lstrip("<")
    is_own_id = f" id {queue_id} " in head or f" id {queue_id};" in head
    is_own_date = date.endswith(")") and f"; {' '.join(date.split())}" in head
    return "" if is_own_id else message_id, "" if is_own_date else date


@cython.cfunc
def _body(part: Part) -> bytes:
    # Delivery reports do not survive the email package unchanged.
    body: bytes = b"" if part.type.startswith("message/") else part.body
    body = _unquoted(body)
    if part.type.startswith("text/"):
        # A relay may turn 8-bit text into quoted-printable, or back.
        body = decode_body(body, part.encoding)
    return body.replace(b"\r", b"").strip()


@cython.cfunc
def _unquoted(body: bytes) -> bytes:
    """Remove the ">" that each trip through an mbox puts before "From "."""
    kept = bytearray()
    done: Py_ssize_t = 0
    while (quote := search(body, b">From ", done)) < len(body):
        kept += body[done:quote].rstrip(b">")
        done = quote + 1
    return bytes(kept) + body[done:] if done else body
