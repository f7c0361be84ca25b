"""One board at a time: solving it, and explaining its result."""

from dataclasses import replace
from typing import Any

import pyarrow as pa

from sichuan.core.explain.reasons import reason_for, steps_of
from sichuan.core.solvers.batch import solve_boards
from sichuan.importers.adapter import plain
from sichuan.levels.pack import checked, rows_of
from sichuan.levels.repairs import find_repair
from sichuan.levels.shapes import layout_of, misshapen, slots_of
from sichuan.readers.arrow.boards import boards_of, defects_of
from sichuan.readers.arrow.doubts import find_doubts
from sichuan.readers.arrow.legends import relabel
from sichuan.readers.cells import parse_board
from sichuan.readers.decoder import first_defects
from sichuan.readers.fields import read_ice
from sichuan.readers.legend import legend_of
from sichuan.readers.values import as_side
from sichuan.report.words import counted
from sichuan.schemas.board import BAD_SIZE, Board, picture
from sichuan.schemas.chunks import BoardRules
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
    read, rules, sides = profile.read, profile.solve.rules, [as_side(plain(side)) for side in size]
    if None in sides or BAD_SIZE in sides:
        raise UsageError(f"the height and width cannot be {size}; use whole numbers")
    heights, widths = [pa.array([side], pa.int32()) for side in sides] or (None, None)
    parsed, own_rules = (
        parse_board(plain(board), read),
        BoardRules.of(rules, 1, bool(read.rock_code)),
    )
    typed = boards_of([parsed.rows])
    boards = relabel(typed, legend_of(read), own_rules)
    frozen, bad_ice = (None, None) if ice is None else read_ice(pa.array([as_text(plain(ice))]))
    bad_board = defects_of([parsed]) if parsed.defect else None
    defects = first_defects(bad_board, bad_ice, find_doubts(typed, boards, read, own_rules))
    beside = (
        heights,
        widths,
        defects,
        None,
        frozen,
        own_rules if ice is not None or read.rock_code else None,
    )
    columns = solve_boards(boards, profile.solve, read.tells_cases_apart, *beside)
    named = PackLevel(
        rows=next(rows_of(boards)),
        ice=frozen and decoded(frozen[0].as_py()),
        profile=profile,
        rules=rules,
    )
    return checked(named, {name: values[0].as_py() for name, values in columns.items()})


def reason_and_repair(board: Board, result: Result, rules: Rules) -> tuple[Reason, Repair | None]:
    if (reason := reason_for(board, result, rules)).code == "no_solution":
        from sichuan.core.explain.knots import with_knot  # the default rules start sooner without

        reason = with_knot(reason, board, rules)
    return reason, find_repair(board, reason, rules)


def explain_level(level: CheckedLevel, as_layout: bool = False) -> Explanation:
    result, symbols = level.result, picture(level.rows, level.profile.read.tells_cases_apart)
    if as_layout and (layout := layout_of(level)):
        if defect := misshapen(level, layout):
            return Explanation(symbols, replace(result, error=defect.error, message=defect.message))
        slots = counted(slots_of(layout), "slot")
        message = f"it has {slots}; `sichuan validate FILE --deals 1000` deals it"
        result = replace(result, status="layout", error=None, message=message)
        return Explanation._of(
            layout, replace(result, height=layout.height, width=layout.width), level.rules
        )
    if result.status == "invalid":
        return Explanation(symbols, result)
    found = Explanation._of(board := level.parse(), result, level.rules)
    if result.solvable is None:
        return found
    if result.solvable:
        return replace(found, steps=steps_of(board, result, level.rules))
    reason, repair = reason_and_repair(board, result, level.rules)
    return replace(found, reason=reason, repair=repair)
