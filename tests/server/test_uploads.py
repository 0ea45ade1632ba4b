"""What is pasted into the page or dropped on it becomes the messages that it holds."""

import base64

import pytest
from server.helpers import HAM, SPAM

from hamsift import limits
from hamsift.message import identity, read
from hamsift.server.uploads import from_file, from_text

ENVELOPE = b"From someone Mon Jun  1 10:00:00 2026\r\n"


def paste(text):
    return from_text(text.encode())


def source(words, charset):
    return f"From: a@far.example\nSubject: {words}\nContent-Type: text/plain{charset}\n\n{words}\n"


@pytest.mark.parametrize(
    "words", ["Grüße aus Köln", "Preis: 5 €", "免费发票", "日本語のメール", "Привет"]
)
@pytest.mark.parametrize(
    "charset",
    [
        *("", "us-ascii", "iso-8859-1", "gb2312", "koi8-r", "iso-2022-jp", "utf-8", "bogus"),
        *("utf-8; a*=1; a*0=2", "punycode"),
    ],
)
def test_a_pasted_source_reads_as_pasted_whatever_it_declares(words, charset):
    [found] = paste(source(words, charset and f"; charset={charset}"))
    message = read(found.content)
    assert (message.subject, message.text.strip(), found.title) == (words, words, words)


def test_a_pasted_source_is_the_same_lesson_as_its_file():
    pasted = source("Grüße", "; charset=iso-8859-1").replace("Subject: Grüße", "Subject: Hi")
    assert identity(paste(pasted)[0].content) == identity(pasted.encode("latin-1"))


def test_an_encoded_part_of_a_pasted_source_keeps_its_charset():
    part = "--b\nContent-Type: text/plain; charset=iso-8859-1\n"
    encoded = base64.b64encode("Köln".encode("latin-1")).decode()
    [found] = paste(
        f"Subject: Hi\nContent-Type: multipart/mixed; boundary=b\n\n{part}\nПривет\n"
        f"{part}Content-Transfer-Encoding: base64\n\n{encoded}\n--b--\n"
    )
    assert read(found.content).text.split() == ["Привет", "Köln"]


def test_a_pasted_source_is_never_put_into_a_codec_that_no_mail_uses(monkeypatch):
    monkeypatch.setattr("encodings.punycode.punycode_encode", pytest.fail)
    [found] = paste(source("免费发票", "; charset=punycode"))
    assert b'charset="utf-8"' in found.content


def test_a_pasted_mail_past_a_limit_spoils_only_itself():
    padded = "Subject: Grüße\n".encode() + b"To: b\n" * (limits.HEADERS + 1)
    bad, good = from_text(ENVELOPE + padded + b"\r\n" + ENVELOPE + HAM)
    assert "headers" in bad.reason and identity(good.content) == identity(HAM)


def test_a_pasted_mail_may_nest_deeper_than_python_recurses():
    [found] = paste("Subject: Grüße\n" + "Content-Type: message/rfc822\n\n" * 3000)
    assert found.title == "Grüße"


def test_a_pasted_mbox_is_its_mails_and_a_text_is_never_a_table():
    mbox = ENVELOPE + HAM + b"\r\n" + ENVELOPE + SPAM
    assert [identity(it.content) for it in from_text(mbox)] == [*map(identity, [HAM, SPAM])]
    for text in ("spam,Win\nham,Lunch", "URGENT: You have won"):
        assert [it.content for it in paste(text)] == [text]


@pytest.mark.parametrize(
    ("limit", "value"), [("BATCH_MESSAGES", 3), ("MESSAGE_BYTES", 4 * len(HAM) - 1)]
)
def test_a_file_says_where_the_page_stopped(monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    *mails, rest = from_file((ENVELOPE + HAM + b"\r\n") * 9, "inbox")
    assert len(mails) == 3 and "after 3 messages" in rest.reason


def test_a_server_judges_the_rest_of_a_paste_that_opens_with_a_mail_past_a_limit(serve):
    level = b'Content-Type: multipart/mixed; boundary="%d"\n\n--%d\n'
    deep = b"".join(level % (n, n) for n in range(limits.MIME_DEPTH + 1))
    pasted = ENVELOPE + b"Subject: Deep\n" + deep + b"\r\n" + ENVELOPE + HAM
    status, answer = serve().http("/v1/split", pasted, headers={"Content-Type": "text/plain"})
    assert status == 200
    bad, good = answer["messages"]
    assert "nested" in bad["error"] and good["verdict"] == "ham"
