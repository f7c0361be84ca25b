"""The exact search under shifts, where the order of moves matters.

The novelty search finds most solutions and proves most dead boards so. Where it runs out of room,
it takes turns with a depth-first search, which goes through every position in bounded memory.
"""

import numpy as np

from sichuan.core.boards.position import TILES, is_spent, restart
from sichuan.core.boards.shifts import play, unplay
from sichuan.core.native.jit import Struct, inline, routine
from sichuan.core.native.memory import record_type
from sichuan.core.solvers.move_order import AT_ONCE, order_moves
from sichuan.core.solvers.novelty_search import FRONTIER, search_novelties
from sichuan.core.solvers.transpositions import (
    TRANSPOSITIONS,
    clear,
    is_full,
    make_room,
    play_if_new,
    prefetch_slots,
)
from sichuan.core.solvers.verdicts import Evidence
from sichuan.schemas.results import IMPOSSIBLE, SOLVED, UNKNOWN

_NO_MORE = -1
# In each turn, the depth-first search gets so many times the work that the novelty search did.
_FIRST_SHARE, _LARGEST_SHARE = 3, 16
_DEPTH = TILES // 2 + 1
_EVERY_POSITION = 1 << 62

MOVE_SEARCH = record_type(
    frontier=FRONTIER,
    reached=TRANSPOSITIONS,  # by the novelty search
    visited=TRANSPOSITIONS,  # by the depth-first search
    depth=np.int64,
    written=np.int64,  # numbers of evidence
    # Per depth: the moves that are listed, how many of them are untried, and how many to skip
    # when listing more, or _NO_MORE. The move being tried follows the untried.
    moves=(np.int32, (_DEPTH, AT_ONCE)),
    untried=(np.int32, _DEPTH),
    skip=(np.int32, _DEPTH),
)


@routine
def search_moves(position: Struct, search: Struct, evidence: Evidence) -> int:
    """Find the verdict. Given room for `evidence`, tally every position in reach there."""
    search.depth = search.written = search.untried[0] = search.skip[0] = position.random = 0
    clear(search.visited, position, _EVERY_POSITION)
    if len(evidence):
        _tally_position(position, search, evidence)
        return _search_depth_first(position, search, position.most_work, evidence)
    verdict = UNKNOWN
    share = _FIRST_SHARE
    while verdict == UNKNOWN and not is_spent(position):
        before = position.work
        verdict = search_novelties(position, search.frontier, search.reached)
        if verdict == UNKNOWN:
            until = position.work + share * (position.work - before)
            share = min(share + 1, _LARGEST_SHARE)
            verdict = _search_depth_first(position, search, until, evidence)
    return verdict


@routine
def _search_depth_first(position: Struct, search: Struct, until: int, evidence: Evidence) -> int:
    """Go on from where the last turn ended, until the work reaches `until`.

    A position that was visited is skipped, since it is a dead end or lies on the present path.
    """
    restart(position)
    while position.moves < search.depth and not is_spent(position):
        play(position, search.moves[position.moves, search.untried[position.moves]])
    while position.left:
        depth = search.depth = position.moves
        if position.work >= until or is_spent(position) or search.written > len(evidence):
            return UNKNOWN
        if search.untried[depth]:
            _try_next_move(position, search, depth, evidence)
        elif search.skip[depth] != _NO_MORE:
            _list_more_moves(position, search, depth, len(evidence) == 0)
        elif depth:
            unplay(position)
        else:
            return IMPOSSIBLE
    return SOLVED


@inline
def _try_next_move(position: Struct, search: Struct, depth: int, evidence: Evidence) -> None:
    search.untried[depth] -= 1
    if is_full(search.visited):
        make_room(search.visited)
    if play_if_new(position, search.visited, search.moves[depth, search.untried[depth]]):
        search.untried[depth + 1] = search.skip[depth + 1] = 0
        if len(evidence):
            _tally_position(position, search, evidence)


@inline
def _list_more_moves(position: Struct, search: Struct, depth: int, prunes: bool) -> None:
    count = order_moves(position, search.skip[depth], prunes)
    prefetch_slots(position, search.visited, count)
    search.untried[depth] = count
    search.skip[depth] = search.skip[depth] + count if count == AT_ONCE else _NO_MORE
    for index in range(count):
        search.moves[depth, index] = position.found[index]


@inline
def _tally_position(position: Struct, search: Struct, evidence: Evidence) -> None:
    """Write how many tiles each kind has left, if there is room."""
    start = search.written
    search.written += position.kinds
    if search.written <= len(evidence):
        for kind in range(position.kinds):
            evidence[start + kind] = position.left_of[kind]
