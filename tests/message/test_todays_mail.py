"""The mails in fixtures/todays-mail give the tokens that expected.json says."""

import json
from pathlib import Path

import pytest

from hamsift.message import identity, read
from hamsift.tokens import describe

FOLDER = Path(__file__).parents[1] / "fixtures" / "todays-mail"
CASES = json.loads((FOLDER / "expected.json").read_bytes())


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("name", CASES)
def test_reads_as_expected(name, line_end):
    case = CASES[name]
    raw = (FOLDER / name).read_bytes().replace(b"\r\n", b"\n").replace(b"\n", line_end)
    message = read(raw)
    tokens = [token for _, token, _ in describe(message)]
    words = {token.removeprefix("link:") for token in tokens}
    assert [word for word in case["visible"] if word not in words] == []
    everything = " ".join([*tokens, message.subject]).lower()
    assert [text for text in case["absent"] if text.lower() in everything] == []
    assert identity(raw) == identity((FOLDER / case.get("same_message_as", name)).read_bytes())
