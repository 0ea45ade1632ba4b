"""A lesson, and whose word on it stands when several people have taught the same message."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable, Sequence

from hamsift.model.parameters import WEIGHT_ONE
from hamsift.tokens import SCHEME, is_sound

IDENTITY_BYTES = 16
MAX_WEIGHT = 64 * WEIGHT_ONE
MAX_TIME = 1 << 62
LABELS = "ham", "spam"
MOST_TEACHINGS = 100  # that one lesson remembers: the first, and the latest

LEARNED, RELABELLED, ALREADY_KNOWN = OUTCOMES = "learned", "relabelled", "already_known"


class Teaching(namedtuple("Teaching", "spam weight time teacher automatic")):
    """What someone said of a message. The names mean what they do in `Lesson`."""

    def is_sound(self) -> bool:
        return (
            tuple(map(type, self)) == (bool, int, int, str, bool)
            and 0 <= self.weight <= MAX_WEIGHT
            and 0 <= self.time < MAX_TIME
            and self.teacher.isprintable()
        )

    def repeats(self, other: Teaching) -> bool:
        """Whether the same teacher says the same, at whatever time."""
        said = self.spam, self.teacher, self.automatic
        return said == (other.spam, other.teacher, other.automatic)


class Lesson:
    """A message as the ledger knows it. Teaching sets `weight`, `time` and `teacher`."""

    weight = 0
    time = 0  # in milliseconds
    teacher = ""
    automatic = False  # whether it came from a verdict, and not from a person
    scheme = SCHEME  # of the tokeniser that made the vector
    history: Sequence[Teaching] = ()  # oldest first, if it has been taught more than once
    # These two matter only until it is stored.
    former_identities: Sequence[bytes] = ()
    is_editable = False  # whether its identity stays when its content changes

    def __init__(self, identity: bytes, spam: bool, vector: bytes) -> None:
        self.identity = identity
        self.spam = spam
        self.vector = vector

    @property
    def label(self) -> str:
        return LABELS[self.spam]

    @property
    def teaching(self) -> Teaching:
        """The one that stands."""
        return Teaching(self.spam, self.weight, self.time, self.teacher, self.automatic)

    def teachings(self) -> list[Teaching]:
        """All of them. Those of the present label have the present weight, to come back to."""
        return [
            it._replace(weight=self.weight) if it.spam == self.spam else it for it in self.history
        ] or [self.teaching]

    def is_sound(self) -> bool:
        """Whether values that were read from outside can be a lesson."""
        return (
            type(self.identity) is bytes
            and len(self.identity) == IDENTITY_BYTES
            and is_sound(self.vector)
            and self.scheme in range(1, SCHEME + 1)
            and self.teaching.is_sound()
            and all(map(Teaching.is_sound, self.history))
        )

    def is_edited_by(self, new: Lesson) -> bool:
        return new.is_editable and self.vector != new.vector

    def taught_again(self, new: Lesson, *, merging: bool) -> Lesson:
        """What this lesson becomes. A merge orders the teachings by their times."""
        teachings, said = self.teachings(), new.teaching
        if said.automatic and not self.automatic:
            return self
        if self.is_edited_by(new):
            return new  # what was said of the old content says nothing of this
        if merging:
            teachings = _merged(teachings, new.teachings())
        elif not any(map(said.repeats, _agreeing(teachings))):
            teachings.append(said)
        del teachings[1 : 1 - MOST_TEACHINGS]
        return (new if self.scheme < new.scheme else self)._with(teachings)

    def without(self, is_withdrawn: Callable[[Teaching], bool]) -> Lesson | None:
        """What is left once some teachings are taken back."""
        left = [it for it in self.teachings() if not is_withdrawn(it)]
        return self._with(left) if left else None

    def _with(self, teachings: list[Teaching]) -> Lesson:
        spam, _, time, teacher, automatic = _agreeing(teachings)[0]
        lesson = Lesson(self.identity, spam, self.vector)
        lesson.time, lesson.teacher, lesson.automatic = time, teacher, automatic
        # A label that comes back gets its old weight, so that a slip can be put right exactly.
        lesson.weight = next(it.weight for it in teachings if it.spam == spam)
        lesson.scheme, lesson.history = self.scheme, teachings if len(teachings) > 1 else ()
        return lesson


def _agreeing(teachings: list[Teaching]) -> list[Teaching]:
    """Those since the label last changed. Automatic ones count only while no person has spoken."""
    heard = [it for it in teachings if not it.automatic] or teachings
    start = len(heard) - 1
    while start and heard[start - 1].spam == heard[start].spam:
        start -= 1
    return heard[start:]


def _merged(ours: list[Teaching], theirs: list[Teaching]) -> list[Teaching]:
    known = {it._replace(weight=0) for it in ours}
    added = [it for it in theirs if it._replace(weight=0) not in known]
    merged: list[Teaching] = []
    for teaching in sorted(ours + added, key=lambda it: it.time):
        if merged and teaching.repeats(merged[-1]):
            merged[-1] = merged[-1]._replace(time=teaching.time)
        else:
            merged.append(teaching)
    return merged
