"""Users report spam by forwarding it as an attachment. The lesson is the mail inside."""

from collections.abc import Iterator

from hamsift.errors import InputError
from hamsift.message import attached
from hamsift.sources import BadRecord, Partition, Record

NOTHING_ATTACHED = "no mail is attached to it: ask for a forward as an attachment"


class Attached(Partition):
    """The mails that are attached to a partition's records, in place of those records."""

    def __init__(self, partition: Partition) -> None:
        self.partition = partition
        self.size = partition.size

    def __iter__(self) -> Iterator[Record | BadRecord]:
        for record in self.partition:
            if isinstance(record, Record) and record.taught:
                yield from _inside(record)
            else:
                yield record


def _inside(report: Record) -> list[Record] | list[BadRecord]:
    try:
        mails = attached(report.content) if isinstance(report.content, bytes) else []
    except InputError as error:
        return [BadRecord(report.source, str(error))]
    if not mails:
        return [BadRecord(report.source, NOTHING_ATTACHED)]
    return [Record(report.source, mail, report.label, user=report.user) for mail in mails]
