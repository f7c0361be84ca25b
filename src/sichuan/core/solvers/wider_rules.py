"""Wider rules: each board goes to the cheapest method that is exact for it."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.boards import faults
from sichuan.core.boards.inputs import Boards, Numbers, load
from sichuan.core.boards.moves import ALL, list_moves
from sichuan.core.boards.position import POSITION, WORK_PER_STEP, cell_of, is_stopped, place_of
from sichuan.core.boards.programs import lay_arrows
from sichuan.core.boards.shapes import Records
from sichuan.core.native.intrinsics import clock_ns, pointer
from sichuan.core.native.jit import Record, inline, kernel, routine
from sichuan.core.native.memory import column, scratch, validity, workspace
from sichuan.core.solvers.greedy import solve_in_order
from sichuan.core.solvers.limit import Limit
from sichuan.core.solvers.move_search import MOVE_SEARCH, Evidence, search_moves
from sichuan.core.solvers.nogoods import PAIRING
from sichuan.core.solvers.pairing_search import search_pairings
from sichuan.core.solvers.verdicts import NULL, Verdicts, open_row, spell_impossible
from sichuan.schemas.columns import MOVES
from sichuan.schemas.results import IMPOSSIBLE, SOLVED, UNKNOWN
from sichuan.schemas.rules import Rules, is_monotone

_NO_EVIDENCE = np.empty(0, np.int16)


class Searches(NamedTuple):
    """The columns that wider rules add."""

    nodes: NDArray[np.int64]
    move_ends: Numbers
    moves: Numbers  # four rows: row1, column1, row2, column2
    evidence: NDArray[np.int64]  # how many numbers of it each board has

    @classmethod
    def allocate(cls, boards: Boards) -> Self:
        count, most = len(boards.shapes), len(boards.cells) // 2
        moves = scratch(4 * most, np.int32).reshape(4, most)
        nodes, evidence = np.zeros((2, count), np.int64)
        return cls(nodes, np.zeros(count + 1, np.int32), moves, evidence)


def search(
    boards: Boards,
    found: Records,
    rules: Rules,
    letters: int,
    out: Verdicts,
    limit: Limit,
    evidence: Evidence = _NO_EVIDENCE,
) -> Searches:
    """Fill `out`. All the boards have the budget of `rules`, and shift if and only if those do.

    Boards of pairs whose kinds go no higher than `letters` get their alphabetical order.
    """
    position, searches = workspace(POSITION), Searches.allocate(boards)
    position["most_work"] = min(rules.budget, 1 << 52) * WORK_PER_STEP
    if is_monotone(rules):
        solve = partial(solve_without_shifts, letters, workspace(PAIRING))
    else:
        solve = partial(solve_with_shifts, workspace(MOVE_SEARCH))
    arguments = position, boards, found, int(1e9 * limit.seconds), out, searches, evidence
    limit.run(position, partial(solve, *arguments))
    return searches


def moves_column(searches: Searches, solved: NDArray[np.bool_]) -> pa.Array:
    cells = [column(part[: searches.move_ends[-1]], None) for part in searches.moves]
    moves = pa.StructArray.from_arrays(cells, fields=list(MOVES.value_type))
    lists = pa.ListArray.from_arrays(column(searches.move_ends, None), moves, MOVES)
    # Parquet cannot store a null list that covers values, which a mask alone might leave.
    return lists.take(column(np.arange(len(solved)), validity(solved)))


@kernel
def solve_without_shifts(
    letters: int,
    pairing: Record,
    position: Record,
    boards: Boards,
    found: Records,
    nanoseconds: int,
    out: Verdicts,
    searches: Searches,
    evidence: Evidence,
) -> None:
    deadline = clock_ns() + nanoseconds
    for board in range(len(found)):
        order = open_row(out, board)
        if begin(position, boards, found[board], out, board, deadline):
            in_pairs = position.tiles == 2 * position.kinds
            if in_pairs and position.value[position.kinds - 1] <= letters:
                solve_in_order(position, order, out, board)
                position.work = 0
            else:
                verdict = search_pairings(position, pairing, evidence)
                record_search(verdict, found[board], out, board)
                searches.evidence[board] = pairing.written
        finish(position, out, searches, board)


@kernel
def solve_with_shifts(
    memory: Record,
    position: Record,
    boards: Boards,
    found: Records,
    nanoseconds: int,
    out: Verdicts,
    searches: Searches,
    evidence: Evidence,
) -> None:
    deadline = clock_ns() + nanoseconds
    for board in range(len(found)):
        open_row(out, board)
        if begin(position, boards, found[board], out, board, deadline):
            lay_arrows(position, pointer(boards.programs, boards.program_at[board]))
            record_search(search_moves(position, memory, evidence), found[board], out, board)
            searches.evidence[board] = memory.written
        finish(position, out, searches, board)


@inline
def begin(
    position: Record, boards: Boards, fault: Record, out: Verdicts, board: int, deadline: int
) -> bool:
    """Start a board's clock, load it and fill in what needs no search. False on a bad board."""
    out.solve_ns[board] = clock_ns()
    if board and (out.solve_ns[board] > deadline or is_stopped(position)):
        fault.cause = faults.NOT_REACHED
    if not fault.cause:
        load(position, boards, board, fault)
    if not fault.cause:
        out.pairs[board], out.walls[board] = position.tiles // 2, position.walls
        out.opening_moves[board] = list_moves(position, 0, ALL)
    position.work = 0
    return not fault.cause


@inline
def record_search(verdict: int, fault: Record, out: Verdicts, board: int) -> None:
    out.status[board], out.cleared[board] = verdict, NULL
    if verdict == IMPOSSIBLE:
        spell_impossible(out, board)
    elif verdict == UNKNOWN:
        fault.cause = faults.OUT_OF_BUDGET


@inline
def finish(position: Record, out: Verdicts, searches: Searches, board: int) -> None:
    record_moves(position, position.moves if out.status[board] == SOLVED else 0, searches, board)
    searches.nodes[board] = (position.work + WORK_PER_STEP - 1) // WORK_PER_STEP
    out.solve_ns[board] = clock_ns() - out.solve_ns[board]


@routine
def record_moves(position: Record, count: int, searches: Searches, board: int) -> None:
    start, moves = searches.move_ends[board], searches.moves
    for index in range(count):
        a, b = position.played[2 * index], position.played[2 * index + 1]
        cells = cell_of(position, a), cell_of(position, b)
        for end, cell in enumerate((min(cells), max(cells))):
            row, column = place_of(position, cell)
            moves[2 * end, start + index], moves[2 * end + 1, start + index] = row - 1, column - 1
    searches.move_ends[board + 1] = start + count
