"""Partitions that are small files, which a worker opens by itself."""

from __future__ import annotations

import os
from collections.abc import Iterator

from hamsift.errors import InputError
from hamsift.message import formats
from hamsift.sources import files
from hamsift.sources.record import PARTITION_BYTES, BadRecord, Options, Partition, Record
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
        data = _read_at_once(self.path, self.cwd, self.size)
        if _is_plain_mail(data, may_have_envelope=True):
            yield Record(self.path, data, self.label)
            return
        try:
            with _stream(self.path, self.cwd, data) as stream:
                record = files.one_message(stream, mail=self.mail)
        except InputError as error:
            record = files.unreadable(self.path, error)
        if isinstance(record, Record):
            record.label = self.label
        yield record


class SmallFile(Partition):
    """An mbox or a message that is not worth splitting."""

    def __init__(self, path: str, size: int, options: Options) -> None:
        self.path = path
        self.size = size
        self.options = options

    def __iter__(self) -> Iterator[Record | BadRecord]:
        data = _read_at_once(self.path, self.options.cwd, self.size)
        if _is_plain_mail(data, may_have_envelope=self.path.endswith(".eml")):
            yield Record(self.path, data)
            return
        for part in files.in_tree(_stream(self.path, self.options.cwd, data), self.options):
            yield from part


def _read_at_once(path: str, cwd: str, size: int) -> bytes:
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


def _is_plain_mail(data: bytes, *, may_have_envelope: bool) -> bool:
    if data.startswith(formats.DELIVERED_OPENINGS):
        return b"\n" in data
    return may_have_envelope and is_mbox(data)


def _stream(path: str, cwd: str, data: bytes) -> Stream:
    return Stream(path, blocks=iter([data])) if data else Stream(path, cwd)
