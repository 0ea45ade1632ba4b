import base64
import sqlite3

import pytest
from prometheus_client.parser import text_string_to_metric_families
from server.helpers import HAM, SPAM, text

from hamsift import limits

TEACHING = ["/v1/learn?label=spam", "/v1/forget"]


def encoded(raw):
    return base64.encodebytes(raw).decode()


def test_a_text_is_judged_explained_and_shown(serve):
    server, words = serve(), text("spam", 1) + " café"
    status, verdict = server.http("/v1/classify", {"text": words})
    assert (status, verdict["source"], verdict["verdict"]) == (200, "request", "spam")
    plain = {"Content-Type": "text/plain; charset=latin1"}
    assert server.http("/v1/classify", words.encode("latin1"), headers=plain)[1] == verdict
    explanation = server.http("/v1/explain", {"text": words})[1]
    total = explanation["bias"] + sum(item["contribution"] for item in explanation["evidence"])
    assert total == pytest.approx(verdict["score"])
    assert server.http("/v1/inspect", {"text": words})[1]["text"] == words


def test_batches_keep_their_order_and_labels(serve):
    server = serve()
    batch = [{"mail": encoded(SPAM)}, {"mail": encoded(HAM), "source": "mine", "label": "ham"}]
    verdicts = server.http("/v1/classify", batch)[1]
    assert [(v["source"], v["verdict"]) for v in verdicts] == [
        ("request[0]", "spam"),
        ("mine", "ham"),
    ]
    assert server.http("/v1/learn", batch, token=True)[0] == 400
    assert server.http("/v1/learn?label=spam", batch, token=True)[1]["learned"] == 2
    assert server.http("/v1/learn?label=ham", HAM, token=True)[1]["already_known"] == 1
    assert server.http("/v1/learn?label=ham", SPAM, token=True)[1]["relabelled"] == 1
    assert server.http("/v1/forget", batch + batch, token=True)[1] == {"forgotten": 2}
    assert server.http("/v1/classify", []) == (200, [])


def test_records(serve):
    server = serve()
    record = {"id": 17, "author": {"name": "Pill Depot"}, "html": "<p>Nice <b hidden>x</b>post</p>"}
    assert server.http("/v1/inspect", record)[1]["text"] == "Nice post"
    assert server.http("/v1/learn", record | {"label": "spam"}, token=True)[1]["learned"] == 1
    evidence = server.http("/v1/explain", record | {"about": "word " * 100_000})[1]["evidence"]
    assert "author.name:pill" in [item["token"] for item in evidence]
    assert server.http("/v1/classify", record | {"tags": [1] * 2000})[0] == 413
    widest = {"text": "a"} | dict.fromkeys(map(str, range(limits.RECORD_VALUES - 1)), "b")
    assert server.http("/v1/classify", widest)[0] == 200
    assert server.http("/v1/classify", record | {"html": 5})[0] == 400
    assert server.http("/v1/forget", {"id": "17"}, token=True)[1] == {"forgotten": 1}


def test_what_is_no_mail_spoils_only_its_own_place_in_a_batch(serve):
    batch = [{"mail": encoded(b"%PDF-1.7\n")}, {"mail": encoded(SPAM)}]
    refused, judged = serve().http("/v1/classify", batch)[1]
    assert "PDF" in refused["error"] and judged["verdict"] == "spam"


def test_bad_requests_name_their_cause(serve):
    server, as_json = serve(), {"Content-Type": "application/json"}
    for body, headers, status, reason in [
        (b"", {}, 400, "no body"),
        (b"{", as_json, 400, "not valid JSON"),
        (b"[" * 100_000, as_json, 400, "not valid JSON"),
        ({"txt": "a"}, {}, 400, '"text" or "mail"'),
        ([{"text": "a"}, {"text": 5}], {}, 400, "request[1]"),
        ({"mail": "not base64 é"}, {}, 400, "base64"),
        ([{"text": "a"}] * 1001, {}, 413, "1,000"),
        (SPAM, {"Content-Length": "999999999"}, 413, "bytes"),
        (SPAM, {"Content-Type": "application/x-www-form-urlencoded"}, 415, "message/rfc822"),
        (SPAM, {"Content-Encoding": "gzip"}, 415, "compressed"),
    ]:
        answer = server.http("/v1/classify", body, headers=headers)
        assert answer[0] == status and reason in answer[1]["error"]
    assert [server.http(path)[0] for path in ("/nothing", "/v1/learn")] == [404, 405]
    assert server.http("/v1/explain", {"text": "half a pair: \ud800"})[0] == 200


def test_json_values_are_counted_before_they_are_built(serve):
    server, as_json = serve(), {"Content-Type": "application/json"}
    flood = '{"text": "\\\\", "more": [' + "[]," * 300_000 + "[]]}"
    for encoding in ("utf-8", "utf-16"):
        status, answer = server.http("/v1/classify", flood.encode(encoding), headers=as_json)
        assert status == 413 and "JSON values" in answer["error"]
    assert server.http("/v1/classify", {"text": '"[],' * 300_000})[0] == 200


def test_on_loopback_anyone_may_ask_but_not_teach(serve):
    server = serve()
    for path in TEACHING:
        assert server.http(path, SPAM)[0] == 401
        for wrong in ("Bearer wrong", "Bearer é", "Bearer", f"Basic {server.token}"):
            assert server.http(path, SPAM, headers={"Authorization": wrong})[0] == 401
    status = server.http("/v1/status")[1]
    assert (status["spam"], status["may_teach"]) == (150, False)
    assert server.token not in server.http("/")[1] + server.log


def test_a_socket_or_the_option_stands_in_for_the_token(serve, socket_path):
    for server in (serve(http=socket_path), serve("--allow-teaching")):
        assert [server.http(path, SPAM)[0] for path in TEACHING] == [200, 200]


def test_other_web_sites_are_refused(serve):
    server = serve("--allow-teaching")
    for headers in [
        {"Host": "site.example"},
        {"Host": "localhost.site.example", "Origin": "http://localhost.site.example"},
        {"Origin": "https://site.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ]:
        assert server.http(TEACHING[0], SPAM, token=True, headers=headers)[0] == 403
    own = {"Host": "[::1]:80", "Origin": "http://[::1]:80"}
    assert server.http(TEACHING[0], SPAM, headers=own)[1]["learned"] == 1


def test_off_loopback_or_behind_a_proxy_everything_needs_the_token(serve):
    named = {"Host": "mail.example"}
    for server in (serve("--allow-teaching", http="0.0.0.0:0"), serve("--require-token")):
        for path in ("/", "/healthz", "/metrics", "/openapi.json", "/v1/status"):
            assert server.http(path)[0] == 401
            assert server.http(path, token=True, headers=named)[0] == 200
        assert server.http("/v1/classify", SPAM)[0] == 401


def test_a_chosen_token_works_and_stays_out_of_logs(serve, monkeypatch):
    monkeypatch.setenv("HAMSIFT_TOKEN", token := "a-token-that-is-long-enough")
    server = serve()
    assert token not in server.announced + server.log
    assert server.http(TEACHING[0], SPAM, headers={"Authorization": f"Bearer {token}"})[0] == 200


def test_while_the_store_is_locked_verdicts_go_on_and_lessons_are_refused(serve, model):
    impatient = "limits.SERVER_LOCK_WAIT_SECONDS = 0.1"
    server = serve("--allow-teaching", before=impatient)
    other = sqlite3.connect(model)
    other.execute("BEGIN IMMEDIATE")
    status, answer = server.http(TEACHING[0], SPAM)
    assert status == 503 and "locked" in answer["error"]
    told = server.spamd("TELL", SPAM, "Message-class: spam", "Set: local")
    assert told.startswith(b"SPAMD/1.1 75 ")
    assert server.http("/v1/classify", SPAM)[1]["verdict"] == "spam"
    other.close()
    assert server.http(TEACHING[0], SPAM)[1]["learned"] == 1


def test_metrics_count_what_happened(serve):
    server = serve()
    server.milter(SPAM)
    server.http(TEACHING[0], SPAM)
    server.http(TEACHING[0], SPAM, token=True)
    families = text_string_to_metric_families(server.http("/metrics")[1])
    found = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert found["hamsift_verdicts_total", "milter", "spam"] == 1
    assert found["hamsift_lessons_total", "http", "learned"] == 1
    assert found["hamsift_failures_total", "http"] == 1
    assert found["hamsift_model_lessons", "spam"] == 151
