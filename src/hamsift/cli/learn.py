"""Teach the model which messages are spam and which are ham (good mail).

A message that is taught twice counts once, and one that is taught again with the other label
moves. Labelled sources (a table, an index, a Google Takeout mbox) need neither --spam nor --ham.
After one of those, what the source itself labels otherwise is left out.

Example:
  hamsift learn --spam ~/Maildir/.Junk --ham ~/Maildir
  hamsift learn messages.csv takeout.mbox
  hamsift learn --spam --text "Claim your prize now"
"""

from __future__ import annotations

import os
from itertools import chain, islice

from hamsift import bulk, sources
from hamsift.cli import FAILED, inputs, options, output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Iterable, Iterator

    from hamsift.sources import Partition
    from hamsift.store.state import Lesson

LABELS = ("spam", "ham")


def add_arguments(parser: ArgumentParser) -> None:
    for label in LABELS:
        parser.add_argument(
            f"--{label}",
            nargs="*",
            action="extend",
            metavar="PATH",
            help=f"messages, mailboxes, folders or tables of {label}, or - for standard input",
        )
    inputs.add_arguments(parser, "LABELLED", "a source that carries its own labels")
    parser.add_argument(
        "--ignore-labels",
        action="store_true",
        help="teach all that follows --spam or --ham as that, whatever it calls itself",
    )
    options.add_model(parser, judges=False)
    options.add_jobs(parser)
    options.add_json(parser)


def run(args: Namespace) -> int:
    wanted = _wanted(args)
    paths = [path for path, _ in wanted]
    inputs.check(args, paths)
    # Every source is tried before the first lesson, so that a wrong one changes nothing.
    found = [_tried(args, path, label, keep=not n) for n, (path, label) in enumerate(wanted)]
    if args.text is not None:
        found = [[bulk.Labelled(inputs.text_partition(args.text), _bare_label(args))]]
    with (
        options.open_filter(args) as filter,
        options.open_cluster(args) as cluster,
        inputs.Work("Learning", paths, args.jobs, cluster) as work,
    ):
        made = work.results(bulk.lessons, chain.from_iterable(found))
        counts = filter.learn_lessons(_taught(made), cluster.workspace() if cluster else None)
    left_out = work.done - sum(counts.values())
    output.print_counts(counts | {"left_out": left_out, "bad": work.faults}, as_json=args.json)
    if left_out and any(label for _, label in wanted):
        output.warn(
            "left out what its source calls trash, drafts, sent or the other label "
            "(--ignore-labels teaches it all)"
        )
    return FAILED if left_out and left_out == work.done else work.status()


def _wanted(args: Namespace) -> list[tuple[str, str | None]]:
    """Each path, with the label that the user gave it."""
    wanted: list[tuple[str, str | None]] = [
        (path, label) for label in LABELS for path in getattr(args, label) or []
    ]
    wanted += [(path, None) for path in args.paths]
    bare = [label for label in LABELS if getattr(args, label) == []]
    if args.text is not None:
        if wanted or len(bare) != 1:
            args.parser.error("--text takes a bare --spam or --ham, and no paths")
        if not args.text.strip():
            args.parser.error("the text is empty")
        return []
    if len(bare) == 1 and not wanted and not os.isatty(0):
        return [("-", bare[0])]
    if bare:
        args.parser.error(f"--{bare[0]} needs a path after it, or --text")
    if not wanted:
        args.parser.error("give --spam PATH, --ham PATH or a labelled source")
    if both := set(args.spam or []) & set(args.ham or []):
        args.parser.error(f"{min(both)} follows both --spam and --ham")
    return wanted


def _bare_label(args: Namespace) -> str:
    return "ham" if args.spam is None else "spam"


def _tried(args: Namespace, path: str, label: str | None, *, keep: bool) -> Iterable[Partition]:
    """Raise if the source is unusable. What can be read again is not held open meanwhile."""

    def partitions() -> Iterator[Partition]:
        labels = not (label and args.ignore_labels)
        for partition in inputs.opened(args, path, labels=labels, need_labels=not label):
            yield bulk.Labelled(partition, label) if label else partition

    trial = partitions()
    first = list(islice(trial, 1))
    held = keep or not sources.is_repeatable(path)
    return inputs.guarded(chain(first, trial) if held else partitions())


def _taught(made: Iterable[list[Lesson | None]]) -> Iterator[Lesson]:
    return (lesson for lessons in made for lesson in lessons if lesson is not None)
