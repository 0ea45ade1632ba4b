import json
import os
import signal
import socket
import subprocess
import sys
import time

import dask.bag
import dask.dataframe
import pandas
import pytest
from distributed import Client, LocalCluster
from store.samples import label, pairs, scores, stored, taught, text

import hamsift.dask
from hamsift import Filter, HamsiftError, InputError
from hamsift.dask import cluster as engine
from hamsift.dask import workspace
from hamsift.dask.cluster import Cluster

FIELDS = "verdict", "probability", "score"


@pytest.fixture
def mailboxes(tmp_path, monkeypatch):
    """Large enough to be split, and named by paths that mean nothing in the workers' folder."""
    monkeypatch.chdir(tmp_path)
    for first, name in enumerate(["ham", "spam"]):
        mails = (
            f"From ann@example.org Tue Mar  4 09:15:00 2025\nSubject: {n}\n\n{text(n) * 6}\n\n"
            for n in range(first, 2400, 2)
        )
        (tmp_path / name).write_text("".join(mails))
    return "--spam", "spam", "--ham", "ham"


@pytest.fixture
def model():
    with Filter(":memory:") as model:
        model.learn_many(pairs(200))
        yield model


def weights(location):
    return [(it.identity, it.weight) for it in stored(location)[1]]


def kill_a_worker(client):
    os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)


def test_the_commands_give_what_one_process_gives(cluster, hamsift, mailboxes):
    def outputs(model, *options):
        commands = [
            ("learn", *mailboxes, "--model", model),
            ("classify", "spam", "ham", "--model", model),
            ("classify", "--text", "w1 spam3", "--model", model),
            ("evaluate", *mailboxes, "--folds=2"),
        ]
        results = [hamsift(*command, *options, "--json") for command in commands]
        assert [(it.returncode, it.stderr) for it in results] == [(0, b"")] * 4
        return [
            json.loads(line, parse_float=lambda number: round(float(number), 6))
            for it in results
            for line in it.stdout.splitlines()
        ]

    assert outputs("spread.db", "--scheduler", cluster.scheduler_address) == outputs("one.db")
    assert weights("spread.db") == weights("one.db")


@pytest.mark.parametrize("kill_at", [None, "add", "scores"])
def test_a_spread_refit_gives_the_same_weights(client, tmp_path, monkeypatch, kill_at):
    monkeypatch.setattr(workspace, "SHARE_BYTES", 15_000)
    monkeypatch.setattr(workspace, "FAN_IN", 2)
    path = taught(tmp_path / "model.db", 300)
    expected, spread, calls = weights(path), Cluster(client).workspace(), []
    if kill_at:
        original = getattr(spread, kill_at)

        def killing(*arguments, **keywords):
            calls.append(arguments)
            if len(calls) == {"add": 250, "scores": 5}[kill_at]:
                kill_a_worker(client)
            return original(*arguments, **keywords)

        setattr(spread, kill_at, killing)
    with Filter(path) as model:
        before, version = scores(model), stored(path)[0].version
        model.refit(spread)
        model.check()
        assert scores(model) == pytest.approx(before, abs=1e-9)
    assert (weights(path), stored(path)[0].version) == (expected, version + 1)


def test_a_spread_refit_leaves_out_what_was_forgotten_meanwhile(client, tmp_path):
    path, spread = taught(tmp_path / "model.db", 100), Cluster(client).workspace()
    start = spread.start

    def disturbed():
        with Filter(path) as other:
            other.forget(text(1))
        start()

    spread.start = disturbed
    with Filter(path) as model:
        model.refit(spread)
        model.check()
        assert model.lessons == (50, 49)


def test_a_map_is_lazy_and_ordered_and_survives_a_killed_worker(client):
    taken = []
    results = Cluster(client).map(
        lambda n: time.sleep(0.01) or -n, (taken.append(n) or n for n in range(60))
    )
    assert next(results) == 0
    assert len(taken) < 10
    kill_a_worker(client)
    assert list(results) == [-n for n in range(1, 60)]


def test_a_bag_is_learned_and_classified(client, model):
    with Filter(":memory:") as spread:
        tally = hamsift.dask.learn(spread, dask.bag.from_sequence(pairs(200), npartitions=9))
        assert tally["learned"] == 200
        assert scores(spread) == pytest.approx(scores(model), abs=1e-9)
    messages = [text(900), b"Subject: w1\n\nspam1", text(901)]
    verdicts = hamsift.dask.classify(model, dask.bag.from_sequence(messages)).compute()
    assert verdicts == model.classify_many(messages)


def test_sources_are_read_into_a_bag(client, mailboxes, model, tmp_path):
    bag = hamsift.dask.read("spam", label="spam")
    assert bag.npartitions > 1
    assert bag.map(lambda record: record.source).compute() == [f"spam:{n + 1}" for n in range(1200)]
    assert hamsift.dask.classify(model, bag).count().compute() == 1200
    assert hamsift.dask.learn(model, bag)["learned"] == 1200
    (tmp_path / "bad.jsonl").write_text('{"text": "a"}\n{"text": "b"}\n{"text":\n')
    assert hamsift.dask.read("bad.jsonl", skip_bad=True).count().compute() == 2
    with pytest.raises(InputError, match=r"bad\.jsonl:3"):
        hamsift.dask.read("bad.jsonl").compute()


@pytest.mark.parametrize("on_cluster", [False, True])
def test_a_dataframe_is_learned_and_classified(request, model, on_cluster):
    if on_cluster:
        request.getfixturevalue("client")
    rows = [(text(n), int(label(n) == "spam")) for n in range(200)]
    table = dask.dataframe.from_pandas(pandas.DataFrame(rows, columns=["body", "y"]), 3)
    with Filter(":memory:") as spread:
        assert hamsift.dask.learn(spread, table, "body", "y")["learned"] == 200
        assert scores(spread) == pytest.approx(scores(model), abs=1e-9)
    fresh = pandas.DataFrame({"text": [text(900), None, text(901)], "n": 1}, index=[4, 4, 7])
    table = dask.dataframe.from_pandas(fresh, 2)
    verdicts = model.classify_many([text(900), "", text(901)])
    expected = [{key: it.as_dict()[key] for key in FIELDS} for it in verdicts]
    assert hamsift.dask.classify(model, table["text"]).compute().to_dict("records") == expected
    judged = hamsift.dask.classify(model, table).compute()
    assert (list(judged), list(judged.index)) == (["text", "n", *FIELDS], [4, 4, 7])
    assert judged[list(FIELDS)].to_dict("records") == expected


def test_a_dataframe_of_records():
    rows = [{"n": n, "author": label(n), "html": "<p>Hi</p>", "label": label(n)} for n in range(60)]
    table = dask.dataframe.from_pandas(pandas.DataFrame(rows), 2)
    with Filter(":memory:") as model:
        assert hamsift.dask.learn(model, table, fields=["author"], id_column="n")["learned"] == 60
        assert model.label_of({"id": 7}) == label(7)
        judged = hamsift.dask.classify(model, table, fields=["author"]).compute()
        assert list(judged.probability > 0.5) == list(judged.label == "spam")


def test_data_of_the_wrong_shape_is_named(model):
    table = dask.dataframe.from_pandas(pandas.DataFrame({"body": ["a"], "label": ["eggs"]}), 1)
    for use, arguments, reason in [
        (hamsift.dask.classify, [table], "no column 'text'"),
        (hamsift.dask.classify, [["a"]], "not a list"),
        (hamsift.dask.learn, [table["body"]], "no labels"),
        (hamsift.dask.learn, [table, "body"], "unknown label 'eggs'"),
        (hamsift.dask.learn, [dask.bag.from_sequence(["ab"])], "pair"),
    ]:
        with pytest.raises(InputError, match=reason):
            use(model, *arguments)


def test_a_cluster_without_workers_is_reported(monkeypatch):
    monkeypatch.setattr(engine, "WORKER_WAIT_SECONDS", 0.1)
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as empty,
        Client(empty) as client,
        pytest.raises(HamsiftError, match="no workers"),
    ):
        Cluster(client)


def run(before, *arguments, after=""):
    code = f"import sys, hamsift.cli\n{before}\nend = hamsift.cli.main()\n{after}\nsys.exit(end)"
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("before", "reason"),
    [
        ("sys.modules['distributed'] = None", "'dask' extra"),
        ("import hamsift.dask.cluster as it; it.CONNECT_SECONDS = 0.2", "cannot reach"),
    ],
)
def test_a_cluster_that_cannot_be_used_takes_one_line(before, reason):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        result = run(before, "classify", "--text", "a", "--scheduler", address)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert reason in result.stderr


def test_one_machine_imports_neither_engine(mailboxes):
    after = "assert not {'dask', 'distributed', 'psycopg'} & sys.modules.keys()"
    for command in (("learn", *mailboxes), ("classify", "spam")):
        assert run("", *command, "--model", "model.db", after=after).returncode == 0
