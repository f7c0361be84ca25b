"""The game once more, for the checker: plain loops over a grid, compiled but not tuned.

A grid holds EMPTY, WALL, ROCK or a kind from 1 to 255, to which FROZEN is added under ice. An
arrow is a step in rows and one in columns.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sichuan.core.native.jit import inline, kernel, routine
from sichuan.schemas.board import EMPTY, WALL
from sichuan.schemas.proofs import FROZEN

Grid = NDArray[np.int16]
Numbers = NDArray[Any]
Cell = tuple[int, int]


class Game(NamedTuple):
    """The rules, for boards of one size."""

    bends: int
    ring: int  # 1 if routes may go round the board
    by_steps: bool
    arrows: NDArray[np.int8]  # by shift of the cycle, pass, row and column


@inline
def is_open(grid: Grid, start: Cell, corner: Cell, end: Cell) -> bool:
    """Whether the cells between two are empty, going by way of a corner."""
    r, c = start
    for row, column in (corner, end):
        while (r, c) != (row, column):
            r, c = r + (row > r) - (row < r), c + (column > c) - (column < c)
            if (r, c) == end:
                return True
            if 0 <= r < grid.shape[0] and 0 <= c < grid.shape[1] and grid[r, c] != EMPTY:
                return False
    return False


@routine
def is_joined(grid: Grid, a: Cell, b: Cell, game: Game) -> bool:
    (r1, c1), (r2, c2) = a, b
    if (game.bends > 0 or r1 == r2 or c1 == c2) and (
        is_open(grid, a, (r1, c2), b) or is_open(grid, a, (r2, c1), b)
    ):
        return True
    for down, right in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        r, c = r1 + down, c1 + right
        while game.bends == 2 and _is_empty(grid, r, c, game.ring):
            if is_open(grid, (r, c), (r, c2) if down else (r2, c), b):
                return True
            r, c = r + down, c + right
    return False


@inline
def _is_empty(grid: Grid, r: int, c: int, ring: int) -> bool:
    if 0 <= r < grid.shape[0] and 0 <= c < grid.shape[1]:
        return grid[r, c] == EMPTY
    return -ring <= r < grid.shape[0] + ring and -ring <= c < grid.shape[1] + ring


@routine
def is_legal(grid: Grid, a: Cell, b: Cell, game: Game) -> bool:
    return (
        a != b and EMPTY < grid[a] < FROZEN and grid[a] == grid[b] and is_joined(grid, a, b, game)
    )


@routine
def remove(grid: Grid, cell: Cell) -> None:
    """Take a tile away, and thaw those beside it."""
    (r, c), grid[cell] = cell, EMPTY
    for row, column in ((r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)):
        if 0 <= row < grid.shape[0] and 0 <= column < grid.shape[1] and grid[row, column] > FROZEN:
            grid[row, column] -= FROZEN


@routine
def _is_on_track(grid: Grid, arrows: Numbers, r: int, c: int, down: int, right: int) -> bool:
    inside = 0 <= r < grid.shape[0] and 0 <= c < grid.shape[1]
    has_arrow = inside and arrows[r, c, 0] == down and arrows[r, c, 1] == right
    return has_arrow and grid[r, c] != WALL and grid[r, c] < FROZEN


@routine
def play(grid: Grid, a: Cell, b: Cell, game: Game, turn: int) -> None:
    """Make a move, and the shift that comes at this `turn` of the cycle."""
    remove(grid, a)
    remove(grid, b)
    for arrows in game.arrows[turn]:
        for head in range(grid.size):
            r, c = head // grid.shape[1], head % grid.shape[1]
            down, right, gaps = arrows[r, c, 0], arrows[r, c, 1], 0
            if not (down or right) or _is_on_track(grid, arrows, r + down, c + right, down, right):
                continue
            while _is_on_track(grid, arrows, r, c, down, right):
                if grid[r, c] == EMPTY:
                    gaps += not game.by_steps or (r, c) == a or (r, c) == b
                elif gaps:
                    grid[r + gaps * down, c + gaps * right], grid[r, c] = grid[r, c], EMPTY
                r, c = r - down, c - right


@routine
def _count_joined(grid: Grid, kinds: Grid, game: Game, links: Numbers, pairs: Numbers) -> int:
    """Count the pairs of cells of one kind that a route joins on `grid`, and list those that fit.

    `links` is room for a number for each cell and each kind.
    """
    count, width, latest = 0, grid.shape[1], links[grid.size :]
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
def play_each(
    grids: Numbers,
    turns: Numbers,
    game: Game,
    links: Numbers,
    pairs: Numbers,
    after: Numbers,
    then: Numbers,
) -> tuple[int, int]:
    """Put the grid after each legal move in `after`, and its turn in `then`, while there is room.

    Count the grids whose moves were all made, and those moves.
    """
    width, made = grids.shape[2], 0
    for index in range(len(grids)):
        count = _count_joined(grids[index], grids[index], game, links, pairs)
        if made + count > len(pairs):
            return index, made
        for a, b in zip(pairs[:count, 0], pairs[:count, 1]):  # noqa: B905 - Numba has no `strict`
            for r in range(grids.shape[1]):
                for c in range(width):
                    after[made, r, c] = grids[index, r, c]
            play(after[made], (a // width, a % width), (b // width, b % width), game, turns[index])
            then[made], made = (turns[index] + 1) % len(game.arrows), made + 1
    return len(grids), made


@kernel
def replay(grid: Grid, moves: Numbers, game: Game) -> int:
    """Make moves, whose cells are on the grid, until one is not legal. Count those made."""
    for index in range(len(moves)):
        a, b = (moves[index, 0], moves[index, 1]), (moves[index, 2], moves[index, 3])
        if not is_legal(grid, a, b, game):
            return index
        play(grid, a, b, game, index % len(game.arrows))
    return len(moves)
