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
from sichuan.core.solvers.limit import KeyboardLimit, Limit
from sichuan.core.solvers.verdicts import Verdicts, to_columns
from sichuan.schemas.board import LETTERS, UNUSABLE
from sichuan.schemas.columns import JOINED, NUMBERS, by_form
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.results import CRASHED, INVALID, SOLVED, STATUSES, UNKNOWN
from sichuan.schemas.rules import is_wide

_LEGENDS = {flag: byte_legend(flag) for flag in (False, True)}


Columns = dict[str, pa.Array]


def solve_boards(
    boards: pa.Array,
    options: SolveOptions,
    case_sensitive: bool = False,
    heights: pa.Array | None = None,
    widths: pa.Array | None = None,
    defects: pa.Array | None = None,
    limit: Limit | None = None,
) -> Columns:
    """Every result column that depends on the boards alone.

    `boards` is in the forms of `schemas.columns`. `heights` and `widths` are the sizes that the
    input states, as int32, and `defects` say why the reader left a board null. Under a `limit`
    the columns may end early, after at least one board.
    """
    limit, beside = limit or KeyboardLimit(), (heights, widths, defects)
    if not pa.types.is_union(boards.type):
        return _solve_form(boards, options, case_sensitive, *beside, limit)
    order, tables, count = [], [], len(boards)
    for places, form in by_form(boards):
        heights, widths, defects = (None if own is None else own.take(places) for own in beside)
        columns = _solve_form(form, options, case_sensitive, heights, widths, defects, limit)
        tables.append(pa.table(columns))
        order.append(places[: len(tables[-1])])
        count = min([count, *places[len(tables[-1]) :][:1]])
    merged = pa.concat_tables(tables).take(np.argsort(np.concatenate(order))[:count])
    return {name: merged[name].combine_chunks() for name in merged.column_names}


def _solve_form(
    boards: pa.Array,
    options: SolveOptions,
    case_sensitive: bool,
    heights: pa.Array | None,
    widths: pa.Array | None,
    defects: pa.Array | None,
    limit: Limit,
) -> Columns:
    numbered, wide = boards.type == NUMBERS, is_wide(options.rules)
    if (wide or numbered) and boards.nbytes < boards.get_total_buffer_size() // 2:
        boards = pa.concat_arrays([boards])  # a slice, of which all the cells would be copied
    found, legend = measure(boards), _LEGENDS[case_sensitive]
    out = Verdicts.allocate(len(boards), most_letters=2 * LETTERS if wide else LETTERS)
    if wide:
        from sichuan.core.solvers import wider_rules  # the default rules start sooner without it

        searches, wins = wider_rules.solve_wide(found, numbered, legend, options, out, limit)
    else:
        _solve_default_rules(found, numbered, legend, out)
        wins = (out.status == SOLVED) * options.playouts  # no move is a mistake
    if not numbered:
        name_characters(found.cells, found.shapes, found.faults)
    for side, stated in (("height", heights), ("width", widths)):
        if stated is not None:
            check_stated_side(found, side, stated.fill_null(UNUSABLE).to_numpy())
            out.status[np.isin(found.faults["cause"], faults.WRONG_SIDES)] = INVALID

    columns = to_columns(out, found.shapes) | faults.describe(found.faults, defects, numbered, wide)
    if wide:
        columns["moves"] = wider_rules.moves_column(searches, out.status == SOLVED)
        columns["nodes"] = column(searches.nodes, validity(out.status != INVALID))
    if options.playouts:
        columns["win_rate"] = column(wins / options.playouts, validity(out.status != INVALID))
    if wide and len(left_out := np.flatnonzero(found.faults["cause"] == faults.NOT_REACHED)):
        return {name: values.slice(0, left_out[0]) for name, values in columns.items()}
    return columns


def crashed_board(options: SolveOptions) -> Columns:
    """The columns of one board that no worker survives."""
    columns = solve_boards(pa.nulls(1, JOINED), options, defects=pa.array([CRASHED.to_json()]))
    status = pa.DictionaryArray.from_arrays(pa.array([UNKNOWN], pa.int8()), STATUSES)
    return columns | {"status": status, "solve_ns": pa.nulls(1, pa.int64())}


def _solve_default_rules(
    found: Shapes, numbered: bool, legend: NDArray[np.int32], out: Verdicts
) -> None:
    text = found.cells
    if numbered:
        text = scratch(len(found.cells), np.uint8)
        spell_numbers(found.cells, found.shapes, found.faults, text)
    solve_default_rules(frozen(text), found.shapes, found.faults, legend, workspace(WORKSPACE), out)
