"""The game once more, for the checker: plain loops over a grid, compiled but not tuned.

A grid holds EMPTY, WALL, ROCK or a kind from 1 to 255, to which FROZEN is added under ice. An
arrow is a step in rows and one in columns.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sichuan.core.native.intrinsics import signed
from sichuan.core.native.jit import inline, kernel, routine
from sichuan.schemas.board import EMPTY, WALL, Cell
from sichuan.schemas.proofs import FROZEN

Grid = NDArray[np.int16]
Numbers = NDArray[Any]


class Game(NamedTuple):
    """The rules, for one opening board."""

    bends: int
    ring: int  # 1 if routes may go round the board
    by_steps: bool
    arrows: NDArray[np.int8]  # by shift of the cycle, pass, row and column
    skipped: NDArray[np.bool_]  # by row and column: the holes that pieces jump over
    slides: NDArray[np.int64]  # room to note each slide's two cells, after a row that counts them


@inline
def _is_inside(grid: Grid, r: int, c: int) -> bool:
    return 0 <= r < grid.shape[0] and 0 <= c < grid.shape[1]


@inline
def is_open(grid: Grid, start: Cell, corner: Cell, end: Cell) -> bool:
    """Whether every cell between `start` and `end` is empty, going by way of a corner."""
    r, c = start
    for row, column in (corner, end):
        while (r, c) != (row, column):
            r, c = r + (row > r) - (row < r), c + (column > c) - (column < c)
            if (r, c) == end:
                return True
            if _is_inside(grid, r, c) and grid[r, c] != EMPTY:
                return False
    return False


@routine
def is_joined(grid: Grid, a: Cell, b: Cell, game: Game) -> bool:
    (r1, c1), (r2, c2) = a, b
    is_allowed = game.bends > 0 or r1 == r2 or c1 == c2
    if is_allowed and (is_open(grid, a, (r1, c2), b) or is_open(grid, a, (r2, c1), b)):
        return True
    return game.bends == 2 and _has_detour(grid, a, b, game.ring)


@inline
def _has_detour(grid: Grid, a: Cell, b: Cell, ring: int) -> bool:
    """Whether `a` can go straight to an empty cell from which one more bend leads to `b`."""
    (r1, c1), (r2, c2) = a, b
    for down, right in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        r, c = r1 + down, c1 + right
        while _is_empty(grid, r, c, ring):
            corner = (r, c2) if down else (r2, c)
            if is_open(grid, (r, c), corner, b):
                return True
            r, c = r + down, c + right
    return False


@inline
def _is_empty(grid: Grid, r: int, c: int, ring: int) -> bool:
    if _is_inside(grid, r, c):
        return grid[r, c] == EMPTY
    return -ring <= r < grid.shape[0] + ring and -ring <= c < grid.shape[1] + ring


@routine
def is_legal(grid: Grid, a: Cell, b: Cell, game: Game) -> bool:
    return (
        a != b and EMPTY < grid[a] < FROZEN and grid[a] == grid[b] and is_joined(grid, a, b, game)
    )


@routine
def remove_tile(grid: Grid, cell: Cell) -> None:
    """Take a tile away, and thaw those beside it."""
    grid[cell] = EMPTY
    r, c = cell
    for row, column in ((r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)):
        if _is_inside(grid, row, column) and grid[row, column] > FROZEN:
            grid[row, column] -= FROZEN


@routine
def _is_on_track(grid: Grid, arrows: Numbers, r: int, c: int, down: int, right: int) -> bool:
    has_arrow = _is_inside(grid, r, c) and arrows[r, c, 0] == down and arrows[r, c, 1] == right
    return has_arrow and grid[r, c] != WALL and grid[r, c] < FROZEN


@routine
def play(grid: Grid, a: Cell, b: Cell, game: Game, turn: int) -> None:
    """Make a move, and the shift that comes at this `turn` of the cycle."""
    remove_tile(grid, a)
    remove_tile(grid, b)
    shift(grid, a, b, game, turn)


@routine
def shift(grid: Grid, a: Cell, b: Cell, game: Game, turn: int) -> None:
    for arrows in game.arrows[turn]:
        for head in range(grid.size):
            r, c = head // grid.shape[1], head % grid.shape[1]
            down, right = arrows[r, c, 0], arrows[r, c, 1]
            has_arrow = down != 0 or right != 0
            if has_arrow and not _is_on_track(grid, arrows, r + down, c + right, down, right):
                _shift_track(grid, arrows, (r, c), a, b, game)


@inline
def _shift_track(grid: Grid, arrows: Numbers, head: Cell, a: Cell, b: Cell, game: Game) -> None:
    """Close the gaps of one track: all of them or, by steps, only those at `a` and `b`."""
    r, c = head
    down, right = arrows[r, c, 0], arrows[r, c, 1]
    gaps = 0
    while _is_on_track(grid, arrows, r, c, down, right):
        if grid[r, c] != EMPTY:
            piece = grid[r, c]
            grid[r, c] = EMPTY
            end = _ahead(game, r, c, down, right, gaps)
            grid[end] = piece
            if gaps and len(game.slides):
                _note_slide(game.slides, (r, c), end)
        elif game.by_steps:
            gaps += (r, c) == a or (r, c) == b
        else:
            gaps += not game.skipped[r, c]
        r, c = r - down, c - right


@inline
def _note_slide(slides: Numbers, start: Cell, end: Cell) -> None:
    row = slides[0, 0] = slides[0, 0] + 1
    slides[row, 0], slides[row, 1] = start
    slides[row, 2], slides[row, 3] = end


@inline
def _ahead(game: Game, r: int, c: int, down: int, right: int, steps: int) -> Cell:
    """The cell that is so many steps on along a track. A hole that is skipped is no step."""
    while steps:
        r, c = r + down, c + right
        steps -= not game.skipped[r, c]
    return r, c


@routine
def _count_joined(grid: Grid, kinds: Grid, game: Game, links: Numbers, pairs: Numbers) -> int:
    """Count the pairs of cells of one kind that a route joins on `grid`, and list them.

    `pairs` gets as many as fit. `links` is room for a number for each cell and each kind.
    """
    count = 0
    width = grid.shape[1]
    latest = links[grid.size :]
    latest[:FROZEN] = -1
    for cell in range(grid.size):
        b = cell // width, cell % width
        if EMPTY < kinds[b] < FROZEN:
            other = links[cell] = latest[kinds[b]]
            latest[kinds[b]] = cell
            while other >= 0:
                if is_joined(grid, (other // width, other % width), b, game):
                    if count < len(pairs):
                        pairs[count, 0], pairs[count, 1] = other, cell
                    count += 1
                other = links[other]
    return count


@kernel
def count_joined(grid: Grid, kinds: Grid, game: Game, links: Numbers, pairs: Numbers) -> int:
    return _count_joined(grid, kinds, game, links, pairs)


@kernel
def play_one(grid: Grid, a: Cell, b: Cell, game: Game, turn: int) -> None:
    play(grid, a, b, game, turn)


@kernel
def play_each(
    grids: Numbers, game: Game, turn: int, links: Numbers, pairs: Numbers, after: Numbers
) -> tuple[int, int]:
    """Make every legal move of each grid, for as many grids as there is room.

    The results go to `after`. Return how many grids were done, and how many moves they had.
    """
    width = grids.shape[2]
    made = 0
    for index in range(len(grids)):
        count = _count_joined(grids[index], grids[index], game, links, pairs)
        if made + count > len(pairs):
            return index, made
        for pair in range(count):
            a, b = pairs[pair, 0], pairs[pair, 1]
            for r in range(grids.shape[1]):
                for c in range(width):
                    after[made, r, c] = grids[index, r, c]
            play(after[made], (a // width, a % width), (b // width, b % width), game, turn)
            made += 1
    return len(grids), made


@kernel
def replay_each(grids: Numbers, moves: Numbers, spans: Numbers, game: Game, made: Numbers) -> None:
    for index in range(len(grids)):
        made[index] = _replay(grids[index], moves[spans[index, 0] : spans[index, 1]], game)


@inline
def _replay(grid: Grid, moves: Numbers, game: Game) -> int:
    """Make moves until one is not legal. Count those made."""
    # If one pass packs every track after each move, a later move leaves gaps only in its own.
    stays_packed = game.arrows.shape[0] == game.arrows.shape[1] == 1 and not game.by_steps
    for held in grid.flat:
        stays_packed &= held < FROZEN
    for index in range(len(moves)):
        a = signed(moves[index, 0]), signed(moves[index, 1])
        b = signed(moves[index, 2]), signed(moves[index, 3])
        are_inside = _is_inside(grid, a[0], a[1]) and _is_inside(grid, b[0], b[1])
        if not (are_inside and is_legal(grid, a, b, game)):
            return index
        if stays_packed and index > 0:
            grid[a] = grid[b] = EMPTY
            _pack_track_of(grid, a, game)
            _pack_track_of(grid, b, game)
        else:
            play(grid, a, b, game, index % len(game.arrows))
    return len(moves)


@inline
def _pack_track_of(grid: Grid, cell: Cell, game: Game) -> None:
    arrows = game.arrows[0, 0]
    r, c = cell
    down, right = arrows[r, c, 0], arrows[r, c, 1]
    if down != 0 or right != 0:
        while _is_on_track(grid, arrows, r + down, c + right, down, right):
            r, c = r + down, c + right
        _shift_track(grid, arrows, (r, c), cell, cell, game)
