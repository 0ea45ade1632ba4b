"""Each way to evaluate scores what it should, with the model that it should."""

import random

import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from hamsift import Filter, InputError
from hamsift.evaluation import trials
from hamsift.evaluation.examples import example
from hamsift.evaluation.methods import Method


def message(number):
    draw, label = random.Random(number), "ham" if number % 3 else "spam"
    words = [f"w{draw.randrange(60) + 20 * (label == 'spam')}" for _ in range(12)]
    return " ".join(words), label


PAIRS = [message(number) for number in range(90)]


def examples(pairs=PAIRS, method="weighted"):
    return [example(str(row), text, label, method) for row, (text, label) in enumerate(pairs)]


def scores(plan, method="weighted"):
    return trials.run(Method(method), plan).outcomes.scores.tolist()


def test_replay_is_classify_then_learn():
    expected = []
    with Filter(":memory:") as model:
        for text, label in PAIRS:
            expected.append(model.classify(text).score)
            model.learn(text, label)
    assert scores(trials.replay(examples())) == expected


def test_split_is_one_batch_of_the_first_messages():
    with Filter(":memory:") as model:
        model.learn_many(PAIRS[:63])
        expected = [model.classify(text).score for text, _ in PAIRS[63:]]
    assert scores(trials.split(examples(), 0.7)) == expected


def test_a_classic_replay_equals_fitting_scikit_learn_afresh_for_each_message():
    pairs = [*PAIRS[:20], *PAIRS[:3], ("", "ham"), ("never seen", "spam")]
    expected = [0, 0]
    for seen in range(2, len(pairs)):
        peer = make_pipeline(CountVectorizer(), MultinomialNB())
        peer.fit(*zip(*pairs[:seen], strict=True))
        ((ham, spam),) = peer.predict_log_proba([pairs[seen][0]])
        expected.append(spam - ham)
    assert scores(trials.replay(examples(pairs, "textbook")), "textbook") == pytest.approx(expected)


def test_folds_score_each_message_once_and_share_out_the_spam():
    corpus = examples(sorted(PAIRS, key=lambda pair: pair[1]))
    plan = trials.folds(corpus, 5)
    assert plan == trials.folds(corpus, 5)
    assert sorted(int(it.source) for trial in plan for it in trial.test) == list(range(90))
    assert [sum(it.spam for it in trial.test) for trial in plan] == [6] * 5
    assert {len(trial.train) for trial in plan} == {72}


def test_copies_stay_in_one_fold_whatever_their_labels():
    copies = PAIRS + [(text, "ham") for text, _ in PAIRS[:9]]
    for trial in trials.folds(examples(PAIRS + copies), 4):
        assert not {it.opening for it in trial.train} & {it.opening for it in trial.test}


def test_the_other_ways_count_the_copies_that_they_had_learned():
    corpus = examples(PAIRS[:10] + PAIRS[8:13] + PAIRS[8:13])
    assert trials.replay(corpus)[0].repeats() == 7
    assert trials.split(corpus, 0.5)[0].repeats() == 4


def test_the_learning_curve_doubles_up_to_the_evaluation_itself():
    evaluation = trials.run(Method(), trials.held_out(examples()[:80], examples()[80:]))
    curve = dict(evaluation.learning_curve())
    assert list(curve) == [20, 40, 80]
    assert curve[80].scores.tolist() == evaluation.outcomes.scores.tolist()
    assert curve[40].scores.tolist() != curve[80].scores.tolist()


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        (lambda: trials.replay(examples(PAIRS[1:3])), "no spam"),
        (lambda: trials.held_out(examples(), []), "no messages"),
        (lambda: trials.folds(examples(PAIRS[:3] * 9), 2), "with 1 spam"),
        (lambda: trials.folds(examples(), 91), "has 90"),
        (lambda: trials.split(examples(sorted(PAIRS, key=lambda it: it[1])), 0.5), "use --folds"),
    ],
)
def test_an_evaluation_that_would_mean_nothing_is_refused(plan, cause):
    with pytest.raises(InputError, match=cause):
        plan()
