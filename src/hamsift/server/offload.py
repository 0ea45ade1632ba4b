"""Read large messages in other processes.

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
from typing import Any, TypeVar

from hamsift.errors import LimitError
from hamsift.message import read
from hamsift.tokens import tokenise

LIGHT_BYTES = 256 * 1024
PROCESSES = 2

Content = str | bytes  # a bare text, or a mail
Result = TypeVar("Result")


def is_light(content: Content) -> bool:
    return len(content) <= LIGHT_BYTES


def vector_of(content: Content) -> bytes:
    return tokenise(read(content))


def readable_parts(content: Content) -> dict[str, object]:
    message = read(content)
    return {"subject": message.subject, "text": message.text, "filenames": message.filenames}


class Offload:
    """The processes start when the first large message comes."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self.has_broken = False

    async def run(self, function: Callable[..., Result], content: Content, *more: Any) -> Result:
        if is_light(content):
            return function(content, *more)
        spawn = multiprocessing.get_context("spawn")
        pool = self._pool = self._pool or ProcessPoolExecutor(PROCESSES, spawn, _serve_parent)
        try:
            return await asyncio.wrap_future(pool.submit(function, content, *more))
        except BrokenProcessPool:
            self.has_broken = True
            if self._pool is pool:
                self._pool = None
            raise LimitError("the process that was reading the message died") from None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()


def _serve_parent() -> None:
    """Leave Ctrl-C to the server, which finishes its requests first, but never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
