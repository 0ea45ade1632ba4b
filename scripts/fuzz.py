"""Feed mutated mail to the compiled modules under AddressSanitizer.

    .venv/bin/python scripts/fuzz.py --minutes 20 [FOLDER OF MORE MAIL ...]

It builds an instrumented copy of the package in build/fuzz, which needs GCC on Linux. A memory
error, a hang, a broken invariant or any exception but a refusal ends the run with a non-zero
status, and leaves the input in build/fuzz/input.
"""

from __future__ import annotations

import argparse
import email
import faulthandler
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "build" / "fuzz"
LONGEST_INPUT = 20_000
HANG_SECONDS = 60

# Pieces of each grammar, which random bytes would seldom spell.
SYNTAX = [
    *"""
    =? ?= =?utf-8?b? =?gbk?q? =C3 %E9 charset= boundary= filename*0*= name*= utf-7 utf-16 hz-gb-2312
    iso-2022-jp iso-2022-kr -- --b --b-- [SPAM] ***SPAM*** [127.0.0.1] (Postfix http:// @ .
    < > </ <!-- --> <style> </style> <title> <textarea> <table> <tr> <td> </td> </table> <p> </p>
    <b> </b> <li> <body style= class=x id=x hidden href= bgcolor= color= " ' & &# &#x &amp; &nGt;
    { } /* */ .x{ @media ; : display:none font-size:0 color:# rgba( 0,0,0 background: !important
    p.x{ <h1> </h2> media left:-9999px position:fixed #ffffff00 x-uuencode begin delsp=yes \u202e
    .a>.x{ media=all text-indent:-9999px margin: -9px 100% clip:rect( transform:scale( <br>
    transform:translate margin-left: hsl( clip-path:inset( <xml </xml> <![endif]--> ( )
    https://a@ ?url=http%3A aHR0c /amp/ -3A__ __http:/ % \\ www.google.com [EXT] Re: EXT: 【外部】
    HELO (127.0.0.1) j-a-c ǫᴜ name=a.eml name=a.svg name=a.ics
    \0 \x1b$B \ufeff \u200b \u0301 \u0336 \ufdfa \u2026 \u1112\u1161 а б 𝐄 免 İ ß \U0010ffff
    """.split(),  # noqa: SIM905
    *("\n", "\r\n", "\n\n", "\n ", "=\n", "\r", " ", " by ", " with LMTP", "\n>From "),
    "\n\nFrom a@example.com Tue Mar  4 09:15:00 2025\n",
    *(".a .x.y{", "@media screen{", "<!--[if mso]>", "External email. ", "Do not click. "),
    *("\nFrom: ", "\nReply-To: ", "\n-----BEGIN PGP MESSAGE-----\n", "\nSUMMARY:"),
    *("\nSubject: ", "\nReceived: from ", "\nX-Spam-Flag: ", "\nX-Gmail-Labels: "),
    *("\nX-Mozilla-Status: ", "\nContent-Length: ", "\nContent-Disposition: attachment; "),
    *("\nContent-Type: text/html\n", "\nContent-Type: message/rfc822\n"),
    "\nContent-Type: multipart/alternative; boundary=b\n",
    *("\nContent-Transfer-Encoding: base64\n", "\nContent-Transfer-Encoding: quoted-printable\n"),
]
HTML = b"Content-Type: text/html; charset=utf-8\n\n"
OPENINGS = (b"", HTML, HTML + b"<style>", HTML + b'<a href="', b"Subject: ", b"From: ")


def build() -> dict[str, str]:
    """Compile a copy with the sanitizer, and return the environment that runs it."""
    shutil.rmtree(WORK / "src", ignore_errors=True)
    shutil.copytree(ROOT / "src", WORK / "src", ignore=shutil.ignore_patterns("*.so", "*.egg-info"))
    for name in ("setup.py", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy2(ROOT / name, WORK)
    flags = {"CFLAGS": "-fsanitize=address -fwrapv", "LDFLAGS": "-fsanitize=address"}
    command = [sys.executable, "setup.py", "-q", "build_ext", "--inplace"]
    subprocess.run(command, cwd=WORK, env=os.environ | flags, check=True)
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    return os.environ | {
        "LD_PRELOAD": runtime,
        "ASAN_OPTIONS": "detect_leaks=0",
        # Python's own allocator would hide the ends of small objects from the sanitizer.
        "PYTHONMALLOC": "malloc",
        "PYTHONPATH": str(WORK / "src"),
    }


def mutate(rng: random.Random, seeds: list[bytes]) -> bytes:
    data = bytearray(rng.choice(seeds) if rng.random() < 0.6 else rng.choice(OPENINGS))
    for _ in range(rng.choice((1, 4, 16, 64))):
        start = rng.choice((rng.randint(0, len(data)), len(data)))
        end = start + rng.choice((0, 0, 0, 1, 8, 200))
        kind = rng.random()
        if kind < 0.75:
            piece = rng.choice(SYNTAX).encode()
        elif kind < 0.85:
            piece = rng.randbytes(rng.randint(0, 4))
        else:
            donor = rng.choice(seeds)
            piece = donor[rng.randint(0, len(donor)) :][: rng.randint(1, 300)]
        data[start:end] = piece * (rng.choice((2, 40, 600)) if rng.random() < 0.03 else 1)
    # Most reads past the end come from input that stops in the middle of something.
    size = rng.randint(0, len(data)) if rng.random() < 0.2 else len(data) - rng.randint(0, 3)
    return bytes(data[: min(size, LONGEST_INPUT)])


def unencoded_files(mail: bytes) -> list[bytes]:
    """Each attachment as a mail without base64, so that mutations reach the file's own syntax."""
    parts = email.message_from_bytes(mail).walk()
    return [
        f"Content-Type: {part.get_content_type()}\n\n".encode(errors="replace") + file
        for part in parts
        if part.get_content_maintype() == "application" and (file := part.get_payload(decode=True))
    ]


def fuzz(minutes: float, seed: int, folders: list[Path]) -> None:
    import hamsift
    from hamsift import sources
    from hamsift.errors import InputError
    from hamsift.message import attached, identity, read
    from hamsift.message.tagging import splice, verdict_headers

    assert Path(hamsift.__file__).is_relative_to(WORK)
    paths = sorted(path for folder in folders for path in folder.rglob("*") if path.is_file())
    seeds = [path.read_bytes()[:LONGEST_INPUT] for path in paths]
    seeds += [file for seed in seeds for file in unencoded_files(seed)]
    rng = random.Random(seed)
    model = hamsift.Filter(":memory:")
    mailbox = WORK / "input.mbox"

    def exercise(data: bytes, count: int) -> None:
        read(data)
        attached(data)
        assert len(identity(data)) == 16
        assert b"X-Spam-Flag: YES" in splice(data, verdict_headers("spam", 1, 9))
        content = data.decode(errors="surrogateescape") if count % 5 == 0 else data
        assert 0 <= model.classify(content).probability <= 1
        if count % 7 == 0:
            model.explain(content)
        if count % 11 == 0:
            mailbox.write_bytes(b"From a@example.com Tue Mar  4 09:15:00 2025\n" + data)
            list(sources.records(mailbox))
        # Lessons come and go, so that counting and refitting run too.
        if count % 101 == 0:
            model.learn(content, rng.choice(("spam", "ham")))
            if rng.random() < 0.8:
                assert model.forget(content)

    count = refused = 0
    deadline = time.monotonic() + 60 * minutes
    with open(WORK / "input", "wb", buffering=0) as latest:
        while time.monotonic() < deadline:
            data = mutate(rng, seeds)
            os.pwrite(latest.fileno(), data, 0)
            latest.truncate(len(data))
            if count % 100 == 0:
                faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
            try:
                exercise(data, count)
            except InputError:
                refused += 1
            count += 1
    model.check()
    print(f"{count:,} inputs from seed {seed}, {refused:,} refused, no fault")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="*", type=Path, help="more mail to start from")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--built", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.built:
        command = [sys.executable, __file__, "--built", *sys.argv[1:]]
        return subprocess.run(command, env=build()).returncode
    fuzz(args.minutes, args.seed, [ROOT / "tests" / "fixtures", *args.folders])
    return 0


if __name__ == "__main__":
    sys.exit(main())
