import os
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from server.helpers import FORGED, SPAM, mail, spamd_request

from hamsift.server import spamd
from hamsift.verdict import Evidence, Explanation, Verdict


@pytest.fixture(params=["whole", "byte by byte"])
def parse(request):
    def run(data):
        reader = spamd.Reader()
        pieces = [data] if request.param == "whole" else [bytes([byte]) for byte in data]
        return next(filter(None, map(reader.feed, [*pieces, b""])))

    return run


@pytest.mark.parametrize(
    "data",
    [
        spamd_request("CHECK", SPAM, "User: ann", "Unknown: ignored"),
        spamd_request("CHECK", SPAM, "user:ann") + b"bytes past the length",
        spamd_request("CHECK", zlib.compress(SPAM), "User: ann", "Compress: zlib"),
        b"CHECK SPAMC/1.5\nUser: ann\n\n" + SPAM,
    ],
    ids=["plain", "excess", "zlib", "no length"],
)
def test_a_request_is_read(parse, data):
    request = parse(data)
    assert (request.verb, request.user, request.mail) == ("CHECK", "ann", SPAM)


@pytest.mark.parametrize(
    "data", [b"PING SPAMC/1.5\r\n\r\n", b"PING SPAMC/1.5\r\n", spamd_request("CHECK", b"")]
)
def test_a_whole_request_does_not_wait_for_the_end(data):
    assert spamd.Reader().feed(data).mail == b""


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"POST / HTTP/1.1\r\n\r\n", "not a spamd request"),
        (b"DANCE SPAMC/1.5\r\n\r\n", "not a spamd request"),
        (b"CHECK SPAMC/1.5\r\nUser: an", "cut short"),
        (spamd_request("CHECK", SPAM)[:-1], "cut short"),
        (b"CHECK SPAMC/1.5\r\nContent-length: -1\r\n\r\n", "not a number"),
        (b"CHECK SPAMC/1.5\r\nContent-length: 999999999\r\n\r\n", "over"),
        (spamd_request("CHECK", SPAM, "Long: " + "x" * 20_000), "too long"),
        (spamd_request("CHECK", SPAM, "Compress: lzma"), "zlib"),
        (spamd_request("CHECK", SPAM, "Compress: zlib"), "not zlib"),
        (spamd_request("CHECK", zlib.compress(SPAM)[:-9], "Compress: zlib"), "cut short"),
        (spamd_request("CHECK", zlib.compress(SPAM) + b"x", "Compress: zlib"), "follow"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_refused(parse, data, reason):
    with pytest.raises(spamd.Refusal, match=reason):
        parse(data)


def test_the_limit_is_on_the_uncompressed_size(monkeypatch):
    monkeypatch.setattr(spamd, "MESSAGE_BYTES", 5000)
    reader = spamd.Reader()
    with pytest.raises(spamd.Refusal, match="over") as refusal:
        reader.feed(spamd_request("CHECK", zlib.compress(bytes(10**6)), "Compress: zlib"))
    assert (refusal.value.code, reader.size) == (os.EX_DATAERR, 5001)


@given(
    st.sampled_from([b"", b"CHECK SPAMC/1.5\r\n", b"TELL SPAMC/1.5\nCompress: zlib\n\n"]),
    st.binary(),
)
def test_any_bytes_end_in_a_request_or_one_line(start, rest):
    reader = spamd.Reader()
    try:
        assert reader.feed(start + rest) or reader.feed(b"")
    except spamd.Refusal as refusal:
        assert spamd.error_reply(refusal).count(b"\n") == 1


@given(st.sampled_from(["spam", "ham", "unsure"]), st.floats(-500, 500))
def test_the_points_agree_with_the_verdict_at_one_decimal(label, score):
    reply = spamd.verdict_reply(spamd.Request("CHECK", (1, 5), {}), Verdict(label, score))
    *_, points, _, threshold = reply.split()
    assert (float(points) >= float(threshold)) == (label == "spam")


def reply(verb, label="spam", version=(1, 5), raw=SPAM):
    evidence = [Evidence("pr\u00edze\r\n", "body", 7)]
    verdict = Explanation(Verdict(label, 7 if label == "spam" else -7), 0, evidence, 0)
    return spamd.verdict_reply(spamd.Request(verb, version, {}, raw), verdict)


def test_replies_have_the_shape_that_clients_expect():
    status, spam = b"SPAMD/1.1 0 EX_OK\r\n", b"Spam: True ; 7.0 / 5.0\r\n\r\n"
    assert reply("CHECK") == status + spam
    assert reply("SYMBOLS") == status + b"Content-length: 12\r\n" + spam + b"HAMSIFT_SPAM"
    assert reply("REPORT", version=(1, 2)).startswith(status + spam + b"Yes, ")
    assert reply("REPORT_IFSPAM", "ham").endswith(b"0\r\nSpam: False ; -7.0 / 5.0\r\n\r\n")
    assert reply("REPORT_IFSPAM").endswith(rb'+7.00 "pr\xedze\r\n"' + b"\n")


def test_process_and_headers_replace_forged_verdicts():
    forged = mail("ham", 1, extra=FORGED)
    tagged = reply("PROCESS", "ham", raw=forged).partition(b"\r\n\r\n")[2]
    first, _, rest = tagged.partition(b"\r\n")
    assert first.startswith(b"X-Spam-Status: No, ") and rest == mail("ham", 1)
    head = reply("HEADERS", "ham", raw=forged).partition(b"\r\n\r\n")[2]
    assert head == tagged[: tagged.index(b"\r\n\r\n") + 4]


@pytest.mark.parametrize(
    ("headers", "lesson"),
    [
        ({"message-class": "spam", "set": "local, remote"}, "spam"),
        ({"message-class": "ham", "set": "local", "remove": "remote"}, "ham"),
        ({"remove": "local"}, "forget"),
        ({"message-class": "spam", "set": "remote"}, None),
    ],
)
def test_tell_concerns_the_local_model_only(headers, lesson):
    assert spamd.Request("TELL", (1, 5), headers).lesson() == lesson


@pytest.mark.parametrize("headers", [{"set": "local"}, {"set": "local", "remove": "local"}])
def test_an_ambiguous_tell_is_refused(headers):
    with pytest.raises(spamd.Refusal):
        spamd.Request("TELL", (1, 5), headers).lesson()
