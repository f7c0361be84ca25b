"""The engine that needs no server: chunks solved in threads of this process."""

import threading
from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import Any

import pyarrow as pa

from sichuan.core.native.runtime import usable_cores
from sichuan.producer.background import Background
from sichuan.producer.pacing import Cutter
from sichuan.producer.readahead import read_ahead
from sichuan.readers.dataset import Dataset
from sichuan.readers.sources import TableSource
from sichuan.schemas.chunks import ChunkResult
from sichuan.schemas.pace import Pace
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.reading import ReadOptions
from sichuan.schemas.rules import SolveOptions

_SPARE_RESULTS = 8  # so that solving goes on while a part is being written


def solve_in_threads(
    inputs: Dataset, rows: Ranges, workers: int, meanwhile: Callable[[], Any] = bool
) -> Generator[ChunkResult, None, None]:
    """The results of `rows`, as they come. `meanwhile` is called several times a second."""
    taking, pace = threading.Lock(), Pace()

    def work(name: str) -> Generator[ChunkResult, None, None]:
        from sichuan.worker.solving import solve_chunk  # Numba loads while the input is decoded

        while not cutter.finished:
            with taking:
                chunk = cutter.take(pace.boards_per_chunk, workers, timeout=0.2)
            if chunk:
                pace.add(solved := solve_chunk(chunk, name))
                yield solved

    with read_ahead(inputs, rows) as reader:
        cutter = Cutter(reader, inputs.settings, len(rows))
        threads = [partial(work, f"thread-{number}") for number in range(1, workers + 1)]
        with Background(threads, room=workers + _SPARE_RESULTS) as results:
            while not results.finished:
                if solved := results.take(timeout=0.2):
                    yield solved
                meanwhile()


def solve_in_memory(
    table: Any, reading: ReadOptions, settings: SolveOptions, keep: Sequence[str]
) -> pa.Table:
    inputs = Dataset([TableSource(table, reading)], settings, keep)
    schema = inputs.job.schema
    results = solve_in_threads(inputs, Ranges([(0, inputs.job.rows)]), usable_cores())
    ordered = sorted(results, key=lambda solved: solved.first_row)
    return pa.Table.from_batches(
        [s.table.select(schema.names).cast(schema) for s in ordered], schema
    )
