"""Making and unmaking moves, with the tiles falling, and playing at random."""

from sichuan.core.boards.position import (
    LINES,
    NO_GRAVITY,
    TILES,
    joined,
    look,
    note_move,
    place_of,
    put_back,
    restart,
    take,
    toggle,
)
from sichuan.core.native.intrinsics import bit_count, lowest_bit, pointer, signed
from sichuan.core.native.jit import Pointer, Record, routine, step
from sichuan.core.native.random import mix
from sichuan.core.native.simd import LANES, exposed
from sichuan.schemas.board import EMPTY, WALL

ANY_RANK = 1 << 62
_TILE_BITS = 14
_CHANCE = 1 << 24


@routine
def play(game: Record, a: int, b: int) -> None:
    note_move(game, a, b)
    take(game, a)
    take(game, b)
    if game.gravity == NO_GRAVITY:
        return
    if game.moves == 1:
        # The opening is played as it is given, so any tile may still hang in the air.
        for column in range(1, game.width + 1):
            _settle(game, column, game.height)
    else:
        for tile in (a, b):
            row, column = place_of(game, tile)
            _settle(game, column, row)


@routine
def unplay(game: Record, a: int, b: int) -> None:
    """Take back the last move under gravity, which was `play(game, a, b)`."""
    if game.moves == 1:
        restart(game)
        return
    game.moves -= 1
    for tile in (a, b) if game.row[a] > game.row[b] else (b, a):
        row, column = place_of(game, tile)
        top = row
        while game.grid[top, column] > EMPTY:
            top -= 1
        for above in range(top, row):
            _slide(game, column, above + 1, above)
        put_back(game, tile)


@step
def _slide(game: Record, column: int, source: int, target: int) -> None:
    held = game.grid[source, column]
    game.grid[source, column], game.grid[target, column] = EMPTY, held
    game.faces[source, column], game.faces[target, column] = EMPTY, game.faces[source, column]
    game.row[held - 1] = target
    toggle(game, source, column)
    toggle(game, target, column)


@routine
def _settle(game: Record, column: int, floor: int) -> None:
    """Let the tiles of a column fall, from row `floor` up."""
    for row in range(floor, 0, -1):
        held = game.grid[row, column]
        if held == WALL:
            floor = row - 1
        elif held != EMPTY:
            if row != floor:
                _slide(game, column, row, floor)
            floor -= 1


@routine
def list_moves(
    game: Record, seed: int, guided: bool, ceiling: int, ranks: Pointer, room: int
) -> int:
    """Count the legal moves ranked below `ceiling`, and keep the highest that `ranks` has room for.

    A rank holds a random draw in its high bits and the move's two tiles in its low ones.
    """
    for kind in range(game.kinds):
        game.listed_of[kind] = game.first[kind]
    count = 0
    for row in range(1, game.height + 1):
        for start in range(1, game.width + 1, LANES):
            # A tile with no empty neighbour, and no twin beside it, has no move.
            columns = exposed(pointer(game.faces, row * LINES + start), LINES)
            columns &= ~(-1 << min(game.width + 1 - start, LANES))
            while columns:
                b = signed(game.grid[row, start + lowest_bit(columns)]) - 1
                columns &= columns - 1
                if b < 0:
                    continue
                look(game, b)
                kind = game.kind[b]
                end = signed(game.listed_of[kind])
                for index in range(signed(game.first[kind]), end):
                    a = signed(game.listed[index])
                    if joined(game, a, b):
                        rank = _rank(game, a, b, seed, guided)
                        if rank < ceiling:
                            _keep(ranks, count, room, rank)
                            count += 1
                game.listed[end], game.listed_of[kind] = b, end + 1
    return count


@step
def _rank(game: Record, a: int, b: int, seed: int, guided: bool) -> int:
    tiles = a << _TILE_BITS | b
    draw = mix(seed, tiles) & (_CHANCE - 1)
    if guided:
        # Measured on shuffled boards: finish a kind first, and prefer tiles that drop no others
        # and columns that are already low.
        draw += (
            _CHANCE * 2 * (game.left_of[game.kind[a]] == 2) + _appeal(game, a) + _appeal(game, b)
        )
    return draw << 2 * _TILE_BITS | tiles


@step
def _appeal(game: Record, tile: int) -> int:
    row, column = place_of(game, tile)
    on_top, gaps = game.grid[row - 1, column] <= EMPTY, bit_count(~game.column_bits[column])
    return _CHANCE * 3 // 8 * on_top + _CHANCE // 24 * gaps


@step
def _keep(ranks: Pointer, count: int, room: int, rank: int) -> None:
    if count < room:
        ranks[count] = rank
        return
    lowest = 0
    for index in range(1, room):
        lowest = index if ranks[index] < ranks[lowest] else lowest
    ranks[lowest] = max(ranks[lowest], rank)


@step
def tiles_in(rank: int) -> tuple[int, int]:
    return rank >> _TILE_BITS & (TILES - 1), rank & (TILES - 1)


@step
def draw_move(game: Record, seed: int) -> int:
    """Count the legal moves, and put one that is drawn evenly from them in `game.drawn`."""
    return list_moves(game, seed, False, ANY_RANK, pointer(game.drawn, 0), 1)


@routine
def count_wins(game: Record, playouts: int, seed: int) -> int:
    """How many of so many random play-throughs clear the board."""
    wins = 0
    for playout in range(playouts):
        restart(game)
        stream = mix(mix(seed, 0), playout)
        while draw_move(game, mix(stream, game.moves)):
            play(game, *tiles_in(game.drawn[0]))
        wins += not game.left
    return wins
