"""Starting, stopping, and the caps on connections."""

import contextlib
import socket
import time
from pathlib import Path

import pytest
from server.helpers import (
    MILTER_HELLO,
    SPAM,
    milter_mail,
    read_all,
    spamd_request,
)
from waiting import eventually

HTTP_HEAD = "POST /v1/classify HTTP/1.1\r\nHost: localhost\r\nContent-Type: message/rfc822\r\n"


def requests(raw):
    return {
        "spamd": spamd_request("CHECK", raw),
        "milter": MILTER_HELLO + milter_mail(raw),
        "http": f"{HTTP_HEAD}Content-Length: {len(raw)}\r\n\r\n".encode() + raw,
    }


ANSWERS = {"spamd": b"Spam: True", "milter": b"X-Spam-Flag", "http": b'"verdict": "spam"'}


def answers(server, protocol):
    """Whether a good request gets its answer."""
    received = b""
    with contextlib.suppress(ConnectionError), server.connect(protocol) as connection:
        connection.sendall(requests(SPAM)[protocol])
        while ANSWERS[protocol] not in received and (data := connection.recv(4096)):
            received += data
    return ANSWERS[protocol] in received


def wait_until_closed(connection):
    with connection, contextlib.suppress(ConnectionError):
        read_all(connection)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--http", "localhost"], "HOST:PORT"),
        (["--http", "127.0.0.1:99999"], "HOST:PORT"),
        (["--http", "http://127.0.0.1:80/"], "HOST:PORT"),
        (["--spamd", "no/folder.sock"], "No such file"),
        (["--spamd", "./notes"], "in use"),
        (["--spamd", "0.0.0.0:0"], "--allow"),
        (["--milter", "0.0.0.0:0"], "--allow"),
        (["--milter", "0"], "no model"),
        (["--http", "0", "--users", "notes"], "folder"),
        (["--http", "0", "--model", "notes"], "not a hamsift model"),
    ],
)
def test_a_bad_start_is_one_line_and_changes_nothing(hamsift, tmp_path, options, reason):
    (tmp_path / "notes").write_text("mine")
    run = hamsift("serve", "--model", "new.db", *options, cwd=tmp_path, timeout=30)
    [line] = run.stderr.decode().splitlines()
    assert run.returncode == 1 and reason in line
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"notes": "mine"}


def test_a_live_socket_is_kept_and_an_abandoned_one_taken_over(serve, hamsift, socket_path):
    first = serve(spamd=socket_path)
    assert b"in use" in hamsift("serve", "--spamd", socket_path, timeout=30).stderr
    assert answers(first, "spamd")
    first.process.kill()
    first.process.wait()
    second = serve(spamd=socket_path)
    assert answers(second, "spamd")
    assert second.stop() == 0 and not Path(socket_path).exists()


@pytest.mark.parametrize(("network", "allowed"), [("192.0.2.0/24", False), ("::1,127.0.0.1", True)])
def test_off_loopback_only_listed_machines_connect(serve, network, allowed):
    server = serve("--allow", network, spamd="0.0.0.0:0", milter="0.0.0.0:0")
    assert [answers(server, "spamd"), answers(server, "milter")] == [allowed, allowed]


def test_sigterm_finishes_the_requests_under_way(serve):
    server = serve()
    idle = [server.connect(protocol) for protocol in ANSWERS]
    begun = {protocol: server.connect(protocol) for protocol in ANSWERS}
    for protocol, connection in begun.items():
        connection.sendall(requests(SPAM)[protocol][:-20])
    assert answers(server, "http")
    server.process.terminate()
    for connection in idle:
        wait_until_closed(connection)
    with pytest.raises(ConnectionRefusedError):
        server.connect("spamd")
    for protocol, connection in begun.items():
        connection.sendall(requests(SPAM)[protocol][-20:])
    for protocol, connection in begun.items():
        with connection:
            assert ANSWERS[protocol] in read_all(connection)
    assert server.process.wait(30) == 0


def test_silent_stalled_and_trickling_clients_are_cut_off(serve):
    server = serve(before="limits.IDLE_SECONDS = limits.MILTER_IDLE_SECONDS = 0.5")
    waiting = [server.connect(protocol) for protocol in [*ANSWERS] * 2]
    for protocol, connection in zip(ANSWERS, waiting, strict=False):
        connection.sendall(requests(SPAM)[protocol][:-20])
    with server.connect("spamd") as trickling, pytest.raises(ConnectionError):
        for byte in requests(SPAM)["spamd"][:-1]:
            trickling.sendall(bytes([byte]))
            time.sleep(0.05)
    for connection in waiting:
        wait_until_closed(connection)
    assert server.log.count("dropped=stalled") == 4
    assert all(answers(server, protocol) for protocol in ANSWERS)


def test_a_full_protocol_leaves_the_others_open(serve):
    server = serve(before="limits.CONNECTIONS = 3")
    held = [server.connect("http") for _ in range(3)]
    assert [answers(server, protocol) for protocol in ANSWERS] == [True, True, False]
    held.pop().close()
    eventually(lambda: answers(server, "http"))
    for connection in held:
        connection.close()


def test_when_buffers_are_full_the_largest_request_goes(serve):
    server = serve(before="limits.BUFFERED_BYTES = 100_000")
    for protocol, request in requests(SPAM + bytes(200_000)).items():
        with contextlib.suppress(ConnectionError):
            (connection := server.connect(protocol)).sendall(request[:-20])
        wait_until_closed(connection)
        assert f"{protocol} dropped=memory" in server.log
        assert answers(server, protocol)


def test_garbage_and_cut_connections_leave_nothing_behind(serve):
    server = serve()
    for protocol, request in requests(SPAM).items():
        for data in (b"", b"\xff" * 50 + b"\r\n\r\n", request[:9], request[:-9], request):
            with server.connect(protocol) as connection:
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, b"\1" + bytes(7))
                connection.sendall(data)
        assert answers(server, protocol)
    counts = [
        f'connections{{door="{protocol}"}} {int(protocol == "http")}.0' for protocol in ANSWERS
    ]
    eventually(lambda: all(count in server.http("/metrics")[1] for count in counts))
    assert "Error" not in server.log
