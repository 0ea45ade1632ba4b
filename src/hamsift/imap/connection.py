"""Reach the server over verified TLS and log in, or say in one line what to do."""

import ipaddress
import os
import socket
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from imapclient import IMAPClient, SocketTimeout
from imapclient.exceptions import LoginError, ProtocolError

import hamsift
from hamsift.errors import HamsiftError, InputError
from hamsift.imap.account import Account
from hamsift.imap.client import Client, is_refusal, is_throttling, suggested_pause

_TIMEOUT = SocketTimeout(connect=15, read=120)
# Response codes (RFC 5530) with which a server refuses a login that may work later.
_TEMPORARY = ("[UNAVAILABLE]", "[SERVERBUG]")


class ServerError(HamsiftError):
    """The server cannot be used just now."""


class ThrottledError(ServerError):
    """The server wants less traffic for a while: `seconds`, if it says how long."""

    def __init__(self, account: Account, reason: str) -> None:
        super().__init__(f"{account.host} is limiting this account for now ({reason})")
        self.seconds = suggested_pause(reason)


class LoginRefusedError(HamsiftError):
    """The secret is wrong. Trying it again could lock the account."""


@contextmanager
def connect(account: Account, secret: str, xoauth2: bool) -> Iterator[IMAPClient]:
    """A logged-in client. Network and protocol failures in the block become ServerError."""
    client = _reach(account)
    try:
        # IMAPClient sends some commands in two writes, and the second would wait for an ACK.
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if not account.implicit_tls:
            _start_tls(client, account)
        _log_in(client, account, secret, xoauth2)
        _introduce(client)
        yield client
        with suppress(OSError, IMAPClient.Error):
            client.logout()
    except (OSError, IMAPClient.Error) as error:
        raise _lost(account, error) from None
    finally:
        with suppress(OSError):
            client.shutdown()


def _reach(account: Account) -> IMAPClient:
    try:
        return Client(
            account.host,
            account.port,
            ssl=account.implicit_tls,
            ssl_context=_trust(),
            timeout=_TIMEOUT,
        )
    except ssl.SSLError as error:
        raise _lost(account, error) from None
    except (OSError, IMAPClient.Error) as error:
        if is_throttling(str(error)):
            raise _lost(account, error) from None
        raise ServerError(
            f"cannot reach {account.host} on port {account.port} ({_reason(error)}): "
            "check the host name, the port and the network"
        ) from None


def _trust() -> ssl.SSLContext:
    path = os.environ.get("SSL_CERT_FILE") or None
    try:
        return ssl.create_default_context(cafile=path)
    except OSError as error:
        raise InputError(
            f"cannot read certificates from {path} ({_reason(error)}): correct SSL_CERT_FILE"
        ) from None


def _start_tls(client: IMAPClient, account: Account) -> None:
    if client.has_capability("STARTTLS"):
        client.starttls(_trust())
    elif not is_loopback(client.socket().getpeername()[0]):
        raise ServerError(
            f"{account.host} offers no STARTTLS, so the password was not sent: use imaps://"
        )


def is_loopback(address: str) -> bool:
    return ipaddress.ip_address(address).is_loopback


def _log_in(client: IMAPClient, account: Account, secret: str, xoauth2: bool) -> None:
    try:
        if xoauth2:
            answer = _once(f"user={account.user}\1auth=Bearer {secret}\1\1")
            client.sasl_login("XOAUTH2", answer)
        elif client.has_capability("AUTH=PLAIN"):  # Unlike LOGIN, it carries any character.
            client.plain_login(account.user, secret)
        else:
            client.login(account.user, secret)
    except UnicodeEncodeError:
        raise LoginRefusedError(
            f"{account.host} cannot take a character of this name or password: use an app password"
        ) from None
    except LoginError as error:
        cause = error.__context__ or error
        reason = _reason(cause).replace(secret, "***")
        if is_throttling(reason):
            raise ThrottledError(account, reason) from None
        if isinstance(cause, IMAPClient.AbortError) or any(code in reason for code in _TEMPORARY):
            raise ServerError(f"{account.host} takes no logins now ({reason})") from None
        advice = "token" if xoauth2 else "password; you may need an app password or --xoauth2"
        raise LoginRefusedError(
            f"{account.host} refused the login of {account.user} ({reason}): "
            f"check the user name and the {advice}"
        ) from None


def _introduce(client: IMAPClient) -> None:
    """NetEase opens no folder for a client that has not given its name."""
    try:
        if client.has_capability("ID"):
            client.id_({"name": "hamsift", "version": hamsift.__version__})
    except IMAPClient.Error as error:
        if not (is_refusal(error) or isinstance(error, ProtocolError)):
            raise


def _once(answer: str) -> Callable[[bytes], str]:
    """A second XOAUTH2 challenge reports a failure, and must get an empty answer."""
    answers = iter([answer])
    return lambda challenge: next(answers, "")


def _lost(account: Account, error: BaseException) -> ServerError:
    if isinstance(error, ssl.SSLCertVerificationError):
        return ServerError(
            f"the certificate of {account.host} is not trusted ({error.verify_message}): "
            "check the host name, or set SSL_CERT_FILE to the certificate of its issuer"
        )
    if isinstance(error, ssl.SSLError) and error.reason == "WRONG_VERSION_NUMBER":
        return ServerError(
            f"{account.host} does not speak TLS on port {account.port}: use imap:// for STARTTLS"
        )
    if is_throttling(str(error)):
        return ThrottledError(account, _reason(error))
    return ServerError(f"the exchange with {account.host} failed ({_reason(error)})")


def _reason(error: BaseException) -> str:
    """The system's or the server's own words, made fit for one line of a terminal."""
    words = getattr(error, "strerror", None) or (error.args[0] if error.args else "")
    text = words.decode(errors="replace") if isinstance(words, bytes) else str(words)
    text = text.partition("\n\n")[0]  # IMAPClient may add advice for programmers.
    return "".join(c if c.isprintable() else " " for c in text).rstrip(". ")
