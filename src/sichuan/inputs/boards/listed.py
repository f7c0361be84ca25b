"""Cells that are listed one by one, as in `[{"row": 1, "col": 3, "kind": 7}, ...]`."""

from collections.abc import Iterable
from typing import Any

from sichuan.inputs.boards.legend import Legend, legend_of
from sichuan.inputs.boards.roles import axes_among, find_name
from sichuan.inputs.boards.values import BadValue, as_number, from_json_text
from sichuan.schemas.board import SLOT, Cell, Size
from sichuan.schemas.options import ReadOptions

Listed = list[dict[str, Any]]

KIND_NAMES = ("kind", "id")


def as_listed(value: Any) -> Listed | None:
    """The cells that a value lists, if it lists any. XML cannot tell one from a list of one."""
    if isinstance(value, str) and "{" in value and ":" in value:
        value = from_json_text(value)
    items = [value] if isinstance(value, dict) else value
    if not (isinstance(items, list) and items and isinstance(items[0], dict)):
        return None
    return items if any(map(_has_axes, items)) else None


def _has_axes(item: Any) -> bool:
    return isinstance(item, dict) and axes_among(tuple(item)) is not None


def cells_of(items: Listed, size: Size, options: ReadOptions) -> list[Cell]:
    return [_cell(item, number, size, options.first_index) for number, item in enumerate(items, 1)]


def _cell(item: Any, number: int, size: Size, first: int) -> Cell:
    names = axes_among(tuple(item)) if isinstance(item, dict) else None
    row, column = (as_number(item[name]) for name in names) if names else (None, None)
    if row is None or column is None:
        problem = f"item {number} of the list has no row and column"
        raise BadValue("bad_record", problem, "give it two whole numbers")
    height, width = size
    if not (0 <= row - first < height and 0 <= column - first < width):
        problem = f"row {row}, column {column} is outside a board of {height} x {width}"
        advice = f"correct it or the size, or use --first-index {1 - first}"
        raise BadValue("size_mismatch", f"{problem} that counts from {first}", advice)
    return row - first, column - first


def grid_of(items: Listed, size: Size, options: ReadOptions) -> list[list[Any]]:
    """A board that is listed, in the pack's own legend. A cell that has no kind is a slot."""
    legend = legend_of(options)
    kinds = [_kind(item, legend) for item in filter(_has_axes, items)]
    slot = _slot_among(kinds, legend)
    height, width = size
    grid: list[list[Any]] = [[""] * width for _ in range(height)]
    for (row, column), kind in zip(cells_of(items, size, options), kinds, strict=True):
        if grid[row][column] != "":
            first = options.first_index
            problem = f"row {row + first}, column {column + first} is listed twice"
            raise BadValue("bad_record", problem, "remove one, since tiles cannot be stacked")
        grid[row][column] = slot if kind is None else kind
    return grid


def _kind(item: dict[str, Any], legend: Legend) -> Any:
    name = find_name(item, KIND_NAMES)
    if name is None and len(item) == 2:
        return None
    if name is None or item[name] in (None, ""):
        problem = f"a listed cell has no `kind` or `id`, but has {', '.join(map(repr, item))}"
        advice = "name its kind, as with --field 'board=tiles[].{row: row, col: col, kind: type}'"
        raise BadValue("bad_record", problem, advice)
    if as_number(item[name]) == 0 and 0 not in legend.numbers:
        problem = "a listed cell is of kind 0, which could be an empty cell or a tile"
        raise BadValue("ambiguous_cell", problem, "say which with --empty-code 0 or --tile-code 0")
    return item[name]


def _slot_among(kinds: Iterable[Any], legend: Legend) -> int | str:
    has_letters = any(kind is not None and as_number(kind) is None for kind in kinds)
    return legend.symbol_for(SLOT) if has_letters else legend.any_number_for(SLOT)
