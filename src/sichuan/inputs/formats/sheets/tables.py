"""Levels in rows of cells, from CSV or a sheet: records under a header, or grids of tiles."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from sichuan.inputs.boards.cells import is_grid
from sichuan.inputs.boards.expressions import with_computed_names
from sichuan.inputs.boards.roles import board_names, find_name, plain_name, states_a_layout
from sichuan.inputs.formats.records import Columns, Items, Record
from sichuan.inputs.formats.sheets.grids import Row, Sheet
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
    """Levels in the rows under a header."""

    def __init__(self, sheet: Sheet, header: Row, titles: list[Row]) -> None:
        """A rule among the `titles` above the header holds where a row has none of its own."""
        _doubt_levels_above(sheet, titles)
        _refuse_doubled_roles(sheet, header)
        names = self.names = header.cells
        self._sheet = sheet
        self._boards = board_names(names, sheet.options)
        self._board = names.index(self._boards[-1]) if self._boards else 0
        rules = filter(None, map(Row.rule, titles))
        self._rules = {find_name(names, [rule.role]) or rule.role: rule.value for rule in rules}

    def items_in(self, row: Row) -> Items:
        """None for the header again, as where files were joined."""
        if not any(row.cells) or row.cells == self.names:
            return
        if not self._is_a_note(row):
            yield self._record(row)
        elif any(map(is_grid, row.cells)):
            problem = f"this row holds a board, but {NOTE} makes it a note"
            yield Remark(self._sheet.place(row, 0), problem, "remove that to read it")

    def _is_a_note(self, row: Row) -> bool:
        """In a board, `##` is two walls."""
        first = row.cells[0]
        if not first.startswith(NOTE) or WHOLE_BOARD.search(first):
            return False
        return self.names[0] not in self._boards

    def _record(self, row: Row) -> Record:
        names = self.names
        cells = row.with_merged(lambda merged: merged.is_first)
        fields = dict(itertools.zip_longest(names, cells[: len(names)], fillvalue=""))
        for name, value in self._rules.items():
            fields[name] = fields.get(name) or value
        record = Record(self._sheet.place(row, self._board), fields)
        if '\\"' in fields[names[self._board]]:
            record.defect = _ESCAPED_QUOTES
        elif any(cells[len(names) :]):
            problem = f"this row has {len(cells)} cells but the header has {len(names)}"
            advice = "put quotes round a cell that holds the separator"
            record.defect = Defect("bad_record", problem, advice)
        return record

    def as_batch(self, columns: list[pa.Array]) -> pa.RecordBatch | None:
        """None for rows that take a rule, or may have a note, a blank row or the header again."""
        is_odd = pc.is_in(columns[self._board], pa.array(["", self.names[self._board]]))
        is_a_note = pc.starts_with(columns[0], NOTE)
        if self._rules or not self._boards or pc.any(pc.or_(is_odd, is_a_note)).as_py():
            return None
        return pa.record_batch(dict(zip(self.names, columns, strict=True)))


def read_sheet(
    sheet: Sheet,
    rows: Iterator[Row],
    columns_after: Callable[[Row, Table], Iterable[Columns]] = lambda *_: (),
) -> Items:
    """`columns_after` may take many of the `rows` that follow one, and give them at once."""
    rows = itertools.dropwhile(lambda row: not row.filled, rows)
    head = list(itertools.islice(rows, HEAD))
    header = find_header(head, sheet.options)
    if header is None:
        yield from without_header(sheet, head)
        return
    table = Table(sheet, head[header], head[:header])
    for row in itertools.chain(itertools.filterfalse(gives_types, head[header + 1 :]), rows):
        yield from table.items_in(row)
        yield from columns_after(row, table)


def _doubt_levels_above(sheet: Sheet, titles: list[Row]) -> None:
    if sheet.options.board_column:
        return
    for row in titles:
        is_drawn = len(row.filled) > len(set(row.filled)) and is_row_of_tiles(row, sheet.options)
        if is_drawn or any(map(is_grid, row.filled)):
            advice = "move it, or confirm the header with --board-column NAME"
            raise Refusal(sheet.place(row, 0), "this may be a level, above the header", advice)


def _refuse_doubled_roles(sheet: Sheet, header: Row) -> None:
    names = list(map(plain_name, header.filled))
    boards = board_names(header.filled, sheet.options)
    for name in map(plain_name, (*PLAY_ROLES, *boards, *sheet.options.names().values())):
        if names.count(name) > 1:
            raise Refusal(sheet.place(header, 0), f"two columns are called {name!r}", "rename one")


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
