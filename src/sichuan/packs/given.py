"""Showing a game's position in the form and the symbols that its board was given in."""

import re
from contextlib import suppress
from typing import Any

import numpy as np

from sichuan.inputs.boards.legend import legend_of
from sichuan.inputs.boards.values import as_plain_values
from sichuan.schemas.board import EMPTY, SYMBOLS, Cell
from sichuan.schemas.level import PackLevel

_GAP = re.compile(r"[^\s,](, ?| +|\t)[^\s,]")  # between two cells of a row of text


class GivenForm:
    """One text, a list of texts, or a grid, which may be an array."""

    def __init__(self, given: Any, usual_gap: str = "") -> None:
        value = as_plain_values(given)
        plain = value if isinstance(value, list) else str(value)
        self.grid = plain if all(isinstance(row, list) for row in plain) else None
        self._type = type(given)
        self._dtype = getattr(given, "dtype", None)
        self._row_end = None
        if isinstance(plain, str):
            self._row_end = "\n" if "\n" in plain.strip() else "/"
        gap = _GAP.search(plain if isinstance(plain, str) else str(plain[0]))
        self._gap = gap[1] if gap else usual_gap

    def spell(self, rows: list[Any]) -> Any:
        """Rows of cells in this form."""
        if not self.grid:
            rows = [self._gap.join(map(str, row)) for row in rows]
        if self._row_end:
            return self._row_end.join(rows)
        if self._type is np.ndarray:
            array = np.array(rows)  # which is of a wider type if the empty cell needs one
            with suppress(TypeError):
                if np.array_equal(narrow := array.astype(self._dtype), array):
                    return narrow
            return array
        if self._type is tuple:
            return tuple(map(tuple, rows)) if self.grid else tuple(rows)
        return rows


class GivenBoard:
    """The opening's cells, each as it was written."""

    def __init__(self, given: Any, level: PackLevel) -> None:
        self._form = GivenForm(given, usual_gap=" " if level.parse().numbered else "")
        typed: Any = level.picture() if level.names else level.typed_rows
        self._cells = self._form.grid or typed
        blanks = [self._cells[r][c] for (r, c), held in level.parse().cells() if held == EMPTY]
        self._blank = blanks[0] if blanks else self._usual_blank(level)

    def _usual_blank(self, level: PackLevel) -> Any:
        """One that reads back under the same flags. Where 0 is a tile, no number may be left."""
        legend = legend_of(level.profile.read)
        example = self._cells[0][0]
        if isinstance(example, str) or level.names:
            return legend.pack_symbol_for(EMPTY)
        if (number := legend.number_for(EMPTY)) is not None:
            return type(example)(number)
        return None if self._form.grid else SYMBOLS[EMPTY]

    def spell(self, origins: dict[Cell, Cell]) -> Any:
        """The board whose cells hold what those of the opening did. The others are empty."""
        rows = [[self._blank] * len(row) for row in self._cells]
        for (row, column), (r, c) in origins.items():
            rows[row][column] = self._cells[r][c]
        return self._form.spell(rows)
