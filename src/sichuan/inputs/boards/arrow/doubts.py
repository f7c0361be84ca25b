"""Cells that have two plausible meanings. Each such board is `invalid` until a flag chooses."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.inputs.boards.arrow.forms import cell_ends, in_plain_types
from sichuan.inputs.boards.arrow.legends import holding
from sichuan.inputs.boards.legend import legend_of
from sichuan.schemas import board
from sichuan.schemas.board import Board, cell_name, letter_in_both_cases
from sichuan.schemas.columns import NUMBERS, by_form, decoded, defect_column
from sichuan.schemas.jobs.chunks import BoardRules
from sichuan.schemas.jobs.job import OTHER_DOUBTS, ZERO_AS_A_KIND
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.results import Defect
from sichuan.schemas.rules import Rules, is_wide

Doubts = Iterator[tuple[int, Defect]]  # each with the index of its board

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
    from sichuan.core.boards.checks import byte_legend  # only now is Numba needed
    from sichuan.core.boards.letters import HAS_BOTH_CASES, ZERO_MAY_BE_EMPTY, find_doubtful_letters
    from sichuan.core.boards.shapes import bytes_of
    from sichuan.core.native.memory import read_only

    heeded = 0 if options.tile_code else ZERO_MAY_BE_EMPTY
    heeded |= HAS_BOTH_CASES if options.case_sensitive is None else 0
    for places, form in by_form(boards):
        if form.type == NUMBERS:
            continue
        ends, texts = cell_ends(form)
        marks = np.empty(len(form), np.uint8)
        find_doubtful_letters(
            bytes_of(texts), read_only(ends), byte_legend(True), options.tells_cases_apart, marks
        )
        marks &= heeded
        for index in np.flatnonzero(marks * rules.are_wide()[places]).tolist():
            place = int(places[index])
            rows = decoded(form[index].as_py())
            if marks[index] & ZERO_MAY_BE_EMPTY:
                yield place, zero_in_doubt(rows, "0")
            elif all(_is_valid(rows, case, rules[place]) for case in (False, True)):
                yield place, _case_in_doubt(rows)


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
