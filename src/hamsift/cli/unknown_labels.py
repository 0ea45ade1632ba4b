"""Report each label that means neither spam nor ham once, with its count."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from hamsift.sources import BadRecord, Record, UnknownLabel

SHOWN_LABELS = 10


class UnknownLabels:
    def __init__(self, records: Iterable[Record | BadRecord] = ()) -> None:
        self._counts: Counter[str] = Counter()
        self._first_place = ""
        for record in records:
            self.add(record)

    def add(self, record: Record | BadRecord) -> bool:
        """Count the record if an unknown label is its fault, and say whether it is."""
        if not isinstance(record, UnknownLabel):
            return False
        self._counts[record.label] += 1
        self._first_place = self._first_place or record.source
        return True

    def report(self) -> str:
        """One line, or nothing if every label was known."""
        if not self._counts:
            return ""
        commonest = self._counts.most_common(SHOWN_LABELS)
        listed = [f"{label!r} ({count} row{'s' * (count > 1)})" for label, count in commonest]
        if more := len(self._counts) - len(listed):
            listed.append(f"and {more} more")
        return (
            f"{self._first_place}: unknown label{'s' * (len(listed) > 1)} {', '.join(listed)}: "
            "say which is spam and which is ham with --labels VALUE=spam,VALUE=ham"
        )
