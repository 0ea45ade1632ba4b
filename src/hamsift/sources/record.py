"""What a source gives: records, in partitions."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence

from hamsift import limits
from hamsift.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamsift.message import Content

PARTITION_BYTES = 256 * 1024  # small enough to stay in the processor's cache
SHOWN_LABEL_CHARACTERS = 40
NO_FOLDER_LABELS = "no labels: give it after --spam or --ham, or after learn --maildirs"


class Record:
    """One message: mail as `bytes`, plain text as `str`, a mapping of fields, or word counts.

    `source` says where it is. `taught` is false for mail that is known to be neither spam nor
    good incoming mail: it has no label and is never a lesson, and `role` says what it is instead,
    such as "trash". `user` is whose mailbox holds it, where that can be told.
    """

    __slots__ = ("content", "label", "role", "source", "taught", "user")

    def __init__(
        self,
        source: str,
        content: Content,
        label: str | None = None,
        taught: bool = True,
        role: str | None = None,
        user: str | None = None,
    ) -> None:
        self.source = source
        self.content = content
        self.label = label
        self.taught = taught
        self.role = role
        self.user = user

    def __repr__(self) -> str:
        return f"<Record {self.source} {self.label}>"


class BadRecord:
    """A record that cannot be used, and why."""

    __slots__ = ("reason", "source")

    def __init__(self, source: str, reason: str) -> None:
        self.source = source
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.source}: {self.reason}" if self.source else self.reason

    def __repr__(self) -> str:
        return f"<BadRecord {self}>"


def placed(name: str, error: InputError) -> InputError:
    """The error with its source's name in front, once."""
    return InputError(f"{name}: {str(error).removeprefix(f'{name}: ')}")


def oversized(source: str) -> BadRecord:
    return BadRecord(source, f"larger than the limit of {limits.MESSAGE_BYTES:,} bytes a message")


class UnknownLabel(BadRecord):
    """A record whose label means neither spam nor ham. There tend to be many alike."""

    __slots__ = ("label",)

    def __init__(self, source: str, label: object) -> None:
        self.label = str(label).strip()[:SHOWN_LABEL_CHARACTERS]
        super().__init__(source, f"unknown label {self.label!r}")


class Skipped:
    """The files and folders of a source that were passed over, counted by their kind."""

    def __init__(self) -> None:
        self._kinds: dict[str, tuple[int, str]] = {}

    def add(self, kind: str, path: str) -> None:
        count, example = self._kinds.get(kind, (0, path))
        self._kinds[kind] = count + 1, example

    def report(self) -> list[str]:
        return [
            f"skipped {kind}: {example}" + (f" and {count - 1:,} more" if count > 1 else "")
            for kind, (count, example) in self._kinds.items()
        ]


class Options:
    """How to read a source. `cwd` is what its path is relative to, wherever a worker runs.

    With `labels=False` its labels go unread. `label_names` gives "spam" or "ham" for each of a
    table's own labels. With `fields` or `id_column`, a table's row is a record with fields.

    With `maildirs`, a folder holds users' Maildirs, and the mail that they kept is ham. Without
    it, `need_labels` refuses such a Maildir whole, since only its Junk has a label. A folder's
    files and subfolders go unread if their real paths are in `elsewhere`. What else it has that
    goes unread is added to `skipped`.
    """

    def __init__(
        self,
        cwd: str,
        *,
        text_column: str | None = None,
        label_column: str | None = None,
        id_column: str | None = None,
        fields: Sequence[str] = (),
        labels: bool = True,
        label_names: Mapping[str, str] | None = None,
        need_labels: bool = False,
        maildirs: bool = False,
        elsewhere: Collection[str] = (),
        skipped: Skipped | None = None,
    ) -> None:
        self.cwd = cwd
        self.text_column = text_column
        self.label_column = label_column
        self.id_column = id_column
        self.fields = fields
        self.labels = labels
        self.label_names = label_names or {}
        self.need_labels = need_labels
        self.maildirs = maildirs
        self.elsewhere = elsewhere
        self.skipped = skipped or Skipped()


class Partition:
    """A part of a source that can be pickled, and read in another process by iterating it."""

    size: int  # about how many bytes of input it stands for

    def __iter__(self) -> Iterator[Record | BadRecord]:
        raise NotImplementedError


class Batch(Partition):
    """Records that have been read already, because their source cannot be entered half-way."""

    def __init__(self, records: list[Record | BadRecord], size: int = 0) -> None:
        self.records = records
        self.size = size

    def __iter__(self) -> Iterator[Record | BadRecord]:
        return iter(self.records)
