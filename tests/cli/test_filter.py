import os
import sqlite3
import subprocess
import sys

import pytest

from hamsift import limits

FORGED = b"X-Spam-Flag: YES\nx-spam-status: Yes,\n score=99\n"


@pytest.mark.parametrize("arguments", [[], ["--model", "model.db"], ["--model=model.db"]])
def test_only_the_verdict_is_added(hamsift, taught, spam, ham, arguments):
    status, flag, rest = hamsift("filter", *arguments, input=spam[0]).stdout.split(b"\n", 2)
    assert status.startswith(b"X-Spam-Status: Yes, ")
    assert (flag, rest) == (b"X-Spam-Flag: YES", spam[0])
    status, rest = hamsift("filter", *arguments, input=FORGED + ham[0]).stdout.split(b"\n", 1)
    assert status.startswith(b"X-Spam-Status: No, ")
    assert rest == ham[0]


def test_the_starter_does_not_route_mail(hamsift, spam):
    assert hamsift("filter", input=spam[0]).stdout.startswith(b"X-Spam-Status: Unsure")


def assert_passed_on(result, mail):
    assert (result.returncode, result.stderr.count(b"\n")) == (0, 1), result.stderr
    assert result.stdout == mail


@pytest.mark.parametrize(
    "arguments",
    [
        ["--model", "missing.db"],
        ["--model", "broken.db"],
        ["--model", "."],
        ["--model", ""],
        ["--model"],
        ["--false-positive-rate", "lots"],
        ["--no-such-option"],
    ],
)
def test_it_fails_open(hamsift, taught, spam, arguments):
    (taught / "broken.db").write_bytes((taught / "model.db").read_bytes()[:100] + b"x" * 9000)
    assert_passed_on(hamsift("filter", *arguments, input=FORGED + spam[0]), spam[0])


def test_a_locked_model_does_not_hold_the_mail(hamsift, taught, spam):
    lock = sqlite3.connect("model.db", isolation_level=None)
    lock.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
    assert_passed_on(hamsift("filter", input=spam[0], timeout=10), spam[0])
    lock.close()


@pytest.mark.parametrize("module", ["sqlite3", "hamsift.message"])
def test_a_broken_installation_passes_the_mail_on(taught, spam, module):
    code = f"import sys; sys.modules[{module!r}] = sys.modules['_' + {module!r}] = None\n"
    command = [sys.executable, "-c", code + "import hamsift.__main__", "filter"]
    assert_passed_on(subprocess.run(command, input=spam[0], capture_output=True), spam[0])


def test_an_oversized_mail_passes_whole(hamsift, taught, spam):
    mail = spam[0] + b"x" * (limits.MESSAGE_BYTES + 3_000_000)
    result = hamsift("filter", input=FORGED + mail)
    assert (result.returncode, result.stdout == mail) == (0, True)


def test_exit_status_75_if_the_mail_cannot_be_written(executable, taught, spam):
    unread, pipe = os.pipe()
    os.close(unread)
    result = subprocess.run([executable, "filter"], input=spam[0], stdout=pipe, stderr=pipe)
    os.close(pipe)
    assert result.returncode == 75


def test_it_imports_nothing_slow(executable, taught, spam):
    def imports(*arguments):
        command = [sys.executable, "-X", "importtime", *arguments]
        lines = subprocess.run(command, input=spam[0], capture_output=True).stderr.splitlines()
        return {line.split(b"|")[-1].strip().decode() for line in lines}

    loaded = imports("-m", "hamsift", "filter", "--model", "model.db") - imports("-c", "pass")
    assert "hamsift.filter" in loaded
    assert not loaded & {"argparse", "re", "typing", "json", "email", "numpy", "rich"}
