"""The producer's side of the protocol: keep chunks going out until all are collected."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from msgspec.json import decode

from sichuan.broker import keys
from sichuan.broker.connection import Full, Unavailable
from sichuan.broker.messages import CollectorNote, Holdings, Plan, ProducerNote, Question, encode
from sichuan.broker.queue import ChunkQueue, Survey
from sichuan.broker.roles import JobState, RoleLock
from sichuan.broker.tasks import TaskSender
from sichuan.broker.waiting import WaitLimit
from sichuan.producer.window import Window
from sichuan.producer.workers import Workers
from sichuan.readers.dataset import Dataset
from sichuan.schemas.chunks import Pace
from sichuan.schemas.errors import SichuanError
from sichuan.schemas.ranges import Ranges

_TICK_SECONDS = 0.5
Planner = Callable[[Holdings], tuple[Dataset, Plan]]


class Sender:
    """The producer of a job. Without a `wait`, the collector beside it says what is waited for."""

    def __init__(
        self,
        state: JobState,
        identity: str,
        wait: float | None,
        local_workers: int = 0,
        planner: Planner | None = None,
    ) -> None:
        self._state, self._note, self._planner = state, ProducerNote(), planner
        self.lock = RoleLock(state, "producer", identity, self._note)
        self._limit = WaitLimit(wait or math.inf, quiet=wait is None)
        self._tasks, self._workers = TaskSender(state.broker), Workers(state.broker, local_workers)
        self._window: Window | None = None  # until the job is known
        self._stopping, self._next_tick = threading.Event(), 0.0
        self._seen: object = None  # what the last step saw of the job's progress

    def start_on(self, dataset: Dataset) -> None:
        self.dataset, job, note, state = dataset, dataset.job, self._note, self._state
        note.fingerprint, note.revision, note.rows = (
            job.fingerprint,
            job.revision,
            job.live_rows.size,
        )
        queue = ChunkQueue(state.broker, keys.job_id(state.name, job.revision))
        self._window = Window(dataset, queue, self._tasks, self._workers, self._pulse)

    def run(self) -> None:
        """Return when every row is safely collected."""
        with closing(self._tasks):
            while not self._stopping.is_set():
                try:
                    if self._step():
                        return
                except Unavailable as error:
                    if isinstance(error, Full) and self._window:
                        with suppress(Unavailable):
                            self._window.make_room()
                    self._next_tick = 0
                    self._wait_for(str(error), pause=0.2)

    def stop(self) -> None:
        """Make `run` return soon, from another thread."""
        self._stopping.set()
        with suppress(Unavailable, SichuanError):
            if self._window:
                self._window.queue.wake_producer()

    def _step(self) -> bool:
        if is_tick := time.monotonic() >= self._next_tick:
            self._next_tick = time.monotonic() + _TICK_SECONDS
            self.lock.publish()
            self._workers.refresh()
        window, ours = self._window, self._note
        survey = window and window.survey(0 if window.has_room or not self._seen else 0.2)
        note, ending = self.lock.meet("collector", CollectorNote)
        if ending and ending.revision == ours.revision:
            return True
        if note and note.question and note.revision in ("", ours.revision):
            self._answer(note.question)
            return False
        if (
            not (window and survey and note)
            or note.needed is None
            or note.revision != ours.revision
        ):
            self._wait_for(f"a collector of the job {self._state.name!r}", pause=0.02)
            return False
        window.reconcile(survey, Ranges(note.needed))
        if is_tick:
            window.keep_waiting(survey)
        self._watch(survey, note, is_tick)
        while window.has_room and time.monotonic() < self._next_tick + _TICK_SECONDS:
            window.send_next(note.pace or Pace(), self.dataset.job.stamped_schema)
        return False

    def _answer(self, question: Question) -> None:
        if self._note.answer and self._note.answer[0] == question.token:
            time.sleep(0.02)
            return
        blobs, blob = self._state.blobs, None
        try:
            holdings = decode(b"".join(blobs.take(question.blob)), type=Holdings)
            blob = blobs.put([encode(self._plan(holdings))])
        except Unavailable as error:  # without an answer, the collector asks again
            self._wait_for(str(error), pause=1)
        self._note.answer = question.token, blob
        self.lock.publish()

    def _plan(self, holdings: Holdings) -> Plan:
        """Chunks that are out stay so, if the job is the one that they are of."""
        assert self._planner
        with self._pulsing():
            dataset, plan = self._planner(holdings)
        job, was = dataset.job, self._window and self.dataset.job
        is_alike = was and was.stamped_schema.equals(job.stamped_schema, check_metadata=True)
        if not (
            was and is_alike and was.revision == job.revision and self.dataset.rows == dataset.rows
        ):
            self.start_on(dataset)
        return plan

    @contextmanager
    def _pulsing(self) -> Iterator[None]:
        """Planning may read much of the input, which the collector is to wait for."""
        done = threading.Event()

        def pulse() -> None:
            while not done.wait(_TICK_SECONDS):
                self._pulse()

        threading.Thread(target=pulse, daemon=True).start()
        try:
            yield
        finally:
            done.set()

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

    def _pulse(self) -> None:
        self._note.pulse += 1
        self._limit.progress()

    def _wait_for(self, what: str, pause: float = 0) -> None:
        self._note.waiting_for = what
        self._limit.wait_for(what, pause)
