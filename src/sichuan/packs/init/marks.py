"""Which fields hold ice, walls and rocks, and what listed cells count from."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from sichuan.inputs.boards.listed import as_listed
from sichuan.inputs.boards.masks import read_mask
from sichuan.inputs.boards.roles import axes_among
from sichuan.inputs.boards.values import BadValue, as_number
from sichuan.packs.init.columns import Column, most
from sichuan.packs.init.draft import Choice, Draft, Key, Option
from sichuan.packs.init.fields import as_cells, assign
from sichuan.packs.init.sizes import Size
from sichuan.schemas.board import Cell

_SURE_NAMES = {"ice": r"\biced?\b|frozen|frost|freez", "walls": r"\bwalls?\b"}
_MEANINGS = {
    "walls": "walls, which stay where they are",
    "rocks": "rocks, which shift with the tiles",
    "ice": "frozen tiles",
}
_PAIR_ORDERS = {
    "row first": "[*].{row: [0], col: [1]}",
    "column first": "[*].{row: [1], col: [0]}",
}
OBSTACLE = r"block|wall|obstacle|\brock|stone|\bholes?\b|\block|\biced?\b|frozen|frost|crate"
_ABOUT_A_BOARD = r"solution|hint"


def guess_marks(
    draft: Draft, columns: Sequence[Column], board: Column | None, sizes: list[Size] | None
) -> list[Column]:
    """Returns the fields that mark cells."""
    marks = list(mark_columns(columns, board, sizes))
    taken = set[str]()
    for column in marks:
        role = next((role for role, name in _SURE_NAMES.items() if column.is_called(name)), None)
        if role and role not in taken and not _is_of_pairs(column):
            taken.add(role)
            _assign(draft, role, column)
        else:
            _ask_for_role(draft, column, [role for role in _MEANINGS if role not in taken])
    return marks


def mark_columns(
    columns: Sequence[Column], board: Column | None = None, sizes: list[Size] | None = None
) -> Iterator[Column]:
    for column in columns:
        is_the_board = board and board.keys[: len(column.keys)] == column.keys
        if is_the_board or column.is_called(_ABOUT_A_BOARD):
            continue
        if listed := as_cells(column):
            yield listed
        elif sizes and _are_masks(column, sizes):
            yield column
        elif column.is_called(OBSTACLE) and column.mostly(_are_pairs):
            cells = [
                [{"row": r, "col": c} for r, c in each] if _are_pairs(each) else None
                for each in column.values
            ]
            yield Column(column.keys, cells, column.path + _PAIR_ORDERS["row first"])


def _are_pairs(value: Any) -> bool:
    """As in `[[0, 1], [2, 3]]`."""
    return isinstance(value, list) and all(
        isinstance(pair, list) and len(pair) == 2 and None not in map(as_number, pair)
        for pair in value
    )


def _is_of_pairs(column: Column) -> bool:
    return column.name.endswith(_PAIR_ORDERS["row first"])


def _are_masks(column: Column, sizes: list[Size]) -> bool:
    given = (pair for pair in zip(column.values, sizes, strict=True) if pair[0] in column.given)
    return most(_is_mask(value, size) for value, size in given)


def _is_mask(value: Any, size: Size) -> bool:
    """A list of different numbers is something else, such as the scores for stars."""
    if not isinstance(value, list | str):
        return False
    try:
        marks = "".join(read_mask(value, "ice") or ())
    except BadValue:
        return False
    return len(marks) == math.prod(size) and "0" in marks


def _assign(draft: Draft, role: str, column: Column) -> None:
    if column.words == role == "ice" and not column.expression:
        draft.remarks.append(f"The field {column.name} holds the ice, as its name says.")
    else:
        assign(draft, role, column, f"marks cells, and is called like {role}")


def _ask_for_role(draft: Draft, column: Column, roles: list[str]) -> None:
    names = {"": column.name}
    if _is_of_pairs(column):
        names = {f", {order}": column.path + ending for order, ending in _PAIR_ORDERS.items()}
    options = [
        Option({("field", role): name}, _MEANINGS[role] + order)
        for role in roles
        for order, name in names.items()
    ]
    ignoring: dict[Key, Any] = {"ignore-field": [column.keys[0]]}
    options.append(Option(ignoring, "nothing that a verdict rests on"))
    options.append(Option({}, "something else, such as empty cells; that needs an --adapter"))
    draft.choose(Choice(f"What are the cells in the field {column.path}?", options))


def listed_cells(columns: Sequence[Column]) -> Iterator[tuple[int, Cell]]:
    """Every cell that these fields list, as it is written, with the index of its level."""
    for column in columns:
        for index, value in enumerate(column.values):
            for item in as_listed(value) or ():
                if isinstance(item, dict) and (axes := axes_among(tuple(item))):
                    row, col = (as_number(item[name]) or 0 for name in axes)
                    yield index, (row, col)


def guess_first_index(
    draft: Draft, cells: list[tuple[int, Cell]], sizes: list[Size] | None
) -> None:
    if not cells:
        return
    if any(0 in cell for _, cell in cells):
        draft.remarks.append("Listed cells count from 0, since some stand in row or column 0.")
    elif sizes and any(_is_past_the_edge(cell, sizes[index]) for index, cell in cells):
        draft.set(
            "first-index", 1, "no listed cell is in row or column 0, and some are in the last"
        )
    else:
        options = [
            Option({"first-index": first}, f"the top row is row {first}") for first in (1, 0)
        ]
        draft.choose(Choice("What do the rows and columns of listed cells count from?", options))


def _is_past_the_edge(cell: Cell, size: Size) -> bool:
    """If it counts from 0."""
    return any(index == side for index, side in zip(cell, size, strict=True))
