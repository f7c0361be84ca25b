"""Runs a server until standard input closes, then removes its folder: `guard.py FOLDER COMMAND...`

The pipe closes however its owner ends, even by `kill -9`, and that holds on macOS too. This runs
as a script of its own, with nothing but the standard library.
"""

import select
import shutil
import signal
import subprocess
import sys
from pathlib import Path


def guard(folder: Path, command: list[str]) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a sweep of processes must not skip the clean-up
    with (folder / "log").open("w") as log:
        server = None
        while server is None or not select.select([sys.stdin], [], [], 0.2)[0]:
            if server is None or server.poll() is not None:
                server = subprocess.Popen(
                    command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
                )
    server.kill()
    server.wait()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    guard(Path(sys.argv[1]), sys.argv[2:])
