"""A position under any rules: where its tiles, rocks and walls stand.

Cells are numbered in reading order on a board that has a ring round it, which is empty or walled
as the rules say. Tiles are numbered kind by kind.
"""

import numpy as np

from sichuan.core.native.intrinsics import load_shared, pointer, signed
from sichuan.core.native.jit import Struct, inline, routine
from sichuan.core.native.memory import record_type
from sichuan.schemas.board import EMPTY, MAX_KINDS, MAX_SIDE
from sichuan.schemas.rules.shifts import MAX_PASSES

TILES = MAX_SIDE * MAX_SIDE
LINES = MAX_SIDE + 2
CELL_WORDS = LINES * LINES // 64 + 1
CELLS = 64 * CELL_WORDS
CHANGES = 1 << 20  # slides and thaws that the log holds
MOST_FOUND = 1 << 10  # moves that `found` holds
OTHER_FACE = 255  # of walls and rocks
WORK_PER_STEP = 128  # work counts the tiles that are looked at or moved, and the routes tested

POSITION = record_type(
    # The rules.
    bends=np.int64,
    outside=np.bool_,
    pairs_only=np.bool_,
    highest=np.int64,  # the highest number that is a tile
    allows_rocks=np.bool_,
    by_steps=np.bool_,  # --closing step
    stops_at_holes=np.bool_,
    skips_holes=np.bool_,
    passes=np.int64,
    cycle=np.int64,  # its length in shifts
    shift_of=(np.uint8, MAX_PASSES),
    # Whether the set of removed tiles fixes the position, in whatever order they left.
    is_fixed_by_set=np.bool_,
    # The search.
    work=np.int64,
    most_work=np.int64,
    deadline=np.int64,  # by `clock_ns`, for beginning a board
    stopped=(np.int64, 1),  # set by another thread, after which no result counts
    random=np.int64,
    # The board.
    height=np.int64,
    width=np.int64,
    stride=np.int64,  # the width with the ring
    cells=np.int64,  # likewise with the ring
    large=np.bool_,  # too large for bitboards, so routes are walked
    has_ice=np.bool_,
    kinds=np.int64,
    tiles=np.int64,
    walls=np.int64,
    left=np.int64,  # tiles on the board now
    moves=np.int64,
    changes=np.int64,
    oldest_change=np.int64,  # that is still in the log
    value=(np.int32, MAX_KINDS + 1),  # per kind, in rising order: its number as given
    first=(np.uint16, MAX_KINDS + 2),  # per kind: its first tile
    left_of=(np.uint16, MAX_KINDS + 1),  # per kind: its tiles on the board now
    latest=(np.int16, MAX_KINDS + 1),  # per kind, while moves are listed
    row_bits=(np.int64, LINES),  # per row: its occupied cells
    column_bits=(np.int64, LINES),
    gone=(np.int64, TILES // 64),  # the set of tiles that `play` has removed
    fixed=(np.int64, CELL_WORDS),  # the set of cells with a wall or a frozen tile
    fixed_at_opening=(np.int64, CELL_WORDS),
    faces=(np.uint8, CELLS),  # the grid by kinds, for vectors: 0 if empty, else the kind plus 1
    grid=(np.int16, CELLS),  # EMPTY, WALL, ROCK, or a tile's number plus 1
    opening=(np.int16, CELLS),  # `grid` before the first move
    is_hole=(np.uint8, CELLS),  # it was empty when the game began, which may be before `opening`
    row_of=(np.uint8, CELLS),
    column_of=(np.uint8, CELLS),
    kind=(np.uint8, TILES),
    cell=(np.uint16, TILES),  # per tile: where it stands, or where it left
    present=(np.uint8, TILES),
    reach=(np.int64, (TILES, 2)),  # per tile: the columns, and the rows, that it can slide to
    earlier=(np.int16, TILES),  # per tile, while moves are listed: the one before of its kind
    listed=(np.uint16, TILES),  # room for a list of tiles
    found=(np.int64, MOST_FOUND),  # the moves that were last listed
    played=(np.uint16, TILES),  # the tiles of the moves so far, two to a move
    changes_before=(np.int64, TILES // 2),  # per move
    log=(np.int32, CHANGES),  # a ring of the slides and thaws so far
    arrows=(np.int16, (MAX_PASSES, CELLS)),  # per pass and cell: the way to the next cell, or 0
)


@routine
def restart(position: Struct) -> None:
    """Go back to the opening position."""
    position.left = position.moves = position.changes = position.oldest_change = 0
    position.work += position.cells >> 1
    for kind in range(position.kinds):
        position.left_of[kind] = 0
    for word in range(cell_words(position)):
        position.fixed[word] = position.fixed_at_opening[word]
    for word in range(tile_words(position)):
        position.gone[word] = 0
    _restart_cells(position)


@inline
def _restart_cells(position: Struct) -> None:
    """Empty the bitboards, and put every piece where it stood at the opening."""
    for row in range(position.height + 2):
        position.row_bits[row] = -1 << (position.stride & 63)
    for column in range(position.stride):
        position.column_bits[column] = -1 << ((position.height + 2) & 63)
    for cell in range(position.cells):
        held = position.grid[cell] = position.opening[cell]
        position.faces[cell] = OTHER_FACE if held < EMPTY else EMPTY
        if held < EMPTY:
            toggle_occupied(position, cell)
        elif held > EMPTY:
            position.cell[held - 1] = cell
            put_back(position, held - 1)


@inline
def cell_words(position: Struct) -> int:
    return (position.cells + 63) >> 6


@inline
def tile_words(position: Struct) -> int:
    return (position.tiles + 63) >> 6


@inline
def is_stopped(position: Struct) -> bool:
    return load_shared(pointer(position.stopped, 0)) != 0


@inline
def is_spent(position: Struct) -> bool:
    """Whether the search has used up its budget, or has been stopped."""
    return position.work >= position.most_work or is_stopped(position)


@inline
def given_cell(position: Struct, cell: int) -> int:
    """A cell's number on the board without its ring."""
    row, column = place_of(position, cell)
    return (row - 1) * position.width + column - 1


@inline
def next_kind(position: Struct, kind: int) -> int:
    """The kind after this one. After the last comes the first."""
    return kind + 1 if kind + 1 < position.kinds else 0


@inline
def tiles_of(position: Struct, kind: int) -> tuple[int, int]:
    """A kind's first tile, and the one after its last."""
    return signed(position.first[kind]), signed(position.first[kind + 1])


@inline
def place_of(position: Struct, cell: int) -> tuple[int, int]:
    """A cell's row and column, counting the ring."""
    return signed(pointer(position.row_of, 0)[cell]), signed(pointer(position.column_of, 0)[cell])


@inline
def cell_of(position: Struct, tile: int) -> int:
    return signed(pointer(position.cell, 0)[tile])


@inline
def held_at(position: Struct, cell: int) -> int:
    return signed(pointer(position.grid, 0)[cell])


@inline
def is_fixed(position: Struct, cell: int) -> bool:
    return pointer(position.fixed, 0)[cell >> 6] >> (cell & 63) & 1 != 0


@inline
def flip(words: Struct, bit: int) -> None:
    """Put a number into a set, or take it out."""
    pointer(words, 0)[bit >> 6] ^= 1 << (bit & 63)


@inline
def toggle_occupied(position: Struct, cell: int) -> None:
    """Turn a cell of the bitboards from empty to occupied, or back."""
    row, column = place_of(position, cell)
    pointer(position.row_bits, 0)[row] ^= 1 << (column & 63)
    pointer(position.column_bits, 0)[column] ^= 1 << (row & 63)


@inline
def take(position: Struct, tile: int) -> None:
    """Lift a tile off the board. It remembers its cell."""
    cell = position.cell[tile]
    toggle_occupied(position, cell)
    position.grid[cell] = position.faces[cell] = EMPTY
    position.present[tile] = False
    position.left_of[position.kind[tile]] -= 1
    position.left -= 1


@inline
def put_back(position: Struct, tile: int) -> None:
    cell = position.cell[tile]
    toggle_occupied(position, cell)
    position.grid[cell] = tile + 1
    position.faces[cell] = position.kind[tile] + 1
    position.present[tile] = True
    position.left_of[position.kind[tile]] += 1
    position.left += 1


@routine
def remove_pair(position: Struct, a: int, b: int) -> None:
    """Make a move, and leave everything else where it is."""
    position.played[2 * position.moves], position.played[2 * position.moves + 1] = a, b
    position.moves += 1
    take(position, a)
    take(position, b)


@routine
def restore_pair(position: Struct) -> None:
    """The reverse of the last `remove_pair`."""
    position.moves -= 1
    put_back(position, position.played[2 * position.moves])
    put_back(position, position.played[2 * position.moves + 1])
