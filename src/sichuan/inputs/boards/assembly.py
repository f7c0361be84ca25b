"""One level's board, from all the fields that have a part in it.

Those are its grid or its listed tiles, and its walls, rocks and ice, as grids or as lists.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from sichuan.inputs.boards.cells import TOO_LARGE, read_rows
from sichuan.inputs.boards.legend import Legend, legend_of
from sichuan.inputs.boards.listed import Size, as_listed, cells_of, grid_of
from sichuan.inputs.boards.masks import read_mask
from sichuan.inputs.boards.values import BadValue
from sichuan.schemas.board import (
    EMPTY,
    MAX_SIDE,
    ROCK,
    SLOT,
    WALL,
    Cell,
    Rows,
    cell_name,
    ice_fits,
)
from sichuan.schemas.options import MASK_ROLES, ReadOptions

Sides = tuple[int | None, int | None]  # as they are stated

_OBSTACLES = {"walls": WALL, "rocks": ROCK}


class Assembled(NamedTuple):
    """Rows in the pack's own legend, and the ice as a grid."""

    rows: Rows
    ice: Any


def assemble(
    by_role: Mapping[str, Any], sides: Sides, options: ReadOptions, is_layout: bool
) -> Assembled:
    """`is_layout` says that no field is meant to hold a board. Raises BadValue."""
    board = by_role.get("board")
    ice = by_role.get("ice")
    if listed := as_listed(board):
        rows = read_rows(grid_of(listed, _size(sides, options), options), options)
    elif is_layout and (options.names_any(MASK_ROLES) or as_listed(ice)):
        rows = _slots(_size(sides, options), legend_of(options))
    else:
        rows = read_rows(board, options, *sides)
    if not rows or len(set(map(len, rows))) > 1:  # the core says what is wrong with it
        return Assembled(rows, None if as_listed(ice) else ice)
    size = len(rows), len(rows[0])
    obstacle_roles = [role for role in _OBSTACLES if role in by_role]
    for role in obstacle_roles:
        with _about(role):
            rows = _with_obstacles(rows, _marked(by_role[role], role, size, options), role, options)
    if listed := as_listed(ice):
        with _about("ice"):
            ice = _as_mask(set(cells_of(listed, size, options)), size)
    return Assembled(rows, ice)


@contextmanager
def _about(role: str) -> Iterator[None]:
    try:
        yield
    except BadValue as error:
        code, problem, advice, *_ = error.defect
        raise BadValue(code, f"its {role}: {problem}", advice) from None


def _size(sides: Sides, options: ReadOptions) -> Size:
    """That of a level whose cells are listed."""
    height, width = (side or 0 for side in options.size or sides)
    if min(height, width) <= 0:
        advice = "give it `height` and `width`, or use --size HEIGHTxWIDTH"
        raise BadValue("size_mismatch", "it has no grid and no size", advice)
    if max(height, width) > MAX_SIDE:
        raise BadValue(TOO_LARGE.error, TOO_LARGE.problem, TOO_LARGE.advice)
    return height, width


def _slots(size: Size, legend: Legend) -> list[list[int]]:
    height, width = size
    return [[legend.any_number_for(SLOT)] * width for _ in range(height)]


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
