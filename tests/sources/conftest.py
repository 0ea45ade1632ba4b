import pytest

from hamsift import sources


@pytest.fixture
def read(tmp_path):
    """`read(content, name)` saves a file and gives its records."""

    def read(content, name="source", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(sources.records(path, **options))

    return read


@pytest.fixture
def pairs(read):
    """Like `read`, but gives `(label, content)`, or for a bad record `("bad", its number)`."""

    def pairs(*arguments, **options):
        return [
            ("bad", record.source.rpartition(":")[2])
            if isinstance(record, sources.BadRecord)
            else (record.label, record.content)
            for record in read(*arguments, **options)
        ]

    return pairs
