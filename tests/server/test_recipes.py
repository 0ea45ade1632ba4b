"""The files in recipes/, unchanged, with the real Postfix, Dovecot, Exim and procmail."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from server.helpers import FORGED, HAM, SPAM, mail, text
from server.mail_host import DOVECOT_DIALECTS, EXIM, verdicts
from server.mail_site import HISTORY, INSTALLED, MODEL, RECIPES, UNIT
from waiting import eventually

SMTP_PORTS = {"postfix": 25, "exim": 2525}


@pytest.fixture(scope="module", params=DOVECOT_DIALECTS)
def host(request, new_site, program):
    exim = program("exim4", "/opt/hamsift-exim/usr/sbin")
    # With users' models on, the recipe must still teach the site's.
    with new_site(request.param, "--users /var/lib/hamsift/users") as host:
        host.run("cp recipes/exim/hamsift.acl /var/lib; cat > /var/lib/exim.conf", EXIM)
        host.run("install -d -o Debian-exim /var/spool/exim4 /var/log/exim4")
        host.run(f"{exim} -C /var/lib/exim.conf -bd")
        yield host


@pytest.fixture
def lessons(host):
    def count():
        [status] = host.hamsift(f"status --model {MODEL}")
        return status["spam"], status["ham"]

    return count


@pytest.fixture
def user(request):
    return re.sub(r"\W", "", request.node.name)[-40:].lower()


def test_a_rescued_mail_teaches_and_its_like_reaches_the_inbox(host, lessons, user):
    def newsletter(issue):
        news = "Allotment society gazette: seed swap, compost rota and the marrow show, issue"
        raw = mail("spam", issue, body=f"{news} {issue}. {text('spam', 3)}")
        return re.sub(rb"sender\d@spam", b"gazette@allotment", raw)

    spam, ham = lessons()
    with host.mailbox(user) as mailbox:
        host.send(newsletter(2001), user)
        folder, raw = mailbox.receive()
        assert (folder, verdicts(raw)) == ("Junk", ["Yes", "YES"])
        mailbox.move_last("Junk", "INBOX")
        assert lessons() == (spam, ham + 1)
        host.send(newsletter(2002), user)
        folder, raw = mailbox.receive()
        assert folder == "INBOX" and b"issue 2002" in raw
        mailbox.move_last("INBOX", "Junk")
        assert lessons() == (spam + 1, ham + 1)
    assert "Error" not in host.run("cat /var/log/dovecot")


def test_deleting_or_sorting_junk_teaches_nothing(host, lessons, user):
    before = lessons()
    with host.mailbox(user) as mailbox:
        for target in ("Trash", "Bin", '"Deleted Items"', "Junk.Old"):
            host.send(SPAM, user)
            assert mailbox.receive()[0] == "Junk"
            mailbox.move_last("Junk", target)
    assert lessons() == before


def test_uploading_into_junk_teaches(host, lessons, user):
    spam, ham = lessons()
    with host.mailbox(user) as mailbox:
        mailbox.create("Junk")
        assert mailbox.append("Junk", None, None, mail("spam", 2003))[0] == "OK"
    assert lessons() == (spam + 1, ham)


def test_a_users_own_sieve_rule_comes_first(host, user):
    rule = 'require "fileinto"; if address :is "from" "sender0@spam.example" { fileinto "INBOX"; }'
    host.run(f"install -d -o vmail /var/mail/{user}; cat > /var/mail/{user}/.dovecot.sieve", rule)
    with host.mailbox(user) as mailbox:
        for seed, folder in [(7000, "INBOX"), (7001, "Junk")]:
            host.send(mail("spam", seed), user)
            assert mailbox.receive()[0] == folder


@pytest.mark.parametrize("port", SMTP_PORTS.values(), ids=SMTP_PORTS)
class TestMailServer:
    def test_mail_is_tagged_and_forged_tags_are_removed(self, host, user, port):
        large = SPAM + b"".join(text("spam", n).encode() + b"\r\n" for n in range(4000))
        with host.mailbox(user) as mailbox:
            for sent, expected in [
                (mail("ham", 3000, extra=FORGED), ("INBOX", ["No"])),
                (FORGED.encode() + HAM, ("INBOX", ["No"])),
                (mail("spam", 3000, extra="X-Spam-Status: No\r\n"), ("Junk", ["Yes", "YES"])),
                (large, ("Junk", ["Yes", "YES"])),
            ]:
                host.send(sent, user, port=port)
                folder, raw = mailbox.receive()
                assert (folder, verdicts(raw)) == expected
                assert raw.endswith(sent.partition(b"\r\n\r\n")[2]) and b"\tforged" not in raw

    def test_the_history_names_the_recipient(self, host, user, port):
        host.send(SPAM, user, port=port)
        [entry] = eventually(lambda: host.hamsift(f"history {HISTORY} --user {user}"))
        assert (entry["user"], entry["verdict"]) == (f"{user}@mail.example", "spam")

    def test_a_submission_is_left_untouched(self, host, user, port):
        sent = mail("spam", 3001, extra="X-Spam-Status: Mine\r\n")
        host.send(sent, user, port=port, log_in="sender")
        with host.mailbox(user) as mailbox:
            assert verdicts(raw := mailbox.receive()[1]) == ["Mine"] and raw.endswith(sent)

    def test_mail_passes_while_hamsift_is_down(self, host, user, port):
        host.stop_hamsift()
        try:
            host.send(SPAM, user, port=port)
        finally:
            host.start_hamsift()
        with host.mailbox(user) as mailbox:
            folder, raw = mailbox.receive()
        assert (folder, verdicts(raw)) == ("INBOX", [])


def test_postfix_gives_the_command_lines_score(host, executable, user):
    host.send(sent := mail("ham", 3002, extra="X-Mailer: one\r\n\ttwo\r\n"), user)
    verdict = json.loads(host.run(f"{executable} classify - --json --model {MODEL}", sent.decode()))
    with host.mailbox(user) as mailbox:
        assert f"score={verdict['score']:.2f}".encode() in mailbox.receive()[1]


def test_procmail_files_spam(program, executable, model, tmp_path):
    (tmp_path / ".local").mkdir()
    (tmp_path / ".local/bin").symlink_to(Path(executable).parent)
    (tmp_path / "Maildir").mkdir()
    settings = [f"HOME={tmp_path}", f"DEFAULT={tmp_path}/Maildir/", f"HAMSIFT_MODEL={model}"]
    for raw, folder, expected in [(SPAM, ".Junk/new", ["Yes", "YES"]), (HAM, "new", ["No"])]:
        command = [program("procmail"), "-m", *settings, RECIPES / "procmail/procmailrc"]
        subprocess.run(command, input=raw.replace(b"\r\n", b"\n"), check=True)
        [delivered] = (tmp_path / "Maildir" / folder).iterdir()
        assert verdicts(delivered.read_bytes()) == expected


def test_systemd_accepts_the_unit_and_rates_it_as_hardened(program, executable, tmp_path):
    unit = tmp_path / "hamsift.service"
    unit.write_text(UNIT.replace(INSTALLED, executable))
    analyze = program("systemd-analyze")
    verified = subprocess.run([analyze, "verify", unit], capture_output=True, text=True)
    assert verified.returncode == 0 and "hamsift" not in verified.stderr
    subprocess.run([analyze, "security", "--offline=yes", "--threshold=20", unit], check=True)
