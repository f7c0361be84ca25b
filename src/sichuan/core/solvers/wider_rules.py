"""Wider rules: each board goes to the cheapest method that is exact for it."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.boards import faults
from sichuan.core.boards.inputs import Boards, Int32s, load_board, program_for
from sichuan.core.boards.moves import ALL, list_moves
from sichuan.core.boards.position import POSITION, WORK_PER_STEP, cell_of, is_stopped, place_of
from sichuan.core.boards.programs import lay_arrows
from sichuan.core.boards.shapes import Records
from sichuan.core.native.intrinsics import clock_ns
from sichuan.core.native.jit import Struct, inline, kernel, routine
from sichuan.core.native.memory import column, scratch, validity, workspace
from sichuan.core.solvers.greedy import solve_greedily
from sichuan.core.solvers.limit import Limit
from sichuan.core.solvers.move_search import MOVE_SEARCH, search_moves
from sichuan.core.solvers.nogoods import PAIRING
from sichuan.core.solvers.pairing_search import search_pairings
from sichuan.core.solvers.sets.rows import has_rows
from sichuan.core.solvers.sets.search import SET_SEARCH, last_set, search_sets
from sichuan.core.solvers.verdicts import NULL, Evidence, Verdicts, open_row, spell_impossible
from sichuan.schemas.columns import MOVES
from sichuan.schemas.proofs import Diagram
from sichuan.schemas.results import IMPOSSIBLE, SOLVED, UNKNOWN
from sichuan.schemas.rules import Rules, is_monotone

_NO_EVIDENCE = np.empty(0, np.int16)
HEAD_START = 1 << 19  # work for the search of moves, which clears easy boards sooner
_MOST_STEPS = 1 << 52  # so that their work fits a word


class Searches(NamedTuple):
    """The columns that wider rules add."""

    nodes: NDArray[np.int64]
    move_ends: Int32s
    moves: Int32s  # four rows: row1, column1, row2, column2
    evidence: NDArray[np.int64]  # how many numbers of it each board has

    @classmethod
    def allocate(cls, boards: Boards) -> Self:
        count = len(boards.shapes)
        most_moves = len(boards.cells) // 2
        return cls(
            nodes=np.zeros(count, np.int64),
            move_ends=np.zeros(count + 1, np.int32),
            moves=scratch(4 * most_moves, np.int32).reshape(4, most_moves),
            evidence=np.zeros(count, np.int64),
        )


class _Task(NamedTuple):
    """What the kernels read and fill."""

    boards: Boards
    faults: Records
    nanoseconds: int  # after which no further board is begun
    out: Verdicts
    searches: Searches
    evidence: Evidence


def search(
    boards: Boards,
    board_faults: Records,
    rules: Rules,
    letters: int,
    out: Verdicts,
    limit: Limit,
    evidence: Evidence = _NO_EVIDENCE,
    diagrams: list[Diagram] | None = None,
) -> Searches:
    """Fill `out`. Every board gets the budget of `rules`, and must shift if and only if they do.

    Boards of pairs whose kinds go no higher than `letters` get their alphabetical order.
    `diagrams` gets the evidence of each board that a search of sets finds impossible.
    """
    position = workspace(POSITION)
    searches = Searches.allocate(boards)
    position["most_work"] = min(rules.budget, _MOST_STEPS) * WORK_PER_STEP
    task = _Task(boards, board_faults, int(1e9 * limit.seconds), out, searches, evidence)
    if is_monotone(rules):
        solve = partial(solve_without_shifts, position, workspace(PAIRING), task, letters)
    else:
        solve = partial(_solve_with_shifts, position, workspace(MOVE_SEARCH), task, diagrams)
    limit.run(position, solve)
    return searches


def _solve_with_shifts(
    position: Struct, move_search: Struct, task: _Task, diagrams: list[Diagram] | None
) -> None:
    """The search of sets is a kernel of its own, which is compiled only if a board needs it."""
    board = solve_by_moves(position, move_search, task, HEAD_START, 0)
    while board < len(task.faults):
        solve_by_sets(position, workspace(SET_SEARCH), task, board)
        if task.out.status[board] == IMPOSSIBLE and diagrams is not None:
            diagrams.append(last_set(workspace(SET_SEARCH)))
        board = solve_by_moves(position, move_search, task, HEAD_START, board + 1)


def moves_column(searches: Searches, solved: NDArray[np.bool_]) -> pa.Array:
    cells = [column(part[: searches.move_ends[-1]], None) for part in searches.moves]
    moves = pa.StructArray.from_arrays(cells, fields=list(MOVES.value_type))
    lists = pa.ListArray.from_arrays(column(searches.move_ends, None), moves, MOVES)
    # Parquet cannot store a null list that covers values, which a mask alone might leave.
    return lists.take(column(np.arange(len(solved)), validity(solved)))


@kernel
def solve_without_shifts(position: Struct, pairing: Struct, task: _Task, letters: int) -> None:
    for board in range(len(task.faults)):
        order = open_row(task.out, board)
        if _begin_board(position, task, board):
            in_pairs = position.tiles == 2 * position.kinds
            if in_pairs and position.value[position.kinds - 1] <= letters:
                solve_greedily(position, order, task.out, board)
                position.work = 0
            else:
                _record_verdict(search_pairings(position, pairing, task.evidence), task, board)
                task.searches.evidence[board] = pairing.written
        _finish_board(position, task, board)


@kernel
def solve_by_moves(
    position: Struct, move_search: Struct, task: _Task, head_start: int, first: int
) -> int:
    """Go on from the `first` board, up to one that needs a search of sets, and return that."""
    budget = position.most_work
    for board in range(first, len(task.faults)):
        open_row(task.out, board)
        if _begin_board(position, task, board):
            lay_arrows(position, program_for(task.boards, board))
            may_search_sets = head_start < budget and has_rows(position)
            position.most_work = head_start if may_search_sets else budget
            verdict = search_moves(position, move_search, task.evidence)
            position.most_work = budget
            if verdict == UNKNOWN and may_search_sets and not is_stopped(position):
                position.work = head_start
                return board
            _record_verdict(verdict, task, board)
            task.searches.evidence[board] = move_search.written
        _finish_board(position, task, board)
    return len(task.faults)


@kernel
def solve_by_sets(position: Struct, set_search: Struct, task: _Task, board: int) -> None:
    """Finish the board that `solve_by_moves` has left in the position."""
    _record_verdict(search_sets(position, set_search), task, board)
    _finish_board(position, task, board)


@inline
def _begin_board(position: Struct, task: _Task, board: int) -> bool:
    """Start a board's clock, load it and fill in what needs no search. False on a bad board."""
    out, fault = task.out, task.faults[board]
    out.solve_ns[board] = clock_ns()
    if board == 0:
        position.deadline = out.solve_ns[board] + task.nanoseconds
    elif out.solve_ns[board] > position.deadline or is_stopped(position):
        fault.cause = faults.NOT_REACHED
    if not fault.cause:
        load_board(position, task.boards, board, fault)
    if not fault.cause:
        out.pairs[board] = position.tiles // 2
        out.walls[board] = position.walls
        out.opening_moves[board] = list_moves(position, 0, ALL)
    position.work = 0
    return not fault.cause


@inline
def _record_verdict(verdict: int, task: _Task, board: int) -> None:
    task.out.status[board] = verdict
    task.out.cleared[board] = NULL
    if verdict == IMPOSSIBLE:
        spell_impossible(task.out, board)
    elif verdict == UNKNOWN:
        task.faults[board].cause = faults.OUT_OF_BUDGET


@inline
def _finish_board(position: Struct, task: _Task, board: int) -> None:
    """Record a board's moves, its steps and its time."""
    move_count = position.moves if task.out.status[board] == SOLVED else 0
    record_moves(position, move_count, task.searches, board)
    task.searches.nodes[board] = (position.work + WORK_PER_STEP - 1) // WORK_PER_STEP
    task.out.solve_ns[board] = clock_ns() - task.out.solve_ns[board]


@routine
def record_moves(position: Struct, count: int, searches: Searches, board: int) -> None:
    start = searches.move_ends[board]
    moves = searches.moves
    for index in range(count):
        a, b = position.played[2 * index], position.played[2 * index + 1]
        cells = cell_of(position, a), cell_of(position, b)
        for end, cell in enumerate((min(cells), max(cells))):
            row, column = place_of(position, cell)
            moves[2 * end, start + index] = row - 1
            moves[2 * end + 1, start + index] = column - 1
    searches.move_ends[board + 1] = start + count
