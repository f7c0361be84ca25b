"""Whether a route joins two tiles: by bitboards or, on a large board, cell by cell."""

from sichuan.core.boards.position import cell_of, held_at, is_fixed, place_of
from sichuan.core.native.intrinsics import bit_length, pointer
from sichuan.core.native.jit import Pointer, Struct, inline, routine
from sichuan.schemas.board import EMPTY


@inline
def span(empty: int, cell: int) -> int:
    """A cell, given as one bit, and the empty ones that can be reached from it along a line."""
    after, before = ~empty & -(cell << 1), ~empty & (cell - 1)
    return ((after & -after) - 1) & (-1 << bit_length(before))


@inline
def update_reach(position: Struct, tile: int) -> None:
    """Note how far a tile can slide. `has_route` needs this for both tiles."""
    if position.large:
        _walk_reach(position, tile)
        return
    row, column = place_of(position, cell_of(position, tile))
    reach = pointer(position.reach, 0)
    reach[2 * tile] = span(~pointer(position.row_bits, 0)[row], 1 << (column & 63))
    reach[2 * tile + 1] = span(~pointer(position.column_bits, 0)[column], 1 << (row & 63))


@inline
def update_reach_unless_frozen(position: Struct, tile: int) -> None:
    """`update_reach`, but a frozen tile reaches nothing.

    This is for the searches without shifts. They take tiles in any order and do not record thaws,
    so a tile counts as frozen while everything beside it stands as it did at the opening.
    """
    update_reach(position, tile)
    if position.has_ice and _is_still_frozen(position, cell_of(position, tile)):
        position.reach[tile, 0] = position.reach[tile, 1] = 0


@routine
def _is_still_frozen(position: Struct, cell: int) -> bool:
    for beside in (cell - 1, cell + 1, cell - position.stride, cell + position.stride):
        if position.grid[beside] != position.opening[beside]:
            return False
    return is_fixed(position, cell)


@inline
def has_route(position: Struct, a: int, b: int) -> bool:
    """Whether a route joins two tiles: both slide one way, and a straight line crosses between."""
    reach = pointer(position.reach, 0)
    columns, rows = reach[2 * a] & reach[2 * b], reach[2 * a + 1] & reach[2 * b + 1]
    if not (columns | rows):
        return False
    return _crossing(position, cell_of(position, a), cell_of(position, b), columns, rows)


@routine
def _crossing(position: Struct, a: int, b: int, columns: int, rows: int) -> bool:
    """Whether one of the columns or rows that two cells can both slide to is empty between them."""
    r1, c1 = place_of(position, a)
    r2, c2 = place_of(position, b)
    if position.bends == 0 and r1 != r2 and c1 != c2:
        return False
    if position.large:
        return _walk(position, a, b, False) or _walk(position, a, b, True)
    if position.bends < 2:
        columns &= 1 << c1 | 1 << c2
        rows &= 1 << r1 | 1 << r2
    if _is_clear_between(pointer(position.row_bits, 0), r1, r2, columns):
        return True
    return _is_clear_between(pointer(position.column_bits, 0), c1, c2, rows)


@inline
def _is_clear_between(lines: Pointer, first: int, second: int, candidates: int) -> bool:
    """Whether some bit of `candidates` is empty in every line between two different ones."""
    if not candidates or first == second:
        return False
    for line in range(min(first, second) + 1, max(first, second)):
        candidates &= ~lines[line]
    return candidates != 0


@routine
def _walked_run(position: Struct, cell: int, turned: bool) -> tuple[int, int]:
    """The first and the last column that a tile can slide to, or row if `turned`."""
    row, column = place_of(position, cell)
    place, step = (row, position.stride) if turned else (column, 1)
    start = stop = place
    while start > 0 and held_at(position, cell + (start - 1 - place) * step) == EMPTY:
        start -= 1
    last = (position.height if turned else position.width) + 1
    while stop < last and held_at(position, cell + (stop + 1 - place) * step) == EMPTY:
        stop += 1
    position.work += 1 + ((stop - start) >> 3)
    return start, stop


@routine
def _walk_reach(position: Struct, tile: int) -> None:
    """`update_reach` on a large board. A bit stands for four lines, which rules out most pairs."""
    for way in range(2):
        start, stop = _walked_run(position, cell_of(position, tile), way == 1)
        position.reach[tile, way] = (2 << (stop >> 2)) - (1 << (start >> 2))


@routine
def _walk(position: Struct, a: int, b: int, turned: bool) -> bool:
    """`_crossing` cell by cell. The tiles slide along rows, or along columns if `turned`."""
    line1, place1 = place_of(position, a)
    line2, place2 = place_of(position, b)
    along, across = 1, position.stride
    if turned:
        line1, place1 = place1, line1
        line2, place2 = place2, line2
        along, across = across, along
    if line1 == line2:
        return False
    low1, high1 = _walked_run(position, a, turned)
    low2, high2 = _walked_run(position, b, turned)
    for place in range(max(low1, low2), min(high1, high2) + 1):
        if position.bends == 2 or place in (place1, place2):
            line = start = min(line1, line2) + 1
            while line < max(line1, line2) and not held_at(position, line * across + place * along):
                line += 1
            position.work += 1 + ((line - start) >> 3)
            if line == max(line1, line2):
                return True
    return False
