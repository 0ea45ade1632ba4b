"""Which mail is moved, and what the user's own moves teach."""

import re
import stat
from collections import Counter

import pytest
from imap.mail import LESSONS, ham, spam

from hamsift import limits
from hamsift.filter import Filter
from hamsift.imap import mailbox, rules

SEEN, DELETED = b"\\Seen", b"\\Deleted"
UNCHANGED = (LESSONS, LESSONS)
LATER = -0.001  # days ago: the server's dates have only whole seconds


@pytest.mark.parametrize("kind", ["full", "no MOVE", "bare"])
def test_moves_new_spam_and_touches_nothing_else(trained_account, kind):
    account = trained_account(on=kind)
    account.user.flag("old ham 0", "INBOX", DELETED)
    account.user.receive(spam("new spam"))
    account.user.receive(ham("new ham"))
    inbox = account.user.flags()
    commands = account.user.record_commands()

    assert account.run().startswith("moved to Junk: 'new spam'")
    assert account.run() == ""

    sent = commands()
    assert ("UID MOVE" in sent) == (kind == "full")
    assert not re.search(r"(?<!UID )EXPUNGE|CLOSE|Seen|BODY\[", sent)
    if kind == "bare":
        inbox["new spam"] = {DELETED}
    else:
        del inbox["new spam"]
    assert account.user.flags() == inbox
    assert account.places("new spam", ["Junk"]) == ["Junk"]
    assert account.user.flags("Junk")["new spam"] == set()
    assert account.lessons() == UNCHANGED


def test_unsure_mail_stays(account):
    stranger = b"Subject: hm\r\n\r\nzebra\r\n"
    with Filter(account.model) as model:
        assert model.classify(stranger).label == "unsure"
    account.user.receive(stranger)
    account.run()
    assert account.places("hm") == ["INBOX"]


def test_spam_that_the_user_has_dealt_with_stays(account):
    account.teach(spam("taught"), "ham")
    account.user.receive(spam("taught"))
    account.user.receive(spam("answered"), flags=[b"\\Answered"])
    account.user.receive(spam("starred"), flags=[b"\\Flagged"])
    account.user.receive(spam("restored"), days_ago=3)
    account.user.receive(spam("filed"), "Archive")
    assert account.run() == ""
    assert len(account.user.subjects("Junk")) == LESSONS


def test_a_run_with_nothing_new_fetches_nothing(caught):
    commands = caught.user.record_commands()
    assert caught.run() == ""
    assert "EXAMINE" in commands()
    assert "FETCH" not in commands()


def test_fetches_in_batches(account, monkeypatch):
    monkeypatch.setattr(mailbox, "BATCH_BYTES", 10 * len(ham("filed 00")))
    for number in range(30):
        account.user.receive(ham(f"filed {number}"), "Archive", [SEEN], days_ago=8)
    commands = account.user.record_commands()
    account.run()
    assert commands().count("BODY.PEEK[]") in (3, 4)
    assert account.lessons() == (LESSONS, LESSONS + 30)


def test_a_move_into_junk_teaches_spam(account):
    account.user.move("old ham 0", "INBOX", "Junk")
    account.user.receive(spam("filed by the provider"), "Junk")
    assert account.run() == "learned 2 spam and 0 ham\n"
    assert account.lessons() == (LESSONS + 2, LESSONS - 1)


@pytest.mark.parametrize("route", [["INBOX"], ["Archive"], ["Trash", "INBOX"]])
def test_a_move_out_of_junk_teaches_ham_and_is_final(caught, route):
    for source, target in zip(["Junk", *route], route, strict=False):
        caught.user.move("caught", source, target)
        caught.run()
    assert caught.label(spam("caught")) == "ham"

    with Filter(caught.model) as model:
        model.forget(spam("caught"))
    caught.user.move("caught", route[-1], "Trash")
    caught.run()
    caught.user.move("caught", "Trash", "INBOX")
    caught.run()
    assert caught.places("caught") == ["INBOX"]


def test_the_user_can_change_their_mind(caught):
    for source, target, label in [("Junk", "INBOX", "ham"), ("INBOX", "Junk", "spam")] * 2:
        caught.user.move("caught", source, target)
        caught.run()
        assert caught.label(spam("caught")) == label


def test_deleting_and_tidying_junk_teaches_nothing(caught):
    caught.user.app.create_folder("Junk/Old")
    caught.user.move("caught", "Junk", "Trash")
    caught.user.move("old spam 0", "Junk", "Junk/Old")
    caught.user.move("old ham 0", "INBOX", "Trash")
    for subject in caught.user.subjects("Junk"):
        caught.user.delete(subject, "Junk")
    assert caught.run() == ""
    caught.user.move("caught", "Trash", "Junk")
    assert caught.run() == ""
    assert caught.lessons() == UNCHANGED


def test_a_rescue_by_an_app_that_copies_and_later_only_flags(caught):
    caught.user.copy("caught", "Junk", "INBOX")
    assert caught.run() == ""
    caught.user.flag("caught", "Junk", DELETED)
    assert caught.run() == "learned 0 spam and 1 ham\n"
    assert caught.user.flags()["caught"] == set()


def test_a_rescue_by_a_synchroniser_that_uploads_an_edited_copy(caught):
    caught.user.receive(b"X-TUID: abcdef\r\n" + spam("caught"))
    caught.run()
    caught.user.delete("caught", "Junk")
    caught.run()
    assert caught.places("caught") == ["INBOX"]
    assert caught.label(spam("caught")) == "ham"


def test_a_copy_that_junk_keeps_for_long_is_no_rescue(caught, monkeypatch):
    monkeypatch.setattr(rules, "RESCUE_SECONDS", 0)
    caught.user.copy("caught", "Junk", "Archive")
    caught.run()
    caught.user.delete("caught", "Junk")
    caught.run()
    assert caught.lessons() == UNCHANGED


def test_spam_sent_again_is_no_rescue(caught):
    caught.user.delete("caught", "Junk")
    caught.user.receive(spam("caught", hop="B2"))
    caught.run()
    assert caught.places("caught") == ["Junk"]
    assert caught.lessons() == UNCHANGED


def test_the_same_bytes_delivered_after_junk_was_emptied_are_moved(caught):
    for subject in ("caught", "old spam 0"):
        caught.user.delete(subject, "Junk")
        caught.run()
        caught.user.receive(spam(subject), days_ago=LATER)
        caught.run()
        assert caught.places(subject) == ["Junk"]
    assert caught.lessons() == UNCHANGED
    caught.user.move("caught", "Junk", "INBOX")
    assert caught.run() == "learned 0 spam and 1 ham\n"


def test_the_same_bytes_delivered_again_are_moved_if_junk_keeps_its_copy(caught, monkeypatch):
    caught.user.receive(spam("caught"), days_ago=LATER)
    assert caught.run() == ""
    monkeypatch.setattr(rules, "REPEAT_SECONDS", 0)
    caught.run()
    assert (caught.places("caught"), caught.lessons()) == (["Junk", "Junk"], UNCHANGED)


@pytest.mark.parametrize("seen_half_way", [False, True])
def test_a_rescue_by_an_app_that_uploads_the_same_bytes(caught, seen_half_way):
    caught.user.receive(spam("caught"), days_ago=LATER)
    if seen_half_way:
        caught.run()
    caught.user.delete("caught", "Junk")
    caught.run()
    assert (caught.places("caught"), caught.label(spam("caught"))) == (["INBOX"], "ham")


def test_renaming_junk_rescues_nothing(caught):
    user = caught.user
    user.app.create_folder("Junk/2020")
    user.move("old spam 0", "Junk", "Junk/2020")
    caught.run()
    for old, new in [("Junk", "Bad"), ("Bad", "Worse")]:
        user.rename(old, new)
        if old == "Junk":
            user.app.create_folder("Junk")
        assert caught.run() == ""
    user.app.create_folder("Worse luck")
    user.move("caught", "Worse", "Worse luck")
    assert caught.run() == "learned 0 spam and 1 ham\n"


@pytest.mark.parametrize("recreated", [False, True])
@pytest.mark.parametrize("folder", ["Trash", "Rubbish", "Drafts", "Sent"])
def test_renaming_trash_or_its_like_teaches_nothing(caught, folder, recreated):
    user = caught.user
    if folder != "Trash":
        user.app.create_folder(folder)
    user.app.create_folder(f"{folder}/2020")
    user.move("caught", "Junk", folder)
    user.move("old spam 0", "Junk", f"{folder}/2020")
    user.receive(spam("opened"), folder, [SEEN], days_ago=9)
    caught.run()
    user.rename(folder, "Gone")
    if recreated:
        user.app.create_folder(folder)
    user.app.create_folder("Work")
    user.move("old spam 1", "Junk", "Work")
    assert caught.run() == "learned 0 spam and 1 ham\n"
    user.app.delete_folder("Archive")
    user.rename("Gone", "Archive")
    assert caught.run() == ""


def test_a_deleted_folder_that_is_restored_is_watched_again(caught):
    for old, new in [("Archive", "Trash/Archive"), ("Trash/Archive", "Archive")]:
        caught.user.rename(old, new)
        assert caught.run() == ""
    caught.user.move("caught", "Junk", "Archive")
    assert caught.run() == "learned 0 spam and 1 ham\n"


def test_trash_renamed_on_a_server_that_renumbers_it(caught):
    caught.user.move("caught", "Junk", "Trash")
    caught.run()
    caught.user.rename("Trash", "Gone")
    caught.user.renumber("Gone")
    assert caught.run().startswith("ignoring 'Gone' from now on")
    assert (caught.run(), caught.lessons()) == ("", UNCHANGED)


def test_spam_with_a_label_or_a_twin_is_moved(account):
    for folder in ("Archive", "INBOX", "INBOX"):
        account.user.receive(spam("many"), folder)
    account.run()
    assert account.places("many", ["INBOX", "Junk", "Archive"]) == ["Junk", "Junk", "Archive"]
    assert account.lessons() == UNCHANGED


def test_read_mail_is_ham_after_a_week(account, monkeypatch):
    account.user.receive(ham("read, 8 days"), flags=[SEEN], days_ago=8)
    account.user.receive(ham("read, 6 days"), flags=[SEEN], days_ago=6)
    account.user.receive(ham("unread"), "Archive", days_ago=8)
    account.run()
    assert account.lessons() == (LESSONS, LESSONS + 1)
    assert account.label(ham("read, 8 days")) == "ham"

    account.user.flag("unread", "Archive", SEEN)
    account.run()
    assert (account.label(ham("unread")), account.label(ham("read, 6 days"))) == ("ham", None)

    monkeypatch.setattr(rules, "WEEK", 5 * rules.DAY)
    account.run()
    assert account.label(ham("read, 6 days")) == "ham"


def test_a_week_does_not_overrule_the_command_line(account):
    account.teach(spam("opened"), "spam")
    account.user.receive(spam("opened"), flags=[SEEN], days_ago=8)
    account.run()
    assert account.label(spam("opened")) == "spam"


def test_a_new_uidvalidity_changes_nothing_but_hides_nothing(account):
    account.user.receive(spam("spared"), days_ago=3)
    account.user.receive(spam("caught"))
    account.user.receive(ham("misfiled"), "Archive")
    account.run()
    account.user.move("misfiled", "Archive", "Junk")
    account.run()
    account.user.move("misfiled", "Junk", "INBOX")
    account.user.receive(spam("new"))
    for folder in ("INBOX", "Junk"):
        account.user.renumber(folder)
    account.run()
    assert [account.places(s) for s in ("spared", "misfiled", "new", "caught")] == [
        ["INBOX"],
        ["INBOX"],
        ["Junk"],
        ["Junk"],
    ]
    assert account.lessons() == (LESSONS, LESSONS + 1)


def test_a_renamed_folder_teaches_nothing_new(account):
    account.user.move("old ham 0", "INBOX", "Archive")
    account.run()
    account.user.rename("Archive", "Älter")
    assert account.run() == ""


def test_mail_past_a_limit_is_left_alone_and_mentioned_once(account, monkeypatch):
    monkeypatch.setattr(mailbox, "MESSAGE_BYTES", 100_000)
    part = b"Content-Type: multipart/mixed; boundary=%d.\r\n\r\n--%d.\r\n"
    nesting = b"".join(part % (depth, depth) for depth in range(limits.MIME_DEPTH + 2))
    account.user.receive(spam("huge") + b"cash prize\r\n" * 10_000)
    account.user.receive(b"Subject: deep\r\n" + nesting + spam("inner"))
    account.user.receive(b"Subject: noise\r\n\xff\xfe\r\n\r\n" + bytes(range(1, 256)))
    account.user.receive(spam("new"))
    status, _, errors = account.attempt()
    assert (status, errors.count("of INBOX alone")) == (0, 2)
    assert account.user.subjects()[LESSONS:] == ["huge", "deep", "noise"]
    assert account.run() == ""


def _files(*folders):
    return {path: path.read_bytes() for f in folders for path in f.rglob("*") if path.is_file()}


def test_a_dry_run_explains_and_changes_nothing(account, private_home):
    account.user.receive(spam("new \x1b[2J"))
    account.user.receive(spam("missed"), "Junk")
    before = _files(private_home, account.model.parent)
    commands = account.user.record_commands()

    lessons, move = account.run("--dry-run").splitlines()

    assert lessons == "would learn 1 spam and 0 ham"
    assert re.match(r"would move to Junk: 'new [ -~]*2J', [\d.]+% spam: .*\"\w+", move)
    assert _files(private_home, account.model.parent) == before
    sent = Counter(re.findall(r"SELECT|MOVE|COPY|STORE|EXAMINE", commands()))
    assert list(sent) == ["EXAMINE"]
    assert account.run().splitlines()[1] == move.replace("would move", "moved")


def test_a_first_dry_run_judges_unread_mail_and_makes_no_files(new_account, private_home):
    account = new_account("Junk")
    account.fill()
    account.user.receive(spam("unread spam"), days_ago=5)
    account.user.receive(ham("unread ham"))
    output = account.run("--dry-run")
    assert output.startswith(f"would learn {LESSONS} spam and {LESSONS} ham")
    assert re.findall("would move to Junk: '(.*?)'", output) == ["unread spam"]
    assert account.places("unread spam") == ["INBOX"]
    assert _files(private_home, account.model.parent) == {}


def test_the_state_is_private_and_holds_no_mail_or_password(caught, private_home):
    files = _files(private_home)
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    stored = b"".join([*files.values(), caught.model.read_bytes()])
    assert not re.search(rb"battery|caught|lottery", stored)
