"""Running the command in a fork of a process that has loaded it, which spares most of a second."""

import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from support.halting import halt_before

# The server finds `support` by the path, and must not find this checkout's `worker` or `schemas`.
_PATH = [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]
os.environ |= {"PYTHONPATH": os.pathsep.join(filter(None, _PATH)), "PYTHONSAFEPATH": "1"}
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["support.preload"])


class Forked:
    """The command in the background. It has those parts of `Popen` that the tests use."""

    def __init__(self, arguments, streams, environment, halt=None):
        """`streams` are the files for its output and its errors."""
        self._child = _CONTEXT.Process(target=_main, args=[arguments, streams, environment, halt])
        self._child.start()
        self.pid, self.kill, self.terminate = (
            self._child.pid,
            self._child.kill,
            self._child.terminate,
        )

    @property
    def returncode(self):
        return self._child.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._child.join(timeout)
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)


def run_forked(arguments, timeout, halt=None):
    """`halt` holds the arguments of `halt_before`."""
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("stdout", "stderr")]
        child = Forked(arguments, streams, dict(os.environ), halt)
        child.wait(timeout)
        child.kill()
        return subprocess.CompletedProcess(arguments, child.wait(), *map(Path.read_text, streams))


def _main(arguments, streams, environment, halt):
    for descriptor, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    os.environ.clear()
    os.environ.update(environment)
    if halt:
        halt_before(*halt)
    sys.argv = ["sichuan", *arguments]
    runpy.run_module("sichuan", run_name="__main__")
