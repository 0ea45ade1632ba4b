"""Options that several commands share."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from contextlib import AbstractContextManager
    from typing import Any

    from hamsift.dask.cluster import Cluster
    from hamsift.filter import Filter

# For each option of the model: its name in the arguments, its placeholder and its help.
MODEL_OPTIONS = {
    "--model": (
        "model",
        "MODEL",
        "a file or a PostgreSQL URL (default: HAMSIFT_MODEL, else your default model)",
    ),
    "--false-positive-rate": (
        "false_positive_rate",
        "RATE",
        "the share of good mail that may be marked spam (default: 0.2%%)",
    ),
}

DAY = 24 * 3600
AGE_UNITS = {
    ("s", "sec", "second"): 1,
    ("min", "minute"): 60,
    ("h", "hour"): 3600,
    ("d", "day"): DAY,
    ("w", "week"): 7 * DAY,
    ("mo", "month"): 30 * DAY,
    ("y", "year"): 365 * DAY,
}


def add_model(parser: ArgumentParser, *, judges: bool = True) -> None:
    """Add --model and, for a command that gives verdicts, --false-positive-rate."""
    for option, (name, placeholder, help) in MODEL_OPTIONS.items():
        if judges or name == "model":
            parser.add_argument(option, dest=name, metavar=placeholder, help=help)
        else:
            parser.set_defaults(**{name: None})


def add_user(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--user", metavar="NAME", help="whose mail it is, so that their sender rules apply"
    )


def open_filter(args: Namespace, **keywords: Any) -> Filter:
    from hamsift.filter import Filter

    return Filter(args.model, false_positive_rate=args.false_positive_rate, **keywords)


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="write JSON Lines")


def add_teaching(parser: ArgumentParser) -> None:
    """Add --by and --since, which choose among the lessons."""
    parser.add_argument("--by", metavar="NAME", help="only what this person taught")
    parser.add_argument(
        "--since", type=age, metavar="AGE", help="only what was taught in the last 2h, 7d, 6mo..."
    )


def age(text: str) -> float:
    """Seconds. A bare number, or `m` for minutes or months, is too easily taken the wrong way."""
    from argparse import ArgumentTypeError

    unit = text.strip().lstrip("0123456789.")
    number, unit = text.strip().removesuffix(unit), unit.strip().lower()
    for names, seconds in AGE_UNITS.items():
        known = unit in names or unit.removesuffix("s") in names[1:]
        if known and number.replace(".", "", 1).isdecimal():
            return float(number) * seconds
    raise ArgumentTypeError(f"{text!r} is not a number with a unit: s, min, h, d, w, mo or y")


def add_columns(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("options for tables").add_argument
    for kind in ("text", "label"):
        add(
            f"--{kind}-column",
            metavar="COLUMN",
            help=f"the column that holds the {kind}s, by its name or its number from 1",
        )
    add("--id-column", metavar="COLUMN", help="the column of your own id for each row")
    add(
        "--fields",
        type=_names,
        action="extend",
        default=[],
        metavar="NAME,NAME...",
        help="more columns to read, such as author,url",
    )
    add(
        "--labels",
        type=_label_names,
        action="extend",
        default=[],
        metavar="VALUE=spam,VALUE=ham...",
        help="what a table's own labels mean",
    )


def columns(args: Namespace) -> dict[str, Any]:
    """What the options of `add_columns` say, as keywords for `sources.partitions`."""
    keywords = {name: getattr(args, name) for name in ("text_column", "label_column", "id_column")}
    return keywords | {"fields": args.fields, "label_names": dict(args.labels)}


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _label_names(text: str) -> list[tuple[str, str]]:
    from argparse import ArgumentTypeError

    pairs = []
    for item in _names(text):
        value, _, label = item.rpartition("=")
        label = label.strip().lower()
        if not value or label not in ("spam", "ham"):
            raise ArgumentTypeError(f"{item!r} is neither VALUE=spam nor VALUE=ham")
        pairs.append((value, label))
    return pairs


def add_jobs(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add(
        "--jobs",
        type=count,
        metavar="N",
        help="how many processes work at once (default: all cores, on large inputs)",
    )
    add("--scheduler", metavar="ADDRESS", help="do the work on this Dask cluster")


def open_cluster(args: Namespace) -> AbstractContextManager[Cluster | None]:
    """The cluster that --scheduler names. Without one, Dask is not imported."""
    from contextlib import nullcontext

    if args.scheduler is None:
        return nullcontext()
    from hamsift.dask.cluster import connect

    return connect(args.scheduler)


def count(text: str) -> int:
    from argparse import ArgumentTypeError

    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
