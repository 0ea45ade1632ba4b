"""Say whether each message is spam, ham or unsure.

In a pipe, each line has the verdict, the probability of spam and the source, separated by tabs.

Example:
  hamsift classify inbox.mbox
  hamsift classify --text "Lunch at noon?"
  hamsift classify --json ~/Maildir | jq -r 'select(.verdict == "spam").source'
"""

from __future__ import annotations

import sys
from functools import partial
from itertools import chain, islice
from json.encoder import encode_basestring_ascii

from hamsift import bulk
from hamsift.cli import inputs, options, output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from hamsift.sources import Partition, Record
    from hamsift.verdict import Verdict


def add_arguments(parser: ArgumentParser) -> None:
    inputs.add_arguments(parser)
    options.add_model(parser)
    options.add_jobs(parser)
    options.add_json(parser)


def run(args: Namespace) -> int:
    partitions = inputs.given(args)
    first = list(islice(partitions, 2))
    bar = not output.on_terminal()
    with (
        options.open_filter(args) as filter,
        options.open_cluster(args) as cluster,
        inputs.Work("Classifying", args.paths, args.jobs, cluster, bar=bar) as work,
    ):
        # For one message, the filter reads only a small part of its model.
        alone = not cluster and _is_one_message(first)
        judging = partial(bulk.classify, filter if alone else filter.scorer())
        partitions = chain(first, partitions)
        if output.on_terminal() and not args.json:
            from hamsift.cli import views

            views.print_verdicts(work.results(partial(judging, views.verdict_row), partitions))
        else:
            present = _json_line if args.json else output.verdict_line
            for lines in work.results(partial(judging, present), partitions):
                sys.stdout.write("".join(lines))
    return work.status()


def _is_one_message(partitions: list[Partition]) -> bool:
    return len(partitions) == 1 and len(list(islice(partitions[0], 2))) == 1


def _json_line(record: Record, verdict: Verdict) -> str:
    """Written out, because `json.dumps` would take a tenth of the run."""
    return (
        f'{{"source": {encode_basestring_ascii(record.source)}, "verdict": "{verdict.label}", '
        f'"probability": {verdict.probability!r}, "score": {verdict.score!r}}}\n'
    )
