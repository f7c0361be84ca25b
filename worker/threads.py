"""Workers as threads of this process, for jobs without Redis and for boards in memory."""

import queue
import threading
from collections.abc import Generator
from contextlib import suppress

import pyarrow as pa

from sichuan.core.native.runtime import usable_cores
from sichuan.readers.chunker import Chunker
from sichuan.readers.dataset import Dataset
from sichuan.schemas.chunks import ChunkResult, Pace
from sichuan.schemas.ranges import Ranges
from sichuan.worker.solving import solve_chunk


def solve_in_threads(
    dataset: Dataset, rows: Ranges, workers: int
) -> Generator[ChunkResult | None, None, None]:
    """The results of `rows` as they come, and None several times a second while none does."""
    chunker, pace, taking, left = Chunker(dataset, rows), Pace(), threading.Lock(), len(rows)
    ready = queue.Queue[ChunkResult | Exception](workers + 8)  # solving goes on during a write

    def work(name: str) -> None:
        try:
            while True:
                with taking:
                    if not (left and chunker.left):
                        return
                    chunk = chunker.take(pace.boards_per_chunk, workers)
                pace.add(solved := solve_chunk(chunk, name))
                ready.put(solved)
        except Exception as error:
            ready.put(error)

    for number in range(1, workers + 1):
        threading.Thread(target=work, args=[f"thread-{number}"], daemon=True).start()
    try:
        while left:
            solved = None
            with suppress(queue.Empty):
                solved = ready.get(timeout=0.2)
            if isinstance(solved, Exception):
                raise solved
            left -= len(solved or ())
            yield solved
    finally:
        left = 0
        while not ready.empty():
            ready.get()


def solve_in_memory(dataset: Dataset, rows: Ranges | None = None) -> list[pa.RecordBatch]:
    """The result rows, in order."""
    results = filter(None, solve_in_threads(dataset, rows or dataset.rows, usable_cores()))
    return [solved.table for solved in sorted(results, key=lambda solved: solved.first_row)]
