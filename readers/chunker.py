"""Cutting chunks by expected work, so that slow boards still spread over every worker."""

from sichuan.readers.dataset import Dataset
from sichuan.schemas.chunks import Chunk
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.rules import is_wide

_CHUNKS_PER_WORKER = 4  # that the last rows are cut into, so that all workers end together


class Chunker:
    """Hands out the wanted rows of a dataset, in pieces of the right size."""

    def __init__(self, dataset: Dataset, wanted: Ranges) -> None:
        self._chunks, self.left = dataset.chunks(wanted), len(wanted)
        self._rest: Chunk | None = None

    def take(self, boards_per_chunk: int, workers: int) -> Chunk:
        chunk, self._rest = self._rest or next(self._chunks), None
        size = max(1, min(boards_per_chunk, self.left // (_CHUNKS_PER_WORKER * max(workers, 1))))
        if is_wide(chunk.options.rules) and size < len(chunk):
            start, stop = chunk.span
            chunk, self._rest = chunk.cut(start, start + size), chunk.cut(start + size, stop)
        self.left -= len(chunk)
        return chunk
