"""A small site's life, with the recipes on the real Postfix and Dovecot."""

import re

import pytest
from server.helpers import FORGED, HAM, SPAM, mail, newsletter
from server.mail_host import DOVECOT_DIALECTS, ROOT, verdicts
from server.mail_site import HISTORY, MODEL, RECIPES
from store.conftest import postgres  # noqa: F401
from waiting import eventually

from hamsift.filter import Filter
from hamsift.sources import records


def as_sent(raw):
    return re.sub(rb"\r?\n", b"\r\n", re.sub(rb"\AFrom .*\n", b"", raw))


@pytest.mark.parametrize(("store", "dovecot"), [("sqlite", "2.3"), ("postgresql", "2.4")])
def test_a_week_in_which_one_user_junks_her_inbox(
    new_site, corpus, store, dovecot, request, tmp_path
):
    index = next(corpus("spamassassin").rglob("index"))
    mails = [(as_sent(record.content), record.label) for record in records(str(index))]
    kept, week = mails[:3000], mails[3000:]
    hams = [raw for raw, label in week if label == "ham"]
    spams = [raw for raw, label in week if label == "spam"]
    model = str(tmp_path / "model.db")
    if store == "postgresql":
        # The mail host has a network of its own, so it uses the database's socket.
        server = request.getfixturevalue("postgres")
        model = f"{server.new_database()}?host={server._folder}"
    with Filter(model) as bootstrap:
        bootstrap.learn_many(kept)
        # The few that this model gets wrong anyway would say nothing about Carol.
        hams = [raw for raw in hams[:400] if bootstrap.classify(raw).label == "ham"]

    with new_site(dovecot, f"--model '{model}' --autolearn 1s") as site:

        def deliver(mails, *users):
            before = site.count(users[-1], "INBOX", "Junk")
            for raw in mails:
                site.send(raw, *users)
            eventually(lambda: site.count(users[-1], "INBOX", "Junk") == before + len(mails))

        def lessons(options):
            return site.hamsift(f"lessons --model '{model}' {options}")

        deliver(hams[:200], "carol")
        with site.mailbox("carol") as mailbox:
            mailbox.sock.settimeout(300)  # the move returns once all of it has been taught
            mailbox.create("Junk")
            mailbox.select("INBOX")
            assert mailbox.uid("MOVE", "1:*", "Junk")[0] == "OK"
        wrong = lessons("--by carol")
        assert len(wrong) == 200 and {lesson["label"] for lesson in wrong} == {"spam"}
        eventually(lambda: "weighed all lessons" in site.run("cat /var/log/hamsift"))

        deliver(hams[200:300], "ann", "bob")
        assert site.count("ann", "Junk") == site.count("bob", "Junk") == 0
        deliver(spams[:30], "bob")
        assert site.count("bob", "Junk") >= 24
        eventually(lambda: lessons("--by autolearn"))

        [summary] = site.hamsift(f"history {HISTORY} --summary --since 1w")
        assert summary["verdicts"] == 200 + 2 * 100 + 30
        assert summary["teachers"] == [{"by": "carol", "spam": 200, "ham": 0}]

        [undone] = site.hamsift(f"forget --model '{model}' --by carol --since 1w")
        assert sum(undone.values()) == 200 and not lessons("--by carol")
        site.stop_hamsift()
        with Filter(model) as mended:
            mended.check()
            assert "spam" not in {mended.label_of(raw) for raw in hams[:200]}
            assert "spam" not in {verdict.label for verdict in mended.classify_many(hams[:200])}


@pytest.mark.parametrize("dovecot", DOVECOT_DIALECTS)
def test_each_recipient_of_one_mail_gets_their_own_verdict(new_site, dovecot):
    def arrivals(raw):
        site.send(raw, "ann", "bob")
        received = [ann.receive(), bob.receive()]
        assert all(found.endswith(raw) for _, found in received)
        return [(folder, verdicts(found)) for folder, found in received]

    kept, junked = ("INBOX", ["No"]), ("Junk", ["Yes", "YES"])
    with (
        new_site(dovecot, per_user=True) as site,
        site.mailbox("ann") as ann,
        site.mailbox("bob") as bob,
    ):
        ann.create("Junk")
        for issue in range(25):
            ann.append("Junk", r"\Seen", None, newsletter(issue))
        assert arrivals(newsletter(99)) == [junked, kept]
        own = {"ann@mail.example spamd spam", "bob@mail.example spamd ham"}
        line = "{user} {protocol} {verdict}".format_map
        eventually(lambda: set(map(line, site.hamsift(f"history {HISTORY}"))) == own)

        site.send(mail("ham", 1, body="Any offers?"), "sender6@spam.example", log_in="bob")
        assert arrivals(SPAM) == [junked, kept]
        site.send(mail("spam", 1001), "ann", log_in="bob")
        assert ann.receive()[0] == "INBOX"
        site.stop_hamsift()
        assert arrivals(HAM) == [("INBOX", [])] * 2
        assert site.hamsift(f"status --model {MODEL}")[0]["spam"] == 150


def test_a_trial_in_shadow_and_the_guides_commands(new_site):
    with new_site("2.3") as site, site.mailbox("ann") as ann:
        site.stop_hamsift()
        site.start_hamsift((RECIPES / "systemd/shadow.conf").read_text())
        site.send(SPAM, "ann")
        folder, raw = ann.receive()
        assert (folder, verdicts(raw)) == ("INBOX", []) and b"\nX-Hamsift-Status: Yes" in raw
        site.send(sent := mail("ham", 1, extra=FORGED), "ann")
        assert ann.receive()[1].endswith(sent)

        # Ann has read the spam and kept it, which learning her Maildir again reveals.
        guide = (ROOT / "docs/administration.md").read_text()
        commands = re.findall(r"(?s)```sh\n(hamsift .*?)```", guide)
        script = "\n".join([f"export HAMSIFT_MODEL={MODEL}", *commands])
        for old, new in [
            ("\nhamsift ", f"\n{site.executable} "),
            ("/vmail", "/mail"),
            ("/backups", "/lib"),
        ]:
            script = script.replace(old, new)
        site.run(script)
        eventually(lambda: site.hamsift(f"history {HISTORY} --summary")[0]["false_positives"] == 1)
