"""What is the same lesson, and what is not."""

import email
import email.policy
import sys
from email.message import EmailMessage, Message
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from pathlib import Path

import pytest

from hamsift.message import WordCounts, identities, identity, read

FIXTURES = sorted((Path(__file__).parents[1] / "fixtures" / "mail").glob("*.eml"))
HEAD = b"From: a@example.com\nSubject: Rent due\nDate: 4 Mar 2025\nMessage-ID: <1@example.com>\n"
MAIL = HEAD + b"\nHi,\nFrom May it is 5 \xe2\x82\xac.\n"


@pytest.mark.parametrize(
    "copy",
    [
        b"From a@example.com Tue Mar  4 09:15:00 2025\n" + MAIL + b"\n\n",
        b"\xef\xbb\xbf" + MAIL,
        b"Received: from a by b\nX-Spam-Flag: YES\n" + MAIL,
        MAIL.replace(b"From May", b">>From May"),
        MAIL.replace(b"Rent due", b"[SPAM] Rent\n due"),
        MAIL.replace(b"Rent due", b"[EXTERNAL] Rent due"),
        MAIL.replace(b"Rent due", b"[EXT] Rent due"),
        MAIL.replace(b"Rent due", b"=?utf-8?q?Rent_due?="),
        b"Content-Transfer-Encoding: quoted-printable\n" + MAIL.replace(b"\xe2", b"=\n=E2"),
    ],
)
def test_delivery_does_not_change_it(copy):
    assert identity(copy) == identity(MAIL)


@pytest.mark.parametrize("piece", [b"a@ex", b"Rent", b"2025", b"<1@", b"Hi"])
def test_content_does(piece):
    assert identity(MAIL.replace(piece, piece + b"x")) != identity(MAIL)


def test_headers_that_postfix_supplies_do_not_count():
    bare = b"From: root@host\nSubject: cron\n"
    date = b"Tue,  4 Mar 2025 09:15:00 +0000 (UTC)"
    hop = b"Received: by host (Postfix, from userid 0)\n\tid 4F2A81C0D3; " + date + b"\n"
    added = b"Message-Id: <20250304091500.4F2A81C0D3@host>\nDate: " + date + b"\n"
    assert identity(hop + bare + added + b"\nok") == identity(bare + b"\nok")
    assert identity(hop + MAIL) == identity(MAIL)


def test_digests_are_pinned_because_models_keep_them():
    digests = [identity(content).hex() for content in (MAIL, "7", WordCounts("7", {}))]
    assert digests == [
        "5f3315ff4205c83d50741debe683279a",
        "070c0d08c24f5d8c6a4c36cf83eb639c",
        "a99a20f2e951a30b7646d8e90a6fb3cf",
    ]


# As format 1 gave them.
FORMER = {
    b"Subject: [EXT] Rent due": "b2ac8f19b6f78adc14476ecce5203f5b",
    b"Subject: Re: [SPAM] Rent due": "55e4fa999d9d06cf6c8c407b2af1c633",
    "Subject: Скидки только сегодня".encode("cp1251"): "e96b0511351971796e1aa64a17514d10",
    "From: Иван Петров <a@b>".encode("cp1251")
    + "\nSubject: 本日締切です".encode("shift_jis"): "35d21f0453e5c1c5ee5a6a771e83a830",
    b"Subject: =?unknown-8bit?q?=D1=EA=E8=E4=EA=E8?=": "80bcd71d581019d1d1c0caf162b0bc07",
    b"Content-Type: a/b; name*=%D1%EA%E8%E4%EA%E8.pdf": "38d0ebc049cdbbdf109dfc535469dca5",
}


@pytest.mark.parametrize("head", FORMER)
def test_mail_taught_in_format_1_is_recognised(head):
    assert bytes.fromhex(FORMER[head]) in identities(head + b"\n\nbody")[1:]


def test_it_rests_on_no_guess_at_a_charset(monkeypatch):
    monkeypatch.setitem(sys.modules, "rs_chardet", None)
    text = "Скидки только сегодня".encode("cp1251")
    as_western = text.decode("cp1252").encode()
    assert identity(b"Subject: " + text) == identity(b"Subject: " + as_western)


def test_ordinary_mail_has_one():
    assert identities(MAIL) == (identity(MAIL),)


def test_texts():
    assert identity("a\r\nb\n") == identity("a\nb") != identity("a b")
    assert identity("\ud800") != identity("\ud801")


@pytest.mark.parametrize(
    "policy", [email.policy.compat32, email.policy.default], ids=["old", "new"]
)
@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_a_parsed_message_is_its_bytes(path, policy):
    raw = path.read_bytes()
    parsed = email.message_from_bytes(raw, policy=policy)
    assert identity(parsed) == identity(raw)
    assert read(parsed).text == read(raw).text


def test_messages_built_in_code():
    modern, unencoded, old = EmailMessage(), Message(), MIMEMultipart()
    modern.set_content("Grüße")
    modern.add_attachment(b"\0", "application", "pdf", filename="a.pdf")
    unencoded.set_payload("Grüße")
    old.attach(MIMEText("Grüße"))
    for mail in (modern, unencoded, old):
        mail["Subject"] = "Café"
        before = identity(mail)
        assert (read(mail).subject, read(mail).text) == ("Café", "Grüße")
        if mail is not unencoded:
            assert identity(mail.as_bytes()) == before


def test_an_object_whose_parameters_the_email_package_cannot_read():
    raw = HEAD + b"Content-Type: text/plain; a*=1; a*0=2\n\nPay by Friday\n"
    assert identity(email.message_from_bytes(raw)) == identity(raw)
