import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from server.helpers import Server, mail
from server.mail_host import DOVECOT_2_4, UNSHARE
from server.mail_site import MODEL, Site

from hamsift.filter import Filter

ANY_PORT = "127.0.0.1:0"


@pytest.fixture(scope="session")
def taught_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("taught") / "model.db"
    with Filter(path) as model:
        model.learn_many((mail(label, n), label) for n in range(150) for label in ("spam", "ham"))
    return path


@pytest.fixture
def model(taught_model, tmp_path):
    return Path(shutil.copy(taught_model, tmp_path))


@pytest.fixture(scope="session")
def new_site(need, program, executable, taught_model, tmp_path_factory):
    """`with new_site(dovecot_version, options_of_serve) as site:` runs a mail site."""
    for name in ("postfix", "dovecot", "sievec", "spamc", "ip", "unshare"):
        program(name)
    need(Path(DOVECOT_2_4).is_dir(), ".ci/mail-servers has not unpacked Dovecot 2.4")
    need(os.geteuid() == 0 and not subprocess.call([*UNSHARE, "true"]), "namespaces need root")

    @contextlib.contextmanager
    def run(version, options="", *, per_user=False):
        site = Site(tmp_path_factory.mktemp("host"), executable, options)
        try:
            site.run(f"cp {taught_model} {MODEL}")
            site.start(version, per_user)
            yield site
        finally:
            print(site.run("tail -n 20 /var/log/* /var/log/exim4/* 2>&1 || true"))
            print(site.run("grep -rhE 'Error|Fatal|Panic|status=[^s]' /var/log | head -n 20"))
            site.close()

    return run


@pytest.fixture
def socket_path():
    """A short one, as sockets need."""
    with tempfile.TemporaryDirectory() as folder:
        yield f"{folder}/protocol.sock"


@pytest.fixture
def serve(model, executable, tmp_path):
    """Start a server with all three protocols. `before` is Python that it runs first."""
    started = []

    def start(*options, model=model, before=None, **addresses):
        program = [executable]
        if before:
            run = "from hamsift.cli import main; raise SystemExit(main())"
            program = [sys.executable, "-c", f"from hamsift import limits\n{before}\n{run}"]
        protocols = [f"--{d}={addresses.get(d, ANY_PORT)}" for d in ("spamd", "milter", "http")]
        command = [*program, "serve", *protocols, *options, *(["--model", model] if model else [])]
        started.append(Server(command, tmp_path / f"log{len(started)}", len(protocols)))
        return started[-1]

    yield start
    for server in started:
        server.stop()
        assert "Traceback" not in server.log
