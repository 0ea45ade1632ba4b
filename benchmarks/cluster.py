"""Run large jobs on a real `dask scheduler` with worker processes, all on loopback.

    python benchmarks/cluster.py CORPUS [survive] [speed] [--messages 500000]

CORPUS is a labelled source of mail, such as the SpamAssassin corpus's index. It is enlarged into
two mboxes, each copy with a new identity and new words.

`survive` learns and classifies them in one process, and then on two workers, of which one is
killed while the mail is read, during the refit, and while classifying. The results must agree.
`speed` times classifying on one worker and on two.
"""

import argparse
import itertools
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from distributed import Client

from hamsift.sources import records

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
MEMORY = "1GB"  # for each worker: too little for the lessons, so that they have to spill
TASKS_BEFORE_A_KILL = 10
MAILBOXES = ["spam", "ham"]


def program(name):
    return str(Path(sys.executable).with_name(name))


def enlarge(corpus, count):
    mails = [
        (it.label, re.sub(rb"(?m)^(>*From )", rb">\1", it.content.partition(b"\n")[2]))
        for it in records(corpus)
    ]
    with open("spam", "wb") as spam, open("ham", "wb") as ham:
        for number, (label, mail) in zip(range(count), itertools.cycle(mails)):
            (spam if label == "spam" else ham).write(
                b"From a@example.org Tue Mar  4 09:15:00 2025\nMessage-ID: <%d@example.org>\n"
                b"Subject: copy%d\n%s\nx%x y%x\n\n" % (number, number, mail, number, number // 7)
            )
    print(f"{count:,} messages, {sum(map(os.path.getsize, MAILBOXES)) / 1e6:,.0f} MB", flush=True)


@contextmanager
def cluster(workers):
    """A client, and the scheduler's and the nanny's processes. A nanny replaces a dead worker."""
    started = []

    def start(*arguments):
        command = [program("dask"), *arguments, *LOOPBACK, "--scheduler-file", "scheduler.json"]
        started.append(psutil.Popen(command, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        start("worker", "--nworkers", str(workers), "--nthreads", "1", "--memory-limit", MEMORY)
        with Client(scheduler_file="scheduler.json") as client:
            client.wait_for_workers(workers)
            yield client, *started
    finally:
        for process in reversed(started):
            process.terminate()
            process.wait()
        Path("scheduler.json").unlink(missing_ok=True)


def run(title, arguments, output, on=None, kill_during=()):
    """Run a command, killing a worker during each named kind of task, and return its time."""
    client, scheduler, nanny = on or (None, None, None)
    place = ["--scheduler", client.scheduler.address] if client else ["--jobs", "1"]
    started, peaks, kills, seen = time.monotonic(), Counter(), list(kill_during), set()
    cpu_before = sum(os.times()[2:4])
    with open(output, "wb") as file:
        command = psutil.Popen([program("hamsift"), *arguments, *place, "--json"], stdout=file)
    while command.poll() is None:
        watched = [("client", command)]
        if client:
            watched += [("scheduler", scheduler), *(("worker", it) for it in nanny.children())]
        for role, process in watched:
            with suppress(psutil.Error):
                peaks[role] = max(peaks[role], process.memory_info().rss)
        for worker, keys in client.processing().items() if kills else ():
            running = {key for key in keys if kills and kills[0] in key}
            seen |= running
            if running and len(seen) >= TASKS_BEFORE_A_KILL:
                os.kill(client.run(os.getpid, workers=[worker])[worker], signal.SIGKILL)
                kills, seen = kills[1:], set()
        time.sleep(0.2)
    seconds = time.monotonic() - started
    if command.returncode or kills:
        sys.exit(f"{title}: exit status {command.returncode}, with {len(kills)} kills not made")
    memory = ", ".join(f"{role} {size / 1e6:,.0f} MB" for role, size in peaks.items())
    cpu = sum(os.times()[2:4]) - cpu_before
    print(f"{title:<34}{seconds:6.1f} s, client's CPU {cpu:.1f} s; peak {memory}", flush=True)
    return seconds


def learn(model):
    return ["learn", "--spam", "spam", "--ham", "ham", "--model", model]


def classify(model):
    return ["classify", *MAILBOXES, "--model", model]


def survive(count):
    run("classify, one process", classify("one.db"), "one.jsonl")
    with cluster(2) as two:
        run("learn, two workers, two kills", learn("two.db"), "tally", two, ["apply", "scores"])
        run("classify, two workers, one kill", classify("two.db"), "two.jsonl", two, ["apply"])
    assert json.loads(Path("tally").read_text())["learned"] == count
    check = [program("hamsift"), "status", "--check", "--model", "two.db"]
    subprocess.run(check, check=True, stdout=subprocess.DEVNULL)
    differences = []
    with open("one.jsonl") as one, open("two.jsonl") as two:
        for alone, spread in zip(map(json.loads, one), map(json.loads, two), strict=True):
            assert (alone["source"], alone["verdict"]) == (spread["source"], spread["verdict"])
            differences.append(abs(alone["score"] - spread["score"]))
    print(f"{len(differences):,} verdicts agree; scores differ by at most {max(differences):.1e}")
    assert len(differences) == count
    assert max(differences) < 0.001


def speed(count):
    seconds = []
    for workers in (1, 2):
        with cluster(workers) as on:
            seconds.append(run(f"classify, {workers} worker(s)", classify("one.db"), "timed", on))
    one, two = seconds
    print(f"two workers classify {count / two:,.0f} a second, {one / two:.2f} times as many as one")


def main():
    parts = {"survive": survive, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=os.path.abspath)
    parser.add_argument("parts", nargs="*", metavar="survive|speed")
    parser.add_argument("--messages", type=int, default=500_000)
    args = parser.parse_args()
    if not set(args.parts) <= parts.keys():
        parser.error("the parts are survive and speed")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        enlarge(args.corpus, args.messages)
        run("learn, one process", learn("one.db"), "tally")
        assert json.loads(Path("tally").read_text())["learned"] == args.messages
        print(f"the model takes {os.path.getsize('one.db') / 1e6:,.0f} MB", flush=True)
        for part in args.parts or parts:
            parts[part](args.messages)


if __name__ == "__main__":
    main()
