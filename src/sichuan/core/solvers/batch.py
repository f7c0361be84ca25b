"""The way into the core: an Arrow array of boards in, result columns out."""

from collections.abc import Iterator
from typing import NamedTuple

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
from sichuan.schemas.board import LETTERS, UNUSABLE, Ice
from sichuan.schemas.chunks import BoardRules
from sichuan.schemas.columns import JOINED, NUMBERS, ROWS, by_form
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.results import CRASHED, INVALID, SOLVED, STATUSES, UNKNOWN
from sichuan.schemas.rules import is_monotone, is_wide

Columns = dict[str, pa.Array]
Places = NDArray[np.intp]


class _Alike(NamedTuple):
    """Boards of one form, that one kernel can solve, with the columns that stand beside them."""

    boards: pa.Array
    heights: pa.Array | None
    widths: pa.Array | None
    defects: pa.Array | None
    ice: pa.Array | None
    rules: BoardRules | None


def solve_boards(
    boards: pa.Array,
    options: SolveOptions,
    case_sensitive: bool = False,
    heights: pa.Array | None = None,
    widths: pa.Array | None = None,
    defects: pa.Array | None = None,
    limit: Limit | None = None,
    ice: pa.Array | None = None,
    rules: BoardRules | None = None,
) -> Columns:
    """Every result column that depends on the boards alone.

    `boards` is in the forms of `schemas.columns`. `heights` and `widths` are the sizes that the
    input states, as int32, and `defects` say why the reader refused a board. Boards that may have
    `ice` or rocks have `rules`, which outrank those of the options. Under a `limit` the columns
    may end early, after at least one board.
    """
    limit, whole = limit or KeyboardLimit(), _Alike(boards, heights, widths, defects, ice, rules)
    if rules is None and is_wide(options.rules):
        whole = whole._replace(rules=BoardRules.of(options.rules, len(boards)))
    order, tables, count = [], [], len(boards)
    for places, alike in _sorted_out(whole):
        columns = _solve(alike, options, case_sensitive, limit)
        if len(places) == len(boards):
            return columns
        tables.append(pa.table(columns))
        order.append(places[: len(tables[-1])])
        count = min([count, *places[len(tables[-1]) :][:1]])
    merged = pa.concat_tables(tables).take(np.argsort(np.concatenate(order))[:count])
    return {name: merged[name].combine_chunks() for name in merged.column_names}


def solve_alike(boards: pa.Array, options: SolveOptions, ice: Ice, rocks: bool) -> Columns:
    """Boards that we made ourselves, which all have the same ice."""
    rules = BoardRules.of(options.rules, len(boards), rocks) if ice or rocks else None
    return solve_boards(boards, options, ice=ice_column(ice, len(boards)), rules=rules)


def ice_column(ice: Ice, count: int) -> pa.Array | None:
    return pa.array([ice] * count, ROWS) if ice else None


def _sorted_out(whole: _Alike) -> Iterator[tuple[Places, _Alike]]:
    sorts = _sorts_of(whole.rules) if whole.rules else np.zeros(1, np.intp)
    if not pa.types.is_union(whole.boards.type) and not sorts.any():
        yield np.arange(len(whole.boards)), whole
        return
    by_board = sorts.take(whole.rules.indices) if whole.rules else np.zeros(len(whole.boards))
    for places, form in by_form(whole.boards):
        for sort in np.unique(by_board[places]):
            chosen = np.flatnonzero(by_board[places] == sort)
            beside = (None if each is None else each.take(places[chosen]) for each in whole[1:])
            yield places[chosen], _Alike(form.take(chosen), *beside)


def _sorts_of(rules: BoardRules) -> Places:
    """A number for each set of rules, which those share that one search can take together."""
    numbers: dict[object, int] = {}
    traits = ((is_monotone(each), each.group) for each in rules.distinct)
    return np.array([numbers.setdefault(trait, len(numbers)) for trait in traits], np.intp)


def _solve(alike: _Alike, options: SolveOptions, case_sensitive: bool, limit: Limit) -> Columns:
    boards, numbered = alike.boards, alike.boards.type == NUMBERS
    is_searched = alike.rules is not None
    is_copied = is_searched or numbered or options.playouts
    if is_copied and boards.nbytes < boards.get_total_buffer_size() // 2:
        boards = pa.concat_arrays([boards])  # a slice, of which all the cells would be copied
    found = measure(boards)
    if alike.defects is not None:
        found.faults["cause"][alike.defects.is_valid().to_numpy(False)] = faults.MISSING
    out = Verdicts.allocate(len(boards), most_letters=2 * LETTERS if is_searched else LETTERS)
    if not is_searched:
        _solve_default_rules(found, numbered, byte_legend(case_sensitive), out)
    added: Columns = {}
    if is_searched or options.playouts:
        added = _search_and_play(alike, found, options, case_sensitive, out, limit)
    else:
        _check_sizes(alike, found, out)
    if not numbered:
        name_characters(found.cells, found.shapes, found.faults)
    columns = to_columns(out, found.shapes) | faults.describe(found.faults, alike.defects, numbered)
    if added and len(left_out := np.flatnonzero(found.faults["cause"] == faults.NOT_REACHED)):
        return {name: values.slice(0, left_out[0]) for name, values in (columns | added).items()}
    return columns | added


def _search_and_play(
    alike: _Alike,
    found: Shapes,
    options: SolveOptions,
    case_sensitive: bool,
    out: Verdicts,
    limit: Limit,
) -> Columns:
    """The columns that wider rules and play-outs add."""
    # The default rules start sooner without these.
    from sichuan.core.boards.inputs import boards_of, check_ice
    from sichuan.core.solvers.playouts import play_boards
    from sichuan.core.solvers.wider_rules import moves_column, search

    added, rules = {}, alike.rules or BoardRules.of(options.rules, len(out.status))
    boards = boards_of(found, case_sensitive, rules, alike.ice)
    if alike.rules:
        letters = LETTERS if alike.boards.type == NUMBERS else 2 * LETTERS
        searches = search(boards, found.faults, rules.distinct[0], letters, out, limit)
        found.faults["wide"] = rules.are_wide()
    if alike.ice is not None:
        check_ice(found, alike.ice)
    _check_sizes(alike, found, out)
    valid = validity(out.status != INVALID)
    if alike.rules:
        added["moves"] = moves_column(searches, out.status == SOLVED)
        added["nodes"] = column(searches.nodes, valid)
    if options.playouts:
        plays, wins = play_boards(boards, found.faults, out.status, options, limit)
        added |= {n: column(sums / options.playouts, valid) for n, sums in plays._asdict().items()}
        if (won := np.diff(wins.move_ends) > 0).any():  # which settles what the search left open
            out.status[won], found.faults["cause"][won] = SOLVED, faults.NONE
            both = pa.concat_arrays([added["moves"], moves_column(wins, won)])
            added["moves"] = both.take(np.arange(len(won)) + len(won) * won)
    return added


def _check_sizes(alike: _Alike, found: Shapes, out: Verdicts) -> None:
    for side, stated in (("height", alike.heights), ("width", alike.widths)):
        if stated is not None:
            check_stated_side(found, side, stated.fill_null(UNUSABLE).to_numpy())
    if any(column is not None for column in (alike.heights, alike.widths, alike.ice)):
        out.status[np.isin(found.faults["cause"], faults.WRONG_SIZES)] = INVALID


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
