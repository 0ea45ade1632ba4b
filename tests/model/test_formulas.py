import struct
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from model import oracle

from hamsift.model import refit
from hamsift.model.blend import Blend
from hamsift.model.calibration import Calibration
from hamsift.model.counts import Counts
from hamsift.model.scoring import raw_score
from hamsift.model.weights import Weigher
from hamsift.model.workspace import Refit
from hamsift.tokens import FIELDS, from_scheme_1, is_sound
from hamsift.tokens.fields import SCHEME_1_FIELDS


def vector(fields):
    hashes = [1000 * field + key for field, keys in enumerate(fields) for key in keys]
    words = len(fields), *map(len, fields), *hashes
    return struct.pack(f"<{len(words)}I", *words)


FIELD = st.sets(st.integers(1, 12), max_size=6) | st.integers(1, 260).map(lambda n: range(1, n + 1))
VECTORS = st.lists(FIELD, max_size=len(FIELDS) - 1).map(lambda rest: vector([{1}, *rest]))
WEIGHTS = st.integers(1, 256)
LESSONS = st.tuples(
    st.tuples(VECTORS, st.just(False), WEIGHTS),
    st.tuples(VECTORS, st.just(True), WEIGHTS),
    st.tuples(VECTORS, st.booleans(), WEIGHTS),
)


def counted(lessons):
    counts = Counts()
    for lesson in lessons:
        counts.add(*lesson)
    return counts


def blend(lessons):
    return Blend([(counted(lessons), 1, 1)])


@settings(max_examples=40)
@given(LESSONS, VECTORS)
def test_the_raw_score(lessons, message):
    assert raw_score(blend(lessons), message) == pytest.approx(oracle.raw_score(lessons, message))


@settings(max_examples=40)
@given(LESSONS)
def test_a_lesson_that_is_left_out_is_scored_as_if_it_had_not_been_taught(lessons):
    expected = oracle.raw_score(lessons[:2], lessons[2][0])
    assert raw_score(blend(lessons), *lessons[2]) == pytest.approx(expected)


@settings(max_examples=40)
@given(LESSONS, LESSONS, VECTORS)
def test_layers_are_scored_as_their_sum(lower, upper, message):
    layers = Blend([(counted(lower), 0.5, 0.25), (counted(upper), 1, 1)])
    scaled = [(it, spam, weight * (0.25 if spam else 0.5)) for it, spam, weight in lower]
    assert raw_score(layers, message) == pytest.approx(oracle.raw_score([*scaled, *upper], message))


@given(st.floats(-20, 20), st.booleans(), st.integers(100, 10_000))
def test_belief_and_weight(score, spam, size):
    fitted = Calibration()
    fitted.bias, fitted.wrong_ham, fitted.wrong_spam, fitted.median_size = 0.4, 0.03, 0.1, 500
    weigher = Weigher(fitted)
    assert weigher.belief(score, spam) == pytest.approx(
        oracle.belief(fitted, score, spam), abs=1e-9
    )
    expected = oracle.weight_on_arrival(fitted, score, spam, size)
    assert weigher.on_arrival(score, spam, size) == pytest.approx(expected, abs=1)


def test_a_new_field_that_only_spam_holds_says_nothing():
    older = [set()] * (SCHEME_1_FIELDS - 1)
    model = blend([(vector([{1}, *older]), False, 99), (vector([{2}, *older, {5, 6}]), True, 99)])
    without = raw_score(model, vector([{1}, *older]))
    assert raw_score(model, vector([{1}, *older, {5, 6}])) == without < 0


def test_the_totals_of_format_1_are_those_of_its_lessons():
    old = struct.pack(f"<I{4 * SCHEME_1_FIELDS - 4}x2I", 2, 7, 8)
    assert is_sound(from_scheme_1(old))
    counts, stored = counted([(from_scheme_1(old), True, 30)]), Counts()
    stored.totals = counts.totals[:6]
    assert stored.totals == counts.totals


@pytest.mark.parametrize("bad", [b"", b"abc", "text", b"\2\0\0\0", vector([{1}])[:-4], b"\xff" * 8])
def test_what_is_no_vector_is_not_sound(bad):
    assert not is_sound(bad)


def test_a_refit_gives_the_same_model_when_its_vectors_go_to_a_file(monkeypatch):
    monkeypatch.setattr("hamsift.model.workspace.MEMORY_BYTES", 1000)
    monkeypatch.setattr(Refit, "share_bytes", 200)
    files, results = [], []

    def spill():
        files.append(tempfile.TemporaryFile())  # noqa: SIM115
        return files[-1]

    for workspace in Refit(), Refit(spill=spill):
        for n in range(200):
            tokens = vector([{1 + n % 2, 3 + n % 7}, {1 + n % 11}])
            workspace.add(n, bytes([n, n // 3]), bool(n % 2), tokens)
        fitted = refit.fit(workspace)
        counts, weights = workspace.finish({3, 4})
        results.append((fitted.numbers(), counts.totals, list(weights)))
    assert results[0] == results[1]
    assert [file.closed for file in files] == [True]
