import csv
import json
import os
import zipfile
from datetime import date, datetime

import openpyxl
import pandas
import pyarrow
import pyarrow.parquet
import pytest

from hamsift import Filter

SPAM, HAM = "Claim your cash prize now, winner", "The minutes of meeting are attached"
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t=A1", "{=A1}", "<r><f>A1</f></r>"]
READERS = {
    "csv": pandas.read_csv,
    "xlsx": lambda path: pandas.read_excel(path, engine="openpyxl"),
    "parquet": pandas.read_parquet,
    "jsonl": lambda path: pandas.read_json(path, lines=True),
}


def save_csv(rows, name="in.csv"):
    with open(name, "w", newline="") as file:
        csv.writer(file).writerows(rows)
    return name


def load_csv(name="out.csv"):
    with open(name, newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("kind", READERS)
def test_output_has_every_row_and_column_with_its_verdict(taught, objects, kind):
    save_csv([("who", "text", "note"), ("Zoë", SPAM, "a\nb"), ("", "", ""), ("Ann", HAM, "c")])
    printed = objects("classify", "in.csv")
    [counts] = objects("classify", "in.csv", "--output", f"out.{kind}")
    table = READERS[kind](f"out.{kind}")
    assert list(table) == ["who", "text", "note", "verdict", "probability"]
    assert len(table) == 3 and sum(counts.values()) == 2
    rows = table.dropna(subset="verdict")
    assert rows[["who", "note"]].values.tolist() == [["Zoë", "a\nb"], ["Ann", "c"]]
    assert list(rows.verdict) == [it["verdict"] for it in printed]
    assert list(rows.probability) == pytest.approx([it["probability"] for it in printed])


def test_no_cell_becomes_a_formula(taught, hamsift):
    save_csv([("=name", "text"), *((cell, HAM) for cell in [*FORMULAS, "-5"])])
    for name in ("out.csv", "out.xlsx"):
        assert hamsift("classify", "in.csv", "--output", name).returncode == 0
    quoted = [f"'{cell}" for cell in ["=name", *FORMULAS[:6]]]
    assert [row[0] for row in load_csv()] == [*quoted, *FORMULAS[6:], "-5"]
    cells = openpyxl.load_workbook("out.xlsx").active["A"]
    assert [(it.data_type, it.value) for it in cells] == [
        ("s", cell) for cell in ["=name", *FORMULAS, "-5"]
    ]


def test_bad_rows_and_odd_columns_are_kept(taught, hamsift):
    lines = ["text,verdict,,n,n", f"{HAM},mine,a,1,2", '"open,x', f"{HAM},,,,,extra"]
    (taught / "in.csv").write_text("\n".join(lines))
    assert hamsift("classify", "in.csv", "--output", "out.csv").returncode == 3
    header, good, unclosed, wide = load_csv()
    assert header == ["text", "input_verdict", "", "n", "n", "unread", "", "verdict", "probability"]
    assert (good[:5], good[7]) == ([HAM, "mine", "a", "1", "2"], "ham")
    assert (unclosed[5], unclosed[7], wide[6], wide[7]) == ('"open,x', "", "extra", "")


def test_types_are_kept(taught, hamsift):
    table = pyarrow.table(
        {
            "n": pyarrow.array([2**60, None], "uint64"),
            "day": [date(2026, 3, 2), None],
            "tags": [["a"], []],
            "text": [SPAM, HAM],
        }
    )
    pyarrow.parquet.write_table(table, "in.parquet")
    for name in ("out.parquet", "out.xlsx"):
        assert hamsift("classify", "in.parquet", "--output", name).returncode == 0
    assert pyarrow.parquet.read_table("out.parquet").select(table.column_names).equals(table)
    row = [cell.value for cell in openpyxl.load_workbook("out.xlsx").active[2]]
    assert row[:3] == [str(2**60), datetime(2026, 3, 2), '["a"]']


def test_objects_with_different_keys(taught, hamsift):
    rows = [{"text": SPAM, "a": 1, "b": 1}, {"text": "\ud83d", "a": 0.5, "b": "x", "c": 2**70}]
    (taught / "in.json").write_text(json.dumps(rows))
    assert hamsift("classify", "in.json", "--output", "out.parquet").returncode == 0
    found = pyarrow.parquet.read_table("out.parquet").to_pydict()
    assert (found["a"], found["b"], found["c"]) == ([1, 0.5], ["1", "x"], [None, str(2**70)])


def test_mail_is_listed_by_its_source(taught, hamsift, save_mbox, spam):
    assert hamsift("classify", save_mbox("box", spam[:2]), "--output", "out.csv").returncode == 0
    assert [row[:2] for row in load_csv()][::2] == [["source", "verdict"], ["box:2", "spam"]]


def test_the_input_is_never_replaced(taught, hamsift):
    rows = [["text"], [HAM]]
    os.mkdir("folder")
    os.symlink(save_csv(rows, "folder/in.csv"), "link.csv")
    for source, target in [("folder/in.csv", "link.csv"), ("folder", "folder/in.csv")]:
        result = hamsift("classify", source, "--output", target)
        assert result.returncode == 1 and b"part of the input" in result.stderr
    with open("link.csv") as file:
        assert hamsift("classify", "--output", "link.csv", input=None, stdin=file).returncode == 1
    assert load_csv("folder/in.csv") == rows


def test_an_output_is_replaced_when_the_input_is_in_an_archive(taught, hamsift, spam):
    with zipfile.ZipFile("mail.zip", "w") as archive:
        archive.writestr("a.eml", spam[0])
    save_csv([["old"]], "out.csv")
    assert hamsift("classify", "mail.zip/a.eml", "--output", "out.csv").returncode == 0
    assert load_csv()[1][:2] == ["mail.zip/a.eml", "spam"]


def test_json_lines_hold_no_nan_at_any_depth(taught, hamsift):
    (taught / "in.jsonl").write_text('{"text": "a", "x": NaN, "y": [{"z": Infinity}]}')
    assert hamsift("classify", "in.jsonl", "--output", "out.jsonl").returncode == 0
    row = json.loads((taught / "out.jsonl").read_text())
    assert (row["x"], row["y"]) == (None, [{"z": None}])


@pytest.mark.parametrize(("form", "separator"), [("[{}]", ","), ("{}", "\n")])
def test_a_deeply_nested_row_spoils_only_itself_in_workers(taught, hamsift, form, separator):
    deep = '{"text": "a", "x": ' + "[" * 700 + "]" * 700 + "}"
    rows = [json.dumps({"text": HAM * 100})] * 200
    (taught / "in.json").write_text(form.format(separator.join([*rows, deep])))
    result = hamsift("classify", "in.json", "--output", "out.csv", "--jobs", 2)
    assert (result.returncode, result.stdout) == (3, b"200 ham\n")
    assert b"in.json:201: nested past the limit" in result.stderr


def test_a_failure_leaves_the_old_output(taught, hamsift):
    save_csv([["text"], ["word " * 7000]])
    (taught / "out.xlsx").write_text("old")
    before = sorted(os.listdir())
    result = hamsift("classify", "in.csv", "--output", "out.xlsx")
    assert result.returncode == 1 and b"row 2 does not fit" in result.stderr
    assert (taught / "out.xlsx").read_text() == "old" and sorted(os.listdir()) == before


def test_an_unknown_label_is_reported_once_with_its_count(folder, hamsift, objects):
    rows = [("promo", f"{SPAM} {n}") for n in range(2500)]
    for first, status in [([("ham", HAM)], 3), ([], 1)]:
        result = hamsift("learn", save_csv([("label", "text"), *first, *rows]))
        [line] = result.stderr.decode().splitlines()
        assert result.returncode == status and "'promo' (2500 rows)" in line
    assert objects("learn", "in.csv", "--labels", "promo=spam")[0]["learned"] == 2500
    assert hamsift("learn", "in.csv", "--labels", "promo=junky").returncode == 2


def test_words(taught, objects, save_mbox, spam, ham):
    found = objects("words", save_mbox("box", spam + ham), "--top", "3")
    assert [it["label"] for it in found] == ["spam"] * 3 + ["ham"] * 3
    assert all(it["word"] in SPAM.lower() and it["evidence"] > 0 for it in found[:3])
    assert all(it["word"] in HAM.lower() and it["messages"] == 30 for it in found[3:])


def test_json_has_all_that_the_verdict_has(taught, objects):
    with Filter("model.db") as filter:
        expected = {"source": "text"} | filter.classify(SPAM).as_dict()
    assert objects("classify", "--text", SPAM) == [expected]


def test_a_row_of_a_sheet_goes_by_the_name_that_was_printed(hamsift, objects, taught):
    with pandas.ExcelWriter("book.xlsx", engine="openpyxl") as book:
        for name, text in ("May", SPAM), ("June", HAM):
            pandas.DataFrame({"text": [text]}).to_excel(book, sheet_name=name, index=False)
    last = objects("classify", "book.xlsx")[-1]
    assert last["source"] == "book.xlsx:June:2"
    assert objects("classify", last["source"]) == [last]
    refused = hamsift("classify", last["source"], "--output", "book.xlsx")
    assert refused.returncode == 1 and b"part of the input" in refused.stderr
