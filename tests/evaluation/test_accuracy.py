"""Floors under the accuracy on public corpora. benchmarks/accuracy.py has the full measurement."""

import json

import pytest


def evaluate(hamsift, *arguments):
    return json.loads(hamsift("evaluate", *arguments, "--json").stdout)


@pytest.fixture
def word_counts(hamsift, corpus):
    folder = corpus("word-counts") / "word-counts"
    return lambda *options: evaluate(hamsift, folder / "train", "--test", folder / "test", *options)


@pytest.mark.parametrize(("method", "accuracy"), [("textbook", 90.2), ("presence", 90.8)])
def test_the_classic_figures(word_counts, method, accuracy):
    assert word_counts("--method", method)["accuracy_pct"] == accuracy


def test_floor_makes_the_published_mistakes(word_counts):
    found = word_counts("--method", "floor")
    assert (found["accuracy_pct"], found["unsure_pct"]) == (90.6, 0)
    assert (found["confusion"]["ham"]["spam"], found["confusion"]["spam"]["ham"]) == (74, 20)


def test_the_default_method_on_word_counts(word_counts):
    assert word_counts()["accuracy_pct"] >= 95


@pytest.mark.parametrize(
    ("archive", "path", "most"),
    [("sms", "sms.jsonl", 0.55), ("spamassassin", "spamassassin/index", 0.12)],
)
def test_a_replay_ranks_well_and_spares_good_mail(hamsift, corpus, archive, path, most):
    found = evaluate(hamsift, corpus(archive) / path, "--replay")
    assert found["one_minus_roca_pct"] <= most
    assert found["ham_marked_spam_pct"] <= 0.3
    assert found["spam_caught_pct"] >= 80
    assert found["calibration_error_pct"] <= 2
