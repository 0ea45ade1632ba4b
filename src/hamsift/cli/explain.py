"""Show the evidence behind a verdict.

A terminal shows the strongest reasons on each side. A pipe gets a line for every token (a word or
other piece of evidence), with its contribution, its kind and its text separated by tabs. With the
bias, which is the score that every message starts from, the contributions add up to the score.

Example:
  hamsift explain message.eml
  hamsift explain inbox.mbox:17
  hamsift explain --text "You have WON a prize!"
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from hamsift import reasons
from hamsift.cli import inputs, options, output
from hamsift.sources import Record
from hamsift.verdict import Explanation


def add_arguments(parser: ArgumentParser) -> None:
    inputs.add_arguments(parser)
    options.add_model(parser)
    options.add_user(parser)
    options.add_json(parser)


def run(args: Namespace) -> int:
    partitions = inputs.given(args)
    work = inputs.Work("Explaining", args.paths, jobs=1, bar=False)
    with options.open_filter(args) as filter:
        work.visit(lambda it: _show(args, it, filter.explain(it.content, args.user)), partitions)
    return work.status()


def _show(args: Namespace, record: Record, explanation: Explanation) -> None:
    if args.json:
        found = {"source": record.source, **explanation.as_dict()}
        output.print_json(found | {"reasons": reasons.as_dicts(explanation)})
    elif output.on_terminal():
        from hamsift.cli import views

        views.print_explanation(record, explanation)
    else:
        print(output.verdict_line(record, explanation), end="")
        print(f"{explanation.bias:+.4f}\tbias\t")
        for item in explanation.evidence:
            print(f"{item.contribution:+.4f}\t{item.field}\t{output.safe(item.token)}")
