"""Boards that are drawn in a table, with a tile in each cell."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sichuan.inputs.boards.cells import TOO_LARGE, is_cell
from sichuan.inputs.boards.legend import legend_of
from sichuan.inputs.boards.values import as_number
from sichuan.inputs.formats.records import Record, bare
from sichuan.inputs.formats.text.titles import (
    COMPACT_TITLE,
    NUMBERED_TITLE,
    StatedRule,
    is_cells,
    is_turned_off,
    rule_in,
)
from sichuan.schemas.board import EMPTY_SYMBOLS, MAX_SIDE
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.refusals import Place

_WORDS = re.compile(r"\s|[A-Z][a-z]|[^\x00-\x7f]")
_MOST_CELLS = 4 * MAX_SIDE**2  # of a grid that is held in memory


class Merged(NamedTuple):
    """One column of a merged cell, with the last row and the text of that cell."""

    column: int
    is_first: bool
    bottom: int
    text: str


@dataclass(slots=True)
class Row:
    """The cells of a row, and its number in the file. An empty line of CSV has no cells."""

    number: int
    cells: list[str]
    merged: Sequence[Merged] = ()
    count: int = 1  # a run of blank rows comes as one

    @property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))

    def rule(self) -> StatedRule | None:
        """The rule in a row such as `gravity: down`, of one cell or two."""
        filled = self.filled
        if len(filled) == 2:
            role, value = filled
            return rule_in(self.number, f"{role.rstrip(':')}: {value}")
        return rule_in(self.number, filled[0]) if len(filled) == 1 else None

    def with_merged(self, is_wanted: Callable[[Merged], bool]) -> list[str]:
        """Its cells, with the text of some merged ones repeated in those that they cover."""
        if not self.merged:
            return self.cells
        texts = dict(enumerate(self.cells))
        texts |= {merged.column: merged.text for merged in self.merged if is_wanted(merged)}
        return [texts.get(column, "") for column in range(max(texts) + 1)]


class Sheet(NamedTuple):
    """A CSV file, or one sheet of a workbook."""

    rows: Callable[[], Iterator[Row]]  # from its start, each time
    place: Callable[[Row, int], Place]  # of a cell, from its row and the index of its column
    options: ReadOptions


def read_grids(sheet: Sheet) -> Iterator[Record]:
    """Each grid, with the title and the rules that stand above it."""
    title: Row | None = None
    rules: dict[str, str] = {}
    stray = None  # the doubt about a rule under no title, which is clear only with one grid
    grids = 0
    for piece in _titles_and_grids(sheet):
        if isinstance(piece, _Grid):
            record = piece.record(sheet, title.filled[0] if title else None)
            record.fields |= rules
            yield record
            title = None
            rules = {}
            grids += 1
        elif not (rule := piece.rule()):
            yield from _lost_level(sheet, title)
            title = piece
        elif not is_turned_off(rule.role, sheet.options):
            rules[rule.role] = rule.value
            if not title:
                stray = rule.stray(sheet.place(piece, 0))
    yield from _lost_level(sheet, title)
    if stray and (grids > 1 or rules):
        raise stray


def _lost_level(sheet: Sheet, title: Row | None) -> Iterator[Record]:
    """A numbered title with no grid under it is a level that has lost its board."""
    if title and NUMBERED_TITLE.fullmatch(title.filled[0]):
        yield bare(sheet.place(title, 0), None, title.filled[0])


def _titles_and_grids(sheet: Sheet) -> Iterator["Row | _Grid"]:
    """The grids, and the rows that hold a title or a rule.

    Blank cells are empty cells. So are blank rows, unless empty cells are spelled out.
    """
    legend = legend_of(sheet.options)
    spells_out_empty_cells = functools.cache(lambda: _spells_out_empty_cells(sheet))
    grid = None
    for row in sheet.rows():
        cells = row.with_merged(lambda merged: is_cell(merged.text, legend))
        is_title = _is_title(row, sheet.options) or row.rule()
        if not is_title and (any(cells) or (cells and grid and not spells_out_empty_cells())):
            grid = grid or _Grid(row)
            grid.add(cells, row.count)
            continue
        if grid:
            yield grid
            grid = None
        if is_title:
            yield row
    if grid:
        yield grid


def _spells_out_empty_cells(sheet: Sheet) -> bool:
    spellings = {"0", *EMPTY_SYMBOLS, *sheet.options.empty_code} - set(sheet.options.tile_code)
    return any(spellings.intersection(row.filled) for row in sheet.rows())


def _is_title(row: Row, options: ReadOptions) -> bool:
    filled = row.filled
    if len(filled) != 1 or not (_WORDS.search(filled[0]) or COMPACT_TITLE.fullmatch(filled[0])):
        return False
    return not (filled[0] in legend_of(options).codes or is_cells(filled[0], options))


class _Grid:
    """The rectangle round the filled cells of some rows. It is measured before it is padded."""

    def __init__(self, top: Row) -> None:
        self._top = top
        self._rows_seen = 0
        self._filled: dict[tuple[int, int], str] = {}  # by row and column

    def add(self, cells: list[str], count: int) -> None:
        if len(self._filled) <= _MOST_CELLS:
            self._filled |= {(self._rows_seen, at): cell for at, cell in enumerate(cells) if cell}
        self._rows_seen += count

    def record(self, sheet: Sheet, name: str | None) -> Record:
        down, across = (range(min(axis), max(axis) + 1) for axis in zip(*self._filled, strict=True))
        place = sheet.place(self._top, across.start)
        if len(down) * len(across) > _MOST_CELLS:
            return bare(place, None, name, TOO_LARGE)
        rows = [[self._filled.get((row, column), "") for column in across] for row in down]
        if _has_labels(rows):
            rows = [row[1:] for row in rows[1:]]
        return bare(place, [row[0] for row in rows] if len(rows[0]) == 1 else rows, name)


def _has_labels(rows: list[list[str]]) -> bool:
    """Whether the first row and the first column both count up, round a blank corner."""
    corner, *across = rows[0]
    return not corner and _counts_up(across) and _counts_up([row[0] for row in rows[1:]])


def _counts_up(cells: list[str]) -> bool:
    """In numbers or in letters. A single label is 0, as pandas writes it."""
    if len(cells) < 2:
        return cells == ["0"]
    numbers = [
        ord(cell) if len(cell) == 1 and cell.isalpha() else as_number(cell) for cell in cells
    ]
    first = numbers[0] or 0
    return numbers == list(range(first, first + len(cells)))
