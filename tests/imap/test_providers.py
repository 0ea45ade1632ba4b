"""Replies that hosted providers are reported to give, injected in front of a real Dovecot."""

import re

import pytest
from imap.mail import LESSONS, ham, spam
from imap.proxy import Provider

from hamsift.cli import main
from hamsift.imap import daemon

BANDWIDTH = b"NO [ALERT] Account exceeded command or bandwidth limits. (Failure)"
CONNECTIONS = b"NO [ALERT] Too many simultaneous connections. (Failure)"
OVER_QUOTA = b"NO [OVERQUOTA] Account exceeded command or bandwidth limits."
BACK_OFF = b"BAD Request is throttled. Suggested Backoff Time: 89500 milliseconds"


class Refusing(Provider):
    """Gives `reply` to the next `times` commands that match."""

    def __init__(self, pattern, reply):
        super().__init__()
        self.pattern, self.reply, self.times = pattern, reply, 0

    def answer(self, command):
        if self.times and re.search(self.pattern, command):
            self.times -= 1
            return self.reply
        return None


@pytest.fixture
def hosted(new_account):
    """`hosted(provider)` is a filled account behind that provider. hamsift has not seen it."""

    def make(provider, *folders):
        account = new_account("Junk", "Archive", *folders, on="no TLS")
        account.fill()
        account.behind(provider)
        return account

    return make


@pytest.fixture
def pauses(monkeypatch):
    """The daemon's pauses, which take no time. It stops once it has nothing to do."""

    def stop(*arguments):
        raise KeyboardInterrupt

    seconds = []
    monkeypatch.setattr(daemon, "sleep", seconds.append)
    monkeypatch.setattr(daemon.Mailbox, "wait", stop)
    return seconds


@pytest.mark.parametrize("reply", [BANDWIDTH, CONNECTIONS])
def test_gmails_throttling_is_no_wrong_password(hosted, pauses, reply):
    account = hosted(gmail := Refusing(rb"^AUTHENTICATE", reply))
    account.run()
    account.user.receive(spam("new"))
    gmail.times = 12
    status, _, errors = account.attempt()
    assert (status, pauses) == (1, [])
    assert "limiting this account" in errors and "password" not in errors

    assert main(account.arguments()) == 130
    assert pauses == [5, 10, 20, 40, 80, 160, 320, 640, 1280, 1800, 1800]
    assert account.places("new") == ["Junk"]


@pytest.mark.parametrize(
    ("command", "reply", "expected"),
    [
        (rb"PEEK", BACK_OFF, [90, 90, 90, 90, 90, 160]),
        (rb"INTERNALDATE", BACK_OFF, [90, 90, 90, 90, 90, 160]),
        (rb"SEARCH", BACK_OFF, [90, 90, 90, 90, 90, 160]),
        (rb'EXAMINE "Archive"', BACK_OFF, [90, 90, 90, 90, 90, 160]),
        (rb"PEEK", OVER_QUOTA, [5, 10, 20, 40, 80, 160]),
        (rb"PEEK", b"BAD Slow down", [1, 2, 4, 8, 16, 32]),
    ],
)
def test_a_throttled_command_waits_and_loses_no_mail(hosted, pauses, command, reply, expected):
    account = hosted(provider := Refusing(command, reply))
    account.user.receive(ham("filed"), "Archive")
    provider.times = len(expected)
    assert main(account.arguments()) == 130
    assert (pauses, provider.logins()) == (expected, len(expected) + 1)
    assert account.lessons() == (LESSONS, LESSONS + 1)


def test_exchanges_calendars_and_contacts_are_no_lessons(hosted):
    note = (
        b"MIME-Version: 1.0\r\nFrom: Microsoft Exchange Server 2010\r\nTo: user@example.org\r\n"
        b"Subject: Retrieval using the IMAP4 protocol failed for the following message:\r\n 7\r\n"
        b"\r\nThe server couldn't retrieve the following message:\r\n"
    )
    named = ["Kalender", "Kalender/Geburtstage", "Tâches", "Контакты", "予定表"]
    account = hosted(Provider(), *named, "Féilire")
    for folder in named:
        account.user.receive(ham(folder), folder)
    account.user.receive(note, "Féilire")
    account.run()
    assert account.lessons() == (LESSONS, LESSONS)

    account.user.receive(b"Received: from a spammer\r\n" + note, "Junk")
    assert account.run() == "learned 1 spam and 0 ham\n"


class NetEase(Provider):
    def answer(self, command):
        introduced = any(earlier.startswith(b'ID ("name" ') for earlier in self.commands)
        if command.startswith((b"SELECT", b"EXAMINE")) and not introduced:
            return b"NO EXAMINE Unsafe Login. Please contact kefu@188.com for help"
        return None


def test_netease_is_told_the_programs_name(hosted):
    assert hosted(NetEase()).run().startswith(f"learned {LESSONS} spam and {LESSONS} ham")


@pytest.mark.parametrize("reply", [b"BAD Unknown command", b"OK Nothing to say"])
def test_a_server_that_offers_id_need_not_answer_it(hosted, reply):
    account = hosted(provider := Refusing(rb"^ID ", reply))
    provider.times = 1
    assert account.run().startswith("learned") and not provider.times


def test_a_server_need_not_search_for_keywords(hosted):
    account = hosted(provider := Refusing(rb"KEYWORD", b"BAD Unknown search key"))
    account.user.flag("old ham 0", "INBOX", b"$Junk")
    provider.times = 1
    assert account.run().startswith(f"learned {LESSONS + 1} spam") and not provider.times


class Yahoo(Provider):
    """Handles only the highest UIDs that a command covers, as in RFC 9738."""

    LIMIT = 4
    capabilities = b" MESSAGELIMIT=%d" % LIMIT

    def __init__(self, user):
        super().__init__()
        self._user = user

    def rewrite(self, command):
        if opened := re.match(rb'(?:SELECT|EXAMINE) "(.*)"', command):
            self._folder = opened[1].decode()
        elif command.startswith(b"UID SEARCH"):
            self._user.app.select_folder(self._folder, readonly=True)
            covered = re.search(rb"SEARCH (UID \S+)", command)
            uids = self._user.app.search(covered[1] if covered else "ALL")
            return command + b" UID %d:*" % min(uids[-self.LIMIT :], default=1)
        elif listed := re.match(rb"(UID \w+ )([\d,]+)(.*)", command):
            uids = sorted(listed[2].split(b","), key=int)
            return listed[1] + b",".join(uids[-self.LIMIT :]) + listed[3]
        return command


def test_no_mail_is_missed_under_messagelimit(new_account):
    account = new_account("Junk", "Archive", on="no TLS")
    account.fill()
    account.behind(Yahoo(account.user))
    account.run()
    assert account.lessons() == (LESSONS, LESSONS)

    for number in range(10):
        account.user.receive(spam(f"new {number}"))
    assert account.run().count("moved to Junk") == 10
    assert len(account.user.subjects()) == LESSONS
    account.user.flag("old ham 0", "INBOX", b"$Junk")
    assert account.run() == "learned 1 spam and 0 ham\n"


@pytest.mark.parametrize("name", ["Old[2019", "Old]2019", "NIL", "007", "a[b c", 'a"b', "R&D"])
def test_an_odd_folder_name_is_read_like_any_other(new_account, name):
    account = new_account("Junk", name)
    account.user.receive(ham("filed"), name)
    account.run()
    assert account.lessons() == (0, 1)


class Garbling(Provider):
    def edit(self, line):
        return line.replace(b"Garbled", b"&\xff[").replace(b"garbled", b"a[b")


def test_a_name_or_keyword_that_cannot_be_read_holds_up_nothing_else(hosted, pauses):
    account = hosted(Garbling(), "Garbled")
    account.user.receive(ham("tagged"), flags=[b"garbled"])
    assert account.attempt()[0] == 0
    assert account.lessons() == (LESSONS, LESSONS)
