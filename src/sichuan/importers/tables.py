"""Levels in rows of cells, from CSV or a sheet: records under a header, or grids of tiles."""

import itertools
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from sichuan.readers.cells import TOO_LARGE, Unreadable, as_number, as_side, is_cell, read_level
from sichuan.readers.columns import (
    HEIGHT_NAMES,
    ID_NAMES,
    NO_BOARD,
    ColumnMap,
    are_parameters,
    board_names,
    find_name,
    no_column,
    only_board,
)
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.formats.hints import may_hold_a_board, probable_flags
from sichuan.readers.formats.places import error_at
from sichuan.readers.formats.text_lines import NUMBERED_TITLE
from sichuan.schemas.board import EMPTY_SYMBOLS, MAX_SIDE
from sichuan.schemas.level import Level
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.results import Defect

HEAD = 30  # rows that are searched for a header
_WHOLE_BOARD = re.compile(r"^[\[{]|^[\w.*#%-]+([/\n][\w.*#%-]+)+$")
_FORMULA_GUARD = re.compile(r"^'(?=['\s]*[-=+@]|'*[\t\r])")


class Row(NamedTuple):
    """The cells of a row, and its number in the file."""

    number: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))


class Table:
    """Reads the rows of one CSV file. A sheet changes how places are named."""

    def __init__(self, file: InputFile, read: Callable[[], Iterator[Row]]) -> None:
        """`read` gives the rows from the start, each time that it is called."""
        self.file, self.options, self._read = file, file.options, read
        self.current = Row(1, [])  # the row at fault, if there is one

    def place(self, row: Row, column: int) -> int | str:
        return row.number

    def levels(self) -> Iterator[Level]:
        rows = itertools.dropwhile(lambda row: not row.filled, self._read())
        head = list(itertools.islice(rows, HEAD))
        self.current = head[0] if head else self.current
        try:
            header = find_header(head, self.options)
            if header is not None:
                yield from self._under_header(
                    head[header], itertools.chain(head[header + 1 :], rows)
                )
            elif head and not self.options.board_column and self._is_grid(head):
                yield from self._grids()
            elif head:
                yield from self._without_header(head, rows)
        except Unreadable as error:
            raise error_at(self.file, self.place(self.current, 0), error) from None

    def _under_header(self, header: Row, rows: Iterable[Row]) -> Iterator[Level]:
        self.current, names = header, header.cells
        filled = (row for row in rows if row.filled)
        first = list(itertools.islice(filled, 1))
        board = only_board(self._board_columns(names, first) or [NO_BOARD])
        fields = ColumnMap.among(names, board, self.options)
        column = 0 if board == NO_BOARD else names.index(board)
        if self.options.id_column and not fields.id:
            raise no_column("id", "--id-column", self.options.id_column, header.filled)
        for row in itertools.chain(first, filled):
            self.current = row
            if row.cells == names:
                continue
            record = dict(itertools.zip_longest(names, row.cells[: len(names)], fillvalue=""))
            level = fields.level(record, self.place(row, column), self.options)
            if any(row.cells[len(names) :]):
                problem = f"this row has {len(row.cells)} cells but the header has {len(names)}"
                advice = "put quotes round a cell that holds the separator"
                level.rows, level.defect = None, Defect("bad_record", problem, advice)
            yield level

    def _board_columns(self, names: list[str], first: list[Row]) -> list[str]:
        """Of several likely names, those that do not head small numbers, as `rows` may."""
        candidates = board_names(names, self.options)
        values = dict(zip(names, first[0].cells, strict=False)) if first else {}
        boards = [name for name in candidates if not _is_number(values.get(name))]
        if boards or not are_parameters(names, self.options):
            return boards or candidates
        if may_hold_a_board(values, self.options):
            hint = probable_flags(values, self.options)
            raise no_column("board", "--board-column", self.options.board_column, names, hint)
        return [name for name in candidates if not find_name([name], HEIGHT_NAMES)]

    def _without_header(self, head: list[Row], rest: Iterable[Row]) -> Iterator[Level]:
        columns = {
            i for row in head for i, cell in enumerate(row.cells) if _WHOLE_BOARD.search(cell)
        }
        if self.options.size and len(head[0].cells) <= 2:
            columns = {len(head[0].cells) - 1}
        lone = all(len(row.filled) <= 1 for row in head)
        headed = find_name(head[0].filled, ID_NAMES[:2]) is not None
        if lone and not columns and not headed and not self.options.board_column:
            yield from self._grids()
            return
        first = head[0].cells
        starts_with_board = (
            len(columns) == 1
            and len(first) > min(columns)
            and (self.options.size or _WHOLE_BOARD.search(first[min(columns)]))
        )
        if self.options.board_column or not starts_with_board:
            names = max(head[:3], key=lambda row: len(row.filled)).filled
            hint = probable_flags(dict(zip(first, head[-1].cells, strict=False)), self.options)
            raise no_column("board", "--board-column", self.options.board_column, names, hint)
        column = columns.pop()
        for row in itertools.chain(head, rest):
            self.current = row
            if row.filled:
                value = row.cells[column] if column < len(row.cells) else None
                name = row.cells[0] or None if column else None
                yield read_level(value, self.options, self.place(row, column), name)

    def _is_grid(self, rows: list[Row]) -> bool:
        cells = [cell for row in rows if len(row.filled) > 1 for cell in row.filled]
        whole = any(_WHOLE_BOARD.search(cell) for cell in cells)
        return (
            bool(cells)
            and not whole
            and sum(is_cell(cell, self.options) for cell in cells) > 0.8 * len(cells)
        )

    def _is_title(self, row: Row) -> bool:
        text = filled[0] if len(filled := row.filled) == 1 else ""
        return not is_cell(text, self.options) and bool(
            re.search(r"\s|[A-Z][a-z]|[^\x00-\x7f]", text)
        )

    def _grids(self) -> Iterator[Level]:
        """Blank cells are empty cells. So are blank rows, unless empty cells are spelled out."""
        spelled = {"0", *EMPTY_SYMBOLS, *self.options.empty_code}
        blank_ends_board = any(spelled.intersection(row.filled) for row in self._read())
        title: Row | None = None
        grid = _Grid()
        for row in itertools.chain(self._read(), [None]):
            titled = row is not None and self._is_title(row)
            if row and not titled and (any(row.cells) or (row.cells and not blank_ends_board)):
                grid.add(row)
                continue
            if grid.top:
                place, name = self.place(grid.top, grid.left), title.filled[0] if title else None
                too_large = Level(None, place, name, defect=TOO_LARGE)
                yield (
                    too_large
                    if grid.is_huge
                    else read_level(grid.rows(), self.options, place, name)
                )
                title = None
            elif title and (titled or not row) and NUMBERED_TITLE.fullmatch(title.filled[0]):
                yield Level(None, self.place(title, 0), title.filled[0])
            grid, title = _Grid(), row if titled else title


class _Grid:
    """The rectangle round the filled cells of some rows. It is measured before it is padded."""

    def __init__(self) -> None:
        self.top: Row | None = None
        self.left, self._right, self._height, self._seen = sys.maxsize, 0, 0, 0
        self._filled: dict[int, dict[int, str]] = {}

    @property
    def is_huge(self) -> bool:
        return self._height * (self._right - self.left) > 4 * MAX_SIDE**2

    def add(self, row: Row) -> None:
        if any(row.cells) and not self.is_huge:
            cells = self._filled[self._seen] = {c: cell for c, cell in enumerate(row.cells) if cell}
            self.top, self._height = self.top or row, self._seen + 1
            self.left, self._right = min(self.left, min(cells)), max(self._right, max(cells) + 1)
        self._seen += bool(self.top)

    def rows(self) -> list[str] | list[list[str]]:
        filled = (self._filled.get(index, {}) for index in range(self._height))
        rows = [[cells.get(c, "") for c in range(self.left, self._right)] for cells in filled]
        return [row[0] for row in rows] if self._right - self.left == 1 else rows


def _is_number(cell: str | None) -> bool:
    return as_number(cell) is not None or 0 < (as_side(cell) or 0) <= MAX_SIDE


def find_header(rows: list[Row], options: ReadOptions) -> int | None:
    """The index of the row that names a board column. A title above it may be such a word too."""
    found = [
        index
        for index, row in enumerate(rows)
        if board_names(row.filled, options) and not holds_a_board(row)
    ] or [
        index
        for index, row in enumerate(rows)
        if not options.board_column and are_parameters(row.filled, options)
    ]
    return next(
        (index for index in found if len(rows[index].filled) > 1), found[0] if found else None
    )


def holds_a_board(row: Row) -> bool:
    return any(_WHOLE_BOARD.search(cell) and cell.isupper() for cell in row.cells)


def clean(cell: str, options: ReadOptions) -> str:
    cell = cell if " " in options.empty_code else cell.strip()
    return _FORMULA_GUARD.sub("", cell) if cell.startswith("'") else cell
