"""The collector's side of the protocol: say which rows are needed, and take their parts."""

import secrets
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from msgspec.json import decode

from sichuan.broker import keys
from sichuan.broker.connection import Unavailable
from sichuan.broker.messages import (
    CollectorNote,
    Ending,
    Holdings,
    Plan,
    ProducerNote,
    Question,
    encode,
)
from sichuan.broker.queue import ChunkQueue
from sichuan.broker.roles import JobState, RoleLock
from sichuan.broker.waiting import WaitLimit
from sichuan.collector.collect import Collector
from sichuan.results.storage import Location
from sichuan.schemas.chunks import Pace
from sichuan.schemas.job import Job, Mode, StoredJob
from sichuan.schemas.ranges import Ranges

T = TypeVar("T")
_TICK_SECONDS = 0.5


class InputTouched(Exception):
    """A new producer may have the same job in another state, so the two must meet again."""


class Receiver:
    """The collector of a job."""

    def __init__(self, state: JobState, output: Location, limit: WaitLimit) -> None:
        self._state, self._limit, self._note, self._pulse = state, limit, CollectorNote(), 0
        identity = f"{socket.gethostname()}:{str(output.resolve())!a}"
        self._takes_any_producer = False  # as its job depends on what we tell it
        self.lock = RoleLock(state, "collector", identity, self._note)

    def _until(self, attempt: Callable[[], T | None]) -> T:
        while True:
            try:
                if (outcome := attempt()) is not None:
                    return outcome
            except Unavailable as error:
                self._limit.wait_for(str(error), pause=0.2)

    def take_the_role(self) -> None:
        """From then on, the producer hears of an error that ends the collector."""

        def attempt() -> bool:
            self.lock.publish()
            return True

        self._until(attempt)

    def meet_producer(
        self, stored: StoredJob | None, mode: Mode, unknown: Ranges | None = None
    ) -> tuple[Job, Plan]:
        """The job of a producer that answers us, and so is not the echo of a dead one."""
        self._note.fingerprint, self._note.revision, self._note.needed = "", "", None
        holdings = Holdings(
            mode, stored.to_dict() if stored else None, unknown.spans if unknown else None
        )
        plan = decode(self._ask(holdings), type=Plan)
        self.expect(job := Job.from_dict(plan.job))
        self._takes_any_producer = plan.mode.builds_on_output or bool(job.identity)
        return job, plan

    def expect(self, job: Job) -> None:
        note = self._note
        note.fingerprint, note.revision, note.rows = (
            job.fingerprint,
            job.revision,
            job.live_rows.size,
        )

    def _ask(self, about: Holdings) -> bytes:
        note, blobs = self._note, self._state.blobs

        def attempt() -> bytes | None:
            if not note.question:
                note.question = Question(secrets.token_hex(8), blobs.put([encode(about)]))
            self.lock.publish()
            producer = self._watch_producer()
            if not (producer and producer.answer and producer.answer[0] == note.question.token):
                time.sleep(0.05)
                return None
            note.question = None
            if not producer.answer[1]:
                raise Unavailable(producer.waiting_for)
            answer = b"".join(blobs.take(producer.answer[1]))
            self._limit.progress()
            return answer

        return self._until(attempt)

    def receive(self, collector: Collector, check: Callable[[], object] = bool) -> None:
        """Return when no row is needed any more. `check` may raise to stop sooner."""
        note, state, pace = self._note, self._state, Pace()
        queue = ChunkQueue(state.broker, keys.job_id(state.name, note.revision))
        started, done_before, next_tick = time.monotonic(), collector.done, 0.0
        note.needed, note.done, note.pace = collector.needed.spans, collector.done, pace

        def attempt() -> bool | None:
            nonlocal next_tick
            collector.write_what_is_due()
            check()
            # Results are taken before anything is written, since that makes room in a full Redis.
            if next_tick and (delivery := queue.next_delivery(timeout=0.2)):
                with suppress(Unavailable):  # the producer sends lost rows again
                    collector.add(
                        delivery.result, queue.blobs.take(delivery.blob, self._limit.progress)
                    )
                    pace.add(delivery.result)
                note.needed, note.done = collector.needed.spans, collector.done
                note.rate = (collector.done - done_before) / (time.monotonic() - started)
                try:
                    self.lock.publish()
                finally:
                    queue.acknowledge(delivery)
            if collector.needed and time.monotonic() >= next_tick:
                self.lock.publish()
                next_tick = time.monotonic() + _TICK_SECONDS
                self._watch_producer()
            return None if collector.needed else True

        self._until(attempt)

    def _watch_producer(self) -> ProducerNote | None:
        producer, _ = self.lock.meet("producer", ProducerNote)
        absent, ours = f"a producer of the job {self._state.name!r}", self._note
        is_ours = producer and (
            not producer.fingerprint or ours.fingerprint in ("", producer.fingerprint)
        )
        if not producer or not (is_ours or self._takes_any_producer):
            self._limit.wait_for(absent + " with the same input" * bool(producer))
            return None
        if ours.revision not in ("", producer.revision):
            ours.question = None
            raise InputTouched
        if producer.pulse != self._pulse:
            self._pulse = producer.pulse
            self._limit.progress()
        else:
            self._limit.wait_for(
                absent if ours.question and not producer.answer else producer.waiting_for
            )
        return producer

    def announce_finish(self) -> None:
        """Repeat the news until the producer has left. The rows are safe either way."""
        revision, deadline = self._note.revision, time.monotonic() + 3 * keys.LOCK_SECONDS
        while time.monotonic() < deadline:
            with suppress(Unavailable):
                self._state.end(Ending("finished", revision))
                note, ending = self._state.look("producer", ProducerNote)
                if ending and not (note and note.revision == revision):
                    return
            time.sleep(0.02)
