"""A board as rows along which its pieces slide. If they slide up or down, those are its columns.

A mask has bit 1 for a row's first cell, since bit 0 and the last are the ring. A row's state is
`gone`: the cells on which its removed tiles stood at the opening. Pieces keep their order, so the
n-th piece that is left stands on the n-th cell that is not empty.
"""

import numpy as np

from sichuan.core.boards.position import is_fixed
from sichuan.core.boards.shifts import is_skipped
from sichuan.core.native.intrinsics import bit_count, bit_length, lowest_bit, signed
from sichuan.core.native.jit import Struct, inline, routine
from sichuan.core.native.memory import record_type
from sichuan.schemas.board import EMPTY

SIDE = 18  # cells, at most
CELLS = SIDE + 2
KINDS = 64  # counted from 1

ROWS = record_type(
    height=np.int64,
    width=np.int64,
    kinds=np.int64,
    bends=np.int64,
    outside=np.bool_,
    inner=np.int64,  # the cells of a row that are not the ring
    free=np.int64,  # those, and the ring if routes may use it
    pieces=(np.int64, SIDE),  # per row: its tiles, rocks and walls at the opening
    tiles=(np.int64, SIDE),
    of_kind=(np.int64, (SIDE, KINDS)),
    kind=(np.int64, (SIDE, CELLS)),  # per row and opening cell
    tile=(np.int64, (SIDE, CELLS)),  # likewise, as the position numbers it
    tracks=(np.int64, SIDE),  # per row. A cell that has no arrow is a track of its own.
    on_track=(np.int64, (SIDE, SIDE)),  # per row and track: its pieces
    packed=(np.int64, (SIDE, SIDE, SIDE + 1)),  # likewise: the cells that so many pieces fill
    track=(np.int64, (SIDE, CELLS)),  # per row and opening cell
    ahead=(np.int64, (SIDE, CELLS)),  # likewise: the pieces between it and its track's head
)


@routine
def has_rows(position: Struct) -> bool:
    """Whether a position, with its arrows laid, can be searched in this way."""
    length = max(position.height, position.width)
    if not position.is_fixed_by_set or length > SIDE or position.kinds >= KINDS:
        return False
    along = _step_along(position)
    if (position.width if along == 1 else position.height) < length:
        return False
    for cell in range(position.cells):
        arrow = signed(position.arrows[0, cell])
        if arrow:
            keeps_a_gap = position.by_steps and not is_skipped(position, cell)
            if abs(arrow) != along or (keeps_a_gap and position.opening[cell] == EMPTY):
                return False
    return True


@inline
def _step_along(position: Struct) -> int:
    """From one of the position's cells to the next in its row."""
    for cell in range(position.cells):
        if position.arrows[0, cell]:
            return abs(signed(position.arrows[0, cell]))
    return 1


@routine
def load_rows(rows: Struct, position: Struct) -> None:
    along = _step_along(position)
    across = position.stride + 1 - along
    rows.height = min(position.height, position.width)
    rows.width = max(position.height, position.width)
    rows.kinds = position.kinds
    rows.bends = position.bends
    rows.outside = position.outside
    rows.inner = (2 << rows.width) - 2
    rows.free = (4 << rows.width) - 1 if position.outside else rows.inner
    for row in range(rows.height):
        _load_pieces(rows, row, position, (row + 1) * across, along)
        _load_tracks(rows, row, position, (row + 1) * across, along)


@inline
def _load_pieces(rows: Struct, row: int, position: Struct, start: int, along: int) -> None:
    rows.pieces[row] = rows.tiles[row] = 0
    for kind in range(KINDS):
        rows.of_kind[row, kind] = 0
    for column in range(1, rows.width + 1):
        held = signed(position.opening[start + column * along])
        rows.pieces[row] |= signed(held != EMPTY) << column
        if held > EMPTY:
            kind = signed(position.kind[held - 1]) + 1
            rows.tiles[row] |= 1 << column
            rows.of_kind[row, kind] |= 1 << column
            rows.kind[row, column] = kind
            rows.tile[row, column] = held - 1


@inline
def _load_tracks(rows: Struct, row: int, position: Struct, start: int, along: int) -> None:
    rows.tracks[row] = cells = 0
    for column in range(1, rows.width + 1):
        cell = start + column * along
        arrow = _arrow_at(position, cell)
        cells |= signed(not is_skipped(position, cell)) << column
        if arrow == 0 or _arrow_at(position, cell + along) != arrow:
            if cells & rows.pieces[row]:
                _add_track(rows, row, cells, arrow > 0)
            cells = 0


@inline
def _arrow_at(position: Struct, cell: int) -> int:
    return 0 if is_fixed(position, cell) else signed(position.arrows[0, cell])


@inline
def _add_track(rows: Struct, row: int, cells: int, slides_right: bool) -> None:
    track = rows.tracks[row]
    rows.tracks[row] += 1
    rows.on_track[row, track] = cells & rows.pieces[row]
    rows.packed[row, track, 0] = 0
    for count in range(bit_count(cells)):
        head = 1 << (bit_length(cells) - 1 if slides_right else lowest_bit(cells))
        rows.packed[row, track, count + 1] = rows.packed[row, track, count] | head
        rows.track[row, lowest_bit(head)] = track
        rows.ahead[row, lowest_bit(head)] = rows.packed[row, track, count] & rows.pieces[row]
        cells ^= head


@inline
def empty_cells(rows: Struct, row: int, gone: int) -> int:
    """After the first move, which has packed every track."""
    empty = rows.free
    for track in range(rows.tracks[row]):
        empty ^= rows.packed[row, track, bit_count(rows.on_track[row, track] & ~gone)]
    return empty


@inline
def first_of(mask: int) -> int:
    return mask & -mask


@inline
def cell_now(rows: Struct, row: int, gone: int, piece: int) -> int:
    """Where a piece stands. It is given, and returned, as one bit."""
    track = rows.track[row, lowest_bit(piece)]
    ahead = bit_count(rows.ahead[row, lowest_bit(piece)] & ~gone)
    return rows.packed[row, track, ahead + 1] ^ rows.packed[row, track, ahead]
