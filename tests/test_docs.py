"""The manual's examples run, its links lead somewhere, and its limits are the real ones."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas
import pytest

from hamsift import limits
from hamsift.cli import parser

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FIXTURES = ROOT / "tests/fixtures"
COMMAND = r"(?:uv run (?:--no-dev )?)?(hamsift .*)"
# These need a server, an account or a mail host. The tests of those run their like.
ELSEWHERE = re.compile(r"hamsift (serve|history|imap)\b|postgresql:|--scheduler| /var/")
PRIVATE_CLUSTER = (
    'Client(host="127.0.0.1", protocol="tcp://", processes=False, dashboard_address="127.0.0.1:0")'
)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def commands(page):
    lines = "\n".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [found[1] for line in lines if (found := re.match(COMMAND, line))]


@pytest.fixture
def home(private_home, executable, monkeypatch):
    """A home folder with the files that the examples name."""
    monkeypatch.setenv("PATH", f"{Path(executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(private_home)
    texts = {"spam": "Claim your free prize", "ham": "Minutes of the meeting"}
    rows = [(label, f"{text} {number}") for number in range(12) for label, text in texts.items()]
    for folder in ("Maildir", "Maildir/.Junk"):
        for part in ("cur", "new"):
            Path(folder, part).mkdir(parents=True)
    for folder in (".local/share/bash-completion/completions", ".zfunc"):
        Path(folder).mkdir(parents=True)
    for number, (label, text) in enumerate(rows):
        mail = f"From: desk@example.com\nSubject: {text}\n\n{text}\n"
        Path("Maildir", ".Junk" * (label == "spam"), "cur", f"{number}:2,S").write_text(mail)
        with Path("junk.mbox" if label == "spam" else "inbox.mbox").open("a") as mbox:
            mbox.write(f"From desk@example.com Tue Mar  4 09:15:00 2025\n{mail}\n")
    Path("messages.csv").write_text("label,text\n" + "".join(f"{a},{b}\n" for a, b in rows))
    table = pandas.DataFrame(rows, columns=["is_spam", "body"])
    for folder in ("labelled", "new"):
        Path(folder).mkdir()
        table.to_parquet(f"{folder}/part.parquet")
    shutil.copy("inbox.mbox", "archive.mbox")
    for name in ("train", "test"):
        counts = (f"{name}{n} {label} {label}word 2 the 1\n" for n, (label, _) in enumerate(rows))
        Path(name).write_text("".join(counts))
    shutil.copy(FIXTURES / "mbox/google-takeout.mbox", "takeout.mbox")
    shutil.copy(FIXTURES / "mail/learn-original.eml", "message.eml")
    for model in ("old.db", ".local/share/hamsift/model.db"):
        subprocess.run(["hamsift", "learn", "--model", model, "messages.csv"], check=True)


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda it: it.name)
def test_commands_run(page, home):
    for command in commands(page):
        if ELSEWHERE.search(command):
            assert parser.parse(shlex.split(command.partition(" > ")[0], comments=True)[1:]).run
        else:
            done = subprocess.run(["bash", "-c", command], input=b"", capture_output=True)
            assert done.returncode == 0, f"{command}: {done.stderr.decode()}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda it: it.name
)
def test_python_runs(page, home):
    for code in blocks(page, "python"):
        code = code.replace('Client("127.0.0.1:8786")', PRIVATE_CLUSTER)
        done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in {re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings}


def test_the_limits_page_has_every_limit():
    units = {"": 1, " KiB": 1 << 10, " MiB": 1 << 20}
    rows = re.findall(
        r"(?m)^\| `(\w+)` \| ([\d,]+)( .iB)? \|", (ROOT / "docs/limits.md").read_text()
    )
    stated = {name: int(number.replace(",", "")) * units[unit] for name, number, unit in rows}
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper()}
