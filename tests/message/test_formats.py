import gzip
import random
from pathlib import Path

import pytest

from hamsift import InputError, message

FILES = Path(__file__).parents[1] / "fixtures" / "files"
MAIL = (FILES / "apple.eml").read_bytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ((FILES / "dovecot-encrypted").read_bytes(), "Dovecot has encrypted"),
        ((FILES / "dovecot-zstd").read_bytes(), "zstd"),
        ((FILES / "received.msg").read_bytes(), "Outlook"),
        (gzip.compress(MAIL, 0), "gzip"),
        (b"2 M1e C5f3a1b2c\n\1\2N          000000000000016B\n" + MAIL, "dbox"),
        (b"1:2,S".ljust(257, b"\0") + b"ustar\0".ljust(255, b"\0") + MAIL, "tar"),
        (b"a.eml".ljust(512, b"\0") + MAIL, "binary data"),
        (b"\1\1\1\1\n" + MAIL, "MMDF"),
        (b"BABYL OPTIONS:\nVersion: 5\n\x1f\x0c\n1,,\n" + MAIL, "Babyl"),
        (b"%PDF-1.7\n1 0 obj\n<< /Type /Catalog >>", "PDF"),
        (b"\x89PNG\r\n\x1a\n", "PNG"),
        (random.Random(1).randbytes(500), "binary data"),
        ("Lunch at noon?".encode("utf-16-le"), "byte-order mark"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("use", [message.read, message.identity, message.read_and_identify])
def test_what_is_neither_mail_nor_text_is_refused_by_name(use, content, cause):
    with pytest.raises(InputError, match=f"not mail or text, but .*{cause}"):
        use(content)


@pytest.mark.parametrize(
    "content",
    [
        b"%PDF-1.4: x\nSubject: Hi\n\nprize",
        b"GIF89a: \1\2\3\4\5\nFrom: a@example.org\n\nprize",
        b"Subject: Hi\n\n" + bytes(500) + b" prize",
        b"Subject: Hi\n\nprize".ljust(257) + b"ustar\0",
        "A prize".encode("utf-16"),
        "A prize: 当選".encode("iso2022_jp"),
    ],
)
def test_mail_and_text_cannot_pose_as_another_format(content):
    assert "prize" in message.read(content).text


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        (FILES / "contact-form.txt").read_text(),
        "X-Spam-Status: No\nFrom: Bob\nSubject: Hello\nMessage: A prize",
        "From: Bob\nSubject: Hello\nMessage: A prize\0",
        "From: Bob\nSubject: Hello\nURGENT: You have won a prize",
        "From: Bob\nSubject: Hello\nMessage: A prize\n\nSent from our contact form\n",
        "Name: Bob\nComments: A prize\nE-mail: bob@example.org\nSubject: Hello\n",
        "Subject: Hello\nA prize is waiting\nDate: today\n",
    ],
)
def test_text_that_looks_like_a_header_is_read(text, ending):
    form = text.replace("\n", ending).encode()
    assert "prize" in message.read(form).text
    assert message.read(form).subject == "Hello"
    assert message.identity(form) != message.identity(form.replace(b"prize", b"question"))
    assert message.identity(form) == message.identity(text.encode())


@pytest.mark.parametrize(
    "header", [b"Message-ID: <1@example.org>\nFace: hidden", b"Spam-Verdict: hidden\nStatus: RO"]
)
def test_the_unknown_headers_of_real_mail_stay_unread(header):
    assert message.read(b"From: a@example.org\n" + header + b"\n\nHello").text == "Hello"


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_an_emlx_file_is_the_mail_inside_it(ending):
    emlx = (FILES / "apple.emlx").read_bytes().replace(b"\n", ending)
    assert message.read(emlx).text == message.read(MAIL).text
    assert message.identity(emlx) == message.identity(MAIL)
    assert "Call" in message.read(b"8\nCall me!").text
