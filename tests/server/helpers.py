"""Made-up mail, a running server, and plain clients for its protocols."""

import http.client
import json
import random
import re
import socket
import struct
import subprocess

from hamsift.server.milter import frame

WORDS = {
    "spam": "win free prize cash claim offer winner urgent bonus lottery cheap pills million click",
    "ham": "meeting agenda review lunch draft budget minutes patch tomorrow thanks notes project",
}


def text(label, seed):
    return " ".join(random.Random(seed).choices(WORDS[label].split(), k=25))


def mail(label, seed, *, extra="", body=None):
    words = body or text(label, seed)
    return (
        f"From: sender{seed % 7}@{label}.example\r\nTo: reader@mail.example\r\n{extra}"
        f"Date: Mon, 1 Jun 2026 10:00:00 +0000\r\nMessage-ID: <{seed}@{label}.example>\r\n"
        f"Subject: {' '.join(words[:200].split()[:3])}\r\n\r\n{words}\r\n"
    ).encode()


def newsletter(issue):
    """Good mail that some users would rather not get."""
    return mail("ham", issue, body=f"Allotment gazette {issue}: seed swap, {text('ham', 1)}")


SPAM, HAM = mail("spam", 1000), mail("ham", 1000)
FORGED = "X-Spam-Flag: YES\r\nx-spam-status: Yes, forged\r\nX-Spam-Status: Yes,\r\n\tforged\r\n"


def read_all(connection):
    with connection.makefile("rb") as stream:
        return stream.read()


def spamd_request(verb, body, *headers):
    lines = [f"{verb} SPAMC/1.5", f"Content-length: {len(body)}", *headers, "", ""]
    return "\r\n".join(lines).encode() + body


def milter_mail(raw, macros=b"i\0QUEUE1\0", recipients=()):
    """What Postfix sends for one mail."""
    head, _, body = raw.partition(b"\r\n\r\n")
    fields = [field.partition(b":") for field in re.split(rb"\r\n(?![ \t])", head)]
    return b"".join(
        [
            frame(b"D", b"M" + macros),
            frame(b"M", b"<sender@mail.example>\0"),
            *(frame(b"R", f"<{to}>\0NOTIFY=NEVER\0".encode()) for to in recipients),
            *(frame(b"L", name + b"\0" + value.lstrip() + b"\0") for name, _, value in fields),
            *(frame(b"B", body[at : at + 65535]) for at in range(0, len(body), 65535)),
            frame(b"E"),
        ]
    )


MILTER_HELLO = frame(b"O", struct.pack("!III", 6, 0x1FF, 0x1FFFFF))


def frames(data):
    found = []
    while data:
        end = 4 + int.from_bytes(data[:4])
        found.append((data[4:5], data[5:end]))
        data = data[end:]
    return found


def inserted(replies):
    pairs = (data[4:].decode().split("\0")[:2] for command, data in replies if command == b"i")
    return dict(pairs)


class Server:
    def __init__(self, command, log, protocols):
        self._log = log
        with log.open("w") as errors:
            self.process = subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=errors, text=True
            )
        self.announced = "".join(self.process.stdout.readline() for _ in range(protocols))
        assert self.announced, self.log
        self.addresses = dict(re.findall(r"(\w+) listens on ([^;\s]+)", self.announced))
        self.token = self.announced.partition("#token=")[2].strip()

    @property
    def log(self):
        return self._log.read_text()

    def stop(self):
        self.process.terminate()
        self.process.stdout.close()
        return self.process.wait(30)

    def connect(self, protocol):
        address = self.addresses[protocol]
        if "/" not in address:
            return socket.create_connection(("127.0.0.1", address.split(":")[1]), 30)
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(30)
        connection.connect(address)
        return connection

    def exchange(self, protocol, data):
        with self.connect(protocol) as connection:
            connection.sendall(data)
            connection.shutdown(socket.SHUT_WR)
            return read_all(connection)

    def spamd(self, verb, body, *headers):
        return self.exchange("spamd", spamd_request(verb, body, *headers))

    def milter(self, raw, *recipients):
        """The replies to the end of the mail."""
        sent = MILTER_HELLO + milter_mail(raw, recipients=recipients)
        return frames(self.exchange("milter", sent))[2:]

    def http(self, path, body=None, *, token=False, headers=None):
        """GET, or POST bytes as a mail and anything else as JSON. Returns status and answer."""
        is_mail = isinstance(body, bytes)
        sent = {"Content-Type": "message/rfc822" if is_mail else "application/json"}
        if token:
            sent["Authorization"] = f"Bearer {self.token}"
        client = http.client.HTTPConnection("localhost")
        with self.connect("http") as client.sock:
            data = body if is_mail or body is None else json.dumps(body)
            client.request("GET" if body is None else "POST", path, data, sent | (headers or {}))
            response = client.getresponse()
            answer = response.read().decode()
        is_json = response.headers.get_content_type() == "application/json"
        return response.status, json.loads(answer) if is_json else answer
