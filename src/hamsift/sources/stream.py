"""Read a file, standard input or a member of an archive as blocks of bytes, decompressed."""

from __future__ import annotations

import os
from codecs import BOM_UTF16_BE, BOM_UTF16_LE, iterdecode
from collections.abc import Iterator
from io import BufferedReader, RawIOBase
from itertools import chain

from hamsift import limits
from hamsift.errors import InputError
from hamsift.message import formats
from hamsift.sources.record import PARTITION_BYTES

TYPE_CHECKING = False  # importing `typing` shows in the time of a one-mail command
if TYPE_CHECKING:
    from typing import Self

COMPRESSED = (formats.GZIP, formats.BZIP2, formats.XZ, formats.ZSTD)
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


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
        return None if formats.identify(file.read(formats.SAMPLE_BYTES)) else os.path.getsize(path)


def uncompressed_name(name: str) -> str:
    """A file's name in lower case, less an ending such as `.gz`."""
    name = name.lower()
    return name.rpartition(".")[0] if name.endswith(COMPRESSED_SUFFIXES) else name


class BombError(InputError):
    """A file unpacks to more than real mail does. The rest of that file goes unread."""


class Allowance:
    """How much more a source, with all that is nested in it, may unpack to.

    A file earns more with each byte that is read of it. An upload earns nothing.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._left = limits.UNPACKED_BYTES

    def earn(self, packed: int) -> None:
        self._left += packed * limits.UNPACKED_RATIO

    def spend(self, unpacked: int) -> None:
        self._left -= unpacked
        if self._left < 0:
            raise BombError(
                f"{self._name}: it unpacks to more than the limit for its size, as a zip bomb "
                "would: if you trust it, unpack it first"
            )


class Stream:
    """An open source: the file at a path, standard input, or blocks that come from elsewhere.

    `head` is its start, and `blocks` gives all of it, once. `format` is what `formats.identify`
    calls it. `file` is where another process finds the same bytes at the same offsets, if anywhere.
    """

    def __init__(
        self,
        name: str,
        cwd: str = "",
        *,
        blocks: Iterator[bytes] | None = None,
        archive: Stream | None = None,
    ) -> None:
        self.name = name
        self.is_local = blocks is None
        self.is_member = archive is not None
        self.depth: int = archive.depth + 1 if archive else 0
        self.allowance: Allowance = archive.allowance if archive else Allowance(name)
        self._path = os.path.join(cwd, name) if self.is_local and name != "-" else None
        self._raw: BufferedReader | None = None
        if blocks is None:
            self.blocks: Iterator[bytes] = self._read()
        else:
            self.blocks = self._spent(blocks) if archive else blocks

    def __enter__(self) -> Self:
        try:
            self._start(self.blocks)
            self.format = formats.identify(self.head)
            while self.format in COMPRESSED:
                self._decompress(self.format)
                self.format = formats.identify(self.head)
            if not self.format:
                self._use_ascii_lines()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *details: object) -> None:
        if self._raw:
            self._raw.close()

    @property
    def suffix(self) -> str:
        return os.path.splitext(uncompressed_name(self.name))[1]

    @property
    def file(self) -> str | None:
        path = self._path and os.path.realpath(self._path)
        return path if path and os.path.isfile(path) else None

    def skip(self, count: int) -> None:
        """Leave out the first bytes of the head."""
        if count:
            self._change(chain([next(self.blocks)[count:]], self.blocks))

    def whole(self, limit: int) -> bytes | None:
        """All of the content, unless it is longer than `limit`."""
        blocks, length = [], 0
        for block in self.blocks:
            blocks.append(block)
            length += len(block)
            if length > limit:
                return None
        return b"".join(blocks)

    def reader(self) -> BufferedReader:
        """The blocks as a file, for the libraries that want one."""
        return BufferedReader(_BlockReader(self.blocks))

    def check_depth(self) -> None:
        if self.depth >= limits.ARCHIVE_DEPTH:
            raise InputError(
                f"{self.name}: archives and compression are nested past the limit of "
                f"{limits.ARCHIVE_DEPTH} levels: unpack it first"
            )

    def _start(self, blocks: Iterator[bytes]) -> None:
        self.head = next(blocks, b"")
        self.blocks = chain([self.head], blocks)

    def _change(self, blocks: Iterator[bytes]) -> None:
        self._path = None
        self._start(blocks)

    def _read(self) -> Iterator[bytes]:
        where = 0 if self._path is None else self._path
        try:
            self._raw = open(where, "rb", closefd=self.name != "-")  # noqa: SIM115
            while block := self._raw.read(PARTITION_BYTES):
                self.allowance.earn(len(block))
                yield block
        except OSError as error:
            raise failure(self.name, error) from None

    def _decompress(self, format: str) -> None:
        from hamsift.sources.compression import decompressed

        self.check_depth()
        self.depth += 1
        self._change(self._spent(decompressed(self.name, self.reader(), format)))

    def _spent(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self.allowance.spend(len(block))
            yield block

    def _use_ascii_lines(self) -> None:
        """The readers find lines and fields by their ASCII bytes, and lines by LF."""
        if self.head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            self._change(map(str.encode, iterdecode(self.blocks, "utf-16", "replace")))
        if b"\n" not in self.head and b"\r" in self.head and not formats.is_binary(self.head):
            self._change(block.replace(b"\r", b"\n") for block in self.blocks)


class _BlockReader(RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        rest = self._rest or memoryview(next(self._blocks, b""))
        count = min(len(rest), len(buffer))
        buffer[:count], self._rest = rest[:count], rest[count:]
        return count
