"""List the model's strongest spam words and ham words among some messages.

A model keeps no text, so it can name only the words of messages that you show it. In a pipe, each
line has the side, the evidence, the number of messages, the field and the word, separated by tabs.

Example:
  hamsift words inbox.mbox junk.mbox
  hamsift words --top 50 messages.csv
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial

from hamsift import bulk, words
from hamsift.cli import inputs, options, output
from hamsift.filter import TOP_WORDS
from hamsift.scorer import Scorer, readable
from hamsift.sources import BadRecord, Partition
from hamsift.words import Word

HEADINGS = ["Side", "Evidence", "Messages", "In", "Word"]


def add_arguments(parser: ArgumentParser) -> None:
    inputs.add_arguments(parser)
    parser.add_argument(
        "--top",
        type=options.count,
        default=TOP_WORDS,
        metavar="N",
        help="how many words to list on each side (default: %(default)s)",
    )
    options.add_model(parser, judges=False)
    options.add_jobs(parser)
    options.add_json(parser)


def run(args: Namespace) -> int:
    partitions = inputs.given(args)
    with (
        options.open_filter(args) as filter,
        options.open_cluster(args) as cluster,
        inputs.Work("Reading", args.paths, args.jobs, cluster) as work,
    ):
        parts = work.results(partial(_among, filter.scorer(), args.top), partitions)
        found = words.merged((part[0] for part in parts if part), args.top)
    if args.json:
        for word in found:
            output.print_json(word._asdict())
    elif found and output.on_terminal():
        from hamsift.cli import views

        views.print_table([HEADINGS, *map(_cells, found)], numbers={1, 2})
    else:
        for word in found:
            print(*_cells(word), sep="\t")
    if work.done and not found:
        output.warn("the model knows none of these messages' words")
    return work.status()


def _among(
    scorer: Scorer, most: int, partition: Partition
) -> tuple[list[list[Word]], list[BadRecord]]:
    """The partition's words, once for each message, since `Work` counts messages by results."""
    messages, faults = bulk.each(lambda record: readable(record.content), partition)
    return [words.among(scorer, messages, most)] * len(messages), faults


def _cells(word: Word) -> list[str]:
    numbers = f"{word.evidence:+.2f}", str(word.messages)
    return [word.label, *numbers, word.field, output.safe(word.word)]
