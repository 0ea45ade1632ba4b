import gzip
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from hamsift.cli.parser import COMMANDS


def test_classify_keeps_the_order_of_its_input(objects, taught, save_mbox, spam, ham):
    (taught / "one.eml").write_bytes(ham[0])
    found = objects("classify", save_mbox("box", [spam[0], ham[1]]), "--jobs", 2, "one.eml")
    assert [(each["source"], each["verdict"]) for each in found] == [
        ("box:1", "spam"),
        ("box:2", "ham"),
        ("one.eml", "ham"),
    ]
    assert objects("classify", "one.eml") == found[2:]
    assert objects("classify", "box:2") == found[1:2]


def test_plain_lines(hamsift, taught, spam):
    label, probability, source = hamsift("classify", input=spam[0]).stdout.split(b"\t")
    assert (label, source) == (b"spam", b"-\n")
    assert float(probability) > 0.9


def test_neither_jobs_nor_packing_change_a_score(objects, folder, save_mbox, spam, ham):
    for name, mails in (("junk", spam), ("inbox", ham)):
        save_mbox(name, [mail + b" " * 100_000 + b"\n" for mail in mails])
    packed = gzip.compress((folder / "junk").read_bytes())
    results = []
    for jobs in (1, 3):
        common = ["--jobs", jobs, "--model", f"{jobs}.db"]
        objects("learn", "--spam", "junk", "--ham", "inbox", *common)
        results.append(objects("classify", "junk", "-", *common, input=packed))
    assert results[0] == results[1]
    scores = [each["score"] for each in results[0]]
    assert scores[:30] == scores[30:]


def test_an_explanation_adds_up(objects, taught, spam):
    [found] = objects("explain", "-", input=spam[0])
    total = found["bias"] + sum(item["contribution"] for item in found["evidence"])
    assert total == pytest.approx(found["score"])
    assert objects("classify", "-", input=spam[0])[0].items() <= found.items()


def test_inspect_needs_no_model(objects, folder, ham):
    [found] = objects("inspect", "-", input=ham[0])
    assert (found["subject"], found["filenames"]) == ("Minutes 0", [])
    assert "attached" in found["text"]
    assert {"token": "minutes", "field": "subject"} in found["tokens"]


def on_terminal(*command):
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment) as process:
        os.close(terminal)
        shown = b""
        try:
            while chunk := os.read(screen, 65536):
                shown += chunk
        except OSError:
            pass  # how Linux reports that the other side has closed
    os.close(screen)
    assert process.returncode == 0, shown
    return shown


@pytest.mark.parametrize("command", ["classify", "explain", "inspect"])
def test_mail_and_names_stay_text(hamsift, executable, taught, command):
    name = os.fsdecode(b"\x1b]0;x\x07\n\xff.eml")
    (taught / name).write_bytes(
        b"Subject: [blink]prize[/] \x1b[2J\n\nClaim \x1b]0;x\x07 \xc2\x9b2J"
    )
    shown = on_terminal(executable, command, name)
    assert b"[blink]prize[/]" in shown
    for written in (shown, hamsift(command, name).stdout):
        assert rb"\x1b]0;x\x07\n" in written
        assert not any(code in written for code in (b"\x1b]", b"\x1b[2J", b"\x07", b"\xc2\x9b"))


def test_only_a_terminal_gets_headings(hamsift, executable, taught, save_mbox, spam):
    box = save_mbox("box", spam[:2])
    for command, headings in [
        (["lessons"], b"Id Label Belief Time By"),
        (["lessons", box], b"Id Label Belief Time By Source Subject"),
        (["words", box], b"Side Evidence Messages In Word"),
    ]:
        first_line = re.sub(rb"\x1b.*?m", b"", on_terminal(executable, *command)).splitlines()[0]
        assert first_line.split() == headings.split()
        assert headings.split()[1] not in hamsift(*command).stdout


def test_status_says_what_is_missing(hamsift, executable, folder):
    hamsift("learn", "--spam", "--text", "Win now")
    shown = on_terminal(executable, "status")
    assert b"1 spam, 0 ham" in shown
    assert b"Missing" in shown


def test_an_ascii_locale_is_no_obstacle(hamsift, folder):
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert rb"caf\xe9" in hamsift("inspect", "--text", "café", env=environment).stdout


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_every_help_has_an_example(hamsift, command):
    text = hamsift(*command.split(), "--help").stdout.decode()
    assert f"hamsift {command}" in text.partition("\nExample")[2]


def test_the_reference_has_every_command():
    page = (Path(__file__).parents[2] / "docs" / "commands.md").read_text()
    assert [command for command in COMMANDS if f"hamsift {command}" not in page] == []


def test_bash_completes_commands_and_options(hamsift, program):
    script = hamsift("completion", "bash").stdout.decode()
    for words, expected in (("hamsift cla", "classify"), ("hamsift forget --old", "--older-than")):
        ask = f"COMP_WORDS=({words}); COMP_CWORD={words.count(' ')}; _shtab_hamsift"
        command = [program("bash"), "-c", f'{script}\n{ask}; echo "${{COMPREPLY[@]}}"']
        assert subprocess.check_output(command, text=True).strip() == expected
    assert hamsift("completion", "zsh").stdout.startswith(b"#compdef hamsift")


def test_the_public_mail_is_learned_and_judged_whole(objects, folder, corpus):
    old, new = (next(corpus(name).rglob("index")) for name in ("spamassassin", "modern-spam"))
    [counts] = objects("learn", old)
    assert counts["learned"] + counts["already_known"] == 6046
    assert len(objects("classify", old, new.parent)) == 6046 + 1034
