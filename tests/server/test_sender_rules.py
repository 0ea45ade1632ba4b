"""Sender rules in every protocol, and the correspondents that the milter learns."""

import sqlite3

from server.helpers import HAM, MILTER_HELLO, SPAM, frames, inserted, mail, milter_mail
from waiting import eventually

from hamsift.filter import Filter
from hamsift.server.history import History

SPAMMER = "sender6@spam.example"
ANN, BOB = "ann@mail.example", "bob@mail.example"


def status(server, raw, *recipients):
    return inserted(server.milter(raw, *recipients))["X-Spam-Status"]


def submit(server, login, to, extra=""):
    sent = f"From: {ANN}\r\nMessage-ID: <1@mail.example>\r\n{extra}Subject: Hi\r\n\r\nHi".encode()
    data = milter_mail(sent, f"{{auth_authen}}\0{login}\0".encode(), [to])
    assert frames(server.exchange("milter", MILTER_HELLO + data))[2:] == [(b"a", b"")]


def test_every_protocol_applies_a_users_rule_and_names_it(serve, model, tmp_path):
    with Filter(model) as site:
        site.senders.allow(SPAMMER, "ann")
    server = serve("--history", tmp_path / "history.db")
    large = SPAM + b"prize " * 100_000
    for raw in (SPAM, large):
        assert status(server, raw, "Ann+x@mail.example").endswith("rule=allow")
        assert b"rule=allow" in server.spamd("PROCESS", raw, "User: ann")
        for route in ("classify", "explain"):
            assert server.http(f"/v1/{route}?user=ann", raw)[1]["rule"] == f"allow {SPAMMER}"
    assert b"allow list" in server.spamd("REPORT", SPAM, "User: ann")
    assert status(server, SPAM, BOB).startswith("Yes")
    [entry] = eventually(
        lambda: list(History(tmp_path / "history.db").entries(user="ann", limit=1))
    )
    assert entry["rule"] == f"allow {SPAMMER}" and "allow list" in entry["reasons"][0]["text"]


def test_a_detail_in_a_users_address_changes_nothing(serve, model):
    with Filter(model) as site:
        site.senders.allow("@spam.example", "ann")
        site.senders.allow("@spam.example", SPAMMER)
        assert site.classify(SPAM, "Ann+news@mail.example").label == "ham"
        assert site.classify(SPAM, SPAMMER.replace("@", "+news@")).rule is None  # their own
    assert b"rule=allow" in serve().spamd("PROCESS", SPAM, "User: ann+news@mail.example")


def test_no_recipient_loses_a_mail_to_anothers_rules(serve, model):
    with Filter(model) as site:
        site.senders.allow(SPAMMER, "ann")
        site.senders.block("@ham.example", "ann")
    server = serve("--reject-above", "0.9")
    assert server.milter(HAM, ANN)[0][0] == server.milter(SPAM, BOB)[0][0] == b"y"
    assert all(status(server, raw, BOB, ANN).startswith("No") for raw in (HAM, SPAM))


def test_the_milter_trusts_whom_a_user_has_written_to(serve):
    server = serve()
    submit(server, "ann", SPAMMER, "Auto-Submitted: auto-replied\r\n")
    assert status(server, SPAM, ANN).startswith("Yes")
    submit(server, "ann", SPAMMER)
    assert status(server, SPAM, ANN).endswith("rule=correspondent")
    answer = mail("spam", 1, extra="In-Reply-To: <1@mail.example>\r\n")
    assert status(server, answer, ANN).endswith("rule=reply")
    forged = mail("spam", 1000, extra="Authentication-Results: mx; dmarc=fail\r\n")
    assert status(server, forged, ANN)[:3] == status(server, SPAM, BOB)[:3] == "Yes"


def test_the_envelope_sender_gains_correspondents_only_where_it_is_checked(serve):
    colleague = "sender@mail.example"  # whom `submit` names in the envelope
    submit(server := serve(), "ann", SPAMMER)
    nameless = milter_mail(HAM, b"{auth_type}\0PLAIN\0", [SPAMMER])
    assert frames(server.exchange("milter", MILTER_HELLO + nameless))[2:] == [(b"a", b"")]
    assert status(server, SPAM, colleague).startswith("Yes")
    submit(server := serve("--trust-envelope-sender"), "ann", SPAMMER)
    assert status(server, SPAM, colleague).endswith("rule=correspondent")


def test_a_locked_model_does_not_hold_up_a_submission(serve, model):
    server = serve()
    lock = sqlite3.connect(model, isolation_level=None)
    lock.execute("BEGIN IMMEDIATE")
    submit(server, "ann", SPAMMER)
    lock.close()
    eventually(lambda: status(server, SPAM, ANN).startswith("No"))
