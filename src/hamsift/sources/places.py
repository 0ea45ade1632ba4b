"""What the names in a tree of mail mean, whether it is on disk or in an archive."""

from __future__ import annotations

from collections.abc import Iterator

from hamsift.sources import folder_names, kinds, labels
from hamsift.sources.record import BadRecord, Partition, Record
from hamsift.sources.stream import uncompressed_name

BOXES = ("cur", "new")  # of a Maildir

# What mail programs and file managers keep beside the mail. None of it is worth a mention.
_SIDECAR_STARTS = (".", "dovecot.", "dovecot-", "courierimap", "courierpop", "~$")
_SIDECAR_ENDS = (
    *(".msf", "rules.dat", "popstate.dat", "filterlog.html"),
    *(".plist", ".emlxpart", ".lock", ".sieve", ".svbin"),
)
_SIDECARS = {
    *("table_of_contents", "subscriptions", "maildirfolder", "maildirsize"),
    *("thumbs.db", "desktop.ini", "__macosx"),
}
_MAILBOX_SUFFIXES = (".mbox", ".mbx", ".sbd", *kinds.ARCHIVE_SUFFIXES)
_DOTTED_PATH_STARTS = (".", "inbox.", "[gmail].", "[google mail].")

# The kinds of what is skipped.
DELETED = "deleted mail"
HIDDEN = "hidden folders"
ATTACHMENTS = "the attachments that Apple Mail keeps apart"
NOT_MAIL = "the parts of a Takeout that are not mail"


def is_sidecar(name: str) -> bool:
    name = name.lower()
    return name.startswith(_SIDECAR_STARTS) or name.endswith(_SIDECAR_ENDS) or name in _SIDECARS


def flags(name: str) -> str:
    """A Maildir message's flags. Where a file's name cannot have a colon, it has another mark."""
    start, mark, letters = name.rpartition("2,")
    return letters if mark and start.endswith((":", ";", "!", "_", "\uf022")) else ""


def is_deleted(name: str) -> bool:
    """MH puts a comma or a hash before a deleted message's number, and a Maildir flags it."""
    return (name.startswith((",", "#")) and name[1:].isdecimal()) or "T" in flags(name)


class Place:
    """What the names of the folders above a file say about it. The innermost meaning holds."""

    def __init__(self, *, labels: bool = False) -> None:
        self.labels = labels  # whether names are read as labels at all
        self.label: str | None = None
        self.role: str | None = None  # of mail that is no lesson
        self.user: str | None = None
        self.in_takeout = False
        self.in_apple_mailbox = False

    def but(self, **changes: object) -> Place:
        place = Place()
        vars(place).update(vars(self), **changes)
        return place

    def inside(self, name: str) -> Place:
        """The place of what a subfolder, or a mailbox file, of this name holds."""
        place = self
        for part in mailbox_path(name) if self.labels else ():
            role = folder_names.role(part)
            if label := "spam" if role is folder_names.Role.JUNK else labels.WORDS.get(part):
                place = place.but(label=label, role=None)
            elif role:
                place = place.but(label=None, role=role)
        if name == "Takeout":
            return place.but(in_takeout=True)
        return place.but(in_apple_mailbox=True) if name.endswith(".mbox") else place

    def why_skip_folder(self, name: str) -> str | None:
        return ATTACHMENTS if self.in_apple_mailbox and name == "Attachments" else None

    def why_skip_file(self, name: str) -> str | None:
        if self.in_takeout and not uncompressed_name(name).endswith(".mbox"):
            return NOT_MAIL
        return DELETED if is_deleted(name) else None

    def filed(self, part: Partition) -> Partition:
        return _Filed(part, self) if self.label or self.role or self.user else part


def mailbox_path(name: str) -> list[str]:
    """The folders that a name stands for: Maildir++ writes `Archive/2024` as `.Archive.2024`."""
    if "&" in name:
        name = _from_imap_utf7(name)
    name = uncompressed_name(folder_names.fold(name))
    if name.startswith(_DOTTED_PATH_STARTS):
        return name.removeprefix(".").split(".")
    return [name.rpartition(".")[0] if name.endswith(_MAILBOX_SUFFIXES) else name]


def _from_imap_utf7(name: str) -> str:
    """Dovecot and Courier store `Gelöscht` as `Gel&APY-scht`."""
    try:
        return name.replace("+", "+-").replace("&", "+").replace(",", "/").encode().decode("utf-7")
    except UnicodeError:
        return name


class _Filed(Partition):
    """Records whose place says what they are, where they do not say so themselves."""

    def __init__(self, part: Partition, place: Place) -> None:
        self.part = part
        self.size = part.size
        self.place = place

    def __iter__(self) -> Iterator[Record | BadRecord]:
        place = self.place
        for record in self.part:
            if isinstance(record, Record):
                record.user = place.user
                if record.taught and not record.label:
                    record.label, record.role = place.label, place.role
                    record.taught = not place.role
            yield record
