"""Decide which folders to watch, and what each one means. No I/O."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from hamsift.errors import InputError
from hamsift.sources import folder_names
from hamsift.sources.folder_names import Role, fold

INBOX = "INBOX"

Listing = tuple[Sequence[bytes], bytes | None, str]  # flags, separator, name

_ROLE_FLAGS = {b"\\trash": Role.TRASH, b"\\drafts": Role.DRAFTS, b"\\sent": Role.SENT}
_VIEW_FLAGS = {b"\\all", b"\\flagged", b"\\important"}  # These show other folders' mail again.
_UNSELECTABLE = {b"\\noselect", b"\\nonexistent"}


@dataclass(frozen=True)
class Folders:
    junk: list[str]  # Spam is moved to the first.
    filed: list[str]  # Where good mail is kept, besides the inbox.
    sent: list[str]
    special: list[str]  # Junk, Trash, Sent, Drafts and the like, without their subfolders.
    separator: str

    def parent(self, folder: str) -> str:
        return folder.rpartition(self.separator)[0]

    def is_under(self, folder: str, roots: Iterable[str]) -> bool:
        return any((folder + self.separator).startswith(root + self.separator) for root in roots)


@dataclass(frozen=True)
class _Folder:
    name: str
    separator: str
    flags: set[bytes]
    path: tuple[str, ...]

    @property
    def place(self) -> tuple[str, ...]:
        """The path, less a root under which some servers keep every folder."""
        rooted = len(self.path) > 1 and self.path[0] in ("inbox", "[gmail]", "[google mail]")
        return self.path[rooted:]

    @property
    def flagged_role(self) -> Role | None:
        return next((role for flag, role in _ROLE_FLAGS.items() if flag in self.flags), None)


def sort_folders(listing: Iterable[Listing], junk_name: str | None) -> Folders:
    """Folders under Junk, Trash and the like are ignored: a move there says nothing for sure."""
    folders = [_folder(*entry) for entry in listing if entry[2].upper() != INBOX]
    selectable = [folder for folder in folders if not folder.flags & _UNSELECTABLE]
    junk = _find_junk(selectable, junk_name)
    known = {folder.path: role for folder in folders if (role := folder.flagged_role)}
    known |= {folder.path: Role.JUNK for folder in junk}
    views = {folder.path for folder in folders if folder.flags & _VIEW_FLAGS}
    filed, sent, special = [], [], []
    for folder in selectable:
        lineage = [folder.path[:depth] for depth in range(1, len(folder.path) + 1)]
        roles = [known.get(path) or folder_names.role(path[-1]) for path in lineage]
        if roles[-1]:
            special.append(folder.name)
        if set(roles) - {None} == {Role.SENT}:
            sent.append(folder.name)
        elif not any(roles) and views.isdisjoint(lineage) and _holds_own_mail(folder):
            filed.append(folder.name)
    return Folders([folder.name for folder in junk], filed, sent, special, junk[0].separator)


def find_renamed(
    folders: Folders, new: Mapping[str, int], former: Collection[int], lost: Iterable[str]
) -> list[str]:
    """Which of the `new` folders are special ones under another name.

    Most servers keep a folder's UIDVALIDITY through a rename, so it is one of the `former` ones.
    On the others, the sign is that a single folder has come in the place of one that is `lost`.
    """
    if renamed := [folder for folder, validity in new.items() if validity in former]:
        return renamed
    parents = {folder: folders.parent(folder) for folder in new}
    tops = [folder for folder, parent in parents.items() if parent not in new]
    return tops if len(tops) == 1 and parents[tops[0]] in map(folders.parent, lost) else []


def _folder(flags: Sequence[bytes], separator: bytes | None, name: str) -> _Folder:
    between = (separator or b"\0").decode()  # No name holds a NUL.
    path = tuple(map(fold, name.split(between)))
    return _Folder(name, between, {flag.lower() for flag in flags}, path)


def _find_junk(folders: list[_Folder], junk_name: str | None) -> list[_Folder]:
    chosen = [folder for folder in folders if junk_name and fold(folder.name) == fold(junk_name)]
    if junk_name and not chosen:
        raise InputError(f"no folder {junk_name!r} can take spam: create it, or correct --junk")
    flagged = [folder for folder in folders if b"\\junk" in folder.flags]
    named = [
        folder
        for name in folder_names.JUNK
        for folder in folders
        if folder.place == (name,) and not folder.flagged_role and not folder.flags & _VIEW_FLAGS
    ]
    found = {folder.name: folder for folder in chosen + flagged + named}
    if not found:
        raise InputError(
            "the account has no Junk folder: create one called Junk in your mail app, "
            "or name yours with --junk"
        )
    return list(found.values())


def _holds_own_mail(folder: _Folder) -> bool:
    return folder.place[0] not in folder_names.NOT_MAIL and folder_names.ALL_MAIL not in folder.path
