"""The checker's own answer for boards of letters in pairs, with every column that those have."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sichuan.core.native.intrinsics import bit_count, lowest_bit
from sichuan.core.native.jit import inline, kernel, routine
from sichuan.core.proofs.checker import game_of
from sichuan.core.proofs.plain import Game, Grid, Numbers, is_legal, remove_tile
from sichuan.schemas.board import (
    EMPTY,
    LETTERS,
    MAX_SIDE,
    ROCK,
    TILE_SYMBOLS,
    WALL,
    Board,
    Cell,
    legend,
)
from sichuan.schemas.columns import JOINED, NUMBERS
from sichuan.schemas.proofs import FROZEN
from sichuan.schemas.results import NO_ANSWER
from sichuan.schemas.rules import Rules

FIGURES = ("pairs", "walls", "cleared", "opening_moves", "forced_moves", "waves")
_PAIRS, _WALLS, _CLEARED, _OPENING, _FORCED, _WAVES = range(len(FIGURES))
KINDS = 2 * LETTERS
_ILLEGAL = ROCK - 1
_LETTERS = np.frombuffer(f" {TILE_SYMBOLS}".encode(), np.uint8)
# What is known of each kind: where its two tiles stand, how many it has, and its state.
# Under the default rules, also the set of kinds that stand on each of its two routes.
_KIND_FIELDS = 8
_ROW1, _COLUMN1, _ROW2, _COLUMN2, _COUNT, _STATE, _ON_ROUTE1, _ON_ROUTE2 = range(_KIND_FIELDS)
_WALLED = 1  # in a set of kinds, the bit of a wall
_BLOCKED, _FREE, _GONE = range(3)


def columns_of(board: Board, rules: Rules) -> dict[str, Any]:
    """The result columns from `status` to `waves` of a board that has an order."""
    cells = np.array(board.kinds(), np.int16)
    for cell in board.ice:
        cells[cell] += FROZEN
    table = _orders(cells.ravel(), np.zeros(1, np.int64), np.array([cells.shape]), rules, False)
    return table.to_pylist()[0]


def default_columns(boards: pa.Array, case_sensitive: bool) -> pa.RecordBatch:
    """The same for many boards of one form, under the default rules.

    A board that is not plainly valid has no pairs here, and is left to be looked at by itself.
    """
    boards = pc.split_pattern(boards, "/") if boards.type == JOINED else boards
    boards = pa.concat_arrays([boards.fill_null([])])
    if boards.type == NUMBERS:
        cells, row_offsets = _cells_of_numbers(boards.flatten())
    else:
        cells, row_offsets = _cells_of_text(boards.flatten(), case_sensitive)
    cells = np.where((cells < WALL) | (cells > LETTERS), _ILLEGAL, cells).astype(np.int16)
    board_offsets = boards.offsets.to_numpy()
    starts = row_offsets[board_offsets[:-1]].astype(np.int64)
    return _orders(cells, starts, _sizes(board_offsets, row_offsets), Rules(), True)


def _cells_of_numbers(rows: pa.Array) -> tuple[Numbers, Numbers]:
    """The cells of all the rows, and the offsets of the rows."""
    rows = pa.concat_arrays([rows.fill_null([])])
    return rows.flatten().fill_null(_ILLEGAL).to_numpy(), rows.offsets.to_numpy()


def _cells_of_text(rows: pa.Array, case_sensitive: bool) -> tuple[Numbers, Numbers]:
    """The cells of all the rows as numbers, and the offsets of the rows."""
    rows = pa.concat_arrays([rows.fill_null(b"")])
    symbols = legend(case_sensitive)
    meanings = np.array([symbols.get(chr(byte), _ILLEGAL) for byte in range(256)], np.int16)
    _, _, text = rows.buffers()
    cells = meanings.take(np.frombuffer(text or b"", np.uint8))
    return cells, _running_totals(pc.binary_length(rows).to_numpy())


def _sizes(board_offsets: Numbers, row_offsets: Numbers) -> Numbers:
    """Each board's height and width, or two zeros if it is ragged, empty or too large."""
    first_rows, last_rows = board_offsets[:-1], board_offsets[1:] - 1
    lengths = np.diff(row_offsets, append=0)
    changes_of_length = _running_totals(lengths[1:] != lengths[:-1])
    is_ragged = changes_of_length[first_rows] != changes_of_length[last_rows]
    sizes = np.stack([np.diff(board_offsets), lengths[first_rows]], axis=1).astype(np.int64)
    sizes[is_ragged | (sizes.max(axis=1) > MAX_SIDE) | (sizes.min(axis=1) < 1)] = 0
    return sizes


def _running_totals(values: Numbers) -> Numbers:
    """The sum of the values before each one, and then the sum of all."""
    return np.concatenate([[0], values.cumsum()])


def _orders(
    cells: Numbers, starts: Numbers, sizes: Numbers, rules: Rules, by_sets: bool
) -> pa.RecordBatch:
    """The result columns of boards, each of which has its start in `cells`, and its size.

    Working `by_sets` is quicker, but only for the default rules without ice.
    """
    figures = np.zeros((len(starts), len(FIGURES)), np.int32)
    orders = np.zeros((len(starts), KINDS), np.uint8)  # as they leave, then those that stay
    grids = np.empty((2, *sizes.max(axis=0, initial=1)), np.int16)
    kinds = np.empty((KINDS + 1, _KIND_FIELDS), np.int64)
    game = game_of(rules, np.zeros((1, 1), np.int16))
    _find_orders(cells, starts, sizes, game, by_sets, grids, kinds, figures, orders)
    pairs, cleared = figures[:, _PAIRS], figures[:, _CLEARED]
    letters = _LETTERS.take(orders[:, : pairs.max(initial=1)])
    places = np.arange(letters.shape[1], dtype=np.int32)

    def spelled(first: Numbers, stop: Numbers) -> pa.Array:
        chosen = (places >= first[:, None]) & (places < stop[:, None])
        ends = _running_totals(np.maximum(stop - first, 0)).astype(np.int32)
        return pa.StringArray.from_buffers(
            len(chosen), pa.py_buffer(ends), pa.py_buffer(letters[chosen])
        )

    solvable = pa.array(pairs == cleared)
    return pa.record_batch(
        {
            "status": pc.if_else(solvable, "solved", "impossible"),
            "solvable": solvable,
            "answer": pc.if_else(solvable, spelled(np.zeros_like(cleared), cleared), NO_ANSWER),
            "stuck": spelled(cleared, pairs),
        }
        | dict(zip(("height", "width"), sizes.T.astype(np.int32), strict=True))
        | dict(zip(FIGURES, figures.T, strict=True))
    )


@kernel
def _find_orders(
    cells: Numbers,
    starts: Numbers,
    sizes: Numbers,
    game: Game,
    by_sets: bool,
    grids: Numbers,
    kinds: Numbers,
    figures: Numbers,
    orders: Numbers,
) -> None:
    for board in range(len(starts)):
        both = grids[:, : sizes[board, 0], : sizes[board, 1]]
        if not _lay_out(cells[starts[board] :], both, kinds, figures[board]):
            figures[board, _PAIRS] = 0
        elif by_sets:
            _remove_by_sets(both[0], kinds, figures[board], orders[board])
        else:
            _remove_in_waves(both[0], game, kinds, figures[board])
            _remove_in_order(both[1], game, kinds, figures[board], orders[board])


@routine
def _lay_out(cells: Numbers, grids: Numbers, kinds: Numbers, figures: Numbers) -> bool:
    """Copy a board to both grids, and find its pairs. False unless it is letters in pairs."""
    kinds[:, _COUNT] = 0
    for r in range(grids.shape[1]):
        for c in range(grids.shape[2]):
            held = grids[0, r, c] = grids[1, r, c] = cells[r * grids.shape[2] + c]
            figures[_WALLS] += held == WALL
            if held == _ILLEGAL:
                return False
            if held > EMPTY:
                kind = held % FROZEN
                if kind > KINDS or kinds[kind, _COUNT] == 2:
                    return False
                at = 2 * kinds[kind, _COUNT]
                kinds[kind, at], kinds[kind, at + 1] = r, c
                kinds[kind, _COUNT] += 1
    for kind in range(1, KINDS + 1):
        if kinds[kind, _COUNT] == 1:
            return False
        figures[_PAIRS] += kinds[kind, _COUNT] // 2
    return True


@routine
def _count_free(grid: Grid, game: Game, kinds: Numbers, is_opening: bool) -> int:
    """Mark the pairs that can go, and count them. One that is free stays so, as nothing shifts."""
    count = 0
    for kind in range(1, KINDS + 1):
        pair = kinds[kind]
        if is_opening:
            pair[_STATE] = _BLOCKED if pair[_COUNT] else _GONE
        if pair[_STATE] == _BLOCKED and is_legal(grid, _first_cell(pair), _second_cell(pair), game):
            pair[_STATE] = _FREE
        count += pair[_STATE] == _FREE
    return count


@inline
def _first_cell(pair: Numbers) -> Cell:
    return pair[_ROW1], pair[_COLUMN1]


@inline
def _second_cell(pair: Numbers) -> Cell:
    return pair[_ROW2], pair[_COLUMN2]


@routine
def _remove(grid: Grid, pair: Numbers) -> None:
    remove_tile(grid, _first_cell(pair))
    remove_tile(grid, _second_cell(pair))
    pair[_STATE] = _GONE


@routine
def _remove_in_waves(grid: Grid, game: Game, kinds: Numbers, figures: Numbers) -> None:
    while _count_free(grid, game, kinds, figures[_WAVES] == 0):
        figures[_WAVES] += 1
        for kind in range(1, KINDS + 1):
            if kinds[kind, _STATE] == _FREE:
                _remove(grid, kinds[kind])


@routine
def _remove_in_order(
    grid: Grid, game: Game, kinds: Numbers, figures: Numbers, order: Numbers
) -> None:
    count = 0
    free = _count_free(grid, game, kinds, True)
    figures[_OPENING] = free
    while free:
        figures[_FORCED] += free == 1
        kind = 1
        while kinds[kind, _STATE] != _FREE:
            kind += 1
        _remove(grid, kinds[kind])
        order[count] = kind
        count += 1
        free = _count_free(grid, game, kinds, False)
    figures[_CLEARED] = count
    for kind in range(1, KINDS + 1):
        if kinds[kind, _STATE] == _BLOCKED:
            order[count] = kind
            count += 1


@routine
def _remove_by_sets(grid: Grid, kinds: Numbers, figures: Numbers, order: Numbers) -> None:
    """With one bend a pair has two routes, so it is enough to know what stands on each."""
    every = 0
    for kind in range(1, LETTERS + 1):
        pair = kinds[kind]
        if pair[_COUNT]:
            every |= 1 << kind
            r1, c1, r2, c2 = pair[_ROW1], pair[_COLUMN1], pair[_ROW2], pair[_COLUMN2]
            others = ~(1 << kind)
            pair[_ON_ROUTE1] = (
                _in_box(grid, r1, r1, c1, c2) | _in_box(grid, r1, r2, c2, c2)
            ) & others
            pair[_ON_ROUTE2] = (
                _in_box(grid, r1, r2, c1, c1) | _in_box(grid, r2, r2, c1, c2)
            ) & others
    left = every
    free = _free_among(kinds, left)
    while free:
        figures[_WAVES] += 1
        left &= ~free
        free = _free_among(kinds, left)
    _order_by_sets(kinds, every, figures, order)


@inline
def _order_by_sets(kinds: Numbers, left: int, figures: Numbers, order: Numbers) -> None:
    count = 0
    free = _free_among(kinds, left)
    figures[_OPENING] = bit_count(free)
    while free:
        figures[_FORCED] += bit_count(free) == 1
        order[count] = lowest_bit(free)
        count += 1
        left &= ~(1 << lowest_bit(free))
        free = _free_among(kinds, left)
    figures[_CLEARED] = count
    while left:
        order[count] = lowest_bit(left)
        count += 1
        left &= left - 1


@inline
def _in_box(grid: Grid, r1: int, r2: int, c1: int, c2: int) -> int:
    """The set of kinds from one row to another and one column to another, all included."""
    found = 0
    for r in range(min(r1, r2), max(r1, r2) + 1):
        for c in range(min(c1, c2), max(c1, c2) + 1):
            held = grid[r, c]
            found |= (held != EMPTY) << max(held, 0)
    return found


@inline
def _free_among(kinds: Numbers, left: int) -> int:
    """The set of those kinds that have a route on which nothing stands any more."""
    standing = left | _WALLED
    free = 0
    while left:
        kind = lowest_bit(left)
        left &= left - 1
        is_free = (kinds[kind, _ON_ROUTE1] & standing == 0) | (
            kinds[kind, _ON_ROUTE2] & standing == 0
        )
        free |= is_free << kind
    return free
