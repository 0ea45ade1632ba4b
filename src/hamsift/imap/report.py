"""What the IMAP door tells whoever runs it."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Protocol

from hamsift.imap.mailbox import Mail
from hamsift.verdict import Explanation


class Bar(Protocol):
    def advance(self) -> None: ...


class Report(Protocol):
    def progress(self, messages: int) -> AbstractContextManager[Bar]: ...

    def learned(self, lessons: Mapping[str, int], first_run: bool) -> None: ...

    def moved(self, subject: str, junk: str, reasons: Explanation) -> None: ...

    def skipped(self, mail: Mail, reason: str) -> None: ...

    def reconnecting(self, problem: str, seconds: int) -> None: ...
