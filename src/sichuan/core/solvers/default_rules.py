"""The kernel for the default rules: one bend, two copies, no way round the outside.

A pair has two routes, and what stands on a route changes only by leaving. So the geometry is
needed once, to learn which routes each letter blocks; the rest is arithmetic on masks.

In a mask of letters, bit 0 is `A`. In a mask of routes, bit `letter` is the route that leaves the
pair's first tile along its row, and bit `32 + letter` the one that leaves it along its column.
"""

import numpy as np
from numpy.typing import NDArray

from sichuan.core.boards.checks import find_text_fault
from sichuan.core.boards.shapes import Bytes, Records
from sichuan.core.native.intrinsics import (
    bit_count,
    clock_ns,
    lowest_bit,
    pointer,
    prefetch,
    shift_right,
    signed,
)
from sichuan.core.native.jit import Pointer, Struct, inline, kernel
from sichuan.core.native.memory import record_type
from sichuan.core.native.simd import (
    BLOCK,
    LANES,
    bytes_equal,
    classify,
    halves_in_use,
    occupied,
    or_of_chosen,
    split_places,
)
from sichuan.core.solvers.verdicts import Verdicts, close_order, open_row
from sichuan.schemas.board import MAX_SIDE

_CELLS = MAX_SIDE * MAX_SIDE
_LOOK_AHEAD = 8192  # the processor's own prefetching stops at each page
_LARGE = 512  # cells
_A = ord("A")
_CASE_BIT = ord("a") - _A
_BOTH_ROUTES = 1 | 1 << 32

# How many letters stand on each of the 64 routes, bit-sliced: the first word holds every count's
# lowest bit, the second the next, and so on, so that all the counts change at once.
RouteCounts = tuple[int, int, int, int, int]

WORKSPACE = record_type(
    places=(np.uint32, LANES),  # per letter: the cell numbers of its tiles, counted from 1
    lines=(np.uint8, (4, LANES)),  # per letter: first row, second row, second column, first column
    blocks=(np.int64, LANES),  # per letter: the routes that its tiles stand on
    # Per row and per column: the routes that run along it, and the routes that reach it.
    rows=(np.int64, (MAX_SIDE, 2)),
    columns=(np.int64, (MAX_SIDE, 2)),
    walls=(np.uint16, _CELLS + BLOCK),  # cell numbers
    spots=(np.uint16, _CELLS + BLOCK),  # of a large board: the cells that hold something
    gathered=(np.uint8, _CELLS + BLOCK),  # and what they hold
    last_board=(np.uint8, _CELLS + BLOCK),
)


@kernel
def solve_default_rules(
    text: Bytes,
    shapes: Records,
    faults: Records,
    legend: NDArray[np.int32],
    work: Struct,
    out: Verdicts,
) -> None:
    ignores_case = legend[ord("a")] == legend[_A]
    case_bit = _CASE_BIT if ignores_case else 0
    before = clock_ns()
    for board in range(len(shapes)):
        order = open_row(out, board)
        if not faults[board].cause:
            shape = shapes[board]
            height, width = signed(shape.height), signed(shape.width)
            cells = with_room_to_overread(text, shape.start, height * width, work)
            if height * width < _LARGE:
                letters, walls = find_tiles(cells, height * width, case_bit, work)
            else:
                letters, walls = find_scattered_tiles(cells, height * width, case_bit, work)
            if letters:
                index_routes(work, height, width)
                walled = routes_through_walls(work, walls, width)
                counts = find_blocks(work, letters)
                ready = letters & letters_with_a_route(~(above_zero(counts) | walled))
                cleared, forced, stuck = remove_in_order(
                    work, letters, ready, counts, walled, order
                )
                out.waves[board] = count_waves(work, letters, ready, stuck, walled)
                out.pairs[board] = bit_count(letters)
                out.walls[board] = walls
                out.opening_moves[board] = bit_count(ready)
                out.forced_moves[board] = forced
                close_order(out, board, cleared, stuck)
            else:
                find_text_fault(text, shape, legend, faults[board])
        after = clock_ns()
        out.solve_ns[board] = after - before
        before = after


@inline
def with_room_to_overread(text: Bytes, start: int, size: int, work: Struct) -> Pointer:
    """The board's cells, copied if reading whole blocks would pass the end of the buffer."""
    if start + size + BLOCK <= len(text):
        return pointer(text, start)
    for cell in range(size):
        work.last_board[cell] = text[start + cell]
    return pointer(work.last_board, 0)


@inline
def find_tiles(cells: Pointer, size: int, case_bit: int, work: Struct) -> tuple[int, int]:
    """Note the tiles and walls. Return the letters, or none on a bad board, and the wall count."""
    places = pointer(work.places, 0)
    wall_cells = pointer(work.walls, 0)
    for lane in range(LANES):
        places[lane] = 0
    tile_count = wall_count = illegal = 0
    for start in range(0, size, BLOCK):
        tiles, walls, legal = classify(cells, start, case_bit)
        if size - start < BLOCK:
            outside = -1 << (size - start)
            tiles, walls, legal = tiles & ~outside, walls & ~outside, legal | outside
        illegal |= ~legal
        tile_count += bit_count(tiles)
        while tiles:
            cell = start + lowest_bit(tiles)
            letter = (signed(cells[cell]) & 31) - 1
            places[letter] = places[letter] << 16 | (cell + 1)
            tiles &= tiles - 1
        wall_count = append_cells(wall_cells, wall_count, start, walls)
    letters, paired = halves_in_use(places)
    sound = (illegal == 0) & (letters == paired) & (tile_count == 2 * bit_count(letters))
    return letters * sound, wall_count


@inline
def find_scattered_tiles(cells: Pointer, size: int, case_bit: int, work: Struct) -> tuple[int, int]:
    """`find_tiles` for a large board, which is mostly empty: squeeze out the empty cells first."""
    spots, gathered = pointer(work.spots, 0), pointer(work.gathered, 0)
    count = 0
    whole_blocks = size & -BLOCK
    for start in range(0, whole_blocks, BLOCK):
        prefetch(cells, start + _LOOK_AHEAD)
        count = append_cells(spots, count, start, occupied(cells, start))
    last = occupied(cells, whole_blocks) & ~(-1 << (size - whole_blocks))
    count = append_cells(spots, count, whole_blocks, last)
    for index in range(count):
        gathered[index] = cells[signed(spots[index])]
    letters, wall_count = find_tiles(gathered, count, case_bit, work)
    places = pointer(work.places, 0)
    walls = pointer(work.walls, 0)
    remaining = letters
    while remaining:
        letter = lowest_bit(remaining)
        remaining &= remaining - 1
        first, second = signed(places[letter]) >> 16, signed(places[letter]) & 0xFFFF
        places[letter] = (signed(spots[first - 1]) + 1) << 16 | (signed(spots[second - 1]) + 1)
    for index in range(wall_count):
        walls[index] = spots[signed(walls[index])]
    return letters, wall_count


@inline
def append_cells(cells: Pointer, count: int, start: int, mask: int) -> int:
    """Append the cells of a mask. Four at a time, wanted or not, is cheaper than a branch each."""
    total = count + bit_count(mask)
    while True:
        for index in range(count, count + 4):
            cells[index] = start + lowest_bit(mask)
            mask &= mask - 1
        count += 4
        if count >= total:
            return total


@inline
def index_routes(work: Struct, height: int, width: int) -> None:
    """Fill the tables of `routes_through`."""
    split_places(pointer(work.places, 0), width, pointer(work.lines, 0))
    index_lines(pointer(work.lines, 0), height, pointer(work.rows, 0), 0)
    index_lines(pointer(work.lines, 2 * LANES), width, pointer(work.columns, 0), 1)


@inline
def index_lines(lines: Pointer, count: int, table: Pointer, along_slot: int) -> None:
    between = 0  # the routes with a tile on either side of this line
    for line in range(count):
        along = bytes_equal(lines, line)
        ending = along << 32 | shift_right(along, 32)
        table[2 * line + along_slot] = along
        table[2 * line + 1 - along_slot] = between | along | ending
        between ^= along ^ ending


@inline
def routes_through(work: Struct, row: int, column: int) -> int:
    """A route crosses a cell if it runs along the row and reaches the column, or the reverse."""
    by_row, by_column = pointer(work.rows, 2 * row), pointer(work.columns, 2 * column)
    return by_row[0] & by_column[0] | by_row[1] & by_column[1]


@inline
def routes_through_walls(work: Struct, count: int, width: int) -> int:
    inverse = (1 << 23) // width + 1  # exact for every cell number
    walled = 0
    for wall in range(count):
        cell = signed(pointer(work.walls, 0)[wall])
        row = cell * inverse >> 23
        walled |= routes_through(work, row, cell - row * width)
    return walled


@inline
def letters_with_a_route(open_routes: int) -> int:
    return open_routes | shift_right(open_routes, 32)


@inline
def find_blocks(work: Struct, letters: int) -> RouteCounts:
    """Note which routes each letter blocks, and count the letters on each route."""
    lines = pointer(work.lines, 0)
    zero = signed(0)
    counts = zero, zero, zero, zero, zero
    while letters:
        letter = lowest_bit(letters)
        letters &= letters - 1
        first = routes_through(work, lines[letter], lines[letter + 3 * LANES])
        second = routes_through(work, lines[letter + LANES], lines[letter + 2 * LANES])
        routes = pointer(work.blocks, 0)[letter] = (first | second) & ~(_BOTH_ROUTES << letter)
        counts = count_up(counts, routes)
    return counts


@inline
def count_up(counts: RouteCounts, carry: int) -> RouteCounts:
    ones, twos, fours, eights, sixteens = counts
    ones, carry = ones ^ carry, ones & carry
    twos, carry = twos ^ carry, twos & carry
    fours, carry = fours ^ carry, fours & carry
    return ones, twos, fours, eights ^ carry, sixteens ^ (eights & carry)


@inline
def count_down(counts: RouteCounts, borrow: int) -> RouteCounts:
    ones, twos, fours, eights, sixteens = counts
    ones, borrow = ones ^ borrow, ~ones & borrow
    twos, borrow = twos ^ borrow, ~twos & borrow
    fours, borrow = fours ^ borrow, ~fours & borrow
    return ones, twos, fours, eights ^ borrow, sixteens ^ (~eights & borrow)


@inline
def above_one(counts: RouteCounts) -> int:
    """The routes on which more than one letter stands."""
    _, twos, fours, eights, sixteens = counts
    return twos | fours | eights | sixteens


@inline
def above_zero(counts: RouteCounts) -> int:
    """The routes on which any letter stands."""
    ones, _, _, _, _ = counts
    return ones | above_one(counts)


@inline
def remove_in_order(
    work: Struct, letters: int, ready: int, counts: RouteCounts, walled: int, order: Pointer
) -> tuple[int, int, int]:
    """Keep removing the first free letter. Return the moves, the forced ones, and what is left."""
    moves = forced = 0
    while ready:
        letter = lowest_bit(ready)
        order[moves] = _A + letter
        moves += 1
        letters ^= ready & -ready
        ready &= ready - 1
        forced += ready == 0
        # Routes open where this letter was the only one. Asking before the counts change keeps
        # the subtraction off the path to the next move.
        routes = pointer(work.blocks, 0)[letter]
        ready |= letters & letters_with_a_route(routes & ~(above_one(counts) | walled))
        counts = count_down(counts, routes)
    return moves, forced, letters


@inline
def count_waves(work: Struct, letters: int, ready: int, stuck: int, walled: int) -> int:
    """Remove every free letter at once, again and again, until only the stuck ones are left."""
    waves = signed(ready != 0)
    letters ^= ready
    while letters != stuck:
        letters &= ~letters_with_a_route(~(or_of_chosen(pointer(work.blocks, 0), letters) | walled))
        waves += 1
    return waves
