"""Cells that have two plausible meanings. Each such board is `invalid` until a flag chooses."""

import string
from collections.abc import Callable, Collection, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.inputs.boards.arrow.forms import cell_ends, in_plain_types
from sichuan.inputs.boards.arrow.legends import holding
from sichuan.inputs.boards.legend import legend_of
from sichuan.schemas import board
from sichuan.schemas.board import LETTERS, Board, cell_name, letter_in_both_cases
from sichuan.schemas.chunks import BoardRules
from sichuan.schemas.columns import NUMBERS, by_form, decoded, defect_column
from sichuan.schemas.job import OTHER_DOUBTS, ZERO_AS_A_KIND
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.results import Defect
from sichuan.schemas.rules import Rules, is_wide

Doubts = Iterator[tuple[int, Defect]]  # each with the index of its board
Symbols = NDArray[np.bool_]  # for each board, which bytes it holds

_UPPER = list(string.ascii_uppercase.encode())
_LOWER = list(string.ascii_lowercase.encode())
_DIGITS = list(string.digits.encode())
_EMPTY = list(board.EMPTY_SYMBOLS.encode())
_ZERO = ord("0")
_CELLS_AT_ONCE = 1 << 20
_TALLIES = 1 << 14
_ZERO_ADVICE = "say which with --empty-code 0 or --tile-code 0"


def find_doubts(
    typed: pa.Array,
    standard: pa.Array,
    options: ReadOptions,
    rules: BoardRules,
    is_settled: NDArray[np.bool_],
    waived: Collection[str] = (),
) -> pa.Array | None:
    """The defects of the boards in doubt. They come as `typed`, and in the `standard` legend.

    `is_settled` marks those of which it is known that the number 0 is empty.
    """
    doubts: dict[int, Defect] = {}
    if OTHER_DOUBTS not in waived and legend_of(options).doubts_zero:
        doubts |= _numbers_in_doubt(typed, lambda form: holding(form, 0), is_settled)
    elif ZERO_AS_A_KIND not in waived and 0 not in legend_of(options).numbers:
        doubts |= _numbers_in_doubt(standard, may_have_zero_tiles, is_settled)
    if OTHER_DOUBTS not in waived and any(map(is_wide, rules.distinct)):
        doubts |= _texts_in_doubt(standard, options, rules)
    if not doubts:
        return None
    return defect_column(map(doubts.get, range(len(typed))))


def zero_in_doubt(rows: Any, zero: int | str) -> Defect:
    rows = board.split_rows(rows) if isinstance(rows, str) else rows
    row = next(index for index, cells in enumerate(rows) if cells and zero in cells)
    cell = row, rows[row].index(zero)
    problem = f"{cell_name(cell)} holds 0, which could be an empty cell or a tile"
    return Defect("ambiguous_cell", problem, _ZERO_ADVICE, *cell)


def _may_be_empty_zeros(symbols: Symbols, options: ReadOptions) -> NDArray[np.bool_]:
    """Which boards hold a 0 that may mean empty. With more kinds than letters, it is a tile."""
    if options.tile_code:
        return np.zeros(len(symbols), np.bool_)
    upper, lower = symbols[:, _UPPER], symbols[:, _LOWER]
    letters = np.hstack([upper, lower]) if options.case_sensitive else upper | lower
    kinds = letters.sum(axis=1) + symbols[:, _DIGITS].sum(axis=1)
    has_no_empty_cell = ~symbols[:, _EMPTY].any(axis=1)
    return symbols[:, _ZERO] & has_no_empty_cell & (kinds <= LETTERS)


def _may_mix_cases(symbols: Symbols, options: ReadOptions) -> NDArray[np.bool_]:
    """Which boards hold a letter in both cases, where no flag says what that means."""
    if options.case_sensitive is not None:
        return np.zeros(len(symbols), np.bool_)
    return np.any(symbols[:, _UPPER] & symbols[:, _LOWER], axis=1)


def may_have_zero_tiles(grids: pa.Array) -> NDArray[np.bool_]:
    """Which grids of numbers hold 0 as they might hold a kind. A layout never does."""
    from sichuan.core.boards.checks import find_zero_kinds  # only now is Numba needed
    from sichuan.core.native.memory import read_only

    ends, cells = cell_ends(grids)
    found = np.zeros(len(grids), np.bool_)
    numbers = cells.fill_null(board.UNUSABLE).to_numpy()
    find_zero_kinds(read_only(numbers), read_only(ends), np.zeros(_TALLIES, np.int32), found)
    return found


def _numbers_in_doubt(
    boards: pa.Array,
    test: Callable[[pa.Array], NDArray[np.bool_]],
    is_settled: NDArray[np.bool_],
) -> Doubts:
    for places, form in by_form(boards):
        form = in_plain_types(form)
        if form.type == NUMBERS:
            found = np.flatnonzero(test(form) & ~is_settled[places])
            for place, rows in zip(places[found], form.take(found).to_pylist(), strict=True):
                yield int(place), zero_in_doubt(rows, 0)


def _texts_in_doubt(boards: pa.Array, options: ReadOptions, rules: BoardRules) -> Doubts:
    are_wide = rules.are_wide()
    for places, form in by_form(boards):
        if form.type == NUMBERS:
            continue
        for first, symbols in _symbols_of(form):
            has_zero = _may_be_empty_zeros(symbols, options)
            suspects = has_zero | _may_mix_cases(symbols, options)
            suspects &= are_wide[places[first : first + len(symbols)]]
            for index in np.flatnonzero(suspects).tolist():
                place = int(places[first + index])
                rows = decoded(form[first + index].as_py())
                if has_zero[index]:
                    yield place, zero_in_doubt(rows, "0")
                elif all(_is_valid(rows, case, rules[place]) for case in (False, True)):
                    yield place, _case_in_doubt(rows)


def _symbols_of(boards: pa.Array) -> Iterator[tuple[int, Symbols]]:
    """The symbols of runs of boards, with each run's first index, if it has a 0 or small letter."""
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
