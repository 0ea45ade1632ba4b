import gzip
import json
import pickle
import re
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamsift import InputError, limits, message, sources
from hamsift.sources import splitter, stream

CASES = Path(__file__).parents[1] / "fixtures" / "mbox"
EXPECTED = json.loads((CASES / "expected.json").read_text())
ENVELOPE = b"From ann@example.org Tue Mar  4 09:15:00 2025\n"


def mbox(mails):
    return b"".join(ENVELOPE + re.sub(rb"(?m)^(>*From )", rb">\1", mail) + b"\n" for mail in mails)


def mail(number, body=b"Hello\n"):
    return b"From: ann@example.org\nSubject: %d\n\n%s" % (number, body)


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize(
    "save",
    [
        bytes,
        gzip.compress,
        lambda data: re.sub(rb"\r?\n", b"\r\n", data),
        lambda data: re.sub(rb"\r?\n", b"\r", data),
        lambda data: b"\xef\xbb\xbf\n" + data,
    ],
    ids=["plain", "gzip", "crlf", "cr", "bom"],
)
def test_cases(read, name, save):
    expected = EXPECTED[name]
    records = read(save((CASES / name).read_bytes()))
    found = {message.read(record.content).subject: record for record in records}
    assert len(records) == expected["count"]
    assert list(found) == expected["subjects"]
    for subject, lines in expected.get("body_lines", {}).items():
        assert set(lines) <= set(found[subject].content.decode().splitlines())
    spam = [subject for subject, record in found.items() if record.label == "spam"]
    assert spam == expected.get("labelled_spam", [])


@pytest.mark.parametrize(
    ("labels", "label", "taught"),
    [
        ("Inbox,Opened", "ham", True),
        ("Spam,Unread", "spam", True),
        ('Archived,"Bills,Spam,Old",\n Not Spam', "ham", True),
        ("=?UTF-8?B?0KHQv9Cw0Lw=?=", "spam", True),
        ("Spam,=?utf-7?q?+2AA-?=", "spam", True),
        ("=?UTF-8?Q?Papierkorb,Ge=C3=B6ffnet?=", None, False),
        *((name, None, False) for name in ("Trash,Spam", "Drafts", "Inbox,Sent", "Chat")),
    ],
)
def test_takeout_labels(read, labels, label, taught):
    [record] = read(mbox([f"X-Gmail-Labels: {labels}\n".encode() + mail(1)]))
    assert (record.label, record.taught) == (label, taught)


def test_a_sender_cannot_forge_what_the_mailbox_notes(pairs):
    forged = b"Received: by mx\nX-Mozilla-Status: 0008\nX-Gmail-Labels: Inbox\n" + mail(1)
    assert pairs(mbox([forged])) == [(None, forged)]


@pytest.mark.parametrize(
    "line",
    [
        b"From 10:00 to 12:00 on 3 May 2025\nRoom: 4\n",
        b"From 09:00:00 until noon\nRoom: 4\n",
        b"From the desk of John Doe Inc at 10:00\nTo: all\n",
        b"From me\nwith love\n",
    ],
)
def test_unquoted_body_lines_do_not_separate(pairs, line):
    assert pairs(ENVELOPE + mail(1, line)) == [(None, mail(1, line))]


@pytest.mark.parametrize(
    "envelope",
    [
        b"From MAILER-DAEMON\n",
        b"From - Tue, 04 Mar 2025 09:15:00 GMT\n",
        b"From a Tue Mar 4 09:15 2025\n",
    ],
)
def test_other_envelopes_separate(pairs, envelope):
    assert pairs(envelope + mail(1) + b"\n" + envelope + mail(2)) == [
        (None, mail(1)),
        (None, mail(2)),
    ]


def test_a_header_that_its_writer_took_for_an_envelope_separates(read):
    assert len(read(mbox([mail(1)]) + b"From : ann@example.org\r\n" + mail(2))) == 2


def test_a_saved_mail_is_not_split_at_an_envelope_that_it_quotes(pairs):
    saved = ENVELOPE + mail(1, b"Forwarded:\n\n" + ENVELOPE + mail(2))
    assert pairs(saved, "saved.eml") == [(None, saved)]


@pytest.mark.parametrize("block", [100, 2047, 2048, 2049, 5000, 1 << 20])
@pytest.mark.parametrize("save", [bytes, gzip.compress])
def test_blocks_and_pickling_change_nothing(tmp_path, monkeypatch, block, save):
    monkeypatch.setattr(stream, "PARTITION_BYTES", block)
    mails = [mail(n, b"From here\n>From there\n" * (n * 7 % 190)) for n in range(150)]
    path = tmp_path / "box"
    path.write_bytes(save(mbox(mails)))
    parts = [pickle.loads(pickle.dumps(part)) for part in sources.partitions(path)]
    found = [(record.source, record.content) for part in parts for record in part]
    assert found == [(f"{path}:{n}", content) for n, content in enumerate(mails, 1)]


def test_a_partition_of_a_file_travels_without_its_bytes(tmp_path):
    (tmp_path / "box").write_bytes(mbox([mail(1, b"word\n" * 50_000)] * 20))
    parts = list(sources.partitions(tmp_path / "box"))
    assert len(parts) > 2
    assert max(len(pickle.dumps(part)) for part in parts) < 1000


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("save", [bytes, gzip.compress])
def test_an_oversized_mail_is_one_bad_record_in_bounded_memory(tmp_path, monkeypatch, place, save):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 100_000)
    mails = [mail(0), mail(1), mail(2)]
    mails[place] = mail(place, b"x" * 20_000_000 + b"\n")
    (tmp_path / "box").write_bytes(save(b"".join(ENVELOPE + each + b"\n" for each in mails)))
    tracemalloc.start()
    records = list(sources.records(tmp_path / "box"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000
    assert [record.source[-2:] for record in records] == [":1", ":2", ":3"]
    assert "limit" in records.pop(place).reason
    assert [record.content for record in records] == mails[:place] + mails[place + 1 :]


def test_gzip_that_is_cut_short_says_so(read):
    with pytest.raises(InputError, match="cut short"):
        read(gzip.compress(mbox([mail(1)] * 100))[:-20])


PIECES = [ENVELOPE, b"From ", b">", b"\n", b"\r\n", b"a: b", b" ", b"Received:", b"\xff", b"F"]


@given(st.lists(st.sampled_from(PIECES)).map(b"".join))
def test_the_splitter_stays_within_any_bytes(data):
    starts = splitter.message_starts(data, 0, len(data))
    assert all(data[start - 1 : start + 5] == b"\nFrom " for start in starts)
    for start, end in zip([0, *starts], [*starts, len(data)], strict=True):
        found = splitter.message(data, start, end)
        assert found.replace(b">", b"") in data[start:end].replace(b">", b"")
        assert (splitter.mailbox_header(found, b"a:") or b"") in found


@pytest.mark.parametrize(
    "lines",
    ["From here\nhttp://example.com/", "From Ann, Tue Mar  4 09:15:00 2025 we go\nhome"],
)
def test_prose_that_is_nearly_an_envelope(pairs, lines):
    mail = f"Subject: a\n\nhi\n\n{lines}\n".encode()
    envelope = b"From a@example.com Tue Mar  4 09:15:00 2025\n"
    assert pairs(b"\n".join([envelope + mail] * 2)) == [(None, mail)] * 2


def test_a_folders_internal_data_is_no_message(pairs):
    envelope = "From MAILER_DAEMON Tue Mar  4 09:15:00 2025\n"
    box = f"{envelope}X-IMAP: 1741079700 0000000002\n\ninternal\n\n{envelope}Subject: a\n\nhi\n"
    assert pairs(box) == [(None, b"Subject: a\n\nhi\n")]
