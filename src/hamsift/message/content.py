# cython: language_level=3, auto_pickle=False
"""The two forms in which content reaches the tokeniser."""

import cython

_THREAD_HEADERS = ("in-reply-to", "references")


class Message:
    """The readable parts of a mail or a bare text. All text is decoded and normalised.

    content.pxd describes each attribute.
    """

    def __init__(
        self,
        is_mail: cython.bint,
        subject: str,
        text: str,
        headers: list[tuple[str, str]],
        filenames: list[str],
        links: list[str],
        structure: str,
        sender: str = "",
        checks: list[tuple[str, str]] | None = None,
        sender_name: str = "",
        fields: list[tuple[str, str]] | None = None,
    ) -> None:
        self.is_mail = is_mail
        self.subject = subject
        self.text = text
        self.headers = headers
        self.filenames = filenames
        self.links = links
        self.structure = structure
        self.sender = sender
        self.sender_name = sender_name
        self.checks = checks or []
        self.fields = fields

    def __reduce__(self) -> tuple[object, ...]:
        parts = self.subject, self.text, self.headers, self.filenames, self.links, self.structure
        rest = self.sender, self.checks, self.sender_name, self.fields
        return Message, (self.is_mail, *parts, *rest)

    @property
    def dmarc_failed(self) -> bool:
        """Whether any server says so. A sender who forges such a header only harms the mail."""
        for name, value in self.checks:
            if name == "authentication-results" and "dmarc=fail" in value.lower().replace(" ", ""):
                return True
        return False

    @property
    def replies_to(self) -> list[str]:
        """The Message-IDs in In-Reply-To and References, without their <>."""
        named = [value for name, value in self.headers + self.checks if name in _THREAD_HEADERS]
        return [it.partition(">")[0] for it in "".join(named).split("<")[1:]]


class WordCounts:
    """A message known only by its ID and by how often each word occurs in it."""

    __slots__ = ("counts", "id")

    def __init__(self, id: str, counts: dict[str, int]) -> None:
        self.id = id
        self.counts = counts

    def __eq__(self, other: object) -> bool:
        return isinstance(other, WordCounts) and (self.id, self.counts) == (other.id, other.counts)

    def __repr__(self) -> str:
        return f"WordCounts({self.id!r}, {self.counts!r})"
