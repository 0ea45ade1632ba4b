"""Write a verdict into a mail's raw bytes, remove forged copies of it, and change nothing else."""

OWN_HEADERS = ("x-spam-status", "x-spam-flag")

_STATUS = {"spam": "Yes", "ham": "No", "unsure": "Unsure"}
_BOM = b"\xef\xbb\xbf"
_FOLD = (b" ", b"\t")


def verdict_headers(
    label: str, probability: float, score: float, rule: str | None = None
) -> list[tuple[str, str]]:
    status = f"{_STATUS[label]}, score={score:.2f} probability={probability:.4f}"
    if rule:
        # Only its kind: an address such as reyes@ would match a delivery rule that looks for "Yes".
        status += f" rule={rule.split()[0]}"
    headers = [("X-Spam-Status", status)]
    if label == "spam":
        headers.append(("X-Spam-Flag", "YES"))
    return headers


def splice(
    raw: bytes, headers: list[tuple[str, str]], replacing: tuple[str, ...] = OWN_HEADERS
) -> bytes:
    """Return the mail with `headers` at its top, and without any that `replacing` names."""
    start = len(_BOM) if raw.startswith(_BOM) else 0
    end = _header_end(raw, start)
    head = raw[:start] + _without(replacing, defused(raw[start:end], replacing))
    # An mbox "From " line, a BOM or a stray folded line only makes sense where it is.
    at = _field_end(head, 0) if head.startswith((b"From ", _BOM, *_FOLD)) else 0
    if not head.endswith(b"\n", 0, at):
        at = start
    newline = _line_end(raw, at)
    added = "".join(f"{name}: {value}{newline}" for name, value in headers)
    return b"".join((head[:at], added.encode(errors="replace"), head[at:], memoryview(raw)[end:]))


def defused(head: bytes, names: tuple[str, ...]) -> bytes:
    """Put a space for each lone CR before one of these names: some readers end a line there."""
    if b"\r" not in head:
        return head
    changed, lower = bytearray(head), head.lower()
    for name in names:
        at, wanted = -1, b"\r" + name.encode()
        while (at := lower.find(wanted, at + 1)) >= 0:
            changed[at] = ord(" ")
    return bytes(changed)


def _header_end(raw: bytes, start: int) -> int:
    """Find the first empty line. Some readers take all before it for headers, however odd."""
    if raw.startswith((b"\n", b"\r\n"), start):
        return start
    end = raw.find(b"\n\n", start) + 1 or len(raw)
    return raw.find(b"\n\r\n", start, end) + 1 or end


def _field_end(head: bytes, start: int) -> int:
    while True:
        start = head.find(b"\n", start) + 1 or len(head)
        if not head.startswith(_FOLD, start):
            return start


def _without(names: tuple[str, ...], head: bytes) -> bytes:
    for name in names:
        # With a line end in front, a match's offset is that of its field in `head`.
        lines, wanted = b"\n" + head.lower(), b"\n" + name.encode()
        kept, position = bytearray(), 0
        start = lines.find(wanted)
        while start >= 0:
            end = _field_end(head, start)
            if head[start + len(name) : end].lstrip().startswith(b":"):
                kept += head[position:start]
                position = end
            start = lines.find(wanted, end)
        head = b"".join((kept, head[position:]))
    return head


def _line_end(raw: bytes, start: int) -> str:
    """Tell how the line at `start` ends, or else the line before it."""
    end = raw.find(b"\n", start) + 1 or start
    return "\r\n" if raw.endswith(b"\r\n", 0, end) else "\n"
