# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Tell the headers that the sender's side wrote from what the recipient's side added.

The list names what is allowed, so no filter's verdict, mailbox flag, label or delivery header
can become evidence, whatever it is called.
"""

import cython
from cython import Py_ssize_t, bint, p_const_char
from cython.cimports.cpython.unicode import PyUnicode_DATA
from cython.cimports.hamsift.message.scan import opens
from cython.cimports.libc.string import strspn, strstr

HEADERS = frozenset(
    """
    from to cc reply-to sender message-id date in-reply-to received
    content-type mime-version content-language content-class thread-index
    x-mailer user-agent x-mimeole organization x-originating-ip x-sender x-accept-language
    list-id list-unsubscribe list-unsubscribe-post
    mailing-list mail-followup-to precedence auto-submitted feedback-id
    priority x-priority x-msmail-priority importance disposition-notification-to
    """.split()  # noqa: SIM905
)

# Exchange's last hop, into the mailbox, is by HTTPS. Webmail's first is by HTTP.
_DELIVERY_PROTOCOLS = cython.declare(
    tuple, ("LMTP", "lmtp", "UTF8LMTP", "POP3", "IMAP", "HTTPS", "SpamAssassin")
)


def is_local_hop(received: str, brackets_only: bint) -> bint:
    """Tell whether a Received header records delivery or filtering rather than a relay.

    The value has one character for each byte, as `Headers` makes it. Identities, which cannot
    change, know only the addresses that are in square brackets.
    """
    text = cython.cast(p_const_char, PyUnicode_DATA(received))
    if not (opens(text, b"from ") or opens(text, b"From ") or opens(text, b"FROM ")):
        return True
    by: p_const_char = strstr(text, b" by ")
    # The last address is the one that the server saw; the client chooses the others.
    at: Py_ssize_t = by - text if by else len(received)
    while at > 0 and not _opens_address(text, at, brackets_only):
        at -= 1
    if at and _is_loopback(text + at + 1):
        return True
    protocol: p_const_char = strstr(by or text, b" with ")
    if not protocol:
        return False
    return received.startswith(_DELIVERY_PROTOCOLS, protocol + 6 - text)


@cython.cfunc
def _opens_address(text: p_const_char, at: Py_ssize_t, brackets_only: bint) -> bint:
    """Most servers write [address]. Exchange writes (address), and qmail also (user@address)."""
    if text[at] == ord("["):
        is_greeting = at > 5 and (opens(text + at - 5, b"HELO ") or opens(text + at - 5, b"EHLO "))
        return text[at - 1] != ord("=") and (brackets_only or not is_greeting)
    if brackets_only or text[at] not in b"(@":
        return False
    length: Py_ssize_t = strspn(text + at + 1, b"0123456789abcdefABCDEF.:%")
    return length >= len("::1") and text[at + 1 + length] == ord(")")


@cython.cfunc
def _is_loopback(address: p_const_char) -> bint:
    is_ipv6 = opens(address, b"::1]") or opens(address, b"::1)") or opens(address, b"IPv6:::1]")
    return is_ipv6 or opens(address, b"127.")


def is_verdict(precedence: str) -> bint:
    """Haraka and others mark spam with a Precedence header."""
    return precedence.lower() in ("junk", "spam")
