"""An ordered parallel map, in bounded memory.

Workers are forked, so they inherit the function and the model in it for nothing. Each has two
pipes. It is sent tasks ahead, so that it works on while the parent commits, but only as many as
its pipe is sure to hold: no write can deadlock, and either side sees the other's death as the end
of a pipe. `multiprocessing` offers neither, and takes longer to import than a thousand mails take
to classify.
"""

from __future__ import annotations

import fcntl
import gc
import os
import pickle
import select
import signal
from collections import deque
from contextlib import suppress

from hamsift.errors import HamsiftError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any, NoReturn, TypeVar

    Result = TypeVar("Result")

DIED = "a worker process was killed, perhaps for want of memory: try --jobs 1"
TASKS_PER_JOB = 6  # how many may be under way, or done and waiting for an earlier one
RESULT_PIPE_BYTES = 1024 * 1024


def forked_map(
    function: Callable[[Any], Result], tasks: Iterator[object], jobs: int
) -> Iterator[Result]:
    """Like `map`. Tasks and results are pickled."""
    workers: dict[int, _Worker] = {}  # by the descriptor that its results arrive on
    answers = select.poll()
    results: dict[int, Result] = {}
    sent = delivered = 0
    pickles = map(pickle.dumps, tasks)
    task = next(pickles, b"")
    try:
        while task or delivered < sent:
            room = task and sent - delivered < TASKS_PER_JOB * jobs
            if room and len(workers) < jobs and all(map(len, workers.values())):
                worker = _Worker(function, workers.values())
                workers[worker.fileno()] = worker
                answers.register(worker, select.POLLIN)
            if room and (worker := min(workers.values(), key=len)).can_take(task):
                worker.send(sent, task)
                sent, task = sent + 1, next(pickles, b"")
                continue
            for descriptor, _ in answers.poll(0 if delivered in results else None):
                number, result = workers[descriptor].receive()
                results[number] = result
            if delivered in results:
                yield results.pop(delivered)
                delivered += 1
    finally:
        for worker in workers.values():
            worker.kill()
        for worker in workers.values():
            worker.close()


class _Worker:
    def __init__(self, function: Callable[[Any], object], others: Iterable[_Worker]) -> None:
        task_out, task_in = os.pipe()
        result_out, result_in = os.pipe()
        with suppress(AttributeError, OSError):  # only Linux can, and only up to a quota
            fcntl.fcntl(result_in, fcntl.F_SETPIPE_SZ, RESULT_PIPE_BYTES)
        # Ctrl-C is the parent's to handle: the worker is born deaf to it, and stays so.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            self._process = os.fork()
            if not self._process:
                inherited = [end for other in others for end in other._ends]
                _serve(function, task_out, result_in, [task_in, result_out, *inherited])
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        os.close(task_out)
        os.close(result_in)
        self._ends: tuple[int, int] = (task_in, result_out)
        self._tasks = open(task_in, "wb")  # noqa: SIM115
        self._under_way: deque[tuple[int, int]] = deque()  # each task's number and size

    def __len__(self) -> int:
        return len(self._under_way)

    def fileno(self) -> int:
        return self._ends[1]

    def can_take(self, task: bytes) -> bool:
        waiting = sum(size for _, size in self._under_way)
        return not waiting or waiting + len(task) <= select.PIPE_BUF

    def send(self, number: int, task: bytes) -> None:
        self._under_way.append((number, len(task)))
        try:
            self._tasks.write(task)
            self._tasks.flush()
        except BrokenPipeError:
            raise HamsiftError(DIED) from None

    def receive(self) -> tuple[int, Any]:
        result, error = pickle.loads(self._read(int.from_bytes(self._read(8))))
        if error:
            raise error
        return self._under_way.popleft()[0], result

    def _read(self, size: int) -> bytes:
        """Unbuffered, because `poll` would miss an answer that had been read ahead."""
        parts = []
        while size:
            parts.append(os.read(self.fileno(), min(size, RESULT_PIPE_BYTES)))
            if not parts[-1]:
                raise HamsiftError(DIED)
            size -= len(parts[-1])
        return b"".join(parts)

    def kill(self) -> None:
        os.kill(self._process, signal.SIGKILL)

    def close(self) -> None:
        with suppress(ChildProcessError):
            os.waitpid(self._process, 0)
        os.close(self.fileno())
        with suppress(BrokenPipeError):
            self._tasks.close()


def _serve(
    function: Callable[[Any], object], task_out: int, result_in: int, unused: list[int]
) -> NoReturn:
    """Answer tasks until a pipe ends, then leave without running the parent's clean-up."""
    try:
        gc.freeze()  # collecting what was inherited would copy every page of it
        for descriptor in unused:
            os.close(descriptor)
        with open(task_out, "rb") as tasks, open(result_in, "wb") as results:
            while True:
                task = pickle.load(tasks)
                try:
                    answer = pickle.dumps((function(task), None))
                except Exception as error:
                    answer = pickle.dumps((None, error))
                results.write(len(answer).to_bytes(8) + answer)
                results.flush()
    finally:
        os._exit(0)
