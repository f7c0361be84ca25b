"""Every way in which a route can pass through one row, for the checker of diagrams.

A move is followed from the top row down, as the vertical lines that its route sends into the next
row. A row is a list of cells with the ring at each end, in which a tile is its opening column.
"""

from sichuan.core.native.intrinsics import signed
from sichuan.core.native.jit import inline, routine
from sichuan.core.proofs.plain import Numbers
from sichuan.schemas.board import EMPTY

# What a route is like as it enters a row from above.
NOT_BEGUN = 0  # it lies wholly in this row and those below
LINE = 1  # one tile has left; its line comes down column a, and has bent b times
CAP = 2  # lines come down columns a and b, joined above; each has yet to meet its tile
CUP = 3  # both tiles have left; their lines come down columns a and b, and have yet to join
DONE = 4

ANY_KIND = 0


@inline
def route_of(shape: int, a: int, b: int, kind: int) -> int:
    return shape | a << 8 | b << 16 | kind << 24


@inline
def parts_of(route: int) -> tuple[int, int, int, int]:
    return route & 255, route >> 8 & 255, route >> 16 & 255, route >> 24


@routine
def list_steps(steps: Numbers, row: Numbers, kinds: Numbers, route: int, bends: int) -> None:
    """`steps[0, 0]` counts the others: each the route onward, the tiles that leave, their kind.

    The last two are sets, with a bit for each. Where no tile leaves, every kind is in the set.
    """
    steps[0, 0] = 0
    shape, a, b, kind = parts_of(route)
    if shape == DONE:
        _add(steps, route, 0, 0, kinds)
    elif shape == NOT_BEGUN:
        _add(steps, route, 0, 0, kinds)
        for column in range(len(row)):
            _begin_at(steps, row, kinds, column, bends)
    elif shape == LINE:
        _follow_line(steps, row, kinds, a, b, kind, bends)
    elif shape == CAP:
        _follow_cap(steps, row, kinds, a, b)
    elif row[a] == EMPTY and row[b] == EMPTY:
        is_joined = _reach(row, a)[1] >= b
        _add(steps, DONE if is_joined else route, 0, 0, kinds)


@inline
def _add(steps: Numbers, route: int, one: int, other: int, kinds: Numbers) -> None:
    """`one` and `other` are the tiles that leave, or 0."""
    steps[0, 0] += 1
    index = steps[0, 0]
    steps[index, 0] = route
    steps[index, 1] = (1 << one | 1 << other) & ~1
    steps[index, 2] = 1 << kinds[one] if one else -1


@inline
def _reach(row: Numbers, column: int) -> tuple[int, int]:
    """The cells that end the empty ones on each side of a cell, or else the row's own ends."""
    left, right = max(column - 1, 0), min(column + 1, len(row) - 1)
    while left > 0 and row[left] == EMPTY:
        left -= 1
    while right < len(row) - 1 and row[right] == EMPTY:
        right += 1
    return left, right


@inline
def _kind_at(row: Numbers, kinds: Numbers, column: int) -> int:
    """0 unless a tile stands there."""
    return signed(kinds[row[column]]) if row[column] > EMPTY else 0


@inline
def _begin_at(steps: Numbers, row: Numbers, kinds: Numbers, column: int, bends: int) -> None:
    if row[column] > EMPTY:
        _begin_at_tile(steps, row, kinds, column, bends)
    elif row[column] == EMPTY and bends == 2:
        _begin_caps(steps, row, kinds, column)


@inline
def _begin_caps(steps: Numbers, row: Numbers, kinds: Numbers, column: int) -> None:
    """The routes that cross this row from an empty cell to the right, and go down at both ends."""
    for other in range(column + 1, _reach(row, column)[1] + 1):
        if row[other] == EMPTY:
            _add(steps, route_of(CAP, column, other, ANY_KIND), 0, 0, kinds)


@inline
def _begin_at_tile(steps: Numbers, row: Numbers, kinds: Numbers, column: int, bends: int) -> None:
    """The routes that start at a tile, and go no higher than its row."""
    left, right = _reach(row, column)
    kind = _kind_at(row, kinds, column)
    _add(steps, route_of(LINE, column, 0, kind), row[column], 0, kinds)
    for other in range(left, right + 1):
        if row[other] == EMPTY and bends > 0:
            _add(steps, route_of(LINE, other, 1, kind), row[column], 0, kinds)
    for other in range(column + 1, len(row)):
        if _kind_at(row, kinds, other) == kind and (other == right or bends == 2):
            onward = DONE if other == right else route_of(CUP, column, other, ANY_KIND)
            _add(steps, onward, row[column], row[other], kinds)


@inline
def _follow_line(
    steps: Numbers, row: Numbers, kinds: Numbers, column: int, bent: int, kind: int, bends: int
) -> None:
    if row[column] != EMPTY:
        if _is_partner(row, kinds, column, kind):
            _add(steps, DONE, row[column], 0, kinds)
        return
    _add(steps, route_of(LINE, column, bent, kind), 0, 0, kinds)
    if bent < bends:
        _bend_line(steps, row, kinds, column, kind, bends - bent)


@inline
def _bend_line(
    steps: Numbers, row: Numbers, kinds: Numbers, column: int, kind: int, bends_left: int
) -> None:
    left, right = _reach(row, column)
    for other in range(left, right + 1):
        if _is_partner(row, kinds, other, kind):
            _add(steps, DONE, row[other], 0, kinds)
        elif row[other] == EMPTY and other != column and bends_left == 2:
            _add(steps, route_of(LINE, other, 2, kind), 0, 0, kinds)
    for other in range(len(row) if bends_left == 2 else 0):
        if _is_partner(row, kinds, other, kind):
            onward = route_of(CUP, min(column, other), max(column, other), ANY_KIND)
            _add(steps, onward, row[other], 0, kinds)


@inline
def _is_partner(row: Numbers, kinds: Numbers, column: int, kind: int) -> bool:
    return row[column] > EMPTY and kind in (ANY_KIND, _kind_at(row, kinds, column))


@inline
def _follow_cap(steps: Numbers, row: Numbers, kinds: Numbers, a: int, b: int) -> None:
    kind_a, kind_b = _kind_at(row, kinds, a), _kind_at(row, kinds, b)
    if row[a] == EMPTY and row[b] == EMPTY:
        _add(steps, route_of(CAP, a, b, ANY_KIND), 0, 0, kinds)
    elif row[a] == EMPTY and kind_b:
        _add(steps, route_of(LINE, a, 2, kind_b), row[b], 0, kinds)
    elif row[b] == EMPTY and kind_a:
        _add(steps, route_of(LINE, b, 2, kind_a), row[a], 0, kinds)
    elif kind_a and kind_a == kind_b:
        _add(steps, DONE, row[a], row[b], kinds)
