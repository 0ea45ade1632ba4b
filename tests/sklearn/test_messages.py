"""SpamClassifier, as scikit-learn's users call it."""

import email
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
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
