"""One edit that makes an impossible board solvable, proved by solving the edited board."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from sichuan.core.boards.grids import as_numbers
from sichuan.core.solvers.batch import solve_boards
from sichuan.schemas.board import EMPTY, WALL, Board, Cell, cell_name
from sichuan.schemas.explanation import Reason, Repair
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.rules import Rules

# Where the search finds no particular tiles at fault, only so many edits are tried, so far each.
_SEARCHED_EDITS = 2000
_SEARCHED_STEPS = 1000
_BATCH_CELLS = 1 << 21

Edit = tuple[Cell, Cell]  # two cells change places; a cell with itself is a wall that goes


def find_repair(board: Board, reason: Reason, rules: Rules) -> Repair | None:
    edits = _edits(board, reason)
    if reason.code == "no_solution":
        edits = islice(edits, min(_SEARCHED_EDITS, _BATCH_CELLS // (board.height * board.width)))
        rules = replace(rules, budget=min(rules.budget, _SEARCHED_STEPS))
    grid, size = np.array(board.rows, np.int32), 64
    while batch := list(islice(edits, size)):
        (r1, c1), (r2, c2) = np.array(batch).transpose(1, 2, 0)
        grids, each = np.repeat(grid[None], len(batch), axis=0), np.arange(len(batch))
        grids[each, r1, c1] = grid[r2, c2]
        grids[each, r2, c2] = np.where(grid[r1, c1] == WALL, EMPTY, grid[r1, c1])
        results = solve_boards(as_numbers(grids), SolveOptions(rules))
        if (index := results["solvable"].index(True).as_py()) >= 0:
            edited = Board(tuple(map(tuple, grids[index].tolist())), board.numbered)
            return _described(board, batch[index], edited, results["answer"][index].as_py())
        size = max(1, min(4 * size, _BATCH_CELLS // grid.size))
    return None


def _edits(board: Board, reason: Reason) -> Iterator[Edit]:
    """Every edit that could help, walls first and then the nearest.

    The tiles of a reason are stuck by themselves, so an edit must move one or remove a wall.
    """
    suspects = reason.cells or [cell for cell, held in board.cells() if held > EMPTY]
    walls = [cell for cell, held in board.cells() if held == WALL]
    if reason.cells:
        walls = sorted({blocked.cell for blocked in reason.routes if board[blocked.cell] == WALL})
    yield from ((wall, wall) for wall in walls)
    is_suspect = set(suspects)
    for distance in range(1, board.height + board.width - 1):
        for r, c in suspects:
            for row in range(max(r - distance, 0), min(r + distance + 1, board.height)):
                across = distance - abs(row - r)
                for other in sorted({(row, c - across), (row, c + across)}):
                    if not 0 <= other[1] < board.width or (other in is_suspect and other < (r, c)):
                        continue
                    if board[other] not in (WALL, board[r, c]):
                        yield (r, c), other


def _described(board: Board, edit: Edit, edited: Board, answer: str | None) -> Repair:
    a, b = edit
    if a == b:
        name, words = "remove_wall", f"removing the wall at {cell_name(a)}"
    elif board[b] == EMPTY:
        name = "move_tile"
        words = f"moving {board.symbol(board[a])} from {cell_name(a)} to {cell_name(b)}"
    else:
        name, words = "swap_tiles", f"swapping {cell_name(a)} with {cell_name(b)}"
    message = f"{words} makes it solvable" + (f" ({answer})" if answer else "")
    return Repair(name, tuple(dict.fromkeys(edit)), message, answer, edited.symbols())
