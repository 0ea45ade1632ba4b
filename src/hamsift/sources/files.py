"""Hand a file, standard input or a member of an archive to the reader for its kind.

Each reader is imported when it is needed, because most commands need only one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from hamsift.errors import InputError
from hamsift.message import formats
from hamsift.sources import kinds, single
from hamsift.sources.record import BadRecord, Batch, Options, Partition, Record
from hamsift.sources.splitter import is_mbox
from hamsift.sources.stream import BombError, Stream


def partitions(stream: Stream, options: Options, *, tables: bool = True) -> Iterator[Partition]:
    """Open and read a stream. Without `tables`, it is never taken for a table or an index."""
    with stream:
        head = stream.head
        if stream.format in (formats.TAR, formats.ZIP):
            yield from _archive(stream, options)
        elif is_mbox(kinds.start(head)) and not _holds_one_mail(stream):
            from hamsift.sources import mbox

            stream.skip(head.index(b"From "))
            yield from mbox.partitions(stream, options)
        elif tables and (found := _collection(stream, options)) is not None:
            yield from found
        elif kinds.start(head):
            yield Batch([single.one_message(stream)], len(head))


def in_tree(stream: Stream, options: Options) -> Iterator[Partition]:
    """Read one file among many. It is a table only if named like one, and fails by itself."""
    try:
        yield from partitions(stream, options, tables=stream.suffix in kinds.COLLECTION_SUFFIXES)
    except InputError as error:
        if stream.is_member and isinstance(error, BombError):
            raise
        yield Batch([single.unreadable(stream.name, error)])


class SmallFile(Partition):
    """An mbox or a message that is not worth splitting."""

    def __init__(self, path: str, size: int, options: Options) -> None:
        self.path = path
        self.size = size
        self.options = options

    def __iter__(self) -> Iterator[Record | BadRecord]:
        data = single.read_at_once(self.path, self.options.cwd, self.size)
        if single.is_plain_mail(data, may_have_envelope=self.path.endswith(".eml")):
            yield Record(self.path, data)
            return
        for part in in_tree(single.stream_of(self.path, self.options.cwd, data), self.options):
            yield from part


def _holds_one_mail(stream: Stream) -> bool:
    """A mail that was saved alone may keep its envelope, but its body is not quoted."""
    return stream.suffix == ".eml" or stream.name.split("/")[-2:-1] in (["cur"], ["new"])


def _archive(stream: Stream, options: Options) -> Iterator[Partition]:
    from hamsift.sources import archives
    from hamsift.sources.groups import grouped

    return grouped(
        place.filed(part)
        for member, place in archives.members(stream, options)
        for part in in_tree(member, options)
    )


def _collection(stream: Stream, options: Options) -> Iterable[Partition] | None:
    head, format = stream.head, stream.format
    if not format and (stream.suffix == ".eml" or kinds.is_surely_mail(head, stream.suffix)):
        return None
    from hamsift.sources import index, lines, tables

    if format == formats.PARQUET:
        return tables.of_parquet(stream, options)
    is_document = stream.suffix in kinds.DOCUMENT_SUFFIXES or single.is_outlook(stream)
    if format == formats.OFFICE and not is_document:
        return tables.of_spreadsheet(stream, options)
    sample = kinds.first_lines(head)
    if format or not sample or formats.is_binary(head) or is_mbox(head):
        return None
    is_named_table = stream.suffix in kinds.TABLE_SUFFIXES
    if stream.is_local and not is_named_table and kinds.is_index(sample, stream.name):
        return index.partitions(stream, options)
    is_json = kinds.is_json_lines(sample) or kinds.is_json_document(head)
    # A table's texts may look like anything.
    if stream.suffix in kinds.JSON_SUFFIXES or (is_json and not kinds.has_labelled_rows(sample)):
        from hamsift.sources import objects

        return objects.partitions(stream, options)
    if kinds.is_word_counts(sample) and not kinds.has_labelled_rows(sample):
        return lines.word_count_partitions(stream, options)
    return tables.of_text(stream, options)
