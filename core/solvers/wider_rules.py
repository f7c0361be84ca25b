"""Wider rules: each board goes to the cheapest method that is exact for it."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.boards import faults
from sichuan.core.boards.moves import draw_move
from sichuan.core.boards.position import is_stopped, load, new_position
from sichuan.core.boards.shapes import Records, Shapes
from sichuan.core.native.intrinsics import clock_ns, pointer, signed
from sichuan.core.native.jit import Record, inline, kernel
from sichuan.core.native.memory import column, frozen, scratch, validity, workspace
from sichuan.core.solvers.greedy import solve_in_order
from sichuan.core.solvers.limit import Limit
from sichuan.core.solvers.move_search import FRAME, MAX_DEPTH, TRANSPOSITIONS, search_moves
from sichuan.core.solvers.nogoods import PAIRING
from sichuan.core.solvers.pairing_search import search_pairings
from sichuan.core.solvers.playouts import count_wins
from sichuan.core.solvers.verdicts import (
    NULL,
    Verdicts,
    open_row,
    spell_impossible,
)
from sichuan.schemas.board import LETTERS
from sichuan.schemas.columns import MOVES
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.results import IMPOSSIBLE, SOLVED, UNKNOWN

Numbers = NDArray[np.int32]


class Searches(NamedTuple):
    """The columns that wider rules add."""

    nodes: NDArray[np.int64]
    move_ends: Numbers
    moves: Numbers  # four rows: row1, column1, row2, column2


def solve_wide(
    found: Shapes,
    numbered: bool,
    legend: Numbers,
    options: SolveOptions,
    out: Verdicts,
    limit: Limit,
) -> tuple[Searches, NDArray[np.int64]]:
    """Fill `out`, and return the searches and each board's wins at random play."""
    count, position = len(found.shapes), new_position(options.rules)
    cells = found.cells if numbered else frozen(legend.take(found.cells))
    boards = cells, found.shapes, found.faults, position, int(1e9 * limit.seconds)
    moves = scratch(4 * (len(cells) // 2), np.int32).reshape(4, len(cells) // 2)
    searches = Searches(np.zeros(count, np.int64), np.zeros(count + 1, np.int32), moves)
    if options.rules.gravity == "none":
        letters = LETTERS if numbered else 2 * LETTERS
        solve = partial(solve_without_gravity, *boards, letters, workspace(PAIRING))
    else:
        frames = scratch(MAX_DEPTH, FRAME)
        solve = partial(solve_with_gravity, *boards, workspace(TRANSPOSITIONS), frames)
    limit.run(position, partial(solve, out, searches))
    wins = np.isin(out.status, (SOLVED, UNKNOWN)).astype(np.int64)
    if options.playouts:
        sound = np.zeros_like(found.faults)
        limit.run(position, partial(play_out, *boards, sound, options.playouts, options.seed, wins))
    return searches, wins


def moves_column(searches: Searches, solved: NDArray[np.bool_]) -> pa.Array:
    cells = [column(part[: searches.move_ends[-1]], None) for part in searches.moves]
    moves = pa.StructArray.from_arrays(cells, fields=list(MOVES.value_type))
    lists = pa.ListArray.from_arrays(column(searches.move_ends, None), moves, MOVES)
    # Parquet cannot store a null list that covers values, which a mask alone might leave.
    return lists.take(column(np.arange(len(solved)), validity(solved)))


@kernel
def solve_without_gravity(
    cells: Numbers,
    shapes: Records,
    found: Records,
    position: Record,
    nanoseconds: int,
    letters: int,
    pairing: Record,
    out: Verdicts,
    searches: Searches,
) -> None:
    deadline = clock_ns() + nanoseconds
    for board in range(len(shapes)):
        order = open_row(out, board)
        if begin(position, cells, shapes[board], found[board], out, board, deadline):
            in_pairs = position.tiles == 2 * position.kinds
            if in_pairs and position.value[position.kinds - 1] <= letters:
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
    nanoseconds: int,
    table: Record,
    frames: Records,
    out: Verdicts,
    searches: Searches,
) -> None:
    deadline = clock_ns() + nanoseconds
    for board in range(len(shapes)):
        open_row(out, board)
        if begin(position, cells, shapes[board], found[board], out, board, deadline):
            record_search(search_moves(position, table, frames), found[board], out, board)
        finish(position, shapes[board], out, searches, board)


@kernel
def play_out(
    cells: Numbers,
    shapes: Records,
    found: Records,
    position: Record,
    nanoseconds: int,
    sound: Records,
    playouts: int,
    seed: int,
    wins: NDArray[np.int64],
) -> None:
    """Count each board's wins, where `wins` is not zero to begin with."""
    deadline = clock_ns() + nanoseconds
    for board in range(len(shapes)):
        if board and clock_ns() > deadline:
            found[board].cause = faults.NOT_REACHED
        elif wins[board]:
            _load(position, cells, shapes[board], sound[board])
            wins[board] = count_wins(position, playouts, seed)


@inline
def _load(position: Record, cells: Numbers, shape: Record, fault: Record) -> None:
    load(position, pointer(cells, shape.start), signed(shape.height), signed(shape.width), fault)


@inline
def begin(
    position: Record,
    cells: Numbers,
    shape: Record,
    fault: Record,
    out: Verdicts,
    board: int,
    deadline: int,
) -> bool:
    """Start a board's clock, load it and fill in what needs no search. False on a bad board."""
    out.solve_ns[board], position.steps = clock_ns(), 0
    if board and (out.solve_ns[board] > deadline or is_stopped(position)):
        fault.cause = faults.NOT_REACHED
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
