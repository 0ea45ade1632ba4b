"""Take apart the value of a record's field: an IP address, a mail address, a URL or words."""

from __future__ import annotations

import re
from ipaddress import IPv6Address, ip_address

# The networks that one sender tends to move about in, by IP version.
PREFIX_LENGTHS = {4: (24, 16), 6: (64, 48, 32)}
HOST_LABELS = 4  # a host's suffixes count up to this length; what comes before is often random
WHOLE_CHARACTERS = 60  # a longer value is prose, and is not expected to come again
ADDRESS_CHARACTERS = 2048
PATH_CHARACTERS = 80  # the rest is tracking codes

_HOST = r"(?P<host>[\w-]+(?:\.[\w-]+)+)\.?"
_IP_ADDRESS = re.compile(r"\d+\.\d+\.\d+\.\d+|[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*")
_MAIL_ADDRESS = re.compile(rf"(?:mailto:)?(?P<user>[^\s@/+]+)(?:\+[^\s@/]*)?@{_HOST}")
_URL = re.compile(
    rf"(?:[a-z]+://(?:[^\s/?#\\]*@)?|//)?(?:www\.)?{_HOST}(?::\d+)?(?P<path>[/?#\\]\S*)?"
)


def parts_of(value: str) -> tuple[list[str], str]:
    """The tokens that count whole, and the text whose words count one by one."""
    if len(value) > ADDRESS_CHARACTERS:
        return [], value
    lower = value.lower()
    if networks := _networks(lower):
        return networks, ""
    if address := _MAIL_ADDRESS.fullmatch(lower):
        user, host = address["user"], address["host"]
        return [f"{user}@{host}", *(f"@{suffix}" for suffix in _suffixes(host))], user
    if url := _URL.fullmatch(lower):
        host, path = url["host"], (url["path"] or "")[:PATH_CHARACTERS]
        if networks := _networks(host):
            return networks, path
        if host.rpartition(".")[2][0].isalpha():
            return _suffixes(host), f"{host.rpartition('.')[0].replace('.', ' ')} {path}"
    words = lower.split()
    return [" ".join(words)] if len(words) > 1 and len(value) <= WHOLE_CHARACTERS else [], value


def _suffixes(host: str) -> list[str]:
    """`a.example.org` gives itself, `example.org` and `.org`."""
    *names, top = host.split(".")[-HOST_LABELS:]
    return [".".join([*names[start:], top]) for start in range(len(names))] + [f".{top}"]


def _networks(text: str) -> list[str]:
    """An IP address and the networks around it, or nothing if the text is no IP address."""
    if not _IP_ADDRESS.fullmatch(text):
        return []
    try:
        address = ip_address(text)
    except ValueError:
        return []
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    networks = [str(address)]
    for length in PREFIX_LENGTHS[address.version]:
        spare = address.max_prefixlen - length
        networks.append(f"{type(address)(int(address) >> spare << spare)}/{length}")
    return networks
