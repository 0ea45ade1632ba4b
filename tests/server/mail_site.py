"""A mail host on which hamsift, Postfix and Dovecot are set up as docs/recipes.md says."""

import json
import re

from server.mail_host import POSTFIX, ROOT, MailHost
from waiting import eventually

RECIPES = ROOT / "recipes"
DOCS = (ROOT / "docs/recipes.md").read_text()
UNIT = (RECIPES / "systemd/hamsift.service").read_text()
INSTALLED = "/opt/hamsift/bin/hamsift"
MODEL, HISTORY = "/var/lib/hamsift/model.db", "/var/lib/hamsift/history.db"


def documented_commands(section):
    """The first shell block under that heading, less what needs a running systemd."""
    block = re.search(rf"^## {section}\n.*?```sh\n(.*?)```", DOCS, re.S | re.M)[1]
    return re.sub(r"(?m)^systemctl .*", "", block)


class Site(MailHost):
    def __init__(self, folder, executable, options):
        super().__init__(folder)
        self.executable = executable
        self.options = options

    def start(self, dovecot_version, per_user):
        self.set_up_dovecot(dovecot_version)
        # A site's Dovecot is running already, and its tools ask it for the configuration.
        self.run("touch /etc/dovecot/conf.d/empty.conf; dovecot > /dev/null 2>&1")
        self.run(documented_commands("Dovecot"))
        if per_user:
            self.run(documented_commands("A verdict for each recipient"))
        self.run("doveadm reload")
        self.start_hamsift()
        self.run("cat > /etc/postfix/main.cf", POSTFIX)
        self.run("cp /usr/share/postfix/master.cf.dist /etc/postfix/master.cf")
        self.run(documented_commands("Postfix") + "postconf -F '*/*/chroot=n'; postfix start")

    def start_hamsift(self, unit=UNIT):
        """Run the unit's command, as root because the interpreter may be in root's home."""
        command = re.search(r"^ExecStart=(.+)", unit.replace("\\\n", ""), re.M)[1]
        command = f"{command.replace(INSTALLED, self.executable)} {self.options}"
        settings = "HAMSIFT_OPTIONS=$(cut -d = -f 2 /etc/default/hamsift 2> /dev/null || true)"
        as_group = "setpriv --regid hamsift --clear-groups"
        self.run(
            f"{settings}; {as_group} {command} > /var/log/hamsift 2>&1 & echo $! > /run/hamsift.pid"
        )
        eventually(lambda: "listens" in self.run("cat /var/log/hamsift 2>&1 || true"))

    def stop_hamsift(self):
        self.run("kill $(cat /run/hamsift.pid)")
        eventually(lambda: "stopped" in self.run("cat /var/log/hamsift"))
        self.run("rm /var/log/hamsift")

    def hamsift(self, arguments):
        """What that command gives with --json."""
        return list(map(json.loads, self.run(f"{self.executable} {arguments} --json").splitlines()))

    def count(self, user, *folders):
        """How many mails the user has in these folders."""
        with self.mailbox(user) as mailbox:
            selected = map(mailbox.select, folders)
            return sum(int(count) for status, [count] in selected if status == "OK")
