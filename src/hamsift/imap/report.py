"""What `hamsift imap` tells whoever runs it."""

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

    def postponed(self, messages: int) -> None: ...

    def set_aside(self, folder: str) -> None: ...

    def moved(self, subject: str, junk: str, explanation: Explanation) -> None: ...

    def skipped(self, mail: Mail, reason: str) -> None: ...

    def reconnecting(self, problem: str, seconds: int) -> None: ...
