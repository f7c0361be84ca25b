"""Wider rules: each board goes to the cheapest method that is exact for it."""

import time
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
_NO_VERDICT = -1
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
    if is_monotone(rules):
        solve = partial(solve_without_shifts, letters, workspace(PAIRING))
    else:
        solve = partial(_solve_by_moves_or_sets, workspace(MOVE_SEARCH), diagrams)
    arguments = position, boards, board_faults, int(1e9 * limit.seconds), out, searches, evidence
    limit.run(position, partial(solve, *arguments))
    return searches


def _solve_by_moves_or_sets(
    move_search: Struct,
    diagrams: list[Diagram] | None,
    position: Struct,
    boards: Boards,
    board_faults: Records,
    nanoseconds: int,
    out: Verdicts,
    searches: Searches,
    evidence: Evidence,
) -> None:
    """The search of sets is a kernel of its own, which is compiled only if a board needs it."""
    deadline = time.monotonic_ns() + nanoseconds
    given = move_search, position, boards, board_faults, out, searches, evidence, HEAD_START
    solve = partial(solve_with_shifts, *given)
    board = solve(nanoseconds, 0, _NO_VERDICT)
    while board < len(board_faults):
        set_search = workspace(SET_SEARCH)
        verdict = search_sets(position, set_search)
        if verdict == IMPOSSIBLE and diagrams is not None:
            diagrams.append(last_set(set_search))
        board = solve(deadline - time.monotonic_ns(), board, verdict)


def moves_column(searches: Searches, solved: NDArray[np.bool_]) -> pa.Array:
    cells = [column(part[: searches.move_ends[-1]], None) for part in searches.moves]
    moves = pa.StructArray.from_arrays(cells, fields=list(MOVES.value_type))
    lists = pa.ListArray.from_arrays(column(searches.move_ends, None), moves, MOVES)
    # Parquet cannot store a null list that covers values, which a mask alone might leave.
    return lists.take(column(np.arange(len(solved)), validity(solved)))


@kernel
def solve_without_shifts(
    letters: int,
    pairing: Struct,
    position: Struct,
    boards: Boards,
    board_faults: Records,
    nanoseconds: int,
    out: Verdicts,
    searches: Searches,
    evidence: Evidence,
) -> None:
    deadline = clock_ns() + nanoseconds
    for board in range(len(board_faults)):
        order = open_row(out, board)
        if _begin_board(position, boards, board_faults[board], out, board, deadline):
            in_pairs = position.tiles == 2 * position.kinds
            if in_pairs and position.value[position.kinds - 1] <= letters:
                solve_greedily(position, order, out, board)
                position.work = 0
            else:
                verdict = search_pairings(position, pairing, evidence)
                _record_verdict(verdict, board_faults[board], out, board)
                searches.evidence[board] = pairing.written
        _finish_board(position, out, searches, board)


@kernel
def solve_with_shifts(
    move_search: Struct,
    position: Struct,
    boards: Boards,
    board_faults: Records,
    out: Verdicts,
    searches: Searches,
    evidence: Evidence,
    head_start: int,
    nanoseconds: int,
    first: int,
    verdict_of_first: int,
) -> int:
    """Go on from the `first` board, and return the next that needs a search of sets, if any does.

    That board stays in the position, and is finished by the next call, which has its verdict.
    """
    deadline = clock_ns() + nanoseconds
    if verdict_of_first != _NO_VERDICT:
        _record_verdict(verdict_of_first, board_faults[first], out, first)
        _finish_board(position, out, searches, first)
        first += 1
    budget = position.most_work
    for board in range(first, len(board_faults)):
        open_row(out, board)
        if _begin_board(position, boards, board_faults[board], out, board, deadline):
            lay_arrows(position, program_for(boards, board))
            may_search_sets = head_start < budget and has_rows(position)
            position.most_work = head_start if may_search_sets else budget
            verdict = search_moves(position, move_search, evidence)
            position.most_work = budget
            if verdict == UNKNOWN and may_search_sets and not is_stopped(position):
                position.work = head_start
                return board
            _record_verdict(verdict, board_faults[board], out, board)
            searches.evidence[board] = move_search.written
        _finish_board(position, out, searches, board)
    return len(board_faults)


@inline
def _begin_board(
    position: Struct, boards: Boards, fault: Struct, out: Verdicts, board: int, deadline: int
) -> bool:
    """Start a board's clock, load it and fill in what needs no search. False on a bad board."""
    out.solve_ns[board] = clock_ns()
    if board > 0 and (out.solve_ns[board] > deadline or is_stopped(position)):
        fault.cause = faults.NOT_REACHED
    if not fault.cause:
        load_board(position, boards, board, fault)
    if not fault.cause:
        out.pairs[board] = position.tiles // 2
        out.walls[board] = position.walls
        out.opening_moves[board] = list_moves(position, 0, ALL)
    position.work = 0
    return not fault.cause


@inline
def _record_verdict(verdict: int, fault: Struct, out: Verdicts, board: int) -> None:
    out.status[board] = verdict
    out.cleared[board] = NULL
    if verdict == IMPOSSIBLE:
        spell_impossible(out, board)
    elif verdict == UNKNOWN:
        fault.cause = faults.OUT_OF_BUDGET


@inline
def _finish_board(position: Struct, out: Verdicts, searches: Searches, board: int) -> None:
    """Record a board's moves, its steps and its time."""
    move_count = position.moves if out.status[board] == SOLVED else 0
    record_moves(position, move_count, searches, board)
    searches.nodes[board] = (position.work + WORK_PER_STEP - 1) // WORK_PER_STEP
    out.solve_ns[board] = clock_ns() - out.solve_ns[board]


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
