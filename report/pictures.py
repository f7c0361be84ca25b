"""Boards and explanations as text."""

from collections.abc import Collection, Sequence

from sichuan.report.words import counted, printable
from sichuan.schemas.board import Cell, cell_name
from sichuan.schemas.explanation import Explanation

_MOST_ROWS, _MOST_COLUMNS = 24, 36
_ROUTES_SHOWN = 24


def draw(symbols: Sequence[Sequence[str]], marks: Collection[Cell] = ()) -> list[str]:
    """A board with its marked cells in brackets. Of a large one, the part round the first mark."""
    row, column = min(marks, default=(0, 0))
    height, width = len(symbols), max(map(len, symbols), default=0)
    top = max(0, min(row - _MOST_ROWS // 2, height - _MOST_ROWS))
    left = max(0, min(column - _MOST_COLUMNS // 2, width - _MOST_COLUMNS))
    window = [
        list(map(printable, cells[left : left + _MOST_COLUMNS]))
        for cells in symbols[top : top + _MOST_ROWS]
    ]
    size = max((len(cell) for cells in window for cell in cells), default=1)
    lines = []
    for r, cells in enumerate(window, top):
        framed = (
            ("[{}]" if (r, c) in marks else " {} ").format(cell.rjust(size))
            for c, cell in enumerate(cells, left)
        )
        lines.append(("   " + "".join(framed)).rstrip())
    if height > _MOST_ROWS or width > _MOST_COLUMNS:
        lines.append(f"    (part of the board, from {cell_name((top, left))})")
    return lines


def _route(route: Sequence[Cell]) -> str:
    return " > ".join(f"({row + 1},{column + 1})" for row, column in route)


def explanation_text(explanation: Explanation) -> str:
    result, reason = explanation.result, explanation.reason
    picture = draw(explanation.board, reason.cells if reason else ())
    if result.status == "solved":
        headline = f"solved in {counted(len(explanation.steps), 'move')}"
        lines = [headline + (f": {result.answer}" if result.answer else ""), *picture]
        lines.append("routes, as (row,column) from 1:")
        for number, step in enumerate(explanation.steps, 1):
            falls = f", which drops {counted(len(step.falls), 'tile')}"
            lines.append(
                f"{number:>4}. {step.tile}  {_route(step.route)}{falls if step.falls else ''}"
            )
        return "\n".join(lines)
    if not reason:
        return "\n".join(
            [f"{result.status}[{result.error}]: {printable(result.message)}", *picture]
        )
    lines = [f"impossible[{reason.code}]: {reason.message}", *picture]
    for blocked in reason.routes[:_ROUTES_SHOWN]:
        blocker = "a wall" if blocked.blocker == "*" else blocked.blocker
        lines.append(
            f"  {blocked.tile}: {_route(blocked.route)} is blocked "
            f"by {blocker} at {cell_name(blocked.cell)}"
        )
    if len(reason.routes) > _ROUTES_SHOWN:
        lines.append(f"  and {len(reason.routes) - _ROUTES_SHOWN} more routes, which --json lists")
    repair = explanation.repair
    return "\n".join([*lines, f"help: {repair.message if repair else reason.without_repair}"])
