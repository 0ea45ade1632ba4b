"""Turn an `email.message.Message` back into the bytes that it came from, as nearly as can be.

`as_bytes` will not do: it rewrites headers, changes the object, fails on text that was never
encoded, and recurses.
"""

from email.errors import MissingHeaderBodySeparatorDefect
from email.message import Message


def to_bytes(mail: Message) -> bytes:
    pieces = []
    stack: list[Message | bytes] = [mail]
    while stack:
        item = stack.pop()
        if isinstance(item, bytes):
            pieces.append(item)
        else:
            stack += reversed(_pieces(item, f"=_part_{len(pieces)}"))
    return b"".join(pieces)


def _pieces(part: Message, spare_boundary: str) -> list[Message | bytes]:
    head = "".join(f"{name}: {value}\n" for name, value in part.raw_items())
    if envelope := part.get_unixfrom():
        head = f"{envelope}\n{head}"
    # Where the parser gave up at a stray line, the rest of the headers are in the payload.
    if not any(isinstance(defect, MissingHeaderBodySeparatorDefect) for defect in part.defects):
        head += "\n"
    # `get_payload` replaces the bytes that it cannot decode.
    payload = vars(part)["_payload"] or ""
    if isinstance(payload, str):
        return [_encode(head), _encode(payload, _charset_of(part))]
    if isinstance(payload, bytes):
        return [_encode(head), payload]
    if part.get_content_maintype() == "message":
        return [_encode(head), *payload]
    boundary = part.get_boundary()
    if not boundary:
        boundary = spare_boundary
        kind = part.get_content_type() if "content-type" in part else "multipart/mixed"
        head = f'Content-Type: {kind}; boundary="{boundary}"\n{head}'
    pieces: list[Message | bytes] = [_encode(head + (part.preamble or ""))]
    for child in payload:
        pieces += [_encode(f"\n--{boundary}\n"), child]
    return [*pieces, _encode(f"\n--{boundary}--\n")]


def _charset_of(part: Message) -> str | None:
    try:
        return part.get_content_charset()
    except (TypeError, ValueError):  # on some malformed parameters
        return None


def _encode(text: str, charset: str | None = None) -> bytes:
    """Parsed bytes are held as ASCII and escapes. Other text was put there by code."""
    for codec in ("ascii", charset or "utf-8", "utf-8"):
        try:
            return text.encode(codec, "surrogateescape")
        except (LookupError, ValueError):
            continue
    return text.encode(errors="replace")
