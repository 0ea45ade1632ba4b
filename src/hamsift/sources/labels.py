"""The ways in which people and programs say "spam" and "ham"."""

from __future__ import annotations

from collections.abc import Mapping

from hamsift.errors import InputError
from hamsift.sources.record import SHOWN_LABEL_CHARACTERS

LONGEST_SPELLING = 30


def _meaning(label: str, spellings: str) -> dict[str, str]:
    return dict.fromkeys(spellings.split(","), label)


WORDS = _meaning("spam", "spam,junk") | _meaning(
    "ham", "ham,not spam,not_spam,not-spam,notspam,nonspam,non-spam,non spam,legit,legitimate"
)
FLAGS = _meaning("spam", "1,true,wahr,vrai,verdadero") | _meaning(
    "ham", "0,false,falsch,faux,falso"
)
ANSWERS = FLAGS | {"yes": "spam", "no": "ham"}  # to the question "is it spam?"
SPELLINGS = WORDS | ANSWERS


def spelling(value: object) -> str:
    """A cell in the form that the tables above have, if it is short enough to be in one."""
    text = str(value).strip().lower()
    if text in SPELLINGS or len(text) > LONGEST_SPELLING:
        return text
    if not text.isascii():
        from unicodedata import normalize

        text = normalize("NFKC", text)
    # A spreadsheet may write 1 as "1.0", "1,00" or "01".
    try:
        return f"{float(text.replace(',', '.')):.15g}" if text[:1].isdigit() else text
    except ValueError:
        return text


def meanings(own: Mapping[str, str]) -> dict[str, str]:
    """The label for each spelling, given a table's own. Beside `2=spam`, a 1 has no meaning."""
    if not own:
        return SPELLINGS
    given = {spelling(value): label for value, label in own.items()}
    coded = [value for value in given if value in ANSWERS or value.lstrip("-").isdecimal()]
    agree = all(ANSWERS.get(value) == given[value] for value in coded)
    return (SPELLINGS if agree else WORDS) | given


def parse(value: object) -> str | None:
    """The label that a cell or a JSON value stands for, or None if it is empty."""
    text = "" if value is None else spelling(value)
    if text and text not in SPELLINGS:
        shown = str(value).strip()[:SHOWN_LABEL_CHARACTERS]
        raise InputError(f"unknown label {shown!r}: use spam or ham, 1 or 0, or true or false")
    return SPELLINGS.get(text)
