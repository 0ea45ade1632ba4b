"""List the verdicts that a server has given, newest first, or sum them up.

FILE is the one that 'hamsift serve --history FILE' writes. Each verdict has the reasons that the
model had at the time, and the label that a user corrected it to, if any.

Example:
  hamsift history /var/lib/hamsift/history.db --user ann --since 2d
  hamsift history /var/lib/hamsift/history.db --summary
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from hamsift.cli import options, output
from hamsift.server.history import History

COLUMNS = ("time", "verdict", "probability", "corrected", "user", "sender", "subject", "id")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", type=Path, help="the history")
    add(
        "--since", metavar="AGE", type=options.age, help="only verdicts newer than this, such as 7d"
    )
    add("--user", metavar="NAME", help="only this recipient's mail")
    add("--search", metavar="TEXT", help="only mail with this in its recipient, sender or subject")
    add("--verdict", choices=("spam", "unsure", "ham"), help="only mail with this verdict")
    add(
        "--summary",
        action="store_true",
        help="count the verdicts and the mistakes, and say what --reject-above would have refused",
    )
    options.add_json(parser)


def run(args: Namespace) -> int:
    history = History(args.file.expanduser())
    only = {name: getattr(args, name) for name in ("since", "user", "search", "verdict")}
    if args.summary and args.json:
        output.print_json(history.summary(**only))
    elif args.summary:
        print(*_summary_lines(history.summary(**only)), sep="\n")
    else:
        show = _print_in_words if output.on_terminal() else _print_columns
        for entry in history.entries(**only):
            (output.print_json if args.json else show)(entry)
    return 0


def _print_columns(entry: dict[str, Any]) -> None:
    cells = entry | {"probability": f"{entry['probability']:.4f}"}
    print(*(output.safe(cells[name] or "") for name in COLUMNS), _reasons(entry), sep="\t")


def _print_in_words(entry: dict[str, Any]) -> None:
    head = f"{datetime.fromisoformat(entry['time']).astimezone():%Y-%m-%d %H:%M}"
    head += f"  {entry['verdict']} ({entry['probability']:.4f})"
    if entry["corrected"]:
        head += f", corrected to {entry['corrected']}"
        head += f" by {entry['taught_by']}" if entry["taught_by"] else ""
    facts = {"To": entry["user"], "From": entry["sender"], "Subject": entry["subject"]}
    facts |= {"Why": _reasons(entry), "Id": entry["id"]}
    lines = [head, *(f"  {name + ':':9}{value}" for name, value in facts.items() if value)]
    print(*map(output.safe, lines), sep="\n", end="\n\n")


def _reasons(entry: dict[str, Any]) -> str:
    found = (f"{reason['text']} {reason['contribution']:+.2f}" for reason in entry["reasons"])
    return output.safe(", ".join(found))


def _summary_lines(summary: dict[str, Any]) -> Iterator[str]:
    yield "Verdicts: {verdicts:,} ({spam:,} spam, {unsure:,} unsure, {ham:,} ham)".format(**summary)
    mistakes = summary["false_positives"] + summary["false_negatives"]
    yield f"\nCorrected by users: {summary['corrected']:,}"
    yield f"{summary['false_positives']:>9,}  good mails marked as spam"
    yield f"{summary['false_negatives']:>9,}  spams marked as ham"
    yield f"{summary['corrected'] - mistakes:>9,}  unsure"
    if summary["teachers"]:
        yield "\n  To spam   To ham  Corrected by"
    for teacher in summary["teachers"]:
        yield f"{teacher['spam']:>9,}{teacher['ham']:>9,}  {output.safe(teacher['by'] or '-')}"
    yield "\n--reject-above  Would have refused  Of which corrected to ham"
    for cut in summary["reject_above"]:
        yield f"{cut['probability']:<14}{cut['refused']:>20,}{cut['ham']:>27,}"
