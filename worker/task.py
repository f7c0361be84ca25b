"""The Celery task: lease a chunk, solve it, and deliver its parts."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa

from sichuan.broker.connection import Broker, Full, Unavailable
from sichuan.broker.messages import Lease, Outcome
from sichuan.broker.queue import ChunkQueue
from sichuan.broker.tasks import TASK
from sichuan.core.solvers.limit import Limit, Stopped
from sichuan.readers.files.access import ReadAccess
from sichuan.readers.payload import Payload
from sichuan.schemas.chunks import Blocks, ChunkResult
from sichuan.schemas.errors import SichuanError, cause_of
from sichuan.worker.encoding import encode_parts
from sichuan.worker.solving import solve_rows

job_log = logging.getLogger("sichuan.worker.jobs")

_FULL_SECONDS = 3


class ChunkRunner:
    """Runs the task in whichever process or thread Celery's pool gives it."""

    def __init__(self, broker: Broker, access: ReadAccess) -> None:
        self._broker, self._access = broker, access
        self._jobs: set[str] = set()  # that the log has named

    def register(self, app: Any) -> None:
        @app.task(name=TASK, bind=True, shared=False)
        def solve_chunk(task: Any, job: str, first: int, stop: int) -> str:
            return self.run(
                ChunkQueue(self._broker, job),
                first,
                stop,
                task.request.hostname.removeprefix("sichuan@"),
            )

    def run(self, queue: ChunkQueue, first: int, stop: int, worker: str) -> str:
        """Return a few words for Celery's events. The producer sends again whatever is lost."""
        try:
            if not (lease := queue.claim((first, stop), worker)):
                return "not needed"
            if queue.job not in self._jobs:
                self._jobs.add(queue.job)
                job_log.info("%s is solving the job %r", worker, queue.name)
            with _renewing(queue, lease) as limit:
                outcome, row, cause = self._solve(queue, lease, limit)
            queue.release(lease, outcome, row, cause)
        except Unavailable as error:
            return f"lost {error}"
        return f"{outcome}: {row - first:,} boards" + f" ({cause})" * bool(cause)

    def _solve(self, queue: ChunkQueue, lease: Lease, limit: Limit) -> tuple[Outcome, int, str]:
        """How it went, the first row that was not delivered, and any error."""
        row = lease.span[0]
        try:
            payload = Payload(queue.blobs.take(lease.blob))
            limit.seconds, rows = payload.seconds, payload.rows(self._access)
            solved = solve_rows(rows, payload.schema, lease.worker, limit, payload.condemned)
            for result, part in encode_parts(solved, payload.schema):
                _deliver(queue, result, part)
                row = result.span[1]
        except Stopped:
            return "stopped", row, ""
        except Full as error:
            return "no room", row, str(error)
        except Unavailable as error:
            return "killed", row, str(error)
        except Exception as error:
            is_input = isinstance(error, SichuanError | OSError | pa.ArrowInvalid)
            words = cause_of(error) if is_input else f"{type(error).__name__}: {cause_of(error)}"
            if self._access.prefixes or "--read-from" not in words:  # else its bytes come next
                job_log.warning(
                    "%s handed back rows of the job %r: %s", lease.worker, queue.name, words
                )
            return "unreadable" if is_input else "raised", row, words
        return "solved" if row == lease.span[1] else "slow", row, ""


def _deliver(queue: ChunkQueue, result: ChunkResult, part: Blocks) -> None:
    """A full Redis is given a moment, as the collector may be about to make room."""
    deadline = time.monotonic() + _FULL_SECONDS
    while time.monotonic() < deadline:
        with suppress(Full):
            return queue.deliver(result, part)
        time.sleep(0.5)
    return queue.deliver(result, part)


@contextmanager
def _renewing(queue: ChunkQueue, lease: Lease) -> Iterator[Limit]:
    """Renew a lease, which works during a long board because the core releases the GIL."""
    limit, done = Limit(), threading.Event()

    def renew() -> None:
        while not done.wait(1):
            with suppress(Unavailable, SichuanError):
                if not queue.renew(lease):
                    limit.stop()

    (thread := threading.Thread(target=renew, daemon=True)).start()
    try:
        yield limit
    finally:
        done.set()
        thread.join()
