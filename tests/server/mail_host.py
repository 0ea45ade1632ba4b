"""A throwaway mail host, on which the recipes run at their real paths and ports.

It is a set of namespaces: its own processes, a network with only loopback, and empty folders
mounted over every place that a mail server writes to. It vanishes with its first process.
"""

import ctypes
import email
import imaplib
import smtplib
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from waiting import eventually

ROOT = Path(__file__).parents[2]
UNSHARE = ["unshare", "--mount", "--net", "--pid", "--mount-proc", "--fork", "--kill-child"]
DOVECOT_2_4 = "/opt/hamsift-dovecot-2.4"  # where .ci/mail-servers unpacks it

BOOT = """
ip link set lo up
cp -a /etc/postfix /etc/passwd /etc/group .
for folder in /run /var/lib /var/log /var/mail /var/spool /etc/dovecot /etc/default; do
    mount -t tmpfs -o mode=755 none $folder
done
for name in postfix passwd group; do mount --bind $name /etc/$name; done
id=60100
for name in hamsift vmail Debian-exim; do
    id=$((id + 1))
    grep -q ^$name: passwd || echo $name:x:$id:$id::/:/bin/false >> passwd
    grep -q ^$name: group || echo $name:x:$id: >> group
done
mkdir /run/hamsift /var/lib/hamsift /var/lib/postfix /var/spool/postfix /etc/dovecot/conf.d
chown postfix /var/lib/postfix
chown vmail /var/mail
echo ready
read -r _
"""

# A plain set-up that knows nothing of hamsift.
DOVECOT = """
protocols = imap lmtp
listen = 127.0.0.1
ssl = no
log_path = /var/log/dovecot
namespace inbox {
  inbox = yes
  mailbox Bin {
    special_use = \\Trash
  }
}
service auth {
  unix_listener postfix-auth {
    user = postfix
  }
}
!include conf.d/*.conf
"""
DOVECOT_DIALECTS = {
    "2.3": """
mail_location = maildir:~/Maildir
passdb {
  driver = static
  args = password=secret
}
userdb {
  driver = static
  args = uid=vmail gid=vmail home=/var/mail/%n
}
""",
    "2.4": """
dovecot_config_version = 2.4.0
dovecot_storage_version = 2.4.0
mail_driver = maildir
mail_path = ~/Maildir
mail_home = /var/mail/%{user | username}
mail_uid = vmail
mail_gid = vmail
passdb static {
  password = secret
}
userdb static {
}
""",
}
POSTFIX = """
compatibility_level = 3.6
myhostname = mx.mail.example
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
maillog_file = /var/log/postfix
alias_maps =
smtpd_peername_lookup = no
smtpd_sasl_auth_enable = yes
smtpd_sasl_type = dovecot
smtpd_sasl_path = /run/dovecot/postfix-auth
virtual_mailbox_domains = mail.example
virtual_transport = lmtp:unix:/run/dovecot/lmtp
# Dovecot 2.4 defers a user's mail beyond ten deliveries at a time, for minutes.
lmtp_destination_concurrency_limit = 4
"""
EXIM = """
primary_hostname = mx.mail.example
local_interfaces = 127.0.0.1.2525
keep_environment =
deliver_drop_privilege = true
tls_advertise_hosts =
spool_directory = /var/spool/exim4
log_file_path = /var/log/exim4/%slog
acl_smtp_rcpt = accept
acl_smtp_data = check_data
begin acl
check_data:
  .include /var/lib/hamsift.acl
  accept
begin routers
everyone:
  driver = accept
  transport = dovecot
begin transports
dovecot:
  driver = lmtp
  socket = /run/dovecot/lmtp
begin authenticators
plain:
  driver = plaintext
  public_name = PLAIN
  server_condition = ${if eq{$auth3}{secret}}
"""


def verdicts(raw):
    """The first word of each X-Spam-Status, and then each X-Spam-Flag."""
    message = email.message_from_bytes(raw)
    statuses = [status.split(",")[0] for status in message.get_all("X-Spam-Status", [])]
    return statuses + message.get_all("X-Spam-Flag", [])


class MailHost:
    def __init__(self, folder):
        self._first = subprocess.Popen(
            [*UNSHARE, "sh", "-ec", BOOT], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self._first.stdout.readline() == b"ready\n"
        self._spaces = f"/proc/{self._first.pid}/ns"

    def close(self):
        self._first.communicate(b"\n")

    def run(self, script, input=""):
        """Run a shell script in hamsift's source folder, and return its output."""
        enter = ["nsenter", f"--target={self._first.pid}", "--mount", "--net", f"--wd={ROOT}"]
        command = [*enter, f"--pid={self._spaces}/pid_for_children", "sh", "-ec", script]
        done = subprocess.run(command, input=input, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def set_up_dovecot(self, version):
        """Make `dovecot` and `sievec` that version, "2.3" or "2.4", with a plain configuration."""
        if version == "2.4":
            self.run(f"mount -t overlay -o lowerdir={DOVECOT_2_4}/usr:/usr none /usr")
            self.run(f"mount --bind {DOVECOT_2_4}/usr/lib/dovecot /usr/lib/dovecot")
        assert self.run("dovecot --version").startswith(version)
        self.run("cat > /etc/dovecot/dovecot.conf", DOVECOT_DIALECTS[version] + DOVECOT)

    def connect(self, port):
        def make_socket():
            # A socket stays in the network of the thread that made it.
            with open(f"{self._spaces}/net") as network:
                assert ctypes.CDLL(None).setns(network.fileno(), 0) == 0
            return socket.socket()

        with ThreadPoolExecutor(1) as thread:
            connection = thread.submit(make_socket).result()
        connection.settimeout(30)
        eventually(lambda: connection.connect_ex(("127.0.0.1", port)) == 0)
        return connection

    def send(self, raw, *users, port=25, log_in=""):
        client = smtplib.SMTP(local_hostname="client.example")
        client.sock = self.connect(port)
        with client:
            client.getreply()
            if log_in:
                client.login(log_in, "secret")
            recipients = [user if "@" in user else f"{user}@mail.example" for user in users]
            client.sendmail("sender@elsewhere.example", recipients, raw)

    def mailbox(self, user):
        client = Mailbox(self.connect(143))
        client.login(user, "secret")
        return client


class Mailbox(imaplib.IMAP4):
    def __init__(self, connection):
        self._connection = connection
        super().__init__()

    def _create_socket(self, timeout):
        return self._connection

    def receive(self):
        """Wait for a mail that has not been read. Returns its folder and its bytes."""

        def unread():
            for folder in ("INBOX", "Junk"):
                if self.select(folder)[0] == "OK" and (found := self.search(None, "UNSEEN")[1][0]):
                    return folder, self.fetch(found.split()[0], "(RFC822)")[1][0][1]
            return None

        return eventually(unread)

    def move_last(self, source, target):
        self.create(target)
        self.select(source)
        assert self.uid("MOVE", "*", target)[0] == "OK"
