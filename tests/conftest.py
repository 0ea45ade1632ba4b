"""Fixtures for the whole suite. What a bare clone lacks is a skip there and a failure in CI."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(os.environ.get("HAMSIFT_SHARED", Path(__file__).parents[2] / "shared"))

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def need():
    """`need(condition, reason)` skips the test, or fails it in CI, unless the condition holds."""

    def check(condition, reason):
        if not condition:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return check


@pytest.fixture(scope="session")
def program(need):
    """`program(name, *folders)` is the path of a program that the test cannot do without."""

    def find(name, *folders):
        search = os.pathsep.join([*map(str, folders), os.environ["PATH"], "/usr/sbin"])
        path = shutil.which(name, path=search)
        need(path, f"{name} is not installed")
        return path

    return find


@pytest.fixture(scope="session")
def shared(need):
    need(SHARED.is_dir(), "the public corpora are not in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def corpus(shared, tmp_path_factory):
    """`corpus(name)` unpacks that archive once, and returns the folder that it went into."""
    root = tmp_path_factory.mktemp("corpora")

    def unpack(name):
        if not (root / name).exists():
            with tarfile.open(next(shared.glob(f"*/{name}.tar.xz"))) as archive:
                archive.extractall(root / name, filter="data")
        return root / name

    return unpack


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keep every test away from the user's own model and settings."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    for name in list(os.environ):
        if name.startswith(("HAMSIFT_", "XDG_")):
            monkeypatch.delenv(name)
    return home


@pytest.fixture(scope="session")
def executable():
    return str(Path(sys.executable).with_name("hamsift"))


@pytest.fixture(scope="session")
def hamsift(executable):
    """`hamsift(*arguments, input=b"")` runs the installed command, and captures bytes."""

    def run(*arguments, input=b"", **options):
        command = [executable, *map(str, arguments)]
        return subprocess.run(command, input=input, capture_output=True, **options)

    return run
