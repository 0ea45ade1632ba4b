"""Find a table's header, its text and its labels, from its first rows. Where in doubt, ask."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from hamsift.errors import InputError
from hamsift.sources import labels
from hamsift.sources.layout import Layout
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
ID_NAMES = {"id", "no", "nr", "index", "file", "filename", "emailno", "emailid", "messageid"}
NAMES = TEXT_NAMES | LESSER_TEXT_NAMES | LABEL_NAMES | LESSER_LABEL_NAMES
TITLE_ROWS = 20
NAME_CHARACTERS = 100  # a longer cell is no column's name
LISTED_NAMES = 20
LISTED_NAME_CHARACTERS = 30
PROSE_SAMPLE_WORDS = 20
VOCABULARY_WORDS = 100  # a row of more lone words heads a table of counts, even if one is "ham"
TOTALS = {"total", "totals", "grandtotal", "sum", "summe", "gesamt", "somme", "totale"}
CONVINCING_ANSWERS = 0.9  # the share of yes and no that makes labels of a column with no usual name


def key_of(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, name.lower()))


def width(cells: Cells) -> int:
    """The number of cells up to the last that is not empty."""
    count = len(cells)
    while count and not cells[count - 1].strip():
        count -= 1
    return count


def is_total(cells: Cells) -> bool:
    """Whether this is a row of sums, such as a spreadsheet puts under a table of counts."""
    if len(cells) <= 2 or len(cells[0]) > NAME_CHARACTERS or key_of(cells[0]) not in TOTALS:
        return False
    return not any(map(str.isalpha, "".join(cells[1:])))


def _filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _usual(numbers: Sequence[int]) -> int:
    counts = Counter(numbers)
    return max(counts, key=lambda number: (counts[number], number), default=0)


def in_doubt(what: str, names: Sequence[str]) -> InputError:
    listed = ", ".join(repr(name[:LISTED_NAME_CHARACTERS]) for name in names[:LISTED_NAMES])
    return InputError(
        f"cannot tell which column holds the {what} ({listed}): "
        "say so with --text-column and --label-column"
    )


def _missing(kind: str, name: str, names: Sequence[str]) -> InputError:
    return InputError(f"no {kind} {name!r} among {', '.join(names[:LISTED_NAMES])}")


class Table:
    """The first rows of a table, none of them empty, parted into titles, a header and a body."""

    def __init__(self, rows: list[Cells], options: Options, *, has_header: bool = False) -> None:
        self._options = options
        self._usual = _usual([_filled(cells) for cells in rows])
        self._columns: dict[int, list[str]] = {}
        self.first_rows = rows
        if options.label_names:
            own = {labels.spelling(value): label for value, label in options.label_names.items()}
            rows = [[own.get(labels.spelling(cell), cell) for cell in cells] for cells in rows]
        header = 0 if has_header else self._named_header(rows)
        self.is_named = header is not None
        self.start = header + 1 if header is not None else self._first_record(rows)
        self.body = [cells for cells in rows[self.start :] if not is_total(cells)]
        self.width = _usual([width(cells) for cells in self.body])
        above = self.first_rows[self.start - 1] if self.start else []
        if self.start > 1 and _filled(above) > 2 and len(set(above) - {""}) == 1:
            above = self.first_rows[self.start - 2]  # over a row of units, or a ruled line
        self.header = above if self.is_named or _filled(above) >= max(self._usual - 1, 2) else []
        if self.is_named:
            self.width = width(self.header)
        self._keys = [key_of(name) for name in self.header]

    def _named_header(self, rows: list[Cells]) -> int | None:
        options = self._options
        given = {options.text_column, options.label_column, options.id_column, *options.fields}
        names = NAMES | {key_of(name) for name in given if name and not name.isdecimal()}
        found = None
        for number, cells in enumerate(rows[:TITLE_ROWS]):
            if sum(cell.strip().isalpha() for cell in cells) > VOCABULARY_WORDS:
                return number
            keys = {key_of(cell) for cell in cells if len(cell) < NAME_CHARACTERS}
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

    def values(self, column: int) -> list[str]:
        if column not in self._columns:
            cells = (row[column] for row in self.body if column < len(row))
            self._columns[column] = [labels.spelling(cell) for cell in cells if cell.strip()]
        return self._columns[column]

    def as_written(self, column: int) -> list[str]:
        """The column's values, also where `--labels` gives one, such as 1, a meaning."""
        if not self._options.label_names:
            return self.values(column)
        rows = (row for row in self.first_rows[self.start :] if not is_total(row))
        return [labels.spelling(row[column]) for row in rows if "".join(row[column:][:1]).strip()]

    def share(self, column: int, spellings: dict[str, str]) -> float:
        values = self.values(column)
        return sum(value in spellings for value in values) / max(len(values), 1)

    def _named(self, names: set[str]) -> list[int]:
        return [column for column, key in enumerate(self._keys) if key in names]

    def _names(self, columns: Sequence[int]) -> list[str]:
        header = self.header
        return [(header[n].strip() if n < len(header) else "") or str(n + 1) for n in columns]

    def column(self, name: str) -> int:
        """The column that the user means by a name, or by a number from 1."""
        every = range(max(self.width, len(self.header)))
        names = self._names(every)
        if name.strip() in names:
            return names.index(name.strip())
        if key_of(name) in self._keys:
            return self._keys.index(key_of(name))
        if name.isdecimal() and int(name) - 1 in every:
            return int(name) - 1
        raise _missing("column", name, names)

    def _label_candidates(self) -> list[int]:
        """The columns that may hold labels, of the most convincing sort that there is."""
        every = range(self.width if self.width > 1 else 0)
        named = self._named(LABEL_NAMES | LESSER_LABEL_NAMES)
        return (
            [n for n in every if self.share(n, labels.WORDS) >= 0.5]
            or [n for n in named if self.share(n, labels.SPELLINGS) >= 0.5]
            or self._named(LABEL_NAMES)
            or [n for n in every if self.share(n, labels.ANSWERS) >= CONVINCING_ANSWERS]
        )

    def has_labels(self) -> bool:
        """Whether labels alone show this to be a table. A line of prose may start "1," or "No,"."""
        return any(
            self.share(column, labels.WORDS)
            or (self.share(column, labels.FLAGS) and len(self.body) + self.is_named > 1)
            for column in self._label_candidates()
        )

    def layout(self) -> Layout:
        options, label = self._options, self._label_column()
        fields = {self._names([n])[0].lower(): n for n in map(self.column, options.fields)}
        if options.id_column:
            fields["id"] = self.column(options.id_column)
        if fields and (html := self._named({"html"})):
            fields["html"] = html[0]
        texts = self._text_columns({label, *fields.values()}, optional="html" in fields)
        return Layout(texts, label, _without_text(fields, texts), options)

    def _label_column(self) -> int | None:
        if self._options.label_column:
            return self.column(self._options.label_column)
        candidates = self._label_candidates()
        if not candidates:
            return None
        column = candidates[0]
        if self._options.labels:
            named = [n for n in self._named(LABEL_NAMES) if self.share(n, labels.SPELLINGS)]
            rivals = sorted({*candidates, *named})
            readings = {tuple(map(labels.SPELLINGS.get, self.values(n))) for n in rivals}
            if len(readings) > 1 or not self._says_spam(column):
                raise in_doubt("labels", self._names(rivals))
        return column

    def _says_spam(self, column: int) -> bool:
        """A 1 need not mean spam under `is_read` or `is_ham`, nor among 2s or -1s."""
        if self.share(column, labels.WORDS):
            return True
        values = self.values(column)
        if "1" in values and "0" not in values and {"2", "-1"} & set(values):
            return False
        if not self.header or column in self._named(LABEL_NAMES | LESSER_LABEL_NAMES):
            return True
        key = "".join(self._keys[column : column + 1])
        opposite = any(word in key for word in ("ham", "not", "non", "legit", "good", "safe"))
        return not opposite and ("spam" in key or (self.width == 2 and not self.is_named))

    def _text_columns(self, taken: set[int | None], *, optional: bool) -> list[int]:
        """The text's column, after that of its subject if there is one."""
        if self._options.text_column:
            return [self.column(self._options.text_column)]
        if named := self._named(TEXT_NAMES):
            named = [n for n in named if n not in taken] or named
            if len(named) > 1:
                raise in_doubt("text", self._names(named))
            return [n for n in self._named({"subject"})[:1] if n not in taken] + named
        if optional:
            return []
        others = [n for n in range(self.width) if n not in taken and self.values(n)]
        prose = [n for n in others if self._is_prose(n)]
        lesser = [n for n in self._named(LESSER_TEXT_NAMES) if n not in taken]
        worded = [n for n in others if any(map(str.isalpha, "".join(self.values(n))))]
        candidates = prose or lesser or worded or others
        if len(candidates) != 1:
            raise in_doubt("text", self._names(candidates or range(self.width)))
        if self.width > 2 and self.holds_ids(candidates[0]):
            raise InputError(
                "the table has IDs and numbers, but neither texts nor whole word counts: "
                "if one column does hold the texts, name it with --text-column"
            )
        return candidates

    def holds_ids(self, column: int) -> bool:
        """Whether the column has values such as "Email 17" or "memo", or is named as IDs are."""
        key = "".join(self._keys[column : column + 1])
        if key in TEXT_NAMES or self._is_prose(column):
            return False
        return key in ID_NAMES or all(map(_is_id, self.as_written(column)))

    def _is_prose(self, column: int) -> bool:
        values = self.values(column)
        openings = (value.split()[:PROSE_SAMPLE_WORDS] for value in values)
        wordy = sum(sum(map(str.isalpha, words)) >= 2 for words in openings)
        return 2 * wordy >= len(values)


def _has_label(cells: Cells) -> bool:
    return _filled(cells) > 1 and any(labels.spelling(cell) in labels.SPELLINGS for cell in cells)


def _is_id(value: str) -> bool:
    return value.isascii() and len(value.split()) <= 1 + any(map(str.isdigit, value))


def _without_text(fields: Mapping[str, int | str], texts: Sequence[object]) -> dict[str, int | str]:
    """The text may be listed among the fields, and is not read twice."""
    return {name: key for name, key in fields.items() if key not in texts or name == "id"}


def of_object(keys: tuple[str, ...], options: Options) -> Layout:
    """The layout of a JSON object. Any of the fields may be missing from it."""

    def named(given: str | None, *tiers: set[str]) -> list[str]:
        if given in keys:
            return [given]
        for names in [{key_of(given)}] if given else tiers:
            if found := [key for key in keys if key_of(key) in names]:
                return found
        if given:
            raise _missing("key", given, keys)
        return []

    wanted = {key_of(name) for name in options.fields}
    fields = {key.strip().lower(): key for key in named(None, wanted)}
    if options.id_column:
        fields["id"] = named(options.id_column)[0]
    free = [names - wanted for names in (TEXT_NAMES, LESSER_TEXT_NAMES)]
    texts = named(options.text_column, free[0], TEXT_NAMES, free[1])
    if (wanted or fields or not texts) and (html := named(None, {"html"})):
        fields["html"] = html[0]
    if len(texts) > 1 or not (texts or "html" in fields):
        raise in_doubt("text", texts or keys)
    if texts and not options.text_column and key_of(texts[0]) in TEXT_NAMES:
        texts = named(None, {"subject"} - wanted)[:1] + texts
    tiers = ({"label"}, LABEL_NAMES, {"category"}, LESSER_LABEL_NAMES)
    found = named(options.label_column, *tiers) if options.labels else []
    if len(found) > 1:
        raise in_doubt("labels", found)
    return Layout(texts, found[0] if found else None, _without_text(fields, texts), options)


def check_fields(keys: Iterable[str], options: Options) -> None:
    """Refuse a field that none of many objects has: its name is mistyped."""
    names = list(dict.fromkeys(keys))
    for field in options.fields:
        if names and key_of(field) not in map(key_of, names):
            raise _missing("key", field, names)
