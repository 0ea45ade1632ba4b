"""What the commands show on a terminal. Nothing else imports rich at the top."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import groupby, zip_longest
from typing import Any

from rich import box
from rich.cells import cell_len, set_cell_size
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Table
from rich.text import Text

from hamsift import reasons
from hamsift.cli.output import COLOURS, console, safe
from hamsift.message import WordCounts, read
from hamsift.reasons import Reason
from hamsift.sources import Record
from hamsift.verdict import Explanation, Verdict

VerdictRow = tuple[str, float, str, str]  # label, probability, source, subject

BAR_CELLS = 8
BARS_AND_GAPS = 2 * BAR_CELLS + 24
VERDICT_AND_GAPS = 20  # what a row of verdicts takes, besides its source and its subject
SOURCE_SLACK = 3  # later sources have longer numbers
TITLE_CHARACTERS = 300
TEXT_LINES = 40
LINE_CHARACTERS = 1000
TOKENS_A_FIELD = 30


def _percent(probability: float) -> str:
    """Never 0% or 100%, which no filter can promise."""
    if not 0.001 <= probability <= 0.999:
        return "<0.1%" if probability < 0.5 else ">99.9%"
    return f"{probability:.1%}"


def _title(record: Record) -> str:
    """The subject, or else the first words."""
    if isinstance(record.content, WordCounts):
        return safe(record.content.id)
    message = read(record.content)
    return safe(" ".join((message.subject or message.text.lstrip())[:TITLE_CHARACTERS].split()))


def verdict_row(record: Record, verdict: Verdict) -> VerdictRow:
    return verdict.label, verdict.probability, safe(record.source), _title(record)


def print_verdicts(batches: Iterable[list[VerdictRow]]) -> None:
    """Rows appear as they come. A `rich` table would wait for the last, and draw far slower."""
    screen = console()
    counts = dict.fromkeys(COLOURS, 0)
    widths = None
    for rows in filter(None, batches):
        if widths is None:
            widths = _widths(rows, screen.width - VERDICT_AND_GAPS)
            screen.print(f"Verdict    Spam  {'Source':{widths[0]}}  Subject", style="bold")
        screen.print(Segments([part for row in rows for part in _segments(row, *widths)]))
        for label, *_ in rows:
            counts[label] += 1
    if sum(counts.values()) > 1:
        tally = [Text(f"{count:,} {label}", COLOURS[label]) for label, count in counts.items()]
        screen.print(Text("\n") + Text(", ").join(tally))


def _widths(rows: list[VerdictRow], room: int) -> tuple[int, int]:
    """Of the source, which gets at most half of the room, and of the subject."""
    longest = max(cell_len(source) for _, _, source, _ in rows)
    width = max(min(longest + SOURCE_SLACK, room // 2), len("Source"))
    return width, max(room - width, len("Subject"))


def _segments(row: VerdictRow, source_width: int, title_width: int) -> list[Segment]:
    label, probability, source, title = row
    if cell_len(source) > source_width:
        source = "…" + set_cell_size(source[::-1], source_width - 1)[::-1]
    if cell_len(title) > title_width:
        title = set_cell_size(title, title_width - 1) + "…"
    return [
        Segment(f"{label:7}", Style.parse(f"bold {COLOURS[label]}")),
        Segment(f"{_percent(probability):>8}  "),
        Segment(set_cell_size(source, source_width), Style.parse("dim")),
        Segment(f"  {title}\n"),
    ]


def print_explanation(record: Record, explanation: Explanation) -> None:
    screen = console()
    verdict = Text(explanation.label, f"bold {COLOURS[explanation.label]}")
    odds = f"  {_percent(explanation.probability)} likely spam, score {explanation.score:+.2f}  "
    screen.print(Text.assemble(verdict, odds, (safe(record.source), "dim")))
    screen.print(_title(record), overflow="ellipsis", no_wrap=True)
    if not explanation.evidence:
        screen.print("The model knows nothing of this message: see 'hamsift status'.\n")
        return
    screen.print(_sides(reasons.each_side(explanation), screen.width))
    from_signs = sum(sign.contribution for sign in reasons.signs(explanation))
    from_words = explanation.score - explanation.bias - from_signs
    screen.print(
        f"Score {explanation.score:+.2f} = {from_words:+.2f} from all words "
        f"{from_signs:+.2f} from all other signs {explanation.bias:+.2f} to start with"
    )
    if explanation.starter_share:
        screen.print(f"The starter model counts at {explanation.starter_share:.0%}.", style="dim")
    screen.print()


def _sides(found: list[Reason], width: int) -> Table:
    """The reasons towards spam beside those towards ham: first the words, then the signs."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for label in ("spam", "ham"):
        table.add_column(f"Towards {label}", max_width=max((width - BARS_AND_GAPS) // 2, BAR_CELLS))
        table.add_column(style=COLOURS[label], no_wrap=True)
    scale = max((abs(reason.contribution) for reason in found), default=1)
    for is_word in (True, False):
        group = [reason for reason in found if reason.is_word == is_word]
        if group and table.row_count:
            table.add_row()
        spam = [reason for reason in group if reason.contribution > 0]
        ham = [reason for reason in group if reason.contribution < 0]
        for left, right in zip_longest(spam, ham):
            table.add_row(*_cells(left, scale), *_cells(right, scale))
    return table


def _cells(reason: Reason | None, scale: float) -> tuple[Text, Text]:
    if reason is None:
        return Text(), Text()
    bar = "█" * max(round(BAR_CELLS * abs(reason.contribution) / scale), 1)
    return Text(safe(reason.text)), Text(f"{reason.contribution:+.2f} {bar}")


def print_table(
    rows: Sequence[Sequence[str]], numbers: Container[int], *, headed: bool = True
) -> None:
    """Columns of `numbers` align to the right. A first cell that is a verdict colours its row."""
    table = Table(box=None, pad_edge=False, show_header=headed)
    for column, heading in enumerate(rows[0]):
        table.add_column(heading, justify="right" if column in numbers else "left", overflow="fold")
    for row in rows[1:] if headed else rows:
        table.add_row(*row, style=COLOURS.get(row[0]))
    console().print(table)


def print_facts(facts: Mapping[str, str]) -> None:
    """Two columns, less the facts that are empty."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for name, value in facts.items():
        if value:
            table.add_row(name, Text("\n".join(map(safe, value.split("\n")))))
    console().print(table)


def print_reading(reading: Mapping[str, Any]) -> None:
    lines = [" ".join(line.split()) for line in reading["text"].splitlines() if line.strip()]
    facts = {
        "Source": safe(reading["source"]),
        "Lesson id": reading["id"],
        "Subject": safe(reading["subject"]),
        "Files": _some([safe(name) for name in reading["filenames"]], TEXT_LINES, "\n"),
        "Text": _some([line[:LINE_CHARACTERS] for line in lines], TEXT_LINES, "\n"),
        "Tokens": f"{len(reading['tokens']):,} (--json lists them all)",
    }
    for field, tokens in groupby(reading["tokens"], key=lambda token: token["field"]):
        facts[f"  {field}"] = _some([safe(item["token"]) for item in tokens], TOKENS_A_FIELD, " · ")
    print_facts(facts)
    print()


def _some(items: list[str], count: int, separator: str) -> str:
    more = [f"… and {len(items) - count:,} more"] if len(items) > count else []
    return separator.join(items[:count] + more)
