"""Name a lesson by its content, so that delivery and storage do not make it another lesson.

Models keep these digests and not the mail, so what goes into them cannot change.
"""

from __future__ import annotations

from hashlib import sha256

from hamsift.message import evidence, transfer, values
from hamsift.message.mime import Part, parts_of


def of_text(kind: str, text: str) -> bytes:
    return sha256(f"{kind}:{text}".encode(errors="surrogatepass")).digest()[:16]


def of_mail(raw: bytes) -> bytes:
    parts = parts_of(raw)
    first = dict(reversed(parts[0].fields))
    message_id, date = first.get("message-id", ""), first.get("date", "")
    # Postfix supplies these two where they are missing, so in its style they count as missing.
    if _is_postfix_id(message_id):
        message_id = ""
    if date.endswith(")"):
        date = ""
    sender = values.decode(first.get("from", ""), "")
    subject = evidence.untagged(values.decode(parts[0].subject, "").strip())
    # Blank space goes, as headers may be folded anew.
    head = "".join(f"mail:{message_id}\0{sender}\0{date}\0{subject}\0".split())
    digest = sha256(head.encode(errors="surrogatepass"))
    for part in parts:
        if (body := _body(part)) or part.filename:
            digest.update(f"{len(body)}:{len(part.filename)}:{part.filename}".encode())
            digest.update(body)
    return digest.digest()[:16]


def _is_postfix_id(message_id: str) -> bool:
    """Match <20250304091500.4F2A81C0D3@host>: the time, then the queue ID."""
    if message_id[15:16] != "." or not message_id[1:15].isdigit():
        return False
    return not message_id[16:].partition("@")[0].strip("0123456789ABCDEF")


def _body(part: Part) -> bytes:
    body: bytes = part.body
    if b">From " in body:
        *quoted, rest = body.split(b">From ")
        body = b"From ".join([*(piece.rstrip(b">") for piece in quoted), rest])
    if part.type.startswith("text/"):
        # A relay may turn 8-bit text into quoted-printable, or back.
        body = transfer.decode(body, part.encoding)
    return body.replace(b"\r", b"").strip()
