"""Which choices are to blame for a dead end of the pairing search.

They are withdrawn one by one, and play goes on in a *relaxation*: a free tile may leave with any
free tile of its kind, even one that has left. A choice is to blame if that gets the board going.
"""

from sichuan.core.boards.position import is_spent, next_kind, put_back, take, tiles_of
from sichuan.core.boards.routes import has_route, update_reach_unless_frozen
from sichuan.core.native.intrinsics import signed
from sichuan.core.native.jit import Struct, inline, routine
from sichuan.core.solvers.nogoods import FREE, choice_at, is_ruled_out, make_partners, set_choice

_ENOUGH = 14  # tiles lifted, after which the rest nearly always follow


@inline
def as_choice(position: Struct, a: int, b: int) -> tuple[int, int]:
    """The choice that pairs two tiles.

    In a kind of four, to pair two is to pair the other two. The pair that holds the kind's first
    tile stands for both.
    """
    start, stop = tiles_of(position, position.kind[a])
    if stop - start == 4 and a != start:
        sum_of_last_three = 3 * start + 6
        return start, sum_of_last_three - a - b
    return a, b


@inline
def sort_choices(position: Struct, pairing: Struct) -> None:
    """Put often blamed kinds first. Blame prefers those, so nogoods gather round the real knot."""
    for start in range(1, pairing.choices):
        a, b = choice_at(pairing, start)
        index = start
        activity = pairing.activity[position.kind[a]]
        while index and pairing.activity[position.kind[pairing.chosen[index - 1, 0]]] < activity:
            set_choice(pairing, index, *choice_at(pairing, index - 1))
            index -= 1
        set_choice(pairing, index, a, b)
        position.work += (start - index) >> 2


@routine
def find_blame(position: Struct, pairing: Struct, is_thorough: bool) -> int:
    """List and count choices that between them keep the tiles that are left stuck.

    Those of the least blamed kinds come first. To blame too many is never wrong, so only a
    thorough look waits for the whole board to clear.
    """
    blamed = pairing.lifted_count = 0
    for index in range(pairing.choices - 1, -1, -1):
        a, b = choice_at(pairing, index)
        pairing.partner[a] = pairing.partner[b] = FREE
        before = pairing.lifted_count
        kind = signed(position.kind[a])
        enough = position.tiles if is_thorough else before + _ENOUGH
        may_matter = _lift_kind(position, pairing, kind) or pairing.cited[a]
        if may_matter and _relaxation_clears(position, pairing, kind, enough):
            while pairing.lifted_count > before:
                pairing.lifted_count -= 1
                put_back(position, pairing.lifted[pairing.lifted_count])
            make_partners(pairing, a, b)
            pairing.blamed[blamed] = index
            blamed += 1
    for index in range(pairing.choices):
        make_partners(pairing, *choice_at(pairing, index))
    return blamed


@inline
def _relaxation_clears(position: Struct, pairing: Struct, kind: int, enough: int) -> bool:
    """Lift tiles, kind after kind. False if that sticks before all, or `enough`, have left."""
    idle = 0
    while position.left and pairing.lifted_count < enough and not is_spent(position):
        if idle == position.kinds:
            return False
        kind = next_kind(position, kind)
        if position.left_of[kind] and _lift_kind(position, pairing, kind):
            idle = 0
        else:
            idle += 1
    return True


@routine
def _lift_kind(position: Struct, pairing: Struct, kind: int) -> bool:
    """Lift the tiles of a kind that the relaxation lets leave. Whether there were any."""
    before = pairing.lifted_count
    start, stop = tiles_of(position, kind)
    for b in range(start, stop):
        update_reach_unless_frozen(position, b)
        partner = signed(pairing.partner[b])
        low, high = (start, b) if partner == FREE else (partner, min(partner + 1, b))
        position.work += 1 + max(high - low, 0)
        if b > start + 8 and is_spent(position):
            break
        for a in range(low, high):
            fits = (pairing.partner[a] == FREE) | (a == partner)
            fits &= (position.present[a] | position.present[b]) != 0
            if not (fits and has_route(position, a, b)):
                continue
            if a == partner or not is_ruled_out(position, pairing, *as_choice(position, a, b)):
                _lift_pair(position, pairing, a, b)
    return pairing.lifted_count > before


@inline
def _lift_pair(position: Struct, pairing: Struct, a: int, b: int) -> None:
    """Take whichever of two tiles still stand."""
    for tile in (a, b):
        if position.present[tile]:
            take(position, tile)
            pairing.lifted[pairing.lifted_count] = tile
            pairing.lifted_count += 1
