"""A proxy on loopback that gives a provider's replies in front of a real Dovecot."""

import re
import socket
import socketserver
import threading
from contextlib import suppress

_LITERAL = re.compile(rb"\{(\d+)\}\r\n$")


class Provider:
    """One that changes nothing. A subclass says how it differs from Dovecot."""

    capabilities = b""

    def __init__(self):
        self.commands = []
        self.downloaded = 0

    def answer(self, command):
        """A reply to give at once, less its tag, in place of passing the command on."""

    def rewrite(self, command):
        return command

    def edit(self, line):
        """A line of Dovecot's, as the client is to see it."""
        return line

    def logins(self):
        return sum(command.startswith(b"AUTHENTICATE") for command in self.commands)


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port, provider):
        super().__init__(("127.0.0.1", 0), _Session)
        self.dovecot, self.provider = ("127.0.0.1", port), provider
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()


class _Session(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        provider = self.server.provider
        with socket.create_connection(self.server.dovecot) as dovecot, suppress(OSError):
            replies = threading.Thread(target=self._pass_replies, args=[dovecot])
            replies.start()
            for line in self.rfile:
                tag, _, command = line.rstrip().partition(b" ")
                provider.commands.append(command)
                if not command:  # a password, or the end of IDLE
                    dovecot.sendall(line)
                elif reply := provider.answer(command):
                    self.wfile.write(b"%s %s\r\n" % (tag, reply))
                else:
                    dovecot.sendall(b"%s %s\r\n" % (tag, provider.rewrite(command)))
            dovecot.shutdown(socket.SHUT_RDWR)
            replies.join()

    def _pass_replies(self, dovecot):
        provider = self.server.provider
        with dovecot.makefile("rb") as replies, suppress(OSError, ValueError):
            for line in replies:
                literal = replies.read(int(size[1])) if (size := _LITERAL.search(line)) else b""
                provider.downloaded += len(literal)
                line = line.replace(b"IMAP4rev1", b"IMAP4rev1" + provider.capabilities)
                self.wfile.write(provider.edit(line) + literal)
            self.connection.shutdown(socket.SHUT_RDWR)
