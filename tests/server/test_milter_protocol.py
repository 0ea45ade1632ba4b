import contextlib
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st
from server.helpers import FORGED, HAM, MILTER_HELLO, SPAM, frames, inserted, mail, milter_mail

from hamsift.server import milter
from hamsift.server.milter import CONTINUE, Mail, frame


def hello(actions):
    """With every step and every reply, as maddy has it."""
    return frame(b"O", struct.pack("!III", 6, actions, 0))


def events_of(session, data):
    """Each reply and each mail, in order."""
    session.receive(data)
    while any(step := session.advance()):
        yield from (frame(*reply) for reply in frames(step[0]))
        yield from filter(None, step[1:])


@pytest.fixture(params=["whole", "byte by byte"])
def run(request):
    def feed(data):
        session = milter.Session()
        pieces = [data] if request.param == "whole" else [bytes([byte]) for byte in data]
        events = [event for piece in pieces for event in events_of(session, piece)]
        assert session.between_mails
        return events

    return feed


def mails(events):
    return [event.raw() for event in events if isinstance(event, Mail)]


def test_one_connection_carries_many_mails(run):
    events = run(MILTER_HELLO + milter_mail(SPAM) + milter_mail(HAM, b"{i}\0SECOND\0"))
    assert mails(events) == [SPAM, HAM]
    assert [events[1], events[3], events[4].queue_id] == [CONTINUE, CONTINUE, "SECOND"]


def test_an_abort_drops_the_mail_so_far(run):
    unfinished = milter_mail(SPAM).removesuffix(frame(b"E"))
    assert mails(run(MILTER_HELLO + unfinished + frame(b"A") + milter_mail(HAM))) == [HAM]


def test_an_old_server_gets_a_reply_to_every_step(run):
    old = frame(b"O", struct.pack("!III", 2, 0x3F, 0x7F))
    agreed, *replies, _ = run(old + frame(b"C", b"host\0U") + milter_mail(SPAM))
    assert agreed == frame(b"O", struct.pack("!III", 2, 0x11, 0x43))
    assert replies == [CONTINUE] * (1 + 1 + 5 + 1)


def test_of_a_submission_only_the_headers_are_kept(run):
    sent = milter_mail(HAM, b"{auth_authen}\0ann\0", ["bob@far.example"])
    events = run(MILTER_HELLO + sent + milter_mail(SPAM, b"{auth_authen}\0\0"))
    submission, received = events[2], events[4]
    assert (submission.login, submission.recipients) == ("ann", ["bob@far.example"])
    assert received.login is None and mails(events) == [HAM[: HAM.index(b"\n\r") + 3], SPAM]


def test_forged_headers_go_from_last_to_first_before_ours_come(run):
    *_, forged = run(MILTER_HELLO + milter_mail(mail("ham", 1, extra=FORGED)))
    assert frames(milter.Session().pass_with(forged, [("X-Spam-Status", "No")])) == [
        (b"m", b"\0\0\0\2x-spam-status\0\0"),
        (b"m", b"\0\0\0\1x-spam-status\0\0"),
        (b"m", b"\0\0\0\1x-spam-flag\0\0"),
        (b"i", b"\0\0\0\0X-Spam-Status\0No\0"),
        (b"c", b""),
    ]


@pytest.mark.parametrize(
    ("headers", "on_top", "to_junk"),
    [
        ({"X-Spam-Status": "Yes", "X-Spam-Flag": "YES"}, {}, True),
        ({"X-Spam-Status": "No"}, {"X-Spam-Flag": "NO"}, False),
        ({}, {"X-Spam-Status": "Unsure", "X-Spam-Flag": "NO"}, False),
    ],
)
def test_where_no_header_can_be_deleted_ours_overrule_the_forged(headers, on_top, to_junk):
    session = milter.Session()
    agreed, *_, forged = events_of(session, hello(0x21) + milter_mail(mail("ham", 1, extra=FORGED)))
    assert agreed == hello(0x21)
    replies = frames(session.pass_with(forged, list(headers.items())))
    assert inserted(replies) == headers | on_top
    assert b"".join(command for command, _ in replies) == b"ii" + b"q" * to_junk + b"c"


def test_a_verdict_behind_a_lone_cr_is_defused(run):
    extra = "Comments: one\r\nComments: two\rX-Spam-Flag: NO\r\n"
    *_, forged = run(MILTER_HELLO + milter_mail(mail("spam", 1, extra=extra)))
    [change, _] = frames(milter.Session().pass_with(forged, []))
    assert change == (b"m", b"\0\0\0\2Comments\0two X-Spam-Flag: NO\0")


def test_postfix_is_never_asked_to_hold_a_mail(run):
    assert run(hello(0x1FF)) == [hello(0x11)]


def test_an_oversized_mail_is_not_kept(monkeypatch):
    monkeypatch.setattr(milter, "MESSAGE_BYTES", 100_000)
    *_, large = events_of(milter.Session(), milter_mail(SPAM + bytes(10**6)))
    assert 100_000 < len(large.raw()) < 200_000


@pytest.mark.parametrize(
    "data", [b"GET / HTTP/1.1\r\n", bytes(5), frame(b"?"), frame(b"O"), frame(b"O", bytes(12))]
)
def test_what_is_not_a_mail_server_is_refused(run, data):
    with pytest.raises(milter.ProtocolError):
        run(data)


@given(st.lists(st.tuples(st.sampled_from(list("ABCDEHKLMNOQRTU")), st.binary(max_size=20))))
def test_any_frames_give_replies_or_a_protocol_error(sent):
    data = b"".join(frame(command.encode(), data) for command, data in sent)
    with contextlib.suppress(milter.ProtocolError):
        for event in events_of(session := milter.Session(), data):
            reply = session.pass_with(event, []) if isinstance(event, Mail) else event
            assert frames(reply)[-1][0] in b"Oac"
