import contextlib
import lzma
import pickle

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hamsift import InputError, limits, sources

MAIL = b"From: ann@example.org\nSubject: Lunch\n\nham,at noon\nspam,or later\n"


@pytest.mark.parametrize(
    "mail",
    [
        MAIL,
        b"\xef\xbb\xbf" + MAIL,
        b"Subject: only\n\nHello",
        b"a broken line\n" + MAIL,
        b"X-Padding: x\n" * 10_000 + MAIL,
    ],
    ids=range(5),
)
def test_one_mail_stays_bytes(pairs, mail):
    assert pairs(mail) == [(None, mail)]


def test_json_lines(pairs):
    lines = [
        '\ufeff{"label": "spam", "text": "Win"}',
        "",
        '{"Message": "Café", "Class": 0, "id": 7}\r',
        "{broken",
        '{"label": "maybe", "text": "x"}',
        '{"label": true, "text": null}',
        '{"text": "no label"},',
    ]
    bad = [("bad", "4"), ("bad", "5"), ("bad", "6")]
    assert pairs("\n".join(lines)) == [("spam", "Win"), ("ham", "Café"), *bad, (None, "no label")]


def test_json_keys_can_be_named(pairs):
    assert pairs('{"a": "Win", "b": 1}', text_column="a", label_column="b") == [("spam", "Win")]


def test_word_counts(read):
    first, second, bad = read("/0/1 ham need 1 35 2 need 3\n/0/2 spam win 1\n/0/3 ham odd\n")
    assert (first.label, first.content.id) == ("ham", "/0/1")
    assert first.content.counts == {"need": 4, "35": 2}
    assert second.label == "spam"
    assert bad.source.endswith(":3")


def test_an_index_names_files_beside_it(tmp_path, read):
    (tmp_path / "a mail").write_bytes(MAIL)
    (tmp_path / "b").write_text("A plain text")
    mail, text, missing, unknown = read("spam a mail\r\nHAM b\nham gone\nmaybe b\n", "index")
    assert (mail.label, mail.content) == ("spam", MAIL)
    assert (text.label, text.content) == ("ham", "A plain text")
    assert "index:3" in str(missing) and "No such file" in missing.reason
    assert "unknown label 'maybe'" in unknown.reason
    assert len(list(sources.records(tmp_path))) == 4


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lzma.compress(MAIL)[:-9], "xz-compressed data is damaged"),
        (b"PK\x03\x04" + bytes(50), "archive is damaged"),
        (b'[\n {\n  "text": "a"\n ', "not valid JSON"),
    ],
    ids=["xz", "zip", "json"],
)
def test_what_is_no_source_names_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_binary_and_oversized_files_are_bad_records(read, monkeypatch):
    assert "not mail" in read(bytes(range(256)))[0].reason
    monkeypatch.setattr(limits, "MESSAGE_BYTES", len(MAIL))
    assert read(MAIL)[0].content == MAIL
    assert "limit" in read(MAIL + b"x")[0].reason


def tree(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(MAIL)
    return {
        record.source.removeprefix(f"{root}/"): record.label if record.taught else "untaught"
        for record in sources.records(root)
    }


def test_a_maildir_is_one_mailbox(tmp_path):
    others = ["tmp/3", "cur/4:2,ST", ".Junk/cur/5", "Junk/cur/6", "dovecot.index", "maildirsize"]
    assert tree(tmp_path, "cur/1:2,S", "new/2", *others) == {"cur/1:2,S": None, "new/2": None}
    assert tree(tmp_path / "cur") == {"1:2,S": None}


def test_partitions_can_be_read_from_another_working_folder(tmp_path, monkeypatch):
    tree(tmp_path, "mail/one.eml", "mail/box/cur/1")
    (tmp_path / "lines").write_text('{"text": "a"}\n{"text": "b"}\n')
    monkeypatch.chdir(tmp_path)
    sent = pickle.dumps([*sources.partitions("mail"), *sources.partitions("lines")])
    monkeypatch.chdir("/")
    found = {record.source: record.content for part in pickle.loads(sent) for record in part}
    assert found == {"mail/box/cur/1": MAIL, "mail/one.eml": MAIL, "lines:1": "a", "lines:2": "b"}


def test_a_tree_is_labelled_by_its_folders(tmp_path):
    expected = {
        "a.eml": None,
        "Inbox/cur/1": None,
        "Junk/cur/2": "spam",
        "Trash/cur/3": "untaught",
        "ham/2024/4": "ham",
        "new/5": None,
    }
    (tmp_path / "loop").symlink_to(tmp_path)
    assert tree(tmp_path, *expected, "Inbox.msf", ".DS_Store") == expected


PIECES = [
    '"',
    ",",
    "\t",
    "\n",
    "\r",
    " ",
    "spam",
    "ham",
    "1",
    "text",
    "label",
    '{"',
    "\0",
    "é",
    ":",
]


@settings(max_examples=500, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.binary(),
    st.sampled_from(["any", "any.csv", "any.jsonl", "index"]),
)
def test_any_content_gives_records_or_one_clear_error(read, content, name):
    with contextlib.suppress(InputError):
        for record in read(content, name):
            assert isinstance(record, sources.BadRecord) or record.label in ("spam", "ham", None)
