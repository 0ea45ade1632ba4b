import csv
import gzip
import io

import openpyxl
import pytest

from hamsift import InputError, sources

ROWS = [
    ("ham", "Lunch at noon, in the café by the station?"),
    ("spam", "WIN £500 now; call 0800 123"),
    ("ham", 'She said "hello" and left'),
    ("spam", "Cheap pills\nbuy them today"),
    ("ham", "Ok"),
]
HEADER = ("label", "text")


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def spelled(spam, ham):
    return [(spam if label == "spam" else ham, text) for label, text in ROWS]


LAYOUTS = {
    "header": [HEADER, *ROWS],
    "no header": ROWS,
    "kaggle": [("v1", "v2", "", ""), *((*row, "", "") for row in ROWS)],
    "capitals": [("Category", " MESSAGE "), *spelled("SPAM ", "Ham")],
    "unknown names": [("Klasse", "Nachricht"), *ROWS],
    "text first": [("text", "spam"), *(row[::-1] for row in spelled(1, 0))],
    "text first, no header": [row[::-1] for row in spelled("TRUE", "FALSE")],
    "decimals": [HEADER, *spelled("1,0", "0.0")],
    "title": [("Messages",), (), ("Exported", "2025-03-04"), HEADER, *ROWS],
    "title, no header": [("Our messages of March", ""), *ROWS],
    "empty rows": [HEADER, (), *ROWS[:2], ("", ""), *ROWS[2:], ()],
    "repeated header": [HEADER, *ROWS[:2], HEADER, *ROWS[2:]],
    "youtube": [
        ("COMMENT_ID", "AUTHOR", "DATE", "CONTENT", "CLASS"),
        *(("z1", "Ann Lee", "", text, label) for label, text in spelled(1, 0)),
    ],
    "label twice": [
        ("", "label", "text", "label_num"),
        *((n, label, text, int(label == "spam")) for n, (label, text) in enumerate(ROWS)),
    ],
    "numbered, no header": [(n, *row) for n, row in enumerate(spelled(1, 0))],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("separator", ",;\t|")
def test_layouts(pairs, layout, separator):
    assert pairs(table(LAYOUTS[layout], delimiter=separator)) == ROWS


@pytest.mark.parametrize("layout", LAYOUTS)
def test_spreadsheets(pairs, layout):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["A cover sheet"])
    sheet = book.create_sheet()
    for row in LAYOUTS[layout]:
        sheet.append(row)
    book.save(file)
    assert pairs(file.getvalue()) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("save", [bytes, gzip.compress])
def test_encodings(pairs, encoding, ending, save):
    text = table([HEADER, *ROWS]).replace("\r\n", ending)
    found = pairs(save(text.encode(encoding)))
    assert found == ROWS


def test_a_short_last_line_has_the_encoding_of_the_rest(pairs):
    text = "ham,Добрый день! Встретимся завтра на вокзале\n" * 60_000 + "spam,Да"
    assert pairs(text.encode("cp1251"))[-1] == ("spam", "Да")


def test_utf8_after_a_long_stretch_of_ascii(pairs):
    found = pairs("label,text\n" + f"ham,{'plain words ' * 100}\n" * 2000 + "spam,Привет\n")
    assert (len(found), found[-1]) == (2001, ("spam", "Привет"))


@pytest.mark.parametrize(("header", "name"), [("text\n", "source"), ("", "texts.csv")])
def test_one_column(pairs, header, name):
    found = pairs(header + 'Hello, you there\nSee you\n"Yes, at noon"\n', name)
    assert found == [(None, "Hello, you there"), (None, "See you"), (None, "Yes, at noon")]


@pytest.mark.parametrize(
    "text",
    [
        "Dear Ann,\n\nlunch is fine, thanks.\nBob\n",
        "Yes, come at noon.\nNo, not on Monday.\n",
        "1, 2, 3 and go\n",
        "Note: call me\n",
        "Message, if you like\nor call\n",
        "spam is all I get\n",
    ],
)
def test_prose_is_one_text(pairs, text):
    assert pairs(text) == [(None, text)]


@pytest.mark.parametrize(
    "text",
    [
        "Subject: see you at noon",
        "Subject: lunch\n\nat noon",
        "Subject: re : lunch\nfrom : a @ example . com\n\nat noon",
        '{"text": "see you"}',
        "7 spam free 2 win 3",
        "call now 0800 win 500 or 100",
        "www.example.com/win",
    ],
)
@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("order", [1, -1])
def test_texts_that_look_like_another_format(pairs, text, separator, order):
    rows = [("spam", text), ("ham", text)]
    assert pairs(table([row[::order] for row in rows], delimiter=separator), "a.csv") == rows


@pytest.mark.parametrize("name", ["a.csv", "source"])
@pytest.mark.parametrize("rows", [ROWS, ROWS * 1000], ids=len)
def test_a_title_that_looks_like_a_header(pairs, name, rows):
    assert pairs("Date: 4 March 2025\n" + table([HEADER, *rows]), name) == rows


@pytest.mark.parametrize("name", ["a.txt", "source"])
def test_a_mail_whose_body_is_a_table_is_mail(pairs, name):
    mail = b"From: a@example.com\nSubject: counts\n\n" + table([HEADER, *ROWS]).encode()
    assert pairs(mail, name) == [(None, mail)]


@pytest.mark.parametrize("header", [[], [HEADER]])
@pytest.mark.parametrize("separator", ",\t")
def test_cells_of_many_lines(pairs, header, separator):
    rows = [(label, "From: a@example.com\n\n" + "one, two\n" * 700) for label, _ in ROWS] * 12
    assert pairs(table(header + rows, delimiter=separator)) == rows


def test_a_text_that_is_a_usual_name_is_no_header(pairs):
    assert pairs("1,win now\n0,Comment\n") == [("spam", "win now"), ("ham", "Comment")]


def test_a_huge_sparse_spreadsheet_is_refused(read):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = "text"
    book.save(file)
    with pytest.raises(InputError, match="10,000,000 cells"):
        read(file.getvalue())


def test_stray_quotation_marks_in_a_tsv_are_text(pairs):
    rows = [("ham", '"Hi there'), ("spam", 'Win a 40"'), ("ham", '"So" she said'), ("ham", '"End')]
    assert pairs("".join(f"{label}\t{text}\n" for label, text in rows)) == rows


def test_an_unclosed_quotation_mark_spoils_only_its_row(pairs):
    found = pairs('label,text\nham,"open\nspam,one\nham,"two\nlines"\nspam,"last')
    assert found == [("bad", "2"), ("spam", "one"), ("ham", "two\nlines"), ("bad", "6")]


def test_separators_in_an_unquoted_last_column_are_text(pairs):
    assert pairs("label,text\nham,one, two\nspam,three\n") == [
        ("ham", "one, two"),
        ("spam", "three"),
    ]


def test_bad_rows_are_reported_with_their_lines(pairs):
    found = pairs('label,text\nham,"a\nb"\nmaybe,c\nspam\nspam,d\n')
    assert found == [("ham", "a\nb"), ("bad", "4"), ("bad", "5"), ("spam", "d")]


def test_a_mistyped_first_label_is_not_taken_for_a_header(pairs):
    assert pairs("spma,win a prize now\nham,see you\nham,at noon\n")[0] == ("bad", "1")


def test_the_subject_joins_its_body(pairs):
    assert pairs("Subject,Message,Spam/Ham\nLunch,At noon,ham\n") == [("ham", "Lunch\nAt noon")]


@pytest.mark.parametrize(
    "text",
    [
        "label,first,second\nham,see you soon,at the station\nspam,win a prize,call us now\n",
        "label,text,body\nham,a,b\n",
        "text,before,after\nsee you,ham,spam\nwin now,spam,spam\n",
        "text,is_ham\nsee you,1\nwin now,0\n",
        "text,read\nsee you,1\nwin now,0\n",
        "text,label\nsee you,1\nwin now,2\n",
    ],
)
def test_doubt_names_the_options(read, text):
    with pytest.raises(InputError, match="--text-column and --label-column"):
        read(text)


def test_columns_by_name_or_number(pairs):
    text = "a,b,c,d\nham,spam,see you,win now\n"
    assert pairs(text, text_column="D", label_column="b") == [("spam", "win now")]
    assert pairs(text, text_column="3", label_column="1") == [("ham", "see you")]
    with pytest.raises(InputError, match="no column 'e' among a, b, c, d"):
        pairs(text, text_column="e", label_column="a")


def test_labels_can_go_unread(pairs):
    assert pairs("label,text\nmaybe,see you\n", labels=False) == [(None, "see you")]


@pytest.mark.parametrize(
    ("name", "count"), [("sms.jsonl", 5574), ("SMSSpamCollection", 5574), ("spam.csv", 5572)]
)
def test_the_sms_files_read_whole(corpus, name, count):
    labels = [record.label for record in sources.records(next(corpus("sms").rglob(name)))]
    assert (labels.count("spam"), labels.count("ham")) == (747, count - 747)
