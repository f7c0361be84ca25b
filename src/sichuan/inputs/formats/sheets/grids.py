"""Boards that are drawn in a table, with a tile in each cell."""

import functools
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from sichuan.inputs.boards.cells import TOO_LARGE, is_cell
from sichuan.inputs.boards.legend import Legend, legend_of
from sichuan.inputs.boards.values import as_number
from sichuan.inputs.formats.records import Record, bare
from sichuan.inputs.formats.text.titles import (
    COMPACT_TITLE,
    NUMBERED_TITLE,
    StatedRule,
    is_turned_off,
    rule_in,
    stray_rule,
)
from sichuan.schemas.board import EMPTY_SYMBOLS, MAX_SIDE
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.refusals import Place

_WORDS = re.compile(r"\s|[A-Z][a-z]|[^\x00-\x7f]")
_MOST_CELLS = 4 * MAX_SIDE**2  # of a grid that is held in memory


class Merged(NamedTuple):
    """A column in a merged cell, with the first column and the text of that cell."""

    column: int
    first_column: int
    text: str


@dataclass(slots=True)
class Row:
    """The cells of a row, and its number in the file."""

    number: int
    cells: list[str]
    merged: Sequence[Merged] = ()

    @property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))

    def rule(self) -> StatedRule | None:
        """The rule in a row such as `gravity: down`, of one cell or two."""
        filled = self.filled
        if len(filled) == 2:
            role, value = filled
            return rule_in(f"{role.rstrip(':')}: {value}")
        return rule_in(filled[0]) if len(filled) == 1 else None

    def with_merged(self, is_wanted: Callable[[Merged], bool]) -> list[str]:
        """Its cells, with the text of some merged ones repeated in those that they cover."""
        if not self.merged:
            return self.cells
        texts = dict(enumerate(self.cells))
        texts |= {merged.column: merged.text for merged in self.merged if is_wanted(merged)}
        return [texts.get(column, "") for column in range(max(texts) + 1)]


PlaceOfCell = Callable[[Row, int], Place]  # from its row, and the index of its column


def never() -> bool:
    return False


class ReadRows(Protocol):
    """Gives a table's rows from its start, each time that it is called."""

    def __call__(self, is_skipping: Callable[[], bool] = never) -> Iterator[Row]:
        """While a grid is being skipped, it may leave out rows that have several cells filled."""


def read_grids(read: ReadRows, place: PlaceOfCell, options: ReadOptions) -> Iterator[Record]:
    """Each grid, with the title and the rules that stand above it."""
    title: Row | None = None
    rules: dict[str, str] = {}
    stray = None  # the doubt about a rule under no title, which is clear only with one grid
    grids = 0
    for piece in _titles_and_grids(read, options):
        if isinstance(piece, _Grid):
            record = piece.record(place, title.filled[0] if title else None)
            record.fields |= rules
            yield record
            title = None
            rules = {}
            grids += 1
        elif not (rule := piece.rule()):
            yield from _lost_level(title, place)
            title = piece
        elif not is_turned_off(rule.role, options):
            rules[rule.role] = rule.value
            if not title:
                stray = stray_rule(place(piece, 0), rule.role)
    yield from _lost_level(title, place)
    if stray and (grids > 1 or rules):
        raise stray


def _lost_level(title: Row | None, place: PlaceOfCell) -> Iterator[Record]:
    """A numbered title with no grid under it is a level that has lost its board."""
    if title and NUMBERED_TITLE.fullmatch(title.filled[0]):
        yield bare(place(title, 0), None, title.filled[0])


def _titles_and_grids(read: ReadRows, options: ReadOptions) -> Iterator["Row | _Grid"]:
    """The grids, and the rows that hold a title or a rule."""
    legend = legend_of(options)
    spells_out_empty_cells = functools.cache(lambda: _spells_out_empty_cells(read, options))
    grid = _Grid()

    def belongs_to_grid(cells: list[str]) -> bool:
        """Blank cells are empty cells. So are blank rows, unless empty cells are spelled out."""
        return any(cells) or bool(cells and grid.top and not spells_out_empty_cells())

    def is_skipping() -> bool:
        return grid.is_huge

    for row in read(is_skipping):
        cells = row.with_merged(lambda merged: is_cell(merged.text, legend))
        is_title = _is_title(row, legend) or bool(row.rule())
        if belongs_to_grid(cells) and not is_title:
            grid.add(row, cells)
            continue
        if grid.top:
            yield grid
            grid = _Grid()
        if is_title:
            yield row
    if grid.top:
        yield grid


def _spells_out_empty_cells(read: ReadRows, options: ReadOptions) -> bool:
    spellings = {"0", *EMPTY_SYMBOLS, *options.empty_code} - set(options.tile_code)
    return any(spellings.intersection(row.filled) for row in read())


def _is_title(row: Row, legend: Legend) -> bool:
    filled = row.filled
    if len(filled) != 1 or is_cell(filled[0], legend):
        return False
    if all(is_cell(word, legend) for word in filled[0].split()):  # a row, such as `A B A`
        return False
    return bool(_WORDS.search(filled[0]) or COMPACT_TITLE.fullmatch(filled[0]))


class _Grid:
    """The rectangle round the filled cells of some rows. It is measured before it is padded."""

    def __init__(self) -> None:
        self.top: Row | None = None
        self.is_huge = False
        self._left = sys.maxsize
        self._right = 0  # one past the last column
        self._rows_seen = 0
        self._filled: dict[int, dict[int, str]] = {}  # by row, and then by column

    def add(self, row: Row, cells: list[str]) -> None:
        if any(cells) and not self.is_huge:
            filled = {column: cell for column, cell in enumerate(cells) if cell}
            self._filled[self._rows_seen] = filled
            self.top = self.top or row
            self._left = min(self._left, min(filled))
            self._right = max(self._right, max(filled) + 1)
            self.is_huge = (self._rows_seen + 1) * (self._right - self._left) > _MOST_CELLS
        self._rows_seen += 1

    def record(self, place: PlaceOfCell, name: str | None) -> Record:
        assert self.top
        if self.is_huge:
            return bare(place(self.top, self._left), None, name, TOO_LARGE)
        filled = (self._filled.get(index, {}) for index in range(max(self._filled) + 1))
        rows = [[cells.get(c, "") for c in range(self._left, self._right)] for cells in filled]
        if _has_labels(rows):
            rows = [row[1:] for row in rows[1:]]
        board = [row[0] for row in rows] if len(rows[0]) == 1 else rows
        return bare(place(self.top, self._left), board, name)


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
