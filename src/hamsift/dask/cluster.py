"""An ordered map on a Dask cluster, in bounded memory."""

from __future__ import annotations

import logging
import pickle
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

import cloudpickle
from distributed import Client, Future, KilledWorker
from distributed.client import ClosedClientError

import hamsift
from hamsift.dask.workspace import SpreadRefit
from hamsift.errors import HamsiftError, InputError
from hamsift.tokens import SCHEME

Result = TypeVar("Result")

CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 60
WORKER_POLL_SECONDS = 0.2
RESULT_POLL_SECONDS = 2
FIRST_TASK_BYTES = 256 << 10
TASK_GROWTH = 1.25
LARGEST_TASK_BYTES = 16 << 20  # of input: far more work than it costs to schedule
TASKS_PER_THREAD = 3  # how many are under way


class Cluster:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.threads()
        ours = _version()
        for worker, theirs in client.run(_version, on_error="return").items():
            # Another tokeniser would teach the model tokens that no verdict ever finds.
            if theirs != ours and not isinstance(theirs, OSError):
                raise HamsiftError(f"the worker {worker} needs hamsift {ours[0]}, as here")

    def threads(self) -> int:
        """How many tasks can run at once. With no worker, it waits a while for one."""
        deadline = time.monotonic() + WORKER_WAIT_SECONDS
        while True:
            if self.client.status != "running":
                raise HamsiftError("the connection to the Dask scheduler was lost")
            if count := sum(self.client.nthreads().values()):
                return count
            if time.monotonic() > deadline:
                raise HamsiftError("the Dask cluster has no workers: start one with 'dask worker'")
            time.sleep(WORKER_POLL_SECONDS)

    def submit(self, function: Callable[..., object], *arguments: object) -> Future[Any]:
        with warnings.catch_warnings():
            # Its advice is to scatter, but what is scattered is lost with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(function, *arguments, pure=False)

    def result(self, future: Future[Any]) -> Any:
        """Dask itself would wait for ever on a cluster whose last worker has gone."""
        while not future.done():
            try:
                return future.result(timeout=RESULT_POLL_SECONDS)
            except TimeoutError:
                self.threads()
        return future.result()

    def in_order(self, futures: Iterable[Future[Any]]) -> Iterator[Any]:
        """The results, with no more futures made than keep the workers busy."""
        remaining, waiting = iter(futures), deque["Future[Any]"]()
        while True:
            room = TASKS_PER_THREAD * self.threads() - len(waiting)
            waiting.extend(islice(remaining, max(room, 0)))
            if not waiting:
                return
            yield self.result(waiting.popleft())

    def map(self, function: Callable[[Any], Result], items: Iterable[Any]) -> Iterator[Result]:
        """Like `map`. The function, with any model in it, is sent once."""
        sent = self.submit(pickle.loads, cloudpickle.dumps(function))
        futures = (self.submit(_apply, sent, group) for group in groups(items))
        for answer in self.in_order(futures):
            yield from pickle.loads(answer)

    def workspace(self) -> SpreadRefit:
        return SpreadRefit(self)


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """For a command: each failure is one line, and Dask's own log is silent."""
    if not address.strip():
        raise InputError("the scheduler's address is empty")
    logging.disable(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="distributed")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise HamsiftError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    try:
        yield Cluster(client)
    except KilledWorker as error:
        raise HamsiftError(
            "a task killed one worker after another: give them more memory"
        ) from error
    except (CancelledError, ClosedClientError) as error:
        raise HamsiftError("the connection to the Dask scheduler was lost") from error
    finally:
        client.close()


def _version() -> tuple[str, int]:
    return str(hamsift.__version__), SCHEME


def groups(items: Iterable[Any]) -> Iterator[bytes]:
    """Pickled lists, each the work of one task. Dask would look into every part of a plain list.

    Partitions go many to a task. The first tasks are small, so that a small job spreads too.
    """
    group, size, wanted = [], 0, FIRST_TASK_BYTES
    for item in items:
        group.append(item)
        size += getattr(item, "size", wanted)
        if size >= wanted:
            yield pickle.dumps(group)
            group, size, wanted = [], 0, min(int(wanted * TASK_GROWTH), LARGEST_TASK_BYTES)
    if group:
        yield pickle.dumps(group)


def _apply(function: Callable[[Any], object], group: bytes) -> bytes:
    try:
        return pickle.dumps([function(item) for item in pickle.loads(group)])
    except FileNotFoundError as error:
        raise InputError(
            f"a worker cannot find {error.filename}: all must see the input at the same path"
        ) from None
