"""Show which model is in use, what it has learned and what it lacks.

Example:
  hamsift status
  hamsift status --check --model /var/lib/hamsift/model.db
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from hamsift.cli import options, output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--check", action="store_true", help="verify the model's counts against its lessons"
    )
    options.add_model(parser)
    options.add_json(parser)


def run(args: Namespace) -> int:
    with options.open_filter(args) as filter:
        if args.check:
            filter.check()
        status = filter.status() | ({"check": "passed"} if args.check else {})
    if args.json:
        output.print_json(status)
    elif output.on_terminal():
        from hamsift.cli import views

        views.print_facts(_in_words(status))
    else:
        for name, value in status.items():
            print(name, "" if value is None else output.safe(str(value)), sep="\t")
    return 0


def _in_words(status: dict[str, Any]) -> dict[str, str]:
    share, wrong = status["starter_share"], status["wrong_share"]
    spam = (
        f"spam above {status['spam_cut']:.1%}" if status["spam_cut"] < 1 else "nothing is spam yet"
    )
    ham = f"ham below {status['ham_cut']:.1%}" if status["ham_cut"] > 0 else "nothing is ham yet"
    return {
        "Model": status["model"],
        "Lessons": f"{status['spam']:,} spam, {status['ham']:,} ham",
        "Wrong labels": "" if wrong is None else f"about {wrong:.1%}",
        "Tokens": f"{status['tokens']:,}",
        "Verdicts": f"{spam}, {ham}",
        "Starter model": f"{share:.0%} left; it fades as you teach" if share else "not in use",
        "Format": str(status["format"]),
        "Missing": status["missing"] or "",
        "Check": status.get("check", ""),
    }
