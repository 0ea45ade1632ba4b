"""The plain-language reasons."""

import re
from pathlib import Path

import pytest

from hamsift import Filter, reasons
from hamsift.verdict import Evidence, Explanation, Verdict

README_EXAMPLE = "You have WON a cash prize! Call now to claim your free reward"
MAILS = sorted((Path(__file__).parent / "fixtures/mail").glob("*.eml"))


def explained(*tokens):
    evidence = [Evidence(token, field, share) for field, token, share in tokens]
    evidence.sort(key=lambda item: -abs(item.contribution))
    return Explanation(Verdict("spam", sum(share for *_, share in tokens)), 0, evidence, 0)


def said(*tokens):
    return [(reason.text, reason.contribution) for reason in reasons.each_side(explained(*tokens))]


def test_a_word_is_listed_once_wherever_it_stands():
    assert said(
        ("body", "prize", 1),
        ("opening", "prize", 0.5),
        ("subject", "prize", 0.125),
        ("body-pair", "prize !", 0.125),
        ("body-pair", "cash prize", 1),
        ("body-pair", "call now", 0.5),
        ("body", "now", 0.25),
        ("body", "lunch", -1),
    ) == [('"prize"', 1.75), ('"call now"', 0.5), ('"lunch"', -1)]


def test_tokens_on_one_topic_are_one_sign_with_an_example_from_its_side():
    assert said(
        ("measure", "rough-length:6", 1),
        ("measure", "length:12", 2),
        ("header", "from:org", -1.25),
        ("header", "from:com", 1),
        ("header", "sender:pills.example", 0.75),
        ("body-pair", "! !", 0.25),
    ) == [
        ("its length", 3),
        ('its sender ("pills.example")', 0.5),
        ('its punctuation ("!!")', 0.25),
    ]


def test_in_chinese_pairs_are_the_words():
    assert said(("body-pair", "发 票", 2), ("body", "发", 1))[0] == ('"发票"', 2)


def test_an_unknown_field_goes_by_its_name():
    assert said(("sky-colour", "blue", 2), ("other", "author:ann", 1)) == [
        ('its sky colour ("blue")', 2),
        ('its author ("ann")', 1),
    ]


def test_a_records_field_is_named_whatever_it_is_called():
    assert said(("field", "length:long", 1)) == [('its length field ("long")', 1)]


def test_a_senders_tokens_are_worded():
    assert said(("sender", "from-name:bank", 2), ("sender", "differs:reply-to", 1)) == [
        ('its sender ("bank")', 2),
        ("replies go to another domain than its sender's", 1),
    ]


def test_a_sender_rule_is_named():
    assert said(("rule", "allow @x.example", -20)) == [
        ('its sender is on the allow list ("@x.example")', -20)
    ]


def test_signs_do_not_crowd_out_words():
    signs = [("other", f"sign{n}:x", 5 + n) for n in range(6)]
    found = reasons.strongest(explained(*signs, ("body", "win", 1), ("body", "cash", 2)), 5)
    assert [reason.contribution for reason in found] == [10, 9, 8, 2, 1]


@pytest.mark.parametrize("content", [README_EXAMPLE, *MAILS], ids=lambda it: str(it)[-20:])
def test_no_reason_is_a_raw_token(content):
    with Filter() as model:
        explanation = model.explain(content.read_bytes() if isinstance(content, Path) else content)
    found = reasons.each_side(explanation)
    assert len({reason.text for reason in found}) == len(found)
    for reason in found:
        wording = r'"[^:]+"' if reason.is_word else r"""[a-z][a-zA-Z ,'-]+( \((".+"|DMARC)\))?"""
        assert re.fullmatch(wording, reason.text)
