"""What the starter says of a message that the user's own lessons cannot judge yet.

The score comes from the starter's counts and the user's together. It becomes a verdict only if
the starter alone agrees, or if the message is a near copy of the user's lessons. So a lesson can
overrule the starter, but a few of them cannot turn the footer that they share into a verdict.
"""

from __future__ import annotations

from math import log

from hamsift.message import Message
from hamsift.model.blend import Blend
from hamsift.model.calibration import HAM_CUT
from hamsift.model.layers import Layer, beside_starter
from hamsift.model.parameters import (
    FAMILIAR_PAIRS,
    FAMILIAR_WORDS,
    FEWEST_ADVISED_PAIRS,
    STARTER_BULK_MARGIN,
    STARTER_SLOPE,
    STARTER_SPAM_CUT,
    STRICTNESS,
    TAUGHT_PAIRS,
    USUAL_RATE,
)
from hamsift.model.scoring import contributions, raw_score
from hamsift.tokens import FIELDS, tokenise
from hamsift.tokens.fields import by_field
from hamsift.verdict import Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

WORDS, PAIRS, HEADER = FIELDS["body"], FIELDS["body-pair"], FIELDS["header"]


class Adviser:
    """The starter, of which a share is `left`, and then the layers that the user has taught."""

    def __init__(self, layers: Sequence[Layer], left: float, false_positive_rate: float) -> None:
        starter, site, *users = layers
        factors = beside_starter(*site.counts.lessons)
        personal = [user.scaled() for user in users]
        self._together = Blend([starter.scaled(left, left), site.scaled(*factors), *personal])
        self._starter = Blend([starter.scaled()])
        self._starter_ham = Blend([starter.scaled(spam=0)])
        self._taught_ham = Blend([layer.scaled(spam=0) for layer in (site, *users)])
        self._taught_spam = Blend([layer.scaled(ham=0) for layer in (site, *users)])
        strictness = STRICTNESS * log(USUAL_RATE / false_positive_rate)
        self.spam_cut = max(STARTER_SPAM_CUT + strictness, 0)

    def judge(self, vector: bytes, *, recalls: bool) -> Verdict:
        """`recalls` is for lessons that are too few to give a verdict even on their own copies."""
        score = STARTER_SLOPE * raw_score(self._together, vector)
        if HAM_CUT <= score <= self.spam_cut or len(_hashes(vector, PAIRS)) < FEWEST_ADVISED_PAIRS:
            return Verdict("unsure", score)
        is_spam = score > 0
        agrees = self._is_spam(vector) if is_spam else self._is_ham(vector)
        taught = self._taught_spam if is_spam else self._taught_ham
        if agrees or (recalls and taught.seen_share(vector, PAIRS) >= TAUGHT_PAIRS):
            return Verdict("spam" if is_spam else "ham", score)
        return Verdict("unsure", score)

    def contributions(self, vector: bytes, most: int) -> dict[int, float]:
        """The largest parts of the score, which has no bias."""
        return contributions(self._together, vector, most, STARTER_SLOPE)

    def _is_spam(self, vector: bytes) -> bool:
        # The starter cannot know which offers and newsletters the user has asked for.
        cut = self.spam_cut + STARTER_BULK_MARGIN * _is_bulk(vector)
        score = STARTER_SLOPE * raw_score(self._starter, vector)
        # Only its ham counts as familiar, or a language that it knows from spam would be spam.
        return score > cut and _is_familiar(self._starter_ham, vector)

    def _is_ham(self, vector: bytes) -> bool:
        score = STARTER_SLOPE * raw_score(self._starter, vector)
        return score < HAM_CUT and _is_familiar(self._starter, vector)


def _hashes(vector: bytes, field: int) -> Sequence[int]:
    fields = by_field(vector)
    return fields[field] if field < len(fields) else ()


def _is_familiar(blend: Blend, vector: bytes) -> bool:
    return (
        blend.seen_share(vector, WORDS) >= FAMILIAR_WORDS
        and blend.seen_share(vector, PAIRS) >= FAMILIAR_PAIRS
    )


def _is_bulk(vector: bytes) -> bool:
    return not _UNSUBSCRIBE_TOKENS.isdisjoint(_hashes(vector, HEADER))


_BULK_MAIL = Message(True, "", "", [("list-unsubscribe", "mailto http https")], [], [], "")
_UNSUBSCRIBE_TOKENS = set(_hashes(tokenise(_BULK_MAIL), HEADER))
