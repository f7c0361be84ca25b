"""Levels in rows of cells, from CSV or a sheet: records under a header, or grids of tiles."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator

import pyarrow.compute as pc

from sichuan.inputs.boards.cells import is_cell
from sichuan.inputs.boards.expressions import with_computed_names
from sichuan.inputs.boards.legend import legend_of
from sichuan.inputs.boards.roles import (
    USUAL_NAMES,
    are_parameters,
    board_names,
    find_name,
    no_column,
    only_board,
    plain_name,
)
from sichuan.inputs.boards.values import as_number, as_side, from_json_text
from sichuan.inputs.formats.records import Items, Record, RecordBlock, bare, doubt, no_levels
from sichuan.inputs.formats.sheets.blocks import RowBlock
from sichuan.inputs.formats.sheets.grids import PlaceOfCell, ReadRows, Row, read_grids
from sichuan.inputs.formats.signs import has_size, is_flat_board, is_grid, is_position
from sichuan.inputs.formats.sizes import may_hold_a_board
from sichuan.inputs.formats.text.signs import MOST_PROSE, is_only_prose
from sichuan.schemas.board import MAX_SIDE
from sichuan.schemas.diagnostics import Diagnostic, Refusal
from sichuan.schemas.options import PLAY_ROLES, ReadOptions
from sichuan.schemas.results import Defect

HEAD = 30  # rows that are searched for a header
_SHARE_OF_CELLS = 0.8  # a grid has more than this share of values that can be a board's cells
_NAMES_LISTED = 12  # in a message
_NAME_LENGTH = 40
_WHOLE_BOARD = re.compile(r"^[\[{]|^[\w.*#%?-]+([/\n][\w.*#%?-]+)+$")
NOTE = "##"  # starts a row that is no level, such as one that gives each column's type
_FORMULA_GUARD = re.compile(r"^'(?=['\s]*[-=+@]|'*[\t\r])")


class Table:
    """The rows of one CSV file or sheet."""

    def __init__(
        self,
        read: ReadRows,
        place: PlaceOfCell,
        options: ReadOptions,
        block_after: Callable[[Row, int], RowBlock | None] = lambda *_: None,
    ) -> None:
        """`block_after` may give the rows that follow one at once, if all have so many cells."""
        self._read = read
        self._place = place
        self._options = options
        self._block_after = block_after
        self._legend = legend_of(options)

    def records(self) -> Items:
        rows = itertools.dropwhile(lambda row: not row.filled, self._read())
        head = list(itertools.islice(rows, HEAD))
        if not head:
            return iter(())
        header = find_header(head, self._options)
        if header is None:
            return self._without_header(head, rows)
        self._doubt_levels_above(head[:header])
        rules = dict(filter(None, map(Row.rule, head[:header])))
        below = itertools.chain(head[header + 1 :], rows)
        return self._under_header(head[header], below, rules)

    def _without_header(self, head: list[Row], rest: Iterator[Row]) -> Iterator[Record]:
        if self._options.board_column:
            raise self._why_not_levels(head)
        column = self._column_of_boards(head)
        if column is not None:
            return self._in_column(column, itertools.chain(head, rest))
        without_rules = [row for row in head if not row.rule()]
        if not self._is_grid(without_rules or head):
            raise self._why_not_levels(head)
        self._refuse_notes(head)
        return read_grids(self._read, self._place, self._options)

    def _refuse_notes(self, head: list[Row]) -> None:
        """A column of notes has the shape of a board that has a row in each cell."""

        def lines(rows: Iterable[Row]) -> list[str]:
            return [",".join(row.filled) + "\n" for row in itertools.islice(rows, MOST_PROSE)]

        if is_only_prose(lines(head)) and is_only_prose(lines(self._read())):
            raise no_levels("it holds only notes")

    def _doubt_levels_above(self, titles: list[Row]) -> None:
        if self._options.board_column:
            return
        for row in titles:
            if any(map(is_grid, row.filled)) or self._is_a_row_of_tiles(row):
                advice = "move it, or confirm the header with --board-column NAME"
                raise doubt(self._place(row, 0), "this may be a level, above the header", advice)

    def _is_a_row_of_tiles(self, row: Row) -> bool:
        cells = row.filled
        return len(set(cells)) < len(cells) and all(map(self._is_cell, cells))

    def _under_header(self, header: Row, rows: Iterable[Row], rules: dict[str, str]) -> Items:
        """`rules` stand above the header, and hold where a row has none of its own."""
        names = header.cells
        filled = (row for row in rows if any(row.cells))
        head = self._up_to_a_record(filled, names)
        first = [row for row in head if not self._is_a_note(row, names)]
        self._refuse_doubled_roles(header)
        board = self._board_column(header, first)
        rules = {find_name(names, [role]) or role: value for role, value in rules.items()}
        for row in itertools.chain(head, filled):
            yield from self._items(row, names, board, rules)
            # A name with a `/` could not be told from a board, if the header came again.
            if board and "/" not in board and not rules:
                yield from self._blocks(row, names, board)

    def _up_to_a_record(self, rows: Iterator[Row], names: list[str]) -> list[Row]:
        head = []
        for row in rows:
            head.append(row)
            if not self._is_a_note(row, names):
                break
        return head

    def _is_a_note(self, row: Row, names: list[str]) -> bool:
        """In a board, `##` is two walls."""
        first = row.cells[0]
        if not first.startswith(NOTE) or _WHOLE_BOARD.search(first):
            return False
        return not board_names(names[:1], self._options)

    def _items(
        self, row: Row, names: list[str], board: str | None, rules: dict[str, str]
    ) -> Iterator[Record | Diagnostic]:
        """None for the header again, as where files were joined."""
        if not any(row.cells) or row.cells == names:
            return
        if not self._is_a_note(row, names):
            yield self._record(row, names, board, rules)
        elif any(map(is_grid, row.cells)):
            problem = f"this row holds a board, but {NOTE} makes it a note"
            yield Diagnostic(self._place(row, 0), "noted_board", problem, "remove that to read it")

    def _record(
        self, row: Row, names: list[str], board: str | None, rules: dict[str, str]
    ) -> Record:
        cells = row.with_merged(lambda merged: merged.column == merged.first_column)
        fields = dict(itertools.zip_longest(names, cells[: len(names)], fillvalue=""))
        for name, value in rules.items():
            fields[name] = fields.get(name) or value
        column = names.index(board) if board in names else 0
        record = Record(self._place(row, column), fields, board)
        if any(cells[len(names) :]):
            record.defect = _too_many_cells(cells, names)
        return record

    def _blocks(self, after: Row, names: list[str], board: str) -> Items:
        while block := self._block_after(after, len(names)):
            items = (item for row in block.rows() for item in self._items(row, names, board, {}))
            if pc.any(pc.starts_with(block.columns[0], NOTE)).as_py():
                yield from items
            else:
                columns = dict(zip(names, block.columns, strict=True))
                yield RecordBlock(
                    columns, board, (each for each in items if isinstance(each, Record))
                )

    def _refuse_doubled_roles(self, header: Row) -> None:
        names = list(map(plain_name, header.filled))
        boards = board_names(header.filled, self._options)
        for name in map(plain_name, (*PLAY_ROLES, *boards, *self._options.names().values())):
            if names.count(name) > 1:
                problem = f"two columns are called {name!r}"
                raise doubt(self._place(header, 0), problem, "rename one")

    def _board_column(self, header: Row, first: list[Row]) -> str | None:
        """None for a table of layouts. A column of numbers, as `rows` may be, is a last resort."""
        names = header.cells
        options = self._options
        place = self._place(header, 0)
        values = dict(zip(names, first[0].cells, strict=False)) if first else {}
        names = with_computed_names(names, options)
        candidates = [
            name for name in board_names(names, options) if not _is_object(values.get(name))
        ]
        boards = [name for name in candidates if not _is_number(values.get(name))]
        if boards or not are_parameters(names, options):
            return only_board(boards or board_names(names, options), place)
        if may_hold_a_board(values, options):
            raise no_column("board", options.board_column, header.cells, place)
        others = [name for name in candidates if not find_name([name], USUAL_NAMES["height"])]
        return only_board(others, place) if others else None

    def _column_of_boards(self, head: list[Row]) -> int | None:
        """In a table that has no header, the one column that holds whole boards."""
        first = head[0].cells
        if self._options.size and len(first) <= 2 and not self._has_cells(head):
            return len(first) - 1
        columns = {i for row in head for i, c in enumerate(row.cells) if _WHOLE_BOARD.search(c)}
        if len(columns) != 1:
            return None
        column = columns.pop()
        return column if column < len(first) and _WHOLE_BOARD.search(first[column]) else None

    def _in_column(self, column: int, rows: Iterable[Row]) -> Iterator[Record]:
        """The boards in one column. Unless that is the first, the first holds their names."""
        for row in (row for row in rows if row.filled):
            board = row.cells[column] if column < len(row.cells) else None
            name = row.cells[0] if column > 0 else ""
            yield bare(self._place(row, column), board, name or None)

    def _has_cells(self, rows: list[Row]) -> bool:
        cells = [cell for row in rows if len(row.filled) > 1 for cell in row.filled]
        return len(list(filter(self._is_cell, cells))) > _SHARE_OF_CELLS * len(cells)

    def _is_grid(self, rows: list[Row]) -> bool:
        """Whether there is a tile in each cell, or else a row of tiles in each."""
        with_boards = [row for row in rows if any(map(_WHOLE_BOARD.search, row.filled))]
        if with_boards:  # a title may look like one, as a date does
            return self._has_cells(rows) and all(len(row.filled) == 1 for row in with_boards)
        if all(len(row.filled) <= 1 for row in rows):
            return not find_name(rows[0].filled, ("id", "name"))
        return self._has_cells(rows)

    def _why_not_levels(self, head: list[Row]) -> Refusal:
        names = max(head[:3], key=lambda row: len(row.filled))
        is_drawn = is_grid([row.filled for row in head if row.filled]) or self._cells_pair_up(head)
        if not is_drawn and not any(self._may_be_a_level(names, row) for row in self._read()):
            return no_levels(f"there is no board column; the columns are {_listed(names)}")
        wanted = self._options.board_column
        return no_column("board", wanted, names.filled, self._place(head[0], 0))

    def _cells_pair_up(self, rows: list[Row]) -> bool:
        wide = (row.filled for row in rows if len(row.filled) > 1)
        return is_flat_board([cell for row in wide if all(map(self._is_cell, row)) for cell in row])

    def _is_cell(self, text: str) -> bool:
        return is_cell(text, self._legend)

    def _may_be_a_level(self, names: Row, row: Row) -> bool:
        """Whether a row is more than notes, figures, or a line of a legend."""
        fields = dict(zip(names.cells, row.cells, strict=False))
        is_pasted = any(re.match(r"[\[{]\s*[\[{\d\"]", cell) for cell in row.filled)
        if is_pasted or any(map(is_grid, row.filled)) or has_size(fields) or is_position(fields):
            return True
        is_under_captions = len(row.filled) <= len(names.filled) and _are_captions(names.filled)
        symbols = list(filter(self._is_cell, row.filled))
        if is_under_captions and None not in map(as_number, symbols):
            return False
        return len(symbols) > 2 or len(set(symbols)) < len(symbols)


def _too_many_cells(cells: list[str], names: list[str]) -> Defect:
    problem = f"this row has {len(cells)} cells but the header has {len(names)}"
    return Defect("bad_record", problem, "put quotes round a cell that holds the separator")


def _are_captions(names: list[str]) -> bool:
    """Whether each column has a name of its own, unlike the `c1`, `c2` over a board's cells."""
    return len(set(names)) == len(names) and all(re.fullmatch(r"\D{2,}", name) for name in names)


def _listed(row: Row) -> str:
    return ", ".join(repr(cell[:_NAME_LENGTH]) for cell in row.filled[:_NAMES_LISTED])


def _is_object(cell: str | None) -> bool:
    return isinstance(from_json_text(cell), dict)


def _is_number(cell: str | None) -> bool:
    return as_number(cell) is not None or 0 < (as_side(cell) or 0) <= MAX_SIDE


def find_header(rows: list[Row], options: ReadOptions) -> int | None:
    """The index of the row that names a board column. A title above it may be such a word too."""
    names = [with_computed_names(row.filled, options) for row in rows]
    found = [
        index
        for index, row in enumerate(rows)
        if board_names(names[index], options) and not _holds_a_board(row)
    ]
    if not found and not options.board_column:
        found = [index for index in range(len(rows)) if are_parameters(names[index], options)]
    wide = [index for index in found if len(rows[index].filled) > 1]
    return next(iter(wide or found), None)


def _holds_a_board(row: Row) -> bool:
    return any(_WHOLE_BOARD.search(cell) and cell.isupper() for cell in row.cells)


def cleaned(cells: list[str], options: ReadOptions) -> list[str]:
    """Without padding, and without the quote that keeps a spreadsheet from running a cell."""
    if " " not in options.empty_code:
        cells = list(map(str.strip, cells))
    if "'" not in "".join(cells):
        return cells
    return [_FORMULA_GUARD.sub("", cell) for cell in cells]
