"""A table in which no row names a board column: a column of boards, some grids, or notes."""

import itertools
import re
from collections.abc import Iterator

from sichuan.inputs.boards.cells import is_cell, is_grid
from sichuan.inputs.boards.legend import legend_of
from sichuan.inputs.boards.roles import find_name, no_column
from sichuan.inputs.formats.records import Record, bare
from sichuan.inputs.formats.sheets.grids import Row, Sheet, read_grids
from sichuan.inputs.formats.text.titles import NUMBERED_TITLE, is_cells
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.refusals import NoLevels

WHOLE_BOARD = re.compile(r"^[\[{]|^[\w.*#%?-]+([/\n][\w.*#%?-]+)+$")
_NAMES_LISTED = 12  # in a message


class OnlyNotes(NoLevels):
    """A workbook may have such sheets beside those of its levels."""

    def __init__(self) -> None:
        advice = "give it a column `board`, or name one with --board-column"
        super().__init__(None, "it holds no level, only notes or nothing", advice)


def without_header(sheet: Sheet, head: list[Row]) -> Iterator[Record]:
    options = sheet.options
    if not head:
        raise OnlyNotes
    if not options.board_column and (column := _column_of_boards(head, options)) is not None:
        return _in_column(sheet, column)
    if _is_notes(sheet):
        raise OnlyNotes
    if options.board_column or _has_a_header(head, options):
        names = max(head[:3], key=lambda row: len(row.filled)).filled[:_NAMES_LISTED]
        raise no_column("board", options.board_column, names, sheet.place(head[0], 0))
    grids = read_grids(sheet)
    if first := next(grids, None):
        return itertools.chain([first], grids)
    raise OnlyNotes


def is_row_of_tiles(row: Row, options: ReadOptions) -> bool:
    """With a tile in each cell, or with all of them in one."""
    cells = row.filled
    if len(cells) == 1:
        return is_cells(cells[0], options) or is_grid(cells * 2)
    legend = legend_of(options)
    return bool(cells) and (legend.takes_names or all(is_cell(cell, legend) for cell in cells))


def _is_notes(sheet: Sheet) -> bool:
    """Whether a cell below its first row has several words, and none of its rows are a grid."""
    options = sheet.options
    has_words = False
    rows = (row for row in sheet.rows() if row.filled and not row.rule())
    for above, row in itertools.pairwise(rows):
        are_tiles = is_row_of_tiles(above, options) and is_row_of_tiles(row, options)
        if are_tiles or any(map(is_grid, row.filled)):
            return False
        texts = (cell for cell in row.filled if not NUMBERED_TITLE.fullmatch(cell))
        has_words |= any(len(text.split()) > 1 and not is_cells(text, options) for text in texts)
    return has_words


def _has_a_header(head: list[Row], options: ReadOptions) -> bool:
    """Whether its first row of several cells is half words. One column needs an id or a board."""
    rows = [row.filled for row in head if row.filled and not row.rule()]
    if first := next((cells for cells in rows if len(cells) > 1), None):
        legend = legend_of(options)
        words = [cell for cell in first if not is_cell(cell, legend)]
        return 2 * len(words) >= len(first) and not legend.takes_names
    has_boards = any(WHOLE_BOARD.search(cell) for (cell,) in rows)
    return has_boards or bool(find_name(head[0].filled, ("id", "name")))


def _column_of_boards(head: list[Row], options: ReadOptions) -> int | None:
    """The one column that holds whole boards, from the first row on."""
    first = head[0].cells
    if options.size and len(first) <= 2 and not is_cell(first[-1], legend_of(options)):
        return len(first) - 1
    columns = {i for row in head for i, cell in enumerate(row.cells) if WHOLE_BOARD.search(cell)}
    if len(columns) != 1:
        return None
    column = columns.pop()
    return column if column < len(first) and WHOLE_BOARD.search(first[column]) else None


def _in_column(sheet: Sheet, column: int) -> Iterator[Record]:
    """The boards in one column. Unless that is the first, the first holds their names."""
    for row in (row for row in sheet.rows() if row.filled):
        board = row.cells[column] if column < len(row.cells) else None
        name = row.cells[0] if column > 0 else ""
        yield bare(sheet.place(row, column), board, name or None)
