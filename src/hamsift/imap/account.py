"""Name an account, and get its secret without storing it."""

import getpass
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote, urlsplit

from hamsift.errors import InputError

_PORTS = {"imaps": 993, "imap": 143}
_FORM = "give the account as imaps://USER@HOST[:PORT], like imaps://me@example.org@imap.example.org"
_SECRET_SOURCES = "use --password-command or set HAMSIFT_IMAP_PASSWORD"


@dataclass(frozen=True)
class Account:
    user: str
    host: str
    port: int
    implicit_tls: bool

    @classmethod
    def parse(cls, url: str) -> Self:
        """Errors never quote the URL, which may hold a password."""
        try:
            parts = urlsplit(url.strip())
            port = parts.port or _PORTS[parts.scheme]
            host = (parts.hostname or "").encode("idna").decode()
        except (ValueError, KeyError):
            raise InputError(_FORM) from None
        if parts.password is not None:
            raise InputError(f"other users can see a password in the URL: {_SECRET_SOURCES}")
        user = unquote(parts.username or "")
        extra = parts.path.strip("/") or parts.query or parts.fragment
        if parts.scheme not in _PORTS or extra or not (host and user and user.isprintable()):
            raise InputError(_FORM)
        return cls(user, host, port, parts.scheme == "imaps")

    def __str__(self) -> str:
        """The same for both schemes, so that changing between them keeps the account's state."""
        port = "" if self.port in _PORTS.values() else f":{self.port}"
        return f"{self.user}@{self.host}{port}"


def secret_source(account: Account, command: str | None) -> Callable[[], str]:
    """A command is run again for each connection, because tokens expire."""
    if command:
        return lambda: _first_line_of(command)
    secret = os.environ.get("HAMSIFT_IMAP_PASSWORD", "").rstrip("\r\n")
    if not secret and sys.stdin.isatty():
        try:
            secret = getpass.getpass(f"Password for {account}: ")
        except EOFError:
            secret = ""
    if not secret:
        raise InputError(f"no password for {account}: {_SECRET_SOURCES}")
    return lambda: secret


def _first_line_of(command: str) -> str:
    result = subprocess.run(command, shell=True, stdout=subprocess.PIPE)
    lines = result.stdout.splitlines()
    if result.returncode or not any(lines[:1]):
        fault = f"exited with status {result.returncode}" if result.returncode else "gave nothing"
        raise InputError(f"--password-command {fault}: it must print the secret on its first line")
    return lines[0].decode("utf-8-sig", "replace")
