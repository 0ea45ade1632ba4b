"""An ordered parallel map, in bounded memory.

Workers are forked, so they inherit the function and the model in it for nothing. Each has two
pipes and one task at a time: no write can deadlock, and either side sees the other's death as
the end of a pipe. `multiprocessing` offers neither, and takes longer to import than a thousand
mails take to classify.
"""

from __future__ import annotations

import os
import pickle
import select
import signal
from contextlib import suppress

from hamsift.errors import HamsiftError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from io import BufferedReader, BufferedWriter
    from typing import Any, NoReturn, TypeVar

    Result = TypeVar("Result")

DIED = "a worker process was killed, perhaps for want of memory: try --jobs 1"
RESULTS_PER_JOB = 4  # how many may wait for an earlier one


def forked_map(
    function: Callable[[Any], Result], tasks: Iterator[object], jobs: int
) -> Iterator[Result]:
    """Like `map`. Tasks and results are pickled, and no task is None."""
    workers: dict[int, _Worker] = {}  # by the descriptor that its results arrive on
    idle: list[_Worker] = []
    answers = select.poll()
    results: dict[int, Result] = {}
    sent = delivered = 0
    task = next(tasks, None)
    try:
        while task is not None or delivered < sent:
            room = task is not None and sent - delivered < RESULTS_PER_JOB * jobs
            if room and not idle and len(workers) < jobs:
                worker = _Worker(function, workers.values())
                workers[worker.fileno()] = worker
                answers.register(worker, select.POLLIN)
                idle.append(worker)
            if room and idle:
                idle.pop().send(sent, task)
                sent, task = sent + 1, next(tasks, None)
            elif delivered in results:
                yield results.pop(delivered)
                delivered += 1
            else:
                for descriptor, _ in answers.poll():
                    number, result = workers[descriptor].receive()
                    results[number] = result
                    idle.append(workers[descriptor])
    finally:
        for worker in workers.values():
            worker.stop()


class _Worker:
    def __init__(self, function: Callable[[Any], object], others: Iterable[_Worker]) -> None:
        task_out, task_in = os.pipe()
        result_out, result_in = os.pipe()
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
        self._tasks: BufferedWriter = open(task_in, "wb")  # noqa: SIM115
        self._results: BufferedReader = open(result_out, "rb")  # noqa: SIM115

    def fileno(self) -> int:
        return self._ends[1]

    def send(self, number: int, task: object) -> None:
        self._number = number
        try:
            pickle.dump(task, self._tasks)
            self._tasks.flush()
        except BrokenPipeError:
            raise HamsiftError(DIED) from None

    def receive(self) -> tuple[int, Any]:
        try:
            result, error = pickle.load(self._results)
        except (EOFError, pickle.UnpicklingError):
            raise HamsiftError(DIED) from None
        if error:
            raise error
        return self._number, result

    def stop(self) -> None:
        os.kill(self._process, signal.SIGKILL)
        with suppress(ChildProcessError):
            os.waitpid(self._process, 0)
        with self._results, suppress(BrokenPipeError):
            self._tasks.close()


def _serve(
    function: Callable[[Any], object], task_out: int, result_in: int, unused: list[int]
) -> NoReturn:
    """Answer tasks until a pipe ends, then leave without running the parent's clean-up."""
    try:
        for descriptor in unused:
            os.close(descriptor)
        with open(task_out, "rb") as tasks, open(result_in, "wb") as results:
            while True:
                task = pickle.load(tasks)
                try:
                    answer = pickle.dumps((function(task), None))
                except Exception as error:
                    answer = pickle.dumps((None, error))
                results.write(answer)
                results.flush()
    finally:
        os._exit(0)
