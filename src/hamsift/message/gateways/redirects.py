"""Work out where a link leads, behind a gateway's wrapper, a redirector or a user name."""

import re
from binascii import Error, a2b_base64
from urllib.parse import unquote

# Gateways wrap every link, and well-known redirectors lend anyone their name, so neither is
# evidence. Any other host may only pretend to redirect, and counts beside its target.
_WRAPPERS = re.compile(
    r"""(^|\.)(
    safelinks\.protection\.(outlook\.(com|cn)|office365\.us) | urldefense\.(com|us|proofpoint\.com)
    | linkprotect\.cudasvc\.com | mimecast(protect)?\.com | protection\.sophos\.com
    | secure-web\.cisco\.com | clicktime\.symantec\.com | trendmicro\.com | fireeye\.com
    | protect\.checkpoint\.com | avanan\.click | url\.emailprotection\.link | inky\.com
    | google\.(com|(co\.|com\.)?[a-z]{2}) | googleadservices\.com | doubleclick\.net | bing\.com
    | youtube\.com | l\.(facebook|instagram)\.com | linkedin\.com | vk\.com | cdn\.ampproject\.org
    )$""",
    re.VERBOSE,
)
_PARTS = re.compile(r"([^:]*):[/\\]*([^/\\?#]*)(.*)", re.DOTALL)
_MOST_WRAPPERS = 5
_LONGEST_LINK = 10_000

_PLAIN = re.compile(r"[=/?#_](https?:/[^&]*)")
_ESCAPED = re.compile(r"[=/?#](https?(?::%|%(?:25)?3[Aa])[^&/]*(?:/[^&]*)?)")
_PROOFPOINT = re.compile(r"[?&]u=(https?-3A__[^&]*)")
_BASE64 = re.compile(r"aHR0c[\w+-]*", re.ASCII)
_HOST_ALONE = re.compile(r"(?:^/amp/(?:s/)?|[?&](?:domain|d)=)([\w-]+\.[^&]*)")


def targets(link: str) -> list[str]:
    """Return the links that count, each with its real host straight after the scheme."""
    found = []
    for _ in range(_MOST_WRAPPERS):
        parts = _PARTS.match(link.translate({9: None, 10: None, 13: None}))
        if not parts:
            break
        scheme, authority, rest = parts.groups()
        host = unquote(authority.rpartition("@")[2])
        is_wrapper = bool(_WRAPPERS.search(host[-100:].lower()))
        link, inner = f"{scheme}://{host}{rest}", _inner(rest[:_LONGEST_LINK], is_wrapper)
        if not inner:
            break
        if not is_wrapper:
            found.append(link)
        link = inner
    return [*found, link]


def _inner(rest: str, is_wrapper: bool) -> str:
    if found := _PROOFPOINT.search(rest):
        return unquote(found[1].replace("-", "%").replace("_", "/"))
    if found := _ESCAPED.search(rest):
        return unquote(found[1])
    if found := _PLAIN.search(rest):
        # Two gateways end it with underscores, and leave its own "&"s as they are.
        is_fenced = found[0].startswith("_")
        return rest[found.start(1) :].partition("__")[0] if is_fenced else unquote(found[1])
    if found := _BASE64.search(rest):
        try:
            encoded = found[0].replace("-", "+").replace("_", "/")
            return a2b_base64(encoded + "==").decode(errors="replace")
        except Error:
            return ""
    found = _HOST_ALONE.search(rest) if is_wrapper else None
    return f"https://{unquote(found[1])}" if found else ""
