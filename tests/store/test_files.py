"""What can happen to a model that is a file."""

import multiprocessing
import os
import random
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest
from store.samples import eventually, pairs, scores, stored, tamper, taught, text

from hamsift import Filter, ModelError
from hamsift.message import read
from hamsift.store import sqlite
from hamsift.tokens import tokenise
from hamsift.tokens.fields import by_field

NOBODY = 65534


def uses(model, folder):
    return [
        lambda: model.classify("hello"),
        model.status,
        model.check,
        lambda: model.label_of("hello"),
        lambda: model.export(folder / "export"),
        lambda: model.learn("hello", "ham"),
        lambda: model.forget(text(1)),
        model.refit,
    ]


def newer(path):
    tamper(taught(path, 30), "UPDATE {state} SET format = 3")


def another_database(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE state (name)")


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (newer, "upgrade hamsift"),
        (another_database, "not a hamsift model"),
        (lambda path: path.write_text("Dear diary\n" * 99), "not a hamsift model"),
    ],
)
def test_other_files_are_refused_untouched(path, tmp_path, make, reason):
    make(path)
    before = path.read_bytes()
    with Filter(path) as model:
        for use in uses(model, tmp_path):
            with pytest.raises(ModelError, match=reason):
                use()
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_what_is_no_file_is_refused(path, make):
    make(path)
    with Filter(path) as model, pytest.raises(ModelError, match="not a hamsift model"):
        model.learn("hello", "ham")


def test_a_damaged_file_gives_a_model_error_or_the_right_scores(path, tmp_path):
    with Filter(taught(path, 60)) as model:
        right = scores(model)
    sound, draw, found = path.read_bytes(), random.Random(0), 0
    used = [place for place, byte in enumerate(sound) if byte]
    for _ in range(150):
        damaged = bytearray(sound[: draw.choice([None, None, None, draw.randrange(1, len(sound))])])
        for place in [*draw.sample(used, 3), draw.randrange(7) * 16384 + draw.randrange(200)]:
            damaged[place % len(damaged)] = draw.randrange(256)
        path.write_bytes(damaged)
        with Filter(path) as model:
            with suppress(ModelError):
                assert scores(model) == right
            for use in uses(model, tmp_path):
                try:
                    use()
                except ModelError:
                    found += 1
    assert found > 150


@pytest.mark.parametrize("name", ["a b?c#d%41.db", "caf\udce9.db", "new/folder/model.db"])
def test_a_model_is_one_private_file_of_any_name(tmp_path, name):
    path = taught(tmp_path / name, 4)
    assert path.stat().st_mode & 0o777 == 0o600
    assert list(path.parent.iterdir()) == [path]


def _as_a_reader(path, right):
    if os.geteuid() == 0:
        os.setuid(NOBODY)
    with Filter(path) as model:
        assert scores(model) == right
        model.check()
        with pytest.raises(ModelError, match="read-only"):
            model.learn("hello", "ham")


@pytest.mark.parametrize("folder_mode", [0o555, 0o777])
def test_a_read_only_model_gives_verdicts_and_leaves_no_files(folder_mode):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.db")
        with Filter(taught(path, 60)) as model:
            right = scores(model)
        path.chmod(0o444)
        os.chmod(folder, folder_mode)
        reader = multiprocessing.get_context("fork").Process(
            target=_as_a_reader, args=(path, right)
        )
        reader.start()
        reader.join()
        assert (reader.exitcode, os.listdir(folder)) == (0, ["model.db"])


def _as_a_stranger(path):
    if os.geteuid() == 0:
        os.setuid(NOBODY)
    with Filter(path) as model, pytest.raises(ModelError, match="Permission denied"):
        model.classify("hello")


def test_a_model_that_may_not_be_read_says_so():
    with tempfile.TemporaryDirectory() as folder:
        path = taught(Path(folder, "model.db"), 4)
        path.chmod(0)
        os.chmod(folder, 0o755)
        stranger = multiprocessing.get_context("fork").Process(target=_as_a_stranger, args=[path])
        stranger.start()
        stranger.join()
        assert stranger.exitcode == 0


@pytest.mark.parametrize("watched", [False, True])
def test_a_model_that_is_deleted_or_replaced_is_followed(path, tmp_path, watched):
    with Filter(taught(tmp_path / "new.db", 100, 160)) as new:
        right = scores(new)
    with Filter(taught(path, 60)) as model:
        if watched:
            model.watch()
        scores(model)
        model.learn("left in the log", "ham")
        os.replace(tmp_path / "new.db", path)
        eventually(lambda: scores(model) == right)
        model.check()
        path.unlink()
        model.learn("after the deletion", "spam")
        assert model.lessons == (0, 1)
    with Filter(path) as model:
        assert model.label_of("after the deletion") == "spam"


def test_an_idle_daemon_leaves_a_file_that_can_be_copied_either_way(path, tmp_path):
    with Filter(taught(tmp_path / "new.db", 100, 160)) as new:
        right = scores(new)
    with Filter(taught(path, 60)) as model:
        model.watch()
        model.learn("hello", "ham")
        eventually(lambda: not Path(f"{path}-wal").exists())
        with Filter(shutil.copy(path, tmp_path / "copy.db")) as copy:
            assert copy.label_of("hello") == "ham"
        shutil.copy(tmp_path / "new.db", path)
        eventually(lambda: scores(model) == right)


def test_a_daemon_goes_on_from_memory_when_its_model_has_gone(path, caplog):
    with Filter(taught(path, 60)) as model:
        model.watch()
        right = scores(model)
        path.unlink()
        eventually(lambda: "verdicts go on from memory" in caplog.text)
        assert scores(model) == scores(model.scorer()) == right
    assert not path.exists()


def test_a_mail_takes_at_most_6_kb(corpus, hamsift, path):
    [index] = corpus("spamassassin").rglob("index")
    assert hamsift("learn", index, "--model", path).returncode == 0
    with Filter(path) as model:
        assert path.stat().st_size / sum(model.lessons) <= 6000


def test_the_default_model_is_made_by_its_first_lesson(private_home):
    with Filter() as model:
        model.check()
        model.refit()
        assert not model.forget("hello")
        assert not list(private_home.iterdir())
        model.learn_many(pairs(4))
        assert model.status()["spam"] == 2


def test_a_forgotten_lesson_is_overwritten(path):
    long = " ".join(f"secret{number}" for number in range(9000))
    with Filter(taught(path, 60)) as model:
        model.learn(long, "ham", by="a-name-to-forget")
    lesson = stored(path)[1][-1]
    traces = lesson.identity, lesson.vector[100:132], lesson.vector[-32:], b"a-name-to-forget"
    assert all(trace in path.read_bytes() for trace in traces)
    with Filter(path) as model:
        model.forget(long)
    assert not any(trace in path.read_bytes() for trace in traces)


@pytest.mark.parametrize("watched", [False, True])
def test_a_forgotten_lessons_hashes_leave_the_journal(path, watched):
    secret = "a secret among many other quite unusual words"
    with Filter(taught(path, 200)) as model:
        model.learn(secret, "ham")
    hashes = [key.to_bytes(4, "little") for key in by_field(tokenise(read(secret)))[1]]

    def traces():
        return sum(key in path.read_bytes() for key in hashes)

    assert traces() == len(hashes) > 0
    with Filter(path) as model:
        if watched:
            model.watch()
        model.forget(secret)
        eventually(lambda: not (watched and traces()))
        model.check()
    assert not traces()


def test_the_log_of_a_busy_model_stays_short(path, monkeypatch):
    monkeypatch.setattr(sqlite, "LOG_BYTES", 300_000)
    monkeypatch.setattr(sqlite, "PRAGMAS", (*sqlite.PRAGMAS, "journal_size_limit=300000"))
    with Filter(taught(path, 60)) as model:
        for content, name in pairs(60, 120):
            model.learn(content, name)
            assert Path(f"{path}-wal").stat().st_size < 1_000_000


def test_a_file_past_reading_is_removed_and_restored_under_a_server(path, tmp_path):
    with Filter(taught(path, 60)) as server:
        server.export(tmp_path / "backup")
        server.watch()
        eventually(lambda: not Path(f"{path}-wal").exists())
        right = scores(server)
        path.write_bytes(b"garbage" * 9000)
        path.rename(tmp_path / "damaged.db")
        with Filter(path) as model:
            model.import_(tmp_path / "backup")
            model.learn(text(-1), "ham")
            eventually(lambda: scores(server) == scores(model) != right)
