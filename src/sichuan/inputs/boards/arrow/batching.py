"""Batches of a size that is measured in the bytes that they take once dictionaries are expanded."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sichuan.inputs.boards.arrow.forms import LISTS

BATCH_BYTES = 12 << 20
BATCH_ROWS = 1 << 16


def decoded_bytes(array: pa.Array) -> float:
    kind = array.type
    if pa.types.is_dictionary(kind):
        if kind.value_type not in (pa.string(), pa.binary(), pa.large_string(), pa.large_binary()):
            return len(array) * decoded_bytes(array.dictionary) / max(len(array.dictionary), 1)
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if pa.types.is_struct(kind):
        return sum(map(decoded_bytes, array.flatten()))
    if isinstance(kind, LISTS):
        return decoded_bytes(array.flatten()) + 4 * len(array)
    if kind in (pa.string_view(), pa.binary_view()) and len(array):
        # A view is four 32-bit words, of which the first is its text's length.
        views = np.frombuffer(array.buffers()[1], np.uint32, 4 * len(array), 16 * array.offset)
        return int(views[::4].sum())
    return array.nbytes


def split(batch: pa.RecordBatch, most: int = BATCH_BYTES) -> Iterator[tuple[pa.RecordBatch, float]]:
    """Slices of at most `most` bytes, or of one row, each with its size."""
    if len(batch) == 0:
        return
    size = sum(map(decoded_bytes, batch.columns))
    pieces = math.ceil(len(batch) / BATCH_ROWS)
    if size > most:  # a quarter more than would do, since rows differ in size
        pieces = max(pieces, int(1.25 * size / most) + 1)
    if pieces == 1 or len(batch) == 1:
        yield batch, size
        return
    rows = math.ceil(len(batch) / pieces)
    for start in range(0, len(batch), rows):
        yield from split(batch.slice(start, rows), most)


def rebatch(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The same rows, with large batches split and small ones joined."""
    held: list[pa.RecordBatch] = []
    rows = size = 0.0
    for batch in batches:
        for piece, piece_size in split(batch):
            held.append(piece)
            rows += len(piece)
            size += piece_size
            if rows >= BATCH_ROWS / 4 or size >= BATCH_BYTES / 4:
                yield pa.concat_batches(held) if len(held) > 1 else piece
                held = []
                rows = size = 0
    if held:
        yield pa.concat_batches(held)
