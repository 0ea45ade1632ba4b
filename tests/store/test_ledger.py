import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from store.samples import eventually, label, pairs, scores, stored, tamper, taught, text

from hamsift import Filter, InputError, ModelError
from hamsift.engine import training
from hamsift.engine.lessons import lesson_id, make_lesson
from hamsift.model.workspace import Refit
from hamsift.store import tables

NUMBERS = st.integers(0, 25)
LESSONS = st.lists(st.tuples(NUMBERS, st.sampled_from(["spam", "ham"])), min_size=1, max_size=12)
STEPS = st.lists(
    st.tuples(st.sampled_from(["learn", "learn_many", "forget", "merge", "refit"]), LESSONS),
    max_size=8,
)


def test_any_sequence_leaves_counts_equal_to_the_ledger(location, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "JOURNAL_MINIMUM", 6000)
    monkeypatch.setattr(training, "COMMIT_LESSONS", 5)
    model, onlooker = Filter(location, create=True), Filter(location)
    other = Filter(tmp_path / "other.db", create=True)

    @settings(max_examples=25, suppress_health_check=list(HealthCheck))
    @given(STEPS)
    def run(steps):
        model.forget_older_than(0)
        expected = {}
        for action, numbered in steps:
            lessons = [(text(number), name) for number, name in numbered]
            if action == "refit":
                model.refit()
                continue
            if action == "forget":
                known = {content for content, _ in lessons if expected.pop(content, None)}
                assert model.forget_many(content for content, _ in lessons) == len(known)
                continue
            if action == "merge":
                other.forget_older_than(0)
                other.learn_many(lessons)
                model.merge(other.location)
            elif action == "learn":
                for lesson in lessons:
                    model.learn(*lesson)
            else:
                model.learn_many(lessons)
            expected.update(lessons)
            model.check()
            assert onlooker.classify(text(3)) == model.scorer().classify(text(3))
        model.check()
        assert {content: model.label_of(content) for content in expected} == expected
        assert sum(onlooker.lessons) == len(expected)

    with model, onlooker, other:
        run()


def test_outcomes(location):
    with Filter(location) as model:
        outcomes = [model.learn("hello", name) for name in ("spam", "spam", "ham")]
        assert outcomes == ["learned", "already_known", "relabelled"]
        assert model.lessons == (1, 0)
        assert [model.forget_id(lesson_id("hello")) for _ in range(2)] == [True, False]
        assert model.status()["tokens"] == 0


def test_reading_a_missing_model_does_not_make_it(location):
    with Filter(location) as model:
        for use in (model.status, model.check, lambda: model.forget("a"), model.status):
            with pytest.raises(ModelError, match="there is no model"):
                use()


def test_one_message_gets_the_score_of_the_whole_model(location):
    with Filter(taught(location, 300)) as model:
        model.learn(text(301), "spam")
        whole = model.scorer()
    with Filter(location) as model:
        assert model.classify(text(301)) == whole.classify(text(301))


def test_expiry_goes_by_the_time_of_teaching(location):
    tamper(taught(location, 30), "UPDATE {lessons} SET time = time - 100000 WHERE number <= 10")
    with Filter(location) as model:
        assert model.forget_older_than(float("inf")) == 0
        with pytest.raises(InputError):
            model.forget_older_than(-1)
        assert model.forget_older_than(90) == 10
        assert [model.label_of(text(number)) for number in (9, 10)] == [None, "ham"]
        model.check()


def test_the_latest_of_merged_lessons_wins(new_location):
    places = [new_location() for _ in range(3)]
    for place, name in zip(places, ["spam", "ham", "spam"], strict=True):
        with Filter(place) as model:
            model.learn("disputed", name)
        time.sleep(0.002)
    with Filter(places[0]) as model:
        for place in (places[2], places[1]):
            assert model.merge(place)["already_known"] == 1
        assert model.label_of("disputed") == "spam"


def test_merging_a_model_into_itself_changes_nothing(location):
    with Filter(taught(location, 2500)) as model:
        version = stored(location)[0].version
        assert model.merge(location) == {"learned": 0, "relabelled": 0, "already_known": 2500}
        assert stored(location)[0].version == version


def test_a_refit_folds_in_what_changed_meanwhile(location):
    class Disturbed(Refit):
        def start(self):
            with Filter(location) as other:
                other.forget(text(0))
                other.learn(text(1), "ham")
                other.learn(text(500), "ham")
            super().start()

    with Filter(taught(location, 200)) as model:
        model.refit(Disturbed())
        model.check()
        assert model.lessons == (101, 99)
        assert stored(location)[0].changes == 4


@pytest.mark.parametrize("extra", [[], [(text(3), "ham")], pairs(5)])
def test_a_new_model_is_what_a_refit_would_make_it(location, extra):
    with Filter(location) as model:
        model.learn_many(pairs(200) + extra)
        first = scores(model)
        model.check()
        model.refit()
        assert scores(model) == first


def test_a_new_model_keeps_what_another_taught_during_its_first_lessons(location):
    def lessons():
        yield from pairs(50)
        taught(location, 40, 60)

    with Filter(location) as model:
        assert model.learn_many(lessons())["already_known"] == 10
        model.check()
        assert model.lessons == (30, 30)


def test_teaching_a_known_mailbox_again_costs_no_refit(location):
    fitted = stored(taught(location, 200))[0].fitted
    assert stored(taught(location, 203))[0].fitted == fitted


@pytest.mark.parametrize("error", [KeyboardInterrupt, InputError])
def test_an_interrupted_learn_is_finished_by_running_it_again(location, monkeypatch, error):
    def interrupted():
        yield from pairs(120)
        raise error

    monkeypatch.setattr(training, "COMMIT_LESSONS", 50)
    with Filter(location) as model, Filter(":memory:") as whole:
        with pytest.raises(error):
            model.learn_many(interrupted())
        model.check()
        assert bool(model.status()["missing"]) == (error is KeyboardInterrupt)
        assert model.learn_many(pairs(200))["already_known"] == 100
        whole.learn_many(pairs(200))
        assert scores(model) == scores(whole)


def test_closing_a_watched_model_finishes_its_refit(location):
    with Filter(location, create=True) as model:
        model.watch()
        model.learn_lessons([make_lesson(text(n), label(n)) for n in range(100)])
        assert model.lessons == (50, 50)
    assert stored(location)[0].changes == 0


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE {lessons} SET weight = weight + 1 WHERE number = 5",
        "UPDATE {lessons} SET spam = 1 - spam WHERE number = 5",
        "DELETE FROM {lessons} WHERE number = 5",
        "DELETE FROM {vectors} WHERE number = 5",
        "UPDATE {vectors} SET vector = substr(vector, 1, 60) WHERE number = 5",
        "DELETE FROM {buckets} WHERE bucket = 1",
        "UPDATE {buckets} SET block = substr(block, 1, 16)",
        "UPDATE {state} SET data = substr(data, 2)",
        "DELETE FROM {state}",
    ],
)
def test_the_check_finds_damage(location, damage):
    tamper(taught(location, 60), damage)
    with Filter(location) as model, pytest.raises(ModelError, match="is damaged"):
        model.check()


@pytest.mark.parametrize("edit", ["spam = 1 - spam", "weight = weight + 7"])
def test_a_lesson_edited_by_sql_is_hidden_by_no_refit_and_forgotten_cleanly(location, edit):
    tamper(taught(location, 60), "UPDATE {lessons} SET " + edit + " WHERE number = 5")
    with Filter(location) as model:
        for use in (model.refit, model.check):
            with pytest.raises(ModelError, match=f"forget --id {lesson_id(text(4))}"):
                use()
        assert model.forget(text(4))
        model.check()
        assert model.lessons == (29, 30)


def test_one_refits_and_the_others_neither_wait_nor_go_unheard(location):
    class Slow(Refit):
        def start(self):
            with Filter(location) as other:
                other.learn_many(pairs(200, 300))
                other.learn(text(300), "ham")
                state, lessons = stored(location)
                assert (state.fitted, any(it.weight for it in lessons[200:])) == (fitted, True)
            super().start()

    fitted = stored(taught(location, 100))[0].fitted
    with Filter(location) as model:
        model.learn_lessons([make_lesson(*pair) for pair in pairs(100, 200)], Slow())
        model.check()
    assert stored(location)[0].changes == 0


@pytest.mark.parametrize(
    "damage",
    ["UPDATE {lessons} SET spam = 1 - spam", "DELETE FROM {buckets}", "DELETE FROM {state}"],
)
def test_a_backup_replaces_a_damaged_model_under_a_server(location, tmp_path, damage):
    with Filter(taught(location, 60)) as server, Filter(location) as model:
        server.watch()
        right = scores(server)
        model.export(tmp_path / "backup")
        server.learn(text(-1), "ham")
        tamper(location, damage)
        with pytest.raises(ModelError, match="is damaged"):
            model.import_(tmp_path / "backup")
        assert model.import_(tmp_path / "backup", replace=True)["learned"] == 60
        eventually(lambda: scores(server) == right)
        assert server.learn(text(61), "spam") == "learned"
        model.check()
