"""Say whether each message is spam, ham (good mail) or unsure.

In a pipe, each line has the verdict, the probability of spam and the source, separated by tabs.

Example:
  hamsift classify inbox.mbox
  hamsift classify --text "Lunch at noon?"
  hamsift classify messages.csv --output verdicts.xlsx
  hamsift classify --json ~/Maildir | jq -r 'select(.verdict == "spam").source'
"""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice

from hamsift import bulk
from hamsift.cli import inputs, options, output
from hamsift.sources import Partition, Record
from hamsift.verdict import Verdict

Judge = Callable[..., Verdict]


def add_arguments(parser: ArgumentParser) -> None:
    inputs.add_arguments(parser)
    parser.add_argument(
        "--output",
        metavar="FILE",
        help="save a table's rows with their verdicts, as .csv, .tsv, .xlsx, .parquet or .jsonl",
    )
    options.add_model(parser)
    options.add_user(parser)
    options.add_jobs(parser)
    options.add_json(parser)


def run(args: Namespace) -> int:
    partitions = inputs.given(args)
    first = list(islice(partitions, 2))
    bar = args.output is not None or not output.on_terminal()
    with (
        options.open_filter(args) as filter,
        options.open_cluster(args) as cluster,
        inputs.Work("Classifying", args.paths, args.jobs, cluster, bar=bar) as work,
    ):
        if not cluster and _is_one_message(first):
            judge: Judge = partial(filter.classify, user=args.user)  # reads little of the model
        else:
            judge = filter.scorer(args.user).classify
        report = _print if args.output is None else _save
        report(args, work, judge, chain(first, partitions))
    return work.status()


def _is_one_message(partitions: list[Partition]) -> bool:
    return len(partitions) == 1 and len(list(islice(partitions[0], 2))) == 1


def _print(
    args: Namespace, work: inputs.Work, judge: Judge, partitions: Iterator[Partition]
) -> None:
    judging = partial(bulk.classify, judge)
    if output.on_terminal() and not args.json:
        from hamsift.cli import views

        views.print_verdicts(work.results(partial(judging, views.verdict_row), partitions))
    else:
        present = _json_lines() if args.json else output.verdict_line
        for lines in work.results(partial(judging, present), partitions):
            sys.stdout.write("".join(lines))


def _save(
    args: Namespace, work: inputs.Work, judge: Judge, partitions: Iterator[Partition]
) -> None:
    from hamsift.cli import results

    paths = args.paths or (["-"] if args.text is None else [])
    with results.Results(args.output, paths) as saved:
        for rows in work.results(partial(results.judge, judge), saved.noting(partitions)):
            saved.add(rows)
        if work.done or not work.faults:
            saved.save()
    output.print_counts({it: saved.verdicts[it] for it in output.COLOURS}, as_json=args.json)


def _json_lines() -> Callable[[Record, Verdict], str]:
    """Written out, because `json.dumps` makes a run on short texts a seventh slower."""
    from json.encoder import encode_basestring_ascii as quoted

    def line(record: Record, verdict: Verdict) -> str:
        rule = "null" if verdict.rule is None else quoted(verdict.rule)
        return (
            f'{{"source": {quoted(record.source)}, "verdict": "{verdict.label}", "probability": '
            f'{verdict.probability!r}, "score": {verdict.score!r}, "rule": {rule}}}\n'
        )

    return line
