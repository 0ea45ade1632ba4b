"""Bytes that are neither mail nor text are no lesson over any protocol, and are never held up."""

import subprocess
from pathlib import Path

ENCRYPTED = (Path(__file__).parents[1] / "fixtures/files/dovecot-encrypted").read_bytes()


def test_an_encrypted_mail_is_refused_as_a_lesson_and_passed_on_whole(serve, program):
    server = serve("--allow-teaching")
    status, answer = server.http("/v1/learn?label=spam", ENCRYPTED, token=True)
    assert status == 400 and "Dovecot has encrypted" in answer["error"]
    told = server.spamd("TELL", ENCRYPTED, "Message-class: spam", "Set: local")
    assert b"Dovecot has encrypted" in told and b"DidSet" not in told
    assert server.http("/v1/status")[1]["spam"] == 150
    spamc = [program("spamc"), "-d", "127.0.0.1", "-p", server.addresses["spamd"].split(":")[1]]
    assert subprocess.check_output(spamc, input=ENCRYPTED) == ENCRYPTED
