"""Teach the model which messages are spam and which are ham (good mail).

A message that is taught twice counts once, with its latest label. A source that has its own
labels, such as a table or a Google Takeout, needs neither --spam nor --ham. If you do give one,
messages that the source labels the other way are left out. Trash, drafts and sent mail are left
out too, but the recipients of sent mail become trusted senders.

Example:
  hamsift learn --spam ~/Maildir/.Junk --ham ~/Maildir
  hamsift learn --maildirs /var/vmail
  hamsift learn messages.csv takeout.mbox
  hamsift learn --spam --text "Claim your prize now"
"""

from __future__ import annotations

import os
from functools import partial
from itertools import chain, islice

from hamsift import bulk, sources
from hamsift.bulk.reports import Attached
from hamsift.cli import inputs, options, output
from hamsift.cli.doubts import Doubts
from hamsift.cli.left_out import LeftOut, trimmed
from hamsift.sources import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Collection, Iterable, Iterator

    from hamsift.sources import Partition
    from hamsift.sources.places import Place
    from hamsift.store.lesson import Lesson

LABELS = ("spam", "ham")


def add_arguments(parser: ArgumentParser) -> None:
    for label in LABELS:
        parser.add_argument(
            f"--{label}",
            nargs="*",
            action="extend",
            metavar="PATH",
            help=f"files, folders or archives of {label}, or - for standard input",
        )
    parser.add_argument(
        "--maildirs",
        nargs="+",
        action="extend",
        default=[],
        metavar="PATH",
        help="Maildirs, or a folder of them: Junk is spam, and what was read or filed is ham",
    )
    inputs.add_arguments(parser, "LABELLED", "a source that carries its own labels")
    parser.add_argument(
        "--ignore-labels",
        action="store_true",
        help="let --spam and --ham overrule a source's own labels and folder names",
    )
    parser.add_argument(
        "--attached",
        action="store_true",
        help="teach the mails that are attached to each message, as when users forward spam",
    )
    parser.add_argument(
        "--by",
        metavar="NAME",
        help="who is teaching, for 'hamsift forget --by' (default: each Maildir's user)",
    )
    options.add_model(parser, judges=False)
    options.add_jobs(parser)
    options.add_json(parser)


def run(args: Namespace) -> int:
    wanted = _wanted(args)
    paths = [path for path, _ in wanted]
    inputs.check(args, paths)
    named = inputs.named_apart(paths)
    # Every source is tried before the first lesson, so that a wrong one changes nothing.
    found = [_tried(args, *source, named, keep=not n) for n, source in enumerate(wanted)]
    if args.text is not None:
        found = [[bulk.Labelled(inputs.text_partition(args.text), _bare_label(args))]]
    with (
        options.open_filter(args) as filter,
        options.open_cluster(args) as cluster,
        inputs.Work("Learning", paths, args.jobs, cluster) as work,
    ):
        left_out, doubts = LeftOut(filter, args.by, paths), Doubts()
        prepare = partial(bulk.each, partial(_lesson, args.by, filter.had_old_lessons()))
        made = work.results(prepare, chain.from_iterable(found))
        lessons = doubts.passing(_lessons_among(made, left_out))
        workspace = cluster.workspace() if cluster else None
        counts = filter.learn_lessons(lessons, workspace, by=args.by)
        left_out.store()
        doubt = doubts.report(filter) if counts["learned"] or counts["relabelled"] else None
    untaught = left_out.roles.total()
    output.print_counts(counts | {"left_out": untaught, "bad": work.faults}, as_json=args.json)
    is_told = (args.spam is not None or args.ham is not None) and not args.maildirs
    for line in left_out.report("; --ignore-labels teaches it all" if is_told else ""):
        output.warn(line)
    if doubt:
        output.warn(doubt)
    is_in_vain = untaught and untaught == work.done and not left_out.trusted
    return output.FAILED if is_in_vain else work.status()


def _wanted(args: Namespace) -> list[tuple[str, str | None]]:
    """Each path, with the label that the user gave it."""
    wanted: list[tuple[str, str | None]] = [
        (path, label) for label in LABELS for path in getattr(args, label) or []
    ]
    wanted += [(path, None) for path in args.maildirs + args.paths]
    bare = [label for label in LABELS if getattr(args, label) == []]
    if args.text is not None:
        if wanted or len(bare) != 1:
            args.parser.error("--text takes a bare --spam or --ham, and no paths")
        if args.attached:
            args.parser.error("--attached takes mail, and --text has no attachments")
        if not args.text.strip():
            args.parser.error("the text is empty")
        return []
    if len(bare) == 1 and not wanted and not os.isatty(0):
        return [("-", bare[0])]
    if bare:
        args.parser.error(f"--{bare[0]} needs a path after it, or --text")
    if not wanted:
        args.parser.error("give --spam PATH, --ham PATH, --maildirs PATH or a labelled source")
    for path in args.maildirs:
        if path == "-" or os.path.isfile(path):
            args.parser.error(f"--maildirs takes folders, and {path} is not one")
    if both := set(args.spam or []) & set(args.ham or []):
        args.parser.error(f"{min(both)} follows both --spam and --ham")
    return wanted


def _bare_label(args: Namespace) -> str:
    return "ham" if args.spam is None else "spam"


def _tried(
    args: Namespace, path: str, label: str | None, named: Collection[str], *, keep: bool
) -> Iterable[Partition]:
    """Raise if the source is unusable. What can be read again is not held open meanwhile."""

    sent = None if label else _as_sent_mail(path)
    # Reading a Maildir's Sent folder as a user's tells whose it is.
    maildirs = not label and (path in args.maildirs or bool(sent and os.path.isdir(f"{path}/cur")))

    def partitions() -> Iterator[Partition]:
        for partition in inputs.opened(
            args,
            path,
            labels=not (label and args.ignore_labels),
            need_labels=not (label or sent),
            maildirs=maildirs,
            elsewhere=named,
        ):
            if args.attached:
                partition = Attached(partition)
            if label:
                yield bulk.Labelled(partition, label)
            else:
                yield sent.filed(partition) if sent and not maildirs else partition

    trial = partitions()
    first = list(islice(trial, 1))
    held = keep or not first or not sources.is_repeatable(path)
    return inputs.guarded(chain(first, trial) if held else partitions())


def _as_sent_mail(path: str) -> Place | None:
    """A folder or an mbox that is called Sent needs no label, because it holds no lessons."""
    from hamsift.sources.folder_names import Role
    from hamsift.sources.places import Place

    place = Place(labels=True).inside(os.path.basename(os.path.abspath(path)))
    return place if place.role == Role.SENT else None


def _lesson(by: str | None, former: bool, record: Record) -> Lesson | Record:
    """A record's lesson. One that is left out comes back as a record."""
    lesson = bulk.lesson(record, former)
    if lesson is None:
        return trimmed(record)
    if record.user and not by:
        lesson.teacher = record.user
    return lesson


def _lessons_among(made: Iterable[list[Lesson | Record]], left_out: LeftOut) -> Iterator[Lesson]:
    for item in chain.from_iterable(made):
        if isinstance(item, Record):
            left_out.add(item)
        else:
            yield item
