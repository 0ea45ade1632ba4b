"""A model that is taught a batch at a time and kept in memory, with no store behind it."""

from __future__ import annotations

from collections.abc import Iterable
from statistics import fmean

from hamsift.model.calibration import refit_is_due
from hamsift.scorer import Scorer
from hamsift.store.lesson import Lesson

# A lesson with more than so many times the usual importance would swamp the counts until a refit.
MOST_UNFITTED = 10


class Lessons:
    """The lessons are kept, because a refit weighs them all afresh."""

    def __init__(self, false_positive_rate: float) -> None:
        self._rate = false_positive_rate
        self._lessons: dict[bytes, tuple[bool, bytes, float]] = {}  # spam, vector and importance
        self._usual_importance = 1.0
        self._changes = 0  # since the last refit
        self.scorer = Scorer.fitted([], false_positive_rate)

    def teach(self, lessons: Iterable[tuple[Lesson, float]]) -> None:
        """Each lesson comes with its importance, of which only the ratios matter."""
        batch = {it.identity: (it.spam, it.vector, weight) for it, weight in lessons if weight}
        new = [lesson for key, lesson in batch.items() if key not in self._lessons]
        replaces = any(self._lessons[key] != batch[key] for key in batch.keys() & self._lessons)
        self._lessons |= batch
        [layer] = self.scorer.layers
        is_due = refit_is_due(layer.calibration, layer.counts.totals, self._changes, len(new))
        if replaces or is_due or any(it[2] > MOST_UNFITTED * self._usual_importance for it in new):
            self._refit()
            return
        weights = [self.scorer.weight_on_arrival(vector, spam) for spam, vector, _ in new]
        for (spam, vector, importance), weight in zip(new, weights, strict=True):
            layer.counts.add(vector, spam, round(weight * importance / self._usual_importance))
        self._changes += len(new)
        self.scorer = Scorer([layer], self._rate)

    def _refit(self) -> None:
        importances = [importance for _, _, importance in self._lessons.values()]
        most = max(importances, default=1.0)
        self._usual_importance = most * fmean([it / most for it in importances] or [1.0])
        lessons = [Lesson(key, spam, vector) for key, (spam, vector, _) in self._lessons.items()]
        shares = [importance / self._usual_importance for importance in importances]
        self.scorer = Scorer.fitted(lessons, self._rate, importance=shares)
        self._changes = 0
