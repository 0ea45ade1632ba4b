"""Models and exports that hamsift 0.1.0 wrote."""

import multiprocessing
import os
import shutil
import signal
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from store.format1_messages import GUESSED, LATER, LESSONS
from store.samples import label, stored, tamper, text

from hamsift import Filter, ModelError
from hamsift.store import format1, teaching
from hamsift.store.database import Transaction
from hamsift.store.locations import connect

FIXTURES = Path(__file__).parents[1] / "fixtures/format1"
ALL = LESSONS + LATER
NOBODY = 65534


def copy_to_postgresql(url):
    """Format 1 had the same rows in both databases."""
    source = sqlite3.connect(f"file:{FIXTURES / 'model.db'}?immutable=1", uri=True)
    with closing(source), psycopg.connect(url) as target:
        tables = source.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'")
        for name, sql in tables.fetchall():
            sql = sql.replace("INTEGER PRIMARY", "BIGINT PRIMARY").replace("BLOB", "BYTEA")
            target.execute(sql.replace(f"TABLE {name}", f"TABLE hamsift_{name}"))
            for row in source.execute(f"SELECT * FROM {name}"):
                marks = ", ".join(["%s"] * len(row))
                target.execute(f"INSERT INTO hamsift_{name} VALUES ({marks})", row)


@pytest.fixture
def old(location):
    if location.startswith("postgresql:"):
        copy_to_postgresql(location)
    else:
        shutil.copyfile(FIXTURES / "model.db", location)
    return location


def assert_whole(model):
    model.check()
    assert [model.label_of(content) for content, _ in ALL] == [name for _, name in ALL]
    right = [(model.classify(text(n)).score > 0) == (label(n) == "spam") for n in range(-40, 0)]
    assert sum(right) >= 28


def test_reading_changes_nothing(old, tmp_path):
    with Filter(old) as model:
        assert_whole(model)
        assert len(list(model.list_lessons(by=""))) == len(ALL)
        assert model.undo(since=1e12, dry_run=True)["forgotten"] == len(ALL)
        assert model.export(tmp_path / "export") == len(ALL)
        assert model.status()["format"] == 1
    with Filter(":memory:") as imported, Filter(":memory:") as merged:
        imported.import_(tmp_path / "export")
        merged.merge(old)
        assert_whole(imported)
        assert_whole(merged)


def _read_as_nobody(path):
    if os.geteuid() == 0:
        os.setuid(NOBODY)
    with Filter(path) as model:
        assert_whole(model)


def test_it_opens_from_a_read_only_folder():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(shutil.copyfile(FIXTURES / "model.db", Path(folder, "model.db")))
        with Filter(path) as model:
            assert_whole(model)  # which imports all that the other user may not be able to
        path.chmod(0o444)
        os.chmod(folder, 0o555)
        reader = multiprocessing.get_context("fork").Process(target=_read_as_nobody, args=(path,))
        reader.start()
        reader.join()
        assert reader.exitcode == 0
        assert path.read_bytes() == (FIXTURES / "model.db").read_bytes()


def test_the_first_write_migrates_it_under_a_running_server(old):
    with Filter(old) as server, Filter(old) as model:
        server.watch()
        assert model.learn(text(60), "ham", by="ann") == "learned"
        assert model.status()["format"] == 2
        assert_whole(model)
        assert server.learn(text(61), "spam") == "learned"
        assert sum(server.lessons) == len(ALL) + 2


def _die_in(location, module, name):
    function = getattr(module, name)

    def dying(*arguments, **keywords):
        function(*arguments, **keywords)
        os.kill(os.getpid(), signal.SIGKILL)

    setattr(module, name, dying)
    Filter(location).learn(text(60), "ham")


@pytest.mark.parametrize(
    ("module", "name", "format"),
    [(format1, "extend_tables", 1), (format1, "migrate", 1), (teaching, "add", 2)],
)
def test_a_killed_migration_is_all_or_nothing(old, module, name, format):
    teacher = multiprocessing.get_context("fork").Process(target=_die_in, args=(old, module, name))
    teacher.start()
    teacher.join()
    assert teacher.exitcode == -signal.SIGKILL
    with Filter(old) as model:
        assert model.status()["format"] == format
        assert_whole(model)
        model.learn(text(60), "ham")
        assert_whole(model)


def test_an_older_version_finds_the_new_format_where_it_looks(old):
    with Filter(old) as model:
        model.forget(text(0))
    database = connect(old, 5)
    with closing(database), Transaction(database, write=False):
        assert next(iter(database.rows("SELECT * FROM {state}")))[:2] == (2, 2)


def test_old_lessons_are_relabelled_forgotten_and_refreshed(old):
    with Filter(old) as model:
        assert model.learn(GUESSED[0], "spam", by="ann") == "relabelled"
        assert model.undo("ann") == {"forgotten": 0, "restored": 1}
        assert model.forget(GUESSED[1])
        assert model.learn_many(ALL) == {"learned": 1, "relabelled": 0, "already_known": 52}
        assert_whole(model)
    with Filter(":memory:") as new:
        new.learn_many(ALL)
        assert {it["id"] for it in new.list_lessons()} == {
            it.identity.hex() for it in stored(old)[1]
        }
    assert {lesson.scheme for lesson in stored(old)[1]} == {2}


@pytest.mark.parametrize("replace", [False, True])
def test_an_old_export_is_imported(location, replace):
    with Filter(location) as model:
        assert model.import_(FIXTURES / "export.hamsift", replace=replace)["learned"] == len(ALL)
        assert_whole(model)


@pytest.mark.parametrize("way", ["migrated", "imported", "merged"])
def test_a_mailbox_finds_old_lessons_whose_identities_were_guessed(way, tmp_path):
    shutil.copyfile(FIXTURES / "model.db", tmp_path / "migrated")
    with Filter(tmp_path / way) as model:
        if way == "imported":
            model.import_(FIXTURES / "export.hamsift")
        elif way == "merged":
            model.learn("Something new", "ham")
            assert not model.had_old_lessons()
            model.merge(tmp_path / "migrated")
        model.learn("Something else", "ham")
        assert model.learn_many((mail, "spam") for mail in GUESSED)["learned"] == 0


def test_damage_is_not_sealed_in(old, tmp_path):
    tamper(old, "UPDATE {lessons} SET spam = 1 - spam WHERE number = 5")
    with Filter(old) as model:
        with pytest.raises(ModelError, match="import --replace"):
            model.learn(text(60), "ham")
        model.export(tmp_path / "export")
        model.import_(tmp_path / "export", replace=True)
        model.check()
        assert sum(model.lessons) == len(ALL)
