"""The mail that the speed benchmarks run on, as (content, label) pairs, and its files."""

import random
import re
from base64 import encodebytes
from itertools import accumulate

from hamsift.sources import records


def labelled(path):
    return [(record.content, record.label) for record in records(str(path))]


def chinese(count=6000):
    """Made-up UTF-8 mail, with characters drawn by Zipf's law. It is for timing only."""
    draw = random.Random(0)
    characters = [chr(0x4E00 + offset) for offset in draw.sample(range(20_000), 3000)]
    weights = list(accumulate(1 / rank for rank in range(1, 3001)))
    pairs = []
    for number in range(count):
        label = draw.choice(["spam", "ham"])
        alphabet = characters if label == "ham" else characters[50:] + characters[:50]
        subject, *clauses = (
            "".join(draw.choices(alphabet, cum_weights=weights, k=14)) for _ in range(50)
        )
        head = (
            f"From: user{draw.randrange(500)}@example.cn\nTo: reader@example.org\n"
            f"Subject: {subject}\nMessage-ID: <{number}@example.cn>\n"
            "Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: base64\n\n"
        )
        pairs.append((head.encode() + encodebytes("，".join(clauses).encode()), label))
    return pairs


def as_mail(content):
    """Mail filters get a bare text under a constant header."""
    if isinstance(content, str):
        return b"Content-Type: text/plain; charset=utf-8\n\n" + content.encode()
    return re.sub(rb"\AFrom .*\n", b"", content)


def enlarged(pairs, times):
    """So many copies of each message, each with its own identity and some new words."""
    draw = random.Random(0)
    for copy in range(times):
        for content, label in pairs:
            words = " ".join(f"{draw.getrandbits(32):x}" for _ in range(10 if copy else 0))
            yield b"Message-ID: <%d.%d@example.org>\n%b\n%b" % (
                copy, draw.getrandbits(64), as_mail(content), words.encode()
            ), label  # fmt: skip


def write_mbox(path, contents):
    with path.open("wb") as file:
        for content in contents:
            mail = re.sub(rb"(?m)^(>*From )", rb">\1", as_mail(content)).rstrip(b"\n")
            file.write(b"From desk@example.com Tue Mar  4 09:15:00 2025\n%b\n\n" % mail)
    return path
