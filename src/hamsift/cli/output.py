"""Write for people and for programs. Text from mail and file names never acts on a terminal."""

from __future__ import annotations

import io
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Self

    import rich.console
    import rich.progress

    from hamsift.sources import Record
    from hamsift.verdict import Verdict

# Exit statuses.
FAILED = 1
MISUSED = 2
PARTLY_DONE = 3
INTERRUPTED = 130  # 128 + the signal's number, as shells report it
PIPE_CLOSED = 141

COLOURS = {"spam": "red", "ham": "green", "unsure": "yellow"}
PROGRESS_DELAY_SECONDS = 0.5


def safe(text: str) -> str:
    """One line that shows controls, direction marks and undecodable bytes as escapes."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def warn(message: str) -> None:
    """Write a line to standard error. Where that is closed or full, the work goes on."""
    try:
        if sys.stderr:
            print("hamsift:", safe(_without_passwords(message)), file=sys.stderr, flush=True)
    except OSError:
        sys.stderr = io.StringIO()


def _without_passwords(message: str) -> str:
    """A URL that lands in the wrong place on the command line is quoted back as a mistake."""
    for argument in sys.argv:
        address = argument.partition("://")[2]
        if "password=" in "".join(argument.lower().split()):
            address = argument
        elif ":" not in address.rpartition("@")[0]:
            continue
        message = message.replace(address, "...").replace(repr(address)[1:-1], "...")
    return message


def json_line(value: Mapping[str, object]) -> str:
    """Only ASCII, so that it is safe on a terminal and in any locale."""
    import json

    return json.dumps(value) + "\n"


def print_json(value: Mapping[str, object]) -> None:
    sys.stdout.write(json_line(value))


def verdict_line(record: Record, verdict: Verdict) -> str:
    return f"{verdict.label}\t{verdict.probability:.4f}\t{safe(record.source)}\n"


def print_counts(counts: Mapping[str, int], *, as_json: bool) -> None:
    """The outcome of a command that changes the model, such as "3 learned, 1 already known"."""
    if as_json:
        print_json(counts)
        return
    shown = {name: count for name, count in counts.items() if count} or dict([*counts.items()][:1])
    print(", ".join(f"{count} {name.replace('_', ' ')}" for name, count in shown.items()))


def on_terminal() -> bool:
    return sys.stdout.isatty()


def console(*, stderr: bool = False) -> rich.console.Console:
    """A console that takes no string as markup. Pass outside text through `safe` first."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


class Progress:
    """A bar on standard error, if that is a terminal and the work turns out to be long.

    `with Progress("Learning", total) as bar: bar.advance(n)`. The total may be unknown.
    """

    def __init__(self, title: str, total: float | None = None, *, show: bool = True) -> None:
        self._title = title
        self._total = total
        self._done = 0.0
        self._bar: rich.progress.Progress | None = None
        shown = show and sys.stderr.isatty()
        self._due = time.monotonic() + PROGRESS_DELAY_SECONDS if shown else float("inf")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        if self._bar:
            self._bar.stop()

    def advance(self, amount: float = 1, *, note: str = "") -> None:
        self._done += amount
        if self._bar is None and time.monotonic() > self._due:
            self._bar = self._start()
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=self._done, note=note)

    def _start(self) -> rich.progress.Progress:
        from rich.progress import Progress, TextColumn

        bar = Progress(
            *Progress.get_default_columns(),
            TextColumn("{task.fields[note]}"),
            console=console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        bar.add_task(self._title, total=self._total, completed=int(self._done), note="")
        bar.start()
        return bar
