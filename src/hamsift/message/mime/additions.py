# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Tell the headers that the sender's side wrote from what the recipient's side added.

The list names what is allowed, so no filter's verdict, mailbox flag, label or delivery header
can become evidence, whatever it is called.
"""

import cython
from cython import Py_ssize_t, bint, p_const_char
from cython.cimports.cpython.unicode import PyUnicode_DATA
from cython.cimports.hamsift.message.scan import opens
from cython.cimports.libc.string import strstr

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

_TAG_CLOSERS = cython.declare(dict, {"[": "]", "{": "}", "(": ")", "<": ">", "*": "*", "+": "+"})
_TAG_WORDS = frozenset(("spam", "junk", "phishing", "bulk", "external"))
_TAG_QUALIFIERS = frozenset(
    "possible probable suspected likely definitely high medium low score mail email".split()  # noqa: SIM905
)
_LONGEST_TAG = cython.declare(Py_ssize_t, 40)
_MOST_TAGS = cython.declare(Py_ssize_t, 10)


def is_local_hop(received: str) -> bint:
    """Tell whether a Received header records delivery or filtering rather than a relay.

    The value has one character for each byte, as `Headers` makes it.
    """
    text = cython.cast(p_const_char, PyUnicode_DATA(received))
    if not (opens(text, b"from ") or opens(text, b"From ") or opens(text, b"FROM ")):
        return True
    by: p_const_char = strstr(text, b" by ")
    # The last address is the one that the server saw; the client chooses the others.
    at: Py_ssize_t = by - text if by else len(received)
    while at > 0 and (text[at] != ord("[") or text[at - 1] == ord("=")):
        at -= 1
    address = text + at
    if opens(address, b"[127.") or opens(address, b"[::1]") or opens(address, b"[IPv6:::1]"):
        return True
    protocol: p_const_char = strstr(by or text, b" with ")
    if not protocol:
        return False
    return received.startswith(_DELIVERY_PROTOCOLS, protocol + 6 - text)


def untagged(subject: str) -> str:
    """Strip filters' tags off a subject: [SPAM], ***SPAM(7.1)***, {Spam?}, [EXTERNAL]."""
    start: Py_ssize_t = 0
    for _ in range(_MOST_TAGS):
        if start == len(subject) or subject[start] not in "[{(<*+":
            break
        head = subject[start : start + _LONGEST_TAG]
        inside: Py_ssize_t = len(head) - len(head.lstrip(head[0]))
        closer: str = _TAG_CLOSERS[head[0]]
        end: Py_ssize_t = head.find(closer, inside)
        if end < 0 or not _is_verdict(head[inside:end]):
            break
        start += len(head) - len(head[end:].lstrip(closer).lstrip(" :"))
    return subject[start + 6 :] if subject.startswith("SPAM: ", start) else subject[start:]


@cython.cfunc
def _is_verdict(tag: str) -> bint:
    tag = tag.lower()
    for word in _TAG_WORDS:
        if word in tag:
            words = "".join([letter if letter.isalpha() else " " for letter in tag]).split()
            return set(words) - _TAG_QUALIFIERS == {word}
    return False
