"""`board_hash`: what two boards share exactly if one is the other mirrored or relettered.

A *view* reads a board through one of the eight mirrors, and spells each tile as the place where
its kind is first met, so no lettering shows. The hash is that of the rules and the least view.
Outputs hold these hashes, so nothing here may ever change one.
"""

import binascii
import functools
import hashlib
import json

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.boards.grids import Grids, as_numbers
from sichuan.core.boards.inputs import NO_ICE, Boards, flatten_boards
from sichuan.core.boards.shapes import Bytes, Records, measure_shapes
from sichuan.core.native.intrinsics import pointer, signed
from sichuan.core.native.jit import Pointer, inline, kernel
from sichuan.core.native.memory import read_only, validity
from sichuan.core.native.random import mix
from sichuan.schemas.board import EMPTY, ROCK, Ice
from sichuan.schemas.columns import ice_column
from sichuan.schemas.jobs.chunks import BoardRules
from sichuan.schemas.rules import Rules, is_monotone, stored_values
from sichuan.schemas.rules.shifts import ARROWS, arrows_of, cycle_of, map_size

Words = NDArray[np.int64]
Grid = tuple[Pointer, Pointer, bool]  # a board's cells, its ice, and whether it has any
View = tuple[int, int, int, int, int]  # height, width, first cell, step down, step across

# A mirror is a number with these bits. A set of mirrors has a bit for each such number.
_TURNS, _REVERSES_ROWS, _REVERSES_COLUMNS = 1, 2, 4
_MIRRORS = 8
_EVERY_MIRROR = (1 << _MIRRORS) - 1
_DIGITS = 32
_HIGHEST_KIND = 1 << 16  # beyond it, kinds are numbered anew so that they can index a table
_FIRST_TILE_CODE = 1 - ROCK
_FROZEN = ord("1")


def board_hashes(boards: Boards, rules: BoardRules, is_valid: NDArray[np.bool_]) -> pa.Array:
    """Each board's hash as text, or null if it is not valid."""
    count = len(is_valid)
    highest = boards.cells.max(initial=0)
    if highest > _HIGHEST_KIND:
        boards = boards._replace(cells=_renumbered(boards.cells))
        highest = boards.cells.max()
    words = np.array(list(map(_seeds, rules.distinct))).take(rules.indices, axis=0)
    mirrors = _mirrors_of(boards.shapes, rules, is_valid)
    first_met = np.zeros((2, highest + 1), np.int64)
    _hash_boards(boards, mirrors, first_met, words)
    digits = binascii.hexlify(words.astype(">i8").tobytes())
    ends = pa.py_buffer(np.arange(count + 1, dtype=np.int32) * np.int32(_DIGITS))
    return pa.StringArray.from_buffers(count, ends, pa.py_buffer(digits), validity(is_valid))


def grid_hashes(grids: Grids, rules: Rules, ice: Ice) -> list[str]:
    """Those of boards that we made ourselves, which all have the same ice."""
    count = len(grids)
    alike = BoardRules.of(rules, count, rocks=True)
    boards = flatten_boards(measure_shapes(as_numbers(grids)), True, alike, ice_column(ice, count))
    return board_hashes(boards, alike, np.ones(count, np.bool_)).to_pylist()


def _renumbered(cells: NDArray[np.int32]) -> NDArray[np.int32]:
    _, ranks = np.unique(cells, return_inverse=True)
    return read_only(np.where(cells > EMPTY, ranks.astype(np.int32) + 1, cells))


@functools.lru_cache(1 << 12)
def _seeds(rules: Rules) -> Words:
    """The two words that a hash starts from. A rule that is added later changes neither."""
    values = {name: value for name, value in stored_values(rules).items() if name != "budget"}
    digest = hashlib.blake2b(json.dumps(values, sort_keys=True).encode(), digest_size=16)
    return np.frombuffer(digest.digest(), "<i8")


def _mirrors_of(shapes: Records, rules: BoardRules, is_valid: NDArray[np.bool_]) -> Bytes:
    """For each board, the set of mirrors that count. It is empty for an invalid one."""
    mirrors = np.where(is_valid, np.uint8(_EVERY_MIRROR), np.uint8(0))
    if all(map(is_monotone, rules.distinct)):
        return mirrors
    cases = np.column_stack([rules.indices, shapes["height"], shapes["width"]])[is_valid]
    distinct, case_of = np.unique(cases, axis=0, return_inverse=True)
    kept = [_mirrors_that_keep_arrows(rules.distinct[at], *size) for at, *size in distinct.tolist()]
    mirrors[is_valid] = np.array(kept, np.uint8).take(case_of.ravel())
    return mirrors


@functools.lru_cache(1 << 12)
def _mirrors_that_keep_arrows(rules: Rules, height: int, width: int) -> int:
    kept = 0
    for mirror in range(_MIRRORS):
        downs, rights = _steps(rules, height, width)
        if mirror & _TURNS:
            downs, rights = rights.swapaxes(1, 2), downs.swapaxes(1, 2)
        if mirror & _REVERSES_ROWS:
            downs, rights = -downs[:, ::-1], rights[:, ::-1]
        if mirror & _REVERSES_COLUMNS:
            downs, rights = downs[:, :, ::-1], -rights[:, :, ::-1]
        size = downs.shape[1:]
        fits_map = map_size(cycle_of(rules.gravity)) in (None, size)
        if fits_map and np.array_equal([downs, rights], _steps(rules, *size)):
            kept |= 1 << mirror
    return kept


@functools.lru_cache(4)
def _steps(rules: Rules, height: int, width: int) -> NDArray[np.int8]:
    """How far each arrow points down, and how far right, by pass, row and column."""
    cycle = arrows_of(rules.gravity, rules.margin, height, width)
    arrows = "".join(row for shift in cycle for rows in shift for row in rows)
    steps = np.array([ARROWS.get(arrow, (0, 0)) for arrow in arrows], np.int8)
    return steps.reshape(-1, 2).T.reshape(2, -1, height, width)


@kernel
def _hash_boards(boards: Boards, mirrors: Bytes, first_met: Words, words: Words) -> None:
    """Turn each board's two `words` from its seeds into its hash.

    `first_met` tells, for each of two views, when each kind was first met, by the clock.
    """
    clock = 1
    for board in range(len(mirrors)):
        if not mirrors[board]:
            continue
        shape = boards.shapes[board]
        height, width = signed(shape.height), signed(shape.width)
        ice_at = signed(boards.ice_at[board])
        grid = pointer(boards.cells, shape.start), pointer(boards.ice, ice_at), ice_at != NO_ICE
        least = _view(0, height, width)
        for mirror in range(1, _MIRRORS):
            view = _view(mirror, height, width)
            is_allowed = signed(mirrors[board]) >> mirror & 1
            if is_allowed and _is_before(grid, view, least, first_met, clock):
                least = view
            clock += height * width
        _digest(grid, least, pointer(first_met, 0), clock, pointer(words, 2 * board))
        clock += height * width


@inline
def _view(mirror: int, height: int, width: int) -> View:
    first, down, across = 0, width, 1
    if mirror & _TURNS:
        height, width, down, across = width, height, across, down
    if mirror & _REVERSES_ROWS:
        first, down = first + (height - 1) * down, -down
    if mirror & _REVERSES_COLUMNS:
        first, across = first + (width - 1) * across, -across
    return height, width, first, down, across


@inline
def _code(grid: Grid, cell: int, first_met: Pointer, start: int, now: int) -> int:
    """A cell in 16 bits. Its view began when the clock was at `start`.

    Whether a cell holds a tile cannot be foreseen, so this chooses by arithmetic.
    """
    cells, ice, has_ice = grid
    held = signed(cells[cell])
    kind = max(held, EMPTY)
    met = first_met[kind]
    met += (now - met) & -signed(met < start)
    first_met[kind] = met
    is_frozen = has_ice and ice[cell] == _FROZEN
    as_tile = _FIRST_TILE_CODE + 2 * (met - start) + is_frozen
    return (as_tile + held & -signed(held > EMPTY)) - held


@inline
def _is_before(grid: Grid, view: View, other: View, first_met: Words, start: int) -> bool:
    """The lower view comes first, or else the one with the lower code where they first differ."""
    height, width, first, down, across = view
    other_height, _, other_first, other_down, other_across = other
    if height != other_height:
        return height < other_height
    ours, theirs = pointer(first_met, 0), pointer(first_met, first_met.shape[1])
    for row in range(height):
        for column in range(width):
            now = start + row * width + column
            cell = first + row * down + column * across
            other_cell = other_first + row * other_down + column * other_across
            code = _code(grid, cell, ours, start, now)
            other_code = _code(grid, other_cell, theirs, start, now)
            if code != other_code:
                return code < other_code
    return False


@inline
def _digest(grid: Grid, view: View, first_met: Pointer, start: int, words: Pointer) -> None:
    """Two chains of SplitMix64 over the view's size and its codes, four to a word."""
    height, width, first, down, across = view
    high, low = mix(words[0], height << 8 | width), mix(words[1], height << 8 | width)
    word = place = 0
    for row in range(height):
        for column in range(width):
            cell = first + row * down + column * across
            code = _code(grid, cell, first_met, start, start + place)
            word |= code << 16 * (place & 3)
            place += 1
            if place & 3 == 0:
                high, low = mix(high, word), mix(low, word)
                word = 0
    words[0], words[1] = mix(high, word), mix(low, word)
