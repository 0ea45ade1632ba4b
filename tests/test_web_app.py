"""The manual's web application, run under the manual's gunicorn command."""

import json
import random
import re
import shlex
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
from waiting import eventually

from hamsift import Filter

PAGE = (Path(__file__).parents[1] / "docs/web-apps.md").read_text()
WORDS = ["".join(letters) for letters in product("bdkmt", "aeiou", "lnrs")]


@pytest.fixture
def post(tmp_path):
    (tmp_path / "app.py").write_text(re.findall(r"(?ms)^```python\n(.*?)^```", PAGE)[-1])
    command = shlex.split(re.search(r"(?m)^gunicorn .*", PAGE)[0])
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = subprocess.Popen(
            [sys.executable, "-m", *command, "--bind", f"fd://{listener.fileno()}"],
            cwd=tmp_path,
            pass_fds=[listener.fileno()],
        )

    def post(path, form):
        with build_opener(ProxyHandler({})).open(address + path, urlencode(form).encode()) as reply:
            return json.load(reply)

    yield post
    server.terminate()
    server.wait()


def comment(label, number):
    """Spammers and readers write alike, and only the fields tell them apart."""
    draw = random.Random(number)
    text = " ".join(draw.sample(WORDS, 6))
    if label == "spam":
        url = f"https://shop{number}.pills.example/buy"
        return {"author": f"Pill Depot {number}", "url": url, "text": text}
    return {"author": f"Ann {number}", "email": f"ann{number}@example.org", "text": text}


def test_every_worker_learns_from_the_moderator(post, tmp_path):
    def moderate(number):
        label = ("ham", "spam")[number % 2]
        return post(f"/admin/comments/{number}/{label}", comment(label, number))["outcome"]

    def actions(label):
        return {post("/comments", comment(label, 1000))["action"] for _ in range(12)}

    assert actions("spam") == {"hold for a moderator"}
    with ThreadPoolExecutor(4) as moderators:
        assert set(moderators.map(moderate, range(120))) == {"learned"}
    eventually(
        lambda: actions("spam") == {"put in the spam queue"} and actions("ham") == {"publish"}
    )

    assert post("/admin/comments/0/spam", comment("spam", 0)) == {"outcome": "relabelled"}
    with Filter(tmp_path / "comments.db") as filter:
        filter.check()
        assert filter.lessons == (59, 61)
