"""What holds for any input."""

import base64
import binascii
import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st

from hamsift import Filter
from hamsift.message import identity, read
from hamsift.message.formats import refusal
from hamsift.message.mime import transfer
from hamsift.message.tagging import splice, verdict_headers

SYNTAX = (
    b'\n|\r\n|\n\n| |=|;|"|<|>|&|&#|=?|?=|?q?|?b?|utf-7|--b|--b--|From |Subject: |X-Spam-Flag: a|'
    b"Content-Type: text/html\n|Content-Type: message/rfc822\n|; charset=|; name*0*=|"
    b"Content-Type: multipart/alternative; boundary=b\n|Content-Transfer-Encoding: base64\n|"
    b"<style>|</style>|<!--|-->|<p style=|<table>|<td hidden>|</p>|display:none|{|}"
).split(b"|")
MAILS = st.lists(st.sampled_from(SYNTAX) | st.binary(max_size=6), max_size=40).map(b"".join)


def test_any_mail_or_text_gets_a_verdict():
    with Filter(":memory:") as f:
        f.learn_many([("win a prize", "spam"), ("see you at lunch", "ham")])

        @settings(max_examples=500)
        @given(MAILS.filter(lambda raw: not refusal(raw)) | st.text(st.characters()))
        def check(content):
            assert 0 <= f.classify(content).probability <= 1
            assert len(identity(content)) == 16

        check()


@given(MAILS)
def test_tagging_is_undone_by_removing_the_tags(lines):
    raw = lines + b"\n"
    tagged = splice(raw, verdict_headers("spam", 1, 9))
    assert splice(tagged, []) == splice(raw, [])


@given(MAILS)
def test_tagging_does_not_change_the_lesson(rest):
    raw = b"Subject: a\n\n" + rest
    tagged = splice(raw, verdict_headers("spam", 1, 9))
    assert tagged.endswith(raw)
    assert (identity(tagged), read(tagged).text) == (identity(raw), read(raw).text)


@given(st.binary(max_size=300))
def test_transfer_encodings_round_trip(data):
    assert transfer.decode_body(base64.encodebytes(data), "base64") == data
    assert transfer.decode_body(binascii.b2a_qp(data, istext=False), "quoted-printable") == data


@given(st.text(st.characters(exclude_categories=())))
def test_text_comes_out_in_one_form(text):
    plain = read(text).text
    assert unicodedata.is_normalized("NFC", plain)
    assert not {unicodedata.category(character) for character in plain} & {"Cf", "Cs"}
