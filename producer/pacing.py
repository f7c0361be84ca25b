"""Cutting chunks by expected work, so that slow boards still spread over every worker."""

from collections import deque

from sichuan.producer.background import Background
from sichuan.schemas.chunks import Chunk
from sichuan.schemas.rules import SolveOptions, is_wide

_CHUNKS_PER_WORKER = 4  # that the last rows are cut into, so that all workers end together


class Cutter:
    """Hands out decoded chunks, in pieces of the right size."""

    def __init__(self, reader: Background[Chunk], settings: SolveOptions, rows: int) -> None:
        self._reader, self._left = reader, rows
        self._searching = is_wide(settings.rules)
        self._held: deque[Chunk] = deque()

    @property
    def finished(self) -> bool:
        return self._reader.finished and not self._held

    def take(self, boards_per_chunk: int, workers: int, timeout: float) -> Chunk | None:
        chunk = self._held.popleft() if self._held else self._reader.take(timeout)
        if chunk is None:
            return None
        size = max(1, min(boards_per_chunk, self._left // (_CHUNKS_PER_WORKER * max(workers, 1))))
        if self._searching and size < len(chunk):
            start, stop = chunk.span
            self._held.append(chunk.cut(start + size, stop))
            chunk = chunk.cut(start, start + size)
        self._left -= len(chunk)
        return chunk
