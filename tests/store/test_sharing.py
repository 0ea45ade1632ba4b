"""Many processes on one model, some of which die."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from store.samples import eventually, label, pairs, scores, taught, text

from hamsift import Filter, ModelError
from hamsift.store.database import Transaction
from hamsift.store.locations import connect

CRASH = Path(__file__).parents[2] / "scripts/crash.py"


def _teach(location, start, barrier):
    barrier.wait()
    with Filter(location) as model:
        for number in range(start, start + 20):
            assert model.learn(text(number), label(number)) == "learned"
        assert model.learn_many(pairs(start + 20, start + 100))["learned"] == 80


def test_eight_processes_make_and_teach_one_model_while_it_is_read(location):
    forking = multiprocessing.get_context("fork")
    barrier = forking.Barrier(8)
    teachers = [forking.Process(target=_teach, args=(location, 100 * n, barrier)) for n in range(8)]
    for teacher in teachers:
        teacher.start()
    with Filter(location, create=True) as reader:
        while any(teacher.is_alive() for teacher in teachers):
            reader.classify(text(-1))
            reader.check()
        assert [teacher.exitcode for teacher in teachers] == [0] * 8
        assert reader.lessons == (400, 400)
        assert scores(reader) == scores(reader.scorer())


@pytest.mark.parametrize("watched", [False, True])
def test_threads_share_one_filter(location, watched):
    def work(number):
        model.learn(text(number), label(number))
        model.classify(text(number))
        return number % 10 == 0 and model.forget(text(number))

    with Filter(location, create=True) as model, ThreadPoolExecutor(6) as threads:
        if watched:
            model.watch()
        assert sum(threads.map(work, range(100))) == 10
        model.check()
        assert model.lessons == (40, 50)


def test_a_writer_holds_up_lessons_for_a_time_and_verdicts_not_at_all(location):
    holder = connect(taught(location, 40), 5)
    with Filter(location, lock_wait=0.1) as model:
        with Transaction(holder, write=True):
            assert model.lessons == (20, 20)
            with pytest.raises(ModelError, match="lock"):
                model.learn("hello", "ham")
        assert model.learn("hello", "ham") == "learned"
    holder.close()


def test_a_watched_model_follows_lessons_and_refits(location, monkeypatch):
    monkeypatch.setattr("hamsift.store.postgres.RECHECK_SECONDS", 3600)  # so it must be notified
    with Filter(taught(location, 100)) as daemon, Filter(location) as teacher:
        daemon.watch()
        for lessons in (pairs(100, 101), pairs(101, 200), [(text(0), "spam")]):
            teacher.learn_many(lessons)
            eventually(lambda: scores(daemon) == scores(teacher))


def test_acknowledged_lessons_survive_kills(location):
    subprocess.run([sys.executable, CRASH, "kill", "--rounds=4", "--model", location], check=True)


def test_acknowledged_lessons_survive_a_full_disk(path):
    subprocess.run([sys.executable, CRASH, "fill", "--rounds=3", "--model", path], check=True)


@pytest.mark.parametrize("watched", [False, True])
def test_explanations_sum_to_their_scores_while_a_thread_teaches(path, watched):
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    with Filter(taught(path, 400)) as model, ThreadPoolExecutor() as threads:
        if watched:
            model.watch()
        teacher = threads.submit(lambda: [model.learn(text(n), "spam") for n in range(400, 440)])
        try:
            while not teacher.done():
                found = model.explain(text(-1) + text(-2))
                parts = sum(item.contribution for item in found.evidence)
                assert found.bias + parts == pytest.approx(found.score, abs=1e-9)
        finally:
            sys.setswitchinterval(interval)
        assert teacher.result() == ["learned"] * 40
