"""The chunks that are out: sending them, and noticing what has become of each."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from sichuan.broker.connection import Full, Unavailable
from sichuan.broker.messages import Blob, Handback
from sichuan.broker.queue import ChunkQueue, Survey
from sichuan.broker.tasks import TaskSender
from sichuan.producer.retries import Retries
from sichuan.producer.workers import Workers
from sichuan.readers.chunker import Chunk, Chunker
from sichuan.readers.dataset import Dataset
from sichuan.readers.payload import pack
from sichuan.schemas.chunks import Pace
from sichuan.schemas.ranges import Ranges, Span

_UPLOAD_SECONDS = 5  # a chunk that takes longer to send is too large for the link


class _TooSlow(Exception):
    """An upload was given up after so many bytes."""


@dataclass
class _Sent:
    """A chunk that is in Redis or with a worker."""

    chunk: Chunk
    blob: Blob
    by_name: bool
    task: str = ""
    overdue: bool = False  # its task was in no queue when that was last looked at


class Window:
    """Keeps a few chunks of a job out for each worker, which bounds what Redis holds."""

    def __init__(
        self,
        dataset: Dataset,
        queue: ChunkQueue,
        tasks: TaskSender,
        workers: Workers,
        pulse: Callable[[], None],
    ) -> None:
        self._out: dict[Span, _Sent] = {}
        self._dataset, self.queue, self._tasks, self._workers = dataset, queue, tasks, workers
        self._chunker, self._pulse = Chunker(dataset, Ranges()), pulse
        self._retries, self._uncollected = Retries(self._chunker), 0

    @property
    def has_room(self) -> bool:
        return (
            bool(self._chunker) and len(self._out) + self._uncollected // 2 < self._workers.window
        )

    def survey(self, timeout: float = 0) -> Survey:
        return self.queue.survey(self._out, timeout)

    def send_next(self, pace: Pace, schema: pa.Schema) -> None:
        chunker, first = self._chunker, self._chunker.next_row
        chunk = chunker.take(pace, self._workers.slots, not self._is_open((first, first + 1)))
        by_name = not chunk.rows and self._is_open(chunk.span)
        data = pack(chunk, self._dataset, schema, by_name, compress=chunker.scale < 1)
        try:
            blob = self.queue.blobs.put(data, partial(self._watch_upload, chunk))
        except _TooSlow as slow:
            chunker.put_back(chunk)
            chunker.shrink(slow.args[0] / 2)
            return
        except Unavailable as error:
            chunker.put_back(chunk)
            if isinstance(error, Full):
                chunker.shrink()
            raise
        self._out[chunk.span] = out = _Sent(chunk, blob, by_name)
        self.queue.offer(chunk.span, out.blob)
        out.task = self._tasks.send(self.queue.job, chunk.span)

    def _watch_upload(self, chunk: Chunk, size: int, seconds: float) -> None:
        if seconds > 1:
            self._pulse()
        if seconds > _UPLOAD_SECONDS and len(chunk) > 1:
            raise _TooSlow(size)

    def _is_open(self, span: Span) -> bool:
        files = (self._dataset.sources[index].file for index, _ in self._dataset.pieces(span))
        return all(self._workers.can_open(file.location) for file in files)

    def reconcile(self, survey: Survey, needed: Ranges) -> None:
        """Forget the chunks that are over, and take back the rows that are needed but nowhere."""
        missing, handbacks = needed - survey.results, {h.lease.blob: h for h in survey.handbacks}
        self._uncollected = len(survey.results)
        for span, sent in list(self._out.items()):
            rest, handback = missing & [span], handbacks.get(sent.blob)
            if handback or not rest or not (span in survey.waiting or span in survey.leases):
                if span in survey.waiting:
                    self.queue.keep_offering([(span, sent.blob)], seconds=0)
                del self._out[span]
                if not rest:
                    self._chunker.succeeded()
                for rows in rest:
                    self._take_back(sent, sent.chunk.cut(*rows), handback)
        self._chunker.keep_only(missing)
        known = self._chunker.left | self._out | self._retries.given_up
        self._chunker.put_back(*map(Chunk, missing - known))
        if needed and not needed - self._retries.given_up:
            raise self._retries.error()

    def _take_back(self, sent: _Sent, rest: Chunk, handback: Handback | None) -> None:
        if not handback:
            self._retries.again(rest, "killed", "a worker", "it vanished, or Redis lost them")
            return
        outcome, worker = handback.outcome, handback.lease.worker
        if outcome == "unreadable" and sent.by_name:
            self._workers.note_unable(worker)
        elif outcome == "unreadable":
            deque(self._dataset.batches(Ranges([rest.span])), 0)  # raises if the input is at fault
            outcome = "raised"
        elif outcome == "no room":
            self._chunker.shrink()
        self._retries.again(rest, outcome, f"the worker {worker}", handback.error)

    def keep_waiting(self, survey: Survey) -> None:
        """Celery can lose a task, so a chunk that twice has none in the queue gets another."""
        waiting = [sent for span, sent in self._out.items() if span in survey.waiting]
        self.queue.keep_offering([(sent.chunk.span, sent.blob) for sent in waiting])
        queued = self._tasks.queued([sent.task for sent in waiting if sent.task]) if waiting else ()
        for sent in waiting:
            was_overdue, sent.overdue = sent.overdue, sent.task not in queued
            if was_overdue and sent.overdue:
                sent.task, sent.overdue = self._tasks.send(self.queue.job, sent.chunk.span), False

    def make_room(self) -> None:
        """In a full Redis no worker can take a lease, so the chunks that wait must go."""
        waiting = self.survey().waiting
        self.queue.keep_offering([(span, self._out[span].blob) for span in waiting], seconds=0)
        self._chunker.put_back(*(self._out.pop(span).chunk for span in sorted(waiting)))
