"""The checker's own answer for boards of letters in pairs, with every column that those have."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sichuan.core.native.jit import kernel, routine
from sichuan.core.proofs.checker import game_of
from sichuan.core.proofs.plain import Game, Grid, Numbers, is_legal, remove
from sichuan.schemas.board import EMPTY, LETTERS, MAX_SIDE, ROCK, TILE_SYMBOLS, WALL, Board, legend
from sichuan.schemas.columns import JOINED, NUMBERS
from sichuan.schemas.proofs import FROZEN
from sichuan.schemas.results import NO_ANSWER
from sichuan.schemas.rules import Rules

FIGURES = ("pairs", "walls", "cleared", "opening_moves", "forced_moves", "waves")
_PAIRS, _WALLS, _CLEARED, _OPENING, _FORCED, _WAVES = range(len(FIGURES))
KINDS = 2 * LETTERS
_ILLEGAL = ROCK - 1
_LETTERS = np.frombuffer(f" {TILE_SYMBOLS}".encode(), np.uint8)


def columns_of(board: Board, rules: Rules) -> dict[str, Any]:
    """The result columns from `status` to `waves` of a board that has an order."""
    cells = np.array(board.kinds(), np.int16)
    for cell in board.ice:
        cells[cell] += FROZEN
    table = _orders(cells.ravel(), np.zeros(1, np.int64), np.array([cells.shape]), rules)
    return table.to_pylist()[0]


def default_columns(boards: pa.Array, case_sensitive: bool) -> pa.RecordBatch:
    """The same for many boards of one form, under the default rules.

    A board that is not plainly valid has no pairs here, and is left to be looked at by itself.
    """
    boards = pc.split_pattern(boards, "/") if boards.type == JOINED else boards
    boards = pa.concat_arrays([boards.fill_null([])])
    if boards.type == NUMBERS:
        rows = pa.concat_arrays([boards.flatten().fill_null([])])
        cells, ends = rows.flatten().fill_null(_ILLEGAL).to_numpy(), rows.offsets.to_numpy()
    else:
        rows = pa.concat_arrays([boards.flatten().fill_null(b"")])
        ends = np.concatenate([[0], pc.binary_length(rows).to_numpy().cumsum()])
        meanings = np.array([legend(case_sensitive).get(chr(b), _ILLEGAL) for b in range(256)])
        cells = meanings.astype(np.int16).take(np.frombuffer(rows.buffers()[2] or b"", np.uint8))
    cells = np.where((cells < WALL) | (cells > LETTERS), _ILLEGAL, cells).astype(np.int16)
    firsts, lengths = boards.offsets.to_numpy(), np.diff(ends, append=0)
    changes = np.concatenate([[0], (lengths[1:] != lengths[:-1]).cumsum()])
    sizes = np.stack([np.diff(firsts), lengths[firsts[:-1]]], axis=1).astype(np.int64)
    is_even = changes[firsts[:-1]] == changes[firsts[1:] - 1]
    sizes[~is_even | (sizes.max(axis=1) > MAX_SIDE) | (sizes.min(axis=1) < 1)] = 0
    return _orders(cells, ends[firsts[:-1]].astype(np.int64), sizes, Rules())


def _orders(cells: Numbers, starts: Numbers, sizes: Numbers, rules: Rules) -> pa.RecordBatch:
    """A board is so many rows and columns of `cells`."""
    figures = np.zeros((len(starts), len(FIGURES)), np.int32)
    orders = np.zeros((len(starts), KINDS), np.uint8)  # as they leave, then those that stay
    grids = np.empty((2, *sizes.max(axis=0, initial=1)), np.int16)
    kinds = np.empty((KINDS + 1, 6), np.int64)
    _find_orders(cells, starts, sizes, game_of(rules, 1, 1), grids, kinds, figures, orders)
    pairs, cleared, places = figures[:, [_PAIRS]], figures[:, [_CLEARED]], np.arange(KINDS)

    def spelled(chosen: Numbers) -> pa.Array:
        ends = np.concatenate([[0], chosen.sum(axis=1).cumsum()]).astype(np.int32)
        return pa.StringArray.from_buffers(
            len(chosen), pa.py_buffer(ends), pa.py_buffer(_LETTERS.take(orders[chosen]))
        )

    solvable = pa.array((pairs == cleared).ravel())
    return pa.record_batch(
        {
            "status": pc.if_else(solvable, "solved", "impossible"),
            "solvable": solvable,
            "answer": pc.if_else(solvable, spelled(places < cleared), NO_ANSWER),
            "stuck": spelled((places >= cleared) & (places < pairs)),
        }
        | dict(zip(("height", "width"), sizes.T.astype(np.int32), strict=True))
        | dict(zip(FIGURES, figures.T, strict=True))
    )


_COUNT, _STATE = 4, 5  # in a kind's row, after the rows and columns of its two tiles
_BLOCKED, _FREE, _GONE = range(3)


@kernel
def _find_orders(
    cells: Numbers,
    starts: Numbers,
    sizes: Numbers,
    game: Game,
    grids: Numbers,
    kinds: Numbers,
    figures: Numbers,
    orders: Numbers,
) -> None:
    for board in range(len(starts)):
        both = grids[:, : sizes[board, 0], : sizes[board, 1]]
        if _lay_out(cells[starts[board] :], both, kinds, figures[board]):
            _remove_in_waves(both[0], game, kinds, figures[board])
            _remove_in_order(both[1], game, kinds, figures[board], orders[board])
        else:
            figures[board, _PAIRS] = 0


@routine
def _lay_out(cells: Numbers, grids: Numbers, kinds: Numbers, figures: Numbers) -> bool:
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
    """A pair that is free stays so, since nothing shifts."""
    count = 0
    for kind in range(1, KINDS + 1):
        own = kinds[kind]
        if is_opening:
            own[_STATE] = _BLOCKED if own[_COUNT] else _GONE
        if own[_STATE] == _BLOCKED and is_legal(grid, (own[0], own[1]), (own[2], own[3]), game):
            own[_STATE] = _FREE
        count += own[_STATE] == _FREE
    return count


@routine
def _remove(grid: Grid, own: Numbers) -> None:
    remove(grid, (own[0], own[1]))
    remove(grid, (own[2], own[3]))
    own[_STATE] = _GONE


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
    count, free = 0, _count_free(grid, game, kinds, True)
    figures[_OPENING] = free
    while free:
        figures[_FORCED] += free == 1
        kind = 1
        while kinds[kind, _STATE] != _FREE:
            kind += 1
        _remove(grid, kinds[kind])
        order[count], count, free = kind, count + 1, _count_free(grid, game, kinds, False)
    figures[_CLEARED] = count
    for kind in range(1, KINDS + 1):
        if kinds[kind, _STATE] == _BLOCKED:
            order[count], count = kind, count + 1
