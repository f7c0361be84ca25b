"""Showing a game's position in the form and the symbols that its board was given in."""

from typing import Any

import numpy as np

from sichuan.inputs.boards.legend import legend_of
from sichuan.inputs.boards.values import as_plain_values
from sichuan.schemas.board import EMPTY, Cell
from sichuan.schemas.level import PackLevel


class GivenForm:
    """One text, a list of texts, or a grid, which may be an array."""

    def __init__(self, given: Any, level: PackLevel) -> None:
        board = level.parse()
        plain = as_plain_values(given)
        self._height, self._width = board.height, board.width
        self._type = type(given)
        self._dtype = getattr(given, "dtype", None)
        self._row_end = None
        if isinstance(plain, str):
            self._row_end = "\n" if "\n" in plain.strip() else "/"
        self._is_a_grid = all(isinstance(row, list) for row in plain)
        self._gap = " " if board.numbered else ""
        typed: Any = level.picture() if level.names else level.typed_rows
        self._cells: Any = plain if self._is_a_grid else typed
        blanks = [self._cells[r][c] for (r, c), held in board.cells() if held == EMPTY]
        self._blank = blanks[0] if blanks else _usual_blank(level, self._cells[0][0])

    def spell(self, origins: dict[Cell, Cell]) -> Any:
        """The board whose cells hold what those of the opening did. The others are empty."""
        rows: list[Any] = [[self._blank] * self._width for _ in range(self._height)]
        for (row, column), (r, c) in origins.items():
            rows[row][column] = self._cells[r][c]
        if not self._is_a_grid:
            rows = [self._gap.join(map(str, row)) for row in rows]
        if self._row_end:
            return self._row_end.join(rows)
        if self._type is np.ndarray:
            array = np.array(rows)
            narrow = array.astype(self._dtype)
            return narrow if np.array_equal(narrow, array) else array
        if self._type is tuple:
            return tuple(map(tuple, rows)) if self._is_a_grid else tuple(rows)
        return rows


def _usual_blank(level: PackLevel, example: Any) -> Any:
    """An empty cell for a board that has none, which reads back under the same flags."""
    legend = legend_of(level.profile.read)
    if isinstance(example, str) or level.names:
        return legend.pack_symbol_for(EMPTY)
    return type(example)(legend.any_number_for(EMPTY))
