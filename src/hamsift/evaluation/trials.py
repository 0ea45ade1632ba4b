"""Decide which messages a model learns and which it is scored on, and run it."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

from hamsift.errors import InputError
from hamsift.evaluation.examples import Example
from hamsift.evaluation.methods import Method
from hamsift.evaluation.metrics import Outcomes
from hamsift.verdict import Verdict

Examples = Sequence[Example]
# Like `map`, and in order. It may run the function in other processes.
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

WORST = 10
EXCERPT_CHARACTERS = 120
CURVE_START = 20
EVIDENCE_MESSAGES = 2000


@dataclass(frozen=True)
class Trial:
    """One model's work: it learns `train` in one batch, and then scores `test`."""

    train: Examples
    test: Examples
    # Whether it goes on to learn each message of `test`, once it has scored it.
    replay: bool = False

    def verdicts(self, method: Method) -> Iterator[Verdict]:
        as_taught = method.teacher()
        with closing(method.model()) as model:
            model.learn(as_taught(self.train))
            for example in self.test:
                yield model.judge(example)
                if self.replay:
                    model.learn(as_taught([example]))

    def repeats(self) -> int:
        """How many messages are scored after a copy of them has been learned."""
        learned = {example.identity for example in self.train}
        if self.replay:
            new = {example.identity for example in self.test} - learned
            return len(self.test) - len(new)
        return sum(example.identity in learned for example in self.test)


def replay(corpus: Examples) -> list[Trial]:
    _require_both(corpus, "the corpus")
    return [Trial([], corpus, replay=True)]


def held_out(corpus: Examples, test: Examples) -> list[Trial]:
    _require_both(corpus, "the corpus")
    if not test:
        raise InputError("there are no messages to test on")
    return [Trial(corpus, test)]


def split(corpus: Examples, share: float) -> list[Trial]:
    """Learn the first `share` of the corpus, and score the rest."""
    _require_both(corpus, "the corpus")
    cut = int(round(len(corpus) * share, 6))
    advice = ": --split keeps the order, so use --folds on a corpus that is sorted by label"
    _require_both(corpus[:cut], f"the first {100 * share:g}% of the corpus", advice)
    return held_out(corpus[:cut], corpus[cut:])


def folds(corpus: Examples, count: int) -> list[Trial]:
    """Deal each class evenly into folds, and score each fold with a model of all the others.

    The copies of a message go together, so none is scored by a model that learned it.
    """
    _require_both(corpus, "the corpus")
    labels = {example.identity: example.spam for example in corpus}
    spam = sum(labels.values())
    fewest, name = min((spam, "spam"), (len(labels) - spam, "ham"))
    if fewest < 2 or len(labels) < count:
        raise InputError(
            f"{count} folds need {count} different messages and 2 of each class, "
            f"but the corpus has {len(labels)}, with {fewest} {name}"
        )
    dealt = sorted(_shuffled(list(labels)), key=labels.__getitem__)
    fold_of = {identity: place % count for place, identity in enumerate(dealt)}
    return [
        Trial(
            [example for example in corpus if fold_of[example.identity] != fold],
            [example for example in corpus if fold_of[example.identity] == fold],
        )
        for fold in range(count)
    ]


def _require_both(examples: Examples, name: str, advice: str = "") -> None:
    for spam, label in ((True, "spam"), (False, "ham")):
        if not any(example.spam == spam for example in examples):
            raise InputError(f"{name} has no {label} to learn from{advice}")


def _shuffled(items: Sequence[Any]) -> list[Any]:
    return random.Random(0).sample(items, len(items))


@dataclass(frozen=True)
class Evaluation:
    method: Method
    trials: Sequence[Trial]
    # Each trial's test messages in turn, and what became of them.
    scored: Examples
    outcomes: Outcomes

    def summary(self) -> dict[str, Any]:
        return {
            "method": self.method.name,
            **self.outcomes.figures(),
            "already_learned": sum(trial.repeats() for trial in self.trials),
            "worst_mistakes": [
                self._mistake(index)
                for spam in (False, True)
                for index in self.outcomes.worst(spam=spam, most=WORST)
            ],
        }

    def _mistake(self, index: int) -> dict[str, Any]:
        example = self.scored[index]
        verdict = Verdict(str(self.outcomes.verdicts[index]), float(self.outcomes.scores[index]))
        label = "spam" if example.spam else "ham"
        cut = len(example.opening) > EXCERPT_CHARACTERS
        excerpt = example.opening[:EXCERPT_CHARACTERS].rstrip() + "…" * cut
        return {"source": example.source, "label": label, **verdict.as_dict(), "excerpt": excerpt}

    def learning_curve(self, map: Map = map) -> list[tuple[int, Outcomes]]:
        """Numbers of lessons, each twice the last, and how well the model did with them.

        A replay gives all its outcomes up to then. Otherwise fresh models learn random parts
        of the first trial's lessons, and score that trial's test messages.
        """
        first = self.trials[0]
        most = len(first.test if first.replay else first.train)
        sizes = [most >> halvings for halvings in range((most // CURVE_START).bit_length())][::-1]
        if first.replay:
            return [(size, self.outcomes[:size]) for size in sizes]
        lessons, spam = _shuffled(first.train), [example.spam for example in first.test]
        smaller = [Trial(lessons[:size], first.test) for size in sizes[:-1]]
        outcomes = [Outcomes.of(spam, it) for it in map(partial(_verdicts, self.method), smaller)]
        return list(zip(sizes, [*outcomes, self.outcomes[: len(spam)]], strict=False))

    def evidence(self) -> dict[str, float]:
        """Words and their evidence of spam, in a model of all that the first trial learned."""
        first = self.trials[0]
        lessons = first.test if first.replay else first.train
        with closing(self.method.model()) as model:
            model.learn(self.method.teacher()(lessons))
            return model.evidence(_shuffled(lessons)[:EVIDENCE_MESSAGES])


def run(
    method: Method,
    trials: Sequence[Trial],
    map: Map = map,
    advance: Callable[[int], object] = lambda messages: None,
) -> Evaluation:
    """Run the trials, telling `advance` how many more messages have been scored."""
    verdicts = []
    if len(trials) == 1:
        results: Iterable[Iterable[Verdict]] = [trials[0].verdicts(method)]
    else:
        results = map(partial(_verdicts, method), trials)
    for result in results:
        for verdict in result:
            verdicts.append(verdict)
            advance(1)
    scored = [example for trial in trials for example in trial.test]
    outcomes = Outcomes.of([example.spam for example in scored], verdicts)
    return Evaluation(method, trials, scored, outcomes)


def _verdicts(method: Method, trial: Trial) -> list[Verdict]:
    return list(trial.verdicts(method))
