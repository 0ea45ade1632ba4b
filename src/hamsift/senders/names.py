"""The one spelling under which an address, a domain, a user or a hash is stored and looked up."""

from __future__ import annotations

# The same function as hashlib's, whose loading of OpenSSL would slow `hamsift filter` down.
from _blake2 import blake2b

from hamsift.errors import InputError
from hamsift.store.senders import is_storable

SITE = ""  # the owner of the rules that hold for every user
HASH_BYTES = 12
_NOT_IN_A_PATTERN = frozenset(' *,;:<>()[]"\\')


def hashed(kind: str, text: str) -> str:
    """It has no salt, so that two models can be merged."""
    data = f"{kind}:{text}".encode(errors="surrogatepass")
    return blake2b(data, digest_size=HASH_BYTES).hexdigest()


def canonical(address: str) -> str:
    """An address with its domain as the DNS spells it.

    One that only resembles a domain, as in wide letters, stays apart: DMARC would not check it.
    """
    if address.isascii():
        return address
    local, at, domain = address.rpartition("@")
    try:
        spelled = domain.encode("idna")
        return local + at + spelled.decode() if spelled.decode("idna") == domain else address
    except UnicodeError:
        return address


def pattern_from(text: str) -> str:
    """An address or an @domain, from the ways in which people type or paste one."""
    bare = text.strip()
    if bare.endswith(">") and bare.count("<") == 1:
        bare = bare[:-1].partition("<")[2]
    bare = bare.lower().removeprefix("mailto:")
    if "@" not in bare and "." in bare:
        bare = "@" + bare
    local, at, domain = bare.rpartition("@")
    pattern = canonical(f"{'' if local == '*' else local}@{domain.removeprefix('*').strip('.')}")
    labels = pattern.partition("@")[2].split(".")
    if not (at and "@" not in local and all(labels) and is_storable(pattern)) or (
        _NOT_IN_A_PATTERN.intersection(pattern)
    ):
        raise InputError(f"{text!r} is not one address (ann@example.org) or domain (@example.org)")
    return pattern


def patterns_matching(address: str) -> list[str]:
    """The address, its domain and the domains above that: the most particular comes first."""
    patterns = [address]
    domain = address.rpartition("@")[2]
    while domain:
        patterns.append("@" + domain)
        domain = domain.partition(".")[2]
    return patterns


def owner_for(user: str | None) -> str:
    """Whose rules a change is made to."""
    if user is None:
        return SITE
    owner = user.strip().lower()
    if not owner or not is_storable(owner):
        raise InputError(f"{user!r} is not a user's name")
    return owner


def owners_for(user: str | None) -> tuple[str, ...]:
    """Whose rules apply to a user's mail, in order of precedence."""
    return (*names_of(user.strip()), SITE) if user else (SITE,)


def names_of(user: str) -> list[str]:
    """Mail to "ann+news@example.org" is for "ann@example.org", who may log in as "ann"."""
    address = mailbox(user)
    return list(dict.fromkeys((user.lower(), address, address.rpartition("@")[0] or address)))


def mailbox(address: str) -> str:
    """Whose address it is: Ann+news@example.org is ann@example.org's."""
    local, at, domain = address.lower().partition("@")
    return local[:1] + local[1:].partition("+")[0] + at + domain
