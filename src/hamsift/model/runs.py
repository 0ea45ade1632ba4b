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
    SURE_RUN_ODDS,
    WRONG_RUN_ODDS,
    WRONG_RUN_SHARE,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamsift.model.workspace import Block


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

    def kinds_below(self, odds: float, fitted: Calibration) -> float:
        """If most of its lessons have lower log-odds of spam, how many kinds they are. Else 0."""
        raw = (odds - fitted.bias) / fitted.slope
        copies = [block.copies[place] for block, place in self.lessons if block.scores[place] < raw]
        is_most = len(copies) >= WRONG_RUN_SHARE * len(self.lessons)
        return sum(1 / number for number in copies) if is_most else 0


def wrong_runs(suspects: list[Run], fitted: Calibration) -> list[Run]:
    """Those that look like ham, of teachers whose runs are surely ham of several kinds.

    Spam that the model missed looks like ham too, but less surely. A new kind of spam may look
    surely so, but its lessons are near copies.
    """
    kinds: defaultdict[str, float] = defaultdict(float)
    for run in suspects:
        kinds[run.teacher] += run.kinds_below(SURE_RUN_ODDS, fitted)
    return [
        run
        for run in suspects
        if kinds[run.teacher] >= FEWEST_RUN_KINDS and run.kinds_below(WRONG_RUN_ODDS, fitted)
    ]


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
