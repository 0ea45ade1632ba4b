"""Stream the files of a tar or zip archive, with what their paths say. Nothing goes to disk."""

from __future__ import annotations

import io
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Self

from hamsift import limits
from hamsift.errors import InputError
from hamsift.message import formats
from hamsift.sources import places
from hamsift.sources.places import Place
from hamsift.sources.record import PARTITION_BYTES, Options
from hamsift.sources.stream import Stream

LINKS = "links in an archive"
UNDELIVERED = "mail that was still being delivered"
MEMBER_BYTES = 4096  # what a member counts as at least, so that a flood of empty ones ends too
TIMESTAMP_DIGITS = 9  # at least, at the start of a Maildir message's name
ZIP_ENCRYPTED, ZIP_UTF8_NAME = 0x1, 0x800
# Python unpacks a zip's other methods without any bound on memory.
ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError, OverflowError)
ODD_HEADERS = (NotImplementedError, RecursionError, ValueError)

# A member's path, and what opens it. A link has nothing to open.
Entry = tuple[str, Callable[[], IO[bytes] | None] | None]


def members(archive: Stream, options: Options) -> Iterator[tuple[Stream, Place]]:
    """Each file that is worth reading. It must be read before the next is asked for."""
    archive.check_depth()
    entries = _tar_entries if archive.format == formats.TAR else _zip_entries
    last_folders: list[str] | None = None
    try:
        for path, opener in entries(archive):
            archive.allowance.spend(MEMBER_BYTES)
            parts = [part for part in path.split("/") if part not in ("", ".", "..")] or ["?"]
            *folders, name = parts
            if places.is_sidecar(name) or "__MACOSX" in folders:
                continue
            if folders != last_folders:
                place, skipped = _place(folders, options)
                last_folders = folders
            source = "/".join([archive.name, *parts])
            why = skipped or place.why_skip_file(name) or (None if opener else LINKS)
            if folders[-1:] == ["tmp"] and name[:TIMESTAMP_DIGITS].isdecimal():
                why = UNDELIVERED
            if why:
                options.skipped.add(why, source)
            elif opener:
                blocks = _blocks(source, opener)
                yield Stream(source, blocks=blocks, archive=archive), place.inside(name)
    except InputError:
        raise
    except (*DAMAGE, *ODD_HEADERS):
        raise InputError(f"{archive.name}: the archive is damaged or cut short") from None


def _place(folders: list[str], options: Options) -> tuple[Place, str | None]:
    """The place at the end of a path, and why its files are skipped, if they are."""
    place = Place(labels=options.labels)
    in_maildir = bool(folders) and folders[-1] in places.BOXES
    for name in folders:
        is_hidden = name.startswith(".") and not in_maildir
        if why := places.HIDDEN if is_hidden else place.why_skip_folder(name):
            return place, why
        place = place.inside(name)
    return place, None


def _blocks(source: str, opener: Callable[[], IO[bytes] | None]) -> Iterator[bytes]:
    try:
        with opener() or io.BytesIO() as file:
            while block := file.read(PARTITION_BYTES):
                yield block
    except InputError:
        raise
    except (*DAMAGE, *ODD_HEADERS):
        raise InputError(f"{source}: damaged or cut short") from None


class _StrictTarInfo(tarfile.TarInfo):
    """`tarfile` takes a damaged or missing header for the archive's end, and says nothing."""

    @classmethod
    def fromtarfile(cls, tar: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(tar)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            raise  # a block of zeros, which is the real end
        except tarfile.HeaderError as error:
            raise tarfile.ReadError from error

    def _proc_member(self, tar: tarfile.TarFile) -> Self:
        """`tarfile` offers this to subclasses. It runs on each header before its data is read."""
        if self.size < 0 or (not self.isreg() and self.size > PARTITION_BYTES):
            raise tarfile.ReadError  # a long name, for one, would be read whole
        return super()._proc_member(tar)  # type: ignore[misc]


def _tar_entries(archive: Stream) -> Iterator[Entry]:
    with tarfile.open(fileobj=archive.reader(), mode="r|", tarinfo=_StrictTarInfo) as tar:
        while info := tar.next():
            tar.members.clear()  # type: ignore[attr-defined]  # or it remembers them all
            if info.isreg():
                yield info.name, partial(tar.extractfile, info)
            elif not info.isdir():
                yield info.name, None
    for _ in archive.blocks:
        pass  # compressed data has its checksum at the very end


def _zip_entries(archive: Stream) -> Iterator[Entry]:
    with zipfile.ZipFile(_seekable(archive)) as file:
        named = [(_zip_name(info), info) for info in file.infolist()]
        for name, info in sorted(named, key=lambda pair: pair[0].split("/")):
            if stat.S_ISLNK(info.external_attr >> 16):
                yield name, None
            elif not name.endswith("/"):
                yield name, partial(_open_zipped, file, info)


def _seekable(archive: Stream) -> str | IO[bytes]:
    """A zip lists its members at its end, so one that is not a plain file is held in memory."""
    if path := archive.file:
        archive.allowance.earn(os.path.getsize(path) - len(archive.head))
        return path
    data = archive.whole(limits.HELD_ZIP_BYTES)
    if data is None:
        raise InputError(
            f"{archive.name}: larger than the limit of {limits.HELD_ZIP_BYTES:,} bytes for a zip "
            "that is piped or packed again: save it as a file of its own"
        )
    return io.BytesIO(data)


def _zip_name(info: zipfile.ZipInfo) -> str:
    """macOS and `zip` write UTF-8 without saying so, and PowerShell writes backslashes."""
    name = info.filename.replace("\\", "/")
    try:
        return name if info.flag_bits & ZIP_UTF8_NAME else name.encode("cp437").decode()
    except UnicodeError:
        return name


def _open_zipped(file: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.flag_bits & ZIP_ENCRYPTED:
        raise InputError("it needs a password: unpack the archive first")
    if info.compress_type not in ZIP_METHODS:
        raise InputError("it is packed by an unusual method: unpack the archive first")
    return file.open(info)
