"""Read a folder on disk: a Maildir, a corpus with an `index`, or a tree of files and Maildirs."""

from __future__ import annotations

import os
from collections.abc import Iterator

from hamsift import limits
from hamsift.errors import InputError
from hamsift.sources import files, folder_names, kinds, places, single
from hamsift.sources.groups import grouped
from hamsift.sources.places import BOXES, Place
from hamsift.sources.record import (
    NO_FOLDER_LABELS,
    PARTITION_BYTES,
    BadRecord,
    Batch,
    Options,
    Partition,
)
from hamsift.sources.stream import Stream, failure, uncompressed_name

# What a user's Maildir is called, where it is not called after the user.
MAILDIR_NAMES = ("maildir", ".maildir", "mail", ".mail")
# However small these are, they may hold more than one worker should be given.
SPLIT_SUFFIXES = kinds.COLLECTION_SUFFIXES + kinds.ARCHIVE_SUFFIXES

# The kinds of what is skipped.
SUBFOLDERS = "subfolders of a Maildir (name each one, or use learn --maildirs)"
UNREAD = "unread mail in inboxes, which may be spam"
NOT_IN_MAILDIR = "files that are not a Maildir's mail"
NOT_MAIL_FOLDERS = "calendars, contacts and notes"
SPECIAL = "broken links and special files"

Entry = os.DirEntry[str]


def partitions(path: str, options: Options) -> Iterator[Partition]:
    index = os.path.join(path, "index")
    if os.path.isfile(index) and not options.maildirs:
        with Stream(index, options.cwd) as stream:
            if kinds.is_index(kinds.first_lines(stream.head), index):
                return files.partitions(Stream(index, options.cwd), options)
    return grouped(_Tree(options).given(path))


class _Tree:
    """One walk through a folder, in order of name."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.skip = options.skipped.add
        self.above: list[str] = []  # the real paths of the open folders, to notice a loop

    def given(self, path: str) -> Iterator[Partition]:
        parent, name = os.path.split(os.path.abspath(path))
        top = Place(labels=self.options.labels)
        if self.options.maildirs:
            place = top.inside(name)
            if _is_maildir(path) and (_is_dotted(name) or place.label or place.role):
                # It is one folder of an account.
                return self.folder(path, place.but(user=_user(parent)), in_account=True)
            return self.folder(path, top, in_account=False)
        if name in BOXES and os.path.isdir(os.path.join(parent, "cur")):
            return self.messages(path, Place())
        if _is_maildir(path):
            return self.one_maildir(path)
        return self.folder(path, top, in_account=False)

    def one_maildir(self, path: str) -> Iterator[Partition]:
        """Its subfolders are other mailboxes, which may well deserve the other label."""
        for entry in _entries(path):
            if entry.name in BOXES and entry.is_dir():
                yield from self.messages(entry.path, Place())
            elif _is_maildir(entry.path) and not self.is_read_elsewhere(entry):
                self.skip(SUBFOLDERS, entry.path)

    def folder(self, path: str, place: Place, *, in_account: bool) -> Iterator[Partition]:
        """An account is one user's Maildir, with its subfolders. Nothing else in it is mail."""
        if len(self.above) > limits.FOLDER_DEPTH:
            raise InputError(f"folders are nested past the limit of {limits.FOLDER_DEPTH} levels")
        entries = _entries(path)
        is_maildir = _is_maildir(path)
        is_inbox = os.path.basename(path).lower() in ("inbox", ".inbox")
        if not in_account and self.is_account(path, entries):
            if self.options.need_labels and not (
                self.options.maildirs or place.label or place.role
            ):
                raise InputError(f"{path}: {NO_FOLDER_LABELS}")
            in_account = is_inbox = True
            place = place.but(user=_user(path))
        self.above.append(os.path.realpath(path))
        for entry in entries:
            try:
                if is_maildir and entry.name in BOXES:
                    yield from self.messages(entry.path, place, is_inbox=is_inbox)
                elif entry.is_dir():
                    if not (is_maildir and entry.name == "tmp"):
                        yield from self.subfolder(entry, place, in_account=in_account)
                elif not places.is_sidecar(entry.name):
                    yield from self.file(entry, place, is_stray=in_account or is_maildir)
            except InputError as error:
                yield Batch([single.unreadable(entry.path, error)])
            except OSError as error:
                yield Batch([BadRecord(entry.path, error.strerror or "unreadable")])
        self.above.pop()

    def is_account(self, path: str, entries: list[Entry]) -> bool:
        """Unless we are told so, a Maildir without subfolders may be anyone's, or no one's."""
        if self.options.maildirs:
            return _is_maildir(path) or any(map(_is_subfolder, entries))
        return _is_maildir(path) and any(map(_is_subfolder, entries))

    def subfolder(self, entry: Entry, place: Place, *, in_account: bool) -> Iterator[Partition]:
        name = entry.name
        if name.startswith("."):
            why = None if _may_hold_mail(entry.path) else places.HIDDEN
        elif places.is_sidecar(name):
            return
        else:
            why = place.why_skip_folder(name)
        if self.options.maildirs and in_account and _is_not_mail(name):
            why = NOT_MAIL_FOLDERS
        if why:
            self.skip(why, entry.path)
        elif os.path.realpath(entry.path) not in self.above and not self.is_read_elsewhere(entry):
            yield from self.folder(entry.path, place.inside(name), in_account=in_account)

    def file(self, entry: Entry, place: Place, *, is_stray: bool) -> Iterator[Partition]:
        path, options = entry.path, self.options
        if is_stray or options.maildirs:
            self.skip(NOT_IN_MAILDIR, path)
        elif why := place.why_skip_file(entry.name) or (None if entry.is_file() else SPECIAL):
            self.skip(why, path)
        elif not self.is_read_elsewhere(entry):
            place, size = place.inside(entry.name), _size(entry)
            if size <= PARTITION_BYTES and not uncompressed_name(path).endswith(SPLIT_SUFFIXES):
                yield place.filed(files.SmallFile(path, size, options))
            else:
                yield from map(place.filed, files.in_tree(Stream(path, options.cwd), options))

    def messages(self, box: str, place: Place, *, is_inbox: bool = False) -> Iterator[Partition]:
        """The mail in a Maildir's `cur` or `new`. What a user has read or filed is taken as ham."""
        is_kept = self.options.maildirs and not (place.label or place.role)
        place = place.but(label="ham") if is_kept else place
        for entry in _entries(box):
            if places.is_sidecar(entry.name) or not entry.is_file():
                continue
            flags = places.flags(entry.name)
            if "T" in flags:
                self.skip(places.DELETED, entry.path)
            elif is_kept and is_inbox and "S" not in flags:
                self.skip(UNREAD, entry.path)
            else:
                file = single.MessageFile(entry.path, self.options.cwd, _size(entry), mail=True)
                yield place.filed(file)

    def is_read_elsewhere(self, entry: Entry) -> bool:
        if not self.options.elsewhere:
            return False
        is_plain = self.above and not entry.is_symlink()
        path = os.path.join(self.above[-1], entry.name) if is_plain else os.path.realpath(entry)
        return path in self.options.elsewhere


def _entries(folder: str) -> list[Entry]:
    try:
        with os.scandir(folder) as listed:
            return sorted(listed, key=lambda entry: entry.name)
    except OSError as error:
        raise failure(folder, error) from None


def _size(entry: Entry) -> int:
    try:
        return entry.stat().st_size
    except OSError:
        return 0  # reading it will say what is wrong


def _is_maildir(path: str) -> bool:
    """Archives lose empty folders, but a tree may have a folder called `new` by chance."""

    def has(name: str) -> bool:
        return os.path.isdir(os.path.join(path, name))

    return has("cur") or (has("new") and (has("tmp") or os.path.basename(path).startswith(".")))


def _may_hold_mail(hidden_folder: str) -> bool:
    """One that cannot be entered is tried all the same, so that the user hears why it failed."""
    return _is_maildir(hidden_folder) or not os.access(hidden_folder, os.X_OK)


def _is_subfolder(entry: Entry) -> bool:
    """Whether this is a mailbox that only an account has, such as `.Junk` or `INBOX`."""
    return (entry.name.lower() == "inbox" or _is_dotted(entry.name)) and _is_maildir(entry.path)


def _is_dotted(name: str) -> bool:
    return name.startswith(".") and name.lower() not in MAILDIR_NAMES


def _is_not_mail(name: str) -> bool:
    return places.mailbox_path(name)[0] in folder_names.NOT_MAIL


def _user(account: str) -> str | None:
    """`/home/ann/Maildir` is ann's, and `/var/vmail/example.org/ann` is ann@example.org's."""
    names = os.path.abspath(account).split(os.sep)
    while names[-1].lower() in MAILDIR_NAMES:
        names.pop()
    user, domain = names[-1], names[-2] if len(names) > 1 else ""
    host, _, ending = domain.rpartition(".")
    is_domain = host and ending.isalpha() and "@" not in user
    name = f"{user}@{domain}" if is_domain else user
    return name if name.isprintable() and 0 < len(name) <= limits.TEACHER_CHARACTERS else None
