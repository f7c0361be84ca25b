"""Which moves a search under shifts tries, and in what order."""

from sichuan.core.boards.moves import MOVE_BITS, list_moves, tiles_in
from sichuan.core.boards.shifts import is_tail
from sichuan.core.native.intrinsics import pointer
from sichuan.core.native.jit import Struct, routine
from sichuan.core.native.random import below

AT_ONCE = 30  # moves that are listed and ordered together
_MOVE_MASK = (1 << MOVE_BITS) - 1
# A move's score is a random draw, and these bonuses.
_DRAW = 1000
_LAST_PAIR = 1500  # if it finishes a kind
_TAIL = 600  # for each of its tiles that shifts no others


@routine
def order_moves(position: Struct, skip: int, prunes: bool) -> int:
    """Put the next few moves in `position.found`, the most promising last, and count them.

    If it `prunes`, a move that cannot be wrong is the only one. That is the last pair of a kind
    with nothing behind either tile: it has to go some time, and until then it is only in the way.
    """
    count = list_moves(position, skip, AT_ONCE)
    found = pointer(position.found, 0)
    prunes &= position.is_fixed_by_set and position.moves > 0 and not position.by_steps
    position.work += 2 * count
    for index in range(count):
        move = found[index]
        a, b = tiles_in(move)
        is_last = position.left_of[position.kind[a]] == 2
        tails = is_tail(position, a) + is_tail(position, b)
        if prunes & is_last & (tails == 2):
            found[0] = move
            return 1
        score = below(position, _DRAW) + _LAST_PAIR * is_last + _TAIL * tails
        ranked = score << MOVE_BITS | move
        while index and found[index - 1] > ranked:
            found[index] = found[index - 1]
            index -= 1
        found[index] = ranked
    for index in range(count):
        found[index] &= _MOVE_MASK
    return count
