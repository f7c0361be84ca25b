"""Settling a role, and the plain roles: which fields hold the board and the id."""

from collections.abc import Iterator, Sequence
from typing import Any

from sichuan.inputs.boards.listed import KIND_NAMES, as_listed
from sichuan.inputs.boards.roles import USUAL_NAMES, board_names, find_name
from sichuan.packs.init.cell_counts import count_cells
from sichuan.packs.init.columns import Column
from sichuan.packs.init.draft import Choice, Draft, Option
from sichuan.packs.signs import (
    FEWEST_CELLS,
    are_coordinates,
    has_rows,
    is_flat_board,
    is_grid,
)
from sichuan.schemas.options import ReadOptions

NOT_THE_BOARD = r"\bice\b|frozen|frost|wall|rock|stone|block|obstacle|solution|hint|answer"
_ID = r"^(level |stage )?(id|uid|sn|no|num|number|index|key|code|name|stage)$| (id|name)$"
_AXIS = r"(^| )({})( pos| index| idx)?$"
_KIND = r"kind|type|colou?r|icon|value|^tile$|^id$| id$"


def settle(draft: Draft, role: str, candidates: Sequence[Column], why: str) -> Column | None:
    """Give a role to its only candidate, or make a choice of several. Returns the likeliest."""
    if len(candidates) > 1:
        offer(draft, role, candidates, f"Which field is the {role}? Each {why}.")
    elif candidates:
        assign(draft, role, candidates[0], why)
    return candidates[0] if candidates else None


def assign(draft: Draft, role: str, column: Column, why: str) -> None:
    draft.set(("field", role), column.name, f"it {why}")


def offer(
    draft: Draft, role: str, candidates: Sequence[Column], question: str, *others: Option
) -> None:
    options = [Option({("field", role): each.name}, example_of(each)) for each in candidates]
    draft.choose(Choice(question, [*options, *others]))


def example_of(column: Column) -> str:
    shown = str(column.given[0]) if column.given else "nothing"
    return f"the first level has {shown if len(shown) < 40 else shown[:36] + ' ...'}"


def usual_column(role: str, columns: Sequence[Column]) -> Column | None:
    """The field that plays a role without any setting."""
    own = {each.name: each for each in columns if len(each.keys) == 1}
    return own.get(find_name(own, USUAL_NAMES[role]) or "")


def guess_id(draft: Draft, columns: Sequence[Column]) -> None:
    if usual_column("id", columns):
        return
    unique = [each for each in columns if each.is_called(_ID) and _is_unique(each)]
    if unique:
        assign(draft, "id", unique[0], "is called like an id, and differs from level to level")


def _is_unique(column: Column) -> bool:
    plain = {value for value in column.given if isinstance(value, int | str)}
    return len(plain) == len(column.values)


def guess_board(draft: Draft, columns: Sequence[Column]) -> Column | None:
    boards = board_columns(columns)
    usual = board_names([each.name for each in columns], ReadOptions())
    if len(boards) == 1 and [boards[0].name] == usual:
        draft.remarks.append(f"The field {boards[0].name} holds the board, as its name says.")
        return boards[0]
    return settle(draft, "board", boards, "holds the cells of a board")


def board_columns(columns: Sequence[Column]) -> list[Column]:
    """The fields that may be the board, of the first sort that has any."""
    free = [each for each in columns if not each.is_called(NOT_THE_BOARD)]
    for found in (
        [each for each in free if each.mostly(_is_2d)],
        [each for each in map(_as_tiles, free) if each],
        [rows for each in free for rows in _wrapped_rows(each)],
        [each for each in free if each.mostly(is_flat)],
    ):
        named = board_names([each.name for each in found], ReadOptions())
        if found:
            return [each for each in found if each.name in named] or found
    return []


def _is_2d(value: Any) -> bool:
    return has_rows(value) and not is_flat(value)


def is_flat(value: Any) -> bool:
    """Whether a value is one run of cells, which needs a size."""
    if count_cells(value) < FEWEST_CELLS:
        return False
    if isinstance(value, list):
        return is_flat_board(value) or _is_mask(value)
    return "/" not in value and "\n" not in value and ";" not in value and is_grid(value)


def _is_mask(cells: list[Any]) -> bool:
    return all(type(cell) is int for cell in cells) and len(set(cells)) <= 2


def _wrapped_rows(column: Column) -> Iterator[Column]:
    """As in `rows[].cells`."""
    projections = map(column.projected, column.inner())
    return (rows for rows in projections if rows.mostly(_is_2d))


def _as_tiles(column: Column) -> Column | None:
    """A list of cells that have kinds, or that has a board's name."""
    kinds = [each for each in column.inner() if each.is_called(_KIND)]
    if not (kinds or board_names([column.keys[-1]], ReadOptions())):
        return None
    # A tile's own `id` is its kind only if nothing else is.
    kinds.sort(key=lambda each: each.is_called("id$"))
    return as_cells(column, kinds[0] if kinds else None)


def as_cells(column: Column, kind: Column | None = None) -> Column | None:
    """A list of cells, through an expression if its own names are not the usual ones."""
    if not column.mostly(are_coordinates):
        return None
    inner = column.inner()
    names = [each.name for each in inner]
    is_usual = not kind or kind.name == find_name(names, KIND_NAMES)
    if is_usual and column.mostly(as_listed):
        return column
    rows, cols = (
        [each for each in inner if each.is_called(_AXIS.format(axis))]
        for axis in ("y|row|r", "x|col|column|c")
    )
    if not (rows and cols):
        return None
    parts = {"row": rows[0], "col": cols[0]} | ({"kind": kind} if kind else {})
    fields = ", ".join(f"{name}: {each.path}" for name, each in parts.items())
    values = [
        [dict(zip(parts, cell, strict=True)) for cell in zip(*lists, strict=True)]
        if all(lists)
        else None
        for lists in zip(*(column.projected(each).values for each in parts.values()), strict=True)
    ]
    return Column(column.keys, values, f"{column.path}[].{{{fields}}}")
