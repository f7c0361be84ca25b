"""The Celery task: lease a chunk, solve it, and deliver its parts."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa

from sichuan.broker.connection import Broker, Full, Unavailable
from sichuan.broker.messages import ChunkLease, Outcome
from sichuan.broker.queue import ChunkQueue
from sichuan.broker.sharing import Turns
from sichuan.broker.tasks import NODE, TASK
from sichuan.core.solvers.limit import Limit, Stopped
from sichuan.inputs.chunks.access import OutOfReach, ReadAccess
from sichuan.inputs.chunks.cursor import Bookmark
from sichuan.inputs.chunks.payload import Payload
from sichuan.schemas.errors import SichuanError, cause_of
from sichuan.schemas.jobs.chunks import ChunkResult, PartBytes
from sichuan.schemas.ranges import Ranges, Span
from sichuan.worker.encoding import encode_parts
from sichuan.worker.renewal import renewing
from sichuan.worker.solving import SolvedBatch, solve_rows

job_log = logging.getLogger("sichuan.worker.jobs")

_FULL_SECONDS = 3


class ChunkRunner:
    """Runs the task in whichever process or thread Celery's pool gives it."""

    def __init__(self, broker: Broker, access: ReadAccess) -> None:
        self._access = access
        self._turns = Turns(broker)
        self._bookmark = Bookmark()
        self._logged_jobs: set[str] = set()

    def register(self, app: Any) -> None:
        @app.task(name=TASK, bind=True, shared=False)
        def solve_chunk(task: Any, job: str, first: int, stop: int) -> str:
            return self.run(job, (first, stop), worker_name(task.request.hostname))

    def run(self, job: str, span: Span, worker: str) -> str:
        """Solve the chunk that is named, or another job's if it is that job's turn.

        Return a few words for Celery's events. The producer sends again whatever is lost.
        """
        try:
            for queue, candidate in self._turns.chunks_in_turn(job, span):
                if lease := queue.claim(candidate, worker):
                    words = self._work(queue, lease)
                    if (queue.job, candidate) == (job, span):
                        return words
                    return f"took rows {Ranges([candidate])} of {queue.name!r} instead; {words}"
        except Unavailable as error:
            return f"lost {error}"
        return "not needed"

    def _work(self, queue: ChunkQueue, lease: ChunkLease) -> str:
        if queue.job not in self._logged_jobs:
            self._logged_jobs.add(queue.job)
            job_log.info(
                "%s is solving the job %r", lease.worker, queue.name, extra={"job": queue.name}
            )
        started = time.monotonic()
        with renewing(queue, lease) as limit:
            outcome, row, cause = self._solve(queue, lease, limit)
        self._turns.charge(queue.job, time.monotonic() - started)
        queue.release(lease, outcome, cause)
        words = f"{outcome}: {row - lease.span[0]:,} boards"
        return f"{words} ({cause})" if cause else words

    def _solve(
        self, queue: ChunkQueue, lease: ChunkLease, limit: Limit
    ) -> tuple[Outcome, int, str]:
        """How it went, the first row that was not delivered, and any error."""
        row, stop = lease.span
        try:
            payload = Payload(queue.blobs.take(lease.blob))
            slices = self._slices(payload, queue, lease, limit)
            for result, part in encode_parts(slices, payload.schema):
                _deliver(queue, result, part)
                _, row = result.span
        except Stopped:
            return "stopped", row, ""
        except Full as error:
            return "no room", row, str(error)
        except Unavailable as error:
            return "killed", row, str(error)
        except Exception as error:
            outcome, cause = _failure(error)
            # A worker that may open nothing is simply sent the bytes next.
            if self._access.prefixes or not isinstance(error, OutOfReach):
                words = "%s handed back rows of the job %r: %s"
                job_log.warning(words, lease.worker, queue.name, cause, extra={"job": queue.name})
            return outcome, row, cause
        if row == stop:
            return "solved", row, ""
        is_within_a_slice = (row - lease.span[0]) % payload.header.slice_rows
        return "slow" if is_within_a_slice else "stopped", row, ""

    def _slices(
        self, payload: Payload, queue: ChunkQueue, lease: ChunkLease, limit: Limit
    ) -> Iterator[SolvedBatch]:
        """Solve until a slice takes too long, or another job is owed the worker."""
        header = payload.header
        cursor = payload.cursor(lease.span, self._access, self._bookmark)
        row, end = lease.span
        while True:
            stop = min(row + header.slice_rows, end)
            limit.seconds = header.slice_seconds
            rows = cursor.read(row, stop)
            for solved in solve_rows(rows, payload.schema, lease.worker, limit, header.condemned):
                _, row = solved.result.span
                yield solved
            with suppress(Unavailable):
                if row < stop or row == end or self._turns.must_give_way(queue.job):
                    return


def _failure(error: Exception) -> tuple[Outcome, str]:
    if isinstance(error, SichuanError | OSError | pa.ArrowInvalid):
        return "unreadable", cause_of(error)
    return "raised", f"{type(error).__name__}: {cause_of(error)}"


def worker_name(hostname: str) -> str:
    return hostname.removeprefix(f"{NODE}@")


def _deliver(queue: ChunkQueue, result: ChunkResult, part: PartBytes) -> None:
    """A full Redis is given a moment, as the collector may be about to make room."""
    deadline = time.monotonic() + _FULL_SECONDS
    while time.monotonic() < deadline:
        with suppress(Full):
            return queue.deliver(result, part)
        time.sleep(0.5)
    return queue.deliver(result, part)
