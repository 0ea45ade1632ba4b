import uuid

import numpy
import pytest

from hamsift import Filter, InputError, LimitError, limits
from hamsift.message import identity, read
from hamsift.tokens import describe, tokenise

NAN = float("nan")
MAIL = b"From: ann@example.org\nSubject: Lunch\n\nAt noon?\n"


def field_tokens(**fields):
    return {token for field, token, _ in describe(read(fields)) if field == "field"}


def test_a_text_alone_is_the_bare_text():
    record = {"text": "Nice post\r\n", "url": "", "author": None, "ip": NAN, "id": None}
    assert tokenise(read(record)) == tokenise(read("Nice post"))
    assert identity(record) == identity("Nice post")


def test_fields_tell_two_lessons_apart_in_any_order():
    ann = {"author": "Ann", "url": "a.example", "text": "Nice post"}
    assert identity(ann) == identity(dict(reversed(ann.items())))
    assert identity(ann) != identity(ann | {"author": "Pill Depot"})


def test_numpys_values_count_as_pythons_do():
    given = {"tags": numpy.array(["a", "b"]), "n": numpy.float32("nan"), "to": bytearray(b"Ann")}
    assert read(given).fields == read({"tags": ["a", "b"], "to": "Ann"}).fields


def test_an_id_is_the_whole_identity():
    assert identity({"id": 17, "text": "a"}) == identity({"ID": "17"}) == identity({"id": 17.0})
    assert identity({"id": "17"}) not in (identity("17"), identity({"id": "18"}))
    assert identity({"id": uuid.UUID(int=1)}) == identity({"id": str(uuid.UUID(int=1))})
    assert not field_tokens(id="comment-17")


@pytest.mark.parametrize(
    ("value", "tokens"),
    [
        ("Pill  Depot", {"pill depot", "pill", "depot"}),
        ("203.0.113.7", {"203.0.113.7", "203.0.113.0/24", "203.0.0.0/16"}),
        ("::ffff:203.0.113.7", {"203.0.113.7", "203.0.113.0/24", "203.0.0.0/16"}),
        (
            "2001:DB8:1:2:0::9",
            {"2001:db8:1:2::9", "2001:db8:1:2::/64", "2001:db8:1::/48", "2001:db8::/32"},
        ),
        ("Ann+x@Pills.example", {"ann@pills.example", "@pills.example", "@.example", "ann"}),
        (
            "https://bank.example@www.pills.example:8080/buy",
            {"pills.example", ".example", "pills", "buy"},
        ),
        ("http://203.0.113.7/", {"203.0.113.7", "203.0.113.0/24", "203.0.0.0/16"}),
        (["red", True], {"red", "true"}),
    ],
)
def test_values_are_tokenised_as_what_they_are(value, tokens):
    assert field_tokens(x=value) == {f"x:{token}" for token in tokens}


def test_nested_keys_are_fields():
    assert field_tokens(author={"Name": "Ann"}) == {"author.name:ann"}


def test_html_is_read_as_it_is_shown():
    html = '<p>Buy <a href="http://pills.example">pills</a></p><p style="display:none">at noon</p>'
    message = read({"html": html})
    assert (message.text, message.links) == ("Buy pills", ["http://pills.example"])
    assert read({"text": "Hello", "html": html}).text.split() == ["Hello", "Buy", "pills"]


def test_bytes_as_the_text_are_a_mail():
    assert identity({"text": MAIL}) == identity(MAIL)
    message = read({"id": 1, "text": MAIL, "folder": "Inbox"})
    assert (message.subject, message.fields) == ("Lunch", [("folder", "Inbox")])


@pytest.mark.parametrize("record", [{"text": 5}, {"html": ["<p>"]}, {"id": {"a": 1}}])
def test_a_value_of_the_wrong_type_is_named(record):
    with pytest.raises(InputError, match=f"{next(iter(record))!r} must be a string"):
        read(record)


def test_limits(monkeypatch):
    endless = {}
    endless["again"] = endless
    for record in (endless, {"tags": ["a"] * 2000}, dict.fromkeys(range(2000), "a")):
        with pytest.raises(LimitError, match="1,000 values"):
            read(record)
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 100)
    with pytest.raises(LimitError, match="100 characters"):
        read({"text": "a" * 60, "author": "b" * 60})


def test_fields_decide_between_equal_texts_and_are_explained():
    filter = Filter(":memory:")
    filter.learn_many(
        ({"author": f"{name} {n}", "ip": f"{network}.{n}", "text": "Nice post"}, label)
        for n in range(30)
        for name, network, label in [("Pills", "203.0.113", "spam"), ("Ann", "192.0.2", "ham")]
    )
    explanation = filter.explain({"author": "Bob", "ip": "203.0.113.200", "text": "Nice post"})
    assert explanation.probability > 0.8
    assert explanation.evidence[0].token.startswith("ip:203.0.")
    assert filter.classify({"author": "Ann", "html": "<p>Nice post</p>"}).probability < 0.2
