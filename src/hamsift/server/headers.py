"""The headers in which spamd and the milter give a verdict."""

from hamsift.message.tagging import verdict_headers
from hamsift.verdict import Verdict

SHADOW_HEADER = "X-Hamsift-Status"


def headers_for(verdict: Verdict, shadow: bool) -> list[tuple[str, str]]:
    """The status comes first. In shadow it has a name that no delivery rule acts on."""
    headers = verdict_headers(verdict.label, verdict.probability, verdict.score, verdict.rule)
    return [(SHADOW_HEADER, headers[0][1])] if shadow else headers
