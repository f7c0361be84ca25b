"""What a value in a tree is, where levels are expected: one board, several, or something else."""

import math
import re
from typing import Any

from sichuan.inputs.boards.cells import without_wrappers
from sichuan.inputs.boards.roles import plain_name
from sichuan.inputs.boards.values import as_number, as_side
from sichuan.inputs.formats.documents.nodes import Unevaluated
from sichuan.inputs.formats.records import HeightAndWidth
from sichuan.inputs.formats.signs import (
    FEWEST_CELLS,
    has_rows,
    holds_grid,
    holds_objects,
    is_grid,
    pairs_up,
)
from sichuan.schemas.board import MAX_SIDE

_SURE_BOARD_NAMES = ("board", "grid")  # unlike `map` or `data`, these can mean nothing else


def is_meant_as_a_level(value: Any, key: str | None) -> bool:
    """In a pack, every item of a list is. A value under a key is if it is a list, or has rows."""
    return key is None or isinstance(value, list) or has_rows(value)


def is_call(value: Any) -> bool:
    """Whether it is a script's call, such as `makeLevel(3)`."""
    return isinstance(value, Unevaluated) and bool(re.match(r"`(new )?(?!function)[\w.]+\(", value))


def is_joined_grid(value: Any) -> bool:
    return _is_joined(value) and is_grid(value)


def is_mistyped(value: Any) -> bool:
    """Whether a value that stands beside boards is one too, though it does not look like one."""
    return is_call(value) or (has_rows(value) and bool(re.search("[A-Za-z]", str(value))))


def are_faulty_boards(value: Any) -> bool:
    """Whether a list has rows, or its first item has."""
    return isinstance(value, list) and any(map(has_rows, (value, *value[:1])))


def has_cells(value: Any) -> bool:
    """Whether a value has rows, or is one flat row, however faulty."""
    return _is_flat_row(value) or has_rows(value)


def _is_flat_row(value: Any) -> bool:
    if not isinstance(value, list | str) or len(value) < FEWEST_CELLS:
        return False
    return pairs_up(value) if isinstance(value, str) else all(type(cell) is int for cell in value)


def is_flat(board: Any, size: HeightAndWidth) -> bool:
    """Whether a board is one row that has as many cells as this size."""
    if isinstance(board, str):
        cells = re.split(r"[\s,]+", board.strip())
        return not _is_joined(board) and math.prod(size) in (len(board), len(cells))
    is_one_row = isinstance(board, list) and not _has_containers(board)
    return is_one_row and len(board) == math.prod(size)


def may_be_boards(value: Any, beside_a_pack: bool) -> bool:
    """Beside a list of levels, a list of words such as tags is no board, nor are its settings."""
    if isinstance(value, str):
        return is_grid(value) and (_is_joined(value) or not re.search(r"[\s,;]", value))
    if holds_grid(value):
        return True
    if beside_a_pack or holds_objects(value):
        return _is_list_of_lists(value)
    return isinstance(value, list | dict)


def is_board(value: Any) -> bool:
    """Whether a value is one board, rather than a collection of them or something else."""
    if not isinstance(value, list):
        return isinstance(value, str)
    rows = without_wrappers(value)
    if any(isinstance(row, dict) or _is_joined(row) for row in rows):
        return False
    return _hold_cells([row for row in rows if isinstance(row, list)])


def _hold_cells(rows: list[list[Any]]) -> bool:
    """Whether lists hold cells, rather than more lists, or mostly words that would be rows."""
    others = [cell for row in rows for cell in row if type(cell) is not int]
    if _has_containers(others):
        return False
    words = list(filter(_is_word, others))
    return 2 * len(words) <= sum(map(len, rows))


def _has_containers(items: list[Any]) -> bool:
    return any(isinstance(item, list | dict) for item in items)


def _is_word(cell: Any) -> bool:
    is_text = isinstance(cell, str) and not isinstance(cell, Unevaluated)
    return is_text and len(cell) > 1 and as_number(cell) is None


def _is_joined(value: Any) -> bool:
    """Whether it is one text of several rows, such as "AB/BA"."""
    return isinstance(value, str) and ("/" in value or "\n" in value)


def is_board_by_name(key: str, value: Any) -> bool:
    """Under a name that can only mean one board, a number is one, and lists of words are cells."""
    return (_is_list_of_lists(value) or type(value) is int) and can_only_name_a_board(key)


def can_only_name_a_board(key: str) -> bool:
    return plain_name(key) in _SURE_BOARD_NAMES


def is_height(key: str, value: Any) -> bool:
    """`rows` may be a board, or how many it has."""
    is_number = plain_name(key) == "rows" and not isinstance(value, list)
    return is_number and 0 < (as_side(value) or 0) <= MAX_SIDE


def are_grids(value: Any) -> bool:
    return _is_list_of_lists(value) and all(map(_is_list_of_lists, value))


def are_flat_boards(value: Any, size: HeightAndWidth) -> bool:
    height, _ = size
    if height < 2 or not isinstance(value, list) or not value:
        return False
    return all(is_flat(board, size) for board in value)


def _is_list_of_lists(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, list) for row in value)
