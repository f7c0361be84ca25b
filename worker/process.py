"""One Celery worker: `python -m sichuan.worker.process NAME`, as its supervisor starts it."""

import gc
import logging
import os
import select
import sys
import threading
import time
from contextlib import suppress

from sichuan.core.native.runtime import start_lean
from sichuan.schemas.options import BROKER_VARIABLE

if __name__ == "__main__":
    start_lean()

from sichuan.broker.connection import Broker, Refused, Unavailable
from sichuan.broker.desk import Desk, Lease
from sichuan.broker.tickets import TASK, celery_app
from sichuan.broker.waiting import WaitLimit
from sichuan.schemas.chunks import ChunkResult
from sichuan.schemas.errors import SichuanError, cause_of
from sichuan.worker.solving import solve_chunk
from sichuan.worker.supervisor import STALLED

_BEAT_SECONDS = 1
_IDLE_BEATS = 6
_FULL_SECONDS = 60


class ChunkRunner:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._lease: Lease | None = None
        self._tickets_taken = 0

    def solve_next_chunk(self) -> None:
        self._tickets_taken += 1
        try:
            self._lease = lease = self._desk.take()
            if lease and (chunk := self._desk.read(lease)):
                self._deliver(lease, solve_chunk(chunk, self._desk.worker))
            elif lease:
                self._desk.give_up()
        except Unavailable:
            self._desk.give_up()
        except Exception as error:
            self._desk.give_up(error=f"{type(error).__name__}: {cause_of(error)}")
        finally:
            self._lease = None

    def _deliver(self, lease: Lease, solved: ChunkResult) -> None:
        """A full Redis is waited for, since solving the chunk again would not make room."""
        wait_limit = WaitLimit(_FULL_SECONDS)
        while True:
            try:
                return self._desk.deliver(lease, solved)
            except Refused as trouble:
                wait_limit.wait_for(str(trouble), pause=0.5)

    def keep_alive(self) -> None:
        """Renew the lease, which works during a slow chunk because the core releases the GIL.

        Celery can stop consuming after a network fault without noticing. A worker that takes no
        ticket while tickets wait therefore ends, and its supervisor starts a fresh one.
        """
        idle_beats = 0
        while True:
            taken, tickets = self._tickets_taken, 0
            with suppress(Unavailable, SichuanError):
                tickets = self._desk.beat(self._lease)
            time.sleep(_BEAT_SECONDS)
            stalled = tickets and not self._lease and taken == self._tickets_taken
            idle_beats = idle_beats + 1 if stalled else 0
            if idle_beats >= _IDLE_BEATS:
                os._exit(STALLED)


def end_with_supervisor() -> None:
    """Standard input is a pipe that closes when the supervisor ends, however it does."""
    select.select([sys.stdin], [], [])
    os._exit(0)


def main(name: str) -> None:
    logging.basicConfig(format="sichuan: %(message)s")
    logging.getLogger("sichuan").setLevel(os.environ.get("SICHUAN_LOG_LEVEL", "INFO"))
    # The supervisor reports on Redis, in one line and without the password.
    for library in ("celery", "kombu"):
        logging.getLogger(library).setLevel(logging.CRITICAL + 1)
    broker = Broker(os.environ[BROKER_VARIABLE])
    solver, app = ChunkRunner(Desk(broker, name)), celery_app(broker)

    @app.task(name=TASK)
    def solve_next_chunk() -> None:
        solver.solve_next_chunk()

    for duty in (end_with_supervisor, solver.keep_alive):
        threading.Thread(target=duty, daemon=True).start()
    gc.freeze()
    silent = dict.fromkeys(["without_mingle", "without_gossip", "without_heartbeat", "quiet"], True)
    # The pool is `solo`: prefork workers often stop consuming when Redis restarts.
    worker = app.Worker(
        hostname=name, pool_cls="solo", concurrency=1, loglevel="CRITICAL", **silent
    )
    worker.start()


if __name__ == "__main__":
    main(sys.argv[1])
