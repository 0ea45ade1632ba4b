"""Who makes a request, and the log lines and metrics that it leaves.

A message gets one log line, which never holds any of its text.
"""

from __future__ import annotations

import contextlib
import functools
import logging
import os
import traceback
from typing import NamedTuple
from urllib.parse import quote

from hamsift import limits
from hamsift.errors import HamsiftError
from hamsift.server import metrics
from hamsift.verdict import Verdict

LOGGED_CHARACTERS = 100

log = logging.getLogger("hamsift")
_verdict_counter = functools.cache(metrics.VERDICTS.labels)


class Asker(NamedTuple):
    protocol: str
    user: str = ""
    teacher: str = ""  # who teaches, if that is not the user
    queue_id: str = ""
    recipients: tuple[str, ...] = ()  # which the milter has in place of a user
    is_undoing: bool = False  # whether they take back their own lesson, and nobody else's

    @property
    def name(self) -> str:
        """Whose lessons these are, as a model can store it."""
        name = (self.teacher or self.user).strip()
        return (name if name.isprintable() else escape(name))[: limits.TEACHER_CHARACTERS]

    def __str__(self) -> str:
        """The start of a log line."""
        user = f" user={escape(name)}" if (name := self.teacher or self.user) else ""
        queue_id = f" queue={escape(self.queue_id)}" if self.queue_id else ""
        return self.protocol + user + queue_id


def escape(name: str) -> str:
    """Names come from outside, so they are escaped and cut."""
    return quote(name[:LOGGED_CHARACTERS], safe="@+", errors="surrogatepass")


def report_verdict(asker: Asker, verdict: Verdict, size: int, seconds: float) -> None:
    _verdict_counter(asker.protocol, verdict.label).inc()
    metrics.VERDICT_SECONDS.observe(seconds)
    line = f"{asker} verdict={verdict.label} score={verdict.score:.2f} size={size}"
    # Going through `logging` would take half as long as the verdict did.
    with contextlib.suppress(OSError):
        os.write(2, f"{line} ms={seconds * 1000:.2f}\n".encode())


def report_failure(asker: Asker, error: Exception) -> None:
    metrics.FAILURES.labels(asker.protocol).inc()
    if isinstance(error, HamsiftError):
        log.warning("%s failed: %s", asker, error)
    else:
        # A bug's own message might quote the mail.
        place = traceback.extract_tb(error.__traceback__)[-1]
        log.error(
            "%s failed: %s at %s:%s", asker, type(error).__name__, place.filename, place.lineno
        )
