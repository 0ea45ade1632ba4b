"""Messages a second and latency of hamsift's three protocols, beside rspamd's Bayes module alone.

    sudo .venv/bin/python benchmarks/servers.py spamassassin/index modern-spam/index sms.jsonl

Both learn the first half of the first corpus. For the same client, they then judge its second half,
made-up Chinese mail, and any other corpora. It needs Debian's rspamd and redis-server, and root: it
runs in a network that has only loopback, so that rspamd can look nothing up. rspamd has two workers
and logs only errors; hamsift has one and logs every mail, and keeps a history. That is
written after the answers have gone, so "with history" counts the time until it is all on disk.
"""

from __future__ import annotations

import argparse
import asyncio
import contextlib
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import uvloop
import workloads
from clients import SCRIPTS, VERDICT, Script, Server, ask, hamsift_server, http_script, metric

from hamsift.filter import Filter

REDIS, SCANNER, CONTROLLER = 6379, 11333, 11334
TABLE_HEAD = """\
| Server | Connections | Messages/s (× rspamd) | With history | Median ms | 99% ms |
|---|---|---|---|---|---|"""
RSPAMD_CONFIGURATION = f"""
options {{
  filters = "";
  disable_monitoring = true;
  dns {{ nameserver = ["127.0.0.1"]; }}
  pidfile = "$DBDIR/pid";
  tempdir = "$DBDIR";
  hs_cache_dir = "$DBDIR";
  url_tld = "/usr/share/rspamd/effective_tld_names.dat";
  allow_raw_input = true;
  words_decay = 600;
  classify_headers = ["User-Agent", "X-Mailer", "Content-Type", "X-MimeOLE"];
}}
logging {{ type = "file"; filename = "$DBDIR/log"; level = "error"; }}
actions {{ reject = 15; }}
redis {{ servers = "127.0.0.1:{REDIS}"; }}
group "statistics" {{ symbols {{ BAYES_SPAM {{ weight = 1; }} BAYES_HAM {{ weight = -1; }} }} }}
classifier "bayes" {{
  backend = "redis";
  servers = "127.0.0.1:{REDIS}";
  new_schema = true;
  tokenizer {{ name = "osb"; }}
  cache {{}}
  min_tokens = 11;
  min_learns = 1;
  statfile {{ symbol = "BAYES_SPAM"; spam = true; }}
  statfile {{ symbol = "BAYES_HAM"; spam = false; }}
}}
worker "normal" {{ bind_socket = "127.0.0.1:{SCANNER}"; count = 2; mime = true; }}
worker "controller" {{ bind_socket = "127.0.0.1:{CONTROLLER}"; secure_ip = "127.0.0.1"; }}
"""


class Target(NamedTuple):
    port: int
    scripts: list[Script]
    verdict: re.Pattern[bytes]
    hamsift: Server | None = None


@contextlib.contextmanager
def rspamd_server(home: Path) -> Iterator[None]:
    home.chmod(0o777)
    (home / "rspamd.conf").write_text(RSPAMD_CONFIGURATION)
    redis = ["redis-server", "--bind", "127.0.0.1", "--save", "", "--dir", home]
    rspamd = ["rspamd", "-f", "-u", "_rspamd", "-g", "_rspamd", "-c", home / "rspamd.conf"]
    with contextlib.ExitStack() as running:
        for command, port in [(redis, REDIS), ([*rspamd, f"--var=DBDIR={home}"], CONTROLLER)]:
            server = running.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL))
            running.callback(server.terminate)
            while not is_open(port):
                if server.poll() is not None:
                    raise SystemExit(f"{command[0]} did not start")
                time.sleep(0.1)
        yield


def is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def measure(target: Target, connections: int) -> tuple[float, ...]:
    """Messages answered a second, the same with history, and the latency's median and 99%."""
    scripts, latencies = iter(target.scripts), []

    async def client() -> None:
        for script in scripts:
            sent = time.perf_counter()
            reply = await ask(target.port, script)
            latencies.append(1000 * (time.perf_counter() - sent))
            if not target.verdict.search(reply):
                raise SystemExit(f"no verdict in {reply[:200]!r}")

    started = time.perf_counter()
    await asyncio.gather(*(client() for _ in range(connections)))
    rate = len(latencies) / (time.perf_counter() - started)
    if server := target.hamsift:
        while await metric(server, "hamsift_history_waiting"):
            await asyncio.sleep(0.01)
        if await metric(server, "hamsift_history_lost_total"):
            raise SystemExit("the history has lost verdicts")
    recorded = len(latencies) / (time.perf_counter() - started)
    return rate, recorded, statistics.median(latencies), statistics.quantiles(latencies, n=100)[98]


async def teach_rspamd(lessons: list[tuple[bytes, str]]) -> None:
    for mail, label in lessons:
        await ask(CONTROLLER, http_script(mail, f"/learn{label}"))
    answers = [await ask(SCANNER, http_script(mail, "/checkv2")) for mail, _ in lessons[:50]]
    if not any(b"BAYES_" in answer for answer in answers):
        raise SystemExit("rspamd's Bayes module gives no verdicts")


def targets_for(server: Server, mails: list[bytes]) -> dict[str, Target]:
    checks = [http_script(mail, "/checkv2") for mail in mails]
    return {"rspamd": Target(SCANNER, checks, re.compile(rb'"action":'))} | {
        f"hamsift {protocol}": Target(
            port, list(map(SCRIPTS[protocol], mails)), VERDICT[protocol], server
        )
        for protocol, port in server.ports.items()
    }


async def compare(targets: dict[str, Target], connections: int, rounds: int) -> None:
    # Taking turns spreads any other load on the machine over all of them.
    runs = [
        {name: await measure(target, connections) for name, target in targets.items()}
        for _ in range(rounds)
    ]
    medians = {
        name: [statistics.median(run[name][figure] for run in runs) for figure in range(4)]
        for name in targets
    }
    peer = medians["rspamd"][0]
    for name, (*rates, median, slowest) in medians.items():
        speeds = " | ".join(f"{rate:,.0f} ({rate / peer:.1f})" for rate in rates)
        print(f"| {name} | {connections} | {speeds} | {median:.2f} | {slowest:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", help="labelled mail, such as an index file")
    parser.add_argument("more", nargs="*", help="other mail or texts to judge")
    parser.add_argument("--connections", type=int, nargs="+", default=[1, 16])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.isolated:
        os.execvp("unshare", ["unshare", "--net", sys.executable, *sys.argv, "--isolated"])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)

    corpus = workloads.labelled(args.corpus)
    half = len(corpus) // 2
    kinds = {args.corpus: corpus[half:], "Chinese": workloads.chinese(half)}
    kinds |= {path: workloads.labelled(path) for path in args.more}
    lessons = [(workloads.as_mail(content), label) for content, label in corpus[:half]]
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        with Filter(home / "model.db") as model:
            model.learn_many(lessons)
        with rspamd_server(home), hamsift_server(home / "model.db", home / "served") as server:
            uvloop.run(teach_rspamd(lessons))
            for name, pairs in kinds.items():
                targets = targets_for(server, [workloads.as_mail(content) for content, _ in pairs])
                print(f"\n{name}: {len(pairs):,} mails; the median of {args.rounds} rounds\n")
                print(TABLE_HEAD)
                for connections in args.connections:
                    uvloop.run(compare(targets, connections, args.rounds))


if __name__ == "__main__":
    main()
