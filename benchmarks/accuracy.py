"""Reproduce the figures of docs/accuracy.md.

    python benchmarks/accuracy.py CORPORA [SECTION...] [--only CORPUS...]

CORPORA is the folder that the public corpora were unpacked into. Every draw is seeded.
"""

import argparse
import random
from functools import cache
from pathlib import Path
from statistics import fmean, geometric_mean

import evasions

from hamsift import Filter
from hamsift.evaluation import trials
from hamsift.evaluation.examples import WEIGHTED, example
from hamsift.evaluation.methods import Method
from hamsift.evaluation.metrics import Outcomes
from hamsift.model.classic import METHODS
from hamsift.sources import records

CORPORA = {
    "spamassassin": "spamassassin/index",
    "enron1": "enron1.jsonl",
    "enron2": "enron2.jsonl",
    "enron3": "enron3.jsonl",
    "sms": "sms.jsonl",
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
    },
    "split": {
        "spamassassin": (0.8398, "bogofilter"),
        "enron1": (0.5394, "logistic"),
        "enron2": (0.2381, "CRM114"),
        "enron3": (0.1609, "logistic"),
        "sms": (2.0434, "logistic"),
    },
}
HEADINGS = {
    "one_minus_roca_pct": "1-ROCA%",
    "accuracy_pct": "accuracy%",
    "ham_marked_spam_pct": "ham marked%",
    "spam_caught_pct": "caught%",
    "unsure_pct": "unsure%",
    "calibration_error_pct": "ECE%",
}
DRAWS = 20
DRAW_TEST_MESSAGES = 2000
CORRECTIONS = 50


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


def measure(plan, method=WEIGHTED):
    return trials.run(Method(method), plan).outcomes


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


def beside_peers(mode, plan, corpora):
    show("", *HEADINGS.values(), "best peer", "", "ratio")
    results, ratios = [], []
    for name, path in corpora.items():
        results.append(measure(plan(examples(path))))
        figure, peer = BEST_PEER[mode][name]
        ratios.append(results[-1].one_minus_roca() / figure)
        show(name, *headline(results[-1]), figure, peer, ratios[-1])
    pooled = headline(Outcomes.joined(results))[1:]
    show("pooled; geometric mean", "", *pooled, "", "", geometric_mean(ratios))


def replay(corpora, root):
    """Score each message, then learn it."""
    beside_peers("replay", trials.replay, corpora)


def split(corpora, root):
    """Learn the first half, score the second."""
    beside_peers("split", lambda corpus: trials.split(corpus, 0.5), corpora)


def mostly_spam(corpora, root):
    """Replay all the spam, with only as much of the ham as makes it 20%. Three draws."""
    show("", *HEADINGS.values())
    rows = []
    for name, path in corpora.items():
        corpus = examples(path)
        spam = sum(it.spam for it in corpus)
        kept = spam / 4 / (len(corpus) - spam)
        mixes = (
            [it for it in corpus if it.spam or draw.random() < kept]
            for draw in map(random.Random, range(3))
        )
        rows.append(means(headline(measure(trials.replay(mix))) for mix in mixes))
        show(name, *rows[-1])
    show("mean (1-ROCA: geometric)", geometric_mean(row[0] for row in rows), *means(rows)[1:])


def means(rows):
    return [fmean(column) for column in zip(*rows, strict=True)]


def few_lessons(corpora, root):
    """Learn so many spams and hams, and score others. The mean of random draws."""
    show("", *HEADINGS.values())
    for spams, hams in ((10, 10), (50, 50), (300, 3), (300, 30)):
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
        split,
        mostly_spam,
        few_lessons,
        word_counts,
        order,
        correction,
        evasion,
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
