"""Keeping worker processes running, and telling a crash from a kill."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Self

from sichuan.broker import keys
from sichuan.broker.connection import Broker, Unavailable
from sichuan.broker.desk import Desk
from sichuan.broker.waiting import WaitLimit
from sichuan.schemas.errors import JobError, SichuanError
from sichuan.schemas.options import BROKER_VARIABLE

log = logging.getLogger(__name__)

STALLED = 75  # the exit code of a worker that asks to be replaced
_FALSE_STARTS, _START_SECONDS = 5, 10
_FAULTS = {
    signal.SIGSEGV,
    signal.SIGBUS,
    signal.SIGILL,
    signal.SIGFPE,
    signal.SIGABRT,
    signal.SIGTRAP,
}


class Supervisor:
    def __init__(self, broker: Broker, count: int) -> None:
        self._broker, self._failure = broker, ""
        self._stopping, self._starting = threading.Event(), threading.Lock()
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        names = (f"{socket.gethostname()}-{os.getpid()}-{slot}" for slot in range(1, count + 1))
        self._keepers = [
            threading.Thread(target=self._keep, args=[name], daemon=True) for name in names
        ]

    def __enter__(self) -> Self:
        for keeper in self._keepers:
            keeper.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(signal.SIGKILL)

    def stop(self, how: signal.Signals) -> None:
        """On SIGTERM a worker first finishes its chunk."""
        with self._starting:
            self._stopping.set()
        for process in self._processes.values():
            process.send_signal(how)
            process.send_signal(signal.SIGCONT)
        for keeper in self._keepers:
            keeper.join()

    def check(self) -> None:
        """Raise if the workers cannot even start, which no waiting would cure."""
        if self._failure:
            raise JobError(self._failure)

    def _keep(self, name: str) -> None:
        false_starts = 0
        while process := self._start(name):
            started, had_chunk = time.monotonic(), False
            with process:
                code = process.wait()
            with suppress(SichuanError, Unavailable):
                had_chunk = Desk(self._broker, name).give_up(crashed=-code in _FAULTS)
                self._broker.disappear(keys.WORKERS, name)
            by_itself = 0 < code != STALLED or -code in _FAULTS
            at_once = time.monotonic() - started < _START_SECONDS
            false_starts = false_starts + 1 if by_itself and at_once and not had_chunk else 0
            if false_starts == _FALSE_STARTS:
                self._failure = (
                    f"the worker {name} {_fate(code)} on starting, {false_starts} times in a row; "
                    "install sichuan again, or use --engine threads"
                )
                return
            if not self._stopping.is_set():
                log.warning("the worker %s %s; starting it again", name, _fate(code))

    def _start(self, name: str) -> subprocess.Popen[bytes] | None:
        # The URL may hold a password, which a process list would show.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("CELERY_")} | {
            BROKER_VARIABLE: self._broker.url,
            "SICHUAN_LOG_LEVEL": logging.getLevelName(log.getEffectiveLevel()),
            "C_FORCE_ROOT": "1",
            "PYTHONWARNINGS": "ignore",
        }
        with self._starting:
            if self._stopping.is_set():
                return None
            self._processes[name] = subprocess.Popen(
                [sys.executable, "-P", "-m", "sichuan.worker.process", name],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the supervisor
            )
            return self._processes[name]


def _fate(code: int) -> str:
    if code < 0:
        return f"{'crashed' if -code in _FAULTS else 'was ended'} ({signal.strsignal(-code)})"
    return "stopped taking work" if code == STALLED else f"ended with exit code {code}"


def serve(broker: Broker, count: int, wait: float, stopping: threading.Event) -> None:
    """Run workers until `stopping` is set, and say what keeps them from working."""
    wait_limit, warned = WaitLimit(wait), set[str]()
    with Supervisor(broker, count) as supervisor:
        log.info("%d worker%s serving %s", count, "s" * (count != 1), broker.shown)
        while not stopping.is_set():
            supervisor.check()
            try:
                jobs = broker.present(keys.JOBS)
                wait_limit.satisfied()
            except Unavailable as trouble:
                jobs = {}
                wait_limit.wait_for(str(trouble))
            for name, protocol in jobs.items():
                if protocol != keys.PROTOCOL and name not in warned:
                    warned.add(name)
                    log.warning(
                        "cannot work on the job %r: it speaks protocol %d and this worker speaks "
                        "%d; install one version of sichuan everywhere",
                        *(name, protocol, keys.PROTOCOL),
                    )
            stopping.wait(0.5)
        supervisor.stop(signal.SIGTERM)
