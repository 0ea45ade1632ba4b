"""The files in recipes/, unchanged, with the real Postfix, Dovecot, Exim and procmail."""

import email
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from server.helpers import FORGED, HAM, SPAM, mail, text
from server.mail_host import DOVECOT_2_4, DOVECOT_DIALECTS, EXIM, POSTFIX, ROOT, UNSHARE, MailHost
from waiting import eventually

RECIPES = ROOT / "recipes"
DOCS = (ROOT / "docs/recipes.md").read_text()
UNIT = (RECIPES / "systemd/hamsift.service").read_text()
INSTALLED = "/opt/hamsift/bin/hamsift"
MODEL = "/var/lib/hamsift/model.db"
SMTP_PORTS = {"postfix": 25, "exim": 2525}


def documented_commands(section):
    """The first shell block under that heading, less what needs a running systemd."""
    block = re.search(rf"^## {section}\n.*?```sh\n(.*?)```", DOCS, re.S | re.M)[1]
    return re.sub(r"(?m)^systemctl .*", "", block)


def start_hamsift(host, executable, *more):
    """Run the unit's command, as root because the interpreter may be in root's home."""
    command = re.search(r"^ExecStart=(.*)", UNIT.replace("\\\n", ""), re.M)[1]
    command = " ".join([command.replace(INSTALLED, executable), *more])
    as_group = "setpriv --regid hamsift --clear-groups"
    host.run(f"{as_group} {command} > /var/log/hamsift 2>&1 & echo $! > /run/hamsift.pid")
    eventually(lambda: "listens" in host.run("cat /var/log/hamsift 2>&1 || true"))


def stop_hamsift(host):
    host.run("kill $(cat /run/hamsift.pid)")
    eventually(lambda: "stopped" in host.run("cat /var/log/hamsift"))
    host.run("rm /var/log/hamsift")


@pytest.fixture(scope="module", params=DOVECOT_DIALECTS)
def host(request, need, program, executable, taught_model, tmp_path_factory):
    for name in ("postfix", "dovecot", "sievec", "spamc", "ip", "unshare"):
        program(name)
    need(Path(DOVECOT_2_4).is_dir(), ".ci/mail-servers has not unpacked Dovecot 2.4")
    exim = program("exim4", "/opt/hamsift-exim/usr/sbin")
    need(os.geteuid() == 0 and not subprocess.call([*UNSHARE, "true"]), "namespaces need root")
    host = MailHost(tmp_path_factory.mktemp("host"))
    try:
        host.run(f"cp {taught_model} {MODEL}")
        # With users' models on, the recipe must still teach the site's.
        start_hamsift(host, executable, "--users /var/lib/hamsift/users")
        host.set_up_dovecot(request.param)
        host.run(documented_commands("Dovecot") + "dovecot > /dev/null 2>&1")
        host.run("cat > /etc/postfix/main.cf", POSTFIX)
        host.run("cp /usr/share/postfix/master.cf.dist /etc/postfix/master.cf")
        host.run(documented_commands("Postfix") + "postconf -F '*/*/chroot=n'; postfix start")
        host.run("cp recipes/exim/hamsift.acl /var/lib; cat > /var/lib/exim.conf", EXIM)
        host.run("install -d -o Debian-exim /var/spool/exim4 /var/log/exim4")
        host.run(f"{exim} -C /var/lib/exim.conf -bd")
        yield host
    finally:
        print(host.run("tail -n 50 /var/log/* /var/log/exim4/* 2>&1 || true"))
        host.close()


@pytest.fixture
def lessons(host, executable):
    def count():
        status = json.loads(host.run(f"{executable} status --json --model {MODEL}"))
        return status["spam"], status["ham"]

    return count


@pytest.fixture
def user(request):
    return re.sub(r"\W", "", request.node.name)[-40:]


def verdicts(raw):
    message = email.message_from_bytes(raw)
    statuses = [status.split(",")[0] for status in message.get_all("X-Spam-Status", [])]
    return statuses + message.get_all("X-Spam-Flag", [])


def test_a_rescued_mail_teaches_and_its_like_reaches_the_inbox(host, lessons, user):
    def newsletter(issue):
        news = "Allotment society gazette: seed swap, compost rota and the marrow show, issue"
        raw = mail("spam", issue, body=f"{news} {issue}. {text('spam', 3)[:60]}")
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

    def test_a_submission_is_left_untouched(self, host, user, port):
        sent = mail("spam", 3001, extra="X-Spam-Status: Mine\r\n")
        host.send(sent, user, port=port, log_in=True)
        with host.mailbox(user) as mailbox:
            assert verdicts(raw := mailbox.receive()[1]) == ["Mine"] and raw.endswith(sent)

    def test_mail_passes_while_hamsift_is_down(self, host, executable, user, port):
        stop_hamsift(host)
        try:
            host.send(SPAM, user, port=port)
        finally:
            start_hamsift(host, executable)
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


def test_the_docs_show_every_recipe_as_it_is():
    shown = dict(re.findall(r"\]\(\.\./recipes/(\S+?)\)[^\n]*\n\n```\w*\n(.*?)```", DOCS, re.S))
    files = (path for path in RECIPES.glob("*/**/*") if path.is_file())
    assert shown == {str(path.relative_to(RECIPES)): path.read_text() for path in files}
