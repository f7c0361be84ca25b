"""The producer's side of the protocol: keep a window of chunks out until all are collected."""

import logging
import math
import threading
import time
from collections import Counter, deque
from contextlib import closing, suppress
from dataclasses import replace

from sichuan.broker.channel import JobState, Note, RoleLock
from sichuan.broker.connection import Refused, Unavailable
from sichuan.broker.stream import ChunkFailure, Stream
from sichuan.broker.tickets import Tickets
from sichuan.broker.waiting import WaitLimit
from sichuan.readers.chunker import Chunker
from sichuan.readers.dataset import Dataset
from sichuan.schemas.chunks import Batch
from sichuan.schemas.errors import JobError, SichuanError
from sichuan.schemas.ranges import Ranges, Span

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.5
_STRIKES = 3
_SPLIT = 16


def window(workers: int) -> int:
    """Chunks out at once: one being solved and one ready for each worker, and some to collect."""
    return 2 * workers + 6


class Sender:
    def __init__(self, dataset: Dataset, channel: JobState, wait: float, alone: bool) -> None:
        """Unless it runs `alone`, the collector beside it says what the job waits for."""
        self.seat = RoleLock(channel, "producer", identity=dataset.job.fingerprint)
        self._stopping = threading.Event()
        self._dataset, self._job = dataset, dataset.job
        self._channel, self._room = channel, WaitLimit(wait)
        self._wait_limit = WaitLimit(wait if alone else math.inf, quiet=not alone)
        self._stream = Stream(channel.broker, channel.name, dataset.job.fingerprint)
        self._tickets = Tickets(channel.broker)
        self._chunker: Chunker | None = None
        self._collector: str | None = None  # the token of the collector that has been greeted
        self._serving: str | None = None  # and of the one whose rows are being read
        self._out: dict[Span, Batch] = {}
        self._again: deque[Batch] = deque()  # pieces of a chunk that crashed a worker
        self._unseen: set[Span] = set()
        self._strikes = Counter[tuple[Span, bool]]()
        self._workers, self._next_tick = 0, 0.0

    def run(self) -> None:
        """Return when every row is safely collected."""
        with closing(self._tickets):
            while not self._stopping.is_set():
                try:
                    if self._step():
                        return
                except Unavailable as trouble:
                    self._next_tick = 0
                    wait_limit = self._room if isinstance(trouble, Refused) else self._wait_limit
                    wait_limit.wait_for(str(trouble), pause=0.2)

    def stop(self) -> None:
        """Make `run` return soon, from another thread."""
        self._stopping.set()
        with suppress(Unavailable, SichuanError):
            self._stream.wake_producer()

    def _step(self) -> bool:
        if is_tick := time.monotonic() >= self._next_tick:
            self._next_tick = time.monotonic() + _TICK_SECONDS
            self._stream.describe(self._job)
            self.seat.hold(
                fingerprint=self._job.fingerprint, rows=self._job.rows, greeting=self._collector
            )
        note, ending = self.seat.meet("collector")
        if ending and ending.fingerprint == self._job.fingerprint:
            return True
        if note and note["token"] != self._collector:
            self._collector, self._next_tick = note["token"], 0
        elif not note or note["fingerprint"] != self._job.fingerprint:
            self._wait_limit.wait_for(f"a collector of the job {self._channel.name!r}", pause=0.02)
        else:
            self._forget_collected(note)
            if is_tick or not self._workers:
                self._workers = self._wait_limit.watch_workers(self._channel.broker)
            if is_tick:
                self._recover()
            self._send_more(note)
        return False

    def _forget_collected(self, note: Note) -> None:
        needed = Ranges(map(tuple, note["needed"]))
        self._out = {span: chunk for span, chunk in self._out.items() if needed & [span]}
        if note["token"] != self._serving:
            # A new collector also needs what the last one had taken but not written.
            self._again.clear()
            self._chunker, self._serving = Chunker(self._dataset, needed - self._out), note["token"]

    def _send_more(self, note: Note) -> None:
        assert self._chunker
        if len(self._out) >= window(self._workers) or not (self._chunker.left or self._again):
            self._stream.sleep_until_woken(0.1)
        elif self._again:
            self._send(self._again.popleft())
        else:
            self._send(self._chunker.take(note["boards_per_chunk"], self._workers))

    def _send(self, chunk: Batch) -> None:
        self._out[chunk.span] = chunk
        self._stream.put(chunk)
        self._tickets.add(1)

    def _recover(self) -> None:
        """Send again what is nowhere in Redis, and add tickets for chunks that have none."""
        for trouble in self._stream.take_troubles():
            if trouble.span in self._out:
                self._blame(self._out[trouble.span], trouble)
        survey = self._stream.survey()
        # A chunk is also unseen for the moment in which the collector takes it, so look twice.
        unseen = {span for span in self._out if span not in survey}
        lost, self._unseen = unseen & self._unseen, unseen - self._unseen
        for span in sorted(lost):
            self._send(self._out[span])
        if self._out and not unseen:
            self._room.satisfied()
        if survey.waiting:
            self._stream.keep_waiting()
            self._tickets.add(len(survey.waiting) - survey.tickets)

    def _blame(self, chunk: Batch, trouble: ChunkFailure) -> None:
        rows, crashed = Ranges([chunk.span]), trouble.error is None
        if crashed and len(chunk) > 1:
            log.warning("rows %s crashed the worker %s; splitting them", rows, trouble.worker)
            del self._out[chunk.span]
            self._again.extend(chunk.pieces(-(-len(chunk) // _SPLIT)))
            with suppress(Unavailable):
                self._stream.drop(chunk.span)
            return
        self._strikes[chunk.span, crashed] += 1
        if self._strikes[chunk.span, crashed] >= _STRIKES:
            if not crashed:
                raise JobError(
                    f"rows {rows} failed {_STRIKES} times, last on the worker {trouble.worker} "
                    f"({trouble.error}); fix that worker, then run the same command again"
                )
            log.warning("row %s alone crashed a worker %d times, so it is unknown", rows, _STRIKES)
            chunk = replace(chunk, condemned=True)
        self._send(chunk)
