"""Which objects of some files are the levels, and which role each of their fields has."""

import math
from collections.abc import Sequence
from typing import Any

from sichuan.inputs.boards.values import as_number
from sichuan.inputs.files.input_file import InputFile
from sichuan.packs.init.attempts import Attempt
from sichuan.packs.init.columns import Column, columns_of, most
from sichuan.packs.init.deals import guess_deal, has_deal_fields
from sichuan.packs.init.draft import Choice, Draft, Key, Option
from sichuan.packs.init.fields import board_columns, guess_board, guess_id, is_flat
from sichuan.packs.init.marks import (
    guess_first_index,
    guess_marks,
    listed_cells,
    mark_columns,
)
from sichuan.packs.init.samples import MOST_SAMPLES, families_in
from sichuan.packs.init.sizes import Size, ask_for_size, guess_size, has_size_fields
from sichuan.packs.shapes import rectangle_of
from sichuan.schemas.level import PackLevel


def guess_roles(draft: Draft, files: Sequence[InputFile], found: Attempt) -> None:
    """`found` is what the files give with no settings."""
    unread = [file for file, why in found.refused if not why.answers] or found.empty
    columns = _columns_of_levels(files if found.levels else unread)
    if found.levels and not _is_misread(found.levels, columns):
        _guess_other_fields(draft, found.levels)
    elif columns:
        _guess_all_fields(draft, columns)


def _is_misread(levels: Sequence[PackLevel], columns: Sequence[Column]) -> bool:
    """A count of `rows` may be taken for a board, or a board's field for the name of a level."""
    if most(map(_has_no_cells, levels)):
        return bool(columns)
    names = {column.name for column in board_columns(columns)}
    is_one_named_board = len(columns) == 1 and len(levels) == 1  # as in {"first": "AA/BB"}
    if len(names) != 1 or is_one_named_board:
        return False
    return most(level.name in names for level in levels)


def _has_no_cells(level: PackLevel) -> bool:
    return as_number(level.value("board")) is not None or not (level.rows or rectangle_of(level))


def _columns_of_levels(files: Sequence[InputFile]) -> list[Column]:
    """The fields of the objects that look most like levels."""
    families = [(columns_of(records), route) for route, records in families_in(files).items()]
    ranked = [(_likeness(columns), len(route), columns) for columns, route in families]
    likeness, _, columns = max(ranked, key=lambda each: each[:2], default=(0, 0, []))
    return columns if likeness else []


def _likeness(columns: Sequence[Column]) -> int:
    """2 if these fields make a whole level, 1 if they make part of one, and else 0."""
    boards = board_columns(columns)
    has_size = has_size_fields(columns)
    if boards:
        return 2 if has_size or not boards[0].mostly(is_flat) else 1
    if has_size and has_deal_fields(columns):
        return 2
    return 1 if has_size or any(mark_columns(columns)) else 0


def _guess_all_fields(draft: Draft, columns: Sequence[Column]) -> None:
    guess_id(draft, columns)
    board = guess_board(draft, columns)
    sizes = guess_size(draft, columns, board)
    marks = guess_marks(draft, columns, board, sizes)
    if not (board or marks):
        guess_deal(draft, columns, list(map(math.prod, sizes)) if sizes else None)
    cells = list(listed_cells([*marks, board] if board else marks))
    guess_first_index(draft, cells, sizes)
    if cells and not sizes:
        rows, cols = zip(*(cell for _, cell in cells), strict=True)
        beyond = 1 - draft.profile().read.first_index
        ask_for_size(draft, "Their cells are listed", (max(rows) + beyond, max(cols) + beyond))


def _guess_other_fields(draft: Draft, levels: Sequence[PackLevel]) -> None:
    """Of levels that are read already."""
    if most(map(_is_stated_width_first, levels)):
        ignoring: dict[Key, Any] = {("field", "height"): "", ("field", "width"): ""}
        options = [
            Option(ignoring, "yes, so go by the rows alone"),
            Option({}, "no, they are wrong"),
        ]
        draft.choose(Choice("Do the levels state their width before their height?", options))
    levels = [level for level in levels if len(level.fields) > 1][:MOST_SAMPLES]
    if not levels:
        return
    columns = columns_of([level.fields for level in levels])
    board = next((each for each in columns if each.name == levels[0].roles.get("board")), None)
    if not any(level.is_named for level in levels):
        guess_id(draft, columns)
    sizes: list[Size] | None = list(map(_size_as_read, levels))
    if board and not most(map(_has_a_sure_size, levels)):
        sizes = guess_size(draft, columns, board)
    marks = guess_marks(draft, columns, board, sizes)
    guess_first_index(draft, list(listed_cells([*marks, board] if board else marks)), sizes)


def _size_as_read(level: PackLevel) -> Size:
    height, width = (len(level.rows), len(level.rows[0])) if level.rows else level.size
    return height or 0, width or 0


def _is_stated_width_first(level: PackLevel) -> bool:
    height, width = _size_as_read(level)
    return height != width and level.size == (width, height)


def _has_a_sure_size(level: PackLevel) -> bool:
    """One row may be a flat board, and a stated size may be in pixels."""
    height, width = _size_as_read(level)
    stated_height, stated_width = level.size
    is_as_stated = stated_height in (None, height) and stated_width in (None, width)
    return is_as_stated and (height > 1 or stated_height == 1)
