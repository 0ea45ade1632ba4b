import os
from pathlib import Path

import pytest

TAKEOUT = Path(__file__).parents[1] / "fixtures" / "mbox" / "google-takeout.mbox"


@pytest.fixture
def lessons(objects):
    def count(*arguments):
        [status] = objects("status", "--check", *arguments)
        return status["spam"], status["ham"]

    return count


def test_learn_relabel_and_forget(objects, lessons, save_mbox, spam, ham):
    arguments = ["learn", "--spam", save_mbox("junk", spam), "--ham", save_mbox("inbox", ham)]
    assert objects(*arguments)[0]["learned"] == 60
    assert objects(*arguments)[0]["already_known"] == 60
    assert objects("learn", "--ham", "-", input=spam[0])[0]["relabelled"] == 1
    assert objects("learn", "--ham", "junk:2")[0]["relabelled"] == 1
    assert lessons() == (28, 32)
    assert objects("forget", "inbox") == [{"forgotten": 30}]
    assert lessons() == (28, 2)


def test_forget_by_id_and_by_age(objects, lessons, taught, spam):
    [reading] = objects("inspect", "-", input=spam[0])
    assert objects("forget", "--id", reading["id"]) == [{"forgotten": 1}]
    assert objects("forget", "--older-than", "1 hour") == [{"forgotten": 0}]
    assert objects("forget", "--older-than", "0s") == [{"forgotten": 59}]


def test_a_text_is_taught_with_a_bare_flag(objects, lessons, folder):
    objects("learn", "--spam", "--text", "Win now")
    assert lessons() == (1, 0)
    assert objects("forget", "--text", "Win now") == [{"forgotten": 1}]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], (1, 2)),
        (["--ham"], (0, 2)),
        (["--spam"], (1, 0)),
        (["--ignore-labels", "--spam"], (4, 0)),
    ],
)
def test_a_flag_does_not_overrule_the_sources_labels(objects, lessons, folder, flags, expected):
    [counts] = objects("learn", *flags, TAKEOUT)
    assert lessons() == expected
    assert counts["left_out"] == 4 - sum(expected)


def test_a_bad_record_is_reported_and_the_rest_is_learned(hamsift, lessons, folder):
    (folder / "a.csv").write_text("label,text\nham,See you\nmaybe,Hello\nspam,Win now\n,Blank\n")
    result = hamsift("learn", "a.csv")
    assert (result.returncode, result.stdout) == (3, b"2 learned, 2 bad\n")
    assert [line.split(b": ")[1] for line in result.stderr.splitlines()] == [b"a.csv:5", b"a.csv:3"]
    assert lessons() == (1, 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["learn", "good.csv", "missing"], "missing: No such file"),
        (["learn", "good.csv", "unknown.jsonl"], "unknown label 'maybe'"),
        (["learn", "good.csv", "plain.txt"], "--spam or --ham"),
        (["learn", "good.csv", "doubtful.csv"], "--text-column"),
        (["learn", "good.csv", "--model", "plain.txt"], "plain.txt"),
        (["learn", "--spam", "plain.txt", "--ham", "plain.txt"], "both"),
        (["learn", "--text", "Hello"], "bare --spam or --ham"),
        (["learn", "--spam", "--ham", "plain.txt"], "--spam needs a path"),
        (["forget", "--older-than", "3m"], "unit"),
        (["forget", "--id", "xyz"], "not a lesson id"),
        (["forget"], "give one of"),
        (["merge", "plain.txt"], "plain.txt"),
        (["import", "plain.txt"], "plain.txt"),
        (["classify", "plain.txt", "missing"], "missing: No such file"),
        (["classify", "plain.txt", "--model", "none.db"], "none.db"),
        (["classify", "--jobs", "0"], "above 0"),
        (["--model", "model.db", "status"], "options follow the command"),
    ],
)
def test_a_failure_is_one_line_and_changes_nothing(hamsift, taught, arguments, cause):
    (taught / "good.csv").write_text("label,text\nham,See you\n")
    (taught / "doubtful.csv").write_text("label,text,body\nham,a,b\n")
    (taught / "unknown.jsonl").write_text('{"label": "maybe", "text": "Hello"}\n' * 3)
    (taught / "plain.txt").write_text("Just some words")
    before = {path: path.read_bytes() for path in taught.iterdir()}
    result = hamsift(*arguments)
    assert result.returncode in (1, 2)
    assert result.stdout == b""
    [line] = result.stderr.decode().splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in taught.iterdir()} == before


def test_an_unreadable_file_changes_nothing(hamsift, folder):
    (folder / "good").write_text("Some words")
    # Root may read any file, but no one can read a link to itself.
    (folder / "locked").symlink_to("locked") if os.geteuid() == 0 else (folder / "locked").touch(0)
    result = hamsift("learn", "--ham", "good", "locked")
    assert (result.returncode, result.stderr.count(b"\n")) == (1, 1)
    assert not (folder / "model.db").exists()


def test_export_import_and_merge(objects, lessons, taught):
    assert objects("export", "backup") == [{"exported": 60}]
    assert objects("import", "backup", "--model", "copy.db")[0]["learned"] == 60
    question = ["classify", "--text", "Claim the minutes"]
    assert objects(*question, "--model", "copy.db") == objects(*question)
    objects("learn", "--ham", "--text", "One more", "--model", "copy.db")
    assert objects("merge", "copy.db") == [{"learned": 1, "relabelled": 0, "already_known": 60}]
    assert lessons() == (30, 31)
