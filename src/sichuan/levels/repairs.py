"""One edit that makes an impossible board solvable, proved by solving the edited board."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from sichuan.core.boards.grids import as_numbers
from sichuan.core.solvers.batch import Columns, solve_alike
from sichuan.report.words import percent
from sichuan.schemas.board import EMPTY, ROCK, WALL, Board, Cell, cell_name
from sichuan.schemas.columns import numbers
from sichuan.schemas.explanation import Reason, Repair
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.rules import Rules, is_monotone

# On a board that needs a search, only so many edits are tried, so far each.
_SEARCHED_EDITS = 2000
_SEARCHED_STEPS = 1000
_BATCH_CELLS = 1 << 21
_FURTHER_CELLS = 1 << 16  # of the edits that are tried for a better one, once one works
_HEATS = (16, 8), (400, 1)  # after so many plays, so many edits stay in the running
_GOOD_RATE = 0.8

Edit = tuple[Cell, Cell]  # two cells change places; a cell with itself is a wall or rock that goes


def find_repair(board: Board, reason: Reason, rules: Rules) -> Repair | None:
    """Of the edits that work, the one that random play wins most often, or else the nearest."""
    edits, cells = _edits(board, reason, is_monotone(rules)), board.height * board.width
    rules = replace(rules, group=(), copies="any" if rules.group else rules.copies)
    if is_searched := reason.code == "no_solution":
        edits = islice(edits, min(_SEARCHED_EDITS, _BATCH_CELLS // cells))
        rules = replace(rules, budget=min(rules.budget, _SEARCHED_STEPS))
    best, size = None, 64
    while batch := list(islice(edits, size)):
        results = _solve(board, batch, SolveOptions(rules))
        rows = zip(
            batch, results["solvable"].to_pylist(), results["answer"].to_pylist(), strict=True
        )
        answers = {edit: answer for edit, solvable, answer in rows if solvable}
        if answers and not is_searched:
            return _described(board, *next(iter(answers.items())), None)
        if answers:
            edit, rate = _most_won(board, list(answers), rules)
            edits = edits if best else islice(edits, _FURTHER_CELLS // cells)
            if not best or rate > (best.win_rate or 0):
                best = _described(board, edit, answers[edit], rate)
            if rate >= _GOOD_RATE:
                break
        size = max(1, min(4 * size, 256 if is_searched else _BATCH_CELLS // cells))
    return best


def _solve(board: Board, edits: list[Edit], options: SolveOptions) -> Columns:
    grid, each = np.array(board.kinds(), np.int32), np.arange(len(edits))
    (r1, c1), (r2, c2) = np.array(edits).transpose(1, 2, 0)
    grids = np.repeat(grid[None], len(edits), axis=0)
    grids[each, r1, c1] = grid[r2, c2]
    grids[each, r2, c2] = np.where(grid[r1, c1] < EMPTY, EMPTY, grid[r1, c1])
    return solve_alike(as_numbers(grids), options, board.ice_rows(), ROCK in grid)


def _most_won(board: Board, edits: list[Edit], rules: Rules) -> tuple[Edit, float]:
    for seed, (plays, kept) in enumerate(_HEATS):
        rates = numbers(
            _solve(board, edits, SolveOptions(replace(rules, budget=1), plays, seed))["win_rate"]
        )
        edits = [edits[index] for index in np.argsort(-rates, kind="stable")[:kept]]
    return edits[0], float(rates.max())


def _edits(board: Board, reason: Reason, is_knot_final: bool) -> Iterator[Edit]:
    """Every edit that could help, walls and rocks first and then the nearest.

    Where nothing shifts, the kinds of a reason are stuck by themselves, so one of them must move.
    """
    tiles, kinds = board.tiles(), board.kinds()
    stuck = {kinds[r][c] for r, c in reason.cells} if is_knot_final and reason.cells else tiles
    suspects = sorted(cell for kind in stuck for cell in tiles[kind])
    walls = [cell for cell, held in board.cells() if held < EMPTY]
    if reason.code != "no_solution":
        suspects = list(reason.cells)
        walls = sorted({blocked.cell for blocked in reason.routes if board[blocked.cell] < EMPTY})
    yield from ((wall, wall) for wall in walls)
    is_suspect = set(suspects)
    for distance in range(1, board.height + board.width - 1):
        for r, c in suspects:
            for row in range(max(r - distance, 0), min(r + distance + 1, board.height)):
                across = distance - abs(row - r)
                for other in sorted({(row, c - across), (row, c + across)}):
                    if not 0 <= other[1] < board.width or (other in is_suspect and other < (r, c)):
                        continue
                    if (
                        kinds[other[0]][other[1]] not in (WALL, ROCK, kinds[r][c])
                        and other not in board.idle_ice
                    ):
                        yield (r, c), other


def _described(board: Board, edit: Edit, answer: str | None, rate: float | None) -> Repair:
    a, b = edit
    if a == b:
        what = "rock" if board[a] == ROCK else "wall"
        name, words = f"remove_{what}", f"removing the {what} at {cell_name(a)}"
    elif board[b] == EMPTY:
        name = "move_tile"
        words = f"moving {board.symbol(board[a])} from {cell_name(a)} to {cell_name(b)}"
    else:
        name, words = "swap_tiles", f"swapping {cell_name(a)} with {cell_name(b)}"
    message = f"{words} makes it solvable" + (f" ({answer})" if answer else "")
    message += "" if rate is None else f", and random play then wins {percent(rate, 0)}"
    edited = board.edited({a: EMPTY} if a == b else {a: board[b], b: board[a]})
    return Repair(name, tuple(dict.fromkeys(edit)), message, answer, edited.symbols(), rate)
