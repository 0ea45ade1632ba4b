"""Write the model to a portable file, to back it up or move it.

The file holds no text, but words can be guessed from it: keep it as private as the mail.

Example:
  hamsift export backup.hamsift
"""

from argparse import ArgumentParser, Namespace

from hamsift.cli import options, output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the file to write")
    options.add_model(parser, judges=False)
    options.add_json(parser)


def run(args: Namespace) -> int:
    if args.file == "-":
        args.parser.error("an export is written to a file, not to standard output")
    with options.open_filter(args) as filter:
        exported = filter.export(args.file)
    output.print_counts({"exported": exported}, as_json=args.json)
    return 0
