import json
import sqlite3
import time

import pytest
from server.helpers import HAM, SPAM, mail
from waiting import eventually

from hamsift import limits
from hamsift.engine.lessons import lesson_id
from hamsift.filter import Filter
from hamsift.server.history import DAY, History, Judged, Taught
from hamsift.verdict import Verdict

TELL_HAM = ("Message-class: ham", "Set: local")


@pytest.fixture
def history(tmp_path):
    return History(tmp_path / "new" / "history.db")


def judged(number, *users, label="ham", score=-5.0, age=0.0, subject="Hello", protocol="milter"):
    return Judged(
        time.time() - age, protocol, users or ("ann@mail.example",), f"s{number}@far.example",
        subject, number.to_bytes(16), Verdict(label, score), [("prize", "body", 1.5)], bytes(4000),
    )  # fmt: skip


def entries(history, count, **only):
    """Waits for that many, and gives the oldest first."""
    eventually(lambda: len(list(history.entries(**only))) == count)
    return list(history.entries(**only))[::-1]


def test_every_protocol_is_recorded_in_a_private_file(serve, history, hamsift):
    server = serve("--history", history.path)
    large = mail("ham", 1, body="minutes notes " * 30_000)
    server.spamd("CHECK", SPAM, "User: Ann")
    server.milter(HAM, "ann@mail.example", "bob@mail.example")
    server.http("/v1/classify", {"text": "lunch tomorrow"})
    server.http("/v1/classify", large)
    found = entries(history, 5)
    assert [(it["protocol"], it["user"], it["sender"]) for it in found[:4]] == [
        ("spamd", "ann", "sender6@spam.example"),
        ("milter", "ann@mail.example", "sender6@ham.example"),
        ("milter", "bob@mail.example", "sender6@ham.example"),
        ("http", "", ""),
    ]
    assert [it["id"] for it in found] == [
        *map(lesson_id, [SPAM, HAM, HAM, "lunch tomorrow", large])
    ]
    assert found[3]["subject"] == "lunch tomorrow" and found[0]["verdict"] == "spam"
    assert history.path.stat().st_mode & 0o777 == 0o600
    listed = hamsift("history", history.path, "--user", "bob", "--since", "1h", "--json").stdout
    assert json.loads(listed) == found[2]


def test_a_lesson_marks_the_teachers_own_copy(serve, history):
    server = serve("--history", history.path, "--allow-teaching")
    server.milter(SPAM, "ann@mail.example", "bob@mail.example")
    server.spamd("TELL", SPAM, "User: ann", *TELL_HAM)
    [corrected] = entries(history, 1, corrected=True)
    assert (corrected["user"], corrected["corrected"]) == ("ann@mail.example", "ham")
    server.spamd("TELL", SPAM, "User: ann", "Remove: local")
    entries(history, 0, corrected=True)


def test_a_lesson_for_the_site_leaves_a_recipients_own_correction(history):
    identity = (1).to_bytes(16)
    history.write([judged(1, "ann@a.example", "bob"), Taught(identity, "spam", "Ann")])
    for label, by in (("ham", "admin"), (None, None)):
        history.write([Taught(identity, label, "admin")])
        marks = [(entry["taught"], entry["taught_by"]) for entry in history.entries()]
        assert marks == [(label, by), ("spam", "Ann")]


def test_an_entry_keeps_what_a_lesson_needs(serve, history, model):
    server = serve("--history", history.path)
    server.milter(SPAM)
    assert server.stop() == 0
    [entry] = history.entries()
    with Filter(model) as taught:
        taught.learn_lessons([history.lesson(entry["number"], False)])
        assert taught.label_of(SPAM) == "ham" and taught.learn(SPAM, "ham") == "already_known"


def test_a_locked_or_ruined_history_costs_no_verdict(serve, history):
    server = serve("--history", history.path, before="limits.HISTORY_QUEUE_BYTES = 10_000")
    with sqlite3.connect(history.path, isolation_level=None) as lock:
        lock.execute("BEGIN IMMEDIATE")
        assert all(b"Spam: True" in server.spamd("CHECK", SPAM) for _ in range(20))
        assert server.log.count("cannot be written fast enough") == 1
    lock.close()
    eventually(lambda: "hamsift_history_waiting 0.0" in server.http("/metrics")[1])
    history.path.write_bytes(b"ruined" * 1000)
    assert b"Spam: True" in server.spamd("CHECK", SPAM)
    eventually(lambda: "cannot use the history" in server.log)
    history.path.unlink()
    server.spamd("CHECK", HAM)
    eventually(lambda: history.path.exists() and history.path.stat().st_size)
    assert entries(history, 1)[0]["verdict"] == "ham"


def test_another_file_is_left_alone(hamsift, model, tmp_path):
    before = model.read_bytes()
    for command in (["history", model], ["serve", "--http=0", "--history", model]):
        refused = hamsift(*command)
        assert refused.returncode == 1 and b"is not a history" in refused.stderr
    assert model.read_bytes() == before
    assert b"No such file" in hamsift("history", tmp_path / "missing").stderr


def test_old_entries_and_those_past_the_size_are_dropped(history, monkeypatch):
    history.write([judged(2, age=29 * DAY), judged(1, age=31 * DAY, subject="Long ago")])
    assert [it["sender"] for it in history.entries()] == ["s2@far.example"]
    assert b"Long ago" not in history.path.read_bytes()
    monkeypatch.setattr(limits, "HISTORY_BYTES", 2_000_000)
    for start in range(3, 1500, 50):
        history.write(map(judged, range(start, start + 50)))
    kept = list(history.entries())
    assert kept[0]["sender"] == "s1502@far.example" and 100 < len(kept) < 500
    assert history.path.stat().st_size < 2_500_000


def test_queries(history, monkeypatch):
    monkeypatch.setattr("hamsift.server.history.READ_AT_ONCE", 1)
    history.write(
        [
            judged(1, age=3 * DAY, subject="GRÜSSE 100%"),
            judged(2, "bob@mail.example", label="spam", score=5.0),
            judged(3, "anna", label="spam", score=12.0, subject="bad \udcff byte"),
            judged(4, label="unsure", score=0.0),
            Taught((2).to_bytes(16), "ham", "bob"),
            Taught((3).to_bytes(16), "spam", ""),
        ]
    )

    def numbers(**only):
        return [it["number"] for it in history.entries(**only)]

    assert numbers(user="ANN") == [4, 1] and numbers(since=DAY, verdict="spam") == [3, 2]
    assert numbers(subject="grüße") == numbers(search="%") == numbers(sender="S1@") == [1]
    assert numbers(limit=2, before=4) == numbers(taught=True) == [3, 2]
    days = history.days()
    assert [day["verdicts"] for day in days] == [1, 3] and numbers(day=days[0]["day"]) == [1]
    summary = history.summary()
    assert (summary["corrected"], summary["false_positives"]) == (1, 1)
    assert summary["teachers"] == [{"by": "bob", "spam": 0, "ham": 1}]
    refused = [(cut["refused"], cut["ham"]) for cut in summary["reject_above"]]
    assert refused == [(2, 1), (2, 1), (1, 0), (1, 0)]


def test_a_users_own_verdict_replaces_the_milters(history):
    history.write([judged(1, "ann@a.example", "bob@a.example"), judged(1, "ann", protocol="spamd")])
    assert [it["user"] for it in history.entries()] == ["ann", "bob@a.example"]


def test_mail_text_does_not_act_on_a_terminal(history, hamsift):
    history.write([judged(1, subject="\x1b[2J\tx"), Taught((1).to_bytes(16), "spam", "\x1b[2J")])
    listed, summed = (
        hamsift("history", history.path, *more).stdout for more in ([], ["--summary"])
    )
    assert b"\x1b" not in listed + summed and listed.count(b"\t") == 8
    assert b'"prize" +1.50' in listed and b"1  spams marked as ham" in summed


def test_the_reasons_are_those_of_the_time_and_a_command_can_correct(serve, history, model):
    server = serve("--history", history.path)
    report = server.spamd("REPORT", SPAM).decode()
    [before] = entries(history, 1)
    assert all(f"{it['text']}\n" in report for it in before["reasons"][:2]) and before["reasons"]
    with Filter(model) as site:
        site.learn(SPAM, "ham", by="admin")
    [after] = entries(history, 1, corrected=True)
    assert (after["reasons"], after["taught_by"]) == (before["reasons"], "admin")


def test_a_large_learn_crowds_no_verdict_out_of_the_history(serve, history, model):
    server = serve("--history", history.path, before="limits.HISTORY_QUEUE_BYTES = 3_000_000")
    server.spamd("CHECK", HAM)
    with Filter(model) as stored:
        stored.learn_many([*((f"note {number}", "ham") for number in range(6000)), (HAM, "ham")])

    def is_marked():
        server.spamd("CHECK", SPAM)
        return list(history.entries(taught=True))

    eventually(is_marked)
    assert "hamsift_history_lost_total 0.0" in server.http("/metrics")[1]
