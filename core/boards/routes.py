"""Whether a route joins two tiles: by bitboards or, on a large board, cell by cell."""

from sichuan.core.boards.position import place_of
from sichuan.core.native.intrinsics import bit_length
from sichuan.core.native.jit import Record, inline, routine
from sichuan.schemas.board import EMPTY


@inline
def _free_run(line: int, bit: int) -> int:
    """The bits round `bit`, itself included, up to the nearest occupied one on each side."""
    after, before = line & (-2 << bit), line & ~(-1 << bit)
    return ((after & -after) - 1) & (-1 << bit_length(before))


@inline
def update_reach(position: Record, tile: int) -> None:
    """Note how far a tile can slide. `has_route` needs this for both tiles."""
    row, column = place_of(position, tile)
    position.reach[tile, 0] = _free_run(position.row_bits[row], column & 63)
    position.reach[tile, 1] = _free_run(position.column_bits[column], row & 63)


@inline
def has_route(position: Record, a: int, b: int) -> bool:
    """Whether a route joins two tiles: both slide one way, and a straight line crosses between."""
    columns = position.reach[a, 0] & position.reach[b, 0]
    rows = position.reach[a, 1] & position.reach[b, 1]
    if not (columns | rows | position.large):
        return False
    return _crossing(position, a, b, columns, rows)


@routine
def _crossing(position: Record, a: int, b: int, columns: int, rows: int) -> bool:
    (r1, c1), (r2, c2) = place_of(position, a), place_of(position, b)
    if position.bends == 0 and r1 != r2 and c1 != c2:
        return False
    if position.large:
        return _walk(position, r1, c1, r2, c2, False) or _walk(position, c1, r1, c2, r2, True)
    if position.bends < 2:
        columns &= 1 << c1 | 1 << c2
        rows &= 1 << r1 | 1 << r2
    if columns and r1 != r2:
        for row in range(min(r1, r2) + 1, max(r1, r2)):
            columns &= ~position.row_bits[row]
        if columns:
            return True
    if rows and c1 != c2:
        for column in range(min(c1, c2) + 1, max(c1, c2)):
            rows &= ~position.column_bits[column]
        return rows != 0
    return False


@inline
def _is_free(position: Record, line: int, place: int, turned: bool) -> bool:
    return (position.grid[place, line] if turned else position.grid[line, place]) == EMPTY


@routine
def _walk(position: Record, line1: int, place1: int, line2: int, place2: int, turned: bool) -> bool:
    """`_crossing` cell by cell. The tiles slide along rows, or along columns if `turned`."""
    if line1 == line2:
        return False
    low, high = 0, (position.height if turned else position.width) + 1
    for line, place in ((line1, place1), (line2, place2)):
        start = stop = place
        while start > low and _is_free(position, line, start - 1, turned):
            start -= 1
        while stop < high and _is_free(position, line, stop + 1, turned):
            stop += 1
        low, high = max(low, start), min(high, stop)
    for place in range(low, high + 1):
        if position.bends == 2 or place in (place1, place2):
            line = min(line1, line2) + 1
            while line < max(line1, line2) and _is_free(position, line, place, turned):
                line += 1
            if line == max(line1, line2):
                return True
    return False
