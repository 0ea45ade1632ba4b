"""Who a mail is from, and what it answers."""

import pytest

from hamsift.message import read
from hamsift.tokens import describe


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


def tokens(headers):
    return {token for _, token, _ in describe(read(f"{headers}\n\nhi".encode()))}


def test_an_address_in_the_name_is_not_the_senders():
    found = tokens('From: "Bank (help@bank.example)" <zed@thief.example>')
    assert {"from:zed@thief.example", "from:thief", "from-name:bank", "differs:from-name"} <= found
    assert "from:bank" not in found


@pytest.mark.parametrize(
    ("sender", "reply", "token"),
    [
        ("a@news.shop.example", "Help <b@Shop.example>", "agrees:reply-to"),
        ("a@news.shop.co.uk", "b@shop.co.uk", "agrees:reply-to"),
        ("a@shop.co.uk", "b@thief.co.uk", "differs:reply-to"),
    ],
)
def test_domains_are_compared(sender, reply, token):
    assert token in tokens(f"From: {sender}\nReply-To: {reply}")


def test_a_forged_signature_or_pass_buys_nothing():
    plain = "From: a@bank.example"
    forged = "Authentication-Results: mx; dmarc=pass\nDKIM-Signature: v=1; d=bank.example\n"
    assert tokens(forged + plain) == tokens(plain)
    assert tokens(forged.replace("pass", "fail") + plain) == tokens(plain) | {"dmarc:fail"}


def test_a_long_host_counts_to_its_end():
    assert "link:thief" in tokens(
        f"Content-Type: text/html\n\n<a href=//{'ab.' * 40}thief.example/>"
    )
