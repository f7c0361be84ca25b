"""Cells that have two plausible meanings. Each such board is `invalid` until a flag chooses."""

import string
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.readers.arrow.forms import cell_ends, plain
from sichuan.readers.arrow.legends import holding
from sichuan.readers.legend import legend_of
from sichuan.schemas import board
from sichuan.schemas.board import LETTERS, Board, cell_name, letter_in_both_cases
from sichuan.schemas.chunks import BoardRules
from sichuan.schemas.columns import NUMBERS, by_form, decoded
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.results import Defect
from sichuan.schemas.rules import Rules, is_wide

Doubts = Iterator[tuple[int, Defect]]  # each with the index of its board
Symbols = NDArray[np.bool_]  # for each board, which bytes it holds

_UPPER, _LOWER, _DIGITS, _EMPTY = (
    list(symbols.encode())
    for symbols in (
        string.ascii_uppercase,
        string.ascii_lowercase,
        string.digits,
        board.EMPTY_SYMBOLS,
    )
)
_ZERO = ord("0")
_CELLS_AT_ONCE = 1 << 20
_ZERO_ADVICE = "say which with --empty-code 0 or --tile-code 0"


def find_doubts(
    typed: pa.Array, standard: pa.Array, options: ReadOptions, rules: BoardRules
) -> pa.Array | None:
    """The defects of the boards that are in doubt, which are given in both legends."""
    doubts: dict[int, Defect] = {}
    if legend_of(options).doubts_zero:
        doubts |= _numbers_in_doubt(typed)
    if any(map(is_wide, rules.distinct)):
        doubts |= _texts_in_doubt(standard, options, rules)
    if not doubts:
        return None
    defects = (doubts[i].to_json() if i in doubts else None for i in range(len(typed)))
    return pa.array(defects, pa.string())


def zero_in_doubt(rows: Any, zero: int | str) -> Defect:
    rows = board.split_rows(rows) if isinstance(rows, str) else rows
    row = next(index for index, cells in enumerate(rows) if cells and zero in cells)
    cell = row, rows[row].index(zero)
    problem = f"{cell_name(cell)} holds 0, which could be an empty cell or a tile"
    return Defect("ambiguous_cell", problem, _ZERO_ADVICE, *cell)


def _may_be_empty_zeros(symbols: Symbols, options: ReadOptions) -> NDArray[np.bool_]:
    """With more kinds than letters, digits are the natural next tiles."""
    upper, lower = symbols[:, _UPPER], symbols[:, _LOWER]
    letters = np.hstack([upper, lower]) if options.case_sensitive else upper | lower
    kinds = letters.sum(axis=1) + symbols[:, _DIGITS].sum(axis=1)
    has_no_empty_cell = ~symbols[:, _EMPTY].any(axis=1)
    return symbols[:, _ZERO] & has_no_empty_cell & (kinds <= LETTERS)


def _numbers_in_doubt(boards: pa.Array) -> Doubts:
    for places, form in by_form(boards):
        if (form := plain(form)).type == NUMBERS:
            found = np.flatnonzero(holding(form, 0))
            for place, rows in zip(places[found], form.take(found).to_pylist(), strict=True):
                yield int(place), zero_in_doubt(rows, 0)


def _texts_in_doubt(boards: pa.Array, options: ReadOptions, rules: BoardRules) -> Doubts:
    are_wide = rules.are_wide()
    for places, form in by_form(boards):
        for first, symbols in () if form.type == NUMBERS else _symbols_of(form):
            has_zero = _may_be_empty_zeros(symbols, options) & (not options.tile_code)
            has_both_cases = (symbols[:, _UPPER] & symbols[:, _LOWER]).any(axis=1)
            has_both_cases &= options.case_sensitive is None
            suspects = (has_zero | has_both_cases) & are_wide[places[first : first + len(symbols)]]
            for index in np.flatnonzero(suspects).tolist():
                place, rows = int(places[first + index]), decoded(form[first + index].as_py())
                if has_zero[index]:
                    yield place, zero_in_doubt(rows, "0")
                elif all(_is_valid(rows, case, rules[place]) for case in (False, True)):
                    yield place, _case_in_doubt(rows)


def _symbols_of(boards: pa.Array) -> Iterator[tuple[int, Symbols]]:
    """In runs of boards, each with its first index. A run with no 0 or small letter is left out."""
    ends, texts = cell_ends(boards)
    data = np.frombuffer(texts.buffers()[2] or b"", np.uint8)
    step = max(1, len(boards) * _CELLS_AT_ONCE // max(int(ends[-1] - ends[0]), 1))
    for first in range(0, len(boards), step):
        edges = ends[first : first + step + 1]
        cells = data[edges[0] : edges[-1]]
        if _ZERO in cells or cells.max(initial=0) >= ord("a"):
            symbols = np.zeros((len(edges) - 1, 256), np.bool_)
            symbols[np.repeat(np.arange(len(symbols)), np.diff(edges)), cells] = True
            yield first, symbols


def _is_valid(rows: Any, case_sensitive: bool, rules: Rules) -> bool:
    try:
        parsed = Board.parse(rows, case_sensitive, rules.group)
    except (KeyError, TypeError):  # a symbol that is none, or a null row
        return False
    is_rectangle = len(set(map(len, parsed.rows))) == 1
    return is_rectangle and not parsed.unpaired_tiles(rules.copies)


def _case_in_doubt(rows: Any) -> Defect:
    letter = str(letter_in_both_cases(rows))
    problem = f"{letter} and {letter.lower()} could be one kind of tile or two"
    return Defect(
        "ambiguous_cell", problem, "say which with --case-sensitive or --no-case-sensitive"
    )
