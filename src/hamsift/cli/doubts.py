"""The line with which `hamsift learn` mentions lessons whose label looks wrong."""

from collections.abc import Iterable, Iterator

from hamsift.filter import Filter
from hamsift.store.lesson import Lesson

MOST_CHECKED = 1000  # for more, the refit's estimate saves scoring them all again
NOTABLE_WRONG_SHARE = 0.005  # hard cases alone give a careful teacher a little
ADVICE = "to see which, run 'hamsift lessons --doubtful PATH...'"


class Doubts:
    def __init__(self) -> None:
        self._ids: list[str] = []

    def passing(self, lessons: Iterable[Lesson]) -> Iterator[Lesson]:
        for lesson in lessons:
            if len(self._ids) <= MOST_CHECKED:
                self._ids.append(lesson.identity.hex())
            yield lesson

    def report(self, filter: Filter) -> str | None:
        if len(self._ids) > MOST_CHECKED:
            share = filter.status()["wrong_share"] or 0
            line = f"about {share:.1%} of the labels may be wrong; {ADVICE}"
            return line if share >= NOTABLE_WRONG_SHARE else None
        count = sum(1 for _ in filter.list_lessons(ids=self._ids, doubtful=True))
        if len(self._ids) == count == 1:
            return "this label is doubtful, so it counts for little until you teach more like it"
        return f"{count} of these labels may be wrong; {ADVICE}" if count else None
