"""Boards of one size as a NumPy array, for the code that makes boards rather than reads them."""

import functools
import hashlib
import itertools
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.native.memory import column
from sichuan.schemas.board import EMPTY, ROCK, SLOT, SYMBOLS, TILE_SYMBOLS, WALL, Cell
from sichuan.schemas.rules import Rules
from sichuan.schemas.rules.shifts import ARROWS, arrows_of

Grids = NDArray[np.int32]  # board, row, column
# Indexed by what a cell holds, so that ROCK, SLOT and WALL count back from the end.
_SYMBOLS = SYMBOLS[EMPTY] + TILE_SYMBOLS + SYMBOLS[ROCK] + SYMBOLS[SLOT] + SYMBOLS[WALL]
_SYMBOL_BYTES = np.frombuffer(_SYMBOLS.encode(), np.uint8)


class _Mirror(NamedTuple):
    """One of the eight ways to rotate or reflect a board."""

    is_turned: bool  # rows become columns
    down: int  # 1, or -1 to reverse the rows
    across: int  # likewise for the columns


_MIRRORS = [_Mirror(*each) for each in itertools.product((False, True), (1, -1), (1, -1))]


def as_numbers(grids: Grids) -> pa.Array:
    count, height, width = grids.shape
    rows = pa.ListArray.from_arrays(_ends(count * height, width), column(grids.ravel(), None))
    return pa.ListArray.from_arrays(_ends(count, height), rows)


def as_strings(grids: Grids) -> pa.Array:
    """Lists of strings, for grids whose kinds all have a symbol."""
    count, height, width = grids.shape
    _, row_ends = _ends(count * height, width).buffers()
    text = pa.py_buffer(_SYMBOL_BYTES.take(grids.ravel()))
    rows = pa.Array.from_buffers(pa.string(), count * height, [None, row_ends, text])
    return pa.ListArray.from_arrays(_ends(count, height), rows)


def _ends(count: int, size: int) -> pa.Array:
    """Arrow's offsets for so many lists of one size."""
    return column(np.arange(count + 1, dtype=np.int32) * np.int32(size), None)


def likeness(grid: Grids, rules: Rules, ice: Collection[Cell] = ()) -> bytes:
    """A key that boards share if one is the other rotated, mirrored or relettered.

    A mirror image counts only if it keeps the arrows.
    """
    outline = np.minimum(grid, 1)
    for cell in ice:
        outline[cell] += 1
    arrows, mirrors = _first_mirrors(rules.gravity, rules.margin, *grid.shape)
    # The key is the least view. Outlines are cheap to compare, so only the least are relettered.
    outlines = [_mirrored(outline, mirror).tobytes() for mirror in mirrors]
    first = min(outlines)
    lettered = min(
        _relettered(_mirrored(grid, mirror))
        for mirror, view in zip(mirrors, outlines, strict=True)
        if view == first
    )
    return hashlib.blake2b(arrows + first + repr(lettered).encode(), digest_size=16).digest()


def _mirrored(grid: Grids, mirror: _Mirror) -> Grids:
    is_turned, down, across = mirror
    return (grid.swapaxes(-1, -2) if is_turned else grid)[..., ::down, ::across]


@functools.lru_cache(256)
def _first_mirrors(
    gravity: str, margin: int, height: int, width: int
) -> tuple[bytes, list[_Mirror]]:
    """The least of all the views of a board's shape and arrows, and the mirrors that give it."""
    passes = itertools.chain(*arrows_of(gravity, margin, height, width))
    steps = [[[ARROWS.get(arrow, (0, 0)) for arrow in row] for row in rows] for rows in passes]
    arrows = np.array(steps, np.int32).reshape(-1, height, width, 2).transpose(3, 0, 1, 2)
    views: dict[bytes, list[_Mirror]] = {}
    for mirror in _MIRRORS:
        downs, rights = _mirrored(arrows[::-1] if mirror.is_turned else arrows, mirror)
        codes = 3 * mirror.down * downs + mirror.across * rights  # a number for each arrow
        view = repr(codes.shape).encode() + codes.tobytes()
        views.setdefault(view, []).append(mirror)
    return min(views.items())


def _relettered(view: Grids) -> list[int]:
    cells = view.ravel().tolist()
    as_first_seen = dict.fromkeys([EMPTY, WALL, ROCK, *cells])
    names = {kind: index for index, kind in enumerate(as_first_seen)}
    return [names[kind] for kind in cells]
