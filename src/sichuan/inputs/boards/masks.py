"""Grids that mark some cells of a board: its ice, its walls or its rocks."""

import re
from typing import Any

from sichuan.inputs.boards.cells import parse_board
from sichuan.inputs.boards.values import BadValue, as_word
from sichuan.schemas.board import EMPTY_SYMBOLS, UNUSABLE
from sichuan.schemas.columns import as_text
from sichuan.schemas.options import ReadOptions

_PLAIN = ReadOptions()
_BAD_ROW = "?"  # in place of one that cannot be read
_MARKS = str.maketrans("123456789" + EMPTY_SYMBOLS, "1" * 9 + "0" * len(EMPTY_SYMBOLS))
_TRUTH = re.compile("(true)|false", re.IGNORECASE)
_MARKED = {"ice": "a frozen tile", "walls": "a wall", "rocks": "a rock"}


def read_mask(value: Any, role: str) -> list[str] | None:
    """Rows of "0" and "1". One row or one column may hold all the cells."""
    text = _TRUTH.sub(lambda truth: "1" if truth[1] else "0", as_text(value) or "")
    # A lone 0 marks nothing, but `00` is a row of two cells.
    if as_word(text) in ("", "0", "[]") and text.count("0") < 2:
        return None
    rows = [_marks(row, role) for row in parse_board(text, _PLAIN, height=1).rows or [_BAD_ROW]]
    if not set("".join(rows)) <= {"0", "1"}:
        advice = f"write 1 for {_MARKED[role]} and 0 for any other cell"
        advice += f", or ignore it with --field {role}="
        raise BadValue("bad_character", "a cell is no whole number from 0 up", advice)
    if len(set(map(len, rows))) > 1:
        raise BadValue("size_mismatch", "the rows differ in length", "give it the board's size")
    return rows


def _marks(row: str | list[int], role: str) -> str:
    """A negative number is no ice. Among walls or rocks it could mean either."""
    if isinstance(row, str):
        return row.translate(_MARKS)
    if UNUSABLE in row or (role != "ice" and min(row, default=0) < 0):
        return _BAD_ROW
    return "".join("1" if cell > 0 else "0" for cell in row)
