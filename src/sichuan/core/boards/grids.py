"""Boards of one size as a NumPy array, for the code that makes boards rather than reads them."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.native.jit import kernel
from sichuan.core.native.memory import column, scratch
from sichuan.schemas.board import EMPTY, ROCK, SLOT, SYMBOLS, TILE_SYMBOLS, WALL

Grids = NDArray[np.int32]  # board, row, column
# Indexed by what a cell holds, so that ROCK, SLOT and WALL count back from the end.
_SYMBOLS = SYMBOLS[EMPTY] + TILE_SYMBOLS + SYMBOLS[ROCK] + SYMBOLS[SLOT] + SYMBOLS[WALL]
_SYMBOL_BYTES = np.frombuffer(_SYMBOLS.encode(), np.uint8)


def as_numbers(grids: Grids) -> pa.Array:
    count, height, width = grids.shape
    rows = pa.ListArray.from_arrays(_ends(count * height, width), column(grids.ravel(), None))
    return pa.ListArray.from_arrays(_ends(count, height), rows)


def as_strings(grids: Grids) -> pa.Array:
    """Lists of strings, for grids whose kinds all have a symbol."""
    count, height, width = grids.shape
    _, row_ends = _ends(count * height, width).buffers()
    text = scratch(grids.size, np.uint8)
    _spell(np.ascontiguousarray(grids, np.int32).ravel(), _SYMBOL_BYTES, text)
    rows = pa.Array.from_buffers(pa.string(), count * height, [None, row_ends, pa.py_buffer(text)])
    return pa.ListArray.from_arrays(_ends(count, height), rows)


@kernel
def _spell(cells: NDArray[np.int32], symbols: NDArray[np.uint8], text: NDArray[np.uint8]) -> None:
    """NumPy's `take` would first copy each cell into eight bytes."""
    for index in range(len(cells)):
        text[index] = symbols[cells[index]]


def _ends(count: int, size: int) -> pa.Array:
    """Arrow's offsets for so many lists of one size."""
    return column(np.arange(count + 1, dtype=np.int32) * np.int32(size), None)
