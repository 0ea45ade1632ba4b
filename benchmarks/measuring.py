"""Read corpora, teach models and print tables, for accuracy.py."""

import random
from functools import cache
from statistics import fmean

from hamsift import Filter
from hamsift.evaluation import trials
from hamsift.evaluation.examples import WEIGHTED, example
from hamsift.evaluation.methods import Method
from hamsift.evaluation.metrics import Outcomes
from hamsift.sources import records

HEADINGS = {
    "one_minus_roca_pct": "1-ROCA%",
    "accuracy_pct": "accuracy%",
    "ham_marked_spam_pct": "ham marked%",
    "spam_caught_pct": "caught%",
    "unsure_pct": "unsure%",
    "calibration_error_pct": "ECE%",
}


def show(*cells):
    texts = [f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print(f"{texts[0]:<26}", *(f"{text:>12}" for text in texts[1:]), flush=True)


def headline(outcomes):
    figures = outcomes.figures()
    return [figures[key] for key in HEADINGS]


@cache
def read(path):
    return list(records(str(path)))


@cache
def examples(path, method=WEIGHTED):
    return [example(it.source, it.content, it.label, method) for it in read(path)]


def measure(plan, method=WEIGHTED, wrong_labels=(0, 0)):
    return trials.run(Method(method, None, wrong_labels), plan).outcomes


def after(outcomes, lessons):
    """The part of a replay from where so many messages of each class have been taught."""
    starts = ((outcomes.spam == spam).nonzero()[0][lessons - 1] for spam in (False, True))
    return outcomes[max(starts) + 1 :]


def halves(path):
    """The different messages of a corpus as (content, label), in two random halves."""
    unique = {it.identity: record for it, record in zip(examples(path), read(path), strict=True)}
    pairs = [(record.content, record.label) for record in unique.values()]
    random.Random(0).shuffle(pairs)
    return pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]


def judged(model, pairs):
    verdicts = model.classify_many(content for content, _ in pairs)
    return Outcomes.of([label == "spam" for _, label in pairs], verdicts)


def taught(pairs):
    model = Filter(":memory:")
    model.learn_many(pairs)
    return model


def means(rows):
    return [fmean(column) for column in zip(*rows, strict=True)]
