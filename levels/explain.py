"""One board at a time: solving it, and explaining its result."""

from typing import Any

import pyarrow as pa

from sichuan.core.explain.reasons import reason_for, steps_of
from sichuan.core.solvers.batch import solve_boards
from sichuan.levels.repairs import find_repair
from sichuan.readers.arrow.boards import boards_of, defects_of
from sichuan.readers.cells import as_side, read_level
from sichuan.schemas.board import BAD_SIZE, Board, picture
from sichuan.schemas.errors import UsageError
from sichuan.schemas.explanation import Explanation
from sichuan.schemas.level import Rows
from sichuan.schemas.options import ReadOptions, SolveOptions
from sichuan.schemas.results import Result
from sichuan.schemas.rules import Rules


def solve_one(
    board: Any, options: SolveOptions, case_sensitive: bool = False, size: tuple[Any, ...] = ()
) -> tuple[Rows, Result]:
    """A board from Python as rows, and its result."""
    sides = [as_side(_plain(side)) for side in size]
    if None in sides or BAD_SIZE in sides:
        raise UsageError(f"the height and width cannot be {size}; use whole numbers")
    heights, widths = [pa.array([side], pa.int32()) for side in sides] or (None, None)
    level = read_level(_plain(board), ReadOptions(), 1)
    boards, defects = boards_of([level.rows]), level.defect and defects_of([level])
    columns = solve_boards(boards, options, case_sensitive, heights, widths, defects)
    return level.rows, Result._from_row(
        {name: values[0].as_py() for name, values in columns.items()}
    )


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return _plain(value.tolist()) if hasattr(value, "tolist") else value


def explain_result(rows: Rows, result: Result, rules: Rules, case_sensitive: bool) -> Explanation:
    symbols = picture(rows, case_sensitive)
    if result.solvable is None:
        return Explanation(symbols, result)
    board = Board.parse(rows, case_sensitive)
    if result.solvable:
        return Explanation(symbols, result, steps_of(board, result, rules))
    reason = reason_for(board, result, rules)
    return Explanation(symbols, result, (), reason, find_repair(board, reason, rules))
