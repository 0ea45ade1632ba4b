"""Turn what a caller gives into lessons, their ids and their teachers' names, or refuse it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from hamsift import limits
from hamsift.errors import InputError
from hamsift.message import Message, has_own_id, identities, identity, many, read_and_identify
from hamsift.store.lesson import IDENTITY_BYTES, LABELS, Lesson
from hamsift.tokens import tokenise, trim

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamsift.message import Content

Label = str | int


def make_lesson(content: Content, label: Label, former: bool = True) -> Lesson:
    """Only a model that has had old lessons needs the `former` identities."""
    spam = _is_spam(label)
    message, (own, *others) = read_and_identify(content, former)
    lesson = Lesson(own, spam, trim(tokenise(message)))
    if others:
        lesson.former_identities = others
    if has_own_id(content):
        if isinstance(message, Message) and not (message.is_mail or message.text or message.fields):
            raise InputError("the record has nothing but its id: a lesson is replaced whole")
        lesson.is_editable = True
    return lesson


def make_lessons(pairs: Iterable[tuple[Content, Label]], *, former: bool) -> Iterator[Lesson]:
    """An error names its row, from 0."""
    for row, (content, label) in enumerate(many.pairs(pairs)):
        try:
            yield make_lesson(content, label, former)
        except InputError as error:
            raise type(error)(f"row {row}: {error}") from None


def _is_spam(label: Label) -> bool:
    if not (isinstance(label, str) and label in LABELS):
        from hamsift.sources.labels import parse

        if not (name := parse(label)):
            raise InputError(f"{label!r} is not a label: use 'spam' or 'ham'")
        label = name
    return label == "spam"


def lesson_id(content: Content) -> str:
    """What `forget_id` knows the message by."""
    return identity(content).hex()


def lesson_ids(content: Content) -> list[str]:
    """That, and then any other ids that an older hamsift could have given it."""
    return [it.hex() for it in identities(content)]


def identity_from(id: str) -> bytes:
    try:
        if len(found := bytes.fromhex(id)) == IDENTITY_BYTES:
            return found
    except (TypeError, ValueError):
        pass
    raise InputError(f"{id!r} is not a lesson id: 'hamsift inspect' shows a message's")


def teacher_name(name: str | None) -> str:
    """A name as lessons keep it: one printable line."""
    name = "" if name is None else name.strip()
    if len(name) > limits.TEACHER_CHARACTERS or not name.isprintable():
        limit = limits.TEACHER_CHARACTERS
        raise InputError(f"a teacher's name is one line of at most {limit} printable characters")
    return name
