"""$Junk and $NotJunk teach as moves do."""

import pytest
from imap.mail import LESSONS, ham, spam

from hamsift.cli import main
from hamsift.imap import daemon

SEEN, JUNK, NOT_JUNK = b"\\Seen", b"$Junk", b"$NotJunk"


def test_marks_that_are_there_at_the_first_run(new_account):
    account = new_account("Junk", "Archive")
    cases = {
        "marked": ("INBOX", [SEEN, JUNK], "spam"),
        "marked by an older app": ("INBOX", [b"JUNK"], "spam"),
        "marked and filed": ("Archive", [JUNK], "spam"),
        "marked both ways": ("INBOX", [SEEN, JUNK, b"NonJunk"], "ham"),
        "passed by the app's own filter": ("INBOX", [NOT_JUNK], None),
        "disputed": ("Junk", [NOT_JUNK], None),
        "in Junk both ways": ("Junk", [JUNK, NOT_JUNK], "spam"),
    }
    for subject, (folder, flags, _) in cases.items():
        account.user.receive(ham(subject), folder, flags)
    account.run()
    assert account.run() == ""
    assert [account.label(ham(subject)) for subject in cases] == [c[2] for c in cases.values()]


@pytest.mark.parametrize("junk", [JUNK, b"Junk"])
def test_marking_and_unmarking_outside_junk(account, junk):
    user = account.user
    user.flag("old ham 0", "INBOX", junk)
    assert account.run() == "learned 1 spam and 0 ham\n"
    user.move("old ham 0", "INBOX", "Archive")
    assert account.run() == ""
    for change, mark, label in [
        (user.unflag, junk, "ham"),
        (user.flag, junk, "spam"),
        (user.flag, NOT_JUNK, "ham"),
    ]:
        change("old ham 0", "Archive", mark)
        account.run()
        assert account.label(ham("old ham 0")) == label


def test_marking_and_unmarking_in_junk(caught):
    caught.user.flag("caught", "Junk", JUNK)
    assert caught.run() == ""  # Apps mark what they find there, and the move was hamsift's.
    caught.user.unflag("caught", "Junk", JUNK)
    caught.user.flag("caught", "Junk", NOT_JUNK)
    assert caught.run() == "learned 0 spam and 1 ham\n"
    caught.user.unflag("caught", "Junk", NOT_JUNK)
    assert caught.run() == "learned 1 spam and 0 ham\n"


def test_a_move_outranks_the_mark_that_comes_along(caught):
    user = caught.user
    user.flag("caught", "Junk", JUNK)
    user.flag("old ham 0", "INBOX", NOT_JUNK)
    user.move("caught", "Junk", "INBOX")
    user.move("old ham 0", "INBOX", "Junk")
    caught.run()
    user.move("caught", "INBOX", "Archive")
    user.renumber("Junk")
    assert (caught.run(), caught.run()) == ("", "")
    assert (caught.label(spam("caught")), caught.label(ham("old ham 0"))) == ("ham", "spam")


def test_new_mail_with_a_mark_stays_where_it_is(account):
    account.user.receive(spam("not junk"), flags=[NOT_JUNK])
    account.user.receive(spam("junk"), flags=[JUNK])
    assert account.run() == "learned 1 spam and 0 ham\n"
    assert account.user.subjects()[LESSONS:] == ["not junk", "junk"]


def test_only_a_new_mark_overrules_the_command_line(account):
    account.teach(spam("came marked"), "ham")
    account.teach(spam("marked later"), "ham")
    account.user.receive(spam("came marked"), flags=[JUNK])
    account.user.receive(spam("marked later"))
    account.run()
    account.user.flag("marked later", "INBOX", JUNK)
    account.run()
    assert [account.label(spam(s)) for s in ("came marked", "marked later")] == ["ham", "spam"]


def test_the_daemon_sees_a_mark_at_its_next_look(account, monkeypatch):
    labels = []

    def wait(mailbox, seconds):
        labels.append(account.label(ham("old ham 0")))
        if len(labels) == 2:
            raise KeyboardInterrupt
        account.user.flag("old ham 0", "INBOX", JUNK)

    monkeypatch.setattr(daemon.Mailbox, "wait", wait)
    main(account.arguments())
    assert labels == ["ham", "spam"]
