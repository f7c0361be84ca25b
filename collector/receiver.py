"""The collector's side of the protocol: say which rows are needed, and take their results."""

import os
import socket
import time
from collections.abc import Callable
from typing import Any, TypeVar

from sichuan.broker import keys
from sichuan.broker.channel import Ending, JobState, Note, RoleLock
from sichuan.broker.connection import Unavailable
from sichuan.broker.stream import Stream
from sichuan.broker.waiting import WaitLimit
from sichuan.collector.collect import Collector
from sichuan.results.output import Output
from sichuan.schemas.chunks import Pace
from sichuan.schemas.job import Job

T = TypeVar("T")
_TICK_SECONDS = 0.5


class Receiver:
    def __init__(self, channel: JobState, output: Output, wait_limit: WaitLimit) -> None:
        identity = f"{socket.gethostname()}:{os.path.abspath(output.path)!a}"
        self.seat = RoleLock(channel, "collector", identity)
        self._channel, self._wait_limit = channel, wait_limit
        self._no_producer = f"a producer of the job {channel.name!r}"

    def _until(self, attempt: Callable[[], T | None]) -> T:
        while True:
            try:
                if (outcome := attempt()) is not None:
                    return outcome
            except Unavailable as trouble:
                self._wait_limit.wait_for(str(trouble), pause=0.2)

    def meet_producer(self) -> Job:
        """The job of a producer that answers us, and so is not the echo of a dead one."""

        def attempt() -> Job | None:
            self.seat.hold(fingerprint=None)
            note, _ = self.seat.meet("producer")
            if note and note["greeting"] == self.seat.token and (job := self._stream(note).job()):
                self._wait_limit.satisfied()
                return job
            self._wait_limit.wait_for(self._no_producer, pause=0.05)
            return None

        return self._until(attempt)

    def _stream(self, note: Note) -> Stream:
        return Stream(self._channel.broker, self._channel.name, note["fingerprint"])

    def receive(self, job: Job, collector: Collector, check: Callable[[], Any] = bool) -> None:
        """Return when no row is needed any more. `check` may raise to stop sooner."""
        stream, pace = self._stream({"fingerprint": job.fingerprint}), Pace()
        started, done_before, next_tick = time.monotonic(), collector.done, 0.0

        def attempt() -> bool | None:
            nonlocal next_tick
            collector.write_what_is_due()
            check()
            self.seat.hold(
                fingerprint=job.fingerprint,
                rows=job.rows,
                needed=collector.needed.spans,
                done=collector.done,
                rate=(collector.done - done_before) / (time.monotonic() - started),
                boards_per_chunk=pace.boards_per_chunk,
            )
            stream.wake_producer()
            if time.monotonic() >= next_tick:
                next_tick = time.monotonic() + _TICK_SECONDS
                self._watch_the_others(job)
            if solved := stream.take_result(timeout=0.2):
                pace.add(solved)
                collector.add(solved)
            return None if collector.needed else True

        if collector.needed:
            self._until(attempt)

    def _watch_the_others(self, job: Job) -> None:
        note, _ = self.seat.meet("producer")
        if note and note["fingerprint"] == job.fingerprint:
            self._wait_limit.watch_workers(self._channel.broker)
        else:
            self._wait_limit.wait_for(self._no_producer + (" with the same input" if note else ""))

    def announce_finish(self, job: Job) -> None:
        """Repeat the news until the producer has left. The rows are safe either way."""
        deadline = time.monotonic() + 3 * keys.SEAT_SECONDS
        while time.monotonic() < deadline:
            try:
                self._channel.end(Ending("finished", job.fingerprint))
                note, ending = self._channel.look("producer")
                if ending and not (note and note["fingerprint"] == job.fingerprint):
                    return
            except Unavailable:
                pass
            time.sleep(0.02)
