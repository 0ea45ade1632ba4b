"""Reproduce the figures of docs/accuracy.md.

    python benchmarks/accuracy.py CORPORA [SECTION...] [--only CORPUS...]

CORPORA is the folder that the public corpora were unpacked into. Every draw is seeded.
"""

import argparse
import random
from pathlib import Path
from statistics import fmean, geometric_mean

import evasions
import teachers
from measuring import (
    HEADINGS,
    after,
    examples,
    halves,
    headline,
    judged,
    means,
    measure,
    show,
    taught,
)

from hamsift import Filter
from hamsift.evaluation import trials
from hamsift.evaluation.examples import WEIGHTED
from hamsift.evaluation.metrics import Outcomes
from hamsift.model.classic import METHODS
from hamsift.model.parameters import FEWEST_LESSONS

CORPORA = {
    "spamassassin": "spamassassin/index",
    "enron1": "enron1.jsonl",
    "enron2": "enron2.jsonl",
    "enron3": "enron3.jsonl",
    "sms": "sms.jsonl",
}
NEWER_CORPORA = {
    "modern-list": "modern-list/index",
    "th-sms": "world-texts/th-sms.jsonl",
    "ru-telegram": "world-texts/ru-telegram.jsonl",
    "tr-sms": "world-texts/tr-sms.jsonl",
    "ng-sms": "world-texts/ng-sms.jsonl",
}
# The lowest 1-ROCA% among bogofilter, CRM114, SpamAssassin, rspamd, textbook Naive Bayes and
# on-line logistic regression.
BEST_PEER = {
    "replay": {
        "spamassassin": (0.1626, "CRM114"),
        "enron1": (0.2627, "logistic"),
        "enron2": (0.1181, "logistic"),
        "enron3": (0.1324, "logistic"),
        "sms": (1.7786, "logistic"),
        "modern-list": (0.4818, "CRM114"),
        "th-sms": (2.8766, "logistic"),
        "ru-telegram": (3.6556, "logistic"),
        "tr-sms": (0.0428, "logistic"),
        "ng-sms": (6.3438, "logistic"),
    },
    "careless": {
        "spamassassin": (0.2128, "bogofilter"),
        "enron1": (0.7083, "bogofilter"),
        "enron2": (0.4733, "textbook"),
        "enron3": (0.6938, "logistic"),
        "sms": (2.4029, "textbook"),
    },
    "split": {
        "spamassassin": (0.8398, "bogofilter"),
        "enron1": (0.5394, "logistic"),
        "enron2": (0.2381, "CRM114"),
        "enron3": (0.1609, "logistic"),
        "sms": (2.0434, "logistic"),
    },
}
CARELESS_START = 100  # lessons of each class, before a careless replay is scored
DRAWS = 20
DRAW_TEST_MESSAGES = 2000
CORRECTIONS = 50


def beside_peers(mode, corpora, run, start=lambda outcomes: outcomes):
    """The error is that of a whole run. Verdicts count from its `start`."""
    show("", *HEADINGS.values(), "best peer", "", "ratio")
    results, ratios = [], []
    for name, path in corpora.items():
        outcomes = run(examples(path))
        error = outcomes.one_minus_roca()
        figure, peer = BEST_PEER[mode][name]
        results.append(start(outcomes))
        ratios.append(error / figure)
        show(name, error, *headline(results[-1])[1:], figure, peer, ratios[-1])
    pooled = headline(Outcomes.joined(results))[1:]
    show("pooled; geometric mean", "", *pooled, "", "", geometric_mean(ratios))


def replayed(corpus, wrong_labels=(0, 0)):
    return measure(trials.replay(corpus), wrong_labels=wrong_labels)


def replay(corpora, root):
    """Score each message, then learn it. Verdicts count from ten lessons of each class."""
    beside_peers("replay", corpora, replayed, lambda outcomes: after(outcomes, FEWEST_LESSONS))


def newer(corpora, root):
    """The same on newer mail and in other languages."""
    replay({name: root / path for name, path in NEWER_CORPORA.items()}, root)


def split(corpora, root):
    """Learn the first half, score the second."""
    beside_peers("split", corpora, lambda corpus: measure(trials.split(corpus, 0.5)))


def careless(corpora, root):
    """A replay with 3% of the labels wrong, from 100 lessons of each class."""
    beside_peers("careless", corpora, lambda it: after(replayed(it, (0.03, 0.03)), CARELESS_START))


def spam_as_ham(corpora, root):
    """The same with 10% of the spam taught as ham. The peers' figures are still those of 3%."""
    beside_peers("careless", corpora, lambda it: after(replayed(it, (0, 0.1)), CARELESS_START))


def mostly_spam(corpora, root):
    """Replay all the spam, with only as much of the ham as makes it 20%. Three draws."""
    show("", *HEADINGS.values())
    for wrong, start in ((0, FEWEST_LESSONS), (0.03, CARELESS_START)):
        results = []
        for name, path in corpora.items():
            corpus = examples(path)
            spam = sum(it.spam for it in corpus)
            kept = spam / 4 / (len(corpus) - spam)
            mixes = (
                [it for it in corpus if it.spam or draw.random() < kept]
                for draw in map(random.Random, range(3))
            )
            results.append(
                Outcomes.joined([after(replayed(it, (wrong,) * 2), start) for it in mixes])
            )
            show(f"{name}, {wrong:.0%} wrong", *headline(results[-1]))
        show("pooled", "", *headline(Outcomes.joined(results))[1:])


def few_lessons(corpora, root):
    """Learn so many spams and hams, and score others. The mean of random draws."""
    show("", *HEADINGS.values())
    for spams, hams in ((10, 10), (50, 50), (150, 150), (300, 3), (300, 10), (300, 30)):
        rows = []
        for name, path in corpora.items():
            draws = (drawn(examples(path), spams, hams, seed) for seed in range(DRAWS))
            rows.append(means(headline(measure(plan)) for plan in draws))
            show(f"{name}, {spams} + {hams}", *rows[-1])
        show(f"mean, {spams} + {hams}", *means(rows))


def drawn(corpus, spams, hams, seed):
    mixed = random.Random(seed).sample(corpus, len(corpus))
    train = [it for it in mixed if it.spam][:spams] + [it for it in mixed if not it.spam][:hams]
    learned = {it.identity for it in train}
    rest = [it for it in corpus if it.identity not in learned]
    return trials.held_out(train, random.Random(~seed).sample(rest, DRAW_TEST_MESSAGES))


def word_counts(corpora, root):
    """Learn word-counts/train, score word-counts/test."""
    show("", *HEADINGS.values())
    for method in (*METHODS, WEIGHTED):
        train, test = (examples(root / "word-counts" / part, method) for part in ("train", "test"))
        show(method, *headline(measure(trials.held_out(train, test), method)))


def order(corpora, root):
    """Teach a random half as one batch, or all its spam and then all its ham, one at a time."""
    show("", "1-ROCA% batch", "one by one", "ratio", "errors batch", "one by one", "ratio")
    ratios = []
    for name, path in corpora.items():
        train, test = halves(path)
        with taught(train) as batch, Filter(":memory:") as single:
            for content, label in sorted(train, key=lambda pair: pair[1] == "ham"):
                single.learn(content, label)
            results = judged(batch, test), judged(single, test)
        areas = [outcomes.one_minus_roca() for outcomes in results]
        errors = [int(outcomes.wrong.sum()) for outcomes in results]
        ratios.append((areas[1] / areas[0], errors[1] / errors[0]))
        show(name, *areas, ratios[-1][0], *errors, ratios[-1][1])
    area, error = map(geometric_mean, zip(*ratios, strict=True))
    show("geometric mean", "", "", area, "", "", error)


def correction(corpora, root):
    """Teach one mistake to a model of a random half. Is it right now, and is a near copy?"""
    show("", "mistakes", "itself%", "near copy%")
    everywhere = []
    for name, path in corpora.items():
        train, test = halves(path)
        rights = []
        with taught(train) as model:
            for index in judged(model, test).wrong.nonzero()[0][:CORRECTIONS]:
                content, label = test[index]
                model.learn(content, label)
                again = judged(model, [(content, label), (evasions.near_copy(content), label)])
                rights.append(100.0 * ~again.wrong)
                model.forget(content)
        show(name, len(rights), *means(rights))
        everywhere += rights
    show("pooled", len(everywhere), *means(everywhere))


def evasion(corpora, root):
    """Learn a random half. How much of the other half's spam is caught, and called ham?"""
    show("", "spams", "caught%", "disguised", "called ham%", "disguised")
    for name, path in corpora.items():
        train, test = halves(path)
        ham = [content for content, label in test if label == "ham"]
        spam = [content for content, label in test if label == "spam"]
        print(name)
        with taught(train) as model:
            for trick, pairs in evasions.disguised(spam, ham):
                before, after = (
                    judged(model, [(content, "spam") for content in side]).verdicts
                    for side in zip(*pairs, strict=True)
                )
                shares = (fmean(it == to) for to in ("spam", "ham") for it in (before, after))
                show(f"  {trick}", len(pairs), *(100 * share for share in shares))


SECTIONS = {
    section.__name__.replace("_", "-"): section
    for section in (
        replay,
        newer,
        split,
        careless,
        spam_as_ham,
        mostly_spam,
        few_lessons,
        word_counts,
        order,
        correction,
        evasion,
        *teachers.SECTIONS,
    )
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpora", type=Path)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--only", nargs="+", choices=CORPORA, default=list(CORPORA))
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"unknown section {unknown.pop()!r}")
    for name in args.sections or SECTIONS:
        print(f"\n{name}: {SECTIONS[name].__doc__}")
        SECTIONS[name]({it: args.corpora / CORPORA[it] for it in args.only}, args.corpora)


if __name__ == "__main__":
    main()
