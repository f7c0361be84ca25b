"""Solving a position in the middle of a game, and shuffling one that is stuck."""

from dataclasses import replace

import numpy as np

from sichuan.core.boards.grids import Grids, as_numbers, as_strings
from sichuan.core.solvers.batch import ResultColumns, solve_boards
from sichuan.schemas.board import EMPTY, VACATED, WALL, Board, Cell
from sichuan.schemas.columns import ROWS, ice_column, numbers
from sichuan.schemas.errors import UsageError
from sichuan.schemas.jobs.chunks import BoardRules
from sichuan.schemas.options import Profile, SolveOptions
from sichuan.schemas.results import SOLVED, Move, Result

_MOST_CELLS = 1 << 22  # in all the shuffles that are tried
_MOST_SHUFFLES = 1 << 15
_MOST_BUDGETS = 10  # that the searches of those may take together


def result_at(board: Board, profile: Profile) -> Result:
    if not board.tiles():
        counts = "pairs", "cleared", "opening_moves", "forced_moves", "waves", "solve_ns", "nodes"
        walls = sum(row.count(WALL) for row in board.rows)
        verdict = {"status": "solved", "solvable": True, "answer": "", "stuck": "", "moves": ()}
        shape = {"height": board.height, "width": board.width, "walls": walls}
        return Result._from_row(verdict | shape | dict.fromkeys(counts, 0))
    return _result(_solve(np.array([board.rows], np.int32), board, profile), 0)


def solvable_shuffle(
    board: Board, profile: Profile, seed: int
) -> tuple[dict[Cell, Cell], tuple[Move, ...]]:
    """For each tile's cell, the cell from which it gets its new tile; and a solution."""
    if not board.tiles():
        raise UsageError("there is nothing to reshuffle, since the board is cleared")
    rules = profile.solve.rules
    profile = replace(profile, solve=SolveOptions(rules))
    grid = np.array(board.rows, np.int32)
    is_tile = grid > EMPTY
    cells = [(r, c) for r, c in np.argwhere(is_tile).tolist()]
    random = np.random.default_rng(seed)
    tried = steps = 0
    while tried < min(_MOST_SHUFFLES, _MOST_CELLS // grid.size):
        orders = random.random((tried + 1, len(cells))).argsort(axis=1)
        grids = np.repeat(grid[None], len(orders), axis=0)
        grids[:, is_tile] = grid[is_tile][orders]
        results = _solve(grids, board, profile)
        for index in np.flatnonzero(results["status"].indices.to_numpy() == SOLVED):
            origins = {cell: cells[at] for cell, at in zip(cells, orders[index], strict=True)}
            return origins, _result(results, int(index)).moves or ()
        tried += len(orders)
        steps += numbers(results["nodes"]).sum()
        if steps > _MOST_BUDGETS * rules.budget:
            break
    raise UsageError(
        f"none of {tried:,} shuffles of these {len(cells)} tiles was proved solvable; "
        "undo some moves, try another seed, or raise the budget"
    )


def _solve(grids: Grids, position: Board, profile: Profile) -> ResultColumns:
    """Grids that have a position's ice, its holes and its place in the cycle of shifts."""
    rules = profile.solve.rules
    shifts = rules.gravity.split(",")
    turn = position.moves % len(shifts)
    rules = replace(rules, gravity=",".join(shifts[turn:] + shifts[:turn]))
    return solve_boards(
        as_numbers(grids) if position.numbered else as_strings(grids).view(ROWS),
        replace(profile.solve, rules=rules),
        profile.read.tells_cases_apart,
        ice=ice_column(_marks(position), len(grids)),
        rules=BoardRules.of(rules, len(grids), rocks=True),
    )


def _marks(position: Board) -> list[str]:
    """Its ice, and the empty cells that are no holes."""
    marks = [["0"] * position.width for _ in position.rows]
    for (row, column), held in position.cells():
        if (row, column) in position.ice:
            marks[row][column] = "1"
        elif held == EMPTY and not position.is_hole((row, column)):
            marks[row][column] = VACATED
    return list(map("".join, marks))


def _result(columns: ResultColumns, index: int) -> Result:
    return Result._from_row({name: column[index].as_py() for name, column in columns.items()})
