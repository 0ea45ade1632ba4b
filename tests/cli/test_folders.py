import json
import tarfile
from pathlib import Path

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
    result = hamsift("learn", "mail")
    assert result.returncode == 1 and b"--maildirs" in result.stderr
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


def sent(number):
    return f"From: me@example.org\nTo: friend{number}@example.net\nSubject: Hi\n\nHello\n".encode()


def rule(number, user=None):
    with Filter("model.db") as filter:
        mail = f"From: friend{number}@example.net\nSubject: Prize\n\nClaim your prize\n".encode()
        return filter.classify(mail, user).rule


def test_each_user_trusts_the_people_in_their_own_sent_mail(hamsift, folder, spam, ham):
    save(folder / "mail/ann", ham)
    save(folder / "mail/ann/.Junk", spam)
    save(folder / "mail/ann/.Gesendet", map(sent, range(1005)))
    save(folder / "mail/ann/.Drafts", [sent(2000)])
    result = hamsift("learn", "--maildirs", "mail")
    assert result.stdout == b"60 learned, 1006 left out\n" and b"1,005 sent mails" in result.stderr
    assert rule(0, "ann") == rule(999, "ann") == rule(1004, "ann") == "correspondent"
    assert rule(0, "bob") is rule(0) is rule(2000, "ann") is None
    assert hamsift("status", "--check").returncode == 0


def test_ones_own_sent_mail_counts_without_a_user(hamsift, taught, save_mbox):
    save(Path.home() / "Maildir/.Sent", [sent(1)])
    assert hamsift("learn", "--maildirs", Path.home() / "Maildir/.Sent").returncode == 0
    assert hamsift("learn", save_mbox("Sent.mbox", [sent(2)])).returncode == 0
    assert hamsift("learn", save_mbox("all", [b"X-Gmail-Labels: Sent\n" + sent(3)])).returncode == 0
    save(Path("mail/ann/.Sent"), [sent(4)])
    assert hamsift("learn", "mail/ann/.Sent").returncode == 0
    assert rule(1) == rule(2) == rule(3) == rule(4, "ann") == "correspondent"
    assert rule(4) is None


def test_sent_mail_at_a_site_is_trusted_for_its_writer_alone(hamsift, taught, save_mbox):
    takeout = save_mbox("all", [b"X-Gmail-Labels: Sent\n" + sent(1)])
    assert b"for the user ann" in hamsift("learn", takeout, "--by", "ann").stderr
    save(Path.home() / "Maildir/.Sent", [sent(2)])
    save(Path(f"{Path.home()}2/Maildir/.Sent"), [sent(3)])
    homes = [f"{Path.home()}{suffix}/Maildir/.Sent" for suffix in ("", "2")]
    assert hamsift("learn", "--maildirs", *homes).returncode == 0
    assert rule(1, "ann") == rule(2, Path.home().name) == "correspondent"
    assert rule(1, "bob") is rule(2, "bob") is None
