"""Restore an export into an empty model, or add its lessons to one that has some.

Example:
  hamsift import backup.hamsift --model restored.db
"""

from __future__ import annotations

from hamsift.cli import options, output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file that 'hamsift export' wrote")
    options.add_model(parser, judges=False)
    options.add_json(parser)


def run(args: Namespace) -> int:
    if args.file == "-":
        args.parser.error("an export is read from a file, not from standard input")
    with options.open_filter(args) as filter:
        output.print_counts(filter.import_(args.file), as_json=args.json)
    return 0
