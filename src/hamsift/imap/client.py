"""IMAPClient, mended where real servers trip it, and what its errors mean."""

import imaplib
import re
import socket
from contextlib import suppress
from typing import Any

from imapclient import IMAPClient
from imapclient.exceptions import InvalidCriteriaError, ProtocolError

# A folder's UIDs come on one line, and imaplib's own limit stops at about 140,000 of them.
imaplib._MAXLINE = 64 * 1024 * 1024  # type: ignore[attr-defined]

# A LIST reply's flags and separator, and then a name that is neither quoted nor a literal.
_BARE_NAME = re.compile(rb'^(\([^)]*\) (?:NIL|"\\?.") )([^"\\{]+)$')
# Gmail's words, Exchange's words, and the response codes of RFC 5530.
_THROTTLED = re.compile(
    r"exceeded command or bandwidth limits|too many simultaneous connections"
    r"|request is throttled|authenticated but not connected"
    r"|\[(THROTTLED|LIMIT|INUSE|OVERQUOTA)\]",
    re.IGNORECASE,
)
_SUGGESTED_PAUSE = re.compile(r"Backoff Time: (\d{1,12}) milliseconds", re.IGNORECASE)


class Client(IMAPClient):
    def _poll_socket(self, sock: socket.socket, timeout: float | None = None) -> Any:
        # News that came in one packet with IDLE's go-ahead is already buffered, where poll()
        # cannot see it. This makes idle_check(0) read it.
        return timeout == 0 or super()._poll_socket(sock, timeout)

    def _proc_folder_list(self, folder_data: list[Any]) -> list[Any]:
        # IMAPClient misreads bare names such as Old[2019 and NIL, so they are quoted first.
        folders = []
        for line in folder_data:
            quoted = _BARE_NAME.sub(rb'\1"\2"', line) if isinstance(line, bytes) else line
            with suppress(ValueError, ProtocolError):  # A name that is not UTF-7 cannot be opened.
                folders += super()._proc_folder_list([quoted])
        return folders

    def fetch(self, messages: Any, data: Any, modifiers: Any = None) -> Any:
        try:
            return super().fetch(messages, data, modifiers)
        except ValueError as error:  # A keyword can hold a lone "[" too.
            raise ProtocolError(f"a reply to FETCH cannot be read: {error}") from None


def is_throttling(words: str) -> bool:
    """Whether the server wants less traffic, and has nothing against the request itself."""
    return bool(_THROTTLED.search(words))


def suggested_pause(words: str) -> float:
    """The seconds that a throttling server asks for, or 0."""
    match = _SUGGESTED_PAUSE.search(words)
    return int(match[1]) / 1000 if match else 0


def is_refusal(error: Exception) -> bool:
    """Whether the server said no to one command, and will take others."""
    said_no = type(error) in (IMAPClient.Error, IMAPClient.ReadOnlyError, InvalidCriteriaError)
    return said_no and not is_throttling(str(error))


def blames_message(error: Exception) -> bool:
    """Whether a failed FETCH may be the fault of a message. BAD is about the command."""
    return not is_throttling(str(error)) and "command error: BAD" not in str(error)
