"""The kernel that deals boards. A board depends only on its seed, its index and its attempt.

Each way of dealing puts the cells of a board in an order: first the tiles, two by two, then the
walls. Kinds are given to those pairs afterwards, at random.
"""

import numpy as np
from numpy.typing import NDArray

from sichuan.core.chance import below, mix
from sichuan.core.game import TILES, given_cell, joined, look, place_of, set_up, toggle
from sichuan.core.grids import Grids
from sichuan.core.jit import Pointer, Record, kernel, step
from sichuan.core.machine import pointer, signed
from sichuan.core.memory import layout
from sichuan.core.moves import play
from sichuan.schemas.board import WALL

SHUFFLE, KNOT, BACKWARDS, DEEP, PEEL = range(5)
_TRIES = 400

DECK = layout(
    seed=np.int64,
    pairs=np.int64,
    walls=np.int64,
    kinds=np.int64,
    height=np.int64,
    width=np.int64,
    open_count=np.int64,
    open_cells=(np.uint16, TILES),  # where tiles and walls may go
    template=(np.int32, TILES),  # what every board holds before the deal
    order=(np.uint16, TILES),
    origin=(np.uint16, TILES),  # per tile, while peeling: the cell that it started on
    standing=(np.uint16, TILES),
    labels=(np.uint16, TILES // 2),
)


@kernel
def deal(
    deck: Record,
    game: Record,
    indices: NDArray[np.int64],
    attempts: NDArray[np.int64],
    ways: NDArray[np.int64],
    grids: Grids,
    dealt: NDArray[np.bool_],
) -> None:
    size = deck.height * deck.width
    for board in range(len(indices)):
        game.chance = mix(mix(deck.seed, indices[board]), attempts[board])
        cells, way = pointer(grids, board * size), ways[board]
        for cell in range(size):
            cells[cell] = deck.template[cell]
        shuffle_cells(deck, game, way == KNOT)
        for index in range(2 * deck.pairs, 2 * deck.pairs + deck.walls):
            cells[deck.order[index]] = WALL
        if way == PEEL:
            dealt[board] = peel(deck, game, cells)
        else:
            dealt[board] = way <= KNOT or build_backwards(deck, game, cells, way == DEEP)
        label_pairs(deck, game, cells)


@step
def swap(values: Record, a: int, b: int) -> None:
    values[a], values[b] = values[b], values[a]


@step
def shuffle_cells(deck: Record, game: Record, knot: bool) -> None:
    """With `knot`, on a board with every cell open, the first two pairs cross each other."""
    for index in range(deck.open_count):
        deck.order[index] = deck.open_cells[index]
    fixed = 0
    if knot:
        width, fixed = deck.width, 4
        if deck.height > 1 and width > 1:
            corner = below(game, deck.height - 1) * width + below(game, width - 1)
            knotted = (corner, corner + width + 1, corner + 1, corner + width)
        else:
            corner = below(game, deck.open_count - 3)
            knotted = (corner, corner + 2, corner + 1, corner + 3)
        for index in range(fixed):
            found = index
            while deck.order[found] != knotted[index]:
                found += 1
            swap(deck.order, index, found)
    for index in range(fixed, 2 * deck.pairs + deck.walls):
        swap(deck.order, index, index + below(game, deck.open_count - index))


@step
def label_pairs(deck: Record, game: Record, cells: Pointer) -> None:
    for pair in range(deck.pairs):
        deck.labels[pair] = pair % deck.kinds + 1
        swap(deck.labels, pair, below(game, pair + 1))
    for index in range(2 * deck.pairs):
        cells[deck.order[index]] = deck.labels[index // 2]


@step
def free_index(deck: Record, game: Record, placed: int) -> int:
    """A random index into the order, other than those of the walls and the tiles placed."""
    index = placed + below(game, deck.open_count - deck.walls - placed)
    return index + deck.walls * (index >= 2 * deck.pairs)


@step
def hold_over(game: Record, tile: int, cell: int, width: int) -> None:
    game.row[tile], game.column[tile] = cell // width + 1, cell % width + 1
    look(game, tile)


@step
def in_the_way(game: Record, tile: int, a: int, b: int) -> bool:
    """Whether a tile is on the edge of the rectangle that two others span."""
    (row, column), (r1, c1), (r2, c2) = place_of(game, tile), place_of(game, a), place_of(game, b)
    inside = min(r1, r2) <= row <= max(r1, r2) and min(c1, c2) <= column <= max(c1, c2)
    return inside and (row in (r1, r2) or column in (c1, c2))


@step
def build_backwards(deck: Record, game: Record, cells: Pointer, deep: bool) -> bool:
    """Place each pair where it has a route past those before it, which will be removed after it.

    A `deep` board tries to put each pair in the way of the one before, which makes more waves.
    """
    game.kinds = 0
    set_up(game, cells, deck.height, deck.width)
    for a in range(0, 2 * deck.pairs, 2):
        found = False
        for tried in range(_TRIES):
            for tile in (a, a + 1):
                swap(deck.order, tile, free_index(deck, game, tile))
                hold_over(game, tile, deck.order[tile], deck.width)
            picky = deep and a > 0 and tried < _TRIES // 2
            found = joined(game, a, a + 1) and not (picky and not in_the_way(game, a, a - 2, a - 1))
            if found:
                break
        if not found:
            return False
        for tile in (a, a + 1):
            row, column = place_of(game, tile)
            toggle(game, row, column)
            game.grid[row, column] = tile + 1
    return True


@step
def peel(deck: Record, game: Record, cells: Pointer) -> bool:
    """Play a board of blank tiles to its end. Tiles that leave together become a pair.

    This is what works on full boards and under gravity, where a move cannot be made backwards.
    """
    tiles = 2 * deck.pairs
    for index in range(tiles):
        cells[deck.order[index]] = 1
    game.kinds, game.value[0], game.left_of[0] = 1, 1, tiles
    set_up(game, cells, deck.height, deck.width)
    for tile in range(tiles):
        row, column = place_of(game, tile)
        deck.origin[tile] = given_cell(game, row, column)
        deck.standing[tile] = tile
        swap(deck.standing, tile, below(game, tile + 1))
    for gone in range(0, tiles, 2):
        # Neighbours can always leave together, and a board of those is no puzzle.
        if not (pick_pair(deck, game, gone, 16, 2) or pick_pair(deck, game, gone, tiles, 1)):
            return False
        a, b = deck.standing[gone], deck.standing[gone + 1]
        deck.order[gone], deck.order[gone + 1] = deck.origin[a], deck.origin[b]
        play(game, a, b)
    return True


@step
def pick_pair(deck: Record, game: Record, gone: int, tries: int, nearest: int) -> bool:
    """Bring two joined tiles, at least `nearest` steps apart, to the front of those standing."""
    left = 2 * deck.pairs - gone
    start = below(game, left)
    for tried in range(min(tries, left)):
        first = gone + (start + tried) % left
        a = signed(deck.standing[first])
        look(game, a)
        for second in range(gone, gone + left):
            b = signed(deck.standing[second])
            (r1, c1), (r2, c2) = place_of(game, a), place_of(game, b)
            if abs(r1 - r2) + abs(c1 - c2) >= nearest:
                look(game, b)
                if joined(game, a, b):
                    swap(deck.standing, gone, first)
                    swap(deck.standing, gone + 1, first if second == gone else second)
                    return True
    return False
