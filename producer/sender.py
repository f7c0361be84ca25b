"""The producer's side of the protocol: keep chunks going out until all are collected."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

from msgspec.json import decode

from sichuan.broker import keys
from sichuan.broker.connection import Full, Unavailable
from sichuan.broker.messages import (
    Answer,
    CollectorNote,
    Ending,
    Holdings,
    Plan,
    ProducerNote,
    Question,
    encode,
)
from sichuan.broker.queue import ChunkQueue, Survey
from sichuan.broker.roles import JobState, RoleLock
from sichuan.broker.tasks import TaskSender
from sichuan.broker.waiting import WaitLimit
from sichuan.inputs.dataset import Dataset
from sichuan.producer.window import Window
from sichuan.producer.workers import Workers
from sichuan.schemas.errors import SichuanError
from sichuan.schemas.jobs.chunks import Pace
from sichuan.schemas.ranges import Ranges

log = logging.getLogger(__name__)

_TICK_SECONDS = 1
_GLANCE_SECONDS = 0.02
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
        self._state = state
        self._planner = planner
        self._note = ProducerNote()
        self.lock = RoleLock(state, "producer", identity, self._note)
        self._limit = WaitLimit(wait or math.inf, quiet=wait is None)
        self._tasks = TaskSender(state.broker)
        self._workers = Workers(state.broker, local_workers)
        self._dataset: Dataset | None = None  # until the job is known
        self._window: Window | None = None
        self._stopping = threading.Event()
        self._next_tick = 0.0
        self._seen: object = None  # what the last step saw of the job's progress
        self._is_of_an_earlier_run = False  # the job's ending, until a collector begins a new run
        self._has_queued = False  # behind other jobs, and has said so

    def start_on(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._note.describe(dataset.job)
        queue = ChunkQueue(self._state.broker, keys.job_id(self._state.name, dataset.job.revision))
        self._window = Window(dataset, queue, self._tasks, self._workers, self._pulse)

    def leave_finished(self) -> None:
        """If this very job has finished, it stays so until a collector asks for it again."""
        with suppress(Unavailable):
            collector, ending = self._state.look("collector", CollectorNote)
            if not collector and ending == Ending("finished", self._note.revision):
                self.lock.begins_run = False
                self._is_of_an_earlier_run = True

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
        """Whether the job is finished."""
        is_tick = time.monotonic() >= self._next_tick
        if is_tick:
            self._tick()
        survey = self._survey(is_tick)  # before the collector's note, or rows would seem to be lost
        note, ending = self.lock.meet("collector", CollectorNote)
        if ending and not self._is_of_an_earlier_run:
            return True
        self._is_of_an_earlier_run = bool(ending)
        revision = self._note.revision
        if note and note.question and note.revision in ("", revision):
            self._answer(note.question)
        elif survey and note and note.needed is not None and note.revision == revision:
            self._send(survey, note, is_tick)
        else:
            self._wait_for(f"a collector of the job {self._state.name!r}", pause=_GLANCE_SECONDS)
        return False

    def _tick(self) -> None:
        self._next_tick = time.monotonic() + _TICK_SECONDS
        self._publish()
        self._workers.refresh()

    def _publish(self) -> None:
        self._note.out = self._window.spans if self._window else []
        self.lock.publish()

    def _survey(self, is_tick: bool) -> Survey | None:
        """With nothing to send, wait for news. Only chunks that are out make any."""
        if not (window := self._window):
            return None
        if is_tick or window.has_room or not self._seen:
            return window.survey()
        if not window.spans:
            return window.survey(_GLANCE_SECONDS)
        return window.survey(round(max(self._next_tick - time.monotonic(), _GLANCE_SECONDS), 3))

    def _send(self, survey: Survey, note: CollectorNote, is_tick: bool) -> None:
        window = self._window
        assert window
        window.reconcile(survey, Ranges(note.needed or ()))
        if is_tick:
            window.keep_waiting(survey)
        self._watch(survey, note, is_tick)
        while window.has_room and time.monotonic() < self._next_tick + _TICK_SECONDS / 2:
            window.send_next(note.pace or Pace())
            self._publish()  # for the workers to share by

    def _answer(self, question: Question) -> None:
        if self._note.answer and self._note.answer.token == question.token:
            time.sleep(_GLANCE_SECONDS)
            return
        blobs = self._state.blobs
        blob = None
        try:
            holdings = decode(blobs.take(question.blob), type=Holdings)
            blob = blobs.put([encode(self._plan(holdings))])
        except Unavailable as error:  # without an answer, the collector asks again
            self._wait_for(str(error), pause=1)
        self._note.answer = Answer(question.token, blob)
        self.lock.publish()

    def _plan(self, holdings: Holdings) -> Plan:
        """Chunks that are out stay so, if the job is the one that they are of."""
        assert self._planner
        last = self._note.answer
        is_repeated = last and not last.blob  # planning over and over is no progress
        self._note.is_planning = not is_repeated
        try:
            dataset, plan = self._planner(holdings)
        finally:
            self._note.is_planning = False
        if not is_repeated:
            self._limit.progress()
        if not (self._dataset and _have_the_same_chunks(self._dataset, dataset)):
            self.start_on(dataset)
        return plan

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
        elif survey.waiting and self._workers.are_busy():
            self._queue_up()
        elif survey.waiting:
            self._wait_for(self._workers.why_none_works())

    def _queue_up(self) -> None:
        """Waiting behind live workers does not count against the limit."""
        if not self._has_queued:
            log.info("the workers are busy with other jobs; this one has the next turn")
        self._has_queued = True
        self._pulse()

    def _pulse(self) -> None:
        self._note.pulse += 1
        self._limit.progress()

    def _wait_for(self, what: str, pause: float = 0) -> None:
        if what != self._note.waiting_for:
            self._note.waiting_for = what
            with suppress(Unavailable):
                self.lock.publish()  # for the collector to say
        self._limit.wait_for(what, pause)


def _have_the_same_chunks(one: Dataset, other: Dataset) -> bool:
    if one.job.revision != other.job.revision or one.rows != other.rows:
        return False
    return one.job.stamped_schema.equals(other.job.stamped_schema, check_metadata=True)
