"""Judge messages with a model that is in memory."""

from __future__ import annotations

from hamsift.message import Message, WordCounts, read
from hamsift.model.calibration import HAM_CUT
from hamsift.model.evidence import raw_score, raw_shares
from hamsift.tokens import describe, tokenise
from hamsift.tokens.fields import lone_vector
from hamsift.verdict import Evidence, Explanation, Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    import email.message
    from collections.abc import Iterable

    from hamsift.model.calibration import Calibration
    from hamsift.model.counts import Counts
    from hamsift.store.state import Lesson

    Content = str | bytes | email.message.Message | WordCounts

NEVER = 1000.0
ONE_CLASS_SLOPE = 0.35


def readable(content: Content) -> Message | WordCounts:
    return content if isinstance(content, WordCounts) else read(content)


class Scorer:
    """Counts, their calibration and the cuts (as log-odds). It pickles, and has no store."""

    def __init__(
        self,
        counts: Counts,
        calibration: Calibration,
        false_positive_rate: float,
        starter_share: float = 0.0,
    ) -> None:
        self.counts = counts
        self.calibration = calibration
        self.lessons = counts.lessons
        self.starter_share = starter_share
        if all(self.lessons):
            self.slope, self.bias = calibration.slope, calibration.bias
            self.ham_cut = HAM_CUT
            self.spam_cut = calibration.spam_cut(false_positive_rate, self.lessons[0])
        else:
            # With one class a score says only how familiar a message is, which decides nothing.
            self.slope, self.bias = ONE_CLASS_SLOPE, 0.0
            self.ham_cut, self.spam_cut = -NEVER, NEVER

    @classmethod
    def fitted(cls, lessons: Iterable[Lesson], false_positive_rate: float) -> Scorer:
        """What a new `Filter` would make of these lessons, for a caller that needs no store."""
        from hamsift.model.refit import Refit, fit

        refit = Refit()
        for number, lesson in enumerate({it.identity: it for it in lessons}.values()):
            refit.add(number, lesson.identity, lesson.spam, lesson.vector)
        calibration = fit(refit)
        return cls(refit.finish(set())[0], calibration, false_positive_rate)

    def classify(self, content: Content) -> Verdict:
        return self.judge(tokenise(readable(content)))

    def judge(self, vector: bytes) -> Verdict:
        score = self.slope * raw_score(self.counts, vector) + self.bias
        if score > self.spam_cut:
            return Verdict("spam", score)
        return Verdict("ham" if score < self.ham_cut else "unsure", score)

    def explain(self, content: Content) -> Explanation:
        message = readable(content)
        vector = tokenise(message)
        shares = raw_shares(self.counts, vector)
        evidence = [
            Evidence(token, field, self.slope * shares[key])
            for field, token, key in describe(message, shares)
        ]
        evidence.sort(key=lambda item: -abs(item.contribution))
        return Explanation(self.judge(vector), self.bias, evidence, self.starter_share)

    def token_evidence(self, contents: Iterable[Content]) -> dict[tuple[str, str], float]:
        """The raw score of each token of these messages alone, by field and text."""
        found = {}
        for content in contents:
            for field, token, key in describe(readable(content)):
                if (field, token) not in found:
                    found[field, token] = raw_score(self.counts, lone_vector(key))
        return found
