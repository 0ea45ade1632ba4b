"""A real nginx in front of a server, set up as docs/page.md says."""

import contextlib
import re
import socket
import subprocess
from pathlib import Path

from store.postgresql import free_port
from waiting import eventually

MANUAL = Path(__file__).parents[3] / "docs/page.md"
KINDS_OF_FILE = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextlib.contextmanager
def proxy(nginx, folder, address):
    """Gives the address of the page."""
    location = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    port = free_port()
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log off; {" ".join(f"{kind}_temp_path {kind};" for kind in KINDS_OF_FILE)}
            server {{ listen 127.0.0.1:{port}; {location.replace("127.0.0.1:8783", address)} }}
        }}""")
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "nginx.log"]) as process:
        try:
            eventually(lambda: _listens(port))
            yield f"http://127.0.0.1:{port}/hamsift/"
        finally:
            process.terminate()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
