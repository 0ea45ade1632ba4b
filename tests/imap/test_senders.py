"""Who taught a lesson, and whose mail is never moved."""

import pytest
from imap.mail import LESSONS, ham, spam

from hamsift.filter import Filter
from hamsift.imap.account import Account


def letter(to, more=""):
    head = f"From: user@example.org\r\nTo: {to}\r\nMessage-ID: <mine@example.org>\r\n{more}"
    return f"{head}Subject: hello\r\n\r\nA long letter\r\n".encode()


def spam_from(sender, subject):
    return spam(subject).replace(b"claims@lottery.example", sender.encode())


def test_lessons_name_the_account_and_can_be_undone_by_that_name(account):
    account.teach(ham("another's"), "ham")
    account.user.move("old ham 0", "INBOX", "Junk")
    account.run()
    name = str(Account.parse(account.url))
    with Filter(account.model) as model:
        assert len(list(model.list_lessons(by=name))) == 2 * LESSONS
        model.undo(name)
    assert account.lessons() == (0, 1)


@pytest.mark.parametrize("sent", ["Outgoing", "Gesendete Elemente", "Sent/2020"])
def test_mail_from_people_whom_the_user_has_written_to_stays(new_account, sent):
    account = new_account("Junk", sent, "Trash/Sent")
    account.fill()
    account.user.receive(letter("ann@friends.example"), sent)
    account.user.receive(letter("bob@away.example", "Auto-Submitted: auto-replied\r\n"), sent)
    account.user.receive(letter("eve@deleted.example"), "Trash/Sent")
    commands = account.user.record_commands()
    account.run()
    assert commands().count("BODY.PEEK[HEADER]") == 1

    account.user.receive(letter("cat@just.now.example"), sent)
    for sender in ("ann@friends", "bob@away", "cat@just.now", "eve@deleted"):
        account.user.receive(spam_from(f"{sender}.example", sender[:3]))
    account.user.receive(b"In-Reply-To: <mine@example.org>\r\n" + spam("reply"))
    account.run()
    assert account.user.subjects()[LESSONS:] == ["ann", "cat", "reply"]
    assert account.lessons() == (LESSONS, LESSONS)


def test_a_deleted_model_learns_from_sent_again(account):
    account.user.app.create_folder("Sent")
    account.user.receive(letter("ann@friends.example"), "Sent")
    account.run()
    account.model.unlink()
    account.user.receive(spam_from("ann@friends.example", "ann"))
    assert "would move" not in account.run("--dry-run")
    account.run()
    assert account.places("ann") == ["INBOX"]


def test_the_sites_and_the_users_sender_rules_apply_but_a_rescue_is_final(account):
    with Filter(account.model) as model:
        model.senders.allow("@everyone.example")
        model.senders.allow("@mine.example", account.user.name)
        model.senders.allow("@theirs.example", "another@example.org")
        model.senders.block("colleague@example.org", account.user.name)
    for domain in ("everyone", "mine", "theirs"):
        account.user.receive(spam_from(f"desk@{domain}.example", domain))
    account.user.receive(ham("blocked"))
    assert "block list" in account.run("--dry-run")
    account.run()
    assert account.user.subjects("Junk")[LESSONS:] == ["theirs", "blocked"]
    account.user.move("blocked", "Junk", "INBOX")
    account.run()
    assert account.places("blocked") == ["INBOX"]
