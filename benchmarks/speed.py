"""Reproduce the figures of docs/performance.md, each beside its peer in the same run.

    python benchmarks/speed.py CORPORA [SECTION...]

CORPORA is the folder that the public corpora were unpacked into. Run it with the Python of an
installed wheel, on a quiet machine. It needs Debian's bogofilter-bdb and GNU time; the sections
`servers` and `imap` need what their own scripts name. The section `large` writes 1.5 GB of
temporary files.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from functools import cache, partial
from itertools import islice
from pathlib import Path

import workloads

from hamsift import Filter
from hamsift.store import tables
from hamsift.store.locations import connect

HAMSIFT = Path(sys.executable).with_name("hamsift")
ONE_CORE = ["taskset", "-c", min(os.sched_getaffinity(0))]


@cache
def mail(corpora):
    old = workloads.labelled(corpora / "spamassassin/index")
    return {
        "spamassassin": old,
        "modern-spam": workloads.labelled(corpora / "modern-spam/index"),
        "Chinese": workloads.chinese(),
        "sms": workloads.labelled(corpora / "sms.jsonl"),
    }


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells):
    row(*cells)
    print("|---" * len(cells) + "|")


def run(*command, stdin=os.devnull, check=True):
    with open(stdin, "rb") as file:
        command = list(map(str, command))
        return subprocess.run(command, stdin=file, capture_output=True, check=check)


def race(*contestants, turns=7, before=lambda: None):
    """The median wall-clock milliseconds of each, taking turns."""
    times = [[] for _ in contestants]
    for _ in range(turns):
        before()
        for contestant, own in zip(contestants, times, strict=True):
            start = time.perf_counter()
            contestant()
            own.append(1000 * (time.perf_counter() - start))
    return [statistics.median(own) for own in times]


def peak_megabytes(*command, stdin=os.devnull):
    """Of the largest process."""
    return int(run("/usr/bin/time", "-f", "%M", *command, stdin=stdin).stderr.split()[-1]) // 1000


class Pair:
    """hamsift and bogofilter, with a folder for their models and the same mail to learn."""

    def __init__(self, folder, pairs):
        self.home = Path(tempfile.mkdtemp(dir=folder))
        self.models = self.home / "models"
        self.model = self.models / "hamsift.db"
        self.boxes = {
            label: workloads.write_mbox(self.home / label, (c for c, it in pairs if it == label))
            for label in ("spam", "ham")
        }
        self.bogofilter = ["bogofilter", "-C", "--db-transaction=no", "-d", self.models]
        self.learning = [HAMSIFT, "learn", "--model", self.model]
        self.learning += ["--spam", self.boxes["spam"], "--ham", self.boxes["ham"]]
        self.reset()

    def reset(self):
        shutil.rmtree(self.models, ignore_errors=True)
        self.models.mkdir()

    def teach_hamsift(self):
        run(*self.learning)

    def teach_bogofilter(self):
        run(*self.bogofilter, "-M", "-s", stdin=self.boxes["spam"])
        run(*self.bogofilter, "-M", "-n", stdin=self.boxes["ham"])

    def taught(self):
        self.teach_hamsift()
        self.teach_bogofilter()
        return self


def mailboxes(corpora):
    """Each mailbox, and the mail that its models learn. modern-spam has no ham of its own."""
    for name, pairs in mail(corpora).items():
        ham = [pair for pair in mail(corpora)["spamassassin"] if pair[1] == "ham"]
        yield name, pairs, pairs + ham if name == "modern-spam" else pairs
    large = list(workloads.enlarged(mail(corpora)["spamassassin"], 10))
    yield "spamassassin × 10", large, mail(corpora)["spamassassin"]


def classify(corpora, folder):
    """`hamsift classify MBOX` and `bogofilter -M -T`, whole processes."""
    heading("Mailbox", "Mails", "bogofilter", "One core", "Times", "All cores", "Times", "Memory")
    for name, pairs, lessons in mailboxes(corpora):
        pair = Pair(folder, lessons).taught()
        box = workloads.write_mbox(pair.home / "all", (content for content, _ in pairs))
        ours = [HAMSIFT, "classify", "--model", pair.model, box]
        assert run(*ours).stdout.count(b"\n") == len(pairs)
        peer, one, every = race(
            lambda p=pair, box=box: run(*p.bogofilter, "-M", "-T", stdin=box, check=False),
            lambda ours=ours: run(*ONE_CORE, *ours),
            lambda ours=ours: run(*ours),
            turns=3 if len(pairs) > 10_000 else 7,
        )
        times = [cell for it in (one, every) for cell in (f"{it:,.0f} ms", f"{peer / it:.1f}")]
        row(name, f"{len(pairs):,}", f"{peer:,.0f} ms", *times, f"{peak_megabytes(*ours)} MB")


def learn(corpora, folder):
    """`hamsift learn`, refit and durable commit included, and bogofilter without transactions."""
    heading("Mailbox", "Lessons", "bogofilter", "hamsift", "Times", "Memory", "Model", "A lesson")
    for name, pairs, lessons in mailboxes(corpora):
        pair = Pair(folder, max(pairs, lessons, key=len))
        memory = peak_megabytes(*pair.learning)
        turns = 3 if len(pairs) > 10_000 else 7
        peer, ours = race(pair.teach_bogofilter, pair.teach_hamsift, turns=turns, before=pair.reset)
        with Filter(pair.model) as model:
            count = sum(model.lessons)
        size = pair.model.stat().st_size
        row(
            name, f"{count:,}", f"{peer:,.0f} ms", f"{ours:,.0f} ms", f"{peer / ours:.1f}",
            f"{memory} MB", f"{size / 1e6:.0f} MB", f"{size / count / 1000:.1f} KB",
        )  # fmt: skip


def one_message(corpora, folder):
    """`hamsift filter` on one mail, with a 6,046-lesson model."""
    heading("Mail", "`python -c pass`", "hamsift", "Times Python's", "bogofilter")
    pair = Pair(folder, mail(corpora)["spamassassin"]).taught()
    plain = [it for it in mail(corpora)["spamassassin"] if b"html" not in it[0] and it[0].isascii()]
    kinds = {
        "plain ASCII": plain,
        "modern HTML": mail(corpora)["modern-spam"],
        "Chinese": mail(corpora)["Chinese"],
    }
    for name, pairs in kinds.items():
        path = pair.home / "mail"
        samples = iter(pairs[:: len(pairs) // 51])
        python, ours, peer = race(
            lambda: run(sys.executable, "-c", "pass"),
            lambda path=path: run(HAMSIFT, "filter", "--model", pair.model, stdin=path),
            lambda path=path: run(*pair.bogofilter, "-p", "-e", stdin=path),
            turns=51,
            before=lambda path=path, samples=samples: path.write_bytes(next(samples)[0]),
        )
        row(name, f"{python:.1f} ms", f"{ours:.1f} ms", f"{ours / python:.1f}", f"{peer:.1f} ms")


def library(corpora, folder):
    """`Filter` on a model file, one core: microseconds a message."""
    heading("Mail", "`learn_many`", "`classify_many`", "`classify`", "`explain`")
    for name, pairs, lessons in islice(mailboxes(corpora), 4):
        contents = [content for content, _ in pairs]
        with Filter(Path(folder, f"{name}.db")) as model:
            [learning] = race(lambda lessons=lessons: model.learn_many(lessons), turns=1)
            judging = race(
                lambda contents=contents: model.classify_many(contents),
                lambda contents=contents: list(map(model.classify, contents)),
                lambda contents=contents: deque(map(model.explain, contents), 0),
                turns=3,
            )
        costs = [learning / len(lessons), *(it / len(contents) for it in judging)]
        row(name, *(f"{1000 * cost:,.0f}" for cost in costs))


def one_more(corpora, folder):
    """`Filter.learn`, durable, averaged over enough lessons to include their refit."""
    heading("Lessons in the model", "One more", "Median")
    for size in (1000, 100_000):
        pairs = workloads.enlarged(mail(corpora)["spamassassin"][::-1], 20)
        with Filter(Path(folder, f"{size}.db")) as model:
            model.learn_many(islice(pairs, size))
            times = [
                race(lambda pair=pair: model.learn(*pair), turns=1)[0]
                for pair in islice(pairs, size // 7 + 1)
            ]
        row(f"{size:,}", f"{statistics.fmean(times):.2f} ms", f"{statistics.median(times):.2f} ms")


def owing_a_refit(path, pairs, count):
    """A model of so many lessons, whose next lesson brings a refit."""
    database = connect(path, lock_wait=1)
    with Filter(path) as model:
        model.learn_many(islice(pairs, count * 6 // 7))
        claim = database.claim_refit()  # which keeps the last lessons from bringing it themselves
        model.learn_many(islice(pairs, count - sum(model.lessons)))
        claim.release()
    return database


def large(corpora, folder):
    """Whole processes on large models: the `learn` that brings a refit, then one-mail commands."""
    heading(
        "Model", "Lessons", "Tokens", "A lesson", "Refit", "A lesson", "Memory",
        "`classify`", "`explain`", "Times", "`status`", "Times",
    )  # fmt: skip
    old, texts = mail(corpora)["spamassassin"], mail(corpora)["sms"]
    one = Path(folder, "one.eml")
    one.write_bytes(old[0][0])
    for name, count, pairs in (
        ("mail", 100_000, workloads.enlarged(old, 17)),
        ("short texts", 100_000, workloads.short_texts(texts, 100_000)),
        ("short texts", 1_000_000, workloads.short_texts(texts, 1_000_000)),
    ):
        path = Path(folder, f"{name} {count}.db")
        database = owing_a_refit(path, pairs, count)
        start = time.perf_counter()
        memory = peak_megabytes(HAMSIFT, "learn", "--model", path, "--ham", "--text", "One more")
        refit = time.perf_counter() - start
        state = tables.peek(database)
        database.close()
        assert state.lessons > count and not state.changes
        commands = ["classify", one], ["explain", one], ["status"]
        first, *others = race(
            *(partial(run, HAMSIFT, *it, "--model", path) for it in commands), turns=15
        )
        row(
            name, f"{count:,}", f"{state.folded_tokens:,}",
            f"{path.stat().st_size / count / 1000:.1f} KB", f"{refit:.1f} s",
            f"{refit / count * 1e6:.0f} µs", f"{memory} MB", f"{first:.0f} ms",
            *(cell for it in others for cell in (f"{it:.0f} ms", f"{it / first:.1f}")),
        )  # fmt: skip


def features(corpora, folder):
    """Each other feature once, as a whole process, to show any that is grossly slow."""
    heading("Work", "Items", "Time", "An item", "Memory")
    pairs = mail(corpora)["spamassassin"]
    pair = Pair(folder, pairs).taught()
    home, mails, rows, rules = pair.home, len(pairs), 100_000, 10_000

    def timed(work, items, *command, model=pair.model, stdin=os.devnull):
        start = time.perf_counter()
        memory = peak_megabytes(HAMSIFT, *command, "--model", model, stdin=stdin)
        cost = 1000 * (time.perf_counter() - start)
        row(work, f"{items:,}", f"{cost:,.0f} ms", f"{1000 * cost / items:,.0f} µs", f"{memory} MB")

    maildir, boxes = workloads.write_maildir(home / "ann", pairs), pair.boxes.values()
    timed("`classify` two mboxes", mails, "classify", *boxes)
    timed("`classify` a Maildir", mails, "classify", maildir, maildir / ".Junk")
    timed("`learn --maildirs`", mails, "learn", "--maildirs", maildir, model=home / "site.db")
    for format in "zip", "gztar":
        archive = Path(shutil.make_archive(home / "mail", format, maildir))
        timed(f"`classify {archive.name}`", mails, "classify", archive)
    timed("`learn` what is known", mails, *pair.learning[1:])

    table = workloads.write_table(
        home / "texts.csv", workloads.short_texts(mail(corpora)["sms"], rows)
    )
    timed("`learn texts.csv`", rows, "learn", table, model=home / "texts.db")
    for suffix in "csv", "jsonl", "xlsx", "parquet":
        judged = home / f"verdicts.{suffix}"
        for work, command in (
            (f"`classify --output {judged.name}`", [table, "--output", judged]),
            (f"`classify {judged.name}`", [judged]),
        ):
            timed(work, rows, "classify", *command, model=home / "texts.db")

    timed("`words`", mails, "words", *boxes)
    timed("`lessons`", mails, "lessons")
    timed("`lessons --doubtful` with sources", mails, "lessons", "--doubtful", *boxes)
    timed("`export`", mails, "export", home / "export")
    timed("`import`", mails, "import", home / "export", model=home / "restored.db")
    timed("`forget --by`", mails, "forget", "--by", "ann", model=home / "site.db")

    one = home / "one.eml"
    for work, content in {
        "`filter` a plain mail": pairs[0][0],
        "`filter` with a PDF of 100 KB": workloads.with_pdf(2, 100_000),
        "`filter` with a PDF of 1.5 MB": workloads.with_pdf(200, 1_000_000),
        "`filter` with a PDF of 15 MB": workloads.with_pdf(200, 15_000_000),
    }.items():
        one.write_bytes(content)
        timed(work, 1, "filter", stdin=one)
    invoices = workloads.write_mbox(home / "invoices", [workloads.with_pdf(2, 100_000)] * 100)
    timed("`classify` with a PDF in each", 100, "classify", invoices)

    patterns = [f"user{number}@example.org" for number in range(rules)]
    timed("`senders allow`", rules, "senders", "allow", *patterns)
    sent = workloads.write_mbox(home / "Sent", (content for content, _ in pairs))
    timed("`learn Sent`", mails, "learn", sent)
    timed("`classify` with those rules", mails, "classify", *boxes)
    one.write_bytes(pairs[0][0])
    timed("`filter` with those rules", 1, "filter", stdin=one)


def script(name, *paths, options=()):
    def section(corpora, folder):
        arguments = [*(corpora / path for path in paths), *options]
        subprocess.run([sys.executable, Path(__file__).with_name(name), *arguments], check=True)

    section.__doc__ = f"benchmarks/{name}"
    return section


SECTIONS = {
    "classify": classify,
    "learn": learn,
    "one-message": one_message,
    "library": library,
    "one-more": one_more,
    "large": large,
    "features": features,
    "estimators": script("estimators.py", "enron2.jsonl"),
    "servers": script("servers.py", "spamassassin/index", "modern-spam/index", "sms.jsonl"),
    "imap": script("imap.py", "spamassassin/index"),
    "cluster": script("cluster.py", "spamassassin/index", options=["speed"]),
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpora", type=Path)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)} (default: all)")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"unknown section {unknown.pop()!r}")
    for name in args.sections or SECTIONS:
        print(f"\n{name}: {SECTIONS[name].__doc__}\n", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            SECTIONS[name](args.corpora, folder)


if __name__ == "__main__":
    main()
