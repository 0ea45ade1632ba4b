"""Print a script that lets the shell complete commands, options and files.

Example:
  hamsift completion bash > ~/.local/share/bash-completion/completions/hamsift
  hamsift completion zsh > ~/.zfunc/_hamsift
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from hamsift.cli.parser import build

FILES = ("PATH", "LABELLED", "MODEL", "FILE", "CORPUS")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=["bash", "zsh"], help="the shell to write it for")


def run(args: Namespace) -> int:
    import shtab

    parser = build()
    _mark_files(parser, shtab.FILE)
    print(shtab.complete(parser, args.shell))
    return 0


def _mark_files(parser: ArgumentParser, completer: object) -> None:
    for action in parser._actions:
        if str(action.metavar).startswith(FILES):
            action.complete = completer  # type: ignore[attr-defined]
        for command in action.choices.values() if isinstance(action.choices, dict) else ():
            _mark_files(command, completer)
