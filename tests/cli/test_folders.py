import json
import tarfile

from hamsift import Filter

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def save(folder, mails, flags="S"):
    (folder / "cur").mkdir(parents=True, exist_ok=True)
    for number, mail in enumerate(mails):
        (folder / "cur" / f"{number}.{flags}:2,{flags}").write_bytes(mail)


def teachers():
    with Filter("model.db") as filter:
        return {it["by"]: (it["spam"], it["ham"]) for it in filter.teachers()}


def test_one_command_teaches_a_site_and_says_what_it_skipped(hamsift, folder, spam, ham):
    ann, bob = folder / "mail/example.org/ann", folder / "mail/example.org/bob"
    save(ann, ham[:5])
    save(ann, spam[:1], flags="")
    save(ann / ".Archive.2024", ham[5:8])
    save(ann / ".Junk", spam[1:5])
    save(ann / ".Trash", spam[5:7])
    save(bob, ham[8:10])
    save(bob / ".Missed", spam[7:10])
    result = hamsift("learn", "--json", "--spam", bob / ".Missed", "--maildirs", "mail")
    assert result.returncode == 0
    assert json.loads(result.stdout)["left_out"] == 2
    assert b"skipped unread mail" in result.stderr and b"trash (2)" in result.stderr
    assert teachers() == {"ann@example.org": (4, 8), "bob@example.org": (0, 2), None: (3, 0)}


def test_ham_of_a_tree_takes_the_archives_and_counts_the_junk(hamsift, folder, spam, ham):
    save(folder / "mail/ann", ham[:2])
    save(folder / "mail/ann/.Archive", ham[2:5])
    save(folder / "mail/ann/.Junk", spam[:4])
    result = hamsift("learn", "--by", "admin", "--ham", "mail")
    assert result.stdout == b"5 learned, 4 left out\n" and b"spam (4)" in result.stderr
    assert teachers() == {"admin": (0, 5)}


def test_a_message_in_an_archive_can_be_named(objects, taught, save_mbox, spam, ham):
    with tarfile.open("mail.tgz", "w:gz") as archive:
        archive.add(save_mbox("inbox", [ham[0], spam[0]]))
    [verdict] = objects("classify", "mail.tgz/inbox:2")
    assert (verdict["source"], verdict["verdict"]) == ("mail.tgz/inbox:2", "spam")


def test_a_picture_is_no_lesson_but_passes_through_the_filter(hamsift, taught):
    result = hamsift("learn", "--spam", "-", input=PNG)
    assert result.returncode == 1 and b"PNG image" in result.stderr
    result = hamsift("filter", input=PNG)
    assert (result.returncode, result.stdout) == (0, PNG) and b"PNG image" in result.stderr
