"""A position under any rules: where its tiles and walls stand.

Rows and columns count from 1 here, inside a ring that is empty or walled as the rules say. The
board is turned so that gravity, if there is any, points down. Tiles are numbered kind by kind.
"""

import numpy as np

from sichuan.core.boards import faults
from sichuan.core.boards.faults import record
from sichuan.core.native.intrinsics import load_shared, pointer, signed
from sichuan.core.native.jit import Pointer, Record, inline, routine
from sichuan.core.native.memory import blank, record_type
from sichuan.schemas.board import EMPTY, MAX_KINDS, MAX_SIDE, WALL
from sichuan.schemas.rules import GRAVITIES, Rules

TILES = MAX_SIDE * MAX_SIDE
LINES = MAX_SIDE + 2
NO_GRAVITY, _DOWN, _UP, _LEFT, _RIGHT = range(len(GRAVITIES))
_WIDEST_BITBOARD = 61  # with its ring, a line then fits the positive bits of a word

POSITION = record_type(
    bends=np.int64,
    outside=np.bool_,
    pairs_only=np.bool_,
    gravity=np.int64,
    budget=np.int64,
    steps=np.int64,
    stopped=(np.int64, 1),  # set by another thread, after which no result counts
    random=np.int64,  # the state of the random numbers for dealing
    height=np.int64,
    width=np.int64,
    large=np.bool_,  # too large for bitboards, so routes are walked
    # The cell at (row, column) is cell `origin + row * row_step + column * column_step` as given.
    origin=np.int64,
    row_step=np.int64,
    column_step=np.int64,
    kinds=np.int64,
    tiles=np.int64,
    walls=np.int64,
    left=np.int64,  # tiles on the board now
    moves=np.int64,
    value=(np.int32, MAX_KINDS + 1),  # per kind, in rising order: its number as given
    first=(np.uint16, MAX_KINDS + 2),  # per kind: its first tile
    left_of=(np.uint16, MAX_KINDS + 1),  # per kind: its tiles on the board now
    row_bits=(np.int64, LINES),
    column_bits=(np.int64, LINES),
    grid=(np.int16, (LINES, LINES)),  # EMPTY, WALL, or a tile's number plus 1
    # The grid by kinds, for vectors: 0 if empty, else the kind plus 1. A wall may look like a tile.
    faces=(np.uint8, (LINES, LINES)),
    opening=(np.int16, (LINES, LINES)),
    kind=(np.uint8, TILES),
    row=(np.uint8, TILES),
    column=(np.uint8, TILES),
    present=(np.uint8, TILES),
    reach=(np.int64, (TILES, 2)),  # per tile: the columns, and the rows, that it can slide to
    played=(np.uint16, TILES),  # the cells of the moves so far, as given, two to a move
    drawn=(np.int64, 1),  # the rank of a move drawn at random
    listed=(np.uint16, TILES),  # room for lists of tiles
    listed_of=(np.uint16, MAX_KINDS + 1),  # per kind: where its list ends
)


def new_position(rules: Rules) -> Record:
    position = blank(POSITION)
    position["bends"] = rules.bends
    position["outside"] = rules.outside
    position["budget"] = rules.budget
    position["pairs_only"], position["gravity"] = rules.copies == 2, GRAVITIES.index(rules.gravity)
    return position


@routine
def load(position: Record, cells: Pointer, height: int, width: int, fault: Record) -> None:
    """Set up a board of numbers, or record its first fault."""
    _count_kinds(position, cells, height * width, width, fault)
    if not fault.cause:
        _check_pairs(position, cells, height * width, width, fault)
    if not fault.cause:
        set_up(position, cells, height, width)


@inline
def _rank(position: Record, value: int) -> int:
    low, high = 0, position.kinds
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if position.value[middle] < value else (low, middle)
    return low


@inline
def _count_kinds(position: Record, cells: Pointer, size: int, width: int, fault: Record) -> None:
    position.kinds = position.walls = 0
    for cell in range(size):
        held = cells[cell]
        position.walls += held == WALL
        if held < WALL and not fault.cause:
            record(fault, faults.BAD_NUMBER, cell // width, cell % width, held, 0)
        if held <= EMPTY:
            continue
        kind = _rank(position, held)
        if kind == position.kinds or position.value[kind] != held:
            if position.kinds == MAX_KINDS:
                record(fault, faults.TOO_MANY_KINDS, cell // width, cell % width, 0, 0)
                return
            for later in range(position.kinds, kind, -1):
                position.value[later] = position.value[later - 1]
                position.left_of[later] = position.left_of[later - 1]
            position.value[kind], position.left_of[kind] = held, 0
            position.kinds += 1
        position.left_of[kind] += 1


@inline
def _check_pairs(position: Record, cells: Pointer, size: int, width: int, fault: Record) -> None:
    if not position.kinds:
        record(fault, faults.NO_TILES, 0, 0, 0, 0)
    for kind in range(position.kinds):
        count, value = position.left_of[kind], position.value[kind]
        if count % 2 or (position.pairs_only and count > 2 and not fault.cause):
            cell = 0
            while cell < size and cells[cell] != value:
                cell += 1
            record(fault, faults.UNPAIRED, cell // width, cell % width, value, count)
            if count % 2:
                return


@routine
def set_up(position: Record, cells: Pointer, height: int, width: int) -> None:
    """Lay out a board whose kinds have been counted."""
    sideways = position.gravity >= _LEFT
    position.height, position.width = (width, height) if sideways else (height, width)
    position.row_step, position.column_step = (1, width) if sideways else (width, 1)
    position.origin = -position.row_step - position.column_step
    if position.gravity == _UP or position.gravity == _LEFT:
        position.origin += (position.height + 1) * position.row_step
        position.row_step = -position.row_step
    position.large = max(height, width) > _WIDEST_BITBOARD

    position.first[0] = 0
    for kind in range(position.kinds):
        position.first[kind + 1] = position.first[kind] + position.left_of[kind]
        position.left_of[kind] = 0
    position.tiles = position.first[position.kinds]
    for row in range(position.height + 2):
        for column in range(position.width + 2):
            held = EMPTY if position.outside else WALL
            if 0 < row <= position.height and 0 < column <= position.width:
                held = cells[given_cell(position, row, column)]
            if held > EMPTY:
                kind = _rank(position, held)
                position.left_of[kind] += 1
                held = signed(position.first[kind] + position.left_of[kind])
                position.kind[held - 1] = kind
            position.opening[row, column] = held
    restart(position)


@routine
def restart(position: Record) -> None:
    """Go back to the opening position."""
    position.left = position.moves = 0
    for kind in range(position.kinds):
        position.left_of[kind] = 0
    for row in range(position.height + 2):
        position.row_bits[row] = -1 << ((position.width + 2) & 63)
    for column in range(position.width + 2):
        position.column_bits[column] = -1 << ((position.height + 2) & 63)
    for row in range(position.height + 2):
        for column in range(position.width + 2):
            held = position.grid[row, column] = position.opening[row, column]
            position.faces[row, column] = held
            if held == WALL:
                toggle(position, row, column)
            elif held != EMPTY:
                position.row[held - 1], position.column[held - 1] = row, column
                put_back(position, held - 1)


@inline
def is_stopped(position: Record) -> bool:
    return load_shared(pointer(position.stopped, 0)) != 0


@inline
def given_cell(position: Record, row: int, column: int) -> int:
    return position.origin + row * position.row_step + column * position.column_step


@inline
def tiles_of(position: Record, kind: int) -> tuple[int, int]:
    return signed(position.first[kind]), signed(position.first[kind + 1])


@inline
def place_of(position: Record, tile: int) -> tuple[int, int]:
    return signed(position.row[tile]), signed(position.column[tile])


@inline
def toggle(position: Record, row: int, column: int) -> None:
    position.row_bits[row] ^= 1 << (column & 63)
    position.column_bits[column] ^= 1 << (row & 63)


@inline
def take(position: Record, tile: int) -> None:
    """Lift a tile off the board. It remembers its cell."""
    row, column = place_of(position, tile)
    toggle(position, row, column)
    position.grid[row, column] = position.faces[row, column] = EMPTY
    position.present[tile] = False
    position.left_of[position.kind[tile]] -= 1
    position.left -= 1


@inline
def put_back(position: Record, tile: int) -> None:
    row, column = place_of(position, tile)
    toggle(position, row, column)
    position.grid[row, column], position.faces[row, column] = tile + 1, position.kind[tile] + 1
    position.present[tile] = True
    position.left_of[position.kind[tile]] += 1
    position.left += 1


@inline
def note_move(position: Record, a: int, b: int) -> None:
    first = given_cell(position, *place_of(position, a))
    second = given_cell(position, *place_of(position, b))
    position.played[2 * position.moves] = min(first, second)
    position.played[2 * position.moves + 1] = max(first, second)
    position.moves += 1
