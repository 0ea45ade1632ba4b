"""The state that hamsift 0.1.0 wrote keeps working, also for mail whose identity has changed."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from imap.mail import LESSONS, ham, spam

from hamsift.filter import Filter
from hamsift.message import identities

# A dump of the file that 0.1.0 kept as it filtered the account of `live_with_0_1_0`.
STATE = Path(__file__).parents[1] / "fixtures/imap-state-format-1.sql"
RESCUED, CAUGHT = "[EXT] rescued", "[EXT] caught"
SEEN = b"\\Seen"


def live_with_0_1_0(account, run):
    """`run(*subjects)` stands for a run of 0.1.0 that moves those messages to Junk."""
    user = account.user
    for number in range(LESSONS):
        user.receive(spam(f"old spam {number}"), "Junk")
        user.receive(ham(f"old ham {number}"), flags=[SEEN])
    run()
    for subject in (RESCUED, CAUGHT):
        user.receive(spam(subject))
    run(RESCUED, CAUGHT)
    user.flag(RESCUED, "Junk", b"$Junk")
    user.move(RESCUED, "Junk", "INBOX")
    user.receive(spam("marked"), flags=[SEEN, b"$Junk"], days_ago=8)
    user.receive(ham("reported"), flags=[b"$NotJunk"])
    run()
    user.move("reported", "INBOX", "Junk")
    run()


@pytest.fixture
def upgraded(new_account, private_home):
    account = new_account("Junk", "Trash", "Archive")
    account.run()
    [path] = private_home.rglob("imap/*.db")
    path.unlink()

    def run(*subjects):
        for subject in subjects:
            account.user.move(subject, "INBOX", "Junk")

    live_with_0_1_0(account, run)
    with closing(sqlite3.connect(path)) as state, state:
        state.executescript(STATE.read_text())
        state.execute("UPDATE account SET first_run_ended = ?", (time.time(),))
        state.execute("UPDATE messages SET received = ?", (time.time(),))
        for folder in ("INBOX", "Junk", "Archive"):
            validity = account.user.app.select_folder(folder, readonly=True)[b"UIDVALIDITY"]
            state.execute("UPDATE folders SET validity = ? WHERE folder = ?", (validity, folder))
    return account


def test_the_lessons_stand_and_only_a_fresh_mark_changes_one(upgraded):
    assert upgraded.run("--dry-run").startswith("would learn")
    upgraded.run()
    assert upgraded.run() == ""
    mails = [spam(RESCUED), spam(CAUGHT), ham("reported"), spam("marked")]
    assert [upgraded.label(mail) for mail in mails] == ["ham", None, "spam", "spam"]
    assert upgraded.lessons() == (LESSONS + 2, LESSONS + 1)


@pytest.mark.parametrize("event", ["a stay in Trash", "new UIDs"])
def test_a_rescued_mail_is_never_moved_again(upgraded, event):
    assert len(identities(spam(RESCUED))) > 1
    user = upgraded.user
    upgraded.run()
    with Filter(upgraded.model) as model:
        assert model.forget(spam(RESCUED))  # Now only the state can save it.
        model.senders.block("@lottery.example")
    user.unflag(RESCUED, "INBOX", b"$Junk")
    if event == "new UIDs":
        user.renumber("INBOX")
        user.renumber("Junk")
    else:
        user.move(RESCUED, "INBOX", "Trash")
        upgraded.run()
        user.move(RESCUED, "Trash", "INBOX")
    assert (upgraded.run(), upgraded.places(RESCUED)) == ("", ["INBOX"])


def test_a_mail_that_0_1_0_moved_can_be_rescued(upgraded):
    upgraded.user.move(CAUGHT, "Junk", "INBOX")
    upgraded.run()
    assert (upgraded.places(CAUGHT), upgraded.label(spam(CAUGHT))) == (["INBOX"], "ham")
