"""A `Filter` across a fork."""

import multiprocessing
import os
import subprocess
import sys
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from socket import create_server

import pytest
from store.samples import eventually, label, pairs, scores, taught, text

from hamsift import Filter
from hamsift.forks import ForkSafe
from hamsift.store.locations import connect

forking = multiprocessing.get_context("fork")


def _child(inherited, location, first, opened, parent_closed):
    with Filter(location) if location else inherited as model:
        model.classify("hello")
        opened.wait()
        parent_closed.wait()
        for number in range(first, first + 10):
            assert model.learn(text(number), label(number)) == "learned"
        eventually(lambda: sum(model.lessons) == 130)


@pytest.mark.parametrize("watched", [False, True])
@pytest.mark.parametrize("anew", [False, True])
def test_children_lose_no_lesson_when_their_parent_closes(location, anew, watched):
    opened, closed = forking.Barrier(4), forking.Event()
    with Filter(location) as parent:
        parent.learn_many(pairs(100))
        if watched:
            parent.watch()
        scores(parent)
        children = [
            forking.Process(target=_child, args=(parent, anew and location, first, opened, closed))
            for first in (100, 110, 120)
        ]
        for child in children:
            child.start()
        opened.wait(60)
        parent.check()
    closed.set()
    for child in children:
        child.join()
    assert [child.exitcode for child in children] == [0, 0, 0]
    with Filter(location) as model:
        model.check()
        assert model.lessons == (65, 65)


def test_a_fork_while_threads_teach_and_judge_leaves_no_lock_held(location):
    stopping = threading.Event()

    def teach():
        number = 1000
        while not stopping.is_set():
            model.learn(text(number), label(number))
            number += 1
        return number - 1000

    def judge():
        while not stopping.is_set():
            model.explain(text(-1))

    with Filter(taught(location, 50)) as model, ThreadPoolExecutor() as threads:
        model.watch()
        teacher, judging = threads.submit(teach), threads.submit(judge)
        try:
            for number in range(50, 58):
                child = forking.Process(target=model.learn, args=(text(number), label(number)))
                child.start()
                child.join(60)
                assert child.exitcode == 0
        finally:
            stopping.set()
        judging.result()
        expected = 58 + teacher.result()
        model.check()
        assert sum(model.lessons) == expected


def test_a_fork_gets_its_turn_among_threads_that_are_never_idle():
    stopping = threading.Event()

    def work(outer, inner, seconds):
        while not stopping.wait(0.0001):
            with outer.lock:
                time.sleep(seconds)
                with inner.lock:
                    time.sleep(seconds)

    child = forking.Process(target=int)
    with ThreadPoolExecutor(9) as threads:
        for number in range(8):
            threads.submit(work, ForkSafe(), ForkSafe(), 0.01 + number / 700)
        time.sleep(0.1)  # until they are out of step
        try:
            threads.submit(child.start).result(30)
        finally:
            stopping.set()
    child.join()


def test_a_child_does_not_keep_its_parents_claim_to_refit(location):
    database, leave = connect(taught(location, 10), 5), forking.Event()

    def claim_and_die():
        claim = database.claim_refit()
        forking.Process(target=leave.wait, args=(60,)).start()
        assert claim
        assert not database.twin().claim_refit()
        os._exit(0)

    parent = forking.Process(target=claim_and_die)
    parent.start()
    try:
        eventually(lambda: parent.exitcode == 0)
        eventually(database.claim_refit)
    finally:
        leave.set()


APPLICATION = """
import os
from hamsift import Filter

model = Filter(os.environ["MODEL"])
model.watch()
model.classify("warm")

def application(environ, respond):
    respond("200 OK", [])
    text = environ["wsgi.input"].read().decode()
    return [model.learn(text, environ["QUERY_STRING"]).encode()]
"""


def test_gunicorn_with_preload_keeps_every_acknowledged_lesson(location, tmp_path, monkeypatch):
    (tmp_path / "site_app.py").write_text(APPLICATION)
    monkeypatch.setenv("MODEL", taught(location, 40))
    with create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        options = ["--preload", "--workers=3", "--max-requests=25", f"-bfd://{listener.fileno()}"]
        command = [sys.executable, "-m", "gunicorn", *options, "site_app"]
        server = subprocess.Popen(command, cwd=tmp_path, pass_fds=[listener.fileno()])
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def teach(number):
        with opener.open(f"{address}/?{label(number)}", text(number).encode(), 60) as answer:
            return answer.read()

    try:
        with ThreadPoolExecutor(6) as threads:
            assert set(threads.map(teach, range(40, 240))) == {b"learned"}
    finally:
        server.terminate()
        server.wait()
    with Filter(location) as model:
        model.check()
        assert model.lessons == (120, 120)
