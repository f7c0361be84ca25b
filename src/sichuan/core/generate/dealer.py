"""The kernel that deals boards. A board depends only on its seed, its index and its attempt.

Each way of dealing puts the cells of a board in an order: first the tiles, two by two, then the
walls. Kinds are given to those pairs afterwards, at random.
"""

import numpy as np
from numpy.typing import NDArray

from sichuan.core.boards.grids import Grids
from sichuan.core.boards.loading import set_up
from sichuan.core.boards.moves import move_of
from sichuan.core.boards.position import (
    TILES,
    cell_of,
    held_at,
    is_fixed,
    place_of,
    toggle_occupied,
)
from sichuan.core.boards.programs import lay_arrows, load_rules
from sichuan.core.boards.routes import has_route, update_reach
from sichuan.core.boards.shapes import Bytes
from sichuan.core.boards.shifts import play
from sichuan.core.generate.pins import (
    count_pair,
    deal_quotas,
    label_round_pins,
    may_pair,
    set_quotas,
)
from sichuan.core.native.intrinsics import pointer, signed
from sichuan.core.native.jit import Pointer, Struct, inline, kernel
from sichuan.core.native.memory import record_type
from sichuan.core.native.random import below, mix
from sichuan.schemas.board import EMPTY, MAX_KINDS, WALL

# The ways of dealing.
SHUFFLE = 0
KNOT = 1  # a shuffle in which two pairs block each other
BACKWARDS = 2  # see `build_backwards`
DEEP = 3  # likewise, but with the pairs put in each other's way
PEEL = 4  # see `peel`

_TRIES = 400  # at a place for one pair
_TRIES_FOR_DISTANT_PAIR = 16
_MOST_OFFERS = 48

DECK = record_type(
    seed=np.int64,
    pairs=np.int64,
    dealt=np.int64,  # tiles, which are fewer than those of the pairs if some are pinned
    walls=np.int64,
    height=np.int64,
    width=np.int64,
    open_count=np.int64,
    open_cells=(np.uint16, TILES),  # where tiles and walls may go
    template=(np.int32, TILES),  # what every board holds before the deal
    kind_of=(np.uint16, TILES // 2),  # per pair, if the kinds are not to be spread evenly
    ice=(np.uint8, TILES),
    in_ring=(np.uint16, TILES),  # per cell: the reverse of `given_cell`, which spares a division
    scan=(np.uint16, TILES),  # the cells, in the order in which peeling numbers their tiles
    order=(np.uint16, TILES),  # the open cells: the tiles' first, then the walls'
    origin=(np.uint16, TILES),  # per tile, while peeling: the cell that it started on
    standing=(np.uint16, TILES),  # while peeling: the tiles that have left, then the others
    labels=(np.uint16, TILES // 2),  # per pair: the kind that it is given
    # For pinned tiles, as `pins.py` has them.
    pin=(np.uint8, TILES),  # per cell: the rank of the tile that is pinned there, or 0
    face=(np.int32, MAX_KINDS + 1),  # per rank: the number that a dealt tile gets
    quota=(np.int16, MAX_KINDS + 1),  # per rank
    spare=np.int64,
)


@kernel
def deal_boards(
    deck: Struct,
    position: Struct,
    program: Bytes,
    indices: NDArray[np.int64],
    attempts: NDArray[np.int64],
    ways: NDArray[np.int64],
    kinds: NDArray[np.int64],
    quotas: NDArray[np.int16],
    grids: Grids,
    dealt: NDArray[np.bool_],
) -> None:
    size = deck.height * deck.width
    load_rules(position, pointer(program, 0))
    for board in range(len(indices)):
        position.random = mix(mix(deck.seed, indices[board]), attempts[board])
        cells = pointer(grids, board * size)
        way = ways[board]
        for cell in range(size):
            cells[cell] = deck.template[cell]
        shuffle_cells(deck, position, way == KNOT)
        for index in range(deck.dealt, deck.dealt + deck.walls):
            cells[deck.order[index]] = WALL
        if has_pins(deck):
            set_quotas(deck, pointer(quotas, kinds[board] * len(deck.quota)))
        dealt[board] = find_pairs(deck, position, pointer(program, 0), cells, way, attempts[board])
        if not has_pins(deck):
            label_pairs(deck, position, cells, kinds[board])
        elif way != PEEL:
            deal_quotas(deck, cells)
        elif dealt[board]:
            label_round_pins(deck, position, cells)


@inline
def has_pins(deck: Struct) -> bool:
    return deck.dealt < 2 * deck.pairs


@inline
def find_pairs(
    deck: Struct, position: Struct, program: Pointer, cells: Pointer, way: int, attempt: int
) -> bool:
    """Put the cells in the order that a way of dealing asks for. False if this attempt fails."""
    if way == PEEL:
        return peel(deck, position, program, cells)
    if way in (BACKWARDS, DEEP):
        offers = 1 + attempt % _MOST_OFFERS if way == DEEP else 1
        return build_backwards(deck, position, cells, offers)
    return True


@inline
def swap(values: Struct, a: int, b: int) -> None:
    values[a], values[b] = values[b], values[a]


@inline
def bring_pair_to(values: Struct, start: int, first: int, second: int) -> None:
    """Swap the values at `first` and `second` into the two places from `start`."""
    swap(values, start, first)
    swap(values, start + 1, first if second == start else second)


@inline
def shuffle_cells(deck: Struct, position: Struct, knot: bool) -> None:
    """Put the open cells in a random order. With `knot`, the first two pairs block each other."""
    for index in range(deck.open_count):
        deck.order[index] = deck.open_cells[index]
    placed = tie_knot(deck, position) if knot else 0
    for index in range(placed, deck.dealt + deck.walls):
        swap(deck.order, index, index + below(position, deck.open_count - index))


@inline
def tie_knot(deck: Struct, position: Struct) -> int:
    """Start the order with two pairs that cross, and count their cells. Every cell must be open."""
    width = deck.width
    if deck.height > 1 and width > 1:
        corner = below(position, deck.height - 1) * width + below(position, width - 1)
        knotted = (corner, corner + width + 1, corner + 1, corner + width)
    else:
        corner = below(position, deck.open_count - 3)
        knotted = (corner, corner + 2, corner + 1, corner + 3)
    for index in range(len(knotted)):
        found = index
        while deck.order[found] != knotted[index]:
            found += 1
        swap(deck.order, index, found)
    return len(knotted)


@inline
def label_pairs(deck: Struct, position: Struct, cells: Pointer, kinds: int) -> None:
    for pair in range(deck.pairs):
        deck.labels[pair] = deck.kind_of[pair] if deck.kind_of[pair] else pair % kinds + 1
        swap(deck.labels, pair, below(position, pair + 1))
    for index in range(2 * deck.pairs):
        cells[deck.order[index]] = deck.labels[index // 2]


@inline
def free_index(deck: Struct, position: Struct, placed: int) -> int:
    """A random index into the order, other than those of the walls and the tiles placed."""
    index = placed + below(position, deck.open_count - deck.walls - placed)
    return index + deck.walls * (index >= 2 * deck.pairs)


@inline
def try_tile_at(deck: Struct, position: Struct, tile: int, cell: int) -> None:
    """Give a tile a cell and its reach from there, without putting it on the board."""
    position.cell[tile] = deck.in_ring[cell]
    update_reach(position, tile)


@inline
def toggle_pair(position: Struct, a: int) -> None:
    """Put the pair that starts with tile `a` on the board, or take it off again."""
    for tile in (a, a + 1):
        toggle_occupied(position, cell_of(position, tile))
        position.grid[cell_of(position, tile)] ^= tile + 1


@inline
def count_unblocked(position: Struct, newest: int) -> int:
    """How many earlier pairs have a route past the newest. The one just before counts thrice."""
    toggle_pair(position, newest)
    total = 0
    for a in range(0, newest, 2):
        update_reach(position, a)
        update_reach(position, a + 1)
        total += has_route(position, a, a + 1) * (3 if a == newest - 2 else 1)
    toggle_pair(position, newest)
    return total


@inline
def build_backwards(deck: Struct, position: Struct, cells: Pointer, offers: int) -> bool:
    """Place each pair where it has a route past those before it, which will be removed after it.

    Of several `offers` of such a place, it takes the one that is most in the others' way.
    """
    position.kinds = 0
    set_up(position, cells, deck.height, deck.width, pointer(deck.ice, 0), True)
    for a in range(0, 2 * deck.pairs, 2):
        if not choose_cells(deck, position, a, offers):
            return False
        for tile in (a, a + 1):
            try_tile_at(deck, position, tile, deck.order[tile])
        toggle_pair(position, a)
    return True


@inline
def choose_cells(deck: Struct, position: Struct, a: int, offers: int) -> bool:
    """Find two joined cells for the pair that starts with tile `a`, and put them next in order."""
    found = least = first = second = 0
    for _ in range(_TRIES):
        i, j = free_index(deck, position, a), free_index(deck, position, a)
        try_tile_at(deck, position, a, deck.order[i])
        try_tile_at(deck, position, a + 1, deck.order[j])
        if i != j and has_route(position, a, a + 1):
            score = count_unblocked(position, a) if offers > 1 else 0
            if not found or score < least:
                least = score
                first, second = i, j
            found += 1
            if found == offers:
                break
    if not found:
        return False
    bring_pair_to(deck.order, a, first, second)
    return True


@inline
def peel(deck: Struct, position: Struct, program: Pointer, cells: Pointer) -> bool:
    """Play a board of blank tiles to its end. Tiles that leave together become a pair.

    This works on full boards, with ice and under shifts, where no move can be made backwards.
    """
    tiles = 2 * deck.pairs
    blank_tiles(deck, cells)
    position.kinds = 1
    position.value[0] = 1
    position.left_of[0] = tiles
    set_up(position, cells, deck.height, deck.width, pointer(deck.ice, 0), True)
    lay_arrows(position, program)
    count = 0
    for index in range(deck.height * deck.width):
        tile = held_at(position, deck.in_ring[deck.scan[index]]) - 1
        if tile >= 0:
            deck.origin[tile] = deck.scan[index]
            deck.standing[count] = tile
            swap(deck.standing, count, below(position, count + 1))
            count += 1
    for gone in range(0, tiles, 2):
        # Neighbours can always leave together, and a board of those is no puzzle.
        is_distant = pick_pair(deck, position, gone, _TRIES_FOR_DISTANT_PAIR, 2)
        if not is_distant and not pick_pair(deck, position, gone, tiles, 1):
            return False
        a, b = deck.standing[gone], deck.standing[gone + 1]
        deck.order[gone], deck.order[gone + 1] = deck.origin[a], deck.origin[b]
        count_pair(deck, a, b)
        play(position, move_of(a, b))
    return True


@inline
def blank_tiles(deck: Struct, cells: Pointer) -> None:
    """Make all the tiles one kind, the pinned ones too."""
    for cell in range(deck.height * deck.width):
        cells[cell] = 1 if cells[cell] > EMPTY else cells[cell]
    for index in range(deck.dealt):
        cells[deck.order[index]] = 1


@inline
def pick_pair(deck: Struct, position: Struct, gone: int, tries: int, nearest: int) -> bool:
    """Bring two joined tiles, at least `nearest` steps apart, to the front of those standing."""
    left = 2 * deck.pairs - gone
    start = below(position, left)
    for tried in range(min(tries, left)):
        first = gone + (start + tried) % left
        a = signed(deck.standing[first])
        if is_fixed(position, cell_of(position, a)):
            continue
        update_reach(position, a)
        r1, c1 = place_of(position, cell_of(position, a))
        for second in range(gone, gone + left):
            b = signed(deck.standing[second])
            r2, c2 = place_of(position, cell_of(position, b))
            is_far = abs(r1 - r2) + abs(c1 - c2) >= nearest
            can_match = not has_pins(deck) or may_pair(deck, a, b)
            if is_far and can_match and not is_fixed(position, cell_of(position, b)):
                update_reach(position, b)
                if has_route(position, a, b):
                    bring_pair_to(deck.standing, gone, first, second)
                    return True
    return False
