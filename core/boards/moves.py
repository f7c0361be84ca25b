"""Listing, making and unmaking moves, with the tiles falling."""

from sichuan.core.boards.position import (
    LINES,
    NO_GRAVITY,
    TILES,
    note_move,
    place_of,
    put_back,
    restart,
    take,
    toggle,
)
from sichuan.core.boards.routes import has_route, update_reach
from sichuan.core.native.intrinsics import bit_count, lowest_bit, pointer, signed
from sichuan.core.native.jit import Pointer, Record, inline, routine
from sichuan.core.native.random import mix
from sichuan.core.native.simd import LANES, exposed
from sichuan.schemas.board import EMPTY, WALL

ANY_RANK = 1 << 62
_TILE_BITS = 14
_DRAWS = 1 << 24


@routine
def play(position: Record, a: int, b: int) -> None:
    note_move(position, a, b)
    take(position, a)
    take(position, b)
    if position.gravity == NO_GRAVITY:
        return
    if position.moves == 1:
        # The opening is played as it is given, so any tile may still hang in the air.
        for column in range(1, position.width + 1):
            _settle(position, column, position.height)
    else:
        for tile in (a, b):
            row, column = place_of(position, tile)
            _settle(position, column, row)


@routine
def unplay(position: Record, a: int, b: int) -> None:
    """Take back the last move under gravity, which was `play(position, a, b)`."""
    if position.moves == 1:
        restart(position)
        return
    position.moves -= 1
    for tile in (a, b) if position.row[a] > position.row[b] else (b, a):
        row, column = place_of(position, tile)
        top = row
        while position.grid[top, column] > EMPTY:
            top -= 1
        for above in range(top, row):
            _slide(position, column, above + 1, above)
        put_back(position, tile)


@inline
def _slide(position: Record, column: int, source: int, target: int) -> None:
    held = position.grid[source, column]
    position.grid[source, column], position.grid[target, column] = EMPTY, held
    position.faces[source, column], position.faces[target, column] = (
        EMPTY,
        position.faces[source, column],
    )
    position.row[held - 1] = target
    toggle(position, source, column)
    toggle(position, target, column)


@routine
def _settle(position: Record, column: int, floor: int) -> None:
    """Let the tiles of a column fall, from row `floor` up."""
    for row in range(floor, 0, -1):
        held = position.grid[row, column]
        if held == WALL:
            floor = row - 1
        elif held != EMPTY:
            if row != floor:
                _slide(position, column, row, floor)
            floor -= 1


@routine
def list_moves(
    position: Record, seed: int, guided: bool, ceiling: int, ranks: Pointer, room: int
) -> int:
    """Count the legal moves ranked below `ceiling`, and keep the highest that `ranks` has room for.

    A rank holds a random draw in its high bits and the move's two tiles in its low ones.
    """
    for kind in range(position.kinds):
        position.listed_of[kind] = position.first[kind]
    count = 0
    for row in range(1, position.height + 1):
        for start in range(1, position.width + 1, LANES):
            # A tile with no empty neighbour, and no twin beside it, has no move.
            columns = exposed(pointer(position.faces, row * LINES + start), LINES)
            columns &= ~(-1 << min(position.width + 1 - start, LANES))
            while columns:
                b = signed(position.grid[row, start + lowest_bit(columns)]) - 1
                columns &= columns - 1
                if b < 0:
                    continue
                update_reach(position, b)
                kind = position.kind[b]
                end = signed(position.listed_of[kind])
                for index in range(signed(position.first[kind]), end):
                    a = signed(position.listed[index])
                    if has_route(position, a, b):
                        rank = _rank(position, a, b, seed, guided)
                        if rank < ceiling:
                            _keep(ranks, count, room, rank)
                            count += 1
                position.listed[end], position.listed_of[kind] = b, end + 1
    return count


@inline
def _rank(position: Record, a: int, b: int, seed: int, guided: bool) -> int:
    tiles = a << _TILE_BITS | b
    draw = mix(seed, tiles) & (_DRAWS - 1)
    if guided:
        # Measured on shuffled boards: finish a kind first, and prefer tiles that drop no others
        # and columns that are already low.
        draw += (
            _DRAWS * 2 * (position.left_of[position.kind[a]] == 2)
            + _appeal(position, a)
            + _appeal(position, b)
        )
    return draw << 2 * _TILE_BITS | tiles


@inline
def _appeal(position: Record, tile: int) -> int:
    row, column = place_of(position, tile)
    on_top, gaps = position.grid[row - 1, column] <= EMPTY, bit_count(~position.column_bits[column])
    return _DRAWS * 3 // 8 * on_top + _DRAWS // 24 * gaps


@inline
def _keep(ranks: Pointer, count: int, room: int, rank: int) -> None:
    if count < room:
        ranks[count] = rank
        return
    lowest = 0
    for index in range(1, room):
        lowest = index if ranks[index] < ranks[lowest] else lowest
    ranks[lowest] = max(ranks[lowest], rank)


@inline
def tiles_in(rank: int) -> tuple[int, int]:
    return rank >> _TILE_BITS & (TILES - 1), rank & (TILES - 1)


@inline
def draw_move(position: Record, seed: int) -> int:
    """Count the legal moves, and put one that is drawn evenly from them in `position.drawn`."""
    return list_moves(position, seed, False, ANY_RANK, pointer(position.drawn, 0), 1)
