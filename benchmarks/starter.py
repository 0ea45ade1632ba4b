"""Reproduce the figures of docs/starter.md.

    python benchmarks/starter.py CORPORA

Each corpus is judged by a starter that was built without it. Every draw is seeded.
"""

import random
import runpy
import sys
from functools import cache
from pathlib import Path
from statistics import fmean
from tempfile import NamedTemporaryFile

from accuracy import CORPORA, NEWER_CORPORA
from measuring import read, show

from hamsift import Filter, message, starter
from hamsift.model.parameters import USUAL_RATE
from hamsift.scorer import Scorer
from hamsift.tokens import tokenise

SCRIPT = runpy.run_path(str(Path(__file__).parents[1] / "scripts/build_starter.py"))
JUDGED = {
    **CORPORA,
    **NEWER_CORPORA,
    **{it: f"modern-mail/{it}/index" for it in ("templates", "notices", "bounces")},
    "modern-mail spam": "modern-mail/spam/index",
    "modern-spam": "modern-spam/index",
}
TAUGHT = ["spamassassin", "enron1", "sms", "modern-list", "tr-sms", "ng-sms"]
# The hams, the spams, and the share of wrong labels. They are taught one by one.
TEACHERS = {
    "nothing": (0, 0, 0),
    "5 spams": (0, 5, 0),
    "100 spams": (0, 100, 0),
    "100 hams": (100, 0, 0),
    "5 of each": (5, 5, 0),
    "15 of each": (15, 15, 0),
    "50 of each": (50, 50, 0),
    "50 of each, 10% wrong": (50, 50, 0.1),
    "150 of each": (150, 150, 0),
}
DRAWS = 3
JUDGED_OF_EACH = 500

examples_of = cache(SCRIPT["examples_of"])


@cache
def built_from(folder, corpora):
    with NamedTemporaryFile() as file:
        file.write(SCRIPT["build"](it for corpus in corpora for it in examples_of(folder, corpus)))
        file.flush()
        return starter.load(file.name)


def starter_without(folder, name):
    """The three parts of Enron-Spam are alike, so they go out together."""
    prefix = "enron" if name.startswith("enron") else JUDGED[name]
    kept = tuple(it for it in SCRIPT["CORPORA"] if not it.path.startswith(prefix))
    return built_from(folder, kept)


@cache
def vector_of(content):
    return tokenise(message.read(content))


def shares(layers, records):
    """Ham marked spam, ham passed, spam caught and spam passed, in percent of their class."""
    scorer = Scorer(layers, USUAL_RATE)
    found = {"ham": [], "spam": []}
    for record in records:
        found[record.label].append(scorer.judge(vector_of(record.content)).label)
    return [
        100 * verdicts.count(verdict) / len(verdicts) if verdicts else "-"
        for verdicts in found.values()
        for verdict in ("spam", "ham")
    ]


def unseen(folder):
    show("unseen corpus", "ham marked%", "ham passed%", "caught%", "spam passed%")
    untaught = Filter(":memory:").scorer().layers
    rows = []
    for name, path in JUDGED.items():
        rows.append(shares([starter_without(folder, name), *untaught], read(folder / path)))
        show(name, *rows[-1])
    show("mean", *(fmean(it for it in column if it != "-") for column in zip(*rows, strict=True)))


def after_teaching(folder, name, teacher, seed):
    """Ham marked and spam caught with the starter, and then without it."""
    hams, spams, wrong = teacher
    draw = random.Random(seed)
    records = list({it.content: it for it in read(folder / JUDGED[name])}.values())
    draw.shuffle(records)
    ham, spam = ([it for it in records if it.label == label] for label in ("ham", "spam"))
    lessons = draw.sample(ham[:hams] + spam[:spams], hams + spams)
    with Filter(":memory:") as model:
        for record in lessons:
            model.learn(record.content, (record.label == "spam") != (draw.random() < wrong))
        own = model.scorer().layers
    rest = ham[hams:][:JUDGED_OF_EACH] + spam[spams:][:JUDGED_OF_EACH]
    return *shares([starter_without(folder, name), *own], rest)[::2], *shares(own, rest)[::2]


def fading(folder):
    show("taught", "ham marked%", "caught%", "alone marked%", "alone caught%", "worst marked%")
    for title, teacher in TEACHERS.items():
        rows = []
        for name in TAUGHT:
            draws = [after_teaching(folder, name, teacher, seed) for seed in range(DRAWS)]
            rows.append([fmean(column) for column in zip(*draws, strict=True)])
        show(title, *map(fmean, zip(*rows, strict=True)), max(row[0] for row in rows))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    unseen(Path(sys.argv[1]))
    fading(Path(sys.argv[1]))
