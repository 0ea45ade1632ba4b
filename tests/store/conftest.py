import itertools

import pytest
from store import postgresql


@pytest.fixture(scope="session")
def postgres(program):
    server = postgresql.Server(program("initdb", *postgresql.FOLDERS))
    yield server
    server.remove()


@pytest.fixture(params=["sqlite", "postgresql"])
def new_location(request, tmp_path):
    """Gives places with no model yet. A test that uses it runs on both databases."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").new_database
    numbers = itertools.count()
    return lambda: str(tmp_path / f"model{next(numbers)}.db")


@pytest.fixture
def location(new_location):
    return new_location()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.db"
