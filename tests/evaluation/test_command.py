"""`hamsift evaluate`, as a user runs it."""

import json
import re
import subprocess
import sys
from html.parser import HTMLParser

import pytest

from hamsift.cli import evaluate
from hamsift.model import classic

MARKUP = "<img src=x> <script>1</script> $roc \x1b[2J"
ROWS = [
    *(
        {"label": label, "text": text.format(number)}
        for number in range(40)
        for label, text in (("spam", "WIN a free prize of ${}00 now"), ("ham", "lunch in room {}?"))
    ),
    {"label": "ham", "text": f"WIN a free prize of $500 now, WIN a free prize {MARKUP}"},
]


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def labelled(tmp_path):
    return write(tmp_path / "labelled.jsonl", ROWS)


@pytest.fixture(scope="module")
def figures(hamsift):
    def run(*arguments, **options):
        result = hamsift("evaluate", *arguments, "--json", **options)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout, parse_constant=pytest.fail)

    return run


def test_it_offers_every_method():
    assert evaluate.METHODS[1:] == classic.METHODS


@pytest.mark.parametrize("method", ["weighted", "floor"])
@pytest.mark.parametrize(("mode", "scored"), [([], 81), (["--replay"], 81), (["--split=50%"], 41)])
def test_each_mode_finds_the_odd_message(figures, labelled, method, mode, scored):
    found = figures(labelled, *mode, "--method", method)
    assert found["messages"] == scored
    assert found["accuracy_pct"] > 95
    assert found["worst_mistakes"][0]["source"] == f"{labelled}:81"


def test_wrong_labels_spoil_the_lessons_and_not_the_truth(figures, labelled):
    right, wrong = (figures(labelled, *it) for it in ([], ["--wrong-labels", "90%"]))
    assert wrong["accuracy_pct"] < 10 < 95 < right["accuracy_pct"]
    assert sum(wrong["confusion"]["spam"].values()) == 40


def test_jobs_and_standard_input_change_no_figure(figures, labelled):
    alone = figures("-", "--jobs", 1, input=labelled.read_bytes())
    shared = figures(labelled, "--jobs", 2)
    assert alone | {"worst_mistakes": []} == shared | {"worst_mistakes": []}


def test_unlabelled_sources_take_their_options_label(figures, tmp_path):
    for label in ("spam", "ham"):
        write(tmp_path / label, [{"text": it["text"]} for it in ROWS if it["label"] == label])
    found = figures("--spam", tmp_path / "spam", "--ham", tmp_path / "ham")
    assert [sum(found["confusion"][label].values()) for label in ("spam", "ham")] == [40, 41]


def test_a_folder_that_is_named_is_not_read_again_in_its_parent(figures, tmp_path):
    folders = {"ham": tmp_path / "mail", "spam": tmp_path / "mail/unloved"}
    folders["spam"].mkdir(parents=True)
    for number, row in enumerate(ROWS):
        (folders[row["label"]] / f"{number}.txt").write_text(row["text"])
    found = figures("--spam", folders["spam"], "--ham", folders["ham"])
    assert [sum(found["confusion"][label].values()) for label in ("spam", "ham")] == [40, 41]


def test_the_users_model_is_left_alone(figures, labelled, tmp_path, private_home, monkeypatch):
    figures(labelled)
    monkeypatch.setenv("HAMSIFT_MODEL", str(tmp_path / "model.db"))
    figures(labelled)
    assert [*private_home.iterdir(), *tmp_path.iterdir()] == [labelled]


def test_plain_output_holds_no_control_codes(hamsift, labelled):
    named = labelled.rename(labelled.with_name("\x1b[2J.jsonl"))
    text = hamsift("evaluate", named).stdout.decode()
    assert re.search(r"^Accuracy\t98\.77%", text, re.MULTILINE)
    assert "\\x1b[2J" in text and "\x1b" not in text


def test_a_bad_record_is_named_and_the_rest_are_used(hamsift, tmp_path):
    path = write(tmp_path / "odd.jsonl", [*ROWS, {"label": "perhaps", "text": "hello"}])
    result = hamsift("evaluate", path, "--json")
    assert result.returncode == 3
    assert b"odd.jsonl:82" in result.stderr
    assert json.loads(result.stdout)["messages"] == 81


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("options", [["--replay"], ["--method", "textbook"]])
def test_the_report_is_private_and_self_contained_and_mail_stays_text(figures, tmp_path, options):
    report = tmp_path / "report.html"
    report.touch(0o644)
    found = figures(write(tmp_path / "<img>.jsonl", ROWS), *options, "--report", report)
    page = Page(report)
    assert report.stat().st_mode & 0o777 == 0o600
    assert page.tags.count("svg") == 4
    assert not {"img", "script", "link"} & set(page.tags)
    assert all(link.startswith("#") for link in page.links)
    for text in (MARKUP[:-4], "lunch", f"{found['accuracy_pct']:.2f}%"):
        assert text in page.text


def test_a_report_on_next_to_nothing(figures, tmp_path):
    train, test = write(tmp_path / "train", ROWS[:2]), write(tmp_path / "test", ROWS[3:4])
    found = figures(train, "--test", test, "--report", tmp_path / "report.html")
    assert found["one_minus_roca_pct"] is None
    assert "needs both spam and ham" in Page(tmp_path / "report.html").text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give a labelled corpus"),
        (["missing"], "missing"),
        (["note.eml"], "--spam or --ham"),
        (["labelled.jsonl", "--split", "50"], "between 0 and 1"),
        (["labelled.jsonl", "--folds", "1"], "above 1"),
        (["labelled.jsonl", "--folds", "2", "--replay"], "not allowed"),
        (["labelled.jsonl", "--report", "note.eml"], "only an .html file"),
        (["labelled.jsonl", "--report", "nowhere/report.html"], "folder is missing"),
    ],
)
def test_misuse_gets_one_line_and_changes_nothing(hamsift, labelled, tmp_path, arguments, cause):
    (tmp_path / "note.eml").write_text("Subject: hi\n\nhello\n")
    result = hamsift("evaluate", *arguments, cwd=tmp_path)
    (line,) = result.stderr.decode().splitlines()
    assert result.returncode and cause in line and not result.stdout
    assert (tmp_path / "note.eml").read_text() == "Subject: hi\n\nhello\n"


def test_only_the_report_and_the_estimators_need_an_extra(labelled, tmp_path):
    def run(code, *arguments):
        absent = "sys.modules.update(dict.fromkeys(['scipy', 'sklearn', 'matplotlib']))"
        command = [sys.executable, "-c", f"import sys; {absent}; {code}", *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    command = "from hamsift.cli import main; sys.exit(main())", "evaluate", labelled
    assert run(*command, "--method", "floor").returncode == 0
    assert "'report' extra" in run(*command, "--report", tmp_path / "report.html").stderr
    assert "'sklearn' extra" in run("import hamsift.sklearn").stderr
