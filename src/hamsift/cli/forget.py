"""Take lessons out of the model, as if they had never been taught.

Example:
  hamsift forget mistake.eml
  hamsift forget --id 0f3a5c1e9b7d42608a1c3e5f7b9d0a24
  hamsift forget --older-than 2y
"""

from __future__ import annotations

from argparse import ArgumentTypeError
from functools import partial
from itertools import chain

from hamsift import bulk
from hamsift.cli import inputs, options, output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from hamsift.scorer import Content
    from hamsift.sources import Record

DAY = 24 * 3600
UNITS = {
    ("s", "sec", "second"): 1,
    ("min", "minute"): 60,
    ("h", "hour"): 3600,
    ("d", "day"): DAY,
    ("w", "week"): 7 * DAY,
    ("mo", "month"): 30 * DAY,
    ("y", "year"): 365 * DAY,
}


def add_arguments(parser: ArgumentParser) -> None:
    inputs.add_arguments(parser)
    parser.add_argument("--id", help="a lesson's id, as 'hamsift inspect' shows it")
    parser.add_argument(
        "--older-than",
        type=age,
        metavar="AGE",
        help="all that was taught longer ago than this, such as 90d, 6mo or 2y",
    )
    options.add_model(parser, judges=False)
    options.add_json(parser)


def age(text: str) -> float:
    """Seconds. A bare number, or `m` for minutes or months, is too easily taken the wrong way."""
    unit = text.strip().lstrip("0123456789.")
    number, unit = text.strip().removesuffix(unit), unit.strip().lower()
    for names, seconds in UNITS.items():
        known = unit in names or unit.removesuffix("s") in names[1:]
        if known and number.replace(".", "", 1).isdecimal():
            return float(number) * seconds
    raise ArgumentTypeError(f"{text!r} is not a number with a unit: s, min, h, d, w, mo or y")


def run(args: Namespace) -> int:
    ways = [args.paths or None, args.text, args.id, args.older_than]
    if ways.count(None) != len(ways) - 1:
        args.parser.error("give one of: paths, --text, --id or --older-than")
    status = 0
    with options.open_filter(args) as filter:
        if args.id is not None:
            forgotten = int(filter.forget_id(args.id.strip()))
        elif args.older_than is not None:
            forgotten = filter.forget_older_than(args.older_than)
        else:
            partitions = inputs.given(args)
            with inputs.Work("Forgetting", args.paths, jobs=1) as work:
                found = work.results(partial(bulk.each, _content), partitions)
                forgotten = filter.forget_many(chain.from_iterable(found))
            status = work.status()
    output.print_counts({"forgotten": forgotten}, as_json=args.json)
    return status


def _content(record: Record) -> Content:
    return record.content
