"""Learn and classify Dask bags and dataframes. docs/scaling.md has examples."""

from importlib.util import find_spec

from hamsift.errors import MissingExtraError

if not (find_spec("dask") and find_spec("distributed")):
    raise MissingExtraError("dask")

from hamsift.dask.collections import classify, learn, read

__all__ = ["classify", "learn", "read"]
