"""The messages that a command is given: open them, work through them, and report bad records."""

from __future__ import annotations

import os
from collections import deque
from functools import partial
from itertools import chain

from hamsift import bulk, sources
from hamsift.cli import options
from hamsift.cli.output import FAILED, PARTLY_DONE, Progress, warn
from hamsift.cli.unknown_labels import UnknownLabels
from hamsift.errors import InputError
from hamsift.sources import BadRecord, Batch, Partition, Record, UnknownLabel
from hamsift.sources.record import NO_FOLDER_LABELS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Callable, Collection, Iterable, Iterator
    from typing import Any, TypeVar

    from hamsift.dask.cluster import Cluster

    Result = TypeVar("Result")

HOPELESS_RECORDS = 1000  # a source that opens with so many bad records is refused as a whole
NO_LABELS = "no labels: give it after --spam or --ham, or name its --label-column"


def add_arguments(parser: ArgumentParser, placeholder: str = "PATH", help: str = "") -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar=placeholder,
        help=help or "a message, mailbox, folder, archive or table, or - for standard input",
    )
    parser.add_argument("--text", help="a plain text, in place of files")
    options.add_columns(parser)


def text_partition(text: str) -> Partition:
    from hamsift.message.charset import decode

    return Batch([Record("text", text if text.isascii() else decode(os.fsencode(text)))])


def check(args: Namespace, paths: list[str]) -> None:
    """Find missing and unreadable files before any work is done."""
    if paths.count("-") > 1:
        args.parser.error("standard input can be read only once")
    for path in paths:
        sources.check(file_of(path))


def given(args: Namespace) -> Iterator[Partition]:
    """The partitions of a command that has no use for labels."""
    if args.text is not None:
        if args.paths:
            args.parser.error(
                "give paths or --text, not both (a text of several words needs quotes)"
            )
        return iter([text_partition(args.text)])
    if not args.paths and os.isatty(0):
        args.parser.error("give a path, --text, or a message on standard input")
    paths = args.paths or ["-"]
    check(args, paths)
    return chain.from_iterable(guarded(opened(args, path)) for path in paths)


def named_apart(paths: list[str]) -> Collection[str]:
    """What is named by itself is not read again, with another label, as part of its folder."""
    return {os.path.realpath(path) for path in paths} if any(map(os.path.isdir, paths)) else ()


def opened(
    args: Namespace, path: str, *, labels: bool = False, need_labels: bool = False, **choices: Any
) -> Iterator[Partition]:
    """A source's partitions. If it seems to have nothing usable, asking for the first raises.

    What was skipped is said after the last. Further keywords are those of `sources.partitions`.
    """
    skipped = sources.Skipped()
    choices |= options.columns(args)
    found = _partitions(path, labels=labels, need_labels=need_labels, skipped=skipped, **choices)
    yield from _unless_hopeless(path, found, need_labels)
    for line in skipped.report() if file_of(path) == path else ():
        warn(line)


def _unless_hopeless(
    path: str, found: Iterator[Partition], need_labels: bool
) -> Iterator[Partition]:
    seen, faults = [], []
    for partition in found:
        seen.append(partition)
        for record in partition:
            if isinstance(record, BadRecord):
                faults.append(record)
            elif need_labels and record.taught and not record.label:
                faults.append(
                    BadRecord(path, NO_FOLDER_LABELS if os.path.isdir(path) else NO_LABELS)
                )
            else:
                yield from _emptied(seen)
                yield from found
                return
        if len(faults) >= HOPELESS_RECORDS:
            break
    if faults and isinstance(faults[0], UnknownLabel):
        raise InputError(UnknownLabels(chain(faults, chain.from_iterable(found))).report())
    if faults:
        raise InputError(str(faults[0]))


def _emptied(partitions: list[Partition]) -> Iterator[Partition]:
    while partitions:
        yield partitions.pop(0)


def guarded(partitions: Iterable[Partition]) -> Iterator[Partition]:
    """Report a source that breaks off as one bad record, so that the others are still read."""
    try:
        yield from partitions
    except InputError as error:
        yield Batch([BadRecord("", str(error))])


def file_of(path: str) -> str:
    """`a.mbox:17`, `a.xlsx:Sheet:2` and `a.zip/b.eml` name records, as the commands print them."""
    if path == "-" or os.path.lexists(path):
        return path
    file, _, number = path.rpartition(":")
    for candidate in (file, file.rpartition(":")[0]) if number.isdecimal() else ():
        if os.path.isfile(candidate):
            return candidate
    archive = path
    while archive and not os.path.lexists(archive):
        archive = os.path.dirname(archive)
    return archive if os.path.isfile(archive) else path


def _partitions(path: str, **choices: Any) -> Iterator[Partition]:
    file = file_of(path)
    found = sources.partitions(file, **choices)
    if file == path:
        return found
    for record in chain.from_iterable(found):
        if path in (record.source, f"{record.source}:1"):
            return iter([Batch([record])])
    raise InputError(f"{path}: there is no such record")


class Work(Progress):
    """One pass through a command's input, with a progress bar and a count of what went wrong."""

    def __init__(
        self,
        title: str,
        paths: list[str],
        jobs: int | None,
        cluster: Cluster | None = None,
        *,
        bar: bool = True,
    ) -> None:
        sizes = [sources.size(path) for path in paths] if bar and os.isatty(2) else []
        total = None if None in sizes else sum(filter(None, sizes))
        super().__init__(title, total or None, show=bar)
        self._map = cluster.map if cluster else partial(bulk.ordered_map, jobs=jobs)
        self.done = self.faults = 0

    def results(
        self,
        function: Callable[[Partition], tuple[list[Result], list[BadRecord]]],
        partitions: Iterable[Partition],
    ) -> Iterator[list[Result]]:
        """Each partition's results, in order."""
        sizes: deque[int] = deque()

        def measured() -> Iterator[Partition]:
            for partition in partitions:
                sizes.append(partition.size)
                yield partition

        unknown = UnknownLabels()
        for results, faults in self._map(function, measured()):
            for fault in faults:
                if not unknown.add(fault):
                    warn(str(fault))
            self.done += len(results)
            self.faults += len(faults)
            self.advance(sizes.popleft(), note=f"{self.done:,} messages")
            yield results
        if report := unknown.report():
            warn(report)
        self.advance(0, note=f"{self.done:,} messages, finishing")

    def visit(self, show: Callable[[Record], None], partitions: Iterable[Partition]) -> None:
        """Call `show` on each record in turn. This is for work with one job."""
        for _ in self.results(partial(bulk.each, show), partitions):
            pass

    def status(self) -> int:
        if self.faults:
            return PARTLY_DONE if self.done else FAILED
        if not self.done:
            warn("found no messages")
        return 0
