"""Take the secrets out of a PostgreSQL URL, so that no message can quote them.

libpq ends a password at its first `@` or `/`, and then complains about the rest by name.
"""

from __future__ import annotations

import re
from urllib.parse import unquote

from hamsift.errors import InputError

UNREADABLE = (
    "cannot read the model's URL: write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
    "with %40 for @, %3F for ? and %26 for & inside a value"
)
SECRET_KEYS = ("password", "secret", "scram_")

_URL = re.compile(
    r"\w+://(?:(?P<user>[^:]*)(?::(?P<password>.*))?@)?(?P<place>[^?@]*)(?:\?(?P<query>[^@]*))?",
    re.DOTALL,
)
_PLACE = re.compile(r"(?:(?:\[[^]]*\]|[^:,/]*)(?::\d*)?(?:,|(?=/)|$))+(?:/.*)?")


def split(url: str) -> tuple[str, dict[str, str]]:
    """The URL without its secrets, and those as connection parameters."""
    parts = _URL.fullmatch(url.strip())
    # An `@` after what may be a parameter could end the password or be part of a value.
    if not parts or re.search(r"\?[\w%]+=.*@", url, re.DOTALL):
        raise InputError(UNREADABLE)
    # A parameter whose `?` was mistyped would be quoted as part of a name.
    if not _PLACE.fullmatch(parts["place"]) or "=" in unquote(f"{parts['user']}{parts['place']}"):
        raise InputError(UNREADABLE)
    secrets = {"password": unquote(parts["password"])} if parts["password"] else {}
    public = []
    for parameter in filter(None, (parts["query"] or "").split("&")):
        key, _, value = map(unquote, parameter.partition("="))
        if any(secret in key.lower() for secret in SECRET_KEYS):
            secrets[key] = value
        elif re.search(r"password\s*=", value, re.IGNORECASE):
            raise InputError(UNREADABLE)
        else:
            public.append(parameter)
    user = f"{parts['user'].replace('@', '%40')}@" if parts["user"] else ""
    query = "?" + "&".join(public) if public else ""
    return f"postgresql://{user}{parts['place']}{query}", secrets
