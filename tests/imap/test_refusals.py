"""A server that will not do part of what is asked."""

from imap.dovecot import Dovecot
from imap.mail import LESSONS, ham, spam

from hamsift.imap import daemon

RIGHTS = "mail_plugins = acl\nplugin {\nacl = vfile\n}"


def test_a_refused_move_loses_nothing_and_is_made_later(dovecot, trained_account, monkeypatch):
    monkeypatch.setattr(daemon, "sleep", lambda seconds: None)
    with Dovecot(dovecot, extra=RIGHTS) as server:
        account = trained_account(on=server)
        rights = account.user.home / "Junk/dovecot-acl"
        rights.write_text("owner lr\n")
        account.user.receive(spam("new"))
        status, _, errors = account.attempt()
        assert (status, account.places("new")) == (1, ["INBOX"])
        assert "Permission denied" in errors

        rights.unlink()
        account.run()
        assert (account.places("new"), account.lessons()) == (["Junk"], (LESSONS, LESSONS))


def test_what_the_server_will_not_give_holds_up_nothing_else(dovecot, trained_account, monkeypatch):
    monkeypatch.setattr(daemon, "sleep", lambda seconds: None)
    with Dovecot(dovecot, extra=RIGHTS) as server:
        account = trained_account(on=server)
        (account.user.home / "Archive/dovecot-acl").write_text("owner l\n")
        for number in range(5):
            account.user.plant(ham(f"unreadable {number}"))
            max((account.user.home / "cur").iterdir()).chmod(0)
        account.user.receive(spam("new"))
        status, output, errors = account.attempt()
        assert (status, errors.count("FETCH failed")) == (0, 6)
        assert output.startswith("moved to Junk: 'new'")
