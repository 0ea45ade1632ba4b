"""What `serve --autolearn 3d` adds at a site whose users teach only mistakes.

    python benchmarks/autolearn.py CORPORA [--corrected SHARE...] [--days DAYS] [--newer]

Each corpus arrives in order at 100 messages a day, through the server's own history and learner.
The model starts with the first 100 lessons of each class, and all that comes after those is
scored. Users correct a random share of the wrong and the unsure verdicts at once.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import geometric_mean

from accuracy import CORPORA, NEWER_CORPORA
from measuring import read, show

from hamsift.engine.lessons import make_lesson
from hamsift.evaluation.metrics import Outcomes
from hamsift.filter import Filter
from hamsift.message import read as read_message
from hamsift.server.autolearn import Autolearner
from hamsift.server.history import DAY, History, Judged, Taught

FIRST_LESSONS = 100
MESSAGES_A_DAY = 100
MESSAGES_BETWEEN_PASSES = 20


def replay(records, corrected, age, history):
    draw, seen, truths, verdicts, events = random.Random(0), Counter(), [], [], []
    model, now = Filter(":memory:"), time.time()
    learner = history and Autolearner(history, model, lambda user, identity: None)
    for record in records:
        lesson = make_lesson(record.content, record.label)
        seen[record.label] += 1
        if min(seen["spam"], seen["ham"]) <= FIRST_LESSONS:
            if seen[record.label] <= FIRST_LESSONS:
                model.learn_lessons([lesson])
            continue
        now += DAY / MESSAGES_A_DAY
        truths.append(lesson.spam)
        verdicts.append(verdict := model.judge(lesson.vector))
        about = "milter", ("ann",), read_message(record.content).sender, "", lesson.identity
        events.append(Judged(now, *about, verdict, [], lesson.vector))
        if draw.random() < corrected and verdict.label != record.label:
            model.learn_lessons([lesson], by="ann")
            events.append(Taught(lesson.identity, record.label, "ann"))
        if learner and len(verdicts) % MESSAGES_BETWEEN_PASSES == 0:
            history.write(events)
            events.clear()
            while learner.learn_batch(now - age) is not None:
                pass
    return Outcomes.of(truths, verdicts)


def rates(outcomes):
    figures = outcomes.figures()
    return figures["ham_marked_spam_pct"], figures["spam_caught_pct"]


def compare(corpora, corrected, age):
    show(f"{corrected:.0%} corrected", *["1-ROCA%", "ham marked%", "caught%"] * 2)
    results = []
    for name, path in corpora.items():
        with tempfile.TemporaryDirectory() as folder:
            histories = None, History(Path(folder, "history.db"))
            results.append([replay(read(path), corrected, age, history) for history in histories])
        show(name, *(cell for it in results[-1] for cell in (it.one_minus_roca(), *rates(it))))
    pooled = [
        (geometric_mean(it.one_minus_roca() for it in column), *rates(Outcomes.joined(column)))
        for column in zip(*results, strict=True)
    ]
    show("pooled; geometric mean", *pooled[0], *pooled[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path, help="the folder of the unpacked public corpora")
    parser.add_argument("--corrected", type=float, nargs="+", default=[1, 0.5, 0])
    parser.add_argument("--newer", action="store_true", help="newer mail and other languages")
    parser.add_argument("--days", type=float, default=3, help="the age for --autolearn")
    args = parser.parse_args()
    names = NEWER_CORPORA if args.newer else CORPORA
    print("On the left, corrections alone. On the right, with automatic lessons.")
    for corrected in args.corrected:
        compare(
            {name: args.corpora / path for name, path in names.items()}, corrected, args.days * DAY
        )


if __name__ == "__main__":
    main()
