"""Time the two estimators beside scikit-learn's own, in one run.

    python benchmarks/estimators.py TEXTS.jsonl [--rows N]

TEXTS.jsonl is a labelled corpus, such as enron2.jsonl. The two sides take turns, and each figure
is the best of several turns in processor time.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from hamsift.sklearn import MultinomialNB, SpamClassifier

TURNS = 5
SINGLES = 200
COLUMNS = 2**18
COUNTS_A_ROW = 36


def compare(title, work, models, calls=1):
    best = [np.inf, np.inf]
    for _ in range(TURNS):
        for side, model in enumerate(models):
            start = time.process_time()
            work(model)
            best[side] = min(best[side], (time.process_time() - start) * 1000 / calls)
    ours, peer = best
    print(f"{title:<34}{ours:>12.3f}{peer:>16.3f}{peer / ours:>10.2f}", flush=True)


def texts(path):
    rows = [json.loads(line) for line in path.read_bytes().splitlines()]
    X, y = [row["text"] for row in rows], [row["label"] for row in rows]
    models = SpamClassifier(), make_pipeline(CountVectorizer(), naive_bayes.MultinomialNB())
    compare(f"SpamClassifier: fit {len(X):,}", lambda model: model.fit(X, y), models)
    compare("  predict them", lambda model: model.predict(X), models)
    compare("  predict one", lambda it: [it.predict([x]) for x in X[:SINGLES]], models, SINGLES)


def matrix(rows):
    """Words drawn by Zipf's law and scattered over the columns, as a hashing vectoriser does."""
    draw, size = np.random.default_rng(0), rows * COUNTS_A_ROW
    columns = draw.permutation(COLUMNS)[(COLUMNS ** draw.random(size)).astype(int) - 1]
    starts = np.arange(0, size + 1, COUNTS_A_ROW)
    X = sparse.csr_matrix((draw.integers(1, 4, size).astype(float), columns, starts))
    X.resize(rows, COLUMNS)
    X.sum_duplicates()
    y = draw.integers(0, 2, rows)
    ones = [(X[[row]], y[[row]]) for row in range(SINGLES)]
    models = MultinomialNB(), naive_bayes.MultinomialNB()
    compare(f"MultinomialNB: fit {rows:,} rows", lambda model: model.fit(X, y), models)
    compare("  predict them", lambda model: model.predict(X), models)
    compare("  fit and predict", lambda model: model.fit(X, y).predict(X), models)
    compare("  partial_fit one", lambda it: [it.partial_fit(*one) for one in ones], models, SINGLES)
    compare("  predict one", lambda it: [it.predict(x) for x, _ in ones], models, SINGLES)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("texts", type=Path)
    parser.add_argument("--rows", type=int, default=500_000)
    args = parser.parse_args()
    print(f"{'':<34}{'hamsift ms':>12}{'scikit-learn ms':>16}{'speed-up':>10}")
    texts(args.texts)
    matrix(args.rows)


if __name__ == "__main__":
    main()
