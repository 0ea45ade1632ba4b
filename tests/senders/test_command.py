import json
import subprocess
import sys

import pytest
from senders.mail import HAM, mail

ANN = "ann@work.example"


@pytest.fixture
def run(hamsift, path):
    def output(*arguments, status=0, input=b""):
        done = hamsift(*arguments, "--model", path, input=input)
        assert done.returncode == status, done.stderr
        return (done.stderr if status else done.stdout).decode()

    return output


def test_rules_are_added_listed_and_removed(run):
    assert run("senders", "allow", ANN, "@far.example") == "2 allowed\n"
    assert run("senders", "allow", ANN, "bob@far.example") == "1 allowed, 1 unchanged\n"
    assert run("senders", "block", "--user", "Me", ANN) == "1 blocked\n"
    assert run("senders", "remove", "@far.example", "@no.example") == "1 removed, 1 unchanged\n"
    assert run("senders", "list").splitlines() == [
        f"allow\t{ANN}\t(site)",
        "allow\tbob@far.example\t(site)",
        f"block\t{ANN}\tme",
    ]
    listed = json.loads(run("senders", "list", "--user", "me", "--json"))
    assert listed.pop("time")
    assert listed == {"action": "block", "pattern": ANN, "user": "me"}


def test_a_mistake_changes_nothing(run, path):
    assert "'ann' is not one address" in run("senders", "allow", ANN, "ann", status=1)
    assert "not a user's name" in run("senders", "allow", ANN, "--user", "", status=1)
    assert "give an address" in run("senders", "block", status=2)
    assert "no model" in run("senders", "list", status=1)
    assert "no model" in run("senders", "remove", ANN, status=1)
    assert not path.exists()


def test_every_command_that_judges_follows_the_users_rules(run, model, tmp_path):
    model.senders.block(ANN, "me")
    message = mail(ANN, body=HAM)
    for command in ("classify", "explain"):
        verdict = json.loads(run(command, "--json", "--user", "me", "-", input=message))
        assert (verdict["verdict"], verdict["rule"]) == ("spam", f"block {ANN}")
        assert json.loads(run(command, "--json", "-", input=message))["rule"] is None
    assert run("filter", "--user", "me", input=message).splitlines()[:2] == [
        "X-Spam-Status: Yes, score=20.00 probability=1.0000 rule=block",
        "X-Spam-Flag: YES",
    ]
    assert run("filter", "--user", "", input=message).startswith("X-Spam-Status: No, ")

    paths = [tmp_path / f"{number}.eml" for number in range(4)]
    for file in paths:
        file.write_bytes(message)
    lines = run("classify", *paths, "--jobs", 2, "--user", "me").splitlines()
    assert [line.split()[0] for line in lines] == ["spam"] * 4


def test_rules_add_no_heavy_import_to_filter(model, path):
    def imported():
        command = [sys.executable, "-X", "importtime", "-m", "hamsift", "filter", "--model", path]
        done = subprocess.run([*command, "--user", "me"], input=mail(ANN), capture_output=True)
        assert done.stdout.startswith(b"X-Spam-Status: Yes")
        return {line.split()[-1] for line in done.stderr.decode().splitlines()}

    before = imported()
    model.senders.allow("@far.example", "me")
    assert "argparse" not in before
    assert {name for name in imported() - before if "hamsift" not in name} <= {"_blake2"}
