"""One edit that makes an impossible board solvable, proved by solving the edited board."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from sichuan.core.boards.grids import as_numbers
from sichuan.core.solvers.batch import ResultColumns, solve_alike
from sichuan.report.words import percent
from sichuan.schemas.board import EMPTY, ROCK, SYMBOLS, TILE_SYMBOLS, WALL, Board, Cell, cell_name
from sichuan.schemas.columns import numbers
from sichuan.schemas.explanation import Reason, Repair
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.rules import Rules, is_monotone

_FIRST_BATCH = 64  # edits
_LATER_BATCH = 256

# Limits for a board that needs a search.
_SEARCHED_EDITS = 2000
_SEARCHED_STEPS = 1000  # for each edit
_SEARCHED_CELLS = 1 << 21  # of all those edited boards
_FURTHER_CELLS = 1 << 16  # of the edits that are tried for a better one, once one works
_GOOD_RATE = 0.8  # no better edit is sought than one with this win rate
_ROUNDS = (16, 8), (400, 1)  # the plays of each edit, and how many of the best edits go on

# Two cells change places. A cell with itself is a wall or rock that is removed.
CellEdit = tuple[Cell, Cell]


def find_repair(board: Board, reason: Reason, rules: Rules) -> Repair | None:
    """The nearest edit that works or, on a board that needs a search, the one that wins most."""
    edits = _edits(board, reason, rules)
    if rules.group:  # the edited boards have all the tiles of a group as one kind
        rules = replace(rules, group=(), copies="any")
    if reason.code == "no_solution":
        return _most_won_repair(board, edits, rules)
    working = (each for answers in _working_edits(board, edits, rules) for each in answers.items())
    return next((_described(board, edit, answer, rate=None) for edit, answer in working), None)


def edited_rows(
    rows: Sequence[Sequence[Any]], cells: Sequence[Cell], empty: Any
) -> list[list[Any]]:
    """Rows in any legend, with a repair made: its one cell is emptied, or its two are swapped."""
    edited = [list(row) for row in rows]
    if len(cells) == 1:
        row, column = cells[0]
        edited[row][column] = empty
    else:
        (r1, c1), (r2, c2) = cells
        edited[r1][c1], edited[r2][c2] = edited[r2][c2], edited[r1][c1]
    return edited


def _most_won_repair(board: Board, edits: Iterator[CellEdit], rules: Rules) -> Repair | None:
    cells = board.height * board.width
    edits = islice(edits, min(_SEARCHED_EDITS, _SEARCHED_CELLS // cells))
    rules = replace(rules, budget=min(rules.budget, _SEARCHED_STEPS))
    if not (first := next(_working_edits(board, edits, rules), None)):
        return None
    further = _working_edits(board, islice(edits, _FURTHER_CELLS // cells), rules, _LATER_BATCH)
    repairs = []
    for answers in chain([first], further):
        edit, rate = _most_won(board, list(answers), rules)
        repairs.append(_described(board, edit, answers[edit], rate))
        if rate >= _GOOD_RATE:
            break
    return max(repairs, key=lambda repair: repair.win_rate or 0)


def _working_edits(
    board: Board, edits: Iterator[CellEdit], rules: Rules, size: int = _FIRST_BATCH
) -> Iterator[dict[CellEdit, str | None]]:
    """Those that make the board solvable, a batch at a time, each with its answer."""
    while batch := list(islice(edits, size)):
        size = _LATER_BATCH
        results = _solve(board, batch, SolveOptions(rules))
        columns = results["solvable"].to_pylist(), results["answer"].to_pylist()
        rows = zip(batch, *columns, strict=True)
        if answers := {edit: answer for edit, solvable, answer in rows if solvable}:
            yield answers


def _solve(board: Board, edits: list[CellEdit], options: SolveOptions) -> ResultColumns:
    """Solve a copy of the board for each edit."""
    grid = np.array(board.kinds(), np.int32)
    each = np.arange(len(edits))
    (r1, c1), (r2, c2) = np.array(edits).transpose(1, 2, 0)
    grids = np.repeat(grid[None], len(edits), axis=0)
    grids[each, r1, c1] = grid[r2, c2]
    grids[each, r2, c2] = np.where(grid[r1, c1] < EMPTY, EMPTY, grid[r1, c1])
    return solve_alike(as_numbers(grids), options, board.ice_rows(), ROCK in grid)


def _most_won(board: Board, edits: list[CellEdit], rules: Rules) -> tuple[CellEdit, float]:
    """The edit after which random play wins most often, and its win rate."""
    no_search = replace(rules, budget=1)
    for seed, (plays, kept) in enumerate(_ROUNDS):
        rates = numbers(_solve(board, edits, SolveOptions(no_search, plays, seed))["win_rate"])
        edits = [edits[index] for index in np.argsort(-rates, kind="stable")[:kept]]
    return edits[0], float(rates.max())


def _edits(board: Board, reason: Reason, rules: Rules) -> Iterator[CellEdit]:
    """Every edit that could help, walls and rocks first and then the nearest."""
    if reason.code == "no_solution":
        cells = [cell for cell, _ in board.cells()]
        movers = _stuck_tiles(board, reason, rules)
    else:
        cells = sorted({blocked.cell for blocked in reason.routes})
        movers = list(reason.cells)
    yield from ((cell, cell) for cell in cells if board[cell] in (WALL, ROCK))
    for tile, other in _swaps(board, movers):
        leaves_the_shape = rules.holes != "fill" and board.is_hole(other)
        if not leaves_the_shape:
            yield tile, other


def _stuck_tiles(board: Board, reason: Reason, rules: Rules) -> list[Cell]:
    tiles = board.tiles()
    stuck_kinds = set(tiles)
    # Where nothing shifts, the kinds of a reason are stuck by themselves, so one of them must move.
    if reason.cells and is_monotone(rules):
        kinds = board.kinds()
        stuck_kinds = {kinds[r][c] for r, c in reason.cells}
    return sorted(cell for kind in stuck_kinds for cell in tiles[kind])


def _swaps(board: Board, movers: list[Cell]) -> Iterator[CellEdit]:
    """Each of these tiles with each cell that it may go to, the nearest first."""
    kinds = board.kinds()
    mover_set = set(movers)
    for distance in range(1, board.height + board.width - 1):
        for r, c in movers:
            for other in _cells_at(board, (r, c), distance):
                row, column = other
                is_repeat = other in mover_set and other < (r, c)
                if is_repeat or other in board.idle_ice:
                    continue
                if kinds[row][column] not in (WALL, ROCK, kinds[r][c]):
                    yield (r, c), other


def _cells_at(board: Board, cell: Cell, distance: int) -> Iterator[Cell]:
    """The cells that are so many steps along rows and columns from one, in reading order."""
    r, c = cell
    for row in range(max(r - distance, 0), min(r + distance + 1, board.height)):
        across = distance - abs(row - r)
        for column in sorted({c - across, c + across}):
            if 0 <= column < board.width:
                yield row, column


def _described(board: Board, edit: CellEdit, answer: str | None, rate: float | None) -> Repair:
    name, words = _name_and_words(board, edit)
    message = f"{words} makes it solvable"
    if answer:
        symbols = (board.symbol(TILE_SYMBOLS.index(letter) + 1) for letter in answer)
        message += f" ({', '.join(symbols) if board.numbered else answer})"
    if rate is not None:
        message += f", and random play then wins {percent(rate, 0)}"
    cells = tuple(dict.fromkeys(edit))
    edited = edited_rows(board.symbols(), cells, SYMBOLS[EMPTY])
    return Repair(name, cells, message, answer, tuple(map(tuple, edited)), rate)


def _name_and_words(board: Board, edit: CellEdit) -> tuple[str, str]:
    a, b = edit
    if a == b:
        what = "rock" if board[a] == ROCK else "wall"
        return f"remove_{what}", f"removing the {what} at {cell_name(a)}"
    if board[b] == EMPTY:
        return "move_tile", f"moving {board.symbol(board[a])} from {cell_name(a)} to {cell_name(b)}"
    return "swap_tiles", f"swapping {cell_name(a)} with {cell_name(b)}"
