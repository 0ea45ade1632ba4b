import gzip
import json
import os

import pytest
from store.samples import pairs, scores, taught, text

from hamsift import Filter, InputError, ModelError


@pytest.fixture
def export(tmp_path):
    with Filter(":memory:") as model:
        model.learn_many(pairs(40))
        model.export(tmp_path / "export")
    return tmp_path / "export"


def rewrite(export, line, **values):
    rows = [json.loads(row) for row in gzip.decompress(export.read_bytes()).splitlines()]
    rows[line].update({key: rows[1][key] if it == "repeat" else it for key, it in values.items()})
    export.write_bytes(gzip.compress("".join(json.dumps(row) + "\n" for row in rows).encode()))


def test_a_model_moves_either_way_with_the_same_scores(location, tmp_path):
    with (
        Filter(tmp_path / "a.db") as first,
        Filter(location) as second,
        Filter(":memory:") as third,
    ):
        first.learn_many(pairs(200))
        first.learn(text(1), "ham")
        for source, target in ((first, second), (second, third)):
            assert source.export(tmp_path / "export") == 200
            assert target.import_(tmp_path / "export")["learned"] == 200
            target.check()
            assert scores(target) == scores(first)
    assert (tmp_path / "export").stat().st_mode & 0o777 == 0o600


def test_an_import_adds_to_a_model_that_has_lessons(location, export):
    with Filter(taught(location, 30, 50)) as model:
        assert model.import_(export) == {"learned": 30, "relabelled": 0, "already_known": 10}
        model.check()


@pytest.mark.parametrize(
    ("line", "values"),
    [
        *((9, {"id": id}) for id in ("repeat", "abcd", "", "z" * 32, 7)),
        *((9, {"weight": weight}) for weight in (-1, 1 << 40, 0.5, True, None)),
        *((9, {"tokens": tokens}) for tokens in ("", "AAAA", "!", "/" * 400)),
        (9, {"label": "eggs"}),
        (9, {"time": 1 << 70}),
        (0, {"lessons": 41}),
        (0, {"changes": float("inf")}),
        *((0, {"calibration": it}) for it in ([float("nan")], [10**400], [-1], [1] * 5, 3)),
    ],
)
def test_a_damaged_export_changes_nothing(export, path, line, values):
    rewrite(export, line, **values)
    with Filter(path) as model, pytest.raises(InputError, match="damaged"):
        model.import_(export)
    assert not path.exists()


def test_what_is_no_export_is_refused(export, path, tmp_path):
    (tmp_path / "cut").write_bytes(export.read_bytes()[:-10])
    (tmp_path / "empty").touch()
    os.mkfifo(tmp_path / "pipe")
    for name in ("cut", "empty", "pipe", "missing", "."):
        with Filter(path) as model, pytest.raises(InputError):
            model.import_(tmp_path / name)
    assert not path.exists()


def test_a_newer_export_is_refused(export, path):
    rewrite(export, 0, format=3)
    with Filter(path) as model, pytest.raises(ModelError, match="upgrade hamsift"):
        model.import_(export)


def test_an_export_overwrites_only_an_export(path, export):
    with Filter(taught(path, 30)) as model:
        assert model.export(export) == 30
        with pytest.raises(InputError, match="left alone"):
            model.export(path)
        model.check()
