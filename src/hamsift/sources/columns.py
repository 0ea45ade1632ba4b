"""Find a table's header, its text and its labels, from its first rows. Where in doubt, ask."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from hamsift.errors import InputError
from hamsift.sources import labels
from hamsift.sources.record import Options

Cells = list[str]

TEXT_NAMES = {
    *("text", "message", "content", "body", "v2", "sms", "msg", "comment", "texts", "messages"),
    *("emailtext", "emailbody", "messagetext", "messagebody", "mailtext", "smstext", "bodytext"),
}
# These hold the text only if nothing else does.
LESSER_TEXT_NAMES = {"email", "mail", "subject", "tweet", "post", "review"}
LABEL_NAMES = {"label", "labels", "class", "spam", "isspam", "spamham", "hamspam", "target", "v1"}
# These hold the labels only if their values look like labels.
LESSER_LABEL_NAMES = {"category", "type", "labelnum", "labeltext", "classification", "junk", "y"}
NAMES = TEXT_NAMES | LESSER_TEXT_NAMES | LABEL_NAMES | LESSER_LABEL_NAMES
TITLE_ROWS = 20


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def width(cells: Cells) -> int:
    """The number of cells up to the last that is not empty."""
    count = len(cells)
    while count and not cells[count - 1].strip():
        count -= 1
    return count


def _filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _usual(numbers: Sequence[int]) -> int:
    counts = Counter(numbers)
    return max(counts, key=lambda number: (counts[number], number), default=0)


def _in_doubt(what: str, names: Sequence[str]) -> InputError:
    listed = ", ".join(repr(name[:30]) for name in names[:10])
    return InputError(
        f"cannot tell which column holds the {what} ({listed}): "
        "say so with --text-column and --label-column"
    )


class Table:
    """The first rows of a table, none of them empty, parted into titles, a header and a body."""

    def __init__(self, rows: list[Cells], options: Options) -> None:
        self._options = options
        self._usual = _usual([_filled(cells) for cells in rows])
        header = self._named_header(rows)
        self.is_named = header is not None
        self.start = header + 1 if header is not None else self._first_record(rows)
        self.body = rows[self.start :]
        self.width = _usual([width(cells) for cells in self.body])
        above = rows[self.start - 1] if self.start else []
        self.header = above if self.is_named or _filled(above) >= max(self._usual - 1, 2) else []
        if self.is_named:
            self.width = width(self.header)
        self._keys = [_key(name) for name in self.header]

    def _named_header(self, rows: list[Cells]) -> int | None:
        given = {self._options.text_column, self._options.label_column}
        names = NAMES | {_key(name) for name in given if name and not name.isdecimal()}
        found = None
        for number, cells in enumerate(rows[:TITLE_ROWS]):
            keys = {_key(cell) for cell in cells if len(cell) < 100}
            # "spam" names a column in `text,spam`, and is a label anywhere else.
            spellings = {labels.spelling(cell) for cell in cells}
            if spellings & labels.WORDS.keys() - {"spam", "junk"}:
                break
            if spellings & labels.FLAGS.keys() and _filled(cells) == 2:
                continue  # A record whose whole text is a word such as "comment".
            if keys & names - {"spam", "junk", "y"}:
                if _filled(cells) > 1:
                    return number
                found = number if found is None else found
            elif keys & {"spam", "junk"}:
                break
        # A name alone on its line is a title, unless the table has one column.
        return found if self._usual == 1 else None

    def _first_record(self, rows: list[Cells]) -> int:
        """Pass over titles, and over a header of unknown names above a column of labels."""
        top = rows[:TITLE_ROWS]
        start = next((n for n, cells in enumerate(top) if _filled(cells) >= min(self._usual, 2)), 0)
        first = next((n for n, cells in enumerate(top) if _has_label(cells)), start)
        below = rows[first:]
        if first > start and 2 * sum(map(_has_label, below)) > len(below):
            names = all(len(cell.split()) < 3 for cell in rows[first - 1])
            return first if names else first - 1
        return start

    def _values(self, column: int) -> list[str]:
        cells = (row[column] for row in self.body if column < len(row))
        return [labels.spelling(cell) for cell in cells if cell.strip()]

    def _share(self, column: int, spellings: dict[str, str]) -> float:
        values = self._values(column)
        return sum(value in spellings for value in values) / max(len(values), 1)

    def _named(self, names: set[str]) -> list[int]:
        return [column for column, key in enumerate(self._keys) if key in names]

    def _names(self, columns: Sequence[int]) -> list[str]:
        header = self.header
        return [(header[n].strip() if n < len(header) else "") or str(n + 1) for n in columns]

    def _given(self, name: str) -> int:
        every = range(max(self.width, len(self.header)))
        if name.strip() in self._names(every):
            return self._names(every).index(name.strip())
        if _key(name) in self._keys:
            return self._keys.index(_key(name))
        if name.isdecimal() and int(name) - 1 in every:
            return int(name) - 1
        raise InputError(f"no column {name!r} among {', '.join(self._names(every)[:20])}")

    def _label_candidates(self) -> list[int]:
        """The columns that may hold labels, of the most convincing sort that there is."""
        every = range(self.width if self.width > 1 else 0)
        named = self._named(LABEL_NAMES | LESSER_LABEL_NAMES)
        return (
            [n for n in every if self._share(n, labels.WORDS) >= 0.5]
            or [n for n in named if self._share(n, labels.SPELLINGS) >= 0.5]
            or self._named(LABEL_NAMES)
            or [n for n in every if self._share(n, labels.ANSWERS) >= 0.9]
        )

    def has_labels(self) -> bool:
        """Whether labels alone show this to be a table. A line of prose may start "1," or "No,"."""
        return any(
            self._share(column, labels.WORDS)
            or (self._share(column, labels.FLAGS) and len(self.body) + self.is_named > 1)
            for column in self._label_candidates()
        )

    def label_column(self) -> int | None:
        if self._options.label_column:
            return self._given(self._options.label_column)
        candidates = self._label_candidates()
        if not candidates:
            return None
        column = candidates[0]
        if self._options.labels:
            named = [n for n in self._named(LABEL_NAMES) if self._share(n, labels.SPELLINGS)]
            rivals = sorted({*candidates, *named})
            readings = {tuple(map(labels.SPELLINGS.get, self._values(n))) for n in rivals}
            if len(readings) > 1 or not self._says_spam(column):
                raise _in_doubt("labels", self._names(rivals))
        return column

    def _says_spam(self, column: int) -> bool:
        """A 1 need not mean spam under `is_read` or `is_ham`, nor among 2s or -1s."""
        if self._share(column, labels.WORDS):
            return True
        values = self._values(column)
        if "1" in values and "0" not in values and {"2", "-1"} & set(values):
            return False
        if not self.header or column in self._named(LABEL_NAMES | LESSER_LABEL_NAMES):
            return True
        key = "".join(self._keys[column : column + 1])
        opposite = any(word in key for word in ("ham", "not", "non", "legit", "good", "safe"))
        return not opposite and ("spam" in key or (self.width == 2 and not self.is_named))

    def text_columns(self, label: int | None) -> list[int]:
        """The text's column, after that of its subject if there is one."""
        if self._options.text_column:
            return [self._given(self._options.text_column)]
        others = [n for n in range(self.width) if n != label and self._values(n)]
        if named := self._named(TEXT_NAMES):
            if len(named) > 1:
                raise _in_doubt("text", self._names(named))
            return self._named({"subject"})[:1] + named
        prose = [n for n in others if self._is_prose(n)]
        worded = [n for n in others if any(map(str.isalpha, "".join(self._values(n))))]
        candidates = prose or self._named(LESSER_TEXT_NAMES) or worded or others
        if len(candidates) != 1:
            raise _in_doubt("text", self._names(candidates or range(self.width)))
        return candidates

    def _is_prose(self, column: int) -> bool:
        values = self._values(column)
        wordy = [sum(word.isalpha() for word in value.split()[:20]) >= 2 for value in values]
        return 2 * sum(wordy) >= len(values)


def _has_label(cells: Cells) -> bool:
    return _filled(cells) > 1 and any(labels.spelling(cell) in labels.SPELLINGS for cell in cells)


@lru_cache(maxsize=64)
def of_object(keys: tuple[str, ...], options: Options) -> tuple[list[str], str | None]:
    """The keys of a JSON object's text (after its subject's) and of its label."""

    def named(given: str | None, *tiers: set[str]) -> list[str]:
        for names in [{_key(given)}] if given else tiers:
            if found := [key for key in keys if _key(key) in names]:
                return found
        if given:
            raise InputError(f"no key {given!r} among {', '.join(keys[:20])}")
        return []

    texts = named(options.text_column, TEXT_NAMES, LESSER_TEXT_NAMES)
    if len(texts) != 1:
        raise _in_doubt("text", texts or keys)
    if not options.text_column and _key(texts[0]) in TEXT_NAMES:
        texts = named(None, {"subject"})[:1] + texts
    if not options.labels:
        return texts, None
    found = named(options.label_column, {"label"}, LABEL_NAMES, {"category"}, LESSER_LABEL_NAMES)
    if len(found) > 1:
        raise _in_doubt("labels", found)
    return texts, found[0] if found else None
