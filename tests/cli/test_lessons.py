"""`hamsift lessons`, and the ways of `hamsift forget` that go with it."""

import json
import os
import random

import pytest
from store.samples import label, pairs, text

from hamsift import Filter
from hamsift.engine.lessons import lesson_id


@pytest.fixture
def run(hamsift, tmp_path):
    with Filter(tmp_path / "model.db") as model:
        model.learn_many(pairs(100))
        model.learn_many([(text(1), "ham"), ("Win\x1b[2J now", "spam")], by="ann")

    def run(*arguments, **options):
        result = hamsift(*arguments, "--model", tmp_path / "model.db", "--json", **options)
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    return run


def test_lessons_are_listed_by_teacher_and_age(run):
    assert len(run("lessons")) == len(run("lessons", "--since", "1h")) == 101
    assert run("lessons", "--since", "0s") == []
    first, _ = run("lessons", "--by", "ann")
    assert {"id": lesson_id(text(1)), "label": "ham", "by": "ann"}.items() <= first.items()
    assert 0 <= first["belief"] <= 1


def test_given_messages_are_named_and_stay_text(run, hamsift, tmp_path):
    rows = [{"text": it} for it in ("Win\x1b[2J now", "never taught", text(4))]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    found = run("lessons", tmp_path / "a.jsonl")
    assert [(it["source"][-9:], it["label"]) for it in found] == [
        ("a.jsonl:1", "spam"),
        ("a.jsonl:3", label(4)),
    ]
    assert found[0]["subject"].startswith("Win")
    plain = hamsift("lessons", tmp_path / "a.jsonl", "--model", tmp_path / "model.db").stdout
    assert (plain.count(b"\n"), b"\x1b" in plain) == (2, False)


@pytest.mark.parametrize(
    ("way", "expected"),
    [
        (["--by", "ann", "--since", "1d"], {"forgotten": 1, "restored": 1}),
        (["--by", "ann", "--text", text(1)], {"forgotten": 0, "restored": 1}),
        (["--id", lesson_id(text(2)), "--id", lesson_id(text(3))], {"forgotten": 2}),
        (["--text", text(1)], {"forgotten": 1}),
        (["--older-than", "0s"], {"forgotten": 101}),
    ],
)
def test_every_forget_has_a_dry_run(run, way, expected):
    before = run("lessons")
    assert run("forget", *way, "--dry-run") == [expected]
    assert run("lessons") == before
    assert run("forget", *way) == [expected]
    assert len(run("lessons")) == 101 - expected["forgotten"]


def test_forget_says_when_nobody_of_that_name_has_taught(run, hamsift, tmp_path):
    def warning(name):
        return hamsift("forget", "--by", name, "--model", tmp_path / "model.db").stderr

    assert b"no lessons by 'ann@example.org'" in warning("ann@example.org")
    assert warning("ann") == b""


def test_commands_work_with_standard_error_closed(run):
    closed = {"preexec_fn": lambda: os.close(2)}
    assert run("learn", "--ham", "--text", "hello", **closed)[0]["learned"] == 1
    assert "verdict" in run("classify", "--text", "hello", **closed)[0]


@pytest.mark.parametrize("count", [600, 1500])
def test_wrong_labels_are_mentioned_estimated_and_named(hamsift, tmp_path, count):
    def clear(number):
        draw = random.Random(number)
        return " ".join(f"{label(number)}{draw.randrange(300)}" for _ in range(30))

    def run(*arguments):
        return hamsift(*arguments, "--model", tmp_path / "m.db", "--json")

    wrong = range(7, count, 49)
    rows = [{"text": clear(n), "label": label(n + (n in wrong))} for n in range(count)]
    table = tmp_path / "a.jsonl"
    table.write_text("".join(json.dumps(row) + "\n" for row in rows))
    [line] = run("learn", table).stderr.splitlines()
    assert b"lessons --doubtful" in line
    assert 0.01 < json.loads(run("status").stdout)["wrong_share"] < 0.03
    named = [json.loads(it) for it in run("lessons", "--doubtful", table).stdout.splitlines()]
    assert [it["source"] for it in named] == [f"{table}:{number + 1}" for number in wrong]
    assert run("learn", "--ham", "--text", clear(5000)).stderr == b""
    assert b"doubtful" in run("learn", "--ham", "--text", clear(5001)).stderr
