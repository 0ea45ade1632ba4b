"""Read a folder: a Maildir, a corpus with an `index`, or a tree of files."""

from __future__ import annotations

import os

from hamsift.errors import InputError
from hamsift.sources import files, kinds, labels, listing
from hamsift.sources.record import PARTITION_BYTES, BadRecord, Batch, Partition, Record
from hamsift.sources.stream import Stream, failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from hamsift.sources.record import Options

COLLECTIONS = (".csv", ".tsv", ".jsonl", ".ndjson", ".xlsx", ".xls", ".ods")
# What mail programs and file managers keep beside the mail.
SIDECAR_STARTS = (".", "dovecot", "__macosx", "~$")
SIDECAR_ENDS = (".msf", "rules.dat", "popstate.dat", "filterlog.html", ".plist", ".lock")
SIDECARS = ("table_of_contents", "subscriptions", "thumbs.db", "desktop.ini")
BOXES = ("cur", "new")  # of a Maildir
UNTAUGHT = "untaught"


def partitions(path: str, options: Options) -> Iterator[Partition]:
    index = os.path.join(path, "index")
    if os.path.isfile(index):
        with Stream(index, options.cwd) as stream:
            if kinds.is_index(kinds.first_lines(stream.head), index):
                return files.partitions(index, options)
    parent, name = os.path.split(os.path.abspath(path))
    if name in BOXES and os.path.isdir(os.path.join(parent, "cur")):
        return listing.grouped(_maildir([path], options))
    return listing.grouped(_walk(path, options))


class _SmallFile(Partition):
    """An mbox or a message that is not worth splitting."""

    def __init__(self, path: str, size: int, options: Options) -> None:
        self.path = path
        self.size = size
        self.options = options

    def __iter__(self) -> Iterator[Record | BadRecord]:
        for part in _file(self.path, self.options, collection=False):
            yield from part


class _Filed(Partition):
    """Records whose folder's name says what they are, where they do not say so themselves."""

    def __init__(self, part: Partition, meaning: str) -> None:
        self.part = part
        self.size = part.size
        self.meaning = meaning

    def __iter__(self) -> Iterator[Record | BadRecord]:
        for record in self.part:
            if isinstance(record, Record) and record.taught and not record.label:
                record.taught = self.meaning != UNTAUGHT
                record.label = self.meaning if record.taught else None
            yield record


def _walk(folder: str, options: Options, above: tuple[str, ...] = ()) -> Iterator[Partition]:
    entries = _entries(folder)
    boxes = [entry for entry in entries if entry.name in BOXES and entry.is_dir()]
    if boxes and _is_maildir(entries, boxes):
        yield from _maildir([box.path for box in boxes], options)
        return
    above = (*above, os.path.realpath(folder))
    for entry in entries:
        meaning = _meaning(entry.name) if options.labels else None
        for part in _entry(entry, options, above):
            yield _Filed(part, meaning) if meaning else part


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listed:
            entries = [entry for entry in listed if not _is_sidecar(entry.name.lower())]
    except OSError as error:
        raise failure(folder, error) from None
    return sorted(entries, key=lambda entry: entry.name)


def _is_sidecar(name: str) -> bool:
    return name.startswith(SIDECAR_STARTS) or name.endswith(SIDECAR_ENDS) or name in SIDECARS


def _is_maildir(entries: list[os.DirEntry[str]], boxes: list[os.DirEntry[str]]) -> bool:
    """Archives lose empty folders, but a tree may have a folder called `new` by chance."""
    return boxes[0].name == "cur" or any(entry.name == "tmp" for entry in entries)


def _maildir(boxes: list[str], options: Options) -> Iterator[Partition]:
    """One mailbox, without those inside it, and without mail flagged as deleted."""
    for box in boxes:
        for entry in _entries(box):
            if entry.is_file() and "T" not in entry.name.partition(":2,")[2]:
                yield listing.MessageFile(entry.path, options.cwd, _size(entry), mail=True)


def _entry(
    entry: os.DirEntry[str], options: Options, above: tuple[str, ...]
) -> Iterator[Partition]:
    try:
        if entry.is_dir():
            if os.path.realpath(entry.path) not in above:
                yield from _walk(entry.path, options, above)
        elif entry.is_file():
            name = entry.name.lower()
            collection = name.removesuffix(".gz").endswith(COLLECTIONS)
            if collection or _size(entry) > PARTITION_BYTES:
                yield from _file(entry.path, options, collection=collection)
            else:
                yield _SmallFile(entry.path, _size(entry), options)
    except InputError as error:
        yield Batch([listing.unreadable(entry.path, error)])
    except OSError as error:
        yield Batch([BadRecord(entry.path, error.strerror or "unreadable")])


def _file(path: str, options: Options, *, collection: bool) -> Iterator[Partition]:
    try:
        yield from files.partitions(path, options, collections=collection)
    except InputError as error:
        yield Batch([listing.unreadable(path, error)])


def _size(entry: os.DirEntry[str]) -> int:
    try:
        return entry.stat().st_size
    except OSError:
        return 0  # reading it will say what is wrong


def _meaning(name: str) -> str | None:
    name = name.lower().removesuffix(".gz").removesuffix(".mbox").removesuffix(".sbd")
    name = name.removeprefix("inbox.")
    if name in labels.UNTAUGHT_FOLDERS:
        return UNTAUGHT
    return "spam" if name in labels.SPAM_FOLDERS else labels.WORDS.get(name)
