"""The kernels for wider rules: each board goes to the cheapest method that is exact for it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sichuan.core.boards import faults
from sichuan.core.boards.moves import count_wins, draw_move
from sichuan.core.boards.position import joined, load, look, note_move, restart, take
from sichuan.core.boards.shapes import Records
from sichuan.core.native.intrinsics import bit_count, clock_ns, lowest_bit, pointer, signed
from sichuan.core.native.jit import Pointer, Record, kernel, routine, step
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
    game: Record,
    plan: Record,
    out: Verdicts,
    searches: Searches,
) -> None:
    for board in range(len(shapes)):
        order = open_row(out, board)
        if begin(game, cells, shapes[board], found[board], out, board):
            if game.tiles == 2 * game.kinds and game.value[game.kinds - 1] <= letters:
                solve_in_order(game, order, out, board)
            else:
                record_search(search_pairings(game, plan), found[board], out, board)
        finish(game, shapes[board], out, searches, board)


@kernel
def solve_with_gravity(
    cells: Numbers,
    shapes: Records,
    found: Records,
    game: Record,
    trail: Record,
    levels: Records,
    out: Verdicts,
    searches: Searches,
) -> None:
    for board in range(len(shapes)):
        open_row(out, board)
        if begin(game, cells, shapes[board], found[board], out, board):
            record_search(search_moves(game, trail, levels), found[board], out, board)
        finish(game, shapes[board], out, searches, board)


@kernel
def play_out(
    cells: Numbers,
    shapes: Records,
    found: Records,
    game: Record,
    playouts: int,
    seed: int,
    wins: NDArray[np.int64],
) -> None:
    """Count each board's wins, where `wins` is not zero to begin with."""
    for board in range(len(shapes)):
        if wins[board]:
            _load(game, cells, shapes[board], found[board])
            wins[board] = count_wins(game, playouts, seed)


@step
def _load(game: Record, cells: Numbers, shape: Record, fault: Record) -> None:
    load(game, pointer(cells, shape.start), signed(shape.height), signed(shape.width), fault)


@step
def begin(
    game: Record, cells: Numbers, shape: Record, fault: Record, out: Verdicts, board: int
) -> bool:
    """Start a board's clock, load it and fill in what needs no search. False on a bad board."""
    out.solve_ns[board], game.steps = clock_ns(), 0
    if not fault.cause:
        _load(game, cells, shape, fault)
    if fault.cause:
        return False
    out.pairs[board], out.walls[board] = game.tiles // 2, game.walls
    out.opening_moves[board] = draw_move(game, 0)
    return True


@step
def record_search(verdict: int, fault: Record, out: Verdicts, board: int) -> None:
    out.status[board], out.cleared[board] = verdict, NULL
    if verdict == IMPOSSIBLE:
        spell_impossible(out, board)
    elif verdict == UNKNOWN:
        fault.cause = faults.OUT_OF_BUDGET


@step
def finish(game: Record, shape: Record, out: Verdicts, searches: Searches, board: int) -> None:
    start, width = searches.move_ends[board], signed(shape.width)
    count = game.moves if out.status[board] == SOLVED else 0
    for index in range(2 * count):
        move, half, cell = start + index // 2, 2 * (index % 2), signed(game.played[index])
        searches.moves[half, move], searches.moves[half + 1, move] = cell // width, cell % width
    searches.move_ends[board + 1], searches.nodes[board] = start + count, game.steps
    out.solve_ns[board] = clock_ns() - out.solve_ns[board]


@routine
def free_pairs(game: Record, ready: int) -> int:
    """Add to a mask of kinds those that can be removed, on a board where each kind is one pair."""
    for kind in range(game.kinds):
        if game.left_of[kind] and not ready >> kind & 1:
            look(game, 2 * kind)
            look(game, 2 * kind + 1)
            ready |= signed(joined(game, 2 * kind, 2 * kind + 1)) << kind
    return ready


@step
def remove_first(game: Record, ready: int) -> int:
    tile = 2 * lowest_bit(ready)
    note_move(game, tile, tile + 1)
    take(game, tile)
    take(game, tile + 1)
    return ready & (ready - 1)


@step
def solve_in_order(game: Record, order: Pointer, out: Verdicts, board: int) -> None:
    """Letters in pairs leave no choice of partner, so greedy is exact and every column applies."""
    opening = ready = free_pairs(game, 0)
    while ready:
        out.waves[board] += 1
        while ready:
            ready = remove_first(game, ready)
        ready = free_pairs(game, ready)
    restart(game)
    ready = opening
    while ready:
        out.forced_moves[board] += bit_count(ready) == 1
        order[game.moves] = letter_of(game.value[lowest_bit(ready)] - 1)
        ready = free_pairs(game, remove_first(game, ready))
    remaining = 0
    for kind in range(game.kinds):
        remaining |= signed(game.left_of[kind] > 0) << (game.value[kind] - 1)
    close_order(out, board, game.moves, remaining)
