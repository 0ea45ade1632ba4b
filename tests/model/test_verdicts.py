"""The weighted model, as a user of `Filter` meets it."""

import math
import pickle
import random
from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamsift import Filter, InputError
from hamsift.message import read
from hamsift.tokens import describe

WORDS = {
    "spam": "win prize cash claim free offer winner bonus urgent loan casino pills cheap click",
    "ham": "meeting agenda lunch report minutes draft review budget train garden dinner notes",
}
COMMON = "the a to you your for and is on this now today please we"


def lessons(count, seed=0):
    draw = random.Random(seed)
    return [
        (" ".join(draw.choices(f"{words} {COMMON}".split(), k=12)), label)
        for _ in range(count)
        for label, words in WORDS.items()
    ]


def taught(pairs, **settings):
    model = Filter(":memory:", **settings)
    model.learn_many(pairs)
    return model


@pytest.fixture(scope="module")
def model():
    with taught(lessons(100)) as model:
        yield model


def test_new_messages_get_their_label(model):
    texts, labels = zip(*lessons(50, seed=1), strict=True)
    verdicts = model.classify_many(texts)
    assert [verdict.score > 0 for verdict in verdicts] == [label == "spam" for label in labels]
    assert sum(it.label == label for it, label in zip(verdicts, labels, strict=True)) >= 90
    assert verdicts == [model.classify(text) for text in texts]


@given(st.lists(st.sampled_from(" ".join(WORDS.values()).split()) | st.text()).map(" ".join))
def test_an_explanation_sums_to_the_score(model, text):
    explanation = model.explain(text)
    contributions = [item.contribution for item in explanation.evidence]
    assert explanation.score == model.classify(text).score
    assert explanation.bias + sum(contributions) == pytest.approx(explanation.score, abs=1e-9)
    assert contributions == sorted(contributions, key=abs, reverse=True)


def test_an_explanation_names_words_on_both_sides_and_no_unseen_one(model):
    evidence = model.explain("casino agenda zeppelin").evidence
    words = {item.token: item.contribution for item in evidence if item.field == "body"}
    assert words.keys() == {"casino", "agenda"}
    assert words["casino"] > 0 > words["agenda"]


def test_a_100000_word_message_neither_underflows_nor_overflows():
    long = {label: " ".join(f"{label}{number}" for number in range(100_000)) for label in WORDS}
    with taught([*lessons(20), *((text, label) for label, text in long.items())]) as model:
        spam, ham = model.classify_many(long.values())
    assert 0 <= ham.probability < 0.1 and 0.9 < spam.probability <= 1
    assert math.isfinite(spam.score - ham.score)


def test_a_flood_of_unseen_words_does_not_hide_the_text():
    def mail(text):
        return f"Subject: hello\n\n{text}\n".encode()

    padding = " ".join(f"q{number}z" for number in range(100_000))
    with taught((mail(text), label) for text, label in lessons(100)) as model:
        assert model.classify(mail(f"{padding} {WORDS['spam']}")).label == "spam"


@pytest.mark.parametrize("known", [[], ["spam"], ["ham"]])
def test_with_a_class_missing_all_is_unsure_and_status_says_why(known):
    with taught(pair for pair in lessons(30) if pair[1] in known) as model:
        assert {it.label for it in model.classify_many(WORDS.values())} == {"unsure"}
        missing = model.status()["missing"]
    assert {label for label in WORDS if label in missing} == WORDS.keys() - known


def test_the_order_of_a_batch_changes_no_score(model):
    with taught(sorted(lessons(100), key=lambda pair: pair[::-1])) as other:
        assert other.classify_many(WORDS.values()) == model.classify_many(WORDS.values())


def test_a_correction_carries_over_to_a_near_copy():
    text = "claim your free prize at the village raffle today"
    with taught(lessons(100)) as model:
        assert model.classify(text).score > 0
        model.learn(text, "ham")
        assert model.classify(text.replace("today", "tonight")).score < 0


def test_very_short_and_attachment_only_messages_can_be_learned():
    mail = EmailMessage()
    mail.add_attachment(b"\0", "application", "zip", filename="invoice.zip")
    with taught(lessons(100)) as model:
        for message in ("k", mail):
            assert model.learn(message, "spam") == "learned"
            assert model.classify(message).score > 0


def test_a_lower_false_positive_rate_raises_the_cut(model):
    calibration = model.scorer().calibration
    rates = 0.05, 0.01, 0.002, 0.0001, 1e-7
    cuts = [calibration.spam_cut(rate, *model.lessons) for rate in rates]
    assert cuts == sorted(set(cuts))
    with taught(lessons(100), false_positive_rate=0.0001) as strict:
        assert strict.scorer().spam_cut == cuts[3]


@pytest.mark.parametrize("rate", [0, -1, 0.5, math.nan, "often"])
def test_a_senseless_false_positive_rate_is_refused(rate):
    with pytest.raises(InputError, match="false-positive rate"):
        Filter(":memory:", false_positive_rate=rate)


def test_a_scorer_pickles_and_outlives_later_lessons():
    with taught(lessons(30)) as model:
        scorer = model.scorer()
        before = scorer.classify("cheap lunch")
        model.learn("cheap lunch", "ham")
    assert pickle.loads(pickle.dumps(scorer)).classify("cheap lunch") == before


@pytest.mark.parametrize(
    "text",
    [
        "Привет! Давай пообедаем завтра, please",
        "Выиграйте приз прямо сейчас на сайте: win cash bonus",
        "免费领取奖品 win prize cash",
        "ประชุมพรุ่งนี้ตอนเช้า meeting agenda",
    ],
)
def test_a_text_in_a_script_that_was_never_taught_is_unsure(text):
    with taught(lessons(100)) as model:
        assert model.classify(text).label == "unsure"
        label = "spam" if "win" in text else "ham"
        model.learn(text[:-3], label)
        assert model.classify(text).label == label


def test_mail_teaches_a_script_too_and_is_judged_in_any():
    with taught(
        (f"Subject: hi\n\n{text}".encode(), label) for text, label in lessons(100)
    ) as model:
        assert model.classify(WORDS["ham"]).label == "ham"
        foreign = f"{WORDS['ham']} {'привет ' * 20}"
        assert model.classify(foreign).label == "unsure"
        assert model.classify(f"Subject: hi\n\n{foreign}".encode()).label == "ham"


def test_a_few_foreign_letters_or_none_at_all_do_not_make_it_unsure(model):
    assert model.classify(f"{WORDS['spam']} café 免 приз").label == "spam"
    assert not [it for it in describe(read("12:30 :-)")) if it[0] == "script"]
