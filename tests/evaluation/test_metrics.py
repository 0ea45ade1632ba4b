"""The figures, against scikit-learn's and against sums done by hand."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from hamsift import Verdict
from hamsift.evaluation.metrics import Outcomes


def outcomes(ham=(), spam=()):
    verdicts = [
        Verdict("spam" if score > 2 else "ham" if score < -2 else "unsure", score)
        for score in (*ham, *spam)
    ]
    return Outcomes.of([False] * len(ham) + [True] * len(spam), verdicts)


scores = st.lists(st.integers(-6, 6), min_size=1, max_size=30)


@given(scores, scores)
def test_one_minus_roca_equals_scikit_learns_with_ties(ham, spam):
    found = outcomes(ham, spam)
    expected = 100 * (1 - roc_auc_score(found.spam, found.scores))
    assert found.one_minus_roca() == pytest.approx(expected, abs=1e-9)


def test_the_interval_agrees_with_drawing_the_messages_themselves():
    draw = np.random.default_rng(1)
    ham, spam = draw.normal(-1, 1, 300), draw.normal(1, 1, 100)
    figures = [
        100 * np.mean(draw.choice(ham, 300)[:, None] > draw.choice(spam, 100)) for _ in range(2000)
    ]
    expected = np.percentile(figures, [2.5, 97.5])
    assert outcomes(ham, spam).one_minus_roca_interval() == pytest.approx(expected, rel=0.06)


def test_accuracy_forces_a_choice_and_the_rest_use_verdicts():
    figures = outcomes(ham=[-9, -5, -1, 1, 3], spam=[-3, 0, 5, 9]).figures()
    assert figures["confusion"] == {
        "ham": {"ham": 2, "unsure": 2, "spam": 1},
        "spam": {"ham": 1, "unsure": 1, "spam": 2},
    }
    assert figures["accuracy_pct"] == pytest.approx(100 * 5 / 9)
    assert figures["unsure_pct"] == pytest.approx(100 * 3 / 9)
    assert figures["precision_pct"] == pytest.approx(100 * 2 / 3)
    assert (figures["ham_marked_spam_pct"], figures["spam_caught_pct"]) == (20, 50)


def test_calibration_error_is_the_gap_between_claim_and_fact():
    three_to_one = np.log(3)
    assert outcomes([three_to_one], [three_to_one] * 3).calibration_error() == pytest.approx(0)
    assert outcomes([three_to_one], [three_to_one]).calibration_error() == pytest.approx(25)
    assert outcomes([-5000, 5000], [5000] * 2).calibration_error() == pytest.approx(25)


def test_what_one_class_leaves_undefined_is_null():
    figures = json.loads(json.dumps(outcomes(ham=[-9, -5]).figures(), allow_nan=False))
    assert figures["accuracy_pct"] == 100
    assert figures["one_minus_roca_pct"] is figures["spam_caught_pct"] is None


def test_the_most_confident_mistakes_come_first():
    found = outcomes(ham=[1, -9, 7, 3], spam=[-1, 9, -4])
    assert found.worst(spam=False, most=2) == [2, 3]
    assert found.worst(spam=True, most=5) == [6, 4]
