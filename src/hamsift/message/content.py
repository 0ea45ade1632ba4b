# cython: language_level=3, auto_pickle=False
"""The two forms in which content reaches the tokeniser."""

import cython


@cython.final
@cython.cclass
class Message:
    """The readable parts of a mail or a bare text. All text is decoded and normalised."""

    is_mail = cython.declare(cython.bint, visibility="readonly")
    subject = cython.declare(str, visibility="readonly")
    # What a reader sees.
    text = cython.declare(str, visibility="readonly")
    # (lower-case name, value) of the headers that may be evidence, in order, less the subject.
    headers = cython.declare(list, visibility="readonly")
    filenames = cython.declare(list, visibility="readonly")
    # The href and src targets in HTML.
    links = cython.declare(list, visibility="readonly")
    # Words: MIME types, charsets, transfer encodings, HTML tags and attributes, marks of tricks.
    structure = cython.declare(str, visibility="readonly")

    def __init__(
        self,
        is_mail: cython.bint,
        subject: str,
        text: str,
        headers: list[tuple[str, str]],
        filenames: list[str],
        links: list[str],
        structure: str,
    ) -> None:
        self.is_mail = is_mail
        self.subject = subject
        self.text = text
        self.headers = headers
        self.filenames = filenames
        self.links = links
        self.structure = structure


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
