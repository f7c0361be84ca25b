"""One board at a time: solving it, and explaining its result."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from sichuan.core.explain.reasons import reason_for, steps_of
from sichuan.core.solvers.batch import solve_boards
from sichuan.inputs.boards.arrow.boards import columns_of
from sichuan.inputs.boards.arrow.doubts import find_doubts
from sichuan.inputs.boards.arrow.legends import relabel
from sichuan.inputs.boards.arrow.tile_names import grouped_names, with_tile_names
from sichuan.inputs.boards.cells import parse_board
from sichuan.inputs.boards.fields import read_ice
from sichuan.inputs.boards.legend import legend_of
from sichuan.inputs.boards.values import as_side
from sichuan.inputs.decoder import first_defects
from sichuan.inputs.formats.adapter import as_plain_values
from sichuan.packs.pack import rows_of, with_result
from sichuan.packs.repair.repairs import find_repair
from sichuan.packs.shapes import layout_of, layout_result, misshapen, slots_of
from sichuan.report.words import counted
from sichuan.schemas.board import BAD_SIZE, Board
from sichuan.schemas.chunks import BOARD, DEFECT, NAMES, BoardRules
from sichuan.schemas.columns import as_text, decoded
from sichuan.schemas.errors import UsageError
from sichuan.schemas.explanation import Explanation, Reason, Repair
from sichuan.schemas.level import CheckedLevel, PackLevel
from sichuan.schemas.options import Profile
from sichuan.schemas.results import Result
from sichuan.schemas.rules import Rules


def solve_one(
    board: Any, profile: Profile, ice: Any = None, size: tuple[Any, ...] = ()
) -> CheckedLevel:
    """A board from Python as a level, with its result."""
    read = profile.read
    heights, widths = _size_columns(size)
    parsed = parse_board(as_plain_values(board), read)
    board_rules = BoardRules.of(profile.solve.rules, 1, rocks=read.has_rocks)
    read_columns = columns_of([parsed])
    typed = read_columns[BOARD]
    boards = relabel(typed, legend_of(read), board_rules)
    frozen, bad_ice = (
        (None, None) if ice is None else read_ice(pa.array([as_text(as_plain_values(ice))]))
    )
    bad_board = read_columns[DEFECT] if parsed.defect else None
    bad_names = grouped_names(read_columns[NAMES], board_rules) if parsed.names else None
    in_doubt = find_doubts(typed, boards, read, board_rules, np.array([parsed.has_blanks]))
    columns = solve_boards(
        boards,
        profile.solve,
        read.tells_cases_apart,
        heights,
        widths,
        defects=first_defects(bad_board, bad_ice, bad_names, in_doubt),
        ice=frozen,
        rules=board_rules if ice is not None or read.has_rocks else None,
    )
    if parsed.names:
        columns = with_tile_names(columns, read_columns[NAMES])
    level = PackLevel(
        names=parsed.names or (),
        rows=next(rows_of(boards)),
        ice=decoded(frozen[0].as_py()) if frozen else None,
        profile=profile,
        rules=profile.solve.rules,
    )
    return with_result(level, {name: values[0].as_py() for name, values in columns.items()})


def _size_columns(size: tuple[Any, ...]) -> tuple[pa.Array | None, pa.Array | None]:
    """A stated height and width, each as a column of one row."""
    if not size:
        return None, None
    sides = [as_side(as_plain_values(side)) for side in size]
    if None in sides or BAD_SIZE in sides:
        raise UsageError(f"the height and width cannot be {size}; use whole numbers")
    height, width = sides
    return pa.array([height], pa.int32()), pa.array([width], pa.int32())


def knot_and_repair(board: Board, reason: Reason, rules: Rules) -> tuple[Reason, Repair | None]:
    """The reason with the tiles that are to blame, and an edit that frees them."""
    if reason.code == "no_solution":
        from sichuan.core.explain.knots import with_knot  # the default rules start sooner without

        reason = with_knot(reason, board, rules)
    return reason, find_repair(board, reason, rules)


def explain_level(level: CheckedLevel, as_layout: bool = False) -> Explanation:
    """With `as_layout`, a level that has slots is shown as a layout, rather than as invalid."""
    result = level.result
    if as_layout and (layout := layout_of(level)):
        return _explain_layout(level, layout)
    if result.status == "invalid":
        return _explain_invalid(level, result)
    board = level.parse()
    explanation = Explanation._of(board, result, level.rules)
    if result.solvable is None:
        return explanation
    if result.solvable:
        return replace(explanation, steps=steps_of(board, result, level.rules))
    reason, repair = knot_and_repair(board, reason_for(board, result, level.rules), level.rules)
    return replace(explanation, reason=reason, repair=repair)


def _explain_invalid(level: CheckedLevel, result: Result) -> Explanation:
    return Explanation(level.picture(), result)


def _explain_layout(level: CheckedLevel, layout: Board) -> Explanation:
    if defect := misshapen(level, layout):
        result = replace(level.result, error=defect.error, message=defect.message)
        return _explain_invalid(level, result)
    slots = counted(slots_of(layout), "slot")
    message = f"it has {slots}; `sichuan validate FILE --deals 1000` deals it"
    return Explanation._of(layout, layout_result(level, layout, message), level.rules)
