"""Bags and dataframes in, and verdicts or lessons out. Only the caller's process uses the store."""

from __future__ import annotations

import os
import pickle
import uuid
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import dask.bag
from dask.base import is_dask_collection
from dask.delayed import Delayed, delayed
from distributed import get_client

from hamsift import bulk, sources
from hamsift.dask.cluster import Cluster, groups
from hamsift.engine.lessons import make_lesson
from hamsift.errors import InputError
from hamsift.filter import Filter
from hamsift.message import many
from hamsift.scorer import Scorer
from hamsift.sources import BadRecord, Partition, Record, labels
from hamsift.store.lesson import Lesson
from hamsift.verdict import Verdict

if TYPE_CHECKING:
    from hamsift.scorer import Content

COLUMNS = {"verdict": "string", "probability": "float64", "score": "float64"}


def read(
    *paths: str | os.PathLike[str],
    label: str | None = None,
    skip_bad: bool = False,
    **columns: Any,
) -> dask.bag.Bag:
    """A bag of the sources' records, each with a `.source`, a `.content` and a `.label`.

    `label` does what `--spam` and `--ham` do. A bad record raises `InputError` when it is
    reached, unless `skip_bad` is set. For tables there are `text_column`, `label_column`,
    `id_column`, `fields` and `label_names`.
    """
    found: Iterator[Partition] = chain.from_iterable(
        sources.partitions(path, **columns) for path in paths
    )
    if given := labels.parse(label):
        found = (bulk.Labelled(partition, given) for partition in found)
    parts = [delayed(_records)(group, skip_bad) for group in groups(found)]
    return dask.bag.from_delayed(parts) if parts else dask.bag.from_sequence([])


def _records(group: bytes, skip_bad: bool) -> list[Record]:
    records = []
    for record in chain.from_iterable(pickle.loads(group)):
        if not isinstance(record, BadRecord):
            records.append(record)
        elif not skip_bad:
            raise InputError(str(record))
    return records


def classify(
    model: Filter | Scorer, data: Any, text_column: str = "text", *, fields: Sequence[str] = ()
) -> Any:
    """Lazily judge each message with the model as it is now.

    A bag of messages or records gives a bag of `Verdict`s. A series gives a dataframe of
    `verdict`, `probability` and `score`, and a dataframe gains those columns. With `fields`,
    each of its rows is a record.
    """
    scorer = model.scorer() if isinstance(model, Filter) else model
    # One node of the graph, so that the model travels once.
    shared = delayed(scorer, name=f"hamsift-model-{uuid.uuid4().hex}", traverse=False)
    if isinstance(data, dask.bag.Bag):
        return data.map_partitions(_verdicts, shared)
    keys = _keys(data, text_column, fields, None) if _is_table(data) else {}
    return data.map_partitions(_judged, shared, keys, meta=_judged(data._meta, scorer, keys))


def _verdicts(items: Iterable[Any], scorer: Scorer) -> list[Verdict]:
    return [scorer.classify(_content(item)) for item in items]


def _judged(part: Any, scorer: Scorer, keys: dict[str, str]) -> Any:
    import pandas

    is_table = part.ndim == 2
    verdicts = _verdicts(_contents(part, keys) if is_table else _cells(part), scorer)
    rows = [(it.label, it.probability, it.score) for it in verdicts]
    judged = pandas.DataFrame(rows, part.index, list(COLUMNS)).astype(COLUMNS)
    return part.assign(**{name: judged[name].array for name in COLUMNS}) if is_table else judged


def learn(
    model: Filter,
    data: Any,
    text_column: str = "text",
    label_column: str = "label",
    *,
    fields: Sequence[str] = (),
    id_column: str | None = None,
) -> dict[str, int]:
    """Teach a dataframe, or a bag of records or `(message, label)` pairs, in order.

    With a `distributed.Client` open, its workers make the lessons and do the refit.
    """
    if isinstance(data, dask.bag.Bag):
        parts = [delayed(_lessons)(part) for part in data.to_delayed()]
    elif _is_table(data):
        keys = _keys(data, text_column, fields, id_column)
        _require(data, label_column)
        tables = data[list(dict.fromkeys([*keys.values(), label_column]))].to_delayed()
        parts = [delayed(_lessons_of_table)(table, keys, label_column) for table in tables]
    else:
        raise InputError("a series has no labels: give a dataframe")
    try:
        client = get_client()
    except ValueError:
        return model.learn_lessons(chain.from_iterable(map(Delayed.compute, parts)))
    cluster = Cluster(client)
    made = cluster.in_order(map(client.compute, parts))
    return model.learn_lessons(chain.from_iterable(made), cluster.workspace())


def _lessons(items: Iterable[Any]) -> list[Lesson]:
    return [lesson for item in items if (lesson := _lesson(item))]


def _lessons_of_table(part: Any, keys: dict[str, str], label_column: str) -> list[Lesson]:
    return _lessons(zip(_contents(part, keys), _cells(part[label_column]), strict=True))


def _lesson(item: Any) -> Lesson | None:
    if isinstance(item, Record):
        return bulk.lesson(item)
    if not isinstance(item, (tuple, list)) or len(item) != 2:
        raise InputError(f"a lesson is a (message, label) pair, not a {type(item).__name__}")
    return make_lesson(_content(item[0]), labels.parse(item[1]) or "")


def _content(item: Any) -> Content:
    if isinstance(item, Record):
        return item.content
    if not many.is_message(item):
        raise InputError(f"a message is a text, a mail or a record, not a {type(item).__name__}")
    return item


def _keys(
    table: Any, text_column: str, fields: Sequence[str], id_column: str | None
) -> dict[str, str]:
    """The column for each key of a record, as in a file. An HTML body needs no text beside it."""
    keys = {name: name for name in fields if name != text_column}
    if id_column is not None:
        keys["id"] = id_column
    if keys and "html" in table.columns:
        keys["html"] = "html"
    if text_column in table.columns or "html" not in keys:
        keys["text"] = text_column
    _require(table, *keys.values())
    return keys


def _contents(part: Any, keys: dict[str, str]) -> list[Any]:
    columns = [_cells(part[column]) for column in keys.values()]
    if list(keys) == ["text"]:
        return columns[0]
    return [dict(zip(keys, cells, strict=True)) for cells in zip(*columns, strict=True)]


def _cells(column: Any) -> list[Any]:
    """An empty cell is an empty text, as it is in a file."""
    return column.astype(object).where(column.notna(), "").tolist()


def _is_table(data: Any) -> bool:
    if not (is_dask_collection(data) and hasattr(data, "map_partitions")):
        raise InputError(f"give a Dask bag, series or dataframe, not a {type(data).__name__}")
    return bool(data.ndim == 2)


def _require(table: Any, *columns: str) -> None:
    for column in columns:
        if column not in table.columns:
            raise InputError(f"there is no column {column!r}: name it, from {list(table.columns)}")
