"""The search that comes first under shifts. It is led by moves that it has seldom played.

A hard board has a few rare moves that open it up, among countless orders of common ones. So the
search plays greedily to a dead end, and files each move that it passes over under its two tiles.
It then takes up a waiting move of the tiles that it has played least, and plays on from there.
"""

import numpy as np

from sichuan.core.boards.moves import tiles_in
from sichuan.core.boards.position import TILES, is_spent, restart
from sichuan.core.boards.shifts import move_made, play, unplay
from sichuan.core.native.intrinsics import signed
from sichuan.core.native.jit import Struct, inline, routine
from sichuan.core.native.memory import record_type
from sichuan.core.solvers.move_order import AT_ONCE, order_moves
from sichuan.core.solvers.transpositions import clear, is_full, leads_to_known, play_if_new
from sichuan.schemas.results import IMPOSSIBLE, SOLVED, UNKNOWN

_POSITIONS = 1 << 15
_EDGES = 1 << 18
_QUEUES = 1 << 10
_FROM, _MOVE, _NEXT = range(3)

# Positions are numbered as they are reached, from 1, and the opening is 0.
FRONTIER = record_type(
    is_complete=np.bool_,  # no move has been dropped
    edge_count=np.int64,
    waiting_count=np.int64,
    times=(np.int32, _QUEUES),  # per queue: how often its tiles were played
    newest=(np.int32, _QUEUES),  # per queue: its newest edge, or 0
    waiting=(np.int32, _QUEUES),  # the queues that have an edge
    path=(np.int32, TILES // 2),  # the moves that lead to a position, last first
    reached_by=(np.int32, (_POSITIONS + 1, 2)),  # per position: the one before, and the move
    edges=(np.int32, (_EDGES, 3)),  # per waiting move: its position, itself, the next in its queue
)


@routine
def search_novelties(position: Struct, frontier: Struct, table: Struct) -> int:
    """A verdict, or UNKNOWN once the table is full or the budget spent."""
    clear(table, position, _POSITIONS)
    restart(position)
    frontier.is_complete = True
    frontier.edge_count = 1  # edge 0 means none
    frontier.waiting_count = 0
    for queue in range(_QUEUES):
        frontier.times[queue] = frontier.newest[queue] = 0
    while position.left:
        if is_spent(position):
            return UNKNOWN
        if _play_on(position, frontier, table):
            continue
        if is_full(table):
            return UNKNOWN
        if not _take_up(position, frontier, table):
            return IMPOSSIBLE if frontier.is_complete and not is_spent(position) else UNKNOWN
    return SOLVED


@inline
def _queue_of(move: int) -> int:
    a, b = tiles_in(move)
    return (3 * a + b) & (_QUEUES - 1)


@inline
def _play_on(position: Struct, frontier: Struct, table: Struct) -> bool:
    """Make the best move that leads somewhere new, and file the others."""
    here = table.count
    count = order_moves(position, 0, True)
    frontier.is_complete &= count < AT_ONCE
    while count:
        count -= 1
        if _enter(position, frontier, table, here, position.found[count]):
            for index in range(count):
                _enqueue(frontier, here, position.found[index])
            return True
    return False


@inline
def _enter(position: Struct, frontier: Struct, table: Struct, here: int, move: int) -> bool:
    """Make a move if it leads to a new position, and note how that was reached."""
    if not play_if_new(position, table, move):
        return False
    frontier.reached_by[table.count, _FROM] = here
    frontier.reached_by[table.count, _MOVE] = move
    frontier.times[_queue_of(move)] += 1
    return True


@inline
def _enqueue(frontier: Struct, here: int, move: int) -> None:
    """Put a move that was passed over in the queue of its tiles."""
    if frontier.edge_count == _EDGES:
        frontier.is_complete = False
        return
    queue = _queue_of(move)
    edge = frontier.edge_count
    frontier.edges[edge, _FROM] = here
    frontier.edges[edge, _MOVE] = move
    frontier.edges[edge, _NEXT] = frontier.newest[queue]
    if not frontier.newest[queue]:
        frontier.waiting[frontier.waiting_count] = queue
        frontier.waiting_count += 1
    frontier.newest[queue] = edge
    frontier.edge_count = edge + 1


@inline
def _take_up(position: Struct, frontier: Struct, table: Struct) -> bool:
    """Go to a new position by a waiting move of the tiles that were played least."""
    while frontier.waiting_count and not is_spent(position):
        least = _least_played(frontier)
        queue = frontier.waiting[least]
        is_new = False
        position.work += frontier.waiting_count >> 2
        while frontier.newest[queue] and not is_new and not is_spent(position):
            edge = frontier.newest[queue]
            there = signed(frontier.edges[edge, _FROM])
            move = frontier.edges[edge, _MOVE]
            frontier.newest[queue] = frontier.edges[edge, _NEXT]
            position.work += 2
            is_known = table.by_set and there > 0 and leads_to_known(table, there - 1, move)
            if not is_known:
                _go_to(position, frontier, there)
                is_new = _enter(position, frontier, table, there, move)
        if not frontier.newest[queue]:
            frontier.waiting_count -= 1
            frontier.waiting[least] = frontier.waiting[frontier.waiting_count]
        if is_new:
            return True
    return False


@inline
def _least_played(frontier: Struct) -> int:
    """The index in `waiting` of the queue whose tiles were played least."""
    times = frontier.times
    least = 0
    for index in range(1, frontier.waiting_count):
        if times[frontier.waiting[index]] < times[frontier.waiting[least]]:
            least = index
    return least


@inline
def _go_to(position: Struct, frontier: Struct, there: int) -> None:
    """Take back the moves that are not on the way to a position, and make the rest."""
    moves = 0
    while there:
        frontier.path[moves] = frontier.reached_by[there, _MOVE]
        there = signed(frontier.reached_by[there, _FROM])
        moves += 1
    shared = 0
    while shared < min(moves, position.moves):
        if frontier.path[moves - 1 - shared] != move_made(position, shared):
            break
        shared += 1
    if position.moves - shared > shared + 4:  # then it is quicker to start from the opening
        restart(position)
    while position.moves > shared:
        unplay(position)
    while position.moves < moves:
        play(position, frontier.path[moves - 1 - position.moves])
