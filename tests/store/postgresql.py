"""A real PostgreSQL server of the tests' own, on loopback."""

import copy
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import psutil
import psycopg

PASSWORD = "hush@hush/hush#hush?%"
FOLDERS = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    def __init__(self, initdb):
        self._programs = Path(initdb).resolve().parent
        self._folder = Path(tempfile.mkdtemp())
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self._numbers = itertools.count()
        self.port = free_port()
        if self._user:
            shutil.chown(self._folder, self._user)
        (self._folder / "password").write_text(PASSWORD)
        self._run("initdb", "-N", "-U", "ann", "-A", "scram-sha-256", "--pwfile=password")
        self.start()

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, capture_output=True)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder} -c fsync=off"
        self._run("pg_ctl", "start", "-l", "log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def remove(self):
        self.crash()
        shutil.rmtree(self._folder)

    @contextmanager
    def standby(self):
        """A read-only replica."""
        replica = copy.copy(self)
        replica._folder, replica.port = Path(tempfile.mkdtemp()), free_port()
        if self._user:
            shutil.chown(replica._folder, self._user)
        replica._run("pg_basebackup", "-R", "-N", "-c", "fast", "-d", self.url("postgres"))
        replica.start()
        try:
            yield replica
        finally:
            replica.remove()

    @contextmanager
    def frozen(self):
        """Its sockets stay open, and nothing answers."""
        first = psutil.Process(int((self._folder / "data/postmaster.pid").read_text().split()[0]))
        first.suspend()
        processes = [first, *first.children()]
        try:
            for process in processes:
                process.send_signal(signal.SIGSTOP)
            yield
        finally:
            for process in reversed(processes):
                process.resume()

    def url(self, database):
        return f"postgresql://ann:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"mail{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)
