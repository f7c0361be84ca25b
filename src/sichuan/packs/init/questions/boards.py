"""Which field holds the board."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from sichuan.inputs.boards.cells import has_rows_of_its_own, parse_board
from sichuan.inputs.boards.listed import KIND_NAMES, as_listed
from sichuan.inputs.boards.roles import board_names, find_name, may_be_a_board
from sichuan.inputs.boards.values import as_size
from sichuan.packs.check.unread import are_positions
from sichuan.packs.init.columns import Column, Records, most
from sichuan.packs.init.draft import Draft, field_options, no_field
from sichuan.packs.init.names import likeliest_first, resembles, usual_column
from sichuan.schemas.board import EMPTY_SYMBOLS, MAX_SIDE, WALL_SYMBOLS
from sichuan.schemas.options import MASK_ROLES, RULE_ROLES, ReadOptions

_FEWEST_CELLS = 4
_MOST_SIDES = 40  # fields that are tried as a height and a width
_MOST_FITTED = 20  # records that they are tried on
_PLAIN = ReadOptions()
_WITH_NAMES = ReadOptions(named_tiles=True)
_NO_TILES = {0, -1, "0", *EMPTY_SYMBOLS, *WALL_SYMBOLS}
_WORDS_OR_CODE = re.compile(r"[A-Z][a-z]{2}|[a-z]{2}[ ._][a-z]{2}|^`")
MOST_IN_A_MASK = 3  # symbols
_AXIS = r"(^| )({})( pos| index| idx)?$"


def guess_board(draft: Draft, records: Records) -> list[Column | None]:
    """Return what the board may be, the likeliest first. None stands for a rectangle of slots."""
    candidates = board_columns(records)
    usual = [each for each in records.columns if _is_usual_board(each, records)]
    if len(usual) == 1:
        return [*usual]
    if not (candidates := candidates or usual):
        return [None]
    columns: list[Column | None] = [*candidates]
    options = field_options("board", candidates)
    has_a_size = side_columns(records) or any(size_columns(records))
    if has_a_size and not _is_dealt(candidates[0]) and not candidates[0].mostly(as_listed):
        at = len(options) if resembles(candidates[0], "board") else 0
        columns.insert(at, None)
        options.insert(at, no_field("board", "none, so each level is a rectangle of slots"))
    draft.choose("Which field holds the board, or its shape?", options)
    if (name := draft.sure.get("field.board")) is None:
        return columns
    return [next((each for each in candidates if each.name == name), None)]


def _is_usual_board(column: Column, records: Records) -> bool:
    """Whether it is read with no setting."""
    own = [each.name for each in records.columns if len(each.keys) == 1]
    if column.name not in board_names(own, _PLAIN):
        return False
    if column.mostly(are_positions):
        return [each.name for each in _as_tiles(column, records)] == [column.name]
    has_cells = column.mostly(cells_in)
    return has_cells and column.mostly(lambda value: may_be_a_board(column.name, value, _PLAIN))


def board_columns(records: Records) -> list[Column]:
    """The fields whose values fit a board, with those that hold tiles first."""
    found = []
    for column in records.columns:
        if resembles(column, *MASK_ROLES) or column.is_called("solution|hint|answer"):
            continue
        inside = (f"{column.path}[].{inner.path}" for inner in column.inner)
        if column.mostly(are_positions):
            found += _as_tiles(column, records)
        else:
            wrapped = [each for text in inside for each in records.computed(text, column)]
            found += [each for each in wrapped if each.mostly(_is_2d)]
            found += [column] if _is_a_grid(column, records) else []
    return sorted(likeliest_first("board", found), key=lambda each: not _is_dealt(each))


def _is_a_grid(column: Column, records: Records) -> bool:
    if not column.mostly(lambda value: len(cells_in(value)) >= _FEWEST_CELLS):
        return False
    if column.mostly(_is_2d):
        return _is_dealt(column) or _is_a_mask(column) or resembles(column, "board")
    has_a_size = any(side_pairs(records, column)) or any(size_columns(records, column))
    is_named = resembles(column, "board") and not resembles(column, "counts")
    return (has_a_size or is_named) and (_is_dealt(column) or _is_a_mask(column))


def _rows_in(value: Any) -> list[Any]:
    """None at all for words, or for what is no grid."""
    if not isinstance(value, list | str) or as_listed(value):
        return []
    if isinstance(value, str) and _WORDS_OR_CODE.search(value):
        return []
    is_nested = isinstance(value[0], list)
    return parse_board(value, _WITH_NAMES if is_nested else _PLAIN, height=1).rows or []


def cells_in(value: Any) -> list[Any]:
    return [cell for row in _rows_in(value) for cell in row] if value else []


def _is_2d(value: Any) -> bool:
    rows = _rows_in(value) if has_rows_of_its_own(value) else []
    return len(rows) > 1 and len(set(map(len, rows))) == 1


def is_flat(column: Column) -> bool:
    return column.mostly(lambda value: not has_rows_of_its_own(value) and not as_listed(value))


def _tile_counts(value: Any) -> list[int]:
    cells = cells_in(value) or listed_kinds(value)
    return list(Counter(str(cell) for cell in cells if cell not in (*_NO_TILES, None)).values())


def listed_kinds(value: Any) -> list[Any]:
    tiles = (each for each in as_listed(value) or () if isinstance(each, dict))
    return [each.get(find_name(each, KIND_NAMES) or "") for each in tiles]


def _is_dealt(column: Column) -> bool:
    """Whether it holds several kinds of tile, of which most come in pairs."""
    counts = list(map(_tile_counts, column.given))
    are_paired = most(4 * sum(count % 2 for count in each) <= len(each) for each in counts)
    return are_paired and any(len(each) > 1 for each in counts)


def _is_a_mask(column: Column) -> bool:
    return column.mostly(lambda value: 0 < len(set(cells_in(value))) <= MOST_IN_A_MASK)


def side_pairs(records: Records, flat: Column) -> Iterator[tuple[Column, Column]]:
    """The fields of which the product is the number of cells."""
    for height, width in itertools.product(side_columns(records), repeat=2):
        if _fit(list(zip(height.numbers, width.numbers, strict=True)), flat):
            yield height, width


def side_columns(records: Records) -> list[Column]:
    others = [usual_column(role, records) for role in ("id", "kinds", "counts", *RULE_ROLES)]
    numbers = (each for each in records.columns if each.is_within(1, MAX_SIDE))
    return [each for each in numbers if each not in others][:_MOST_SIDES]


def size_columns(records: Records, flat: Column | None = None) -> Iterator[Column]:
    """The fields that hold two sides, which fit a flat board if one is given."""
    for column in records.columns:
        sizes = [as_size(value) or (0, 0) for value in column.values]
        are_sides = most(0 < min(size) <= max(size) <= MAX_SIDE for size in sizes)
        if are_sides and (flat is None or _fit(sizes, flat)):
            yield column


def _fit(sizes: list[tuple[int, int]], flat: Column) -> bool:
    sample = zip(sizes[:_MOST_FITTED], flat.values, strict=False)
    return most(h * w == len(cells_in(value)) for (h, w), value in sample if value)


def _as_tiles(column: Column, records: Records) -> list[Column]:
    """A list of cells as a board, once for each field of theirs that may be the kind."""
    kinds = [each for each in column.inner if resembles(each, "kind")]
    kinds = kinds or [each for each in column.inner if each.is_called("^id$| id$")]
    if not kinds:
        return as_cells(column, records) if resembles(column, "board") else []
    return [each for kind in kinds for each in as_cells(column, records, kind)]


def as_cells(
    column: Column, records: Records, kind: Column | None = None, test: str = ""
) -> list[Column]:
    """A list of cells, through an expression unless its own names are the usual ones."""
    is_usual = not kind or kind.name == find_name((each.name for each in column.inner), KIND_NAMES)
    if is_usual and not test and column.mostly(as_listed):
        return [column]
    rows, columns = (
        [each for each in column.inner if each.is_called(_AXIS.format(axis))]
        for axis in ("y|row|r", "x|col|column|c")
    )
    if not (rows and columns):
        return []
    parts = {"row": rows[0], "col": columns[0]} | ({"kind": kind} if kind else {})
    fields = ", ".join(f"{name}: {each.path}" for name, each in parts.items())
    return records.computed(f"{column.path}[{test}].{{{fields}}}", column)
