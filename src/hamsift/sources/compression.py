"""Decompress a stream: gzip, bzip2, xz or zstd, as archivers and Dovecot write them."""

import sys
from collections.abc import Iterator
from io import BufferedIOBase, BufferedReader

from hamsift.errors import InputError
from hamsift.message import formats
from hamsift.sources.record import PARTITION_BYTES


def decompressed(name: str, packed: BufferedReader, format: str) -> Iterator[bytes]:
    file, damage = _open(packed, format)
    try:
        with file:
            while block := file.read(PARTITION_BYTES):
                yield block
    except (damage, OSError, EOFError):
        raise InputError(f"{name}: the {format} is damaged or cut short") from None
    except MemoryError:  # xz's header may ask for gigabytes
        raise InputError(f"{name}: the {format} needs more memory than there is") from None


def _open(packed: BufferedReader, format: str) -> tuple[BufferedIOBase, type[Exception]]:
    """The decompressing file, and its library's error. Only that library is imported."""
    if format == formats.GZIP:
        import gzip
        import zlib

        return gzip.GzipFile(fileobj=packed), zlib.error
    if format == formats.BZIP2:
        import bz2

        return bz2.BZ2File(packed), OSError
    if format == formats.XZ:
        import lzma

        return lzma.LZMAFile(packed), lzma.LZMAError
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    return zstd.ZstdFile(packed), zstd.ZstdError
