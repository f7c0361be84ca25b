"""The way into the core: an Arrow array of boards in, result columns out."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.boards import faults
from sichuan.core.boards.checks import (
    byte_legend,
    check_stated_side,
    name_characters,
    spell_numbers,
)
from sichuan.core.boards.shapes import Shapes, measure
from sichuan.core.native.memory import column, frozen, scratch, validity, workspace
from sichuan.core.solvers.default_rules import WORKSPACE, solve_default_rules
from sichuan.core.solvers.verdicts import Verdicts, to_columns
from sichuan.schemas.board import LETTERS, UNUSABLE
from sichuan.schemas.columns import NUMBERS
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.results import INVALID, SOLVED, UNKNOWN
from sichuan.schemas.rules import is_wide

_LEGENDS = {flag: byte_legend(flag) for flag in (False, True)}


def solve_boards(
    boards: pa.Array,
    options: SolveOptions,
    case_sensitive: bool = False,
    heights: pa.Array | None = None,
    widths: pa.Array | None = None,
) -> dict[str, pa.Array]:
    """Every result column that depends on the boards alone.

    `boards` is in one of the forms of `schemas.columns`. `heights` and `widths` are the sizes
    that the input states, as int32.
    """
    numbered, wide = boards.type == NUMBERS, is_wide(options.rules)
    if wide:  # a search gets thin slices of large chunks, and works on a copy of all their cells
        boards = pa.concat_arrays([boards])
    found, legend = measure(boards), _LEGENDS[case_sensitive]
    out = Verdicts.allocate(len(boards), most_letters=2 * LETTERS if wide else LETTERS)
    if wide:
        from sichuan.core.solvers import wider_rules  # the default rules start sooner without it

        searches, wins = wider_rules.solve_wide(found, numbered, legend, options, out)
    else:
        _solve_default_rules(found, numbered, legend, out)
        wins = (out.status == SOLVED) * options.playouts  # no move is a mistake
    if not numbered:
        name_characters(found.cells, found.shapes, found.faults)
    for side, stated in (("height", heights), ("width", widths)):
        if stated is not None:
            check_stated_side(found, side, stated.fill_null(UNUSABLE).to_numpy())
            out.status[np.isin(found.faults["cause"], faults.WRONG_SIDES)] = INVALID

    columns = to_columns(out, found.shapes)
    columns |= faults.describe(found.faults, numbered, wide)
    if wide:
        columns["moves"] = wider_rules.moves_column(searches, out.status == SOLVED)
        columns["nodes"] = column(searches.nodes, validity(out.status != INVALID))
    if options.playouts:
        columns["win_rate"] = column(wins / options.playouts, validity(out.status != INVALID))
    return columns


def crashed_board(options: SolveOptions) -> dict[str, pa.Array]:
    """The columns of one board that no worker survives."""
    columns = solve_boards(pa.nulls(1, pa.binary()), options)
    fault = np.array([(faults.CRASHED, 0, 0, 0, 0)], faults.FAULT)
    columns |= faults.describe(fault, False, False)
    columns["status"] = pa.DictionaryArray.from_arrays(
        pa.array([UNKNOWN], pa.int8()), columns["status"].dictionary
    )
    return columns | {"solve_ns": pa.nulls(1, pa.int64())}


def _solve_default_rules(
    found: Shapes, numbered: bool, legend: NDArray[np.int32], out: Verdicts
) -> None:
    text = found.cells
    if numbered:
        text = scratch(len(found.cells), np.uint8)
        spell_numbers(found.cells, found.shapes, found.faults, text)
    solve_default_rules(frozen(text), found.shapes, found.faults, legend, workspace(WORKSPACE), out)
