"""The solver for letters in pairs that do not shift, where no move is a mistake."""

from sichuan.core.boards.position import remove_pair, restart
from sichuan.core.boards.routes import has_route, update_reach_unless_frozen
from sichuan.core.native.intrinsics import bit_count, lowest_bit, signed
from sichuan.core.native.jit import Pointer, Struct, inline, routine
from sichuan.core.solvers.verdicts import Verdicts, close_order, letter_of


@routine
def _add_free_pairs(position: Struct, ready: int) -> int:
    """Add to a mask of kinds those that can be removed, on a board where each kind is one pair."""
    for kind in range(position.kinds):
        if position.left_of[kind] and not ready >> kind & 1:
            update_reach_unless_frozen(position, 2 * kind)
            update_reach_unless_frozen(position, 2 * kind + 1)
            ready |= signed(has_route(position, 2 * kind, 2 * kind + 1)) << kind
    return ready


@inline
def _remove_first(position: Struct, ready: int) -> int:
    tile = 2 * lowest_bit(ready)
    remove_pair(position, tile, tile + 1)
    return ready & (ready - 1)


@inline
def solve_greedily(position: Struct, order: Pointer, out: Verdicts, board: int) -> None:
    """Letters in pairs leave no choice of partner, so greedy is exact and every column applies."""
    opening = _add_free_pairs(position, 0)
    out.waves[board] = _count_waves(position, opening)
    restart(position)
    ready = opening
    while ready:
        out.forced_moves[board] += bit_count(ready) == 1
        order[position.moves] = letter_of(position.value[lowest_bit(ready)] - 1)
        ready = _add_free_pairs(position, _remove_first(position, ready))
    close_order(out, board, position.moves, _letters_left(position))


@inline
def _count_waves(position: Struct, ready: int) -> int:
    """Remove every free pair at once, again and again, until none is free."""
    waves = 0
    while ready:
        waves += 1
        while ready:
            ready = _remove_first(position, ready)
        ready = _add_free_pairs(position, ready)
    return waves


@inline
def _letters_left(position: Struct) -> int:
    letters = 0
    for kind in range(position.kinds):
        letters |= signed(position.left_of[kind] > 0) << (position.value[kind] - 1)
    return letters
