"""Check that a busy, badly treated server loses no answer or lesson, and that memory stays flat.

    .venv/bin/python scripts/soak.py spamassassin/index

Clients use all protocols at once. One request in 100 teaches or forgets, and after one in 50 a
client stalls or cuts a connection half-way. It needs Linux, and exits with 1 if a check fails.
"""

from __future__ import annotations

import argparse
import asyncio
import collections
import random
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import uvloop

from hamsift.filter import Filter

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))
import clients
import workloads

STALLED_AT_ONCE = 100
ANSWER_SECONDS = 30
ALLOWED_GROWTH = 0.10
TAUGHT = re.compile(rb'^SPAMD/1.1 0 EX_OK|"(learned|forgotten)": ')


class Soak:
    def __init__(self, server: clients.Server, corpus: list[tuple[bytes, str]], total: int) -> None:
        self.server = server
        self.corpus = corpus
        self.numbers = iter(range(total))
        self.sample_every = max(1, total // 100)
        self.random = random.Random(0)
        self.stalled: collections.deque[asyncio.StreamWriter] = collections.deque()
        self.tally: collections.Counter[str] = collections.Counter()
        self.taught: dict[bytes, str | None] = {}
        self.latencies: list[float] = []
        self.megabytes: list[float] = []
        self.sampling = asyncio.Lock()

    async def run(self, connections: int) -> None:
        await asyncio.gather(*(self.client() for _ in range(connections)))
        for writer in self.stalled:
            writer.close()

    async def client(self) -> None:
        for number in self.numbers:
            async with self.sampling:
                if number % self.sample_every == 0:
                    await self.sample_memory()
            mail, _ = self.random.choice(self.corpus)
            protocol = self.random.choice(clients.PROTOCOLS)
            if number % 100 == 0:
                await self.teach(number)
            else:
                sent = time.perf_counter()
                await self.expect(
                    protocol, clients.SCRIPTS[protocol](mail), clients.VERDICT[protocol]
                )
                self.latencies.append(time.perf_counter() - sent)
            if number % 50 == 1:
                await self.misbehave(protocol, mail)

    async def sample_memory(self) -> None:
        # Mail that waits to be written into the history takes memory, and is no leak.
        while await clients.metric(self.server, "hamsift_history_waiting") > self.sample_every:
            await asyncio.sleep(0.05)
        status = Path(f"/proc/{self.server.pid}/status").read_text()
        self.megabytes.append(int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1024)

    async def expect(
        self, protocol: str, script: clients.Script, answer: re.Pattern[bytes]
    ) -> None:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                reply = await clients.ask(self.server.ports[protocol], script)
        except (OSError, EOFError):
            reply = b""
        self.tally["answered" if answer.search(reply) else "unanswered"] += 1

    async def teach(self, number: int) -> None:
        # A new lesson with known words: a growing vocabulary would rightly take memory.
        known, label = self.random.choice(self.corpus[::2])
        mail = b"Message-ID: <%d@soak.example>\n%s" % (number, known)
        headers = f"Message-class: {label}\r\nSet: local\r\n"
        if self.random.random() < 0.5:
            await self.expect("spamd", clients.spamd_script(mail, "TELL", headers), TAUGHT)
        else:
            await self.expect("http", clients.http_script(mail, f"/v1/learn?label={label}"), TAUGHT)
        self.taught[mail] = label
        if self.random.random() < 0.2:
            await self.expect("http", clients.http_script(mail, "/v1/forget"), TAUGHT)
            self.taught[mail] = None

    async def misbehave(self, protocol: str, mail: bytes) -> None:
        request = b"".join(data for data, _ in clients.SCRIPTS[protocol](mail))
        _, writer = await asyncio.open_connection("127.0.0.1", self.server.ports[protocol])
        kind = self.random.choice(["stalled", "cut mid-request", "cut before the answer"])
        self.tally[kind] += 1
        whole = kind == "cut before the answer"
        writer.write(request if whole else request[: self.random.randrange(len(request) - 10)])
        if kind != "stalled":
            writer.transport.abort()
            return
        self.stalled.append(writer)
        if len(self.stalled) > STALLED_AT_ONCE:
            self.stalled.popleft().close()


def report(soak: Soak, model: Path, log: str) -> bool:
    with Filter(model) as stored:
        stored.check()
        lessons = sum(stored.lessons)
        lost = sum(stored.label_of(mail) != label for mail, label in soak.taught.items())
    faults = [line for line in log.splitlines() if "Traceback" in line or "Error" in line]
    # The first quarter is for warming up.
    quarter = max(1, len(soak.megabytes) // 4)
    early = statistics.median(soak.megabytes[quarter : 2 * quarter])
    late = statistics.median(soak.megabytes[-quarter:])
    slow = statistics.quantiles(soak.latencies, n=100)[98]
    print(", ".join(f"{count:,} {name}" for name, count in sorted(soak.tally.items())))
    print(f"{soak.tally['unanswered']} answers and {lost} of {len(soak.taught):,} lessons lost")
    print(
        f"verdicts: 99% within {1000 * slow:.0f} ms, all within {1000 * max(soak.latencies):.0f} ms"
    )
    print(f"the model ends with {lessons:,} lessons")
    print("memory, MB:", *(f"{megabytes:.0f}" for megabytes in soak.megabytes[::10]))
    print(
        f"from the second quarter to the last: {early:.1f} to {late:.1f} MB", *faults[:5], sep="\n"
    )
    return not (soak.tally["unanswered"] or lost or faults) and late <= early * (1 + ALLOWED_GROWTH)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", help="labelled mail, such as an index file")
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--connections", type=int, default=100)
    args = parser.parse_args()
    corpus = list(workloads.enlarged(workloads.labelled(args.corpus), 1))
    with tempfile.TemporaryDirectory() as folder:
        model, log = Path(folder, "model.db"), Path(folder, "log")
        with Filter(model) as first:
            first.learn_many(corpus[::2])
        with clients.hamsift_server(model, log) as server:
            soak = Soak(server, corpus, args.messages)
            uvloop.run(soak.run(args.connections))
        passed = report(soak, model, log.read_text())
    print("passed" if passed else "FAILED")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
