"""Playing boards at random, and reshuffling when stuck, as games do."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sichuan.core.boards import faults
from sichuan.core.boards.inputs import Boards, load_board, program_for
from sichuan.core.boards.moves import ALL, list_moves
from sichuan.core.boards.position import MOST_FOUND, POSITION, is_stopped, restart
from sichuan.core.boards.programs import lay_arrows
from sichuan.core.boards.shapes import Records
from sichuan.core.boards.shifts import play
from sichuan.core.native.intrinsics import clock_ns
from sichuan.core.native.jit import Struct, inline, kernel
from sichuan.core.native.memory import workspace
from sichuan.core.native.random import below, mix
from sichuan.core.solvers.limit import Limit
from sichuan.core.solvers.wider_rules import Searches, record_moves
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.results import INVALID, UNKNOWN

_MOST_SHUFFLES = 100  # shuffles in a row that leave no move, after which a play is dead


class Plays(NamedTuple):
    """Sums over each board's plays, named after the columns that their means are."""

    win_rate: NDArray[np.float64]
    reshuffles: NDArray[np.float64]
    dead_rate: NDArray[np.float64]
    effort: NDArray[np.float64]


def play_boards(
    boards: Boards,
    board_faults: Records,
    status: NDArray[np.int8],
    options: SolveOptions,
    limit: Limit,
) -> tuple[Plays, Searches]:
    """Sums over the plays, and the moves of the first win on each board that was left unknown."""
    position = workspace(POSITION)
    plays = Plays(*np.zeros((len(Plays._fields), len(status))))
    wins = Searches.allocate(boards)
    # A board that was left unknown has a fault, which would keep it from being loaded.
    no_faults = np.zeros_like(board_faults)
    inputs = position, boards, board_faults, no_faults, status
    settings = int(1e9 * limit.seconds), options.playouts, options.seed
    limit.run(position, partial(play_out, *inputs, *settings, plays, wins))
    return plays, wins


@kernel
def play_out(
    position: Struct,
    boards: Boards,
    board_faults: Records,
    no_faults: Records,
    status: NDArray[np.int8],
    nanoseconds: int,
    playouts: int,
    seed: int,
    plays: Plays,
    wins: Searches,
) -> None:
    deadline = clock_ns() + nanoseconds
    for board in range(len(board_faults)):
        wins.move_ends[board + 1] = wins.move_ends[board]
        if board > 0 and clock_ns() > deadline:
            board_faults[board].cause = faults.NOT_REACHED
        elif status[board] != INVALID:
            load_board(position, boards, board, no_faults[board])
            lay_arrows(position, program_for(boards, board))
            board_seed = _seed_of(position, seed)
            for playout in range(playouts):
                if is_stopped(position):
                    return
                position.random = mix(board_seed, playout)
                if not _play_once(position, plays, board):
                    continue
                is_first_win = plays.win_rate[board] == 0
                if is_first_win and status[board] == UNKNOWN:
                    record_moves(position, position.moves, wins, board)
                plays.win_rate[board] += 1


@inline
def _seed_of(position: Struct, seed: int) -> int:
    """Each board has its own draws, so that their luck evens out over a layout's deals."""
    for cell in range(position.cells):
        seed = mix(seed, position.faces[cell])
    return seed


@inline
def _play_once(position: Struct, plays: Plays, board: int) -> bool:
    """Whether the board was cleared without a reshuffle."""
    restart(position)
    is_won = True
    shuffles = 0
    while position.left and not is_stopped(position):
        count = list_moves(position, 0, ALL)
        if count:
            plays.reshuffles[board] += shuffles > 0
            plays.effort[board] += position.left / count
            play(position, _random_move(position, count))
            shuffles = 0
        elif shuffles == _MOST_SHUFFLES:
            plays.dead_rate[board] += 1
            break
        else:
            _shuffle(position)
            is_won = False
            shuffles += 1
    return is_won and not position.left


@inline
def _random_move(position: Struct, count: int) -> int:
    """One of the `count` moves that were just listed."""
    drawn = below(position, count)
    if drawn < MOST_FOUND:
        return position.found[drawn]
    list_moves(position, drawn, 1)
    return position.found[0]


@inline
def _shuffle(position: Struct) -> None:
    """Deal the tiles that are left to their cells again. Ice stays where it is."""
    count = 0
    for a in range(position.tiles):
        if position.present[a]:
            position.listed[count] = a
            count += 1
            b = position.listed[below(position, count)]
            first, second = position.cell[a], position.cell[b]
            position.cell[a], position.cell[b] = second, first
            position.grid[first], position.grid[second] = b + 1, a + 1
            position.faces[first] = position.kind[b] + 1
            position.faces[second] = position.kind[a] + 1
