"""Floors under the accuracy on public corpora. benchmarks/accuracy.py has the full measurement."""

import json
from statistics import geometric_mean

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
    assert word_counts()["accuracy_pct"] >= 98


def test_replays_beat_the_peers_and_spare_good_mail(hamsift, corpus):
    best_peers = {
        corpus("spamassassin") / "spamassassin/index": 0.1626,
        corpus("enron") / "enron1.jsonl": 0.2627,
        corpus("enron") / "enron2.jsonl": 0.1181,
        corpus("enron") / "enron3.jsonl": 0.1324,
        corpus("sms") / "sms.jsonl": 1.7786,
    }
    runs = {path: evaluate(hamsift, path, "--replay") for path in best_peers}
    ratios = [run["one_minus_roca_pct"] / best_peers[path] for path, run in runs.items()]
    assert geometric_mean(ratios) <= 0.25
    assert max(ratios) <= 0.5
    assert max(run["calibration_error_pct"] for run in runs.values()) <= 2

    def marked_spam(label):
        rows = [run["confusion"][label] for run in runs.values()]
        return sum(row["spam"] for row in rows) / sum(sum(row.values()) for row in rows)

    assert marked_spam("ham") <= 0.002
    # That counts the 680 spams with which spamassassin opens, before it has ten hams.
    assert marked_spam("spam") >= 0.84


def test_a_careless_teacher_costs_little(hamsift, corpus):
    found = evaluate(hamsift, corpus("sms") / "sms.jsonl", "--wrong-labels", "3%")
    assert found["one_minus_roca_pct"] <= 0.4
    assert found["ham_marked_spam_pct"] <= 0.2
    assert found["spam_caught_pct"] >= 92
