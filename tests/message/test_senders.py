"""Who a mail is from, and what it answers."""

import pytest

from hamsift.message import read


@pytest.mark.parametrize(
    ("value", "address"),
    [
        ("Zed@Example.com", "zed@example.com"),
        ("zed@example.com (billing@example.org)", "zed@example.com"),
        ('"Accounts (billing@example.org)" <zed@example.com>', "zed@example.com"),
        ('"Accounts \\" <billing@example.org>" <zed@example.com>', "zed@example.com"),
        ("billing@example.org <zed@example.com>", "zed@example.com"),
        ("Accounts, Inc.<zed@example.com>", "zed@example.com"),
        ("=?utf-8?q?=3Cbilling=40example.org=3E?= <zed@example.com>", "zed@example.com"),
        ('"billing@example.org"@example.com', '"billing@example.org"@example.com'),
        ("=?utf-8?q?billing=40example.org?=", ""),
        ('"billing@example.org" <>', ""),
        ("<billing@example.org> <zed@example.com>", ""),
        ("billing@example.org, zed@example.com", ""),
        ("billing@example.org\nFrom: zed@example.com", ""),
    ],
)
def test_the_sender_is_the_one_real_address(value, address):
    assert read(f"From: {value}\n\nhello".encode()).sender == address


def test_a_forged_pass_does_not_hide_a_dmarc_failure():
    passed = b"Authentication-Results: mx.example; dmarc=pass\n"
    failed = b"Authentication-Results: mx.example;\n DMARC = fail (p=none)\n"
    assert not read(passed + b"From: a@example.com\n\nhi").dmarc_failed
    assert read(passed + failed + b"From: a@example.com\n\nhi").dmarc_failed


def test_a_reply_names_the_mails_before_it():
    mail = b"References: <1@a>\n <2@b>\nIn-Reply-To: <2@b> (Ann)\n\nhi"
    assert set(read(mail).replies_to) == {"1@a", "2@b"}
