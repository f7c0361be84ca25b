"""The engine that needs no server: chunks solved in threads of this process."""

import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

import pyarrow as pa

from sichuan.producer.inputs import Inputs
from sichuan.producer.pacing import Cutter
from sichuan.producer.readahead import ReadAhead
from sichuan.producer.sources import TableSource
from sichuan.schemas.chunks import Chunk, Solved
from sichuan.schemas.pace import Pace
from sichuan.schemas.process import usable_cores
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.reading import Reading
from sichuan.schemas.rules import Settings


def solve_in_threads(
    inputs: Inputs, rows: Ranges, workers: int, meanwhile: Callable[[], Any] = bool
) -> Generator[Solved, None, None]:
    """The results of `rows`, as they come. `meanwhile` is called several times a second."""
    pool, pace = ThreadPoolExecutor(workers, "thread"), Pace()
    running: set[Future[Solved]] = set()
    try:
        with ReadAhead(inputs, rows) as reader:
            cutter = Cutter(reader, inputs.settings, len(rows))
            while running or not cutter.finished:
                has_room = len(running) < 2 * workers + 2 and not cutter.finished
                if has_room and (chunk := cutter.take(pace.boards_per_chunk, workers, timeout=0.2)):
                    running.add(pool.submit(_solve, chunk))
                done, running = wait(running, 0 if has_room else 0.2, FIRST_COMPLETED)
                for future in done:
                    pace.add(future.result())
                    yield future.result()
                meanwhile()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _solve(chunk: Chunk) -> Solved:
    from sichuan.worker.solving import solve_chunk  # Numba loads while the input is being decoded

    return solve_chunk(chunk, threading.current_thread().name.replace("_", "-"))


def solve_in_memory(
    table: Any, reading: Reading, settings: Settings, keep: Sequence[str]
) -> pa.Table:
    inputs = Inputs([TableSource(table, reading)], settings, keep)
    schema = inputs.job.schema
    results = solve_in_threads(inputs, Ranges([(0, inputs.job.rows)]), usable_cores())
    ordered = sorted(results, key=lambda solved: solved.first_row)
    return pa.Table.from_batches(
        [s.table.select(schema.names).cast(schema) for s in ordered], schema
    )
