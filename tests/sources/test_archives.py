import bz2
import gzip
import io
import lzma
import pickle
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hamsift import InputError, limits, message, sources

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FIXTURES = Path(__file__).parents[1] / "fixtures" / "files"
MAIL = b"From: ann@example.org\nSubject: Lunch\n\nAt noon?\n"
MBOX = (b"From ann Tue Mar  4 09:15:00 2025\n" + MAIL + b"\n") * 2
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstd.compress]


def tar(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname, content = tarfile.SYMTYPE, content, b""
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return packed.getvalue()


def tgz(members):
    return gzip.compress(tar(members))


def zipped(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def stored(members):
    return zipped(members, zipfile.ZIP_STORED)


def meanings(records, root):
    return {r.source.removeprefix(f"{root}/"): r.label or r.role for r in records}


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_compressed_files_and_maildirs_are_read(tmp_path, pairs, compress):
    (tmp_path / "box/cur").mkdir(parents=True)
    (tmp_path / "box/cur/1:2,S").write_bytes(compress(MAIL))
    assert [record.content for record in sources.records(tmp_path / "box")] == [MAIL]
    assert pairs(compress(MBOX)) == pairs(compress(tar({"box": MBOX}))) == [(None, MAIL)] * 2
    with pytest.raises(InputError, match="damaged or cut short"):
        pairs(compress(MBOX)[:-5])


def test_a_maildir_says_which_mail_it_cannot_read(tmp_path):
    (tmp_path / "cur").mkdir()
    for name in "dovecot-zstd", "dovecot-encrypted":
        (tmp_path / "cur" / f"1.{name}").write_bytes((FIXTURES / name).read_bytes())
    (tmp_path / "cur/2").write_bytes(b"Dovecot-LZ4\r\x2a\x9b\xc5\0\1\0\0\0\0\0\x30\xf0\x20" + MAIL)
    (tmp_path / "cur/3").touch()
    encrypted, toner, lz4, empty = sources.records(tmp_path)
    assert "toner" in message.read(toner.content).subject
    assert "encrypted" in encrypted.reason and "LZ4" in lz4.reason and "empty" in empty.reason


@pytest.mark.parametrize("pack", [tar, tgz, zipped, stored])
def test_an_archive_is_read_as_its_folder_is(tmp_path, read, pack):
    members = {
        "ann/cur/1:2,S": MAIL,
        "ann/cur/2:2,ST": MAIL,
        "ann/tmp/1700000000.M1.host": MAIL,
        "ann/.Junk/cur/3:2,": zstd.compress(MAIL),
        "ann/.Junk/dovecot.index": b"\0" * 99,
        "ann/.Gel&APY-schte Elemente/cur/4:2,": MAIL,
        "Courrier indésirable.mbox": MBOX,
        "inner.zip": zipped({"spam/5.eml": MAIL}),
        "mh/6": MAIL,
        "mh/,7": MAIL,
        "sms.csv": b"label,text\nham,See you there\n",
        "__MACOSX/mh/._6": b"\0" * 99,
        ".git/config": b"[core]",
    }
    for name, content in members.items():
        (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "tree" / name).write_bytes(content)
    found = meanings(read(pack(members)), tmp_path / "source")
    assert found == meanings(sources.records(tmp_path / "tree"), tmp_path / "tree")
    assert found == {
        "ann/cur/1:2,S": None,
        "ann/.Junk/cur/3:2,": "spam",
        "ann/.Gel&APY-schte Elemente/cur/4:2,": "trash",
        "Courrier indésirable.mbox:1": "spam",
        "Courrier indésirable.mbox:2": "spam",
        "inner.zip/spam/5.eml": "spam",
        "mh/6": None,
        "sms.csv:2": "ham",
    }
    sent = pickle.dumps(list(sources.partitions(tmp_path / "source")))
    assert sum(len(list(part)) for part in pickle.loads(sent)) == len(found)


def test_only_the_mail_of_a_takeout_is_read(read):
    takeout = (FIXTURES.parent / "mbox/google-takeout.mbox").read_bytes()
    members = {
        "Takeout/archive_browser.html": b"<html>Your archive</html>",
        "Takeout/Mail/User Settings/Filters.json": b'{"filter": []}',
        "Takeout/Mail/All mail Including Spam and Trash.mbox": takeout,
    }
    skipped = sources.Skipped()
    labels = [record.label for record in read(tgz(members), skipped=skipped)]
    assert labels == [record.label for record in read(takeout)] and "spam" in labels
    assert skipped.report()[0].endswith("archive_browser.html and 1 more")


def test_an_archive_or_an_upload_never_leads_to_other_files(tmp_path, read):
    secret = tmp_path / "secret"
    secret.write_bytes(MAIL)
    index = f"spam {secret}\n".encode()
    skipped = sources.Skipped()
    [bad] = read(tar({"link": str(secret), "index": index}), skipped=skipped)
    assert "unpack it" in bad.reason and "links" in skipped.report()[0]
    assert MAIL not in [getattr(r, "content", "") for r in sources.records_of(index, "index")]
    assert list(sources.records_of(b"", str(secret))) == []


def test_uploads_give_mails_or_a_refusal():
    assert [record.source for record in sources.records_of(MBOX, "box")] == ["box:1", "box:2"]
    assert [record.content for record in sources.records_of(zipped({"a": MAIL}), "z")] == [MAIL]
    for content, cause in (
        (b"%PDF-1.7\n1 0 obj", "PDF"),
        (b"\x89PNG\r\n", "PNG"),
        (b"PK\3\4", "cut"),
    ):
        [bad] = sources.records_of(content, "upload")
        assert cause in bad.reason
    [bad] = sources.records_of(zipped({"[Content_Types].xml": b"", "word/a": b""}), "letter.docx")
    assert "an office document" in bad.reason


@pytest.mark.parametrize("length", [1024, 1100, 1540])
def test_a_tar_that_is_cut_short_says_so_after_its_good_mail(length):
    good, *_, bad = sources.records_of(tar({"a": MAIL, "b": MAIL})[:length], "cut.tar")
    assert good.content == MAIL and "cut short" in bad.reason


def test_a_member_that_cannot_be_read_spoils_no_other(read):
    bad, good = read(stored({"a": MAIL, "b": MAIL}).replace(b"noon", b"dawn", 1))
    assert "damaged" in bad.reason and good.content == MAIL
    assert "unusual method" in read(zipped({"a": MAIL}, zipfile.ZIP_BZIP2))[0].reason
    locked = bytearray(stored({"a": MAIL}))
    locked[locked.index(b"PK\1\2") + 8] |= 1
    assert "password" in read(bytes(locked))[0].reason


@pytest.mark.parametrize(
    "bomb",
    [
        lambda big: gzip.compress(big),
        lambda big: zipped({"a": big, "b": MAIL}),
        lambda big: zstd.compress(tar({"a.png": b"\x89PNG" + big})),
        lambda big: zipped({"a.zip": zipped({str(n): big[:500_000] for n in range(40)})}),
        lambda big: lzma.compress(tar(dict.fromkeys(map(str, range(3000)), b"")), preset=0),
    ],
    ids=["gzip", "zip", "skipped member", "nested", "empty members"],
)
def test_a_bomb_is_refused(read, monkeypatch, bomb):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1_000_000)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(bomb(MBOX + b"a" * 10_000_000))


@pytest.mark.parametrize("pack", [lambda inner: zipped({"z": inner}), gzip.compress])
def test_nesting_has_a_limit(pack):
    content = MAIL
    for _ in range(limits.ARCHIVE_DEPTH):
        content = pack(content)
    assert [record.content for record in sources.records_of(content, "deep")] == [MAIL]
    [bad] = sources.records_of(pack(content), "deep")
    assert "nested" in bad.reason


def test_apple_mail_gives_its_mails_and_not_their_attachments(tmp_path):
    data = tmp_path / "Junk.mbox/Data"
    for folder in "Messages", "Attachments":
        (data / folder).mkdir(parents=True)
    (data / "Messages/1.emlx").write_bytes((FIXTURES / "apple.emlx").read_bytes())
    (data / "Attachments/note.txt").write_text("A note")
    [record] = sources.records(tmp_path)
    assert record.label == "spam"
    assert message.identity(record.content) == message.identity(
        (FIXTURES / "apple.eml").read_bytes()
    )


def test_outlook_files_are_mail(read):
    [received] = sources.records(FIXTURES / "received.msg")
    mail = message.read(received.content)
    assert (mail.sender, mail.subject) == ("win@example.net", "Prize waiting")
    assert mail.text.startswith("Claim your café prize") and mail.filenames == ["form.pdf"]
    assert mail.links == ["http://prizes.example/"]
    assert (
        read((FIXTURES / "received.msg").read_bytes(), "no suffix")[0].content == received.content
    )
    [internal] = sources.records(FIXTURES / "internal.msg")
    mail = message.read(internal.content)
    assert (mail.sender, mail.subject) == ("ann@example.org", "Grüße aus Köln")
    assert mail.text == "Lunch at noon?" and ("to", "bob@example.org") in mail.headers


def test_outlook_files_name_the_extra_that_they_need(monkeypatch):
    monkeypatch.setitem(sys.modules, "oxmsg", None)
    [bad] = sources.records(FIXTURES / "internal.msg")
    assert "'outlook' extra" in bad.reason


SAMPLES = [
    *(pack({"a": MAIL, "long" * 40: MBOX}) for pack in (tar, zipped, stored)),
    *(compress(MBOX) for compress in COMPRESSORS),
    (FIXTURES / "received.msg").read_bytes(),
]


@settings(max_examples=300, derandomize=True)
@given(st.sampled_from(SAMPLES), st.lists(st.tuples(st.integers(0), st.binary(max_size=4))))
def test_damage_gives_records_and_no_exception(sample, changes):
    damaged = bytearray(sample)
    for at, new in changes:
        at %= len(sample)
        damaged[at : at + len(new)] = new
    for record in sources.records_of(bytes(damaged), "damaged.msg"):
        assert isinstance(record, sources.Record) or record.reason
