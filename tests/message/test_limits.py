"""Huge and deep mail ends in its text or in a refusal, and padding hides nothing."""

import pytest

from hamsift import limits
from hamsift.errors import LimitError
from hamsift.message import identity, read
from hamsift.message.mime.transfer import decode_body

HTML = b"Content-Type: text/html\n\n"
MIXED = b"Content-Type: multipart/mixed; boundary=b\n\n"


def nested(levels):
    level = b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n"
    return b"".join(level % (n, n) for n in range(levels)) + b"\n"


REFUSED = {
    "bytes": lambda: b"a" * (limits.MESSAGE_BYTES + 1),
    "nested parts": lambda: nested(limits.MIME_DEPTH + 1),
    "parts": lambda: MIXED + b"--b\n\na\n" * 500_000,
    "headers": lambda: b"X-A: b\n" * 500_000,
    "encoded words": lambda: b"Subject:" + b" =?utf-8?q?a?=" * 500_000,
}
PADDING = {
    "nested parts": lambda: nested(limits.MIME_DEPTH),
    "parts": lambda: MIXED + b"--b\n\n" * limits.MIME_PARTS,
    "headers": lambda: b"To: b\n" * limits.HEADERS + b"\n",
    "long line": lambda: b"Subject: a\n\n" + b"a" * 20_000_000,
    "blank lines": lambda: b"Subject: a\n\n" + b" \r\n" * 500_000,
    "nested tags": lambda: HTML + b"<div>" * 500_000,
    "stray end tags": lambda: HTML + b"<b>" * 500 + b"</i>" * 500_000,
    "comment": lambda: HTML + b"<!--" + b">" * 500_000 + b"-->",
    "combining marks": lambda: "Subject: a\n\né".encode() + "\u0301\u0316".encode() * 500_000,
}


@pytest.mark.parametrize("function", [read, identity])
@pytest.mark.parametrize("what", REFUSED)
def test_refusal_names_the_limit(what, function):
    with pytest.raises(LimitError, match=what):
        function(REFUSED[what]())


def test_uuencoded_lines_cannot_claim_more_than_they_hold():
    mail = b"Content-Transfer-Encoding: x-uuencode\n\nbegin 644 a\n" + b"M\n" * 100_000
    assert len(decode_body(mail, "x-uuencode")) <= len(mail)


@pytest.mark.parametrize("what", PADDING)
def test_text_after_padding_is_read(what):
    assert read(PADDING[what]() + b" prize").text.endswith("prize")
