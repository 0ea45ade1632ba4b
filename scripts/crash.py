"""Check that a model keeps every acknowledged lesson, whatever happens to its teacher.

    python scripts/crash.py kill [--rounds 200] [--model MODEL]
    python scripts/crash.py fill [--rounds 200] [--model FILE]

Each round starts a teacher, which learns, relabels, forgets and refits, and reports each change
once it is acknowledged. `kill` sends it SIGKILL at a random moment, and `fill` lets its files grow
only to a random size. Then the model must open, pass its check and hold all that was reported.
MODEL must not exist yet.
"""

import argparse
import itertools
import multiprocessing
import os
import random
import resource
import signal
import sys
import tempfile
import time

from hamsift import Filter, ModelError
from hamsift.engine.lessons import lesson_id
from hamsift.store.locations import connect

LONGEST_SECONDS = 0.4
MOST_LESSONS = 5000  # beyond this a round starts afresh, so that creation and refits are hit too


def text(number):
    draw = random.Random(number)
    return " ".join([str(number), *(f"w{draw.randrange(3000)}" for _ in range(40))])


def teach(location, first, reports, file_bytes):
    """Report each change twice: as begun, and as acknowledged."""
    if file_bytes:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))
    draw, fresh, latest = random.Random(first), itertools.count(first), []
    taught = False
    with Filter(location) as model:
        while True:
            action = draw.choice(["one", "one", "one", "many", "relabel", "forget", "refit"])
            if action in ("one", "many") or not latest:
                latest = list(itertools.islice(fresh, 60 if action == "many" else 1))
            label = None if action == "forget" and taught else draw.choice(["spam", "ham"])
            texts = [text(number) for number in latest]
            reports.send({lesson_id(it): label for it in texts})
            try:
                if label:
                    model.learn_many((it, label) for it in texts)
                else:
                    model.forget_many(texts)
                reports.send("acknowledged")
                taught = True
                if action == "refit":
                    model.refit()
            except ModelError:
                if file_bytes:
                    return
                raise


def is_made(location):
    database = connect(location, 10)
    try:
        return database.exists()
    finally:
        database.close()


def held(location):
    """Each lesson's label by its id, once the model has passed its check."""
    if not is_made(location):
        return {}
    with Filter(location) as model:
        model.check()
        return {lesson["id"]: lesson["label"] for lesson in model.list_lessons()}


def changed(labels, change):
    return {id: label for id, label in (labels | change).items() if label}


def one_round(location, way, number, labels):
    """Returns what the model holds afterwards, and how many changes were acknowledged."""
    draw = random.Random(number)
    size = os.path.getsize(location) if os.path.exists(location) else 0
    file_bytes = draw.randrange(1, size + 1_000_000) if way == "fill" else 0
    forking = multiprocessing.get_context("fork")
    reports, sender = forking.Pipe(duplex=False)
    teacher = forking.Process(target=teach, args=(location, number << 24, sender, file_bytes))
    teacher.start()
    sender.close()
    if way == "kill":
        signal.signal(signal.SIGALRM, lambda *_: teacher.kill())
        signal.setitimer(signal.ITIMER_REAL, 0.001 + draw.random() * LONGEST_SECONDS)
    begun, acknowledged, count = {}, {}, 0
    try:
        while True:
            if (report := reports.recv()) == "acknowledged":
                acknowledged |= begun
                count += 1
            else:
                begun = report
    except (EOFError, OSError):
        teacher.join()
    if teacher.exitcode != (-signal.SIGKILL if way == "kill" else 0):
        sys.exit(f"round {number}: the teacher failed by itself")
    expected, found = changed(labels, acknowledged), held(location)
    if found not in (expected, changed(expected, begun)):
        sys.exit(f"round {number}: the model differs from what was acknowledged")
    return found, count


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("way", choices=["kill", "fill"])
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--model")
    args = parser.parse_args()
    if args.model and is_made(args.model):
        parser.error("that model exists already")
    started, labels, total = time.monotonic(), {}, 0
    with tempfile.TemporaryDirectory() as folder:
        location = args.model or os.path.join(folder, "model.db")
        for number in range(args.rounds):
            if len(labels) > MOST_LESSONS and os.path.isfile(location):
                os.remove(location)
                labels = {}
            labels, count = one_round(location, args.way, number, labels)
            total += count
    seconds = time.monotonic() - started
    print(f"{args.rounds} rounds in {seconds:.0f} s: {total:,} acknowledged changes, none lost")


if __name__ == "__main__":
    main()
