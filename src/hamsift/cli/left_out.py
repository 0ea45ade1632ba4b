"""The mail that `learn` makes no lesson of: count it, and trust those whom sent mail went to."""

from __future__ import annotations

import os
from collections import Counter

from hamsift.filter import Filter
from hamsift.message.formats import as_mail, header_block
from hamsift.sources import Record

SENT_BATCH = 1000  # mails of one user that are held before they are stored


def trimmed(record: Record) -> Record:
    """All that is needed of a record that is left out, for a worker to send back."""
    from hamsift.sources.folder_names import Role

    mail = record.content if record.role == Role.SENT else None
    header = header_block(as_mail(mail)) if isinstance(mail, bytes) else b""
    return Record(record.source, header, role=record.role, user=record.user)


class LeftOut:
    def __init__(self, filter: Filter, teacher: str | None, paths: list[str]) -> None:
        self._filter = filter
        self._teacher = teacher or None
        self._paths = paths
        self._owners: set[str | None] = set()
        self._sent: dict[str | None, list[bytes]] = {}
        self.roles: Counter[str] = Counter()
        self.trusted = 0  # sent mails whose recipients are now trusted

    def add(self, record: Record) -> None:
        self.roles[str(record.role)] += 1
        if record.content and isinstance(record.content, bytes):
            headers = self._sent.setdefault(record.user, [])
            headers.append(record.content)
            if len(headers) >= SENT_BATCH:
                self.store()

    def store(self) -> None:
        while self._sent:
            user, headers = self._sent.popitem()
            self._owners.add(owner := self._owner(user))
            self.trusted += self._filter.senders.learn_sent_many(headers, owner)

    def _owner(self, user: str | None) -> str | None:
        """Mail from one's home alone is for one's own model, which is asked without a user."""
        home = os.path.join(os.path.abspath(os.path.expanduser("~")), "")
        is_at_home = all(f"{os.path.abspath(path)}/".startswith(home) for path in self._paths)
        is_oneself = is_at_home and user == os.path.basename(home[:-1])
        return self._teacher if is_oneself or user is None else user

    def report(self, hint: str) -> list[str]:
        kinds = ", ".join(f"{role} ({count:,})" for role, count in self.roles.most_common())
        lines = [f"left out messages that are filed or labelled as {kinds}{hint}"] if kinds else []
        if self.trusted:
            mails = "1 sent mail" if self.trusted == 1 else f"{self.trusted:,} sent mails"
            owner, *others = self._owners
            whose = "" if others else f" for the user {owner}" if owner else " for everyone"
            lines.append(f"the recipients of {mails} are now trusted senders{whose}")
        return lines
