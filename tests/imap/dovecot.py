"""A private Dovecot on loopback, and a user who sorts mail on it. The benchmark uses it too."""

import grp
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

import trustme
from imapclient import IMAPClient, imap_utf7
from waiting import eventually, is_open

PASSWORD = 'cörrect "horse" \\ battery'

SERVERS = {
    "full": {
        "special_use": {
            "Junk": "\\Junk",
            "Нежелательное": "\\Junk",
            "Rubbish": "\\Trash",
            "Outgoing": "\\Sent",
            "Unfinished": "\\Drafts",
            "Everything": "\\All",
            "Starred": "\\Flagged",
        }
    },
    "no MOVE": {"capabilities": "IMAP4rev1 IDLE UIDPLUS"},
    "bare": {"capabilities": "IMAP4rev1"},
    "no TLS": {"tls": False},
}

CONFIGURATION = """
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
protocols = imap
listen = 127.0.0.1
ssl = {ssl}
ssl_cert = <{root}/server.pem
ssl_key = <{root}/server.pem
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
default_login_user = {login_user}
default_internal_user = {owner.pw_name}
default_internal_group = {group}
first_valid_uid = 1
mail_location = maildir:{root}/mail/%n:LAYOUT=fs
mail_fsync = never
rawlog_dir = {root}/mail/%n.log
passdb {{
  driver = passwd-file
  args = username_format=%d {root}/passwords
}}
userdb {{
  driver = static
  args = uid={owner.pw_uid} gid={owner.pw_gid} home={root}/mail/%n
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
namespace inbox {{
  inbox = yes
  separator = /
  {special_use}
}}
{extra}
"""


def _free_ports():
    with socket.socket() as first, socket.socket() as second:
        for listener in (first, second):
            listener.bind(("127.0.0.1", 0))
        return first.getsockname()[1], second.getsockname()[1]


class Dovecot:
    """`special_use` maps folder names to flags, and `capabilities` replaces the server's own."""

    def __init__(self, program, *, tls=True, special_use=None, capabilities=None, extra=""):
        self._program = program
        self._users = count()
        # Dovecot reads mail as another user than root, and its socket paths must be short.
        self.root = Path(tempfile.mkdtemp(prefix="dovecot-"))
        self.root.chmod(0o755)
        as_root = os.geteuid() == 0
        self.owner = pwd.getpwnam("dovecot") if as_root else pwd.getpwuid(os.geteuid())
        (self.root / "mail").mkdir()
        os.chown(self.root / "mail", self.owner.pw_uid, self.owner.pw_gid)
        self.set_password(PASSWORD)
        authority = trustme.CA()
        self.authority = self.root / "authority.pem"
        authority.cert_pem.write_to_path(self.authority)
        certificate = authority.issue_cert("127.0.0.1")
        certificate.private_key_and_cert_chain_pem.write_to_path(self.root / "server.pem")
        self.port, self.tls_port = _free_ports()
        boxes = (
            f'mailbox "{name}" {{\n special_use = {flag}\n}}'
            for name, flag in (special_use or {}).items()
        )
        (self.root / "dovecot.conf").write_text(
            CONFIGURATION.format(
                root=self.root,
                ssl="yes" if tls else "no",
                owner=self.owner,
                group=grp.getgrgid(self.owner.pw_gid).gr_name,
                login_user="dovenull" if as_root else self.owner.pw_name,
                port=self.port,
                tls_port=self.tls_port if tls else 0,
                special_use="\n".join(boxes),
                extra=(f"imap_capability = {capabilities}\n" if capabilities else "") + extra,
            ),
            encoding="utf-8",
        )

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *details):
        self.stop()
        shutil.rmtree(self.root, ignore_errors=True)

    def start(self):
        command = [self._program, "-F", "-c", self.root / "dovecot.conf"]
        self._process = subprocess.Popen(command, start_new_session=True)
        eventually(self._is_listening)

    def _is_listening(self):
        assert self._process.poll() is None, "Dovecot did not start"
        return is_open(self.port)

    def stop(self):
        """As in a crash: no client is told."""
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        (self.root / "run/master.pid").unlink(missing_ok=True)
        eventually(lambda: not is_open(self.port))

    def restart(self):
        self.stop()
        self.start()

    def set_password(self, password):
        """Every user's."""
        (self.root / "passwords").write_text(f"example.org:{{PLAIN}}{password}\n", encoding="utf-8")

    def new_user(self, *folders):
        user = User(self, f"user{next(self._users)}@example.org")
        for folder in folders:
            user.app.create_folder(folder)
        return user


class User:
    """Someone with a mail app, who knows messages by their subjects."""

    def __init__(self, server, name):
        self.server = server
        self.name = name
        self.home = server.root / "mail" / name.partition("@")[0]
        self.url = f"imaps://{name}@127.0.0.1:{server.tls_port}"
        self.starttls_url = f"imap://{name}@127.0.0.1:{server.port}"
        self._planted = count()
        self.log_in()
        self.app.select_folder("INBOX", readonly=True)

    def log_in(self):
        self.app = IMAPClient("127.0.0.1", self.server.port, ssl=False, timeout=30)
        self.app.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.app.plain_login(self.name, PASSWORD)

    def receive(self, raw, folder="INBOX", flags=(), days_ago=0):
        self.app.append(folder, raw, flags, datetime.now() - timedelta(days=days_ago))

    def plant(self, raw, folder="INBOX", read=False, days_ago=0):
        """Much faster than `receive`: write straight into the Maildir."""
        name = f"{next(self._planted):08}.planted:2,{'S' if read else ''}"
        path = self._maildir(folder) / "cur" / name
        path.write_bytes(raw)
        received = (datetime.now() - timedelta(days=days_ago)).timestamp()
        os.utime(path, (received, received))

    def _maildir(self, folder):
        return self.home if folder == "INBOX" else self.home / imap_utf7.encode(folder).decode()

    def _index(self, folder, readonly=True):
        self.app.select_folder(folder, readonly)
        found = self.app.fetch(self.app.search(), ["ENVELOPE", "FLAGS"])
        return [
            (item[b"ENVELOPE"].subject.decode(), uid, set(item[b"FLAGS"]) - {b"\\Recent"})
            for uid, item in found.items()
        ]

    def subjects(self, folder="INBOX"):
        """Those that are only flagged as deleted too."""
        return [subject for subject, _, _ in self._index(folder)]

    def flags(self, folder="INBOX"):
        return {subject: flags for subject, _, flags in self._index(folder)}

    def _open(self, folder, subject):
        return next(uid for name, uid, _ in self._index(folder, False) if name == subject)

    def copy(self, subject, source, target):
        self.app.copy(self._open(source, subject), target)

    def flag(self, subject, folder, flag):
        self.app.add_flags([self._open(folder, subject)], flag)

    def unflag(self, subject, folder, flag):
        self.app.remove_flags([self._open(folder, subject)], flag)

    def rename(self, folder, name):
        self.app.select_folder("INBOX")
        self.app.rename_folder(folder, name)

    def delete(self, subject, folder):
        self.flag(subject, folder, b"\\Deleted")
        self.app.expunge([self._open(folder, subject)])

    def move(self, subject, source, target):
        self.copy(subject, source, target)
        self.delete(subject, source)

    def renumber(self, folder):
        """Have the server lose a folder's UIDs, as when it is restored from a backup."""
        before = self.app.select_folder(folder, readonly=True)[b"UIDVALIDITY"]
        self.app.logout()
        maildir = self._maildir(folder)
        for path in [maildir / "dovecot-uidlist", *maildir.glob("dovecot.index*")]:
            path.unlink()
        for path in self.home.glob("dovecot.list.index*"):
            path.unlink()
        self.log_in()
        assert self.app.select_folder(folder, readonly=True)[b"UIDVALIDITY"] != before

    def record_commands(self):
        """Have the server log later connections. Returns a function that reads their commands."""
        folder = self.home.with_suffix(".log")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        os.chown(folder, self.server.owner.pw_uid, self.server.owner.pw_gid)
        return lambda: "".join(path.read_text() for path in folder.glob("*.in"))
