"""Read large messages, and those with slow attachments such as a PDF, in other processes.

Usual mail is read faster than it could be handed over. A very large one takes seconds, and a
thread would not help: compiled code keeps the interpreter's lock.
"""

from __future__ import annotations

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from functools import partial
from typing import Any, TypeVar

from hamsift.errors import LimitError
from hamsift.message import Message, may_be_slow, read, read_if_quick
from hamsift.senders import Origin, origin_of
from hamsift.tokens import tokenise

LIGHT_BYTES = 256 * 1024
PROCESSES = 2

Content = str | bytes | dict[str, Any]  # a bare text, a mail, or a record that is not nested
Result = TypeVar("Result")


def size_of(content: Content) -> int:
    if not isinstance(content, dict):
        return len(content)
    return sum(sum(map(len, it)) if isinstance(it, list) else len(it) for it in content.values())


def is_light(content: Content) -> bool:
    return size_of(content) <= LIGHT_BYTES and not may_be_slow(content)


def _vector_and_origin(content: Content) -> tuple[bytes, Origin | None]:
    message = read(content)
    return tokenise(message), origin_of(message)


def readable_parts(content: Content) -> dict[str, object]:
    message = read(content)
    return {"subject": message.subject, "text": message.text, "filenames": message.filenames}


class Pool:
    """Processes that start with their first job, and are replaced if they die."""

    has_broken = False  # whether any pool has

    def __init__(self, processes: int, niceness: int = 0) -> None:
        spawn = multiprocessing.get_context("spawn")
        self._start = partial(ProcessPoolExecutor, processes, spawn, _serve_parent, (niceness,))
        self._executor: ProcessPoolExecutor | None = None

    async def run(self, function: Callable[..., Result], *arguments: Any) -> Result:
        executor = self._executor = self._executor or self._start()
        try:
            return await asyncio.wrap_future(executor.submit(function, *arguments))
        except BrokenProcessPool:
            Pool.has_broken = True
            if self._executor is executor:
                self._executor = None
            raise LimitError("the process that was reading the message died") from None

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown()


class Offload:
    """Runs a function on a message: here if it is of a usual size, and else in a pool."""

    def __init__(self) -> None:
        self.pool = Pool(PROCESSES)

    async def run(self, function: Callable[..., Result], content: Content, *more: Any) -> Result:
        if is_light(content):
            return function(content, *more)
        return await self.pool.run(function, content, *more)

    async def tokenise(self, content: Content) -> tuple[Message | None, bytes, Origin | None]:
        """The message itself comes back only if it was read here."""
        if size_of(content) <= LIGHT_BYTES and (message := read_if_quick(content)):
            return message, tokenise(message), origin_of(message)
        return None, *await self.pool.run(_vector_and_origin, content)

    def close(self) -> None:
        self.pool.close()


def _serve_parent(niceness: int) -> None:
    """Leave Ctrl-C to the server, which finishes its requests first, but never outlive it."""
    os.nice(niceness)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
