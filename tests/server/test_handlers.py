"""spamd and the milter of a running server, with the real spamc where it can ask."""

import json
import os
import re
import subprocess
import zlib
from pathlib import Path

import pytest
from server.helpers import FORGED, HAM, MILTER_HELLO, SPAM, inserted, mail, milter_mail, text
from waiting import eventually

from hamsift.filter import Filter

STATUS = {"spam": "Yes", "ham": "No", "unsure": "Unsure"}
BREAK_FILTER = "import hamsift.filter; hamsift.filter.Filter.judge = lambda *_: {}['secret']"


@pytest.fixture
def spamc(program):
    def run(server, *options, input=b""):
        host, _, port = server.addresses["spamd"].partition(":")
        target = ["-d", host, "-p", port] if port else ["-U", host]
        command = [program("spamc"), "-F", os.devnull, *target, *options]
        done = subprocess.run(command, input=input, capture_output=True)
        return done.returncode, done.stdout

    return run


def test_spamc_can_use_every_verb(serve, spamc):
    server = serve()
    assert spamc(server, "-K")[0] == 0
    assert [spamc(server, "-c", input=raw)[0] for raw in (HAM, SPAM)] == [0, 1]
    assert spamc(server, "-y", input=SPAM)[1] == b"HAMSIFT_SPAM"
    assert re.match(rb"-[\d.]+/5.0\nNo, .*\n +-[\d.]+ ", spamc(server, "-R", input=HAM)[1])
    assert spamc(server, "-r", input=HAM)[1] == b""
    assert b"\nYes, " in spamc(server, "-r", input=SPAM)[1]
    for raw in (SPAM, SPAM.replace(b"\r\n", b"\n")):
        status, tagged = spamc(server, "-E", input=raw)
        assert status == 1 and b"X-Spam-Flag: YES" in tagged and tagged.endswith(raw)
        assert spamc(server, "--headers", input=raw)[1] == tagged
    assert server.exchange("spamd", b"SKIP SPAMC/1.5\r\n\r\n") == b""


def test_a_compressed_request_gets_the_same_reply(serve):
    # As `spamc -z` sends it. Debian builds spamc without that option.
    server = serve()
    reply = server.spamd("PROCESS", zlib.compress(SPAM), "Compress: zlib")
    assert reply == server.spamd("PROCESS", SPAM) and reply.endswith(SPAM)


def test_spamc_teaches_through_a_socket(serve, spamc, socket_path, model):
    server = serve(spamd=socket_path)
    assert os.stat(socket_path).st_mode & 0o777 == 0o660
    for lesson, answer, label in [
        ("spam", b"successfully", "spam"),
        ("spam", b"already", "spam"),
        ("ham", b"successfully", "ham"),
        ("forget", b"successfully", None),
        ("forget", b"already", None),
    ]:
        status, output = spamc(server, "-L", lesson, input=SPAM)
        assert status == 0 and answer in output
        with Filter(model) as stored:
            assert stored.label_of(SPAM) == label


def test_teaching_over_tcp_needs_the_option(serve, spamc):
    server = serve()
    assert spamc(server, "-x", "-L", "ham", input=SPAM)[0] != 0
    assert server.spamd("TELL", SPAM, "Remove: local").startswith(b"SPAMD/1.1 77 teaching needs")
    assert server.http("/v1/status")[1]["ham"] == 150
    assert spamc(serve("--allow-teaching"), "-x", "-L", "ham", input=SPAM)[0] == 0


def test_every_protocol_gives_the_command_lines_verdict(serve, hamsift, model, tmp_path):
    mixed = mail("spam", 5, body=f"{text('spam', 1)} {text('ham', 2)}").replace(b"spam.", b"")
    large = mail("ham", 6, body=" ".join(f"{text('ham', n)}\r\n" for n in range(3000)))
    server = serve()
    for raw in (SPAM, HAM, mixed, large, mail("ham", 7, extra=FORGED)):
        (tmp_path / "mail.eml").write_bytes(raw)
        run = hamsift("classify", tmp_path / "mail.eml", "--model", model, "--json")
        expected = json.loads(run.stdout)
        for route in ("classify", "explain"):
            answer = server.http(f"/v1/{route}", raw)[1]
            assert (answer["verdict"], answer["score"]) == (expected["verdict"], expected["score"])
        status = inserted(server.milter(raw))["X-Spam-Status"]
        assert status.startswith(f"{STATUS[expected['verdict']]}, score={expected['score']:.2f}")
        filtered = hamsift("filter", "--model", model, input=raw).stdout
        assert server.spamd("PROCESS", raw).partition(b"\r\n\r\n")[2] == filtered
        assert status.encode() in filtered and status.encode() in server.spamd("REPORT", raw)


def test_only_http_leans_on_the_starter(serve):
    server = serve(model=None)
    scam = "Congratulations! You have won a free prize. Click here to claim your cash now!"
    assert server.http("/v1/classify", {"text": scam})[1]["verdict"] == "spam"
    raw = mail("spam", 1, body=scam)
    assert inserted(server.milter(raw))["X-Spam-Status"].startswith("Unsure")
    assert server.spamd("SYMBOLS", raw).endswith(b"HAMSIFT_UNSURE")


def test_the_milter_rejects_only_when_asked(serve):
    assert serve().milter(SPAM)[-1] == (b"c", b"")
    strict = serve("--reject-above", "90%")
    assert strict.milter(SPAM) == [(b"y", b"550 5.7.1 This message looks like spam\0")]
    assert strict.milter(HAM)[-1] == (b"c", b"")


def test_in_shadow_one_header_is_added_and_nothing_else_happens(serve, spamc):
    server = serve("--shadow", "--reject-above", "0.5")
    other_filters = mail("spam", 1, extra=FORGED)
    replies = server.milter(other_filters)
    assert [command for command, _ in replies] == [b"i", b"c"]
    status = inserted(replies)["X-Hamsift-Status"]
    assert status.startswith("Yes, ")
    tagged = f"X-Hamsift-Status: {status}\r\n".encode() + other_filters
    assert spamc(server, "-E", input=other_filters) == (0, tagged)
    assert b"Spam: False ; 4.9 / 5.0" in server.spamd("REPORT", SPAM)


def test_mails_that_are_sent_without_waiting_are_answered_in_order(serve):
    large = SPAM + b"prize " * 100_000
    sent = MILTER_HELLO + b"".join(map(milter_mail, [large, HAM, SPAM] * 3))
    answers = re.findall(rb"X-Spam-Status\0(\w+)", serve().exchange("milter", sent))
    assert answers == [b"Yes", b"No", b"Yes"] * 3


@pytest.mark.parametrize("fault", [BREAK_FILTER, "limits.MESSAGE_BYTES = 300"])
def test_mail_passes_when_it_cannot_be_judged(serve, spamc, fault):
    server = serve("--reject-above", "0.5", before=fault)
    forged = mail("spam", 1, extra=FORGED)
    assert [command for command, _ in server.milter(forged)] == [b"m", b"m", b"m", b"c"]
    assert spamc(server, input=forged) == (0, forged)
    assert server.http("/v1/classify", forged)[0] in (413, 500)
    assert server.log.count("failed") == 3 and "secret" not in server.log


def test_lessons_from_the_command_line_take_effect(serve, hamsift, model):
    server, novel = serve(), {"text": "zebra quagga okapi"}
    before = server.http("/v1/classify", novel)[1]["score"]
    assert hamsift("learn", "--spam", "--text", novel["text"], "--model", model).returncode == 0
    eventually(lambda: server.http("/v1/classify", novel)[1]["score"] > before)


def test_a_message_gets_one_log_line_without_its_text(serve):
    server = serve()
    start = len(server.log)
    server.spamd("REPORT", SPAM, "User: ann\x1b[2J")
    server.milter(HAM)
    server.http("/v1/learn?label=spam&user=a%0Ab", SPAM, token=True)
    assert re.fullmatch(
        r"spamd user=ann%1B%5B2J verdict=spam score=[\d.]+ size=\d+ ms=[\d.]+\n"
        r"milter queue=QUEUE1 verdict=ham score=-[\d.]+ size=\d+ ms=[\d.]+\n"
        r"http user=a%0Ab taught=spam id=[0-9a-f]{32}\n",
        server.log[start:],
    )


def test_a_reader_that_dies_is_replaced(serve, need):
    server, large = serve(), HAM + b"notes " * 100_000
    children = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children")
    need(children.exists(), "/proc does not list a process's children")
    answer = server.http("/v1/classify", large)
    for child in children.read_text().split():
        if b"spawn_main" in Path(f"/proc/{child}/cmdline").read_bytes():
            os.kill(int(child), 9)
    eventually(lambda: server.http("/v1/classify", large)[0] != 200)
    assert server.http("/v1/classify", large) == answer
