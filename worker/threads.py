"""Workers as threads of this process, for jobs without Redis and for boards in memory."""

import queue
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Generic, TypeVar

from sichuan.core.native.runtime import usable_cores
from sichuan.core.solvers.limit import Limit
from sichuan.inputs.chunks.chunker import Chunk, Chunker
from sichuan.inputs.dataset import Dataset
from sichuan.schemas.jobs.chunks import ChunkResult, Pace
from sichuan.schemas.ranges import Ranges
from sichuan.worker.solving import SolvedBatch, solve_rows

T = TypeVar("T")
Finish = Callable[[Iterator[SolvedBatch]], Iterable[tuple[ChunkResult, T]]]


@dataclass(frozen=True)
class _ChunkEnd:
    """A thread is done with a chunk, but for the rows that its time was too short for."""

    limit: Limit
    rest: Chunk


class _Threads(Generic[T]):
    """Up to `count` threads, each started when there is a chunk for it."""

    def __init__(self, dataset: Dataset, count: int, finish: Finish[T]) -> None:
        self.limits: set[Limit] = set()  # one for each chunk that is out
        self._dataset = dataset
        self._count = count
        self._finish = finish
        self._started = 0
        self._todo = queue.SimpleQueue[tuple[Chunk, Limit] | None]()
        self._events = queue.SimpleQueue[tuple[ChunkResult, T] | _ChunkEnd | Exception]()

    def submit(self, chunk: Chunk) -> None:
        limit = Limit(chunk.slice_seconds)
        self.limits.add(limit)
        self._todo.put((chunk, limit))
        if self._started < self._count:
            self._started += 1
            name = f"thread-{self._started}"
            threading.Thread(target=self._work, args=[name], daemon=True).start()

    def _work(self, name: str) -> None:
        dataset = self._dataset
        try:
            for chunk, limit in iter(self._todo.get, None):
                row, stop = chunk.span
                rows = chunk.rows or dataset.read(Ranges([chunk.span]))
                for result, made in self._finish(solve_rows(rows, dataset.schema, name, limit)):
                    self._events.put((result, made))
                    _, row = result.span
                self._events.put(_ChunkEnd(limit, chunk.cut(row, stop)))
        except Exception as error:
            self._events.put(error)

    def next_event(self) -> tuple[ChunkResult, T] | _ChunkEnd | None:
        """None if there has been none for a moment. Raises what a thread raised."""
        try:
            event = self._events.get(timeout=0.2)
        except queue.Empty:
            return None
        if isinstance(event, Exception):
            raise event
        if isinstance(event, _ChunkEnd):
            self.limits.remove(event.limit)
        return event

    def close(self) -> None:
        for limit in self.limits:
            limit.stop()
        for _ in range(self._started):
            self._todo.put(None)


def solve_in_threads(
    dataset: Dataset, chunker: Chunker, workers: int, finish: Finish[T]
) -> Generator[tuple[ChunkResult, T] | None, None, None]:
    """What `finish` makes of each chunk, as it comes, and None several times a second meanwhile."""
    pace = Pace()
    with closing(_Threads(dataset, workers, finish)) as threads:
        while chunker or threads.limits:
            while chunker and len(threads.limits) <= workers:
                threads.submit(chunker.take(pace, workers))
            event = threads.next_event()
            if isinstance(event, _ChunkEnd):
                chunker.spread(event.rest)
                continue
            if event:
                result, _ = event
                pace.add(result)
            yield event


def solve_in_memory(
    dataset: Dataset, rows: Ranges | None = None, advance: Callable[[int], None] = lambda _: None
) -> list[SolvedBatch]:
    """The result rows, in order. `advance` is told of so many more as they come."""

    def as_they_are(found: Iterator[SolvedBatch]) -> Iterator[tuple[ChunkResult, SolvedBatch]]:
        return ((solved.result, solved) for solved in found)

    chunker = Chunker(dataset, rows or dataset.rows, most_decoded=1 << 25)
    batches = []
    with closing(solve_in_threads(dataset, chunker, usable_cores(), as_they_are)) as results:
        for _, solved in filter(None, results):
            batches.append(solved)
            advance(len(solved.table))
    return sorted(batches, key=lambda solved: solved.result.span)
