"""MultinomialNB against scikit-learn, against MATLAB's results and against sums done by hand."""

import pickle

import numpy as np
import pytest
from scipy import io, sparse
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from hamsift.model.classic import METHODS
from hamsift.sklearn import MultinomialNB

ATTRIBUTES = ["classes_", "class_count_", "class_log_prior_", "feature_count_", "feature_log_prob_"]
FORMS = [np.asarray, sparse.csr_matrix, sparse.csc_array]


def counts(classes=3, rows=60, words=400):
    draw = np.random.default_rng(0)
    return draw.poisson(0.02, (rows, words)) * 3, draw.integers(0, classes, rows), draw.random(rows)


def assert_same(ours, theirs, X):
    for name in ATTRIBUTES:
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), err_msg=name)
    for name in ("predict", "predict_proba", "predict_log_proba", "predict_joint_log_proba"):
        expected = getattr(theirs, name)(X)
        np.testing.assert_allclose(getattr(ours, name)(X), expected, atol=1e-12, err_msg=name)


@parametrize_with_checks([MultinomialNB(method) for method in METHODS])
def test_scikit_learns_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("classes", [1, 2, 3])
@pytest.mark.parametrize("options", [{}, {"alpha": 0.1}, {"fit_prior": False}])
def test_textbook_equals_scikit_learn(form, classes, options):
    X, y, weights = counts(classes)
    ours = MultinomialNB(**options).fit(form(X), y, weights)
    theirs = naive_bayes.MultinomialNB(**options).fit(form(X), y, weights)
    for rows in (X, X[:1], 0 * X[:1]):
        assert_same(ours, theirs, form(rows))


def test_given_priors_are_used():
    X, y, _ = counts()
    ours = MultinomialNB(class_prior=[0.7, 0.2, 0.1]).fit(X, y)
    assert_same(ours, naive_bayes.MultinomialNB(class_prior=[0.7, 0.2, 0.1]).fit(X, y), X)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("method", METHODS)
def test_row_by_row_equals_one_fit(form, method):
    X, y, weights = counts()
    model = MultinomialNB(method)
    for row in range(len(y)):
        model.partial_fit(form(X[[row]]), y[[row]], [0, 1, 2], weights[[row]])
        assert np.isfinite(model.predict_proba(X)).all()
    assert_same(pickle.loads(pickle.dumps(model)), MultinomialNB(method).fit(X, y, weights), X)


@pytest.mark.parametrize("method", METHODS)
def test_a_sparse_row_may_be_unsorted_and_name_a_column_twice(method):
    X, y, _ = counts()
    untidy = sparse.csr_matrix(([1.0, 2.0, 4.0], [9, 3, 9], [0, 3]), shape=(1, X.shape[1]))
    dense = untidy.toarray()
    ours = MultinomialNB(method).fit(X, y).partial_fit(untidy, [1])
    assert_same(ours, MultinomialNB(method).fit(X, y).partial_fit(dense, [1]), untidy)
    np.testing.assert_allclose(ours.predict_proba(untidy), ours.predict_proba(dense))
    np.testing.assert_array_equal(untidy.toarray(), dense)


def test_floor_replaces_only_zeros():
    model = MultinomialNB("floor").fit([[3, 1], [0, 2]], [0, 1])
    np.testing.assert_allclose(np.exp(model.feature_log_prob_), [[0.75, 0.25], [0.5e-8, 1]])


def test_a_tie_is_spam_only_with_presence():
    X, y = [[1, 0], [0, 1]], ["spam", "ham"]
    assert MultinomialNB("presence").fit(X, y).predict([[5, 1]]) == "spam"
    assert MultinomialNB("presence").fit(X, y).predict([[1, 5]]) == "spam"
    assert MultinomialNB("textbook").fit(X, y).predict([[1, 1]]) == "ham"


def test_a_long_message_does_not_underflow():
    model = MultinomialNB().fit([[2, 1], [1, 2]], [0, 1])
    np.testing.assert_allclose(model.predict_proba([[50_001, 50_000]]), [[0.6, 0.4]])


def test_presence_equals_the_matlab_class(corpus):
    folder = corpus("count-matrix") / "count-matrix"
    data, expected = io.loadmat(folder / "data.mat"), io.loadmat(folder / "expected.mat")
    model = MultinomialNB("presence").fit(data["X"], data["y"].ravel())
    np.testing.assert_allclose(np.exp(model.class_log_prior_[::-1]), expected["prior"].ravel())
    np.testing.assert_allclose(model.feature_log_prob_[::-1], expected["condprob"])
    np.testing.assert_array_equal(model.predict(data["Xtest"]), expected["predicted"].ravel())


def test_in_a_grid_search():
    pipeline = make_pipeline(CountVectorizer(), MultinomialNB())
    search = GridSearchCV(pipeline, {"multinomialnb__method": METHODS}, cv=2)
    search.fit(["win cash", "see you", "cash prize", "you there"] * 2, ["spam", "ham"] * 4)
    assert search.predict(["prize", "see"]).tolist() == ["spam", "ham"]


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda: MultinomialNB("weighted").fit([[1]], [0]), "SpamClassifier"),
        (lambda: MultinomialNB(alpha=0).fit([[1]], [0]), "alpha"),
        (lambda: MultinomialNB(class_prior=[0.5, 0.5]).fit([[1]], [0]), "class_prior"),
        (lambda: MultinomialNB().fit([[1]], [0], [-1]), "sample_weight"),
        (lambda: MultinomialNB().partial_fit([[1]], [0]), "first call"),
        (lambda: MultinomialNB().partial_fit([[1]], [2], [0, 1]), "label 2"),
        (lambda: MultinomialNB().partial_fit([[1]], ["spam"], [0, 1]), "label 'spam'"),
        (lambda: MultinomialNB().fit([[1]], [0]).partial_fit([[1]], [0], [0, 1]), "differs"),
    ],
)
def test_misuse_names_its_cause(misuse, cause):
    with pytest.raises(ValueError, match=cause):
        misuse()
