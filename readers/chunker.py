"""Cutting chunks by expected work, so that slow boards still spread over every worker."""

import logging

from sichuan.readers.arrow.legends import first_in_both_cases
from sichuan.readers.dataset import Dataset
from sichuan.schemas.chunks import BOARD, Batch
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.rules import is_wide

log = logging.getLogger(__name__)

_CHUNKS_PER_WORKER = 4  # that the last rows are cut into, so that all workers end together


class Chunker:
    """Hands out the wanted rows of a dataset, in pieces of the right size."""

    def __init__(self, dataset: Dataset, wanted: Ranges) -> None:
        self._chunks, self.left = dataset.batches(wanted), len(wanted)
        self._warned = False
        self._rest: Batch | None = None

    def take(self, boards_per_chunk: int, workers: int) -> Batch:
        chunk, self._rest = self._rest or next(self._chunks), None
        if (
            not (self._warned or chunk.case_sensitive)
            and is_wide(chunk.options.rules)
            and (found := first_in_both_cases(chunk.table[BOARD]))
        ):
            self._warned, (index, letter) = True, found
            words = (
                "%s, board %d: %s and %s count as one kind; use --case-sensitive if they are two"
            )
            log.warning(words, chunk.source, chunk.source_row + index + 1, letter, letter.lower())
        size = max(1, min(boards_per_chunk, self.left // (_CHUNKS_PER_WORKER * max(workers, 1))))
        if is_wide(chunk.options.rules) and size < len(chunk):
            start, stop = chunk.span
            chunk, self._rest = chunk.cut(start, start + size), chunk.cut(start + size, stop)
        self.left -= len(chunk)
        return chunk
