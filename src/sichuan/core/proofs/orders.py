"""The checker's own answer for boards of letters in pairs, with every column that those have.

Nothing shifts, so it is enough to know which kinds stand on each route, and which beside each
frozen tile. A set of kinds has a bit for each, and bit 0 for walls and rocks, which never leave.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sichuan.core.native.intrinsics import bit_count, lowest_bit, pointer, signed
from sichuan.core.native.jit import Pointer, Struct, inline, kernel, routine
from sichuan.core.native.memory import record_type, workspace
from sichuan.core.proofs.plain import Numbers
from sichuan.schemas.board import EMPTY, LETTERS, MAX_SIDE, ROCK, TILE_SYMBOLS, WALL, Board, legend
from sichuan.schemas.columns import JOINED, NUMBERS
from sichuan.schemas.proofs import FROZEN
from sichuan.schemas.results import NO_ANSWER
from sichuan.schemas.rules import Rules

_Grid = tuple[Numbers, int, int]  # a board's cells in reading order, its height and its width

_KINDS = 2 * LETTERS
_ILLEGAL = ROCK - 1
_WALLED = 1
_SYMBOLS = np.frombuffer(f" {TILE_SYMBOLS}".encode(), np.uint8)
_MOST_SETS = _KINDS * (2 + 2 * (MAX_SIDE + 2))
_FIGURES = ("pairs", "walls", "cleared", "opening_moves", "forced_moves", "waves")

_RESULT = record_type(
    **dict.fromkeys(_FIGURES, np.int32), answer=(np.uint8, _KINDS), stuck=(np.uint8, _KINDS)
)
# A list of sets of kinds. Each belongs to one pair, which is given as the set of its own kind.
_SETS = record_type(count=np.int64, kinds=(np.int64, _MOST_SETS), pair=(np.int64, _MOST_SETS))
_PAIRS = record_type(
    row=(np.int64, (_KINDS + 1, 2)),  # per kind and tile
    column=(np.int64, (_KINDS + 1, 2)),
    on_routes=_SETS,
    beside_ice=_SETS,
)


def columns_of(board: Board, rules: Rules) -> dict[str, Any]:
    """The result columns from `status` to `waves` of a board that has an order."""
    cells = np.array(board.kinds(), np.int16)
    for cell in board.ice:
        cells[cell] += FROZEN
    table = _orders(cells.ravel(), np.zeros(1, np.int64), np.array([cells.shape]), rules)
    return table.to_pylist()[0]


def default_columns(boards: pa.Array, case_sensitive: bool) -> pa.RecordBatch:
    """The same for many boards of one form, under the default rules.

    A board that is not plainly valid has no pairs here, and is left to be looked at by itself.
    """
    boards = pc.split_pattern(boards, "/") if boards.type == JOINED else boards
    boards = pa.concat_arrays([boards.fill_null([])])
    if boards.type == NUMBERS:
        cells, row_offsets = _cells_of_numbers(boards.flatten())
    else:
        cells, row_offsets = _cells_of_text(boards.flatten(), case_sensitive)
    cells = np.where((cells < WALL) | (cells > LETTERS), _ILLEGAL, cells).astype(np.int16)
    board_offsets = boards.offsets.to_numpy()
    starts = row_offsets[board_offsets[:-1]].astype(np.int64)
    return _orders(cells, starts, _sizes(board_offsets, row_offsets), Rules())


def _cells_of_numbers(rows: pa.Array) -> tuple[Numbers, Numbers]:
    """The cells of all the rows, and the offsets of the rows."""
    rows = pa.concat_arrays([rows.fill_null([])])
    return rows.flatten().fill_null(_ILLEGAL).to_numpy(), rows.offsets.to_numpy()


def _cells_of_text(rows: pa.Array, case_sensitive: bool) -> tuple[Numbers, Numbers]:
    """The cells of all the rows as numbers, and the offsets of the rows."""
    rows = pa.concat_arrays([rows.fill_null(b"")])
    symbols = legend(case_sensitive)
    meanings = np.array([symbols.get(chr(byte), _ILLEGAL) for byte in range(256)], np.int16)
    _, _, text = rows.buffers()
    cells = meanings.take(np.frombuffer(text or b"", np.uint8))
    return cells, _running_totals(pc.binary_length(rows).to_numpy())


def _sizes(board_offsets: Numbers, row_offsets: Numbers) -> Numbers:
    """Each board's height and width, or two zeros if it is ragged, empty or too large."""
    first_rows, last_rows = board_offsets[:-1], board_offsets[1:] - 1
    lengths = np.diff(row_offsets, append=0)
    changes_of_length = _running_totals(lengths[1:] != lengths[:-1])
    is_ragged = changes_of_length[first_rows] != changes_of_length[last_rows]
    sizes = np.stack([np.diff(board_offsets), lengths[first_rows]], axis=1).astype(np.int64)
    sizes[is_ragged | (sizes.max(axis=1) > MAX_SIDE) | (sizes.min(axis=1) < 1)] = 0
    return sizes


def _running_totals(values: Numbers) -> Numbers:
    """The sum of the values before each one, and then the sum of all."""
    return np.concatenate([[0], values.cumsum()])


def _orders(cells: Numbers, starts: Numbers, sizes: Numbers, rules: Rules) -> pa.RecordBatch:
    """The result columns of boards, each of which has its start in `cells`, and its size."""
    results = np.zeros(len(starts), _RESULT)
    _find_orders(cells, starts, sizes, rules.bends, int(rules.outside), workspace(_PAIRS), results)
    solvable = pa.array(results["pairs"] == results["cleared"])
    return pa.record_batch(
        {
            "status": pc.if_else(solvable, "solved", "impossible"),
            "solvable": solvable,
            "answer": pc.if_else(solvable, _as_text(results["answer"]), NO_ANSWER),
            "stuck": _as_text(results["stuck"]),
        }
        | dict(zip(("height", "width"), sizes.T.astype(np.int32), strict=True))
        | {name: results[name] for name in _FIGURES}
    )


def _as_text(letters: Numbers) -> pa.Array:
    """Each row, without the zeros that fill it up."""
    return pc.ascii_rtrim(pa.array(letters.view(f"S{_KINDS}")[:, 0], pa.string()), "\0")


@kernel
def _find_orders(
    cells: Numbers,
    starts: Numbers,
    sizes: Numbers,
    bends: int,
    ring: int,
    pairs: Struct,
    results: Numbers,
) -> None:
    for board in range(len(starts)):
        grid = cells[starts[board] :], sizes[board, 0], sizes[board, 1]
        result = results[board]
        kinds = rest = _find_pairs(grid, pairs, result)
        pairs.on_routes.count = pairs.beside_ice.count = 0
        while rest:
            _list_routes(grid, pairs, lowest_bit(rest), bends, ring)
            _list_ice(grid, pairs, lowest_bit(rest))
            rest &= rest - 1
        result.pairs = bit_count(kinds)
        result.waves = _count_waves(pairs, kinds)
        _remove_in_order(pairs, kinds, result)


@routine
def _find_pairs(grid: _Grid, pairs: Struct, result: Struct) -> int:
    """Note where the tiles stand. Return their kinds, or none unless they are letters in pairs."""
    cells, height, width = grid
    once = twice = 0
    for r in range(height):
        for c in range(width):
            held = signed(cells[r * width + c])
            result.walls += held == WALL
            if held == _ILLEGAL:
                return 0
            if held > EMPTY:
                kind = held % FROZEN
                if kind > _KINDS or twice >> kind & 1:
                    return 0
                tile = once >> kind & 1
                pairs.row[kind, tile], pairs.column[kind, tile] = r, c
                twice |= once & 1 << kind
                once |= 1 << kind
    return once if once == twice else 0


@inline
def _list_routes(grid: _Grid, pairs: Struct, kind: int, bends: int, ring: int) -> None:
    """A line that doubles back covers the straight route, so listing it does no harm."""
    _, height, width = grid
    r1, r2 = pairs.row[kind, 0], pairs.row[kind, 1]
    c1, c2 = pairs.column[kind, 0], pairs.column[kind, 1]
    routes = pairs.on_routes
    if bends > 0 or r1 == r2 or c1 == c2:
        across_first = _in_row(grid, r1, c1, c2) | _in_column(grid, c2, r1, r2)
        down_first = _in_column(grid, c1, r1, r2) | _in_row(grid, r2, c1, c2)
        _add(routes, kind, across_first)
        _add(routes, kind, down_first)
        if 1 << kind in (across_first, down_first):  # it is open for good
            return
    if bends == 2:
        for r in range(-ring, height + ring):
            ends = _in_column(grid, c1, r1, r) | _in_column(grid, c2, r2, r)
            _add(routes, kind, ends | (_in_row(grid, r, c1, c2) if 0 <= r < height else 0))
        for c in range(-ring, width + ring):
            ends = _in_row(grid, r1, c1, c) | _in_row(grid, r2, c2, c)
            _add(routes, kind, ends | (_in_column(grid, c, r1, r2) if 0 <= c < width else 0))


@inline
def _list_ice(grid: _Grid, pairs: Struct, kind: int) -> None:
    cells, _, width = grid
    for tile in range(2):
        r, c = pairs.row[kind, tile], pairs.column[kind, tile]
        if cells[r * width + c] > FROZEN:
            beside = _in_row(grid, r, c - 1, c + 1) | _in_column(grid, c, r - 1, r + 1)
            _add(pairs.beside_ice, kind, beside)


@inline
def _in_row(grid: _Grid, r: int, c1: int, c2: int) -> int:
    cells, _, width = grid
    return _in_line(pointer(cells, r * width), 1, width, c1, c2)


@inline
def _in_column(grid: _Grid, c: int, r1: int, r2: int) -> int:
    cells, height, width = grid
    return _in_line(pointer(cells, c), width, height, r1, r2)


@inline
def _in_line(cells: Pointer, step: int, length: int, one: int, other: int) -> int:
    """The set of kinds from one place to another, both included. Either may be in the ring."""
    found = 0
    for place in range(max(min(one, other), 0), min(max(one, other) + 1, length)):
        held = signed(cells[place * step])
        found |= (held != EMPTY) << max(held, 0) % FROZEN
    return found


@inline
def _add(sets: Struct, kind: int, kinds: int) -> None:
    """A pair neither blocks nor thaws itself."""
    sets.pair[sets.count] = 1 << kind
    sets.kinds[sets.count] = kinds & ~(1 << kind)
    sets.count += 1


@inline
def _pairs_clear_of(sets: Struct, kinds: int) -> int:
    """The pairs that have a set with none of these kinds in it."""
    found = 0
    for index in range(sets.count):
        found |= 0 if sets.kinds[index] & kinds else sets.pair[index]
    return found


@routine
def _free_among(pairs: Struct, left: int) -> int:
    """Those with a route on which nothing stands, unless nothing has left from beside their ice."""
    standing = left | _WALLED
    joined = _pairs_clear_of(pairs.on_routes, standing)
    frozen = _pairs_clear_of(pairs.beside_ice, ~standing)
    return left & joined & ~frozen


@inline
def _count_waves(pairs: Struct, left: int) -> int:
    waves = 0
    free = _free_among(pairs, left)
    while free:
        waves += 1
        left &= ~free
        free = _free_among(pairs, left)
    return waves


@inline
def _remove_in_order(pairs: Struct, left: int, result: Struct) -> None:
    free = _free_among(pairs, left)
    result.opening_moves = bit_count(free)
    while free:
        result.forced_moves += bit_count(free) == 1
        result.answer[result.cleared] = _SYMBOLS[lowest_bit(free)]
        result.cleared += 1
        left &= ~(1 << lowest_bit(free))
        free = _free_among(pairs, left)
    for index in range(bit_count(left)):
        result.stuck[index] = _SYMBOLS[lowest_bit(left)]
        left &= left - 1
