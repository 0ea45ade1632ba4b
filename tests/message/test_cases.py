"""The small mails in fixtures/mail read as expected.json says, whatever their line ends."""

import json
import unicodedata
from pathlib import Path

import pytest

from hamsift.message import identity, read

FOLDER = Path(__file__).parents[1] / "fixtures" / "mail"
CASES = json.loads((FOLDER / "expected.json").read_bytes())
LINE_ENDS = {"as saved": None, "LF": b"\n", "CRLF": b"\r\n"}


def load(name, line_end=None):
    raw = (FOLDER / name).read_bytes()
    return raw.replace(b"\r\n", b"\n").replace(b"\n", line_end) if line_end else raw


@pytest.mark.parametrize("line_end", LINE_ENDS.values(), ids=LINE_ENDS)
@pytest.mark.parametrize("name", CASES)
def test_reads_as_expected(name, line_end):
    case, message = CASES[name], read(load(name, line_end))
    places = {
        "subject": message.subject,
        "body": message.text,
        "filename": " ".join(message.filenames),
    }
    for text in case["visible"]:
        assert unicodedata.normalize("NFKC", text).lower() in places[case["where"]].lower()
    everything = " ".join([*places.values(), *dict(message.headers).values()]).lower()
    assert [text for text in case["absent"] if text in everything] == []


@pytest.mark.parametrize("name", CASES)
def test_line_ends_change_nothing(name):
    lf, crlf = load(name, b"\n"), load(name, b"\r\n")
    assert identity(lf) == identity(crlf)
    for field in ("subject", "text", "headers", "filenames", "links", "structure"):
        assert getattr(read(lf), field) == getattr(read(crlf), field)


def test_only_the_delivered_copy_shares_an_identity():
    for name, case in CASES.items():
        twin = case.get("same_message_as", name)
        assert identity(load(name)) == identity(load(twin))
    assert len({identity(load(name)) for name in CASES}) == len(CASES) - 1
