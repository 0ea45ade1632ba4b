"""Judge messages with a model that is in memory."""

from __future__ import annotations

from itertools import repeat

from hamsift.message import Message, WordCounts, read
from hamsift.model.advice import Adviser
from hamsift.model.blend import Blend
from hamsift.model.calibration import HAM_CUT, NEVER, refit_is_due
from hamsift.model.layers import Layer, starter_share, user_gain
from hamsift.model.parameters import ONE_CLASS_SLOPE
from hamsift.model.scoring import contributions, raw_score
from hamsift.model.windows import deciding
from hamsift.senders import origin_of
from hamsift.tokens import describe, tokenise
from hamsift.tokens.fields import lone_vector
from hamsift.verdict import Evidence, Explanation, Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from hamsift.message import Content as Content
    from hamsift.model.weights import Weigher
    from hamsift.senders.rules import Rules
    from hamsift.store.lesson import Lesson

__all__ = ["Layer", "Scorer", "readable"]


def readable(content: Content | Message) -> Message | WordCounts:
    return content if isinstance(content, (Message, WordCounts)) else read(content)


class Scorer:
    """Layers of counts, their calibration and the cuts (as log-odds). It pickles, and has no store.

    The layers are the starter, if any, then the site's, and then a user's, if any.
    """

    rules: Rules | None = None  # the sender rules, which `classify` and `explain` then apply

    def __init__(self, layers: Sequence[Layer], false_positive_rate: float) -> None:
        self.layers = layers
        self._taught = taught = [layer for layer in layers if not layer.is_starter]
        self._blend = Blend([layer.scaled() for layer in taught])
        ham, spam = map(sum, zip(*[layer.counts.lessons for layer in taught], strict=True))
        self.lessons: tuple[int, int] = ham, spam
        # Users mostly teach mistakes, which calibrate badly, but some teach more than the site.
        self.calibration = max(taught, key=lambda it: min(it.counts.lessons)).calibration
        self.spam_cut = self.calibration.spam_cut(false_positive_rate, ham, spam)
        if ham and spam:
            self.slope, self.bias = self.calibration.slope, self.calibration.bias
            self.ham_cut = HAM_CUT
        else:
            self.slope, self.bias, self.ham_cut = ONE_CLASS_SLOPE, 0.0, -NEVER
        self._raw_cut = (self.spam_cut - self.bias) / self.slope
        self._is_ready = self.spam_cut < NEVER
        self.starter_share = left = starter_share(ham, spam) if layers[0].is_starter else 0.0
        self._adviser = Adviser(layers, left, false_positive_rate) if left else None
        if self._adviser and not self._is_ready:
            self.bias, self.ham_cut, self.spam_cut = 0.0, HAM_CUT, self._adviser.spam_cut

    @classmethod
    def fitted(
        cls,
        lessons: Iterable[Lesson],
        false_positive_rate: float,
        importance: Iterable[float] | None = None,
    ) -> Scorer:
        """What a new `Filter` would make of these lessons, for a caller that needs no store.

        A lesson's `importance`, which should be about 1 on average, multiplies its weight.
        """
        from hamsift.model.refit import fit
        from hamsift.model.workspace import Refit

        refit = Refit()
        factors = repeat(1.0) if importance is None else importance
        latest = {it.identity: (it, factor) for it, factor in zip(lessons, factors, strict=False)}
        for number, (lesson, factor) in enumerate(latest.values()):
            refit.add(number, lesson.identity, lesson.spam, lesson.vector, factor)
        calibration = fit(refit)
        return cls([Layer(refit.finish(set())[0], calibration)], false_positive_rate)

    def _weigher(self) -> Weigher:
        from hamsift.model.weights import Weigher

        site, *users = self._taught
        gain = user_gain(site, sum(users[0].counts.lessons)) if users else 1
        return Weigher(self.calibration, gain, doubts=not users)

    def weight_on_arrival(self, vector: bytes, spam: bool, among: int = 1) -> int:
        """The weight, until the next refit, of one among so many new lessons of the last layer."""
        # A teacher's word is taken for a few lessons at a time, and not while a refit is overdue.
        layer = self._taught[-1]
        credit = 0 if refit_is_due(layer.calibration, layer.counts.totals, 1) else 1 / among
        return self._weigher().on_arrival(raw_score(self._blend, vector), spam, len(vector), credit)

    def belief(self, vector: bytes, spam: bool, weight: int) -> float:
        """The probability that a stored lesson of the last layer has the right label."""
        return self._weigher().belief(raw_score(self._blend, vector, spam, weight), spam)

    def health(self) -> dict[str, Any]:
        """The estimated share of wrong labels, if known, and whether the ham is too narrow."""
        fitted = self.calibration
        return {
            "wrong_share": fitted.wrong_share(),
            "narrow_ham": fitted.is_narrow(*self.lessons),
        }

    def classify(self, content: Content) -> Verdict:
        message = readable(content)
        verdict = self.judge(tokenise(message))
        return self.rules.judge(verdict, origin_of(message)) if self.rules else verdict

    def judge(self, vector: bytes) -> Verdict:
        if self._adviser:
            return self._advised(vector)[0]
        return self._own_verdict(vector, deciding(self._blend, vector, self._raw_cut)[0])

    def _advised(self, vector: bytes) -> tuple[Verdict, Adviser | None]:
        """The verdict, and the adviser if the score is its own."""
        assert self._adviser
        advice = self._adviser.judge(vector, recalls=not self._is_ready)
        if not self._is_ready:
            return advice, self._adviser
        own = self._own_verdict(vector, deciding(self._blend, vector, self._raw_cut)[0])
        if advice.label in ("unsure", own.label):
            return own, None
        if own.label == "unsure":
            return advice, self._adviser
        return Verdict("unsure", own.score), None

    def _own_verdict(self, vector: bytes, raw: float) -> Verdict:
        score = self.slope * raw + self.bias
        if self.ham_cut <= score <= self.spam_cut or self._blend.cannot_read(vector):
            return Verdict("unsure", score)
        return Verdict("spam" if score > self.spam_cut else "ham", score)

    def explain(self, content: Content | Message, vector: bytes | None = None) -> Explanation:
        """Give the `vector` if it has been made already."""
        message = readable(content)
        vector = vector or tokenise(message)
        verdict, bias, parts = self.break_down(vector, len(vector))
        evidence = [
            Evidence(token, field, parts[key]) for field, token, key in describe(message, parts)
        ]
        evidence.sort(key=lambda item: -abs(item.contribution))
        plain = Explanation(verdict, bias, evidence, self.starter_share)
        return self.rules.explain(plain, origin_of(message)) if self.rules else plain

    def break_down(self, vector: bytes, most: int) -> tuple[Verdict, float, dict[int, float]]:
        """The verdict, its bias, and its largest contributions by their tokens' hashes.

        If a window decides, they are that window's.
        """
        verdict, adviser = self._advised(vector) if self._adviser else (None, None)
        if verdict and adviser:
            return verdict, 0.0, adviser.contributions(vector, most)
        raw, summed, handicap = deciding(self._blend, vector, self._raw_cut)
        parts = contributions(self._blend, summed, most, self.slope)
        return verdict or self._own_verdict(vector, raw), self.bias - self.slope * handicap, parts

    def token_evidence(self, contents: Iterable[Content]) -> dict[tuple[str, str], float]:
        """The raw score of each token of these messages alone, by field and text."""
        found = {}
        for content in contents:
            for field, token, key in describe(readable(content)):
                if (field, token) not in found:
                    found[field, token] = raw_score(self._blend, lone_vector(key))
        return found
