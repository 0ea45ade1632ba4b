"""Read a file or standard input as blocks of bytes, unpacked if it is gzipped."""

from __future__ import annotations

import codecs
import os
import stat
from itertools import chain

from hamsift.errors import InputError
from hamsift.sources.kinds import is_binary
from hamsift.sources.record import PARTITION_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from io import BufferedReader
    from typing import Self

GZIP = b"\x1f\x8b"


def failure(path: str, error: OSError) -> InputError:
    return InputError(f"{path}: {error.strerror or error}")


def check(path: str) -> None:
    """Raise `InputError` if the source is missing or unreadable. Nothing of it is consumed."""
    try:
        if path != "-" and not os.access(path, os.R_OK):
            os.stat(path)
            raise InputError(f"{path}: Permission denied")
    except OSError as error:
        raise failure(path, error) from None


def is_repeatable(path: str) -> bool:
    """Whether the source can be read twice, as a pipe cannot."""
    return path != "-" and (os.path.isfile(path) or os.path.isdir(path))


def size(path: str) -> int | None:
    """About what the sizes of the source's partitions add up to, where that is quick to tell."""
    if not is_repeatable(path) or os.path.isdir(path) or os.path.basename(path) == "index":
        return None
    with open(path, "rb") as file:
        return None if file.read(2) in (GZIP, b"PK") else os.path.getsize(path)


class Stream:
    """An open source.

    `head` is its start, and `blocks` gives all of it, once. `file` is where another process
    finds the same bytes at the same offsets, if anywhere.
    """

    def __init__(self, path: str, cwd: str) -> None:
        self.name = path
        self._path = os.path.join(cwd, path)
        self.suffix = os.path.splitext(path.lower().removesuffix(".gz"))[1]
        try:
            self._raw = open(0 if path == "-" else self._path, "rb", closefd=path != "-")  # noqa: SIM115
        except OSError as error:
            raise failure(path, error) from None
        self._verbatim = path != "-" and stat.S_ISREG(os.fstat(self._raw.fileno()).st_mode)

    def __enter__(self) -> Self:
        try:
            self._start(self._read())
        except BaseException:
            self._raw.close()
            raise
        # The readers find lines and fields by their ASCII bytes, and lines by LF.
        if self.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            self._verbatim = False
            self._start(map(str.encode, codecs.iterdecode(self.blocks, "utf-16", "replace")))
        if b"\n" not in self.head and b"\r" in self.head and not is_binary(self.head):
            self._verbatim = False
            self._start(block.replace(b"\r", b"\n") for block in self.blocks)
        return self

    def __exit__(self, *details: object) -> None:
        self._raw.close()

    @property
    def file(self) -> str | None:
        path = os.path.realpath(self._path)
        return path if self._verbatim and os.path.isfile(path) else None

    def skip(self, count: int) -> None:
        """Leave out the first bytes of the head."""
        if count:
            self._verbatim = False
            self._start(chain([next(self.blocks)[count:]], self.blocks))

    def whole(self, limit: int) -> bytes | None:
        """All of the content, unless it is longer than `limit`."""
        blocks, length = [], 0
        for block in self.blocks:
            blocks.append(block)
            length += len(block)
            if length > limit:
                return None
        return b"".join(blocks)

    def _start(self, blocks: Iterator[bytes]) -> None:
        self.head = next(blocks, b"")
        self.blocks: Iterator[bytes] = chain([self.head], blocks)

    def _read(self) -> Iterator[bytes]:
        try:
            if self._raw.peek(2).startswith(GZIP):
                self._verbatim = False
                yield from self._unpack(self._raw)
            else:
                yield from iter(lambda: self._raw.read(PARTITION_BYTES), b"")
        except OSError as error:
            raise failure(self.name, error) from None

    def _unpack(self, raw: BufferedReader) -> Iterator[bytes]:
        import gzip
        import zlib

        try:
            with gzip.open(raw) as file:
                yield from iter(lambda: file.read(PARTITION_BYTES), b"")
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise InputError(f"{self.name}: the gzip data is damaged or cut short") from None
