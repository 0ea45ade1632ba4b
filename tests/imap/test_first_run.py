"""The first run, and which folders count as what."""

import pytest
from imap.dovecot import Dovecot
from imap.mail import LESSONS, ham, spam

from hamsift.imap.folders import sort_folders

SEEN = [b"\\Seen"]


def test_learns_junk_and_read_or_filed_mail_and_moves_nothing(new_account):
    account = new_account("Junk", "Reçus/日本語 & more")
    account.fill()
    account.user.receive(ham("filed"), "Reçus/日本語 & more")
    account.user.receive(spam("already there"))
    before = account.user.flags(), account.user.flags("Junk")

    assert account.run().startswith(f"learned {LESSONS} spam and {LESSONS + 1} ham")
    assert account.run() == ""

    assert account.lessons() == (LESSONS, LESSONS + 1)
    assert account.label(ham("filed")) == "ham"
    assert account.label(spam("already there")) is None
    assert (account.user.flags(), account.user.flags("Junk")) == before


def test_never_learns_from_trash_drafts_sent_or_all_mail(new_account):
    flagged = ["Rubbish", "Outgoing", "Unfinished", "Everything", "Starred"]
    named = ["Trash", "Sent Items", "Drafts", "[Gmail]/All Mail", "Entwürfe", "Old/Sent"]
    nested = ["Rubbish/2020", "Junk/Not spam", "Old/Spam"]
    account = new_account("Junk", *flagged, *named, *nested)
    for folder in flagged + named + nested:
        account.user.receive(ham(folder), folder, SEEN, days_ago=30)
    account.user.receive(ham("deleted"), flags=[*SEEN, b"\\Deleted"])
    account.user.receive(ham("draft"), flags=[*SEEN, b"\\Draft"])

    assert "to filter well" in account.run()
    assert account.lessons() == (0, 0)


def test_never_learns_from_shared_folders(dovecot, new_account):
    shared = "namespace {\ntype = public\nprefix = Public/\nseparator = /\n"
    with Dovecot(dovecot, extra=shared + "location = maildir:%h-public\n}") as server:
        account = new_account("Junk", "Public/Team", on=server)
        account.user.receive(ham("theirs"), "Public/Team", SEEN)
        account.run()
        assert account.lessons() == (0, 0)


@pytest.mark.parametrize(
    ("kind", "junk", "options"),
    [
        ("full", "Нежелательное", []),
        ("bare", "Courrier indésirable", []),
        ("bare", "INBOX/spam", []),
        ("bare", "Mülleimer", ["--junk", "mülleimer"]),
    ],
)
def test_finds_junk_by_flag_name_or_option(new_account, kind, junk, options):
    account = new_account(junk, on=kind)
    account.fill(junk)
    account.run(*options)
    account.user.receive(spam("new"))
    account.run(*options)
    assert account.places("new", [junk]) == [junk]
    assert account.lessons() == (LESSONS, LESSONS)


def test_a_flag_outranks_a_name():
    listing = [((), b"/", "Junk"), ((b"\\JUNK",), b"/", "Unwanted"), ((), None, "Work")]
    folders = sort_folders(listing, None)
    assert (folders.junk, folders.filed) == (["Unwanted", "Junk"], ["Work"])


def test_a_former_junk_folder_does_not_become_ham(new_account):
    account = new_account("Junk", "Nasty")
    account.fill("Nasty")
    account.run("--junk", "Nasty")
    account.run()
    assert account.lessons() == (LESSONS, LESSONS)


def test_mail_both_in_junk_and_read_is_spam_even_when_junk_is_emptied(new_account):
    account = new_account("Junk")
    account.user.receive(spam("both"), "Junk")
    account.user.receive(spam("both"), flags=SEEN, days_ago=30)
    account.run()
    account.user.delete("both", "Junk")
    account.run()
    assert account.lessons() == (1, 0)


def test_keeps_lessons_taught_in_other_ways(new_account):
    account = new_account("Junk")
    account.user.receive(ham("misfiled"), "Junk")
    account.user.receive(spam("opened"), flags=SEEN)
    account.teach(ham("misfiled"), "ham")
    account.teach(spam("opened"), "spam")
    account.run()
    assert (account.label(ham("misfiled")), account.label(spam("opened"))) == ("ham", "spam")


def test_a_deleted_model_is_taught_again_but_not_its_own_moves(account):
    account.user.receive(spam("new"))
    account.run()
    account.model.unlink()
    account.run()
    assert account.lessons() == (LESSONS, LESSONS)


def test_a_model_in_memory_filters_from_its_second_run(account):
    account.model = ":memory:"
    account.run()
    account.user.receive(spam("new"))
    account.run()
    assert account.places("new") == ["Junk"]
