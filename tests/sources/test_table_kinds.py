"""Tables that hold more than a label and a text, and the formats beside CSV."""

import gzip
import io
import json
import pickle
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter

from hamsift import InputError, limits, sources
from hamsift.message import identity
from hamsift.message import read as read_message

ROWS = [
    {"id": 1, "author": "Pills Shop", "body": "Nice post", "label": "spam"},
    {"id": 2, "author": "Ann", "body": "Nice post", "label": "ham"},
]
PAIRS = [(row["label"], row["body"]) for row in ROWS]


def as_csv(rows):
    lines = [rows[0], *(row.values() for row in rows)]
    quoted = (['"' + str(cell).replace('"', '""') + '"' for cell in line] for line in lines)
    return "".join(",".join(line) + "\n" for line in quoted)


def as_xlsx(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (rows[0], *(row.values() for row in rows)):
        book.active.append(list(row))
    book.save(file)
    return file.getvalue()


def as_parquet(rows):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file)
    return file.getvalue()


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


every_format = pytest.mark.parametrize("save", [as_csv, as_xlsx, as_parquet, as_lines, json.dumps])


@every_format
def test_only_the_text_is_read_unless_fields_are_named(pairs, save):
    assert pairs(save(ROWS)) == PAIRS


@every_format
def test_fields_and_ids(read, save):
    first, second = read(save(ROWS), fields=["Author", "body"], id_column="id")
    assert (first.label, identity(first.content)) == ("spam", identity({"id": 1}))
    message = read_message(second.content)
    assert (message.text, message.fields) == ("Nice post", [("author", "Ann")])


@every_format
def test_a_mistyped_field_is_refused(read, save):
    with pytest.raises(InputError, match="'autor' among id, author"):
        read(save(ROWS), fields=["autor"])


@every_format
def test_an_html_column_is_the_body_of_a_record(read, save):
    [record] = read(save([{"author": "Ann", "html": "<p>Hi</p>", "spam": 0}]), fields=["author"])
    assert (record.label, read_message(record.content).text) == ("ham", "Hi")


@every_format
def test_own_labels(pairs, save):
    rows = [{"label": label, "text": "Hi"} for label in ("PROMO", "1", "ham", "0", "other")]
    found = pairs(save(rows), label_names={"promo": "spam", "1": "ham"})
    # Where 1 is ham, nothing says what 0 is.
    assert [label for label, _ in found] == ["spam", "ham", "ham", "bad", "bad"]


def test_own_labels_show_their_column(pairs):
    found = pairs("promo\tWin now\nok\tSee you\n", label_names={"promo": "spam", "ok": "ham"})
    assert found == [("spam", "Win now"), ("ham", "See you")]


@every_format
@pytest.mark.parametrize("envelope", ["", "From ann@example.org Tue Mar  4 09:15:00 2025\n"])
@pytest.mark.parametrize(
    "body",
    [
        "Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: base64\n\nQ2Fmw6k=\n",
        "Content-Type: text/plain; charset=iso-8859-1\n\nCafé\n",
        "\nCafé\n",
    ],
)
def test_a_cell_may_hold_a_whole_mail(read, save, envelope, body):
    mail = f"{envelope}From: ann@example.org\nSubject: Lunch\n{body}"
    [record] = read(save([{"message": mail, "label": "ham"}]))
    message = read_message(record.content)
    assert (message.subject, message.text) == ("Lunch", "Café")


@pytest.mark.parametrize(("above", "name"), [("", "source"), ("Exported: today\n", "a.csv")])
def test_a_table_of_mails_is_not_one_mail(read, above, name):
    rows = [{"message": "Date: today\nFrom: a@example.org\nTo: b@example.org\n\nHi"}] * 2
    assert len(read(above + as_csv(rows).replace('"message"', "message"), name)) == 2


WORDS = [
    {"Email No.": "Email 1", "the": 2, "text": 0, "spam": 1, "free": 3, "Prediction": 1},
    {"Email No.": "Email 2", "the": 4, "text": 1, "spam": 0, "free": 0, "Prediction": 0},
]


def as_tsv(rows):
    return as_csv(rows).replace('"', "").replace(",", "\t")


def with_last_separator(rows):
    return as_csv(rows).replace("\n", ",\n")


@pytest.mark.parametrize("save", [as_csv, as_tsv, with_last_separator, as_xlsx, as_parquet])
def test_a_table_of_word_counts(read, save):
    found = [(record.label, record.content.counts) for record in read(save(WORDS))]
    assert found == [("spam", {"the": 2, "spam": 1, "free": 3}), ("ham", {"the": 4, "text": 1})]


def test_the_words_of_a_table_may_be_labels(read):
    more = dict.fromkeys(["ham", "no", *("x" * n for n in range(1, 200))], 0)
    assert [record.label for record in read(as_csv([{"n": "m1"} | more | {"class": 1}]))] == [
        "spam"
    ]


def test_word_tables_that_use_the_same_ids_are_different_lessons(read):
    first = read(as_csv(WORDS))[0]
    second = read(as_csv([WORDS[0] | {"free": 9}, WORDS[1]]))[0]
    assert identity(first.content) != identity(second.content)


COUNTS = "name,the,win,cash,class\nmemo,1,1,0,1\nnote,1,0,1,0\nbill,0,1,1,1\n"


@pytest.mark.parametrize("total", ["", "Total,2,2,2,2\n", "TOTAL:,2,2,2,\n"])
def test_names_are_not_texts_and_totals_are_no_message(read, total):
    found = [(record.label, *record.content.counts) for record in read(COUNTS + total)]
    assert found == [("spam", "the", "win"), ("ham", "the", "cash"), ("spam", "win", "cash")]


def test_a_row_of_units_does_not_name_the_words(read):
    table = COUNTS.replace("class\n", "Prediction\n,-,-,-,-\n")
    assert read(table)[0].content.counts == {"the": 1, "win": 1}


def test_own_labels_that_are_numbers_leave_counts_alone(read):
    records = read(COUNTS, label_names={"1": "ham", "0": "spam"})
    assert [record.label for record in records] == ["ham", "spam", "ham"]
    assert records[0].content.counts == {"the": 1, "win": 1}


def test_ids_beside_fractions_are_not_texts(read):
    with pytest.raises(InputError, match="word counts"):
        read("name,the,free,win,class\nEmail 1,0.5,0.1,0.2,1\nEmail 2,0.3,0.7,0.1,0\n")


def test_numbers_beside_a_text_are_not_word_counts(pairs):
    found = pairs("n,likes,shares,内容,label\n1,5,0,明天见,0\n2,0,3,中奖了,1\n")
    assert found == [("ham", "明天见"), ("spam", "中奖了")]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ROWS, indent=2),
        json.dumps({"message": "success", "comments": ROWS}),
        json.dumps({"data": {"users": [{"name": "Ann"}], "comments": ROWS}}, indent=2),
        json.dumps({key: {n: row[key] for n, row in enumerate(ROWS)} for key in ROWS[0]}),
        "[\n" + ",\n".join(map(json.dumps, ROWS)) + "\n]\n",
        '{"comments": [\n' + ",\n".join(map(json.dumps, ROWS)) + "\n]}\n",
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
    ],
    ids=range(7),
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_documents(pairs, text, encoding):
    assert pairs(text.encode(encoding)) == PAIRS


def test_a_long_json_array_is_read_in_parts(tmp_path):
    (tmp_path / "a").write_text(json.dumps(ROWS * 10_000))
    parts = pickle.loads(pickle.dumps(list(sources.partitions(tmp_path / "a"))))
    names = [record.source.rpartition(":")[2] for part in parts for record in part]
    assert len(parts) > 1 and names == [str(n + 1) for n in range(20_000)]


def test_a_long_first_line_of_json_lines(pairs):
    assert len(pairs(as_lines([{"text": "a" * 600_000}, *ROWS]))) == 3


def test_two_arrays_of_messages_are_in_doubt(read):
    with pytest.raises(InputError, match="train, test"):
        read(json.dumps({"train": ROWS, "test": ROWS}))
    with pytest.raises(InputError, match="replies, the object around it"):
        read(json.dumps({"text": "Hi", "replies": [{"text": "Hello"}]}))


def test_json_past_its_limits(read, monkeypatch):
    with pytest.raises(InputError, match="nested too deeply"):
        read('[{"text": ' + "[" * 500_000)
    monkeypatch.setattr(limits, "SPREADSHEET_CELLS", 1000)
    with pytest.raises(InputError, match="1,000 values"):
        read('[{"text": "a"},' + "[]," * 1000 + "[]]")


def test_parquet_packed_and_damaged(pairs):
    assert pairs(gzip.compress(as_parquet(ROWS))) == PAIRS
    with pytest.raises(InputError, match="not a readable Parquet file"):
        pairs(as_parquet(ROWS)[:-20])


def rezipped(data, change):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w", 8) as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return file.getvalue()


def test_one_huge_shared_string_is_refused(read):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet().write_column(0, 0, ["word"] * 20_000)
    huge = rezipped(file.getvalue(), lambda _, xml: xml.replace(b">word<", b">%032000d<" % 1))
    with pytest.raises(InputError, match="larger than the limit"):
        read(huge)


@pytest.mark.parametrize(("rows", "cells"), [(10**6, 90), (10**6, 11)])
def test_repetition_in_an_ods_is_refused(read, rows, cells):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as ods:
        ods.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        ods.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        ods.writestr(
            "content.xml",
            f'<table:table table:name="S"><table:table-row table:number-rows-repeated="{rows}">'
            f'<table:table-cell table:number-columns-repeated="{cells}" office:value-type="string">'
            "<text:p>hi</text:p></table:table-cell></table:table-row></table:table>",
        )
    with pytest.raises(InputError, match="larger than the limit"):
        read(file.getvalue())


def test_rows_of_a_spreadsheet_keep_their_numbers(read):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["C3"], book.active["D3"] = "spam", "Win now"
    book.save(file)
    assert read(file.getvalue())[0].source.endswith(":3")


def test_own_labels_that_are_long_numbers_stay_apart(pairs):
    names = {"1000001": "spam", "1000002": "ham"}
    found = pairs("text,label\nWin now,1000001\nSee you,1000002.0\n", label_names=names)
    assert found == [("spam", "Win now"), ("ham", "See you")]


def test_long_numbers_beside_word_counts_are_ids(read):
    table = "ticket,the,win,cash,class\n1000001,1,1,0,1\n1000002,1,0,1,0\n"
    assert read(table)[0].content.counts == {"the": 1, "win": 1}
