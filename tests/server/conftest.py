import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from server.helpers import Server, mail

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
