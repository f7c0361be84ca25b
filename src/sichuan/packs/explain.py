"""Explaining a level's result."""

from dataclasses import replace

from sichuan.core.explain.reasons import reason_for, steps_of
from sichuan.packs.repair.repairs import find_repair
from sichuan.packs.shapes import layout_of, layout_result, misshapen, slots_of
from sichuan.report.words import counted
from sichuan.schemas.board import Board
from sichuan.schemas.explanation import Explanation, Reason, Repair
from sichuan.schemas.level import CheckedLevel
from sichuan.schemas.rules import Rules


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
        return Explanation(level.picture(), result)
    board = level.parse()
    explanation = Explanation._of(board, result, level.rules)
    if result.solvable is None:
        return explanation
    if result.solvable:
        return replace(explanation, steps=steps_of(board, result, level.rules))
    reason, repair = knot_and_repair(board, reason_for(board, result, level.rules), level.rules)
    return replace(explanation, reason=reason, repair=repair)


def _explain_layout(level: CheckedLevel, layout: Board) -> Explanation:
    if defect := misshapen(level, layout):
        result = replace(level.result, error=defect.error, message=defect.message)
        return Explanation(level.picture(), result)
    slots = counted(slots_of(layout), "slot")
    message = f"it has {slots}; `sichuan validate FILE --deals 1000` deals it"
    return Explanation._of(layout, layout_result(level, layout, message), level.rules)
