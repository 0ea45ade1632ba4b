"""Restore an export into an empty model, or add its lessons to one that has some.

With --replace, the model goes back to the time of the export, and loses all later lessons. This
repairs a damaged model, and servers can keep running meanwhile.

Example:
  hamsift import backup.hamsift --model restored.db
  hamsift import backup.hamsift --replace
"""

from argparse import ArgumentParser, Namespace

from hamsift.cli import options, output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file that 'hamsift export' wrote")
    parser.add_argument(
        "--replace", action="store_true", help="discard what the model holds, instead of adding"
    )
    options.add_model(parser, judges=False)
    options.add_json(parser)


def run(args: Namespace) -> int:
    if args.file == "-":
        args.parser.error("an export is read from a file, not from standard input")
    with options.open_filter(args) as filter:
        output.print_counts(filter.import_(args.file, replace=args.replace), as_json=args.json)
    return 0
