import os
import select
import signal
import subprocess
import time

import pytest

from hamsift import HamsiftError, InputError
from hamsift.bulk.processes import TASKS_PER_JOB, forked_map


def test_results_keep_their_order_and_few_wait():
    taken = []

    def slow_first(number):
        time.sleep(0.2 * (number == 0))
        return number, os.getpid(), bytes(200_000)

    results = forked_map(slow_first, (taken.append(n) or n for n in range(100)), 3)
    first = next(results)
    assert len(taken) <= 3 * TASKS_PER_JOB + 1
    numbers, processes, _ = zip(first, *results, strict=True)
    assert numbers == tuple(range(100))
    assert len(set(processes) - {os.getpid()}) > 1


def test_a_workers_error_reaches_the_caller():
    def refuse(number):
        raise InputError("no")

    with pytest.raises(InputError, match="no"):
        list(forked_map(refuse, iter(range(3)), 2))


def test_a_killed_worker_is_an_error_and_no_hang():
    with pytest.raises(HamsiftError, match="killed"):
        list(forked_map(lambda _: os.kill(os.getpid(), signal.SIGKILL), iter(range(3)), 2))


@pytest.fixture
def busy(executable, taught, save_mbox, spam):
    """A classify with two workers, which has begun to write more than its pipe can take."""
    command = [executable, "classify", "--jobs", "2", save_mbox("box", spam * 1500)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        process.stdout.readline()
        yield process
        process.kill()


def test_a_killed_parent_leaves_no_workers(busy):
    busy.kill()
    # The workers share the pipe, which ends only when the last of them has gone.
    assert select.select([busy.stderr], [], [], 20)[0]
    assert busy.stderr.read() == b""


def test_ctrl_c_is_quiet(busy):
    os.killpg(busy.pid, signal.SIGINT)
    assert (busy.communicate(timeout=20)[1], busy.returncode) == (b"", 130)


def test_a_closed_pipe_is_quiet(busy):
    busy.stdout.close()
    assert (busy.stderr.read(), busy.wait(timeout=20)) == (b"", 141)


def test_large_tasks_with_large_results_do_not_deadlock():
    tasks = [bytes(size) for size in [1, 2, 3_000_000, 3, 4000, 70_000] * 5]
    doubled = forked_map(lambda task: task * 2 + bytes(1_100_000), iter(tasks), 2)
    assert list(map(len, doubled)) == [2 * len(task) + 1_100_000 for task in tasks]
