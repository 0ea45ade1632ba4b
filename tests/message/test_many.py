import numpy
import pandas
import pytest

from hamsift import Filter, InputError

SPAM, HAM = "Claim your cash prize 中奖了", "Minutes of the meeting 明天见"
NAN = float("nan")


@pytest.fixture(scope="module")
def filter():
    with Filter(":memory:") as filter:
        filter.learn_many((f"{it} {n}", it == SPAM) for n in range(30) for it in (SPAM, HAM))
        yield filter


@pytest.mark.parametrize(
    "collect",
    [
        iter,
        numpy.array,
        lambda texts: numpy.array(texts).reshape(-1, 1),
        pandas.Series,
        lambda texts: pandas.DataFrame({"message": texts}),
        lambda texts: pandas.DataFrame({"Text": texts, "url": [NAN, pandas.NA], "id": [1, 2]}),
    ],
)
def test_a_verdict_for_each_row(filter, collect):
    assert filter.classify_many(collect([SPAM, HAM])) == list(map(filter.classify, [SPAM, HAM]))


@pytest.mark.parametrize("one", [SPAM, SPAM.encode(), {"text": SPAM}])
def test_one_message_is_not_many(filter, one):
    for method in (filter.classify_many, filter.forget_many, filter.words):
        with pytest.raises(InputError, match="not one message"):
            method(one)


def test_a_frame_must_say_which_column_is_the_text(filter):
    frame = pandas.DataFrame({"v1": ["spam"], "v2": [SPAM]})
    with pytest.raises(InputError, match="'text' or 'html'"):
        filter.classify_many(frame)
    with pytest.raises(InputError, match="pairs"):
        filter.learn_many(frame)


def test_a_missing_value_names_its_row(filter):
    with pytest.raises(InputError, match="row 1 of the messages has nan"):
        filter.classify_many([SPAM, NAN])
    with pytest.raises(InputError, match=r"row 1 .*\(index 9\) has nan"):
        filter.classify_many(pandas.DataFrame({"text": [SPAM, NAN], "author": "Ann"}, [8, 9]))
    for pair in [(NAN, "ham"), (HAM, NAN)]:
        with pytest.raises(InputError, match=r"row 1\b"):
            Filter(":memory:").learn_many([(SPAM, "spam"), pair])


def test_words(filter):
    found = filter.words([SPAM, HAM, "Unseen, " + HAM] * 200)
    sides = {side: {it.word for it in found if it.label == side} for side in ("spam", "ham")}
    assert sides["spam"] == {"claim", "your", "cash", "prize", "中奖", "奖了"}
    assert sides["ham"] == {"minutes", "of", "the", "meeting", "明天", "天见"}
    assert {(it.label, it.messages) for it in found} == {("spam", 200), ("ham", 400)}


def test_the_words_of_a_subject_without_spaces():
    filter = Filter(":memory:")
    spam, ham = (f"From: a@far.example\nSubject: {it}\n\nHi".encode() for it in ("中奖", "明天"))
    filter.learn_many([(spam, "spam"), (ham, "ham")])
    found = [(it.word, it.label) for it in filter.words([spam, ham]) if it.field == "subject"]
    assert found == [("中奖", "spam"), ("明天", "ham")]


def test_an_edited_record_replaces_its_lesson():
    filter = Filter(":memory:")
    filter.learn(HAM, "ham")
    assert filter.learn({"id": 1, "text": "toner"}, "spam") == "learned"
    assert filter.learn({"id": 1, "text": "toner"}, "spam") == "already_known"
    assert filter.learn({"id": 1, "text": "casino"}, "spam") == "learned"
    with pytest.raises(InputError, match="nothing but its id"):
        filter.learn({"id": 1}, "ham")
    assert [it.word for it in filter.words(["toner casino"])] == ["casino"]
    filter.check()
    assert filter.forget({"id": 1}) and filter.lessons == (1, 0)
