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
    Delivery,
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
from sichuan.outputs.store.storage import Location
from sichuan.schemas.jobs.chunks import Pace
from sichuan.schemas.jobs.job import Job, Mode, StoredJob
from sichuan.schemas.jobs.status import Progress
from sichuan.schemas.ranges import Ranges

T = TypeVar("T")
_TICK_SECONDS = 1


class InputTouched(Exception):
    """A new producer may have the same job in another state, so the two must meet again."""


def collector_identity(output: Location) -> str:
    """A collector with the same one is a restart, and takes over at once."""
    return f"{socket.gethostname()}:{str(output.resolve())!a}"


class Receiver:
    """The collector of a job."""

    def __init__(self, state: JobState, output: Location, limit: WaitLimit) -> None:
        self._state = state
        self._limit = limit
        self._note = CollectorNote()
        self._last_pulse = 0
        self._next_tick = 0.0
        self._takes_any_producer = False  # as its job depends on what we tell it
        self.lock = RoleLock(state, "collector", collector_identity(output), self._note)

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
        self._note.needed = None
        self._note.fingerprint = self._note.revision = ""
        holdings = Holdings(
            mode, stored.to_dict() if stored else None, unknown.spans if unknown else None
        )
        plan = decode(self._ask(holdings), type=Plan)
        job = Job.from_dict(plan.job)
        self.expect(job)
        self._takes_any_producer = plan.mode.builds_on_output or bool(job.identity)
        return job, plan

    def expect(self, job: Job) -> None:
        self._note.needed = None
        self._note.describe(job)

    def _ask(self, about: Holdings) -> bytes:
        note = self._note
        blobs = self._state.blobs

        def attempt() -> bytes | None:
            if not note.question:
                note.question = Question(secrets.token_hex(8), blobs.put([encode(about)]))
            self.lock.publish()
            producer = self._watch_producer()
            answer = producer.answer if producer else None
            if not (producer and answer and answer.token == note.question.token):
                time.sleep(0.05)
                return None
            note.question = None
            if not answer.blob:
                raise Unavailable(producer.waiting_for)
            plan = bytes(blobs.take(answer.blob))
            self._limit.progress()
            return plan

        return self._until(attempt)

    def receive(self, collector: Collector, check: Callable[[], object] | None = None) -> None:
        """Return when no row is needed any more. `check` may raise to stop sooner."""
        queue = ChunkQueue(self._state.broker, keys.job_id(self._state.name, self._note.revision))
        self._note.pace = Pace()
        self._note_needs(collector)
        self._next_tick = 0

        def attempt() -> bool | None:
            collector.write_what_is_due()
            if check:
                check()
            # Results are taken before anything is written, since that makes room in a full Redis.
            if self._next_tick and (delivery := queue.next_delivery(timeout=_TICK_SECONDS)):
                self._take(queue, delivery, collector)
            if not collector.needed:
                return True
            if time.monotonic() >= self._next_tick:
                self._tick(collector)
            return None

        self._until(attempt)

    def _note_needs(self, collector: Collector) -> None:
        self._note.needed = collector.needed.spans
        self._note.done = collector.done

    def _take(self, queue: ChunkQueue, delivery: Delivery, collector: Collector) -> None:
        assert self._note.pace
        with suppress(Unavailable):  # the producer sends lost rows again
            part = queue.blobs.take(delivery.blob)
            self._limit.progress()
            if delivery.result.worker in collector.workers:  # its first rows also load the kernels
                self._note.pace.add(delivery.result)
            collector.add(delivery.result, part)
        self._note_needs(collector)
        try:
            self.lock.publish()
        finally:
            queue.acknowledge(delivery)

    def _tick(self, collector: Collector) -> None:
        self.lock.publish()
        self._next_tick = time.monotonic() + _TICK_SECONDS
        self._state.report(collector.progress())
        self._watch_producer()

    def _watch_producer(self) -> ProducerNote | None:
        producer, _ = self.lock.meet("producer", ProducerNote)
        note = self._note
        absent = f"a producer of the job {self._state.name!r}"
        if not producer:
            self._limit.wait_for(absent)
            return None
        if not self._accepts(producer):
            self._limit.wait_for(f"{absent} with the same input")
            return None
        if note.revision not in ("", producer.revision):
            note.question = None
            raise InputTouched
        if producer.is_planning or producer.pulse != self._last_pulse:
            self._last_pulse = producer.pulse
            self._limit.progress()
        elif note.question and not producer.answer:
            self._limit.wait_for(absent)
        else:
            self._limit.wait_for(producer.waiting_for)
        return producer

    def _accepts(self, producer: ProducerNote) -> bool:
        """A role that has no fingerprint yet may come to have any."""
        fingerprints = {producer.fingerprint, self._note.fingerprint} - {""}
        return self._takes_any_producer or len(fingerprints) < 2

    def announce_finish(self, progress: Progress) -> None:
        """Repeat the news until the producer has left. The rows are safe either way."""
        revision = self._note.revision
        deadline = time.monotonic() + 3 * keys.LOCK_SECONDS
        while time.monotonic() < deadline:
            with suppress(Unavailable):
                self._state.finish(progress, revision)
                note, ending = self._state.look("producer", ProducerNote)
                if ending and not (note and note.revision == revision):
                    return
            time.sleep(0.02)
