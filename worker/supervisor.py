"""Keeping worker processes running, and telling a crash from a kill."""

import json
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

from sichuan import logs
from sichuan.broker import keys, roster
from sichuan.broker.connection import Broker, Unavailable
from sichuan.broker.messages import Outcome
from sichuan.broker.queue import leases
from sichuan.broker.waiting import WaitLimit
from sichuan.schemas.errors import JobError, SichuanError
from sichuan.schemas.options import BROKER_VARIABLE, READ_FROM_VARIABLE
from sichuan.worker.process import STALLED, Settings

log = logging.getLogger(__name__)

_FALSE_STARTS = 5
_START_SECONDS = 10  # a failure within this time is a false start
_LOOK_SECONDS = 1
_GRACE_SECONDS = 3  # in which a worker may finish its chunk after SIGTERM
_CRASHES = {signal.Signals[f"SIG{name}"] for name in ("SEGV", "BUS", "ILL", "FPE", "ABRT", "TRAP")}


class Supervisor:
    """Keeps `count` worker processes running."""

    def __init__(
        self,
        broker: Broker,
        count: int,
        read_from: Sequence[str],
        is_service: bool = False,
        sends_events: bool = False,
    ) -> None:
        is_quiet = not log.isEnabledFor(logging.INFO)
        self.settings = Settings(is_service, sends_events, is_quiet, logs.current_format())
        self._broker = broker
        self._failure = ""
        # These may hold passwords, which a process list would show if they were flags.
        self._environment = os.environ | {
            BROKER_VARIABLE: broker.url,
            READ_FROM_VARIABLE: "\n".join(read_from),
            "C_FORCE_ROOT": "1",
            "PYTHONWARNINGS": "ignore",
        }
        self._stopping = threading.Event()
        self._starting = threading.Lock()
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
            started = time.monotonic()
            with process:
                code = process.wait()
            is_excused = True  # unless it is known to have had no chunk
            with suppress(SichuanError, Unavailable):
                is_excused = self._release(name, code)
            at_once = time.monotonic() - started < _START_SECONDS
            if _has_failed(code) and at_once and not is_excused:
                false_starts += 1
            else:
                false_starts = 0
            if false_starts == _FALSE_STARTS:
                self._failure = (
                    f"the worker {name} {_fate(code)} on starting, {false_starts} times in a row; "
                    "install sichuan again, or use --engine threads"
                )
                return
            if not self._stopping.is_set():
                log.warning("the worker %s %s; starting it again", name, _fate(code))

    def _release(self, name: str, code: int) -> bool:
        """Hand back the chunk of a process that has ended, and say whether it had one."""
        outcome: Outcome = "crashed" if -code in _CRASHES else "killed"
        if self._stopping.is_set():
            outcome = "stopped"
        held = [(queue, lease) for queue, lease in leases(self._broker) if lease.worker == name]
        for queue, lease in held:
            queue.release(lease, outcome, f"it {_fate(code)}")
        roster.remove(self._broker, keys.WORKERS, name)
        return bool(held)

    def _start(self, name: str) -> subprocess.Popen[bytes] | None:
        with self._starting:
            if self._stopping.is_set():
                return None
            settings = json.dumps(self.settings)
            self._processes[name] = subprocess.Popen(
                [sys.executable, "-P", "-m", "sichuan.worker.process", name, settings],
                env=self._environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the supervisor
            )
            return self._processes[name]


def _has_failed(code: int) -> bool:
    """Whether a process ended by a fault of its own, and was not killed or stalled."""
    return -code in _CRASHES if code < 0 else code != STALLED


def _fate(code: int) -> str:
    if -code in _CRASHES:
        return f"crashed ({signal.strsignal(-code)})"
    if code < 0:
        return f"was ended ({signal.strsignal(-code)})"
    return "stopped taking work" if code == STALLED else f"ended with exit code {code}"


def serve(supervisor: Supervisor, broker: Broker, wait: float, stopping: threading.Event) -> None:
    """Run workers until `stopping` is set, and say what keeps them from working."""
    limit = WaitLimit(wait)
    warned: set[str] = set()
    events = supervisor.settings.sends_events
    with suppress(Unavailable):
        broker.require_support(events)
    with supervisor:
        while not stopping.wait(_LOOK_SECONDS):
            supervisor.check()
            try:
                broker.require_support(events)
                _warn_of_other_protocols(broker, warned)
                limit.progress()
            except Unavailable as error:
                limit.wait_for(str(error))
        supervisor.stop(signal.SIGTERM, _GRACE_SECONDS)


def _warn_of_other_protocols(broker: Broker, warned: set[str]) -> None:
    for name, spoken in roster.protocols(broker, keys.JOBS).items():
        if spoken != keys.PROTOCOL and name not in warned:
            warned.add(name)
            log.warning(
                "cannot work on the job %r: it speaks protocol %d and this worker speaks %d; "
                "install one version of sichuan everywhere",
                *(name, spoken, keys.PROTOCOL),
            )
