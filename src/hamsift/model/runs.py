"""Find one person's runs of wrong spam lessons, such as an inbox that was dragged into Junk.

Leaving one lesson out does not show them up, because mails of the same threads and lists vouch
for each other. So a refit leaves out all suspect runs at once, and asks what the rest makes of
them. Only spam lessons are treated so: no one person may turn the others' good mail into spam.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from hamsift.model.calibration import Calibration
from hamsift.model.parameters import (
    FEWEST_RUN_KINDS,
    MOST_SUSPECT_SPAM,
    RUN_LESSONS,
    WRONG_RUN_ODDS,
    WRONG_RUN_SHARE,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamsift.model.refit import Block


class Run:
    """Spam lessons that one teacher taught in a row, each as its block and its place there."""

    def __init__(self, teacher: str, lessons: list[tuple[Block, int]]) -> None:
        self.teacher = teacher
        self.lessons = lessons
        self._importance = [block.importance[place] for block, place in lessons]

    def ignore(self, is_ignored: bool) -> None:
        for (block, place), importance in zip(self.lessons, self._importance, strict=True):
            block.importance[place] = 0 if is_ignored else importance

    def mean_score(self) -> float:
        return sum(block.scores[place] for block, place in self.lessons) / len(self.lessons)

    def copies_below(self, odds: float, fitted: Calibration) -> list[int]:
        """For each lesson whose log-odds of spam are lower, how many near copies it has."""
        raw = (odds - fitted.bias) / fitted.slope
        return [block.copies[place] for block, place in self.lessons if block.scores[place] < raw]


def wrong_runs(suspects: list[Run], fitted: Calibration) -> list[Run]:
    """Those that are mostly ham, if their teacher's are of several kinds.

    A new kind of spam may look like ham too, but its lessons are near copies.
    """
    wrong = []
    kinds: defaultdict[str, float] = defaultdict(float)
    for run in suspects:
        hams = run.copies_below(WRONG_RUN_ODDS, fitted)
        if len(hams) >= WRONG_RUN_SHARE * len(run.lessons):
            wrong.append(run)
            kinds[run.teacher] += sum(1 / copies for copies in hams)
    return [run for run in wrong if kinds[run.teacher] >= FEWEST_RUN_KINDS]


def suspect_runs(taught: dict[str, list[tuple[Block, int]]], spams: float) -> list[Run]:
    """Given each teacher's spam lessons in order, the runs that look least like spam."""
    runs = [run for teacher, lessons in taught.items() for run in _runs(teacher, lessons)]
    runs.sort(key=Run.mean_score)
    sizes = accumulate(len(run.lessons) for run in runs)
    return [run for run, size in zip(runs, sizes, strict=True) if size <= MOST_SUSPECT_SPAM * spams]


def _runs(teacher: str, lessons: list[tuple[Block, int]]) -> Iterator[Run]:
    """The last one takes what is left over."""
    starts = range(0, len(lessons) - RUN_LESSONS + 1, RUN_LESSONS)
    for start in starts:
        yield Run(teacher, lessons[start : start + RUN_LESSONS if start < starts[-1] else None])
