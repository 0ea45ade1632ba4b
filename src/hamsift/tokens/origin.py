# cython: boundscheck=False, wraparound=False, infer_types=True
"""Tokens for who a mail is from, and for whether its other headers agree.

Anyone can write a DKIM-Signature or a passed check into a mail, so neither gives a token.
"""

import cython
from cython import Py_ssize_t
from cython.cimports.hamsift.message.content import Message
from cython.cimports.hamsift.message.scan import lowered

# The headers whose domain is compared with the sender's.
_COMPARED = cython.declare(
    dict,
    {
        name: (f"agrees:{name}", f"differs:{name}")
        for name in ("reply-to", "message-id", "to", "from-name")
    },
)


def sender_tokens(message: Message) -> list:  # type: ignore[type-arg]
    tokens = ["dmarc:fail"] if message.checks and message.dmarc_failed else []
    sender: str = message.sender
    if not sender:
        return tokens
    tokens += [f"from:{sender}", f"from:{sender[sender.rfind('@') :]}"]
    domain = _domain(sender)
    headers: list[tuple[str, str]] = message.headers
    for name, value in headers:
        if name in _COMPARED:
            _compare(name, value, domain, tokens)
    _compare("from-name", message.sender_name, domain, tokens)
    return tokens


@cython.cfunc
def _compare(name: str, value: str, domain: str, tokens: list[str]) -> None:
    if other := _domain(value):
        tokens.append(_COMPARED[name][other != domain])


@cython.cfunc
def _domain(value: str) -> str:
    """The end of the last address's host: example.com, or example.co.uk."""
    start: Py_ssize_t = value.rfind("@") + 1
    if not start:
        return ""
    end = start
    # Where the host's last three labels start.
    last = second = third = start
    while end < len(value) and value[end] not in ' >,;)"':
        end += 1
        if value[end - 1] == ".":
            last, second, third = end, last, second
    is_under_country = end - last == len("uk") and last - second <= len("com.")
    return lowered(value, third if is_under_country else second, end)
