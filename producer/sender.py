"""The producer's side of the protocol: keep chunks going out until all are collected."""

import math
import threading
import time
from contextlib import closing, suppress
from dataclasses import replace

import pyarrow as pa
from msgspec.json import decode, encode

from sichuan.broker import keys
from sichuan.broker.connection import Full, Unavailable
from sichuan.broker.messages import CollectorNote, ProducerNote, Question
from sichuan.broker.queue import ChunkQueue, Survey
from sichuan.broker.roles import JobState, RoleLock
from sichuan.broker.tasks import TaskSender
from sichuan.broker.waiting import WaitLimit
from sichuan.producer.window import Window
from sichuan.producer.workers import Workers
from sichuan.readers.dataset import Dataset
from sichuan.schemas.chunks import Pace
from sichuan.schemas.errors import SichuanError
from sichuan.schemas.job import Checksum
from sichuan.schemas.ranges import Ranges

_TICK_SECONDS = 0.5


class Sender:
    """The producer of a job. Without a `wait`, the collector beside it says what is waited for."""

    def __init__(
        self, dataset: Dataset, state: JobState, wait: float | None, local_workers: int = 0
    ) -> None:
        self._dataset, self._job, self._state = dataset, (job := dataset.job), state
        self._note = ProducerNote(fingerprint=job.fingerprint, revision=job.revision, rows=job.rows)
        self.lock = RoleLock(state, "producer", job.fingerprint, self._note)
        self._limit = WaitLimit(wait or math.inf, quiet=wait is None)
        self._queue = ChunkQueue(state.broker, keys.job_id(state.name, job.revision))
        self._tasks = TaskSender(state.broker, self._queue.job)
        self._workers = Workers(state.broker, local_workers)
        self._window = Window(dataset, self._queue, self._tasks, self._workers, self._pulse)
        self._stopping, self._next_tick = threading.Event(), 0.0
        self._seen: object = None  # what the last step saw of the job's progress

    def run(self) -> None:
        """Return when every row is safely collected."""
        with closing(self._tasks):
            while not self._stopping.is_set():
                try:
                    if self._step():
                        return
                except Unavailable as error:
                    if isinstance(error, Full):
                        with suppress(Unavailable):
                            self._window.make_room()
                    self._next_tick = 0
                    self._wait_for(str(error), pause=0.2)

    def stop(self) -> None:
        """Make `run` return soon, from another thread."""
        self._stopping.set()
        with suppress(Unavailable, SichuanError):
            self._queue.wake_producer()

    def _step(self) -> bool:
        if is_tick := time.monotonic() >= self._next_tick:
            self._next_tick = time.monotonic() + _TICK_SECONDS
            self.lock.publish()
            self._workers.refresh()
        survey = self._queue.survey(
            self._window.out, 0 if self._window.has_room or not self._seen else 0.2
        )
        note, ending = self.lock.meet("collector", CollectorNote)
        if ending and ending.fingerprint == self._job.fingerprint:
            return True
        if note and note.question and note.revision in ("", self._job.revision):
            self._answer(note.question)
        if not note or note.needed is None or note.revision != self._job.revision:
            self._wait_for(f"a collector of the job {self._state.name!r}", pause=0.02)
            return False
        self._window.reconcile(survey, Ranges(note.needed))
        if is_tick:
            self._window.keep_waiting(survey)
        self._watch(survey, note, is_tick)
        stored = note.schema and pa.ipc.read_schema(pa.py_buffer(note.schema))
        schema = (replace(self._job, schema=stored) if stored else self._job).stamped_schema
        while self._window.has_room and time.monotonic() < self._next_tick + _TICK_SECONDS:
            self._window.send_next(note.pace or Pace(), schema)
        return False

    def _answer(self, question: Question) -> None:
        if self._note.answer and self._note.answer[0] == question.token:
            return
        blobs, blob = self._state.blobs, None
        with suppress(Unavailable):  # without an answer, the collector asks again
            if question.checksums:
                checksums = decode(b"".join(blobs.take(question.checksums)), type=list[Checksum])
                answer = encode(self._dataset.first_changed(map(self._counted, checksums)))
            else:
                answer = self._job.to_json().encode()
            blob = blobs.put([answer])
        self._note.answer = question.token, blob
        self.lock.publish()

    def _watch(self, survey: Survey, note: CollectorNote, is_tick: bool) -> None:
        """Rows that are collected are progress, and so is a lease that is being renewed."""
        seen, self._seen = self._seen, (note.done, survey.leases)
        if seen is not None and seen != self._seen:
            self._pulse()
        elif not is_tick:
            return
        elif survey.leases:
            self._wait_for("a worker that has stopped renewing its lease")
        elif survey.results or not note.needed:
            self._wait_for(f"the collector of the job {self._state.name!r} to write its results")
        elif survey.waiting:
            self._wait_for(self._workers.why_none_works())

    def _counted(self, checksum: Checksum) -> Checksum:
        self._pulse()
        return checksum

    def _pulse(self) -> None:
        self._note.pulse += 1
        self._limit.progress()

    def _wait_for(self, what: str, pause: float = 0) -> None:
        self._note.waiting_for = what
        self._limit.wait_for(what, pause)
