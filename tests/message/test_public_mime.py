"""Other parsers' test mail is read, and agrees with mail-parser's expected JSON."""

import email
import json
import re

import pytest

from hamsift.message import identity, read

# Nested parts share a boundary, and the email package throws some of them away.
CUT_SHORT_BY_EMAIL = ("msg_15.txt", "msg_39.txt")


@pytest.fixture(scope="module")
def folder(corpus):
    return corpus("public-mime")


def mails(folder):
    return [*folder.rglob("*.eml"), *folder.rglob("msg_*.txt")]


def shown_words(mail):
    """The words of the parts that an HTML client shows, with those of forwarded mail."""
    for index, part in enumerate(mail["parts"]):
        ((kind, body),) = part["body"].items()
        if kind == "Message":
            yield from shown_words(body)
        elif index in mail["html_body"] and kind in ("Text", "Html"):
            yield from re.findall(
                r"\w+", re.sub("<.*?>|&.*?;", " ", body) if kind == "Html" else body
            )


def test_every_mail_is_read_and_is_the_same_lesson_once_parsed(folder):
    assert len(mails(folder)) == 132
    for path in mails(folder):
        raw = path.read_bytes()
        assert read(raw).structure, path
        if path.name not in CUT_SHORT_BY_EMAIL:
            assert identity(email.message_from_bytes(raw)) == identity(raw), path


def test_text_and_subject_agree(folder):
    paths = list(folder.rglob("[0-9][0-9][0-9].json"))
    assert len(paths) == 10
    for path in paths:
        expected = json.loads(path.read_bytes())
        message = read(path.with_suffix(".eml").read_bytes())
        assert set(shown_words(expected)) <= set(re.findall(r"\w+", message.text)), path
        for header in expected["parts"][0]["headers"]:
            if header["name"] == "subject":
                assert message.subject == header["value"]["Text"]
