import unicodedata

import pytest

from hamsift import InputError, limits, sources

MAIL = b"From: ann@example.org\nSubject: Lunch\n\nAt noon?\n"


@pytest.fixture
def walk(tmp_path):
    """`walk(names)` saves a mail under each name, and gives what was read and what was skipped."""

    def walk(names, start="", **options):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(MAIL)
        skipped = sources.Skipped()
        found = {
            record.source.removeprefix(f"{tmp_path}/"): (record.label or record.role, record.user)
            for record in sources.records(tmp_path / start, skipped=skipped, **options)
        }
        return found, "\n".join(skipped.report()).replace(f"{tmp_path}/", "")

    return walk


@pytest.mark.parametrize(
    ("folder", "meaning"),
    [
        ("Spamverdacht", "spam"),
        ("Courrier indésirable", "spam"),
        (unicodedata.normalize("NFD", "Gelöschte Elemente"), "trash"),
        ("box/.Courrier ind&AOk-sirable/cur", "spam"),
        ("box/.&BCEEPwQwBDw-/cur", "spam"),
        ("box/.INBOX.Junk/cur", "spam"),
        ("box/.Trash.Projects/cur", "trash"),
        ("box/.Junk.Not Spam/cur", "ham"),
        ("[Gmail].Entwürfe/cur", "drafts"),
        ("box/.R&-D/cur", None),
        ("spam.example.org", None),
    ],
)
def test_folder_names_in_other_languages_and_spellings(walk, folder, meaning):
    assert walk([f"{folder}/1"]) == ({f"{folder}/1": (meaning, None)}, "")


def test_deleted_mail_is_skipped_and_said(walk):
    found, said = walk(["mh/1", "mh/,2", "mh/#3", "mh/.mh_sequences", "box/cur/4!2,ST"])
    assert list(found) == ["mh/1"]
    assert said == "skipped deleted mail: box/cur/4!2,ST and 2 more"


def test_a_tree_of_maildirs_is_read_with_their_subfolders(walk):
    expected = {
        "ann/cur/1": (None, "ann"),
        "ann/.Archive/cur/2": (None, "ann"),
        "ann/.Junk/new/3": ("spam", "ann"),
        "ann/Sent/cur/4": ("sent mail", "ann"),
    }
    found, said = walk([*expected, "ann/tmp/5", "ann/maildirsize", "ann/sieve/rules", ".git/HEAD"])
    assert found == expected
    assert "hidden folders: .git" in said and "ann/sieve/rules" in said


def test_one_maildir_says_that_its_subfolders_were_skipped(walk, tmp_path):
    names = ["cur/1", ".Archive/cur/2", ".Junk/cur/3"]
    found, said = walk(names, elsewhere={str(tmp_path.resolve() / ".Junk")})
    assert list(found) == ["cur/1"]
    assert "--maildirs" in said and said.endswith(": .Archive")


def test_a_site_is_labelled_by_what_its_users_did(walk):
    expected = {
        "example.org/ann/cur/1:2,S": ("ham", "ann@example.org"),
        "example.org/ann/.Archive/new/2": ("ham", "ann@example.org"),
        "example.org/ann/.Junk/new/3": ("spam", "ann@example.org"),
        "example.org/ann/.Trash/cur/4:2,S": ("trash", "ann@example.org"),
        "home/bob/Maildir/cur/5:2,RS": ("ham", "bob"),
        "home/cy/.maildir/.Spam/cur/6:2,": ("spam", "cy"),
        "home/cy/.maildir/cur/7:2,S": ("ham", "cy"),
        "home/di/Mail/INBOX/cur/8:2,S": ("ham", "di"),
        "home/di/Mail/Work/cur/9:2,": ("ham", "di"),
    }
    unread = ["example.org/ann/new/a", "example.org/ann/cur/b:2,", "home/di/Mail/INBOX/new/c"]
    others = ["home/bob/diary.txt", "example.org/ann/.Notes/cur/d:2,S"]
    found, said = walk([*expected, *unread, *others], maildirs=True)
    assert found == expected
    assert "which may be spam: example.org/ann/cur/b:2, and 2 more" in said
    assert "diary.txt" in said and ".Notes" in said
    junk = "example.org/ann/.Junk/new/3"
    assert walk([], "example.org/ann/.Junk", maildirs=True)[0] == {junk: expected[junk]}


def test_the_name_of_a_sites_folder_labels_nothing(walk):
    assert walk(["spam/ann/cur/1:2,S"], "spam", maildirs=True)[0] == {
        "spam/ann/cur/1:2,S": ("ham", "ann")
    }


def takeout(*labels):
    envelope = b"From 1@xxx Tue Mar 04 09:15:00 +0000 2025\n"
    return b"".join(
        envelope + f"X-Gmail-Labels: {each}\n".encode() + MAIL + b"\n" for each in labels
    )


def test_a_takeout_in_an_unknown_language_is_refused(read):
    lithuanian = takeout("Gautieji,Atidaryta", "Šlamštas,Neskaityti", "Spam")
    with pytest.raises(InputError, match=r"unknown language \(such as 'atidaryta'\)"):
        read(lithuanian)
    assert len(read(lithuanian, labels=False)) == 3


def test_one_known_label_shows_a_takeouts_language(read):
    found = read(takeout("Arbete", "Skräppost", "Papperskorgen", "Inkorgen,Öppnat"))
    assert [record.label or record.role for record in found] == ["ham", "spam", "trash", "ham"]


@pytest.mark.parametrize(
    ("name", "meaning"),
    [
        ("Junk_Email", "spam"),
        ("Correo electrónico no deseado", "spam"),
        ("Lixo Eletronico", "spam"),
        ("Messages supprimés", "trash"),
        ("Anti-spam research", None),
        ("Mail", None),
    ],
)
def test_a_special_folder_is_known_however_it_is_spelled(tmp_path, name, meaning):
    (tmp_path / name).mkdir()
    (tmp_path / name / "a.eml").write_bytes(MAIL)
    assert [it.label or it.role for it in sources.records(tmp_path)] == [meaning]


def test_folders_nested_too_deeply_are_one_bad_record(tmp_path):
    (tmp_path / "mail").write_bytes(MAIL)
    deepest = tmp_path
    for _ in range(limits.FOLDER_DEPTH + 1):
        (deepest := deepest / "a").mkdir()
    too_deep, mail = sources.records(tmp_path)
    assert (too_deep.source, mail.content) == (str(deepest), MAIL)
    assert "nested past the limit" in too_deep.reason
