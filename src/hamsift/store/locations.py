"""Which database a model's location names."""

from __future__ import annotations

import os

from hamsift.errors import InputError
from hamsift.store.database import Database


def connect(location: str | os.PathLike[str], lock_wait: float) -> Database:
    location = os.fspath(location)
    squeezed = "".join(location.lower().split())
    if squeezed.startswith(("postgresql://", "postgres://")):
        from hamsift.store.postgres import PostgreSQL

        return PostgreSQL(location, lock_wait)
    # Taken for a path, a mistyped URL would put its password into the name of a file.
    if (
        "://" in squeezed
        or "password=" in squeezed
        or squeezed.startswith(("postgres:", "postgresql:"))
    ):
        raise InputError("a model is a file, or a URL like postgresql://USER@HOST/DATABASE")
    from hamsift.store.sqlite import SQLite

    return SQLite(location, lock_wait)
