"""Workers as threads of this process, for jobs without Redis and for boards in memory."""

import queue
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from typing import TypeVar

from sichuan.core.native.runtime import usable_cores
from sichuan.core.solvers.limit import Limit
from sichuan.readers.chunker import Chunk, Chunker
from sichuan.readers.dataset import Dataset
from sichuan.schemas.chunks import ChunkResult, Pace
from sichuan.schemas.ranges import Ranges
from sichuan.worker.solving import SolvedBatch, solve_rows

T = TypeVar("T")
Finish = Callable[[Iterator[SolvedBatch]], Iterable[tuple[ChunkResult, T]]]


def solve_in_threads(
    dataset: Dataset, chunker: Chunker, workers: int, finish: Finish[T]
) -> Generator[tuple[ChunkResult, T] | None, None, None]:
    """What `finish` makes of each chunk, as it comes, and None several times a second meanwhile."""
    todo = queue.SimpleQueue[tuple[Chunk, Limit] | None]()
    # After a chunk's results comes its limit, with the rows that the time was too short for.
    done = queue.SimpleQueue[tuple[ChunkResult, T] | tuple[Limit, Chunk] | Exception]()
    out, pace, started = set[Limit](), Pace(), 0

    def work(name: str) -> None:
        try:
            for chunk, limit in iter(todo.get, None):
                rows, (row, stop) = chunk.rows or dataset.read(Ranges([chunk.span])), chunk.span
                for result, made in finish(solve_rows(rows, dataset.schema, name, limit)):
                    done.put((result, made))
                    row = result.span[1]
                done.put((limit, chunk.cut(row, stop)))
        except Exception as error:
            done.put(error)

    try:
        while chunker or out:
            while chunker and len(out) <= workers:
                chunk = chunker.take(pace, workers)
                out.add(limit := Limit(chunk.seconds))
                todo.put((chunk, limit))
                if started < workers:
                    started += 1
                    threading.Thread(target=work, args=[f"thread-{started}"], daemon=True).start()
            event = None
            with suppress(queue.Empty):
                event = done.get(timeout=0.2)
            match event:
                case Exception():
                    raise event
                case (Limit() as limit, Chunk() as rest):
                    out.remove(limit)
                    chunker.spread(rest)
                case (ChunkResult() as result, made):
                    pace.add(result)
                    yield result, made
                case None:
                    yield None
    finally:
        for limit in out:
            limit.stop()
        for _ in range(started):
            todo.put(None)


def solve_in_memory(
    dataset: Dataset, rows: Ranges | None = None, advance: Callable[[int], None] = lambda _: None
) -> list[SolvedBatch]:
    """The result rows, in order. `advance` is told of so many more as they come."""
    chunker, batches = Chunker(dataset, rows or dataset.rows, most_decoded=1 << 25), []
    results = solve_in_threads(
        dataset, chunker, usable_cores(), lambda found: ((s.result, s) for s in found)
    )
    with closing(results):
        for _, solved in filter(None, results):
            batches.append(solved)
            advance(len(solved.table))
    return sorted(batches, key=lambda solved: solved.result.span)
