"""Listing the legal moves. A move is one number that holds its two tiles."""

from sichuan.core.boards.position import MOST_FOUND, TILES, cell_words, held_at
from sichuan.core.boards.routes import has_route, update_reach
from sichuan.core.native.intrinsics import lowest_bit, pointer, signed
from sichuan.core.native.jit import Struct, inline, routine
from sichuan.core.native.simd import exposed

ALL = 1 << 62  # more moves than any position has
MOVE_BITS = 28
_TILE_BITS = MOVE_BITS // 2


@inline
def move_of(a: int, b: int) -> int:
    return min(a, b) << _TILE_BITS | max(a, b)


@inline
def tiles_in(move: int) -> tuple[int, int]:
    return move >> _TILE_BITS & (TILES - 1), move & (TILES - 1)


@routine
def list_moves(position: Struct, skip: int, most: int) -> int:
    """Count the legal moves after the first `skip`, up to `most`.

    As many of them as fit are put in `position.found`.
    """
    earlier = pointer(position.earlier, 0)
    count = -skip
    for index in range(_list_repeats(position)):
        b = signed(pointer(position.listed, 0)[index])
        a = signed(earlier[b])
        tests = 0
        while a >= 0:
            if has_route(position, a, b):
                if count == most:
                    return count
                if 0 <= count < MOST_FOUND:
                    pointer(position.found, 0)[count] = move_of(a, b)
                count += 1
            a = signed(earlier[a])
            tests += 1
        position.work += tests
    return count


@inline
def _list_repeats(position: Struct) -> int:
    """Link the tiles that may have a move by kind, and list those that are not their kind's first.

    A tile with no empty neighbour, and no twin beside it, has no move.
    """
    latest = pointer(position.latest, 0)
    repeats = 0
    looked_at = 0
    for kind in range(position.kinds):
        latest[kind] = -1
    for word in range(cell_words(position)):
        cells = exposed(pointer(position.faces, 64 * word), position.stride) & ~position.fixed[word]
        while cells:
            tile = held_at(position, 64 * word + lowest_bit(cells)) - 1
            cells &= cells - 1
            looked_at += 1
            if tile >= 0:
                kind = signed(pointer(position.kind, 0)[tile])
                pointer(position.earlier, 0)[tile] = latest[kind]
                pointer(position.listed, 0)[repeats] = tile
                repeats += latest[kind] >= 0
                latest[kind] = tile
    for index in range(repeats):
        tile = signed(pointer(position.listed, 0)[index])
        update_reach(position, tile)
        update_reach(position, pointer(position.earlier, 0)[tile])
    position.work += looked_at + cell_words(position)
    return repeats
