"""List the messages that the model has been taught (its lessons), oldest first.

Each line has the lesson's id, its label, the probability that the label is right (the belief),
the time and the teacher. A model keeps no text. If you give a PATH, only the lessons in that mail
are listed, with their names and subjects.

Example:
  hamsift lessons --by ann --since 7d
  hamsift lessons --doubtful ~/Maildir ~/Maildir/.Junk
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from hamsift import bulk
from hamsift.cli import inputs, options, output
from hamsift.engine.training import batches
from hamsift.filter import Filter
from hamsift.message import Message, read_and_identify
from hamsift.sources import Record

SUBJECT_CHARACTERS = 80  # of a text that has no subject, its opening stands in
# For a terminal, as wide as the cells. The last two are for messages that were given.
HEADINGS = (f"{'Id':32}", "Label", "Belief", f"{'Time':20}", "By", "Source", "Subject")


def add_arguments(parser: ArgumentParser) -> None:
    inputs.add_arguments(parser)
    options.add_teaching(parser)
    parser.add_argument(
        "--doubtful", action="store_true", help="only lessons whose label is probably wrong"
    )
    options.add_model(parser, judges=False)
    options.add_json(parser)


def run(args: Namespace) -> int:
    with options.open_filter(args) as filter:
        if not args.paths and args.text is None:
            _show(args, filter.list_lessons(by=args.by, since=args.since, doubtful=args.doubtful))
            return 0
        with inputs.Work("Reading", args.paths, None, bar=not output.on_terminal()) as work:
            _show(args, _named(args, filter, work))
        return work.status()


def _named(args: Namespace, filter: Filter, work: inputs.Work) -> Iterator[dict[str, Any]]:
    """The lessons among the given messages, in the order of those."""
    found = work.results(partial(bulk.each, _name), inputs.given(args))
    for messages in batches(message for some in found for message in some):
        asked = [id for ids, _ in messages for id in ids]
        lessons = filter.list_lessons(
            by=args.by, since=args.since, ids=asked, doubtful=args.doubtful
        )
        by_id = {lesson["id"]: lesson for lesson in lessons}
        yield from (by_id[id] | name for ids, name in messages for id in ids if id in by_id)


def _name(record: Record) -> tuple[list[str], dict[str, str]]:
    message, identities = read_and_identify(record.content)
    subject = ""
    if isinstance(message, Message):
        subject = message.subject or " ".join(message.text[:SUBJECT_CHARACTERS].split())
    return [it.hex() for it in identities], {"source": record.source, "subject": subject}


def _show(args: Namespace, lessons: Iterable[dict[str, Any]]) -> None:
    for number, lesson in enumerate(lessons):
        if args.json:
            output.print_json(lesson)
            continue
        cells = _cells(lesson)
        if number == 0 and output.on_terminal():
            print(*HEADINGS[: len(cells)], sep="\t")
        print(*cells, sep="\t")


def _cells(lesson: dict[str, Any]) -> list[str]:
    cells = [lesson["id"], lesson["label"], f"{lesson['belief']:.2f}", lesson["time"]]
    cells += [lesson["by"] or "-", *(lesson[key] for key in ("source", "subject") if key in lesson)]
    return list(map(output.safe, cells))
