"""Boards of one size as a NumPy array, for the code that makes boards rather than reads them."""

import hashlib

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.native.memory import column
from sichuan.schemas.board import SYMBOLS, TILE_SYMBOLS, WALL
from sichuan.schemas.rules import Rules

Grids = NDArray[np.int32]  # board, row, column


def as_numbers(grids: Grids) -> pa.Array:
    count, height, width = grids.shape
    rows = pa.ListArray.from_arrays(_ends(count * height, width), column(grids.ravel(), None))
    return pa.ListArray.from_arrays(_ends(count, height), rows)


def as_text(grids: Grids) -> pa.Array:
    """Lists of strings, for grids whose kinds all have a symbol."""
    count, height, width = grids.shape
    symbols = np.frombuffer(f"{SYMBOLS[0]}{TILE_SYMBOLS}{SYMBOLS[WALL]}".encode(), np.uint8)
    buffers = [
        None,
        _ends(count * height, width).buffers()[1],
        pa.py_buffer(symbols.take(grids.ravel())),
    ]
    return pa.ListArray.from_arrays(
        _ends(count, height), pa.Array.from_buffers(pa.string(), count * height, buffers)
    )


def _ends(count: int, size: int) -> pa.Array:
    return column(np.arange(count + 1, dtype=np.int32) * np.int32(size), None)


def likeness(grid: Grids, rules: Rules) -> bytes:
    """A key that boards share if one is the other rotated, mirrored or relettered.

    Under gravity only the mirror image that keeps its direction plays the same.
    """
    if rules.gravity == "none":
        views = [
            turned[::down, ::across]
            for turned in (grid, grid.T)
            for down in (1, -1)
            for across in (1, -1)
        ]
    else:
        views = [grid, grid[:, ::-1] if rules.gravity in ("down", "up") else grid[::-1]]
    # Relettering cannot change where tiles and walls stand, which settles most boards' view.
    outlines = [(view.shape, np.sign(view).tobytes()) for view in views]
    first = min(outlines)
    lettered = (
        _relettered(view) for view, outline in zip(views, outlines, strict=True) if outline == first
    )
    return hashlib.blake2b(repr((first[0], min(lettered))).encode(), digest_size=16).digest()


def _relettered(view: Grids) -> list[int]:
    cells = view.ravel().tolist()
    names = {kind: index for index, kind in enumerate(dict.fromkeys([0, WALL, *cells]))}
    return [names[kind] for kind in cells]
