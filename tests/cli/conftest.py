import json

import pytest

from hamsift import Filter


def _mail(subject, body):
    return f"From: ann@example.org\nSubject: {subject}\n\n{body}\n".encode()


@pytest.fixture(scope="session")
def spam():
    return [_mail(f"Prize {n}", f"Claim your cash prize now, winner {n}!") for n in range(30)]


@pytest.fixture(scope="session")
def ham():
    return [_mail(f"Minutes {n}", f"The minutes of meeting {n} are attached.") for n in range(30)]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder, where the model is `model.db`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HAMSIFT_MODEL", "model.db")
    return tmp_path


@pytest.fixture
def taught(folder, spam, ham):
    with Filter("model.db") as filter:
        filter.learn_many([(mail, "spam") for mail in spam] + [(mail, "ham") for mail in ham])
    return folder


@pytest.fixture
def save_mbox(folder):
    def save(name, mails):
        envelope = b"From ann@example.org Tue Mar  4 09:15:00 2025\n"
        (folder / name).write_bytes(b"".join(envelope + mail + b"\n" for mail in mails))
        return name

    return save


@pytest.fixture
def objects(hamsift):
    """Run a command with --json, check its exit status, and give what it printed."""

    def run(*arguments, status=0, **options):
        result = hamsift(*arguments, "--json", **options)
        assert result.returncode == status, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    return run
