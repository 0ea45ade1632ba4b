"""Build the argument parser from the command modules."""

from __future__ import annotations

import argparse
import sys
from importlib import import_module

from hamsift.cli.output import MISUSED, warn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, NoReturn

COMMANDS = (
    "classify",
    "explain",
    "inspect",
    "words",
    "learn",
    "lessons",
    "forget",
    "senders",
    "filter",
    "serve",
    "history",
    "imap",
    "evaluate",
    "status",
    "export",
    "import",
    "merge",
    "completion",
)
DESCRIPTION = """\
A spam filter that explains every verdict.

You teach it examples of spam and of ham (good mail). Each example is a lesson, and the file that
holds them is the model. It then calls each new message spam, ham or unsure."""
EXAMPLES = """\
Example:
  hamsift classify --text "You have WON a prize! Call now to claim it"
  hamsift learn --spam ~/Maildir/.Junk --ham ~/Maildir
  hamsift explain message.eml

'hamsift COMMAND --help' says more about each command."""


class Parser(argparse.ArgumentParser):
    """A parser whose errors take one line."""

    def __init__(self, **keywords: Any) -> None:
        super().__init__(formatter_class=_formatter, allow_abbrev=False, **keywords)

    def error(self, message: str) -> NoReturn:
        warn(f"{message} (see '{self.prog} --help')")
        sys.exit(MISUSED)


def _formatter(prog: str) -> argparse.HelpFormatter:
    # The docstrings have a fixed width too, and asking for the terminal's would import shutil.
    return argparse.RawDescriptionHelpFormatter(prog, max_help_position=30, width=100)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *unused: Any, **also: Any) -> None:
        import hamsift

        print("hamsift", hamsift.__version__)
        parser.exit()


def build(names: Iterable[str] = COMMANDS) -> Parser:
    parser = Parser(prog="hamsift", description=DESCRIPTION, epilog=EXAMPLES)
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="hamsift")
    for name in names:
        module = import_module("hamsift.cli." + ("import_" if name == "import" else name))
        text = (module.__doc__ or "").strip()
        description, mark, example = text.partition("\nExample")
        command = commands.add_parser(
            name,
            help=text.partition("\n")[0].replace("%", "%%"),
            description=description,
            epilog=mark.lstrip() + example,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run, parser=command)
    return parser


def parse(arguments: list[str]) -> argparse.Namespace:
    """The options, with `run`, the command's function, and `parser`, to report misuse."""
    if arguments and arguments[0] in COMMANDS:
        args, unknown = build(arguments[:1]).parse_known_args(arguments)
        # argparse stops gathering paths at the first option.
        while unknown and "paths" in args and (unknown[0] == "-" or unknown[0][:1] != "-"):
            args.paths.append(unknown.pop(0))
        if unknown:
            args.parser.error(f"unrecognized arguments: {' '.join(unknown)}")
        return args
    parser = build()
    if arguments and arguments[0].startswith("--") and set(arguments) & set(COMMANDS):
        parser.error("options follow the command, as in 'hamsift status --model FILE'")
    parser.parse_args(arguments)
    parser.print_help(sys.stderr)
    sys.exit(MISUSED)
