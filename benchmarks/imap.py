"""Measure `hamsift imap` against a private Dovecot on loopback, over TLS.

    python benchmarks/imap.py CORPUS/index [--messages 20000]
    python benchmarks/imap.py CORPUS/index --trials 10 [--read-spam 15]

The first form times it. The labelled mail is repeated, with new identities and words, until the
account is full: spam in Junk, and ham read in the inbox or filed in an archive.

The second tells how much new spam and good mail it moves in mailboxes as people keep them, with
some spam read and some good mail in Junk.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import islice
from pathlib import Path

import workloads

from hamsift.filter import Filter

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("tests", "tests/imap")]
import kept_mailbox
from dovecot import PASSWORD, Dovecot
from waiting import eventually

NEW_SPAM = 20


def fill(user, mails):
    """Return the number of bytes."""
    size = 0
    for number, (raw, label) in enumerate(mails):
        folder = "Junk" if label == "spam" else ("Archive", "INBOX")[number % 2]
        user.plant(raw, folder, read=True)
        size += len(raw)
    return size


def measure(command):
    start = time.perf_counter()
    process = subprocess.Popen(command)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("hamsift failed")
    cpu = usage.ru_utime + usage.ru_stime
    return f"{time.perf_counter() - start:.2f} s ({cpu:.2f} s CPU), {usage.ru_maxrss >> 10} MiB"


def time_moves(user, command, spams):
    """Seconds from each delivery to its arrival in Junk, as another client sees it."""

    def in_junk():
        return user.app.folder_status("Junk", "MESSAGES")[b"MESSAGES"]

    commands = user.record_commands()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as daemon:
        try:
            eventually(lambda: "IDLE" in commands())
            for raw in spams:
                before = in_junk()
                start = time.perf_counter()
                user.receive(raw)
                eventually(lambda before=before: in_junk() > before)
                yield time.perf_counter() - start
                time.sleep(0.5)
        finally:
            daemon.terminate()


def command_for(user, home):
    model = f"{home}/{user.name}.db"
    return [sys.executable, "-m", "hamsift", "imap", user.url, "--model", model], model


def time_all(server, home, pairs, messages):
    user = server.new_user("Junk", "Archive")
    endless = workloads.enlarged(pairs, sys.maxsize)
    size = fill(user, islice(endless, messages))
    command, model = command_for(user, home)
    print(f"{messages:,} messages, {size / 1e6:.0f} MB", flush=True)
    print("first run:", measure([*command, "--once"]), flush=True)

    commands = user.record_commands()
    print("nothing new:", measure([*command, "--once"]), end=", ")
    print(commands().count("FETCH"), "FETCH commands", flush=True)

    # This times the move, so it takes mail that the model is known to call spam.
    with Filter(model) as trained:
        fresh = (raw for raw, _ in endless if trained.classify(raw).label == "spam")
        spams = list(islice(fresh, NEW_SPAM))
    delays = list(time_moves(user, command, spams))
    print(f"new spam moved: median {statistics.median(delays):.2f} s, worst {max(delays):.2f} s")


def try_kept_mailboxes(server, home, pairs, trials, read_spam):
    shares = {"spam": [], "ham": []}
    for seed in range(trials):
        user = server.new_user("Junk")
        command = [*command_for(user, home)[0], "--once"]
        run = partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)
        for label, (moved, came) in kept_mailbox.trial(user, run, pairs, seed, read_spam).items():
            shares[label].append(moved / came)
    for label, moved in shares.items():
        spread = f"from {min(moved):.2%} to {max(moved):.2%}"
        print(f"new {label} moved: mean {statistics.mean(moved):.2%}, {spread}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path)
    parser.add_argument("--messages", type=int, default=20_000)
    parser.add_argument("--trials", type=int)
    parser.add_argument("--read-spam", type=int, default=kept_mailbox.READ_SPAM)
    args = parser.parse_args()
    pairs = workloads.labelled(args.index)
    dovecot = shutil.which("dovecot") or "/usr/sbin/dovecot"
    with Dovecot(dovecot) as server, tempfile.TemporaryDirectory() as home:
        os.environ.update(
            XDG_DATA_HOME=home, SSL_CERT_FILE=str(server.authority), HAMSIFT_IMAP_PASSWORD=PASSWORD
        )
        if args.trials:
            try_kept_mailboxes(server, home, pairs, args.trials, args.read_spam)
        else:
            time_all(server, home, pairs, args.messages)


if __name__ == "__main__":
    main()
