"""Levels in rows of cells, from CSV or a sheet: records under a header, or grids of tiles."""

import itertools
import re
from collections.abc import Callable, Iterable

import pyarrow as pa
import pyarrow.compute as pc

from sichuan.inputs.boards.cells import is_grid
from sichuan.inputs.boards.expressions import with_computed_names
from sichuan.inputs.boards.roles import board_names, find_name, plain_name, states_a_layout
from sichuan.inputs.formats.records import Columns, Items, Record
from sichuan.inputs.formats.sheets.clean_lines import RowBlock
from sichuan.inputs.formats.sheets.grids import PlaceOfCell, ReadRows, Row
from sichuan.inputs.formats.sheets.headless import WHOLE_BOARD, is_row_of_tiles, without_header
from sichuan.schemas.options import PLAY_ROLES, ReadOptions
from sichuan.schemas.refusals import Refusal, Remark
from sichuan.schemas.results import Defect

HEAD = 30  # rows that are searched for a header
NOTE = "##"  # starts a row that is no level, such as one that gives each column's type
_TYPE = re.compile(r"(u?int\d*|long|float|double|number|str|string|bool|boolean|array|json)(\[\])*")
_FORMULA_GUARD = re.compile(r"^'(?=['\s]*[-=+@]|'*[\t\r])")
_ESCAPED_QUOTES = Defect(
    "bad_record",
    "this row has a backslash before its quotes, as Spark writes them",
    "double each quote instead, which in Spark is the option escape='\"'",
)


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

    def records(self) -> Items:
        rows = itertools.dropwhile(lambda row: not row.filled, self._read())
        head = list(itertools.islice(rows, HEAD))
        header = find_header(head, self._options)
        if header is None:
            return without_header(head, self._read, self._place, self._options)
        self._doubt_levels_above(head[:header])
        self._refuse_doubled_roles(head[header])
        rules = dict(filter(None, map(Row.rule, head[:header])))
        below = itertools.chain(itertools.filterfalse(gives_types, head[header + 1 :]), rows)
        return self._under_header(head[header].cells, below, rules)

    def _doubt_levels_above(self, titles: list[Row]) -> None:
        if self._options.board_column:
            return
        for row in titles:
            is_drawn = len(row.filled) > len(set(row.filled)) and is_row_of_tiles(
                row, self._options
            )
            if is_drawn or any(map(is_grid, row.filled)):
                advice = "move it, or confirm the header with --board-column NAME"
                raise Refusal(self._place(row, 0), "this may be a level, above the header", advice)

    def _refuse_doubled_roles(self, header: Row) -> None:
        names = list(map(plain_name, header.filled))
        boards = board_names(header.filled, self._options)
        for name in map(plain_name, (*PLAY_ROLES, *boards, *self._options.names().values())):
            if names.count(name) > 1:
                problem = f"two columns are called {name!r}"
                raise Refusal(self._place(header, 0), problem, "rename one")

    def _under_header(self, names: list[str], rows: Iterable[Row], rules: dict[str, str]) -> Items:
        """`rules` stand above the header, and hold where a row has none of its own."""
        boards = board_names(names, self._options)
        board = names.index(boards[-1]) if boards else 0
        rules = {find_name(names, [role]) or role: value for role, value in rules.items()}
        for row in rows:
            yield from self._items(row, names, board, rules)
            if boards and not rules:
                yield from self._blocks(row, names, board)

    def _items(self, row: Row, names: list[str], board: int, rules: dict[str, str]) -> Items:
        """None for the header again, as where files were joined."""
        if not any(row.cells) or row.cells == names:
            return
        if not self._is_a_note(row, names):
            yield self._record(row, names, board, rules)
        elif any(map(is_grid, row.cells)):
            problem = f"this row holds a board, but {NOTE} makes it a note"
            yield Remark(self._place(row, 0), problem, "remove that to read it")

    def _is_a_note(self, row: Row, names: list[str]) -> bool:
        """In a board, `##` is two walls."""
        first = row.cells[0]
        if not first.startswith(NOTE) or WHOLE_BOARD.search(first):
            return False
        return not board_names(names[:1], self._options)

    def _record(self, row: Row, names: list[str], board: int, rules: dict[str, str]) -> Record:
        cells = row.with_merged(lambda merged: merged.column == merged.first_column)
        fields = dict(itertools.zip_longest(names, cells[: len(names)], fillvalue=""))
        for name, value in rules.items():
            fields[name] = fields.get(name) or value
        record = Record(self._place(row, board), fields)
        if '\\"' in fields[names[board]]:
            record.defect = _ESCAPED_QUOTES
        elif any(cells[len(names) :]):
            problem = f"this row has {len(cells)} cells but the header has {len(names)}"
            advice = "put quotes round a cell that holds the separator"
            record.defect = Defect("bad_record", problem, advice)
        return record

    def _blocks(self, after: Row, names: list[str], board: int) -> Items:
        """A block that may have a note, a blank row or the header again goes row by row."""
        while block := self._block_after(after, len(names)):
            is_odd = pc.is_in(block.columns[board], pa.array(["", names[board]]))
            if pc.any(pc.or_(is_odd, pc.starts_with(block.columns[0], NOTE))).as_py():
                yield from (
                    each for row in block.rows() for each in self._items(row, names, board, {})
                )
            else:
                columns = dict(zip(names, block.columns, strict=True))
                yield Columns(pa.record_batch(columns), block.first_number)


def find_header(rows: list[Row], options: ReadOptions) -> int | None:
    """The index of the row that names a board column, or else those of a size.

    A title above it may be such a word too.
    """
    captions = {
        index: with_computed_names(row.filled, options)
        for index, row in enumerate(rows)
        if not any(map(is_grid, row.cells))
    }
    found = [index for index, names in captions.items() if board_names(names, options)]
    if not found and not options.board_column:
        worded = (index for index in captions if any(len(cell) > 1 for cell in rows[index].cells))
        found = [index for index in worded if states_a_layout(captions[index], options)]
    wide = [index for index in found if len(rows[index].filled) > 1]
    return next(iter(wide or found), None)


def gives_types(row: Row) -> bool:
    """Whether it is a row such as `int, int, string`, which games put under their header."""
    return len(row.filled) > 1 and all(_TYPE.fullmatch(cell.lower()) for cell in row.filled)


def cleaned(cells: list[str], options: ReadOptions) -> list[str]:
    """Without padding, and without the quote that keeps a spreadsheet from running a cell."""
    if " " not in options.empty_code:
        cells = list(map(str.strip, cells))
    if "'" not in "".join(cells):
        return cells
    return [_FORMULA_GUARD.sub("", cell) for cell in cells]
