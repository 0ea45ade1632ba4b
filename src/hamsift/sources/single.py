"""Read a file that holds a single message. A worker opens a small one by itself."""

from __future__ import annotations

import os
from collections.abc import Iterator

from hamsift import limits
from hamsift.errors import InputError
from hamsift.message import formats
from hamsift.message.charset import decode
from hamsift.sources import kinds
from hamsift.sources.record import PARTITION_BYTES, BadRecord, Partition, Record, oversized
from hamsift.sources.splitter import is_mbox
from hamsift.sources.stream import Stream


class MessageFile(Partition):
    """A file that holds one message, whatever it looks like."""

    def __init__(
        self, path: str, cwd: str, size: int, label: str | None = None, *, mail: bool = False
    ) -> None:
        self.path = path
        self.cwd = cwd
        self.size = size
        self.label = label
        self.mail = mail

    def __iter__(self) -> Iterator[Record | BadRecord]:
        data = read_at_once(self.path, self.cwd, self.size)
        if is_plain_mail(data, may_have_envelope=True):
            yield Record(self.path, data, self.label)
            return
        try:
            with stream_of(self.path, self.cwd, data) as stream:
                record = one_message(stream, mail=self.mail)
        except InputError as error:
            record = unreadable(self.path, error)
        if isinstance(record, Record):
            record.label = self.label
        yield record


def unreadable(name: str, error: InputError) -> BadRecord:
    return BadRecord(name, str(error).removeprefix(f"{name}: "))


def one_message(stream: Stream, *, mail: bool = False) -> Record | BadRecord:
    """The whole file as one mail, or else as one text. With `mail`, it is never a text."""
    is_msg = is_outlook(stream)
    if not is_msg and (reason := formats.refusal(stream.head)):
        return BadRecord(stream.name, reason)
    data = stream.whole(limits.MESSAGE_BYTES)
    if data is None:
        return oversized(stream.name)
    if not data:
        return BadRecord(stream.name, "the file is empty")
    if is_msg:
        from hamsift.sources import outlook

        return outlook.record(stream.name, data)
    if mail or stream.suffix == ".eml" or is_mbox(data) or kinds.is_mail(data):
        return Record(stream.name, data)
    if stream.is_member and stream.name.endswith("/index"):
        return BadRecord(stream.name, "an index cannot be followed in an archive: unpack it first")
    return Record(stream.name, decode(data))


def is_outlook(stream: Stream) -> bool:
    """The mark of a large .msg file may lie beyond its head."""
    format = stream.format
    return format == formats.OUTLOOK or (format == formats.OFFICE and stream.suffix == ".msg")


def read_at_once(path: str, cwd: str, size: int) -> bytes:
    """All of a small file, in a third of the time that a `Stream` takes, or else nothing."""
    if size > PARTITION_BYTES:
        return b""
    try:
        descriptor = os.open(os.path.join(cwd, path), os.O_RDONLY)
        try:
            data = os.read(descriptor, size + 1)
        finally:
            os.close(descriptor)
    except OSError:
        return b""  # the `Stream` will say what is wrong
    return data if len(data) == size else b""


def is_plain_mail(data: bytes, *, may_have_envelope: bool) -> bool:
    if data.startswith(formats.DELIVERED_OPENINGS):
        return b"\n" in data
    return may_have_envelope and is_mbox(data)


def stream_of(path: str, cwd: str, data: bytes) -> Stream:
    return Stream(path, blocks=iter([data])) if data else Stream(path, cwd)
