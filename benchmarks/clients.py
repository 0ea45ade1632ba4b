"""One asyncio client for hamsift's three protocols and for rspamd, and a way to start the server.

Each request is built beforehand, and takes a connection of its own, as most mail does.
"""

from __future__ import annotations

import asyncio
import contextlib
import re
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hamsift.server.milter import frame

PROTOCOLS = ("spamd", "milter", "http")
VERDICT = {
    "spamd": re.compile(rb"SPAMD/1.1 0 EX_OK\r\nSpam: (True|False) ; "),
    "milter": re.compile(rb"X-Spam-Status\0(Yes|No|Unsure), .*\x00{4}\x01c$", re.S),
    "http": re.compile(rb'"verdict": "(spam|ham|unsure)"'),
}

# What to send, step by step, and how many bytes of reply to wait for. The last waits for the end.
Script = list[tuple[bytes, int]]


class Server(NamedTuple):
    pid: int
    ports: dict[str, int]


@contextlib.contextmanager
def hamsift_server(model: Path, log: Path) -> Iterator[Server]:
    protocols = [f"--{protocol}=127.0.0.1:0" for protocol in PROTOCOLS]
    command = [Path(sys.executable).with_name("hamsift"), "serve", "--allow-teaching", *protocols]
    files = ["--model", model, "--history", model.with_name("history.db")]
    with (
        log.open("w") as errors,
        subprocess.Popen([*command, *files], stdout=subprocess.PIPE, stderr=errors) as run,
    ):
        try:
            ports = [int(re.search(rb":(\d+)", run.stdout.readline())[1]) for _ in PROTOCOLS]
            yield Server(run.pid, dict(zip(PROTOCOLS, ports, strict=True)))
        finally:
            run.terminate()


def http_script(mail: bytes, path: str = "/v1/classify") -> Script:
    head = (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
        f"Content-Type: message/rfc822\r\nContent-Length: {len(mail)}\r\n\r\n"
    )
    return [(head.encode() + mail, 0)]


def spamd_script(mail: bytes, verb: str = "CHECK", headers: str = "") -> Script:
    return [
        (f"{verb} SPAMC/1.5\r\n{headers}Content-length: {len(mail)}\r\n\r\n".encode() + mail, 0)
    ]


def milter_script(mail: bytes) -> Script:
    head, _, body = re.sub(rb"\r?\n", b"\r\n", mail).partition(b"\r\n\r\n")
    fields = (field.partition(b":") for field in re.split(rb"\r\n(?![ \t])", head))
    headers = [frame(b"L", b"%s\0%s\0" % (name, value.lstrip())) for name, _, value in fields]
    pieces = [frame(b"B", body[at : at + 65535]) for at in range(0, len(body), 65535)]
    recipient = frame(b"R", b"<reader@mail.example>\0")
    return [
        (frame(b"O", struct.pack("!III", 6, 0x1FF, 0x1FFFFF)), 17),
        (frame(b"M", b"<sender@mail.example>\0"), 5),
        (b"".join([recipient, *headers, *pieces, frame(b"E"), frame(b"Q")]), 0),
    ]


SCRIPTS = {"spamd": spamd_script, "milter": milter_script, "http": http_script}


async def metric(server: Server, name: str) -> float:
    request = b"GET /metrics HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
    reply = await ask(server.ports["http"], [(request, 0)])
    return float(re.search(rf"(?m)^{name} (.*)", reply.decode())[1])


async def ask(port: int, script: Script) -> bytes:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    with contextlib.closing(writer):
        for data, reply_bytes in script:
            writer.write(data)
            await reader.readexactly(reply_bytes)
        return await reader.read()
