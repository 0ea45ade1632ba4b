"""Measure the filter on labelled messages.

It builds models of its own, in memory: yours is neither read nor changed. Without a mode it
uses 5 folds. On mail in order of arrival, --replay is closest to real use.

Example:
  hamsift evaluate messages.csv
  hamsift evaluate --spam junk.mbox --ham inbox.mbox --report report.html
  hamsift evaluate messages.csv --wrong-labels 3%
  hamsift evaluate train --test test --method floor --json
"""

from __future__ import annotations

import os
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any

from hamsift import bulk, settings
from hamsift.cli import inputs, options, output
from hamsift.errors import InputError, MissingExtraError

if TYPE_CHECKING:
    from hamsift.dask.cluster import Cluster
    from hamsift.evaluation.examples import Example
    from hamsift.evaluation.trials import Map, Trial

    # Each path, with the label that the user gave it.
    Sources = Sequence[tuple[str, str | None]]

# Named here too, because asking for help must not import NumPy.
METHODS = ("weighted", "textbook", "presence", "floor")
FOLDS = 5
MISTAKES_SHOWN = 5
LARGE_MESSAGES = 1000


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="CORPUS", help="a source that carries its own labels")
    for label in ("spam", "ham"):
        add(f"--{label}", nargs="+", action="extend", metavar="PATH", help=f"sources of {label}")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--replay", action="store_true", help="score each message in order, then learn it")
    mode("--split", type=_share, metavar="F", help="learn the first share F, and score the rest")
    mode("--folds", type=_folds, metavar="K", help="score each of K parts, having learned the rest")
    mode("--test", action="append", metavar="FILE", help="learn the corpus, and score this source")
    add("--method", choices=METHODS, default=METHODS[0], help="(default: %(default)s)")
    add(
        "--wrong-labels",
        type=_share,
        metavar="F",
        help="teach this share of the lessons with the wrong label, as a careless teacher would",
    )
    add("--report", metavar="FILE.html", help="also write a page with charts")
    name, placeholder, help = options.MODEL_OPTIONS["--false-positive-rate"]
    add("--false-positive-rate", dest=name, metavar=placeholder, help=help)
    add("--model", help=SUPPRESS)
    options.add_columns(parser)
    options.add_jobs(parser)
    options.add_json(parser)


def _share(text: str) -> float:
    if not 0 < (share := settings.share(text)) < 1:
        raise ArgumentTypeError(f"{text!r} is not a share between 0 and 1, like 0.5 or 50%")
    return share


def _folds(text: str) -> int:
    if not text.isdecimal() or int(text) < 2:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 1")
    return int(text)


def run(args: Namespace) -> int:
    given = [(path, label) for label in ("spam", "ham") for path in getattr(args, label) or []]
    corpus_sources: Sources = [*((path, None) for path in args.paths), *given]
    test_sources: Sources = [(path, None) for path in args.test or []]
    _check(args, corpus_sources, test_sources)
    with options.open_cluster(args) as cluster:
        return _evaluate(args, cluster, corpus_sources, test_sources)


def _evaluate(
    args: Namespace, cluster: Cluster | None, corpus_sources: Sources, test_sources: Sources
) -> int:
    from hamsift.evaluation import trials
    from hamsift.evaluation.methods import Method

    wrong = args.wrong_labels or 0
    rate = settings.false_positive_rate(args.false_positive_rate)
    method = Method(args.method, rate, (wrong, wrong))
    corpus, faults = _read(args, cluster, corpus_sources)
    test, test_faults = _read(args, cluster, test_sources)
    plan, procedure = _plan(args, corpus, test)
    if wrong:
        procedure += f", with {100 * wrong:g}% of the labels taught wrongly"
    map = cluster.map if cluster else _map(args.jobs, len(corpus))
    with output.Progress("Scoring", sum(len(trial.test) for trial in plan)) as bar:
        evaluation = trials.run(method, plan, map, bar.advance)
    summary = evaluation.summary() | {"bad": faults + test_faults}
    # The report goes first, so that a reader who stops early, like `head`, does not cancel it.
    if args.report is not None:
        from hamsift.evaluation import report

        names = ", ".join(path for path, _ in corpus_sources)
        _write_privately(args.report, report.page(evaluation, names, procedure, map))
    _show(args, summary, procedure)
    return output.PARTLY_DONE if summary["bad"] else 0


def _check(args: Namespace, corpus: Sources, test: Sources) -> None:
    """Find what would fail, before the long work."""
    if not corpus:
        args.parser.error("give a labelled corpus, or --spam PATH and --ham PATH")
    if args.model is not None:
        output.warn("--model is not used: evaluate builds models of its own")
    inputs.check(args, [path for path, _ in (*corpus, *test)])
    if (report := args.report) is None:
        return
    if not find_spec("matplotlib"):
        raise MissingExtraError("report")
    if os.path.exists(report) and not report.lower().endswith((".html", ".htm")):
        raise InputError(f"{report} exists, and only an .html file is replaced by a report")
    if not report or not os.access(os.path.dirname(report) or ".", os.W_OK):
        raise InputError(f"cannot write the report {report!r}: its folder is missing or read-only")


def _read(args: Namespace, cluster: Cluster | None, sources: Sources) -> tuple[list[Example], int]:
    """The examples, and the number of bad records."""
    from hamsift.evaluation.examples import of_partition

    paths = [path for path, _ in sources]
    choices: dict[str, Any] = {"labels": True, "elsewhere": inputs.named_apart(paths)}
    found = (
        bulk.Labelled(partition, label) if label else partition
        for path, label in sources
        for partition in inputs.opened(args, path, need_labels=not label, **choices)
    )
    with inputs.Work("Reading", paths, args.jobs, cluster) as work:
        made = chain.from_iterable(work.results(partial(of_partition, args.method), found))
        examples = [example for example in made if example]
    if left_out := work.done - len(examples):
        output.warn(f"left out {left_out:,} that are trash, drafts, sent or under the other label")
    return examples, work.faults


def _plan(args: Namespace, corpus: list[Example], test: list[Example]) -> tuple[list[Trial], str]:
    """The trials, and what they do in words."""
    from hamsift.evaluation import trials

    if args.replay:
        if len(list(groupby(example.spam for example in corpus))) == 2:
            output.warn("the corpus is sorted by label, so a replay means little: try --folds")
        return trials.replay(corpus), "in a replay"
    if args.test or args.split:
        plan = trials.held_out(corpus, test) if args.test else trials.split(corpus, args.split)
        return plan, f"after learning {len(plan[0].train):,}"
    return trials.folds(corpus, args.folds or FOLDS), f"in {args.folds or FOLDS} folds"


def _map(jobs: int | None, messages: int) -> Map:
    from hamsift.bulk.processes import forked_map

    count = jobs or (bulk.usable_cores() if messages >= LARGE_MESSAGES else 1)
    if count == 1:
        return map
    return lambda function, tasks: forked_map(function, iter(tasks), count)


def _show(args: Namespace, summary: dict[str, Any], procedure: str) -> None:
    from hamsift.evaluation import wording

    if args.json:
        output.print_json(summary)
        return
    print(wording.headline(summary, procedure))
    _print_table(wording.figures(summary), numbers={1}, headed=False)
    _print_table(wording.confusion(summary), numbers={1, 2, 3})
    if summary["worst_mistakes"]:
        _print_table(wording.mistakes(summary, MISTAKES_SHOWN), numbers={2})


def _print_table(table: list[list[str]], numbers: set[int], *, headed: bool = True) -> None:
    rows = [[output.safe(cell) for cell in row] for row in table]
    print()
    if output.on_terminal():
        from hamsift.cli import views

        views.print_table(rows, numbers, headed=headed)
    else:
        print(*map("\t".join, rows), sep="\n")


def _write_privately(path: str, page: str) -> None:
    """The page quotes mail, so it is for its owner alone, even where it replaces a public one."""
    with open(path, "w", encoding="utf-8", opener=partial(os.open, mode=0o600)) as file:
        os.fchmod(file.fileno(), 0o600)
        file.write(page)
