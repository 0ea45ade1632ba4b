"""A large account is learned newest first, within a daily limit, while new mail is filtered."""

import time

import pytest
from imap.mail import ham, spam
from imap.proxy import Provider

from hamsift.imap import budget, daemon, reader, rules

DAYS = 40  # of mail: a spam and a good one from each
SIZE = 1000  # of each, in bytes
LATER = -0.001  # days ago


def sized(raw):
    return raw + b" " * (SIZE - len(raw) - 2) + b"\r\n"


@pytest.fixture
def large(new_account, monkeypatch):
    """An account whose UIDs say nothing of age. Its --download-limit counts messages."""
    monkeypatch.setattr(budget, "MEGABYTE", SIZE)
    account = new_account("Junk", "Archive", on="no TLS")
    for day in range(DAYS):
        account.user.plant(sized(spam(f"spam {day}")), "Junk", days_ago=day)
        account.user.plant(sized(ham(f"ham {day}")), ("INBOX", "Archive")[day % 2], True, day)
    account.provider = account.behind(Provider())
    return account


@pytest.fixture
def next_day(monkeypatch):
    def advance(now=time.time):
        days.append(rules.DAY + 2 * 60 * 60)
        monkeypatch.setattr(time, "time", lambda: now() + sum(days))

    days = []
    return advance


def test_the_newest_mail_is_learned_first_and_the_rest_on_later_days(large, next_day):
    limit = ("--download-limit", "60")
    assert "50 more messages wait for a later day" in large.run(*limit)
    assert large.run(*limit) == ""
    assert large.provider.downloaded == 30 * SIZE
    labels = [large.label(sized(ham(f"ham {day}"))) for day in range(DAYS)]
    assert labels == ["ham"] * 15 + [None] * 25

    large.user.receive(spam("new"))
    assert "moved to Junk: 'new'" in large.run(*limit)
    large.user.move("spam 0", "Junk", "Archive")
    large.run(*limit)
    assert large.lessons() == (14, 16)

    next_day()
    assert "20 more messages wait" in large.run(*limit)
    next_day()
    assert large.run(*limit) == "learned 10 spam and 10 ham\n"
    assert large.lessons() == (DAYS - 1, DAYS + 1)


def test_filtering_starts_before_the_older_mail_is_read(large, monkeypatch):
    monkeypatch.setattr(reader, "ENOUGH_LESSONS", 15)
    monkeypatch.setattr(reader, "ROUND_MESSAGES", 5)
    lessons_at_the_move = []

    def deliver(command):
        if b"PEEK" in command and large.provider.downloaded == 5 * SIZE:
            large.user.receive(spam("new"))
        if b"MOVE" in command:
            lessons_at_the_move.append(large.lessons())

    monkeypatch.setattr(large.provider, "answer", deliver)
    assert f"learned {DAYS} spam and {DAYS} ham" in large.run()
    assert lessons_at_the_move == [(20, 20)]


def test_a_first_run_that_is_cut_off_again_and_again_gets_there(large, monkeypatch):
    monkeypatch.setattr("hamsift.imap.mailbox.BATCH_BYTES", 10 * SIZE)
    monkeypatch.setattr(daemon, "sleep", lambda seconds: None)

    def throttle(command):
        if b"PEEK" in command and large.provider.downloaded >= large.provider.logins() * 20 * SIZE:
            return b"BAD Request is throttled. Suggested Backoff Time: 1 milliseconds"
        return None

    monkeypatch.setattr(large.provider, "answer", throttle)
    assert large.attempt()[1].startswith(f"learned {DAYS} spam and {DAYS} ham")
    assert (large.provider.logins(), large.provider.downloaded) == (4, 2 * DAYS * SIZE)


def test_spam_that_comes_while_a_first_run_is_held_up_is_moved_but_no_rescue(large, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(daemon, "sleep", lambda seconds: None)
        patch.setattr(large.provider, "answer", lambda command: b"PEEK" in command and b"BAD Busy")
        assert large.attempt()[0] == 1
    large.user.move("spam 0", "Junk", "INBOX")
    large.user.receive(spam("new"), days_ago=LATER)
    large.run()
    assert (large.places("spam 0"), large.places("new")) == (["INBOX"], ["Junk"])


def test_mail_rescued_before_it_was_read_is_not_moved_back(large):
    for number in range(DAYS):
        large.user.plant(sized(spam(f"today {number}")), "Junk", days_ago=0.5)
    limit = ("--download-limit", "60")
    large.run(*limit)
    assert large.label(sized(spam("today 0"))) is None
    large.user.move("today 0", "Junk", "INBOX")
    large.user.receive(spam("new"))
    large.run(*limit)
    assert (large.places("today 0"), large.places("new")) == (["INBOX"], ["Junk"])


def test_a_rescue_that_is_read_a_day_late_is_still_a_rescue(large, next_day):
    large.run()
    large.user.receive(sized(spam("spam 1")), days_ago=LATER)
    large.user.delete("spam 1", "Junk")
    assert large.run("--download-limit", "80").startswith("1 more messages wait")
    next_day()
    large.run()
    assert (large.places("spam 1"), large.label(sized(spam("spam 1")))) == (["INBOX"], "ham")


@pytest.mark.parametrize("event", ["renumbered", "model deleted"])
def test_reading_an_account_again_keeps_to_the_limit_too(large, next_day, event):
    large.run()
    if event == "renumbered":
        for folder in ("INBOX", "Junk", "Archive"):
            large.user.renumber(folder)
    else:
        large.model.unlink()
    for _ in range(3):
        next_day()
        large.provider.downloaded = 0
        large.run("--download-limit", "60")
        assert large.provider.downloaded <= 60 * SIZE
    assert large.lessons() == (DAYS, DAYS)
    assert (large.run(), len(large.user.subjects("Junk"))) == ("", DAYS)


def test_a_dry_run_takes_a_small_share(large):
    assert "70 more messages were not read" in large.run("--dry-run", "--download-limit", "80")
    assert large.provider.downloaded == 10 * SIZE
