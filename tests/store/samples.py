"""Made-up lessons, and ways to look into a model."""

import random
import time

from hamsift import Filter
from hamsift.store import ledger, tables
from hamsift.store.database import Transaction
from hamsift.store.locations import connect


def text(number):
    """Odd ones are spam. The classes share most words, so that weights differ."""
    draw = random.Random(number)
    words = [f"w{int(draw.paretovariate(0.6))}" for _ in range(20)]
    own = [f"{label(number)}{draw.randrange(40)}" for _ in range(draw.randrange(1, 5))]
    return " ".join([*words, *own, f"n{number}"])


def label(number):
    return "spam" if number % 2 else "ham"


def pairs(*bounds):
    return [(text(number), label(number)) for number in range(*bounds)]


def scores(model):
    return [model.classify(text(number)).score for number in range(-20, 0)]


def taught(location, *bounds):
    with Filter(location) as model:
        model.learn_many(pairs(*bounds))
    return location


def stored(location):
    """The state and the lessons."""
    database = connect(location, 5)
    try:
        with Transaction(database, write=False):
            return tables.read_state(database), list(ledger.lessons(database))
    finally:
        database.close()


def tamper(location, sql, *parameters):
    database = connect(location, 5)
    with Transaction(database, write=True):
        database.execute(sql, parameters)
    database.close()


def eventually(check, seconds=20):
    deadline = time.monotonic() + seconds
    while not check():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
