"""What the filter answers."""

from __future__ import annotations

from math import exp


def probability(log_odds: float) -> float:
    """The logistic function, which neither overflows nor loses a small answer."""
    odds = exp(-abs(log_odds))
    return (1 if log_odds >= 0 else odds) / (1 + odds)


class Verdict:
    """`label` is "spam", "ham" or "unsure", and `score` is the log-odds of spam.

    `rule` is the sender rule that set them, if one did. Its first word is its kind, as in
    "allow ann@example.org", "block @example.com", "correspondent" and "reply".
    """

    __slots__ = ("label", "rule", "score")

    def __init__(self, label: str, score: float, rule: str | None = None) -> None:
        self.label = label
        self.score = score
        self.rule = rule

    @property
    def probability(self) -> float:
        """The probability of spam."""
        return probability(self.score)

    def as_dict(self) -> dict[str, object]:
        return {
            "verdict": self.label,
            "probability": self.probability,
            "score": self.score,
            "rule": self.rule,
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Verdict) and self.as_dict() == other.as_dict()

    def __hash__(self) -> int:
        return hash((self.label, self.score))

    def __repr__(self) -> str:
        rule = f", rule={self.rule!r}" if self.rule else ""
        numbers = f"probability={self.probability:.4f}, score={self.score:.2f}"
        return f"<{type(self).__name__} {self.label}, {numbers}{rule}>"


class Evidence:
    """What one token, or a sender rule (in the field "rule"), adds to a score towards spam."""

    __slots__ = ("contribution", "field", "token")

    def __init__(self, token: str, field: str, contribution: float) -> None:
        self.token = token
        self.field = field
        self.contribution = contribution

    def as_dict(self) -> dict[str, object]:
        return {"token": self.token, "field": self.field, "contribution": self.contribution}

    def __repr__(self) -> str:
        return f"<Evidence {self.field} {self.token!r} {self.contribution:+.3f}>"


class Explanation(Verdict):
    """A verdict whose score is `bias` plus the contributions in `evidence`, strongest first."""

    __slots__ = ("bias", "evidence", "starter_share")

    def __init__(
        self, verdict: Verdict, bias: float, evidence: list[Evidence], starter_share: float
    ) -> None:
        super().__init__(verdict.label, verdict.score, verdict.rule)
        self.bias = bias
        self.evidence = evidence
        self.starter_share = starter_share

    def as_dict(self) -> dict[str, object]:
        return super().as_dict() | {
            "bias": self.bias,
            "evidence": [item.as_dict() for item in self.evidence],
            "starter_share": self.starter_share,
        }
