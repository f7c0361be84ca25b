"""A private Redis on a Unix socket, for a job that runs on one machine."""

import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sichuan.schemas.errors import JobError, UsageError

_LONGEST_FOLDER = 70  # a socket's whole path must be under 104 bytes, and fit in a URL


def require_server() -> str:
    if server := shutil.which("redis-server") or shutil.which("valkey-server"):
        return server
    raise UsageError(
        "--engine celery needs redis-server or valkey-server on PATH; "
        "install one, name a running one with --broker, or use --engine threads"
    )


@contextmanager
def private_server() -> Iterator[str]:
    """Start a server that only this user can reach, and give its URL."""
    server = require_server()
    usual = tempfile.gettempdir()
    fits = re.fullmatch(r"[\w/.-]+", usual, re.ASCII) and len(usual) <= _LONGEST_FOLDER
    folder = Path(tempfile.mkdtemp(prefix="sichuan-", dir=usual if fits else "/tmp"))
    address = str(folder / "redis")
    options = ["--port", "0", "--unixsocket", address, "--unixsocketperm", "700", "--save", ""]
    guard = [sys.executable, "-I", "-S", str(Path(__file__).with_name("guard.py")), str(folder)]
    with subprocess.Popen(
        [*guard, server, *options], stdin=subprocess.PIPE, start_new_session=True
    ):
        deadline = time.monotonic() + 10
        while not _is_listening(address):
            if time.monotonic() > deadline:
                said = " ".join((folder / "log").read_text(errors="replace").split())[-200:]
                raise JobError(f"{server} did not start ({said}); try --engine threads")
            time.sleep(0.005)
        yield f"unix://{address}"


def _is_listening(address: str) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(address) == 0
