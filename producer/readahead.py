"""Decoding chunks in threads, a little ahead of whoever takes them."""

from collections.abc import Generator, Iterator

from sichuan.core.native.runtime import usable_cores
from sichuan.producer.background import Background
from sichuan.readers.dataset import Dataset
from sichuan.schemas.chunks import Chunk
from sichuan.schemas.ranges import Ranges

_MOST_THREADS = 4  # one decodes about as fast as a worker solves, and four outrun a collector
_ROWS_PER_TURN = 1 << 20  # a thread reads on for this long, so that parts come out large


def read_ahead(inputs: Dataset, wanted: Ranges) -> Background[Chunk]:
    """The wanted rows as chunks, in order within each thread's turn but not between turns."""
    turns = iter(list(_turns(inputs, wanted)))

    def read() -> Generator[Chunk, None, None]:
        for turn in turns:
            yield from inputs.chunks(turn)

    threads = max(1, min(_MOST_THREADS, usable_cores() // 3))
    return Background([read] * threads, room=threads + 2)


def _turns(inputs: Dataset, wanted: Ranges) -> Iterator[Ranges]:
    start = 0
    for _, stop in inputs.groups():
        if stop - start >= _ROWS_PER_TURN or stop == inputs.job.rows:
            if turn := wanted & [(start, stop)]:
                yield turn
            start = stop
