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
    def __init__(self, filter: Filter) -> None:
        self._filter = filter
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
        # One's own Maildir is for one's own model, which is asked without a user's name.
        oneself = os.path.basename(os.path.expanduser("~"))
        while self._sent:
            user, headers = self._sent.popitem()
            owner = None if user == oneself else user
            self.trusted += self._filter.senders.learn_sent_many(headers, owner)

    def report(self, hint: str) -> list[str]:
        kinds = ", ".join(f"{role} ({count:,})" for role, count in self.roles.most_common())
        lines = [f"left out what its source calls {kinds}{hint}"] if kinds else []
        if self.trusted:
            mails = "1 sent mail" if self.trusted == 1 else f"{self.trusted:,} sent mails"
            lines.append(f"the recipients of {mails} are now trusted senders")
        return lines
