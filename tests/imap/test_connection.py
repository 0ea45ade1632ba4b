"""TLS, logging in, and the one line that each failure gives."""

import os
import pty
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
import trustme
from imap.dovecot import PASSWORD, Dovecot

from hamsift.imap import connection
from hamsift.imap.account import Account


@pytest.fixture
def empty(new_account):
    return new_account("Junk")


def failure(account, *options, url=None):
    status, output, errors = account.attempt(*options, url=url)
    assert (status, output, errors.count("\n")) == (1, "", 1)
    assert "battery" not in errors
    return errors


def test_starttls_is_used_and_names_the_same_account(empty):
    assert empty.run(url=empty.user.starttls_url).startswith("learned")
    log = (empty.user.server.root / "log").read_text().splitlines()
    assert ", TLS," in [line for line in log if f"Login: user=<{empty.user.name}>" in line][-1]
    assert str(Account.parse("imap://me@HOST")) == str(Account.parse("imaps://me@host:993/"))


@pytest.mark.parametrize("url", ["url", "starttls_url"])
@pytest.mark.parametrize("fault", ["another issuer", "the system's store", "another name"])
def test_a_bad_certificate_is_refused(empty, monkeypatch, tmp_path, url, fault):
    url = getattr(empty.user, url)
    if fault == "another issuer":
        trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "other.pem"))
    elif fault == "the system's store":
        monkeypatch.delenv("SSL_CERT_FILE")
    else:
        url = url.replace("127.0.0.1", "localhost")
    assert "is not trusted" in failure(empty, url=url)


def test_only_a_loopback_server_may_lack_starttls(new_account, monkeypatch):
    account = new_account("Junk", on="no TLS")
    assert account.run(url=account.user.starttls_url).startswith("learned")
    assert connection.is_loopback("::1")
    assert not connection.is_loopback("192.0.2.1")
    monkeypatch.setattr(connection, "is_loopback", lambda address: False)
    assert "password was not sent" in failure(account, url=account.user.starttls_url)


def test_a_wrong_password(empty, monkeypatch):
    monkeypatch.setenv("HAMSIFT_IMAP_PASSWORD", "flat battery")
    assert "check the user name and the password" in failure(empty)


def test_an_unreachable_host(empty):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"imaps://me@127.0.0.1:{unheard.getsockname()[1]}"
        assert "check the host name, the port" in failure(empty, url=url)


def test_tls_to_a_plain_port(empty):
    url = empty.user.starttls_url.replace("imap:", "imaps:")
    assert "use imap://" in failure(empty, url=url)


def test_a_missing_junk_folder(new_account):
    account = new_account("Archive")
    assert "create one called Junk" in failure(account)
    assert "correct --junk" in failure(account, "--junk", "Rubbish")


@pytest.mark.parametrize(
    "url",
    ["127.0.0.1", "https://me@127.0.0.1", "imaps://127.0.0.1", "imaps://me@", "imaps://me@[:x"],
)
def test_a_malformed_url(empty, url):
    assert "imaps://USER@HOST" in failure(empty, url=url)


def test_a_password_in_the_url_is_refused_and_not_repeated(empty):
    url = empty.user.url.replace("@127", ":battery@127")
    assert "--password-command" in failure(empty, url=url)


def test_a_user_name_may_be_percent_encoded():
    assert Account.parse("imaps://me%40example.org@host") == Account(
        "me@example.org", "host", 993, True
    )


def test_the_first_line_of_a_password_command_wins(empty, monkeypatch, tmp_path):
    monkeypatch.setenv("HAMSIFT_IMAP_PASSWORD", "wrong")
    (tmp_path / "secret").write_text(f"{PASSWORD}\r\nurl: example.org\r\n", encoding="utf-8-sig")
    assert empty.run("--password-command", f"cat {tmp_path}/secret").startswith("learned")
    assert "status 3" in failure(empty, "--password-command", "echo battery; exit 3")
    assert "gave nothing" in failure(empty, "--password-command", "true")


def test_the_prompt_needs_a_terminal_and_does_not_echo(empty, monkeypatch, executable):
    monkeypatch.delenv("HAMSIFT_IMAP_PASSWORD")
    assert "HAMSIFT_IMAP_PASSWORD" in failure(empty)

    keyboard, terminal = pty.openpty()
    command = [executable, *empty.arguments("--once")]
    with subprocess.Popen(
        command, stdin=terminal, stdout=terminal, stderr=terminal, start_new_session=True
    ) as process:
        screen = b""
        for awaited, typed in [(b"Password for", f"{PASSWORD}\n".encode()), (b"learned", b"")]:
            while awaited not in screen:
                screen += os.read(keyboard, 1000)
            os.write(keyboard, typed)
    os.close(keyboard)
    os.close(terminal)
    assert process.returncode == 0
    assert b"battery" not in screen


def test_an_xoauth2_token(dovecot, new_account):
    with Dovecot(dovecot) as server:
        account = new_account("Junk", on=server)
        assert "the token" in failure(account, "--xoauth2", "--password-command", "echo battery")
        assert account.run("--xoauth2").startswith("learned")
        assert "method=XOAUTH2" in (server.root / "log").read_text()


def test_a_state_that_is_damaged_or_newer_is_refused(empty, private_home):
    empty.run()
    [path] = private_home.rglob("imap/*.db")
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    assert "newer hamsift" in failure(empty)
    path.write_bytes(b"not a database" * 100)
    assert "remove it" in failure(empty)


def test_without_the_extra(empty):
    script = "import sys; sys.modules['imapclient'] = None; import hamsift.__main__"
    result = subprocess.run([sys.executable, "-c", script, *empty.arguments()], capture_output=True)
    assert (result.returncode, result.stderr.count(b"\n")) == (1, 1)
    assert b"'imap' extra" in result.stderr


def test_a_server_with_only_the_login_command(dovecot, new_account, monkeypatch):
    monkeypatch.setattr(connection.Client, "has_capability", lambda client, name: False)
    with Dovecot(dovecot) as server:
        account = new_account("Junk", on=server)
        assert "use an app password" in failure(account)  # LOGIN cannot carry the umlaut.
        server.set_password('plain "ASCII"')
        server.restart()
        monkeypatch.setenv("HAMSIFT_IMAP_PASSWORD", 'plain "ASCII"')
        assert account.run().startswith("learned")
