"""Show a message as the filter reads it: its id, its text and its tokens (pieces of evidence).

Example:
  hamsift inspect message.eml
  hamsift inspect --json inbox.mbox | jq -r '.id + " " + .subject'
"""

from __future__ import annotations

from argparse import SUPPRESS
from typing import TYPE_CHECKING

from hamsift.cli import inputs, options, output
from hamsift.engine.lessons import lesson_id
from hamsift.message import WordCounts
from hamsift.scorer import readable
from hamsift.tokens import describe

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Mapping
    from typing import Any

    from hamsift.sources import Record


def add_arguments(parser: ArgumentParser) -> None:
    inputs.add_arguments(parser)
    options.add_json(parser)
    # No model is read, but a script may pass the same options to every command.
    parser.add_argument("--model", help=SUPPRESS)


def run(args: Namespace) -> int:
    show = output.print_json if args.json else _print_plain
    if output.on_terminal() and not args.json:
        from hamsift.cli.views import print_reading as show
    work = inputs.Work("Reading", args.paths, jobs=1, bar=False)
    work.visit(lambda record: show(_reading(record)), inputs.given(args))
    return work.status()


def _reading(record: Record) -> dict[str, Any]:
    message = readable(record.content)
    subject, text, filenames = "", "", []
    if not isinstance(message, WordCounts):
        subject, text, filenames = message.subject, message.text, message.filenames
    return {
        "source": record.source,
        "id": lesson_id(record.content),
        "subject": subject,
        "text": text,
        "filenames": filenames,
        "tokens": [{"token": token, "field": field} for field, token, _ in describe(message)],
    }


def _print_plain(reading: Mapping[str, Any]) -> None:
    rows = [(name, reading[name]) for name in ("source", "id", "subject")]
    rows += [("filename", name) for name in reading["filenames"]]
    rows += [("text", line) for line in reading["text"].splitlines() if line.strip()]
    for name, value in rows:
        print(name, output.safe(value), sep="\t")
    for token in reading["tokens"]:
        print("token", token["field"], output.safe(token["token"]), sep="\t")
