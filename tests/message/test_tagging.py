"""A verdict is spliced in, forged ones go, and no other byte changes."""

import email

import pytest

from hamsift.message.tagging import splice, verdict_headers

TAG = [("X-Spam-Status", "No")]


@pytest.mark.parametrize(
    ("raw", "tagged"),
    [
        (b"", b"X-Spam-Status: No\n"),
        (b"A: b", b"X-Spam-Status: No\nA: b"),
        (b"A: b\r\n\r\nc\n", b"X-Spam-Status: No\r\nA: b\r\n\r\nc\n"),
        (b"From a\nA: b\r\n\r\n", b"From a\nX-Spam-Status: No\r\nA: b\r\n\r\n"),
        (b"\xef\xbb\xbfA: b\n c\n\n", b"\xef\xbb\xbfA: b\n c\nX-Spam-Status: No\n\n"),
        (b"\xef\xbb\xbfA: b", b"\xef\xbb\xbfX-Spam-Status: No\nA: b"),
        (b" , Yes\nA: b\n", b" , Yes\nX-Spam-Status: No\nA: b\n"),
        (b"\nX-Spam-Flag: body", b"X-Spam-Status: No\n\nX-Spam-Flag: body"),
        (
            b"x-SPAM-flag : a\n\tb\nstray\nX-Spam-Flags: c\nX-Spam-Status:\n\nX-Spam-Flag: d",
            b"X-Spam-Status: No\nstray\nX-Spam-Flags: c\n\nX-Spam-Flag: d",
        ),
    ],
)
def test_splice(raw, tagged):
    assert splice(raw, TAG) == tagged


def test_forgeries_go_even_without_a_verdict():
    assert splice(b"A: b\nX-Spam-Flag: YES", []) == b"A: b\n"


@pytest.mark.parametrize("name", [b"X-Spam-Flag", b"x-spam-STATUS"])
def test_a_forgery_after_a_lone_cr_is_no_header(name):
    tagged = splice(b"Subject: a\r%s: NO\r\n\r\nb\r%s: c" % (name, name), [])
    assert tagged == b"Subject: a %s: NO\r\n\r\nb\r%s: c" % (name, name)
    assert email.message_from_bytes(tagged).keys() == ["Subject"]


def test_only_spam_is_flagged():
    assert verdict_headers("spam", 0.99, 4.6) == [
        ("X-Spam-Status", "Yes, score=4.60 probability=0.9900"),
        ("X-Spam-Flag", "YES"),
    ]
    assert verdict_headers("unsure", 0.5, 0) == [
        ("X-Spam-Status", "Unsure, score=0.00 probability=0.5000")
    ]
