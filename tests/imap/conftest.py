"""Dovecot servers of several kinds, and an account that hamsift filters."""

import subprocess
from contextlib import ExitStack

import pytest
from imap.dovecot import PASSWORD, SERVERS, Dovecot
from imap.mail import LESSONS, ham, spam
from imap.proxy import Proxy

from hamsift.cli import main
from hamsift.filter import Filter


@pytest.fixture(scope="session")
def dovecot(program):
    return program("dovecot")


@pytest.fixture(scope="package")
def server(dovecot):
    """`server(kind)` starts that kind of Dovecot, once."""
    running = {}
    with ExitStack() as stack:

        def get(kind="full"):
            if kind not in running:
                running[kind] = stack.enter_context(Dovecot(dovecot, **SERVERS[kind]))
            return running[kind]

        yield get


class Filtered:
    """A user, their model, and ways to run `hamsift imap` on their account."""

    def __init__(self, user, model, capsys, executable, stack):
        self.user = user
        self.url = user.url
        self.model = model
        self._capsys = capsys
        self._executable = executable
        self._stack = stack

    def arguments(self, *options, url=None):
        return ["imap", url or self.url, "--model", str(self.model), *options]

    def attempt(self, *options, url=None):
        """Run once, and return the exit status, the output and the errors."""
        status = main(self.arguments("--once", *options, url=url))
        return status, *self._capsys.readouterr()

    def run(self, *options, url=None):
        status, output, errors = self.attempt(*options, url=url)
        assert (status, errors) == (0, "")
        return output

    def start(self, *options):
        """The daemon, in a process of its own."""
        command = [self._executable, *self.arguments(*options)]
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def behind(self, provider):
        """From now on, reach the account through a proxy that behaves like that provider."""
        proxy = self._stack.enter_context(Proxy(self.user.server.port, provider))
        self.url = f"imap://{self.user.name}@127.0.0.1:{proxy.server_address[1]}"
        return provider

    def fill(self, junk="Junk"):
        for number in range(LESSONS):
            self.user.plant(spam(f"old spam {number}"), junk)
            self.user.plant(ham(f"old ham {number}"), read=True)

    def label(self, raw):
        with Filter(self.model) as model:
            return model.label_of(raw)

    def teach(self, raw, label):
        with Filter(self.model) as model:
            model.learn(raw, label)

    def lessons(self):
        """How many of spam, and how many of ham."""
        with Filter(self.model) as model:
            model.check()
            status = model.status()
        return status["spam"], status["ham"]

    def places(self, subject, folders=("INBOX", "Junk")):
        """A folder's name for each copy of the message that the server holds."""
        return [f for f in folders for found in self.user.subjects(f) if found == subject]


@pytest.fixture
def new_account(server, tmp_path, monkeypatch, capsys, executable):
    """`new_account(*folders, on=server)` is an empty account that hamsift has not seen."""
    monkeypatch.setenv("HAMSIFT_IMAP_PASSWORD", PASSWORD)
    with ExitStack() as stack:

        def make(*folders, on="full"):
            host = server(on) if isinstance(on, str) else on
            monkeypatch.setenv("SSL_CERT_FILE", str(host.authority))
            user = host.new_user(*folders)
            stack.callback(lambda: user.app.socket().close())
            return Filtered(user, tmp_path / f"{user.name}.db", capsys, executable, stack)

        yield make


@pytest.fixture
def trained_account(new_account):
    """`trained_account(on=server)` is an account whose first run is over."""

    def make(on="full"):
        account = new_account("Junk", "Trash", "Archive", on=on)
        account.fill()
        account.run()
        return account

    return make


@pytest.fixture
def account(trained_account):
    return trained_account()


@pytest.fixture
def caught(account):
    """An account where hamsift has moved the message called "caught"."""
    account.user.receive(spam("caught"))
    account.run()
    assert account.places("caught") == ["Junk"]
    return account
