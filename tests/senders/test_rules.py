"""Which rule applies to a mail, and what it does to the verdict."""

import email
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from senders.mail import HAM, SPAM, mail, sent

from hamsift import Filter, InputError, limits
from hamsift.message import read
from hamsift.senders import origin_of
from hamsift.tokens import tokenise

ANN = "ann@work.example"
FAILED = "Authentication-Results: mx.home.example; spf=pass;\n dmarc=fail (p=none)"
PASSED = "Authentication-Results: mx.home.example; dmarc=pass"


@pytest.mark.parametrize("body", [SPAM, HAM])
@pytest.mark.parametrize(("action", "label"), [("allow", "ham"), ("block", "spam")])
def test_a_rule_sets_the_verdict_and_the_explanation_adds_up(model, action, label, body):
    message = mail(f"Ann <{ANN.upper()}>", body=body)
    assert model.classify(message).label == ("spam" if body == SPAM else "ham")
    assert getattr(model.senders, action)(ANN)
    verdict, explanation = model.classify(message), model.explain(message)
    assert (verdict.label, verdict.rule) == (label, f"{action} {ANN}")
    assert verdict.probability == pytest.approx(float(label == "spam"), abs=1e-6)
    assert verdict.as_dict().items() <= explanation.as_dict().items()
    total = explanation.bias + sum(item.contribution for item in explanation.evidence)
    assert total == pytest.approx(verdict.score)
    assert model.classify_many([message]) == [verdict]
    origin = pickle.loads(pickle.dumps(origin_of(read(message))))
    assert model.judge(tokenise(read(message)), origin) == verdict
    assert model.senders.remove(ANN)
    assert model.classify(message).rule is None


@pytest.mark.parametrize(
    ("sender", "matches"),
    [
        ("bob@work.example", True),
        ("bob@mail.eu.work.example", True),
        ("bob@ｗork.example", False),
        ("bob@wor\u212a.example", False),
        ("bob@network.example", False),
        ("bob@work.example.evil.example", False),
        (f'"{ANN}" <bob@evil.example>', False),
        (f"{ANN} <bob@evil.example>", False),
        (f'"{ANN}"@evil.example', False),
        (f"{ANN}, bob@evil.example", False),
        (f"{ANN}\nFrom: bob@evil.example", False),
    ],
)
def test_a_domain_matches_the_real_sender_only(model, rule, sender, matches):
    model.senders.allow("@work.example")
    assert rule(mail(sender)) == ("allow @work.example" if matches else None)


def test_the_nearest_rule_wins(model, rule):
    model.senders.learn_sent(sent(ANN))
    assert rule(mail(ANN)) == "correspondent"
    steps = [("block", "@example", None), ("allow", "@work.example", None), ("block", ANN, None)]
    for action, pattern, user in [*steps, ("allow", "@example", "Me"), ("block", ANN, "me")]:
        getattr(model.senders, action)(pattern, user)
        assert rule(mail(ANN), "me") == rule(mail(ANN), "ME@home.example") == f"{action} {pattern}"


def test_a_users_rules_are_for_no_one_else(model, rule):
    model.senders.allow(ANN, "me@home.example")
    model.senders.learn_sent(sent("bob@far.example", "Message-ID: <1@home>"), "me@home.example")
    for message in (
        mail(ANN),
        mail("bob@far.example"),
        mail("x@y.example", "References: <1@home>"),
    ):
        assert rule(message, "me@home.example")
        assert {rule(message, user) for user in (None, "you", "me@other.example")} == {None}


@pytest.mark.parametrize("results", [[FAILED], [PASSED, FAILED], [FAILED, PASSED]])
def test_a_dmarc_failure_ends_trust_and_lifts_no_block(model, rule, results):
    model.senders.allow(ANN)
    model.senders.block("@spam.example")
    model.senders.learn_sent(sent("bob@far.example", "Message-ID: <1@home>"))
    for sender, *more in [(ANN,), ("bob@far.example",), ("x@y.example", "In-Reply-To: <1@home>")]:
        assert rule(mail(sender, PASSED, *more))
        assert rule(mail(sender, *results, *more)) is None
    assert rule(mail("x@spam.example", *results, to="x@spam.example")) == "block @spam.example"
    assert rule(mail("stranger@far.example", PASSED)) is None


def test_a_users_own_address_is_never_trusted(model, rule):
    model.senders.allow("@home.example")
    assert rule(mail("you@home.example"), "me") == "allow @home.example"
    assert rule(mail("me@home.example", to="list:;"), "Me@home.example") is None
    assert {rule(mail("me@home.example"), user) for user in (None, "me", "m@home.example")} == {
        None
    }

    model.senders.learn_sent(sent("me@old.example", "Message-ID: <1@home>"), "me")
    model.senders.learn_sent(sent(ANN, "Bcc: me@old.example", sender="me@old.example"), "me")
    for own in ("me@home.example", "me@old.example"):
        assert rule(mail(own, "In-Reply-To: <1@home>", to="list:;"), "me") is None


def test_a_circular_that_its_writer_sends_to_herself_is_trusted(model, rule):
    model.senders.allow(ANN)
    assert rule(mail(ANN, to=ANN), "me@home.example") == f"allow {ANN}"


@pytest.mark.parametrize("form", [bytes, email.message_from_bytes])
def test_sent_mail_makes_its_recipients_and_replies_trusted(model, rule, form):
    copies = ['Cc: "Bob, Jr" <BOB@far.example>,\r\n zoë@bücher.example', "Bcc: cy@far.example"]
    message = sent(ANN, *copies, "Message-ID:\n <Id1@home>", "Auto-Submitted: No")
    assert model.senders.learn_sent(form(message))
    for sender in (ANN, "bob@far.example", "cy@far.example", "zoë@bücher.example"):
        assert rule(mail(sender)) == "correspondent"
    assert rule(mail(ANN, body=HAM)) is None
    thread = " ".join(f"<{number}@far>" for number in range(100))
    for header in ("In-Reply-To: <Id1@home>", f"References: <Id1@home> {thread}"):
        assert rule(mail("dee@far.example", header)) == "reply"
    assert rule(mail("dee@far.example", f"References: {thread}")) is None
    assert model.senders.remove(ANN)
    assert rule(mail(ANN)) is None


def test_the_envelope_outranks_the_headers(model, rule):
    model.senders.learn_sent(sent(ANN), recipients=["<bob@far.example>"])
    assert (rule(mail(ANN)), rule(mail("bob@far.example"))) == (None, "correspondent")


@pytest.mark.parametrize(
    "header",
    [
        "Auto-Submitted: auto-replied (vacation)",
        "Precedence: bulk",
        "X-Autoreply: yes",
        "Return-Path: <>",
        "From: Mail Delivery <MAILER-DAEMON@home.example>",
        "Resent-From: me@home.example",
        "Content-Type: multipart/report; report-type=disposition-notification",
        "Subject: Automatic reply: You have won",
        "Subject: Unsubscribe",
    ],
)
def test_automatic_mail_makes_no_one_trusted(model, rule, header):
    assert not model.senders.learn_sent(sent(ANN, header, "Message-ID: <1@home>"))
    assert rule(mail(ANN, "In-Reply-To: <1@home>")) is None


def test_the_oldest_go_first_and_one_user_crowds_out_no_other(model, rule, monkeypatch):
    monkeypatch.setattr(limits, "REMEMBERED_FROM_SENT", 10)
    model.senders.allow("@kept.example", "me")
    model.senders.learn_sent(sent(ANN, "Date: 1 Jan 1999 10:00 +0000"), "you")
    for day in range(28, 0, -1):
        headers = f"Date: {day} Feb 2025 10:00 +0000", f"Message-ID: <{day}@home>"
        model.senders.learn_sent(sent(f"day{day}@far.example", *headers), "me")
        assert max(model.senders.learned("me")) <= 10
    assert [bool(rule(mail(f"day{day}@far.example"), "me")) for day in (28, 10)] == [True, False]
    assert rule(mail(ANN), "you")
    assert rule(mail("x@kept.example"), "me")


@pytest.mark.parametrize(
    ("typed", "pattern"),
    [
        (" Ann Lee <Ann@Work.Example> ", ANN),
        (f"mailto:{ANN}", ANN),
        ("work.example", "@work.example"),
        ("*@*.work.example", "@work.example"),
        ("@Bücher.example.", "@xn--bcher-kva.example"),
    ],
)
def test_a_pattern_is_taken_as_people_type_it(model, rule, typed, pattern):
    model.senders.block(typed)
    assert [it["pattern"] for it in model.senders.list()] == [pattern]
    assert rule(mail(ANN)) or rule(mail("ann@bücher.example"))


@pytest.mark.parametrize(
    "typed", ["", "ann", "@", "ann@", "a@b@c.de", "a*@b.de", "a@b.de,c.de", "a@b..de", "a\x1b@b.de"]
)
def test_what_is_no_pattern_is_refused(typed):
    with Filter(":memory:") as model, pytest.raises(InputError, match="not one address"):
        model.senders.allow(typed)


@given(st.lists(st.text('a@b.<>(),;:" \\\n\0é=?', max_size=30), min_size=3, max_size=3))
def test_any_headers_can_be_learned_and_judged(values):
    sender, to, other = values
    message = mail(
        sender, *(f"{it}: {other}" for it in ("Date", "Message-ID", "References")), to=to
    )
    with Filter(":memory:") as model:
        model.senders.learn_sent(message)
        assert model.classify(message, user=other).label in ("ham", "unsure")


@pytest.mark.parametrize("form", ["{}, {},", "{}; {}", "{} (Ann, boss), {}", "A [Sales] <{}>, {}"])
def test_an_untidy_list_of_recipients_is_trusted(model, rule, form):
    model.senders.learn_sent(sent(form.format(ANN, "bob@far.example")))
    assert rule(mail(ANN)) == rule(mail("bob@far.example")) == "correspondent"
