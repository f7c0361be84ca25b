"""What a value in a tree is, where levels are expected: one board, several, or something else."""

import math
import re
from typing import Any

from sichuan.importers.hints import holds_objects
from sichuan.importers.nodes import Unevaluated
from sichuan.importers.signs import has_rows, holds_grid, is_grid, pairs_up
from sichuan.readers.cells import without_wrappers
from sichuan.readers.roles import plain_name
from sichuan.readers.values import as_number, as_side
from sichuan.schemas.board import MAX_SIDE

Size = tuple[int, int]


def is_entry(value: Any, key: str | None) -> bool:
    """Whether a value in a list or a table of levels is meant as one."""
    return key is None or isinstance(value, list) or has_rows(value)


def is_call(value: Any) -> bool:
    return isinstance(value, Unevaluated) and bool(
        re.match(r"`(new )?(?!function)[\w.]+\(", value)
    )


def is_joined_grid(value: Any) -> bool:
    return _is_joined(value) and is_grid(value)


def is_mistyped(value: Any) -> bool:
    """Whether a value that stands beside boards is one too, though it does not look like one."""
    return is_call(value) or (
        has_rows(value) and bool(re.search("[A-Za-z]", str(value)))
    )


def are_faulty_boards(value: Any) -> bool:
    """Whether a list has rows, or its first item has."""
    return isinstance(value, list) and any(map(has_rows, (value, *value[:1])))


def has_cells(value: Any) -> bool:
    """Whether a value has rows, or is one flat row, however faulty."""
    if (
        isinstance(value, list)
        and len(value) >= 4
        and all(type(cell) is int for cell in value)
    ):
        return True
    return has_rows(value) or (
        isinstance(value, str) and len(value) >= 4 and pairs_up(value)
    )


def is_flat(board: Any, size: Size) -> bool:
    """Whether a board is one row that has as many cells as this size."""
    if isinstance(board, str):
        cells = re.split(r"[\s,]+", board.strip())
        return not _is_joined(board) and math.prod(size) in (len(board), len(cells))
    is_flat = isinstance(board, list) and not any(
        isinstance(cell, list | dict) for cell in board
    )
    return is_flat and len(board) == math.prod(size)


def may_be_boards(value: Any, beside_a_pack: bool) -> bool:
    """Beside a list of levels, a list of words such as tags is no board, nor are its settings."""
    if isinstance(value, str):
        return is_grid(value) and (_is_joined(value) or not re.search(r"[\s,;]", value))
    if holds_grid(value):
        return True
    if beside_a_pack or holds_objects(value):
        return _has_rows_of_cells(value)
    return isinstance(value, list | dict)


def is_board(value: Any) -> bool:
    """Whether a value is one board, rather than a collection of them or something else."""
    if not isinstance(value, list):
        return isinstance(value, str)
    rows = without_wrappers(value)
    if any(isinstance(row, dict) or _is_joined(row) for row in rows):
        return False
    cells = [
        cell
        for row in rows
        if isinstance(row, list)
        for cell in row
        if type(cell) is not int
    ]
    if any(isinstance(cell, list | dict) for cell in cells):
        return False
    texts = (
        cell
        for cell in cells
        if isinstance(cell, str) and not isinstance(cell, Unevaluated)
    )
    words = sum(len(text) > 1 and as_number(text) is None for text in texts)
    return 2 * words <= sum(len(row) for row in rows if isinstance(row, list))


def _is_joined(value: Any) -> bool:
    return isinstance(value, str) and ("/" in value or "\n" in value)


def is_odd_board(key: str, value: Any) -> bool:
    """Under a name that can only mean one board, a number is one, and lists of words are cells."""
    is_odd = _has_rows_of_cells(value) or type(value) is int
    return is_odd and plain_name(key) in ("board", "grid")


def is_height(key: str, value: Any) -> bool:
    """`rows` may be a board, or how many it has."""
    is_number = plain_name(key) == "rows" and not isinstance(value, list)
    return is_number and 0 < (as_side(value) or 0) <= MAX_SIDE


def are_grids(value: Any) -> bool:
    return _has_rows_of_cells(value) and all(map(_has_rows_of_cells, value))


def are_flat_boards(value: Any, size: Size) -> bool:
    if size[0] < 2 or not isinstance(value, list) or not value:
        return False
    return all(is_flat(board, size) for board in value)


def _has_rows_of_cells(value: Any) -> bool:
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(row, list) for row in value)
    )
