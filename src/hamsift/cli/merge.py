"""Add the lessons of other models to this one.

Where two models give a message different labels, the later lesson wins.

Example:
  hamsift merge laptop.db desktop.db --model all.db
"""

from argparse import ArgumentParser, Namespace
from collections import Counter

from hamsift.cli import options, output
from hamsift.filter import Filter


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="MODEL", help="a file or a PostgreSQL URL")
    options.add_model(parser, judges=False)
    options.add_json(parser)


def run(args: Namespace) -> int:
    # All are checked before the first is merged, so that a wrong one changes nothing.
    for model in args.paths:
        with Filter(model) as other:
            other.check()
    counts: Counter[str] = Counter()
    with options.open_filter(args) as filter:
        for model in args.paths:
            counts.update(filter.merge(model))
    output.print_counts(counts, as_json=args.json)
    return 0
