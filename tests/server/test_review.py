"""The review routes, where the browser tests do not reach."""

import pytest
from server.helpers import HAM
from waiting import eventually

from hamsift.engine.lessons import lesson_id
from hamsift.filter import Filter

ROUTES = {"/v1/history": None, "/v1/teachers": None, "/v1/senders/set": {}, "/v1/teachers/undo": {}}


def test_nothing_stands_in_for_the_token(serve, socket_path, tmp_path):
    server = serve("--allow-teaching", "--history", tmp_path / "history.db", http=socket_path)
    assert {server.http(path, body)[0] for path, body in ROUTES.items()} == {401}


def test_bad_queries_name_their_cause(serve, tmp_path):
    server = serve("--history", tmp_path / "history.db")
    for path, body, reason in [
        ("history?before=" + "9" * 30, None, "whole number"),
        ("history?taught=maybe", None, "true or false"),
        ("history/learn?number=1", {}, "spam or ham"),
        ("history/learn?number=1&label=ham", {}, "no entry 1"),
        ("teachers/undo?teacher=%20", {}, "?teacher="),
        ("teachers/undo?teacher=ann&since=1d", {}, "whole number"),
        ("teachers/undo?teacher=ann&dry_run=1", {}, "true or false"),
        ("doubtful/forget?id=xyz", {}, "not a lesson id"),
        ("senders/set?pattern=a@b.example&action=list", {}, "allow or block"),
    ]:
        status, answer = server.http(f"/v1/{path}", body, token=True)
        assert status == 400 and reason in answer["error"], path
    assert "--history" in serve().http("/v1/history", token=True)[1]["error"]


def test_taking_back_an_allow_keeps_whom_the_user_has_written_to(serve, model):
    with Filter(model) as stored:
        stored.senders.learn_sent(b"From: ann@mail.example\nTo: bob@far.example\n\nHi", "ann")
        server, path = serve(), "/v1/senders/set?pattern=bob@far.example&user=ann&action="
        answers = [server.http(path + it, {}, token=True)[1] for it in ("allow", "remove")]
        assert answers == [{"before": None}, {"before": "allow"}]
        assert (stored.senders.list(), stored.senders.learned("ann")[0]) == ([], 1)


@pytest.mark.parametrize("automatic", [False, True])
@pytest.mark.parametrize("route, body", [("learn?", HAM), ("history/learn?number=1&", {})])
def test_undo_gives_a_lesson_back_to_its_teacher(serve, model, tmp_path, route, body, automatic):
    server = serve("--history", tmp_path / "history.db")
    server.spamd("CHECK", HAM, "User: ann")

    def marks():
        entries = server.http("/v1/history", token=True)[1]["entries"]
        return [(entry["taught"], entry["taught_by"]) for entry in entries]

    eventually(marks)
    with Filter(model) as stored:
        stored.learn(HAM, "ham", by="ann", automatic=automatic)
        [before] = stored.list_lessons(ids=[lesson_id(HAM)])
        for query in ("label=spam", "label=ham&undo=true"):
            assert server.http(f"/v1/{route}{query}&by=page", body, token=True)[0] == 200
        eventually(lambda: marks() == [(None, None) if automatic else ("ham", "ann")])
        assert list(stored.list_lessons(ids=[lesson_id(HAM)])) == [before]
        assert stored.undo("ann") == {"forgotten": 1, "restored": 0}


def test_undo_spares_what_another_has_taught_meanwhile(serve):
    server = serve()
    for route in ("learn?label=spam&by=page", "learn?label=ham&by=ann", "forget?by=page&undo=true"):
        assert server.http(f"/v1/{route}", HAM, token=True)[0] == 200
    assert server.http("/v1/label", HAM, token=True)[1]["label"] == "ham"
