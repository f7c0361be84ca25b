"""One level's board, from all the fields that have a part in it.

Those are its grid or its listed tiles, and its walls, rocks and ice, as grids or as lists.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from sichuan.inputs.boards.cells import Parsed, read_board, sized
from sichuan.inputs.boards.legend import legend_of
from sichuan.inputs.boards.listed import as_listed, cells_of
from sichuan.inputs.boards.masks import read_mask
from sichuan.inputs.boards.values import BadValue, as_side, as_size
from sichuan.schemas.board import EMPTY, ROCK, SLOT, WALL, Cell, Rows, Size, cell_name, ice_fits
from sichuan.schemas.options import MASK_ROLES, ReadOptions

Sides = tuple[int | None, int | None]  # as they are stated

_OBSTACLES = {"walls": WALL, "rocks": ROCK}


def stated_sides(by_role: Mapping[str, Any]) -> Sides:
    """The height and the width, each of which may be None or BAD_SIZE."""
    if size := as_size(by_role.get("size")):
        return size
    return as_side(by_role.get("height")), as_side(by_role.get("width"))


def is_all_slots(by_role: Mapping[str, Any]) -> bool:
    """For a level whose board has no cells. If it has a board field, it must say what to deal."""
    is_dealt = any(by_role.get(role) not in (None, "") for role in ("kinds", "counts"))
    return is_dealt or "board" not in by_role


def assemble(by_role: Mapping[str, Any], sides: Sides, options: ReadOptions) -> tuple[Parsed, Any]:
    """The board in the pack's own legend, and its ice as a grid."""
    try:
        board = read_board(by_role.get("board"), options, *sides)
        rows, ice = _with_marks(board.rows, by_role, sides, options)
    except BadValue as error:
        return Parsed(None, error.defect), None
    return board if rows is board.rows else board._replace(rows=rows), ice


def _with_marks(
    rows: Rows, by_role: Mapping[str, Any], sides: Sides, options: ReadOptions
) -> tuple[Rows, Any]:
    ice = by_role.get("ice")
    if rows and by_role.keys().isdisjoint(MASK_ROLES):
        return rows, None
    if not rows and is_all_slots(by_role) and (options.names_any(MASK_ROLES) or as_listed(ice)):
        height, width = sized(*options.size or sides)
        rows = [[legend_of(options).any_number_for(SLOT)] * width for _ in range(height)]
    if not rows or len(set(map(len, rows))) > 1:  # the core says what is wrong with it
        return rows, None if as_listed(ice) else ice
    size = len(rows), len(rows[0])
    obstacle_roles = [role for role in _OBSTACLES if role in by_role]
    for role in obstacle_roles:
        with _about(role):
            rows = _with_obstacles(rows, _marked(by_role[role], role, size, options), role, options)
    if listed := as_listed(ice):
        with _about("ice"):
            ice = _as_mask(set(cells_of(listed, size, options)), size)
    return rows, ice


@contextmanager
def _about(role: str) -> Iterator[None]:
    try:
        yield
    except BadValue as error:
        code, problem, advice, *_ = error.defect
        raise BadValue(code, f"its {role}: {problem}", advice) from None


def _marked(value: Any, role: str, size: Size, options: ReadOptions) -> list[Cell]:
    if listed := as_listed(value):
        return cells_of(listed, size, options)
    mask = read_mask(value, role) or []
    marks = "".join(mask)
    height, width = size
    if mask and not ice_fits(len(mask), len(marks), height, height * width):
        problem = f"the grid is {len(mask)} x {len(mask[0])}, but the board is {height} x {width}"
        raise BadValue("size_mismatch", problem, "correct one")
    return [divmod(index, width) for index, mark in enumerate(marks) if mark == "1"]


def _with_obstacles(rows: Any, cells: list[Cell], role: str, options: ReadOptions) -> Any:
    legend = legend_of(options)
    obstacle = _OBSTACLES[role]
    is_text = isinstance(rows[0], str)
    spelled = legend.symbol_for(obstacle) if is_text else legend.any_number_for(obstacle)
    grid = list(map(list, rows))
    for row, column in cells:
        if legend.meaning_of(grid[row][column]) not in (EMPTY, SLOT, obstacle):
            problem = f"{cell_name((row, column))} holds something else already"
            advice = "empty the cell, or name the board's symbol for it with a code flag"
            raise BadValue("ambiguous_cell", problem, advice)
        grid[row][column] = spelled
    return list(map("".join, grid)) if is_text else grid


def _as_mask(cells: set[Cell], size: Size) -> list[str]:
    height, width = size
    return [
        "".join("1" if (row, column) in cells else "0" for column in range(width))
        for row in range(height)
    ]
