"""Take lessons out of the model, as if they had never been taught.

With --by or --since, only what that person taught, or what was taught in that time, is taken
back. A lesson that had another label before gets that label again.

Example:
  hamsift forget mistake.eml
  hamsift forget --by ann --since 2d --dry-run
  hamsift forget --id 0f3a5c1e9b7d42608a1c3e5f7b9d0a24
  hamsift forget --older-than 2y
"""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from hamsift import bulk
from hamsift.cli import inputs, options, output
from hamsift.engine.lessons import lesson_ids
from hamsift.filter import Filter
from hamsift.sources import Record


def add_arguments(parser: ArgumentParser) -> None:
    inputs.add_arguments(parser)
    add = parser.add_argument
    add("--id", action="append", help="a lesson's id, from 'hamsift lessons'; may be repeated")
    options.add_teaching(parser)
    add(
        "--older-than",
        type=options.age,
        metavar="AGE",
        help="forget what was taught longer ago than this, such as 90d, 6mo or 2y",
    )
    add(
        "--users",
        metavar="FOLDER",
        type=Path,
        help="with --by, also change that person's own model in this folder ('serve --users')",
    )
    add("--dry-run", action="store_true", help="say what would happen, and change nothing")
    options.add_model(parser, judges=False)
    options.add_json(parser)


def run(args: Namespace) -> int:
    is_undo = args.by is not None or args.since is not None
    ways = [bool(args.paths), args.text is not None, bool(args.id), args.older_than is not None]
    # --by and --since may stand alone, or narrow any way but --older-than.
    if sum(ways) > 1 or not (any(ways) or is_undo) or (is_undo and args.older_than is not None):
        args.parser.error("give one of: paths, --text, --id, --older-than, or --by and --since")
    if args.users and not (args.by and args.users.is_dir()):
        args.parser.error("--users takes a folder of users' models, and needs --by")
    ids, status = args.id and [id.strip() for id in args.id], 0
    if args.paths or args.text is not None:
        with inputs.Work("Reading", args.paths, jobs=1) as work:
            found = work.results(partial(bulk.each, _ids), inputs.given(args))
            ids = [id for messages in found for message in messages for id in message]
        status = work.status()
    with options.open_filter(args) as filter:
        if args.older_than is not None:
            counts = {"forgotten": filter.forget_older_than(args.older_than, dry_run=args.dry_run)}
        else:
            counts = filter.undo(args.by, args.since, ids=ids, dry_run=args.dry_run)
        if args.users:
            for outcome, count in _undo_own(args, filter, ids).items():
                counts[outcome] += count
    if not is_undo:
        counts.pop("restored", None)
    output.print_counts(counts, as_json=args.json)
    if args.by and not any(counts.values()):
        output.warn(f"no lessons by {args.by!r} match: 'hamsift lessons' shows who taught each")
    if args.dry_run:
        output.warn("this was a dry run, so nothing has changed")
    return status


def _undo_own(args: Namespace, site: Filter, ids: list[str] | None) -> dict[str, int]:
    from hamsift.server.models import user_path

    if not (path := user_path(args.users, args.by.strip())).exists():
        return {}
    with Filter(path, base=site) as own:
        return own.undo(args.by, args.since, ids=ids, dry_run=args.dry_run)


def _ids(record: Record) -> list[str]:
    return lesson_ids(record.content)
