"""Keeping worker processes running, and telling a crash from a kill."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from sichuan.broker import keys, roster
from sichuan.broker.connection import Broker, Unavailable
from sichuan.broker.messages import Outcome
from sichuan.broker.queue import leases
from sichuan.broker.waiting import WaitLimit
from sichuan.schemas.errors import JobError, SichuanError
from sichuan.schemas.options import BROKER_VARIABLE, READ_FROM_VARIABLE
from sichuan.worker.process import STALLED

log = logging.getLogger(__name__)

_FALSE_STARTS, _START_SECONDS = 5, 10
_GRACE_SECONDS = 3  # in which a worker may finish its chunk after SIGTERM
_CRASHES = {signal.Signals[f"SIG{name}"] for name in ("SEGV", "BUS", "ILL", "FPE", "ABRT", "TRAP")}


class Supervisor:
    """Keeps `count` worker processes running. `flags` are those of `worker/process.py`."""

    def __init__(
        self, broker: Broker, count: int, read_from: Sequence[str], flags: Sequence[str] = ()
    ) -> None:
        self._broker, self._failure, self.sends_events = broker, "", "--events" in flags
        self._flags = [*flags, *["--quiet"] * (not log.isEnabledFor(logging.INFO))]
        # These may hold passwords, which a process list would show if they were flags.
        self._environment = os.environ | {
            BROKER_VARIABLE: broker.url,
            READ_FROM_VARIABLE: "\n".join(read_from),
            "C_FORCE_ROOT": "1",
            "PYTHONWARNINGS": "ignore",
        }
        self._stopping, self._starting = threading.Event(), threading.Lock()
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        names = (f"{socket.gethostname()}-{os.getpid()}-{slot}" for slot in range(1, count + 1))
        self._keepers = [threading.Thread(target=self._keep, args=[n], daemon=True) for n in names]

    def __enter__(self) -> Self:
        for keeper in self._keepers:
            keeper.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(signal.SIGKILL, 1)

    def stop(self, how: signal.Signals, seconds: float) -> None:
        with self._starting:
            self._stopping.set()
        for process in self._processes.values():
            process.send_signal(how)
        deadline = time.monotonic() + seconds
        for keeper in self._keepers:
            keeper.join(max(deadline - time.monotonic(), 0))

    def check(self) -> None:
        """Raise if the workers cannot even start, which no waiting would cure."""
        if self._failure:
            raise JobError(self._failure)

    def _keep(self, name: str) -> None:
        false_starts = 0
        while process := self._start(name):
            started, is_excused = time.monotonic(), True
            with process:
                code = process.wait()
            outcome: Outcome = "crashed" if -code in _CRASHES else "killed"
            with suppress(SichuanError, Unavailable):
                is_excused = self._release(
                    name, "stopped" if self._stopping.is_set() else outcome, code
                )
            by_itself = 0 <= code != STALLED or -code in _CRASHES
            at_once = time.monotonic() - started < _START_SECONDS
            false_starts = false_starts + 1 if by_itself and at_once and not is_excused else 0
            if false_starts == _FALSE_STARTS:
                self._failure = (
                    f"the worker {name} {_fate(code)} on starting, {false_starts} times in a row; "
                    "install sichuan again, or use --engine threads"
                )
                return
            if not self._stopping.is_set():
                log.warning("the worker %s %s; starting it again", name, _fate(code))

    def _release(self, name: str, outcome: Outcome, code: int) -> bool:
        """Hand back the chunk of a process that has ended, and say whether it had one."""
        held = [(queue, lease) for queue, lease in leases(self._broker) if lease.worker == name]
        for queue, lease in held:
            queue.release(lease, outcome, lease.span[0], f"it {_fate(code)}")
        roster.remove(self._broker, keys.WORKERS, name)
        return bool(held)

    def _start(self, name: str) -> subprocess.Popen[bytes] | None:
        with self._starting:
            if self._stopping.is_set():
                return None
            self._processes[name] = subprocess.Popen(
                [sys.executable, "-P", "-m", "sichuan.worker.process", name, *self._flags],
                env=self._environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the supervisor
            )
            return self._processes[name]


def _fate(code: int) -> str:
    if code < 0:
        return f"{'crashed' if -code in _CRASHES else 'was ended'} ({signal.strsignal(-code)})"
    return "stopped taking work" if code == STALLED else f"ended with exit code {code}"


def serve(supervisor: Supervisor, broker: Broker, wait: float, stopping: threading.Event) -> None:
    """Run workers until `stopping` is set, and say what keeps them from working."""
    limit, warned = WaitLimit(wait), set[str]()
    with suppress(Unavailable):
        broker.require_support(supervisor.sends_events)
    with supervisor:
        while not stopping.wait(0.25):
            supervisor.check()
            try:
                broker.require_support(supervisor.sends_events)
                jobs = roster.protocols(broker, keys.JOBS)
                limit.progress()
            except Unavailable as error:
                jobs = {}
                limit.wait_for(str(error))
            for name in {name for name, spoken in jobs.items() if spoken != keys.PROTOCOL} - warned:
                warned.add(name)
                log.warning(
                    "cannot work on the job %r: it speaks protocol %d and this worker speaks %d; "
                    "install one version of sichuan everywhere",
                    *(name, jobs[name], keys.PROTOCOL),
                )
        supervisor.stop(signal.SIGTERM, _GRACE_SECONDS)
