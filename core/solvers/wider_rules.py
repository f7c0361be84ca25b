"""The kernels for wider rules: each board goes to the cheapest method that is exact for it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sichuan.core.boards import faults
from sichuan.core.boards.moves import count_wins, draw_move
from sichuan.core.boards.position import has_route, load, note_move, restart, take, update_reach
from sichuan.core.boards.shapes import Records
from sichuan.core.native.intrinsics import bit_count, clock_ns, lowest_bit, pointer, signed
from sichuan.core.native.jit import Pointer, Record, inline, kernel, routine
from sichuan.core.solvers.move_search import search_moves
from sichuan.core.solvers.pairing_search import search_pairings
from sichuan.core.solvers.verdicts import (
    NULL,
    Verdicts,
    close_order,
    letter_of,
    open_row,
    spell_impossible,
)
from sichuan.schemas.results import IMPOSSIBLE, SOLVED, UNKNOWN

Numbers = NDArray[np.int32]


class Searches(NamedTuple):
    """The columns that wider rules add."""

    nodes: NDArray[np.int64]
    move_ends: Numbers
    moves: Numbers  # four rows: row1, column1, row2, column2


@kernel
def solve_without_gravity(
    cells: Numbers,
    shapes: Records,
    found: Records,
    letters: int,
    position: Record,
    pairing: Record,
    out: Verdicts,
    searches: Searches,
) -> None:
    for board in range(len(shapes)):
        order = open_row(out, board)
        if begin(position, cells, shapes[board], found[board], out, board):
            if (
                position.tiles == 2 * position.kinds
                and position.value[position.kinds - 1] <= letters
            ):
                solve_in_order(position, order, out, board)
            else:
                record_search(search_pairings(position, pairing), found[board], out, board)
        finish(position, shapes[board], out, searches, board)


@kernel
def solve_with_gravity(
    cells: Numbers,
    shapes: Records,
    found: Records,
    position: Record,
    table: Record,
    frames: Records,
    out: Verdicts,
    searches: Searches,
) -> None:
    for board in range(len(shapes)):
        open_row(out, board)
        if begin(position, cells, shapes[board], found[board], out, board):
            record_search(search_moves(position, table, frames), found[board], out, board)
        finish(position, shapes[board], out, searches, board)


@kernel
def play_out(
    cells: Numbers,
    shapes: Records,
    found: Records,
    position: Record,
    playouts: int,
    seed: int,
    wins: NDArray[np.int64],
) -> None:
    """Count each board's wins, where `wins` is not zero to begin with."""
    for board in range(len(shapes)):
        if wins[board]:
            _load(position, cells, shapes[board], found[board])
            wins[board] = count_wins(position, playouts, seed)


@inline
def _load(position: Record, cells: Numbers, shape: Record, fault: Record) -> None:
    load(position, pointer(cells, shape.start), signed(shape.height), signed(shape.width), fault)


@inline
def begin(
    position: Record, cells: Numbers, shape: Record, fault: Record, out: Verdicts, board: int
) -> bool:
    """Start a board's clock, load it and fill in what needs no search. False on a bad board."""
    out.solve_ns[board], position.steps = clock_ns(), 0
    if not fault.cause:
        _load(position, cells, shape, fault)
    if fault.cause:
        return False
    out.pairs[board], out.walls[board] = position.tiles // 2, position.walls
    out.opening_moves[board] = draw_move(position, 0)
    return True


@inline
def record_search(verdict: int, fault: Record, out: Verdicts, board: int) -> None:
    out.status[board], out.cleared[board] = verdict, NULL
    if verdict == IMPOSSIBLE:
        spell_impossible(out, board)
    elif verdict == UNKNOWN:
        fault.cause = faults.OUT_OF_BUDGET


@inline
def finish(position: Record, shape: Record, out: Verdicts, searches: Searches, board: int) -> None:
    start, width = searches.move_ends[board], signed(shape.width)
    count = position.moves if out.status[board] == SOLVED else 0
    for index in range(2 * count):
        move, half, cell = start + index // 2, 2 * (index % 2), signed(position.played[index])
        searches.moves[half, move], searches.moves[half + 1, move] = cell // width, cell % width
    searches.move_ends[board + 1], searches.nodes[board] = start + count, position.steps
    out.solve_ns[board] = clock_ns() - out.solve_ns[board]


@routine
def free_pairs(position: Record, ready: int) -> int:
    """Add to a mask of kinds those that can be removed, on a board where each kind is one pair."""
    for kind in range(position.kinds):
        if position.left_of[kind] and not ready >> kind & 1:
            update_reach(position, 2 * kind)
            update_reach(position, 2 * kind + 1)
            ready |= signed(has_route(position, 2 * kind, 2 * kind + 1)) << kind
    return ready


@inline
def remove_first(position: Record, ready: int) -> int:
    tile = 2 * lowest_bit(ready)
    note_move(position, tile, tile + 1)
    take(position, tile)
    take(position, tile + 1)
    return ready & (ready - 1)


@inline
def solve_in_order(position: Record, order: Pointer, out: Verdicts, board: int) -> None:
    """Letters in pairs leave no choice of partner, so greedy is exact and every column applies."""
    opening = ready = free_pairs(position, 0)
    while ready:
        out.waves[board] += 1
        while ready:
            ready = remove_first(position, ready)
        ready = free_pairs(position, ready)
    restart(position)
    ready = opening
    while ready:
        out.forced_moves[board] += bit_count(ready) == 1
        order[position.moves] = letter_of(position.value[lowest_bit(ready)] - 1)
        ready = free_pairs(position, remove_first(position, ready))
    remaining = 0
    for kind in range(position.kinds):
        remaining |= signed(position.left_of[kind] > 0) << (position.value[kind] - 1)
    close_order(out, board, position.moves, remaining)
