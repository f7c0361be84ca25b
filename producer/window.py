"""The chunks that are out: sending them, and noticing what has become of each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sichuan.broker.connection import Full, Unavailable
from sichuan.broker.messages import Blob, Handback
from sichuan.broker.queue import ChunkQueue, Survey
from sichuan.broker.tasks import TaskSender
from sichuan.inputs.chunks.chunker import SLICE_SECONDS, Chunk, Chunker, Transport
from sichuan.inputs.chunks.payload import pack
from sichuan.inputs.dataset import Dataset
from sichuan.producer.retries import Retries
from sichuan.producer.workers import Workers
from sichuan.schemas.jobs.chunks import Pace
from sichuan.schemas.ranges import Ranges, Span

_UPLOAD_SECONDS = 5  # a chunk that takes longer to send is too large for the link
_SILENT_UPLOAD_SECONDS = 1  # a longer upload counts as progress
_LONGEST_CHUNK_SECONDS = 60  # of search, for a job that has the workers to itself


class _TooSlow(Exception):
    """An upload was given up after so many bytes."""

    def __init__(self, size: int) -> None:
        self.size = size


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
        self.queue = queue
        self._dataset = dataset
        self._tasks = tasks
        self._workers = workers
        self._pulse = pulse
        self._chunker = Chunker(dataset, Ranges())
        self._retries = Retries(self._chunker)
        self._out: dict[Span, _Sent] = {}
        self._uncollected = 0  # parts in Redis, two of which count as one chunk

    @property
    def spans(self) -> list[Span]:
        return sorted(self._out)

    @property
    def has_room(self) -> bool:
        taken = len(self._out) + self._uncollected // 2
        return bool(self._chunker) and taken < self._workers.window

    def survey(self, timeout: float = 0) -> Survey:
        return self.queue.survey(self._out, timeout)

    def send_next(self, pace: Pace) -> None:
        first = self._chunker.next_row
        transport: Transport = "name" if self._is_open((first, first + 1)) else "bytes"
        seconds = SLICE_SECONDS if self._workers.are_shared else _LONGEST_CHUNK_SECONDS
        chunk = self._chunker.take(pace, self._workers.slots, transport, seconds)
        by_name = not chunk.rows and self._is_open(chunk.span)
        if not (blob := self._upload(chunk, by_name)):
            return
        sent = self._out[chunk.span] = _Sent(chunk, blob, by_name)
        self.queue.offer(chunk.span, blob)
        sent.task = self._tasks.send(self.queue.job, chunk.span)

    def _upload(self, chunk: Chunk, by_name: bool) -> Blob | None:
        """A chunk that does not get there is taken back. None if it was too large for the link."""
        chunker = self._chunker
        schema = self._dataset.job.stamped_schema
        data = pack(chunk, self._dataset, schema, by_name, compress=chunker.scale < 1)
        try:
            return self.queue.blobs.put(data, partial(self._watch_upload, chunk))
        except _TooSlow as slow:
            chunker.put_back(chunk)
            chunker.shrink(slow.size / 2)
            return None
        except Unavailable as error:
            chunker.put_back(chunk)
            if isinstance(error, Full):
                chunker.shrink()
            raise

    def _watch_upload(self, chunk: Chunk, size: int, seconds: float) -> None:
        if seconds > _SILENT_UPLOAD_SECONDS:
            self._pulse()
        if seconds > _UPLOAD_SECONDS and len(chunk) > 1:
            raise _TooSlow(size)

    def _is_open(self, span: Span) -> bool:
        files = (self._dataset.sources[index].file for index, _ in self._dataset.pieces(span))
        return all(self._workers.can_open(file.location) for file in files)

    def reconcile(self, survey: Survey, needed: Ranges) -> None:
        """Forget the chunks that are over, and take back the rows that are needed but nowhere."""
        missing = needed - survey.results
        handbacks = {handback.lease.blob: handback for handback in survey.handbacks}
        self._uncollected = len(survey.results)
        for span, sent in list(self._out.items()):
            rest = missing & [span]
            handback = handbacks.get(sent.blob)
            is_in_hand = span in survey.waiting or span in survey.leases
            if rest and is_in_hand and not handback:
                continue
            if span in survey.waiting:
                self.queue.withdraw([(span, sent.blob)])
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
        outcome = handback.outcome
        worker = handback.lease.worker
        if outcome == "unreadable" and sent.by_name:
            self._workers.note_unable(worker)
        elif outcome == "unreadable":
            for _ in self._dataset.batches(Ranges([rest.span])):
                pass  # which raises if the input is at fault
            outcome = "raised"
        elif outcome == "no room":
            self._chunker.shrink()
        self._retries.again(rest, outcome, f"the worker {worker}", handback.error)

    def keep_waiting(self, survey: Survey) -> None:
        """Celery can lose a task, so a chunk that twice has none in the queue gets another."""
        waiting = [sent for span, sent in self._out.items() if span in survey.waiting]
        self.queue.keep_offering((sent.chunk.span, sent.blob) for sent in waiting)
        queued = self._tasks.queued([sent.task for sent in waiting if sent.task])
        for sent in waiting:
            is_missing = sent.task not in queued
            if is_missing and sent.overdue:
                sent.task = self._tasks.send(self.queue.job, sent.chunk.span)
            sent.overdue = is_missing and not sent.overdue

    def make_room(self) -> None:
        """In a full Redis no worker can take a lease, so the chunks that wait must go."""
        waiting = self.survey().waiting
        self.queue.withdraw([(span, self._out[span].blob) for span in waiting])
        self._chunker.put_back(*(self._out.pop(span).chunk for span in sorted(waiting)))
