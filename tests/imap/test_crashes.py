"""Kill hamsift, or restart the server, at each step of a run. The next run must make it good."""

import imaplib
import multiprocessing
import os
import re
import signal
from itertools import count

import pytest
from imap.dovecot import SERVERS, Dovecot
from imap.mail import LESSONS, ham, spam

from hamsift.cli import main
from hamsift.filter import Filter
from hamsift.imap import daemon, rules, state

_STEP = re.compile(rb"PEEK|UID (MOVE|COPY|STORE|EXPUNGE)")


def at_step(patch, step, action, *, server_only=False):
    """Act just before or after a fetch, a change to the mailbox, a commit or a lesson."""
    steps = count()

    def watch(function, matters=lambda *arguments: True):
        def watched(*arguments, **keywords):
            if not matters(*arguments):
                return function(*arguments, **keywords)
            if next(steps) == step:
                action()
            result = function(*arguments, **keywords)
            if next(steps) == step:
                action()
            return result

        return watched

    def open_state(self, database, original=state.State.__init__):
        original(self, database)
        self.commit = watch(database.commit, lambda: database.in_transaction)

    patch.setattr(imaplib.IMAP4, "send", watch(imaplib.IMAP4.send, lambda _, b: _STEP.search(b)))
    if not server_only:
        patch.setattr(state.State, "__init__", open_state)
        patch.setattr(Filter, "learn_lessons", watch(Filter.learn_lessons, lambda _, some: some))


def killed_at(step, account):
    """Whether the run had that many steps."""

    def run():
        at_step(pytest.MonkeyPatch(), step, lambda: os.kill(os.getpid(), signal.SIGKILL))
        os._exit(main(account.arguments("--once")))

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0


def have_a_busy_day(account):
    account.user.receive(ham("misfiled"), "Junk")
    account.run()
    account.user.receive(spam("new spam"))
    account.user.receive(ham("new ham"))
    account.user.receive(spam("missed"), "Junk")
    account.user.move("misfiled", "Junk", "INBOX")


def assert_all_is_well(account, kind):
    account.run()
    flags = account.user.flags()
    assert flags.pop("new spam", None) == ({b"\\Deleted"} if kind == "bare" else None)
    assert (flags["new ham"], flags["misfiled"], len(flags)) == (set(), set(), LESSONS + 2)
    junk = account.user.subjects("Junk")
    assert (junk.count("new spam"), len(junk)) == (1, LESSONS + 2)
    assert account.lessons() == (LESSONS + 1, LESSONS + 1)
    assert (account.label(spam("new spam")), account.label(ham("misfiled"))) == (None, "ham")


def test_killed_during_the_first_run(new_account):
    for step in count():
        account = new_account("Junk")
        account.fill()
        account.user.receive(spam("already there"))
        if not killed_at(step, account):
            break
        account.run()
        assert account.lessons() == (LESSONS, LESSONS)
        assert account.places("already there") == ["INBOX"]
    assert step >= 10


@pytest.mark.parametrize("kind", ["full", "no MOVE"])
def test_killed_at_any_step(trained_account, kind):
    for step in count():
        account = trained_account(on=kind)
        have_a_busy_day(account)
        if not killed_at(step, account):
            break
        assert_all_is_well(account, kind)
    assert step >= 20


@pytest.mark.parametrize("kind", ["full", "bare"])
def test_server_restarted_at_any_step(dovecot, trained_account, monkeypatch, kind):
    monkeypatch.setattr(daemon, "sleep", lambda seconds: None)
    with Dovecot(dovecot, **SERVERS[kind]) as server:
        for step in count():
            account = trained_account(on=server)
            have_a_busy_day(account)
            with monkeypatch.context() as patch:
                at_step(patch, step, server.restart, server_only=True)
                status, _, errors = account.attempt()
            assert status == 0
            if not errors:
                break
            account.user.log_in()
            assert_all_is_well(account, kind)
    assert step >= 8


@pytest.fixture
def interrupted(account, monkeypatch):
    """`interrupted(moved)` is an account whose run died as it moved "new" to Junk."""

    def make(moved):
        def die(mailbox, uids, junk, move=daemon.Mailbox.move):
            move(mailbox, uids if moved else [], junk)
            raise KeyboardInterrupt

        account.user.receive(spam("new"))
        with monkeypatch.context() as patch:
            patch.setattr(daemon.Mailbox, "move", die)
            assert account.attempt()[0] == 130
        return account

    return make


def test_a_rescue_while_it_was_dead_counts(interrupted):
    account = interrupted(moved=True)
    account.user.move("new", "Junk", "INBOX")
    account.run()
    assert (account.places("new"), account.label(spam("new"))) == (["INBOX"], "ham")


def test_an_earlier_copy_in_junk_is_not_taken_for_the_recorded_move(
    account, interrupted, monkeypatch
):
    monkeypatch.setattr(rules, "REPEAT_SECONDS", 0)
    account.user.receive(spam("new"), days_ago=0.01)
    account.run()
    interrupted(moved=False).run()
    assert account.places("new") == ["Junk", "Junk"]


def test_a_recorded_move_yields_to_a_later_lesson(interrupted):
    account = interrupted(moved=False)
    account.teach(spam("new"), "ham")
    account.run()
    assert account.places("new") == ["INBOX"]


def test_a_recorded_move_survives_a_new_uidvalidity(interrupted):
    account = interrupted(moved=False)
    account.user.renumber("INBOX")
    account.run()
    assert (account.places("new"), account.label(spam("new"))) == (["Junk"], None)
