"""One Celery worker as its supervisor starts it: `python -m sichuan.worker.process NAME FLAG...`"""

import gc
import logging
import os
import select
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from sichuan.core.native.runtime import start_lean

STALLED = 75  # the exit code of a worker that asks to be replaced
LOG_FORMAT = logging.Formatter("%(asctime)s sichuan: %(message)s", "%Y-%m-%d %H:%M:%S")
_IDLE_SECONDS = 6


def main(name: str, *flags: str) -> int:
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    start_lean()
    from celery import signals

    from sichuan.worker.celery import app

    _set_up_logging(flags)

    @signals.worker_ready.connect(weak=False)
    def watch(**_: Any) -> None:
        gc.freeze()
        threading.Thread(target=_end_if_stalled, daemon=True).start()

    events = "--events" in flags
    worker = app.Worker(
        hostname=f"sichuan@{name}",
        pool_cls="solo",  # prefork workers often stop consuming when Redis restarts
        concurrency=1,
        loglevel="CRITICAL",
        quiet=True,
        task_events=events,
        without_heartbeat=not events,
        without_mingle=True,
        without_gossip=True,
    )
    worker.start()
    return worker.exitcode or 0  # `start` does not raise on a fatal error


def _set_up_logging(flags: tuple[str, ...]) -> None:
    logging.basicConfig(format="sichuan: %(message)s")
    logging.getLogger("sichuan").setLevel("WARNING" if "--quiet" in flags else "INFO")
    if "--service" in flags:
        logging.getLogger().handlers[0].setFormatter(LOG_FORMAT)
    # The supervisor reports on Redis, in one line and without the password.
    for name in ("celery", "kombu", *["sichuan.worker.jobs"] * ("--service" not in flags)):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)


def _end_with_supervisor() -> None:
    """Standard input is a pipe that closes when the supervisor ends, however it does."""
    select.select([sys.stdin], [], [])
    os._exit(0)


def _end_if_stalled() -> None:
    """After a network fault, Celery can stop taking tasks without noticing, or be slow to retry."""
    from celery.worker import state

    from sichuan.broker.connection import Unavailable
    from sichuan.broker.queue import tasks_waiting
    from sichuan.schemas.errors import SichuanError
    from sichuan.worker.celery import broker

    idle = 0
    while idle < _IDLE_SECONDS:
        taken, waiting = state.all_total_count[0], 0
        with suppress(Unavailable, SichuanError):
            waiting = tasks_waiting(broker)
        time.sleep(1)
        is_stalled = waiting and not state.active_requests and taken == state.all_total_count[0]
        idle = idle + 1 if is_stalled else 0
    os._exit(STALLED)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
