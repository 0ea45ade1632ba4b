"""SpamClassifier, as scikit-learn's users call it."""

import email
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from hamsift import Filter
from hamsift.sklearn import SpamClassifier

SPAM = [f"WIN a free prize of ${n}00 now, claim your cash" for n in range(30)]
HAM = [f"shall we move the meeting to room {n}? see you at lunch" for n in range(30)]
TEXTS, LABELS = SPAM + HAM, ["spam"] * 30 + ["ham"] * 30
NEW = ["WIN a free prize now, claim your cash", "shall we move the meeting? see you at lunch"]


def test_it_gives_the_filters_own_answers():
    model = pickle.loads(pickle.dumps(SpamClassifier().fit(TEXTS, LABELS)))
    asked = [*NEW, "zzz"]
    with Filter(":memory:") as direct:
        direct.learn_many(zip(TEXTS, LABELS, strict=True))
        verdicts = direct.classify_many(asked)
    assert model.decision_function(asked).tolist() == [it.score for it in verdicts]
    assert model.verdicts(asked).tolist() == [it.label for it in verdicts]
    assert model.predict_proba(asked)[:, 1] == pytest.approx([it.probability for it in verdicts])
    assert model.explain(NEW[0]).score == verdicts[0].score


@pytest.mark.parametrize(
    ("spam", "ham"), [("spam", "ham"), (1, 0), (True, False), (1.0, -1.0), ("Junk", "ok")]
)
def test_labels_come_back_as_given(spam, ham):
    model = SpamClassifier().fit(TEXTS, [spam] * 30 + [ham] * 30)
    assert model.predict(NEW).tolist() == [spam, ham]
    assert model.classes_[model.predict_proba(NEW).argmax(axis=1)].tolist() == [spam, ham]
    assert model.explain(NEW[0]).score > 0 > model.explain(NEW[1]).score


@pytest.mark.parametrize(("spam", "ham"), [("bad", "good"), (2, 1)])
def test_verdicts_never_guess_which_label_is_spam(spam, ham):
    labels = [spam] * 30 + [ham] * 30
    model = SpamClassifier().fit(TEXTS, labels)
    assert model.predict(NEW).tolist() == [spam, ham]
    with pytest.raises(ValueError, match="spam_label"):
        model.verdicts(NEW)
    assert SpamClassifier(spam_label=spam).fit(TEXTS, labels).verdicts(NEW)[1] == "ham"


def as_mail(texts):
    return [f"Subject: note\n\n{text}\n".encode() for text in texts]


@pytest.mark.parametrize(
    "form",
    [
        tuple,
        iter,
        np.array,
        lambda texts: list(np.array(texts)),
        lambda texts: pd.Series(texts, index=range(len(texts), 0, -1)),
        lambda texts: pd.DataFrame({"text": texts}),
        as_mail,
        lambda texts: np.array(as_mail(texts)),
        lambda texts: list(map(email.message_from_bytes, as_mail(texts))),
    ],
)
def test_messages_in_any_container(form):
    model = SpamClassifier().fit(form(TEXTS), pd.Series(LABELS, dtype="category"))
    assert model.predict(form(NEW)).tolist() == ["spam", "ham"]


def test_a_data_frame_holds_records():
    authors = [f"{name} {n}" for name in ("Pill Depot", "Ann Lee") for n in range(30)]
    frame = pd.DataFrame({"author": authors, "url": np.nan, "text": "Nice post"})
    assert cross_val_score(SpamClassifier(), frame, LABELS, cv=3).min() == 1
    explanation = SpamClassifier().fit(frame, LABELS).explain({"author": "Pill", "text": "Hi"})
    assert explanation.evidence[0].token == "author:pill"


def test_partial_fit_learns_as_fit_does():
    whole, model = SpamClassifier().fit(TEXTS, LABELS), SpamClassifier()
    with pytest.raises(ValueError, match="classes must be passed"):
        model.partial_fit(SPAM, LABELS[:30])
    model.partial_fit(SPAM, LABELS[:30], classes=["spam", "ham"]).partial_fit(HAM, LABELS[30:])
    assert model.decision_function(NEW) == pytest.approx(whole.decision_function(NEW))
    with pytest.raises(ValueError, match="not among the classes"):
        model.partial_fit(["a"], ["eggs"])


def test_one_more_lesson_counts_at_once_and_only_once():
    model = pickle.loads(pickle.dumps(SpamClassifier().fit(TEXTS, LABELS)))
    novel = ["zebra quagga okapi"]
    scores = [model.decision_function(novel)[0]]
    for label in ("spam", "spam", "ham"):
        scores.append(model.partial_fit(novel, [label]).decision_function(novel)[0])
    assert scores[3] < scores[0] < scores[1] == scores[2]
    assert model.scorer_.lessons == (31, 30)


def test_sample_weight():
    def score(weights):
        texts, labels = [*TEXTS, "zebra one", "zebra two"], [*LABELS, "spam", "ham"]
        return SpamClassifier().fit(texts, labels, weights).decision_function(["zebra"])[0]

    assert score([1] * 60 + [1, 5]) < score(None) < score([1] * 60 + [5, 1])
    assert score([0.001] * 62) == pytest.approx(score(None))
    without = SpamClassifier().fit(TEXTS, LABELS).decision_function(["zebra"])[0]
    assert score([1] * 60 + [0, 0]) == without


def test_one_versus_rest():
    codes = [f"your code is {n}123, tell it to nobody" for n in range(30)]
    model = OneVsRestClassifier(SpamClassifier()).fit(TEXTS + codes, LABELS + ["code"] * 30)
    assert model.predict([*NEW, "your code is 55"]).tolist() == ["spam", "ham", "code"]


def test_in_a_grid_search():
    pipeline = make_pipeline(FunctionTransformer(np.char.lower), SpamClassifier())
    grid = {"spamclassifier__false_positive_rate": [0.001, 0.01]}
    search = GridSearchCV(pipeline, grid, cv=3, scoring="roc_auc", error_score="raise")
    assert search.fit(TEXTS, LABELS).best_score_ == 1


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ("ab", [0, 1], "not one message"),
        (pd.Series(["a", None]), [0, 1], "row 1 of X"),
        (["a", "b"], [0, np.nan], "row 1 of y"),
        (pd.DataFrame({"body": ["a", "b"], "author": "Ann"}), [0, 1], "'text' or 'html'"),
        (np.ones((2, 2)), [0, 1], "one column"),
        (["a", "b"], [1, 1], "two classes"),
        (["a", "b", "c"], [0, 1, 2], "two classes"),
        (["a", "b", "c"], [0, 1], "inconsistent"),
    ],
)
def test_misuse_names_its_cause(X, y, cause):
    with pytest.raises(ValueError, match=cause):
        SpamClassifier().fit(X, y)


def test_predicting_needs_a_fit():
    with pytest.raises(NotFittedError):
        SpamClassifier().predict(NEW)
