"""The shortcut for plain requests answers as aiohttp would, and leaves all others to it."""

import re

import pytest
from server.helpers import HAM, SPAM, read_all

from hamsift.server.shortcut import parse


def request(body=SPAM, *more, target="/v1/classify", kind="message/rfc822"):
    head = [f"POST {target} HTTP/1.1", "Host: localhost", f"Content-Type: {kind}", *more]
    return "\r\n".join([*head, f"Content-Length: {len(body)}", "", ""]).encode() + body


def replies(server, *pieces):
    with server.connect("http") as connection:
        for piece in pieces:
            connection.sendall(piece)
        return read_all(connection).decode()


@pytest.mark.parametrize(
    "data",
    [
        request(SPAM, "Origin: http://localhost"),
        request(SPAM, "Transfer-Encoding: chunked"),
        request(SPAM, "Content-Length: 1"),
        request(SPAM, "content-length: 1"),
        request(SPAM, "Expect: 100-continue"),
        request(SPAM, "Accept: a\nOrigin: b"),
        request(target="/v1/classify?user=a+b"),
        request(target="/v1/learn"),
        request(bytes(300_000)),
        request()[:40],
    ],
    ids=range(10),
)
def test_anything_unusual_is_left_to_aiohttp(data):
    assert parse(bytearray(request())) and not parse(bytearray(data))


def test_both_give_the_same_reply(serve):
    def parts(*more):
        head, _, body = replies(server, request(SPAM, "Connection: close", *more)).partition(
            "\r\n\r\n"
        )
        return {line for line in head.splitlines() if not line.startswith(("Date", "Server"))}, body

    server = serve()
    assert parts() == parts("X-Unusual: yes")


def test_a_connection_can_pass_to_aiohttp_at_any_request(serve):
    server = serve()
    last = request(HAM, "Connection: close")
    for unusual, status in [
        (request(b"{", kind="application/json"), "400"),
        (request().replace(b"localhost", b"far.example"), "403"),
        (request(b"[]", kind="application/json"), "200"),
    ]:
        sent = request() + request(HAM) + unusual + last
        answers = replies(server, sent[:200], sent[200:])
        assert re.findall(r"HTTP/1.1 (\d+)", answers) == ["200", "200", status, "200"]
        assert re.findall(r'"verdict": "(\w+)', answers) == ["spam", "ham", "ham"]
    assert server.log.count("verdict=") == 9
