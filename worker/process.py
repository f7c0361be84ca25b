"""One Celery worker of a supervisor: `python -m sichuan.worker.process NAME SETTINGS`"""

import gc
import json
import logging
import os
import select
import sys
import threading
import time
from contextlib import suppress
from typing import Any, NamedTuple

from sichuan import logs
from sichuan.core.native.runtime import start_lean

STALLED = 75  # the exit code of a worker that asks to be replaced
_IDLE_SECONDS = 6


class Settings(NamedTuple):
    """How a worker process talks. It gets these as JSON."""

    is_service: bool = False  # `sichuan worker` started it, and not `solve`
    sends_events: bool = False
    is_quiet: bool = False
    log_format: str = "text"


def work(name: str, settings: Settings) -> int:
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    start_lean()
    from celery import signals

    from sichuan.broker.tasks import NODE
    from sichuan.worker.celery import app

    _set_up_logging(settings)

    @signals.worker_ready.connect(weak=False)
    def watch(**_: Any) -> None:
        gc.freeze()
        threading.Thread(target=_end_if_stalled, daemon=True).start()

    worker = app.Worker(
        hostname=f"{NODE}@{name}",
        pool_cls="solo",  # prefork workers often stop consuming when Redis restarts
        concurrency=1,
        loglevel="CRITICAL",
        quiet=True,
        task_events=settings.sends_events,
        without_heartbeat=not settings.sends_events,
        without_mingle=True,
        without_gossip=True,
    )
    worker.start()
    return worker.exitcode or 0  # `start` does not raise on a fatal error


def _set_up_logging(settings: Settings) -> None:
    logs.start()
    logs.set_format(settings.log_format, with_time=settings.is_service)
    logs.add_fields(role="worker")
    if settings.is_quiet:
        logs.quieten()
    # The supervisor reports on Redis, in one line and without the password.
    silenced = ["celery", "kombu"]
    if not settings.is_service:
        silenced.append("sichuan.worker.jobs")
    for name in silenced:
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)


def _end_with_supervisor() -> None:
    """Standard input is a pipe that closes when the supervisor ends, however it does."""
    select.select([sys.stdin], [], [])
    os._exit(0)


def _end_if_stalled() -> None:
    """After a network fault, Celery can stop taking tasks without noticing, or be slow to retry."""
    from celery.worker import state

    from sichuan.broker import keys
    from sichuan.broker.connection import Unavailable
    from sichuan.schemas.errors import SichuanError
    from sichuan.worker.celery import broker

    idle = 0
    while idle < _IDLE_SECONDS:
        taken = state.all_total_count[0]
        waiting = 0
        with suppress(Unavailable, SichuanError):
            waiting = broker.call("LLEN", keys.TASKS)
        time.sleep(1)
        is_stalled = waiting and not state.active_requests and taken == state.all_total_count[0]
        idle = idle + 1 if is_stalled else 0
    os._exit(STALLED)


if __name__ == "__main__":
    _, worker_name, text = sys.argv
    sys.exit(work(worker_name, Settings(*json.loads(text))))
