from hashlib import sha256
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamsift.limits import LESSON_TOKENS
from hamsift.message import WordCounts, read
from hamsift.model.parameters import FIELD_WEIGHTS
from hamsift.tokens import FIELDS, describe, tokenise, trim
from hamsift.tokens.fields import SCHEME_1_FIELDS, split

MAIL = b"""Received: from mx.example.com ([192.0.2.7]) by mail.example.org; Tue, 4 Mar 2025 09:15:02
From: Front Desk <desk@example.com>
Subject: Cheap toner
Date: Tue, 04 Mar 2025 09:15:00 +0000
Message-ID: <AB12.cd@example.com>
Content-Type: text/html; charset=utf-8

<p>Call 5550100 <a href="https://shop.example.net/toner">today</a>, caf\xc3\xa9!</p>
"""


def tokens(content, field):
    return [token for name, token, _ in describe(read(content)) if name == field]


def unpacked(vector):
    sizes, hashes = split(vector)
    return dict(zip(FIELDS, sizes, strict=True)), list(hashes)


def test_stored_models_still_understand_new_messages():
    """Models keep these hashes and not the text, so new tokens belong in new fields."""
    samples = [MAIL, "WIN a £1000 prize: v.i.a.g.r.a, 免费 Привет नमस्ते"]
    digest = sha256()
    for sample in samples:
        sizes, hashes = split(tokenise(read(sample)))
        digest.update(sizes[:SCHEME_1_FIELDS])
        digest.update(hashes[: sum(sizes[:SCHEME_1_FIELDS])])
    assert digest.hexdigest()[:16] == "6b5f23bfaaae6a5f"


def test_every_field_has_its_own_id_and_a_weight():
    assert list(FIELDS.values()) == list(range(len(FIELDS)))
    assert FIELD_WEIGHTS.keys() == FIELDS.keys()


def test_words_count_once_whatever_their_case():
    assert tokens("Win WIN win, ПРИЗ приз", "body") == ["win", ",", "приз"]
    assert tokens("Win WIN now", "body-pair") == ["win win", "win now"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("免费VIP礼", ["免", "费", "vip", "礼"]),
        ("ลด", ["ล", "ด"]),
        ("नमस्ते दुनिया।", ["नमस्ते", "दुनिया", "।"]),
    ],
)
def test_each_script_is_split_in_its_own_way(text, expected):
    assert tokens(text, "body") == expected


@pytest.mark.parametrize("disguise", ["v.i.a.g.r.a", "V I A G R A", "vi-ag_ra", "via*gra"])
def test_a_split_word_is_also_read_whole(disguise):
    [plain] = [key for *name, key in describe(read("viagra")) if name == ["body", "viagra"]]
    assert ("body", "viagra", plain) in describe(read(f"buy {disguise} now"))


def test_ordinary_short_words_are_not_glued():
    assert tokens("I am a cat. So", "body") == ["i", "am", "a", "cat", ".", "so"]


def test_a_mail_gives_each_kind_of_token():
    assert tokens(MAIL, "subject-pair") == ["cheap toner"]
    assert {"from:example.com", "from:desk@example", "received:192.0"} <= {*tokens(MAIL, "header")}
    assert {"link:example.net", "link:toner"} <= {*tokens(MAIL, "link")}
    assert {"order:from>date", "message-id:<A9.a@a.a>"} <= {*tokens(MAIL, "layout")}
    assert "text/html" in tokens(MAIL, "markup")
    assert "digit-run:7" in tokens(MAIL, "measure")
    assert tokens(MAIL, "shape") == ["Aa", "9", "a,", "a!"]


def test_the_time_of_a_mail_is_no_evidence():
    later = MAIL.replace(b"Mar 2025", b"Oct 2031").replace(b"Tue", b"Sat")
    assert tokenise(read(later)) == tokenise(read(MAIL))


def test_only_bare_texts_give_character_runs():
    assert tokens("Prize", "gram") == ["pri", "riz", "ize"]
    assert not tokens(MAIL, "gram")


def test_word_counts_give_their_words():
    found = describe(WordCounts("1", {"win": 3, "never": 0}))
    assert [name for *name, _ in found] == [["body", "win"], ["script", "latin"]]


def test_a_long_text_loses_no_word_or_pair():
    words = [f"w{number}" for number in range(3000)]
    text = " ".join(words)
    assert tokens(text, "body") == words
    assert tokens(text, "body-pair") == [f"{a} {b}" for a, b in pairwise(words)]


@given(st.text() | st.text("ab1 .-@\nÉ免", max_size=2000) | st.binary().map(MAIL.__add__))
def test_describe_names_exactly_the_vector(content):
    message = read(content)
    sizes, hashes = unpacked(tokenise(message))
    described = describe(message)
    assert [key for _, _, key in described] == hashes
    assert len(set(hashes)) == len(hashes)
    assert [field for field, _, _ in described] == [f for f in FIELDS for _ in range(sizes[f])]


def test_only_so_many_tokens_are_named_and_only_so_long():
    message = read("x" * 5000 + "".join(f" w{number}" for number in range(3 * LESSON_TOKENS)))
    described = describe(message)
    assert [key for _, _, key in described] == unpacked(trim(tokenise(message)))[1]
    assert described[0][1] == "x" * 200
    assert describe(message, [described[5][2]]) == [described[5]]


def test_a_huge_lesson_keeps_both_of_its_ends():
    vector = tokenise(read(" ".join(f"w{number}" for number in range(3 * LESSON_TOKENS))))
    (sizes, hashes), (kept_sizes, kept) = unpacked(vector), unpacked(trim(vector))
    assert kept_sizes == {field: min(size, LESSON_TOKENS) for field, size in sizes.items()}
    assert len(kept) == sum(kept_sizes.values())
    assert (kept[0], kept[LESSON_TOKENS - 1]) == (hashes[0], hashes[sizes["body"] - 1])
