"""The daemon: waiting, reconnecting, and keeping other runs out."""

import re
import subprocess
from pathlib import Path

import pytest
from imap.dovecot import Dovecot
from imap.mail import LESSONS, ham, spam
from waiting import eventually

from hamsift.cli import main
from hamsift.imap import daemon

UNIT = Path(__file__).parents[2] / "recipes/hamsift-imap.service"


def start_idling(account, *options):
    commands = account.user.record_commands()
    process = account.start(*options)
    eventually(lambda: "IDLE" in commands())
    return process


def test_idles_moves_and_learns_until_stopped(account):
    process = start_idling(account)
    account.user.receive(spam("new"))
    assert process.stdout.readline().startswith("moved to Junk: 'new'")
    account.user.move("new", "Junk", "INBOX")
    assert process.stdout.readline() == "learned 0 spam and 1 ham\n"
    account.user.move("old ham 0", "INBOX", "Junk")
    assert process.stdout.readline() == "learned 1 spam and 0 ham\n"

    assert "another 'hamsift imap'" in account.attempt()[2]

    process.terminate()
    assert process.communicate() == ("", "")
    assert account.places("new") == ["INBOX"]


def test_polls_a_server_without_idle(trained_account):
    account = trained_account(on="bare")
    commands = account.user.record_commands()
    process = account.start()
    eventually(lambda: commands().count('EXAMINE "INBOX"') > 1)
    account.user.receive(spam("new"))
    assert process.stdout.readline().startswith("moved")
    assert "IDLE" not in commands()


def test_a_dry_run_tells_of_each_message_once(account):
    process = start_idling(account, "--dry-run")
    for subject in ("first", "second"):
        account.user.receive(spam(subject))
        assert process.stdout.readline().startswith(f"would move to Junk: '{subject}'")
    assert account.places("first") == ["INBOX"]


def test_outlives_a_restart_but_not_a_changed_password(dovecot, trained_account):
    with Dovecot(dovecot) as server:
        account = trained_account(on=server)
        process = start_idling(account)
        server.stop()
        assert process.stderr.readline().endswith("reconnecting in 1 s\n")
        server.start()
        account.user.log_in()
        account.user.receive(spam("new"))
        assert process.stdout.readline().startswith("moved")
        assert account.places("new") == ["Junk"]
        assert account.lessons() == (LESSONS, LESSONS)

        server.stop()
        server.set_password("another")
        server.start()
        assert "refused the login" in process.communicate()[1].splitlines()[-1]
        prevented = re.search(r"^RestartPreventExitStatus=(.*)", UNIT.read_text(), re.M)[1]
        assert str(process.returncode) in prevented.split()

        server.stop()
        assert str(account.start().wait()) not in ["0", *prevented.split()]  # no network yet
        server.start()


@pytest.mark.parametrize(
    ("options", "expected", "status"),
    [([], [1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300], 130), (["--once"], [1, 2, 4], 1)],
)
def test_backs_off_and_asks_for_a_fresh_secret(
    account, monkeypatch, tmp_path, options, expected, status
):
    pauses = []

    def sleep(seconds):
        pauses.append(seconds)
        if len(pauses) == 11:
            raise KeyboardInterrupt

    def drop(*arguments, **keywords):
        raise ConnectionResetError

    monkeypatch.setattr(daemon, "sleep", sleep)
    monkeypatch.setattr(daemon.Survey, "run", drop)
    command = f"echo >> {tmp_path}/asked; printenv HAMSIFT_IMAP_PASSWORD"
    assert main(account.arguments("--password-command", command, *options)) == status
    assert pauses == expected
    assert len((tmp_path / "asked").read_text()) >= len(pauses)


def test_the_daemon_learns_week_old_mail_by_the_clock(account, monkeypatch):
    account.user.receive(ham("old"), "Archive", days_ago=8)
    waits = []

    def wait(mailbox, seconds):
        waits.append(account.label(ham("old")))
        if len(waits) == 3:
            raise KeyboardInterrupt
        account.user.flag("old", "Archive", b"\\Seen")

    monkeypatch.setattr(daemon.Mailbox, "wait", wait)
    monkeypatch.setattr(daemon, "monotonic", lambda: len(waits) * daemon.THOROUGH_SECONDS * 0.6)
    main(account.arguments())
    assert waits == [None, None, "ham"]


def test_systemd_accepts_the_unit(program, executable, tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("%h/.local/bin/hamsift", executable))
    command = [program("systemd-analyze"), "verify", unit]
    verified = subprocess.run(command, capture_output=True, text=True)
    assert verified.returncode == 0 and "hamsift" not in verified.stderr
