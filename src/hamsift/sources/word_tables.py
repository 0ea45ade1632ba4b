"""Read a table that has a column for each word, and in it the word's count in each message."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from hamsift.errors import InputError
from hamsift.message import WordCounts, digests
from hamsift.sources import columns, labels
from hamsift.sources.columns import Table
from hamsift.sources.layout import Layout, text_of
from hamsift.sources.lines import is_count
from hamsift.sources.record import BadRecord, Options, Record

FEWEST_WORDS = 3
DIGEST_DIGITS = 16
FEWEST_ID_DIGITS = 7  # a column of numbers this long holds IDs
LABEL_NAMES = columns.LABEL_NAMES | {"prediction", "category", "y"}


class WordLayout(Layout):
    def __init__(
        self, words: Mapping[int, str], id: int | None, label: int | None, options: Options
    ) -> None:
        super().__init__([], label, {} if id is None else {"id": id}, options)
        self.last = max(self.last, *words)
        self._words = words
        self._trusts_id = bool(options.id_column)

    def record(self, source: str, row: Sequence[object]) -> Record | BadRecord | None:
        is_total = columns.key_of(text_of(row[0])) in columns.TOTALS
        return None if is_total else super().record(source, row)

    def content(self, row: Sequence[object]) -> WordCounts:
        counts: dict[str, int] = {}
        for column, word in self._words.items():
            if (cell := row[column]) != "0" and (count := _count(text_of(cell))):
                counts[word] = counts.get(word, 0) + count
        id = text_of(row[int(self.fields["id"])]).strip() if self.fields else ""
        if not (id and self._trusts_id):
            # The next table will have an "Email 1" too.
            digest = digests.of_text("counts", repr(sorted(counts.items()))).hex()
            id = f"{id} ({digest[:DIGEST_DIGITS]})".lstrip()
        return WordCounts(id, counts)


def layout(table: Table, options: Options) -> WordLayout | None:
    """The table's layout, if all its columns but an ID and a label hold counts."""
    if options.text_column or options.fields or table.width < FEWEST_WORDS:
        return None
    every = range(max(table.width, columns.width(table.header)))
    others = [n for n in every if not _holds_counts(table, n)]
    if len(others) > 2 or len(every) - len(others) < FEWEST_WORDS:
        return None
    label = _label_column(table, every, options)
    ids = [n for n in others if n != label] or [n for n in [0] if n != label and _is_index(table)]
    if len(ids) > 1 or not all(n not in others or table.holds_ids(n) for n in ids):
        return None
    if not table.header:
        raise InputError("the table seems to hold word counts, but has no header with the words")
    id = table.column(options.id_column) if options.id_column else ids[0] if ids else None
    named = {n: name.strip().lower() for n, name in enumerate(table.header) if name.strip()}
    words = {n: word for n, word in named.items() if n not in (id, label, *ids)}
    return WordLayout(words, id, label, options) if words else None


def _count(cell: str) -> int:
    text = labels.spelling(cell) or "0"
    if not is_count(text):
        raise InputError(f"{cell[:40]!r} is not a count, in a table of word counts")
    return int(text)


def _holds_counts(table: Table, column: int) -> bool:
    """A few spoilt cells are bad records, and do not change what the table is."""
    values = table.as_written(column)
    counts = sum(is_count(value) and len(value) < FEWEST_ID_DIGITS for value in values)
    return 2 * counts > len(values) or not values


def _is_index(table: Table) -> bool:
    """Whether the first column numbers the rows. Words such as "no" and "id" come again."""
    key, values = columns.key_of("".join(table.header[:1])), table.as_written(0)
    return (not key or key in columns.ID_NAMES) and len(set(values)) == len(values)


def _label_column(table: Table, every: range, options: Options) -> int | None:
    """Among the words are "spam" and "class", so only a column at either end can be the label's."""
    if options.label_column:
        return table.column(options.label_column)
    ends = [every[-1], *every[:2]]
    keys = dict(enumerate(map(columns.key_of, table.header)))
    # Given `--labels 1=ham`, a word's column of ones and zeros looks like labels too.
    worded = [n for n in ends if table.share(n, labels.WORDS) > 0.5 and not _holds_counts(table, n)]
    named = [n for n in ends if keys.get(n) in LABEL_NAMES]
    if options.labels and not worded and named and table.share(named[0], labels.SPELLINGS) < 1:
        raise columns.in_doubt("labels", [table.header[n] for n in named])
    return next(iter(worded + named), None)
