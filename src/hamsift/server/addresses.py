"""Turn an ADDRESS from the command line into a bound socket."""

from __future__ import annotations

import contextlib
import errno
import ipaddress
import os
import re
import socket
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hamsift.errors import InputError

_HOST_AND_PORT = re.compile(r"(?:inet:)?(?:(?:\[(.+)\]|([^:/]*)):)?([0-9]{1,5})")


@dataclass(frozen=True)
class Listener:
    protocol: str  # "spamd", "milter" or "http"
    socket: socket.socket

    @property
    def is_unix(self) -> bool:
        return self.socket.family == socket.AF_UNIX

    @property
    def is_exposed(self) -> bool:
        """Whether other machines may be able to connect."""
        return not self.is_unix and not is_loopback(self.socket.getsockname()[0])

    @property
    def address(self) -> str:
        if self.is_unix:
            return self.socket.getsockname()
        host, port = self.socket.getsockname()[:2]
        return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@contextlib.contextmanager
def listen(protocol: str, address: str) -> Iterator[Listener]:
    """Listen on HOST:PORT, on a bare PORT of loopback, or on a socket's path."""
    with contextlib.ExitStack() as cleanup:
        try:
            if (tcp := _HOST_AND_PORT.fullmatch(address)) and int(tcp[3]) < 65536:
                bound = _bind_tcp(tcp[1] or tcp[2] or "127.0.0.1", int(tcp[3]))
            elif re.search(r"^unix:.|\.sock(et)?$|^[^:]*/", address):
                bound = _bind_unix(address.removeprefix("unix:"), cleanup)
            else:
                raise InputError(
                    f"--{protocol} takes HOST:PORT or a socket's path, "
                    f"like 127.0.0.1:7830 or ./{protocol}.sock, not {address!r}"
                )
        except (OSError, UnicodeError) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"cannot listen on {address} for {protocol}: {reason}") from None
        with bound:
            yield Listener(protocol, bound)


def _bind_tcp(host: str, port: int) -> socket.socket:
    # Of a name's addresses, IPv4 sorts first.
    family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    return socket.create_server(address, family=family, backlog=socket.SOMAXCONN)


def _bind_unix(path: str, cleanup: contextlib.ExitStack) -> socket.socket:
    if _is_abandoned(path):
        os.unlink(path)
    # Whoever can connect can teach, so that is the owner and the group.
    umask = os.umask(0o117)
    try:
        bound = socket.create_server(path, family=socket.AF_UNIX, backlog=socket.SOMAXCONN)
    finally:
        os.umask(umask)
    cleanup.callback(Path(path).unlink, missing_ok=True)
    return bound


def _is_abandoned(path: str) -> bool:
    """Whether the path is a socket that a killed server left behind."""
    if not Path(path).is_socket():
        return False
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(path) == errno.ECONNREFUSED
