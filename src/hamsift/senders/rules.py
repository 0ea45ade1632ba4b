"""Find the rule that applies to a mail, and make the verdict agree with it.

A rule that someone wrote comes first: the user's before the site's, and an address before a
domain. What was learned from sent mail only steps in where the model does not say ham.

Anyone can write any From header, so no mail is trusted that shows a sign of forgery. A block holds
regardless, or else a sender could escape it by adding such a sign.
"""

from __future__ import annotations

from hamsift.senders.names import hashed, mailbox, patterns_matching
from hamsift.senders.origin import Origin
from hamsift.store.senders import ALLOW, BLOCK, CORRESPONDENT, OWN, REPLY
from hamsift.verdict import Evidence, Explanation, Verdict

CERTAIN = 20.0  # the score that a rule gives, as log-odds


class Rules:
    """The rules for one user's mail. It pickles.

    `lists` has, for each owner in order of precedence, the kind of each name.
    """

    def __init__(self, lists: list[dict[str, str]], user: str | None) -> None:
        self._lists = lists
        self._user = mailbox((user or "").strip())

    def __bool__(self) -> bool:
        return any(self._lists)

    def judge(self, plain: Verdict, origin: Origin | None) -> Verdict:
        rule = origin and self._find(origin, plain.label)
        if not rule:
            return plain
        if rule.startswith(BLOCK):
            return Verdict("spam", max(plain.score, CERTAIN), rule)
        return Verdict("ham", min(plain.score, -CERTAIN), rule)

    def explain(self, plain: Explanation, origin: Origin | None) -> Explanation:
        """The rule is one more piece of evidence, so that all of it still sums to the score."""
        verdict = self.judge(plain, origin)
        if verdict.rule is None:
            return plain
        evidence = [Evidence(verdict.rule, "rule", verdict.score - plain.score), *plain.evidence]
        return Explanation(verdict, plain.bias, evidence, plain.starter_share)

    def _find(self, origin: Origin, label: str) -> str | None:
        patterns = patterns_matching(origin.sender)
        for names in self._lists:
            for pattern in patterns:
                kind = names.get(pattern)
                if kind == BLOCK or (kind == ALLOW and self._is_credible(origin)):
                    return f"{kind} {pattern}"
        if label != "ham":
            for kind, name in _learned_names(origin):
                if self._has(name):
                    return kind if self._is_credible(origin) else None
        return None

    def _is_credible(self, origin: Origin) -> bool:
        """Spam often claims to come from the very person who gets it."""
        if origin.dmarc_failed or mailbox(origin.sender) == self._user:
            return False
        # Mail to its own sender is taken for the user's own, unless the user has another domain.
        _, at, domain = self._user.rpartition("@")
        if origin.is_to_sender and (not at or origin.sender.endswith(at + domain)):
            return False
        return not self._has(hashed(OWN, origin.sender))

    def _has(self, name: str) -> bool:
        return any(name in names for names in self._lists)


def names_needed(origin: Origin) -> list[str]:
    """Every name that the rules may look up for this mail."""
    learned = [name for _, name in _learned_names(origin)]
    return [*patterns_matching(origin.sender), hashed(OWN, origin.sender), *learned]


def _learned_names(origin: Origin) -> list[tuple[str, str]]:
    names = [(CORRESPONDENT, hashed(CORRESPONDENT, origin.sender))]
    return names + [(REPLY, hashed(REPLY, message_id)) for message_id in origin.replies_to]
