"""The way into the core: an Arrow array of boards in, result columns out."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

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
from sichuan.core.boards.shapes import measure_shapes
from sichuan.core.native.memory import column, read_only, scratch, validity, workspace
from sichuan.core.solvers.default_rules import WORKSPACE, solve_default_rules
from sichuan.core.solvers.limit import KeyboardLimit, Limit
from sichuan.core.solvers.verdicts import Verdicts, to_columns
from sichuan.schemas.board import LETTERS, UNUSABLE, Ice
from sichuan.schemas.columns import JOINED, NUMBERS, by_form, ice_column
from sichuan.schemas.jobs.chunks import BoardRules
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.results import CRASHED, INVALID, SOLVED, STATUSES, UNKNOWN
from sichuan.schemas.rules import is_monotone, is_wide

if TYPE_CHECKING:
    from sichuan.core.boards.inputs import Boards

ResultColumns = dict[str, pa.Array]
Places = NDArray[np.intp]


class _Batch(NamedTuple):
    """Some boards, with the columns that stand beside them."""

    boards: pa.Array
    heights: pa.Array | None
    widths: pa.Array | None
    defects: pa.Array | None
    ice: pa.Array | None
    rules: BoardRules | None  # None if the kernel of the default rules will do

    def subset(self, places: Places, boards: pa.Array) -> "_Batch":
        """The batch of `boards`, which stand at these places in this one."""
        _, *columns = self
        return _Batch(boards, *(None if each is None else each.take(places) for each in columns))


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
) -> ResultColumns:
    """Every result column that depends on the boards alone.

    `boards` is in the forms of `schemas.columns`. `heights` and `widths` are the sizes that the
    input states, as int32, and `defects` say why the reader refused a board. Boards that may have
    `ice` or rocks have `rules`, which outrank those of the options. Under a `limit` the columns
    may end early, after at least one board.
    """
    limit = limit or KeyboardLimit()
    if rules is None and is_wide(options.rules):
        rules = BoardRules.of(options.rules, len(boards))
    solved = []
    for places, batch in _split_by_kernel(_Batch(boards, heights, widths, defects, ice, rules)):
        columns = _Solver(batch, options, case_sensitive).solve(limit)
        if len(places) == len(boards):
            return columns
        solved.append((places, pa.table(columns)))
    return _merge(solved)


def _merge(solved: list[tuple[Places, pa.Table]]) -> ResultColumns:
    """Put results back in the order of their boards, up to the first board that has none."""
    order = np.concatenate([places[: len(table)] for places, table in solved])
    left_out = [places[len(table)] for places, table in solved if len(table) < len(places)]
    merged = pa.concat_tables([table for _, table in solved])
    merged = merged.take(np.argsort(order)[: min(left_out, default=None)])
    return {name: merged[name].combine_chunks() for name in merged.column_names}


def solve_alike(boards: pa.Array, options: SolveOptions, ice: Ice, rocks: bool) -> ResultColumns:
    """Boards that we made ourselves, which all have the same ice."""
    rules = BoardRules.of(options.rules, len(boards), rocks) if ice or rocks else None
    return solve_boards(boards, options, ice=ice_column(ice, len(boards)), rules=rules)


def _split_by_kernel(whole: _Batch) -> Iterator[tuple[Places, _Batch]]:
    """Batches of one form that one kernel can solve, each with the places of its boards."""
    count = len(whole.boards)
    ids = _search_ids(whole.rules) if whole.rules else np.zeros(1, np.intp)
    is_mixed = ids.any() or pa.types.is_union(whole.boards.type)
    if not is_mixed:
        yield np.arange(count), whole
        return
    by_board = ids.take(whole.rules.indices) if whole.rules else np.zeros(count)
    for places, form in by_form(whole.boards):
        for search_id in np.unique(by_board[places]):
            chosen = np.flatnonzero(by_board[places] == search_id)
            yield places[chosen], whole.subset(places[chosen], form.take(chosen))


def _search_ids(rules: BoardRules) -> Places:
    """A number from 0 for each distinct set of rules. One search can take all of one number."""
    ids: dict[object, int] = {}
    traits = ((is_monotone(each), each.group) for each in rules.distinct)
    return np.array([ids.setdefault(trait, len(ids)) for trait in traits], np.intp)


class _Solver:
    """Takes a batch of one form through the kernels, which note their verdicts in `out`."""

    def __init__(self, batch: _Batch, options: SolveOptions, case_sensitive: bool) -> None:
        self.batch = batch
        self.options = options
        self.case_sensitive = case_sensitive
        boards = batch.boards
        self.numbered = boards.type == NUMBERS
        will_copy_cells = batch.rules or options.playouts or options.hash or self.numbered
        if will_copy_cells and boards.nbytes < boards.get_total_buffer_size() // 2:
            boards = pa.concat_arrays([boards])  # or the cells round this slice would be copied too
        self.measured = measure_shapes(boards)
        self.causes = self.measured.faults["cause"]
        if batch.defects is not None:
            self.causes[batch.defects.is_valid().to_numpy(zero_copy_only=False)] = faults.MISSING
        self.out = Verdicts.allocate(len(boards), 2 * LETTERS if batch.rules else LETTERS)

    def solve(self, limit: Limit) -> ResultColumns:
        batch, measured = self.batch, self.measured
        if not batch.rules:
            self._solve_default_rules()
        if batch.rules or self.options.playouts:
            added = self._search_and_play(limit)
            left_out = np.flatnonzero(self.causes == faults.NOT_REACHED).tolist()
        else:
            self._check_sizes()
            added, left_out = {}, []
        if self.options.hash:
            from sichuan.core.boards.hashes import board_hashes

            added["board_hash"] = board_hashes(*self._flattened(), self.out.status != INVALID)
        if not self.numbered:
            name_characters(measured.cells, measured.shapes, measured.faults)
        columns = to_columns(self.out, measured.shapes)
        columns |= faults.describe(measured.faults, batch.defects, self.numbered) | added
        if left_out:  # no time was left for these boards
            return {name: values.slice(0, left_out[0]) for name, values in columns.items()}
        return columns

    def _solve_default_rules(self) -> None:
        measured = self.measured
        text = measured.cells
        if self.numbered:
            text = scratch(len(measured.cells), np.uint8)
            spell_numbers(measured.cells, measured.shapes, measured.faults, text)
        legend, room = byte_legend(self.case_sensitive), workspace(WORKSPACE)
        solve_default_rules(
            read_only(text), measured.shapes, measured.faults, legend, room, self.out
        )

    def _flattened(self) -> tuple["Boards", BoardRules]:
        """The boards as every kernel but that of the default rules takes them, and their rules."""
        from sichuan.core.boards.inputs import flatten_boards

        rules = self.batch.rules or BoardRules.of(self.options.rules, len(self.causes))
        return flatten_boards(self.measured, self.case_sensitive, rules, self.batch.ice), rules

    def _search_and_play(self, limit: Limit) -> ResultColumns:
        """The columns that wider rules and play-outs add."""
        # Imported late, so that a job under the default rules starts sooner.
        import pyarrow.compute as pc

        from sichuan.core.boards.inputs import check_ice
        from sichuan.core.solvers.playouts import play_boards
        from sichuan.core.solvers.wider_rules import moves_column, search

        batch, measured, options, out = self.batch, self.measured, self.options, self.out
        added = {}
        boards, rules = self._flattened()
        if batch.rules:
            letters = LETTERS if self.numbered else 2 * LETTERS
            searches = search(boards, measured.faults, rules.distinct[0], letters, out, limit)
            measured.faults["wide"] = rules.are_wide()
        if batch.ice is not None:
            check_ice(measured, batch.ice)
        self._check_sizes()
        valid = validity(out.status != INVALID)
        if batch.rules:
            added["moves"] = moves_column(searches, out.status == SOLVED)
            added["nodes"] = column(searches.nodes, valid)
        if options.playouts:
            plays, wins = play_boards(boards, measured.faults, out.status, options, limit)
            for name, sums in plays._asdict().items():
                added[name] = column(sums / options.playouts, valid)
            won = np.diff(wins.move_ends) > 0
            if won.any():  # a play that wins settles a board that the search left unknown
                out.status[won] = SOLVED
                self.causes[won] = faults.NONE
                added["moves"] = pc.if_else(won, moves_column(wins, won), added["moves"])
        return added

    def _check_sizes(self) -> None:
        """Make the boards invalid whose stated size, or whose ice, does not fit."""
        batch = self.batch
        for side, stated in (("height", batch.heights), ("width", batch.widths)):
            if stated is not None:
                check_stated_side(self.measured, side, stated.fill_null(UNUSABLE).to_numpy())
        if any(column is not None for column in (batch.heights, batch.widths, batch.ice)):
            self.out.status[np.isin(self.causes, faults.WRONG_SIZES)] = INVALID


def crashed_board(options: SolveOptions) -> ResultColumns:
    """The columns of one board that no worker survives."""
    columns = solve_boards(pa.nulls(1, JOINED), options, defects=pa.array([CRASHED.to_json()]))
    status = pa.DictionaryArray.from_arrays(pa.array([UNKNOWN], pa.int8()), STATUSES)
    return columns | {"status": status, "solve_ns": pa.nulls(1, pa.int64())}
