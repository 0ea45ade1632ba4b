"""Who taught what, and taking it back."""

import time

import pytest
from store.samples import eventually, label, pairs, scores, stored, tamper, taught, text

from hamsift import Filter, InputError, ModelError
from hamsift.engine.lessons import lesson_id
from hamsift.store.database import POLL_SECONDS


@pytest.fixture
def model(location):
    with Filter(taught(location, 200)) as model:
        yield model


def standing(model, content):
    return [(it["label"], it["by"]) for it in model.list_lessons(ids=[lesson_id(content)])]


def test_undo_forgets_new_lessons_and_restores_relabelled_ones_exactly(model):
    before = scores(model)
    model.learn_many([(text(1), "ham"), (text(2), "spam"), (text(500), "spam")], by="Ann")
    assert [it["by"] for it in model.list_lessons(by="ann")] == ["Ann"] * 3
    assert [(it["by"], it["spam"], it["ham"]) for it in model.teachers()] == [
        ("Ann", 2, 1),
        (None, 99, 99),
    ]
    for dry_run in (True, False):
        assert scores(model) != before
        assert model.undo("ANN", dry_run=dry_run) == {"forgotten": 1, "restored": 2}
    assert scores(model) == before
    assert standing(model, text(1)) == [("spam", None)]
    assert model.undo("ann") == {"forgotten": 0, "restored": 0}
    model.check()


def test_relabelling_there_and_back_changes_no_score(model):
    before = scores(model)
    assert [model.learn(text(1), name) for name in ("ham", "spam")] == ["relabelled"] * 2
    assert scores(model) == before


def test_what_another_has_said_too_outlasts_an_undo(model):
    for name, by in [("ham", "ann"), ("spam", "bob"), ("spam", "cy"), ("spam", "cy")]:
        model.learn("disputed", name, by=by)
    assert standing(model, "disputed") == [("spam", "bob")]
    assert model.undo("bob") == {"forgotten": 0, "restored": 0}
    assert standing(model, "disputed") == [("spam", "cy")]
    assert model.undo("ann") == {"forgotten": 0, "restored": 0}
    assert model.undo("cy") == {"forgotten": 1, "restored": 0}
    model.check()


def test_undo_spares_what_was_taught_before_the_age(model, location):
    model.learn("old", "ham", by="ann")
    tamper(location, "UPDATE {lessons} SET time = time - 100000")
    model.learn_many([("old", "spam"), ("new", "spam")], by="ann")
    assert len(list(model.list_lessons(since=90))) == 2
    assert model.undo("ann", 90) == {"forgotten": 1, "restored": 1}
    assert standing(model, "old") == [("ham", "ann")]


def test_a_person_overrules_an_automatic_lesson_and_never_the_reverse(model):
    assert model.learn(text(1), "ham", by="autolearn", automatic=True) == "already_known"
    model.learn_many([("a", "ham"), ("b", "ham"), ("c", "ham")], by="autolearn", automatic=True)
    assert model.learn("a", "ham", by="ann") == "already_known"
    assert model.trim_automatic(1) == 1
    assert [model.label_of(it) for it in ("a", "b", "c", text(1))] == ["ham", None, "ham", "spam"]
    assert model.learn("c", "spam", by="ann") == "relabelled"
    assert model.trim_automatic(0) == 0
    model.undo("ann")
    assert standing(model, "c") == [("ham", "autolearn")]


def test_teachers_and_earlier_labels_travel_in_exports_and_merges(model, location, tmp_path):
    time.sleep(0.002)
    model.learn(text(1), "ham", by="ann")
    model.export(tmp_path / "export")
    with Filter(":memory:") as imported, Filter(":memory:") as merged:
        imported.import_(tmp_path / "export")
        for _ in range(2):
            merged.merge(location)
        for copy in (imported, merged):
            assert copy.undo("ann") == {"forgotten": 0, "restored": 1}


def test_teaching_the_same_again_changes_nothing(model, location):
    for _ in range(3):
        model.learn_many(pairs(5), by="ann")
    assert {len(lesson.history) for lesson in stored(location)[1][:5]} == {2}


@pytest.mark.parametrize("name", ["a\nb", "a\0", "\udce9", "x" * 257])
def test_a_name_is_one_printable_line(name):
    with Filter(":memory:") as model, pytest.raises(InputError, match="teacher's name"):
        model.learn("hello", "ham", by=name)


def test_undo_needs_something_to_go_by(model):
    with pytest.raises(InputError):
        model.undo()
    assert model.undo(ids=[]) == {"forgotten": 0, "restored": 0}


def test_labels_may_be_numbers():
    with Filter(":memory:") as model:
        model.learn_many([("a", 1), ("b", 0), ("c", True), ("d", " Ham ")])
        assert [model.label_of(it) for it in "abcd"] == ["spam", "ham"] * 2
        for wrong in (2, None, "", float("nan")):
            with pytest.raises(InputError, match="label"):
                model.learn("e", wrong)


def test_a_users_layer_changes_nothing_for_the_site(model, tmp_path):
    before = scores(model)
    with Filter(tmp_path / "ann.db", create=True, base=model) as own:
        assert scores(own) == pytest.approx(before)
        own.learn_many((text(n), "spam") for n in range(300, 350) if label(n) == "ham")
        assert scores(model) == before
        assert sum(scores(own)) > sum(before)
        assert scores(own) == scores(own.scorer())
        earlier = scores(own)
        model.learn(text(-2), "spam")
        assert scores(own) != earlier


@pytest.mark.parametrize("name", ["", " "])
def test_an_empty_name_does_not_stand_for_all_nameless_lessons(model, name):
    with pytest.raises(InputError, match="name"):
        model.undo(name)


def test_a_users_model_that_cannot_be_refitted_is_tried_once(model, tmp_path, monkeypatch):
    tries = []

    def refuse(*arguments):
        tries.append(arguments)
        raise ModelError("it is read-only")

    path = taught(tmp_path / "ann.db", 10)
    monkeypatch.setattr("hamsift.store.refitting.commit", refuse)
    with Filter(path, base=model) as own:
        own.watch()
        eventually(lambda: tries)
        time.sleep(3 * POLL_SECONDS)
    assert len(tries) == 1
