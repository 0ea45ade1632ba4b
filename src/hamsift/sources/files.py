"""Hand a file, or standard input, to the reader for its kind."""

from __future__ import annotations

from hamsift import limits
from hamsift.errors import InputError
from hamsift.message.charset import decode
from hamsift.sources import kinds, mbox
from hamsift.sources.record import BadRecord, Batch, Record, oversized
from hamsift.sources.splitter import is_mbox
from hamsift.sources.stream import Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from hamsift.sources.record import Options, Partition

PARQUET = b"PAR1\x15"
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


def partitions(path: str, options: Options, *, collections: bool = True) -> Iterator[Partition]:
    """Without `collections`, the file is an mbox or one message, and never a table or a list."""
    with Stream(path, options.cwd) as stream:
        head = stream.head
        if is_mbox(kinds.start(head)) and not _holds_one_mail(stream):
            stream.skip(head.index(b"From "))
            yield from mbox.partitions(stream, options)
        elif collections and (found := _collection(stream, options)) is not None:
            yield from found
        elif kinds.start(head):
            yield Batch([one_message(stream)], len(head))


def _holds_one_mail(stream: Stream) -> bool:
    """A mail that was saved alone may keep its envelope, but its body is not quoted."""
    return stream.suffix == ".eml" or stream.name.split("/")[-2:-1] in (["cur"], ["new"])


def _collection(stream: Stream, options: Options) -> Iterable[Partition] | None:
    head, name = stream.head, stream.name
    if head.startswith(PARQUET):  # whose cells may look like a mail's headers
        from hamsift.sources import tables

        return tables.of_parquet(stream, options)
    if stream.suffix == ".eml" or kinds.is_surely_mail(head, stream.suffix):
        return None
    if kinds.is_archive(head):
        raise InputError(f"{name}: this is an archive: unpack it first")
    from hamsift.sources import index, lines, tables

    if head.startswith(kinds.SPREADSHEETS):
        return tables.of_spreadsheet(stream, options)
    sample = kinds.first_lines(head)
    if not sample or kinds.is_binary(head) or is_mbox(head):
        return None
    is_named_table = stream.suffix in kinds.TABLE_SUFFIXES
    if not is_named_table and kinds.is_index(sample, name):
        return index.partitions(stream, options)
    is_json = kinds.is_json_lines(sample) or kinds.is_json_document(head)
    # A table's texts may look like anything.
    if stream.suffix in JSON_SUFFIXES or (is_json and not kinds.has_labelled_rows(sample)):
        from hamsift.sources import objects

        return objects.partitions(stream, options)
    if kinds.is_word_counts(sample) and not kinds.has_labelled_rows(sample):
        return lines.word_count_partitions(stream, options)
    return tables.of_text(stream, options)


def one_message(stream: Stream, *, mail: bool = False) -> Record | BadRecord:
    """The whole file as one mail, or else as one text."""
    data = stream.whole(limits.MESSAGE_BYTES)
    if data is None:
        return oversized(stream.name)
    if mail or stream.suffix == ".eml" or is_mbox(data) or kinds.is_mail(data):
        return Record(stream.name, data)
    if kinds.is_binary(data):
        reason = "not mail, a table or text (text in UTF-16 needs a byte-order mark)"
        return BadRecord(stream.name, reason)
    return Record(stream.name, decode(data))
