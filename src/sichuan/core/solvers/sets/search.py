"""The search itself: it keeps the longest play so far, and closes ever earlier positions of it.

A position that beats the record gives a new play. If all the first moves close without one, their
set is the proof that the board is impossible.
"""

import numpy as np

from sichuan.core.boards.moves import list_moves, move_of
from sichuan.core.boards.position import MOST_FOUND, is_spent, restart
from sichuan.core.boards.routes import span
from sichuan.core.boards.shifts import play, unplay
from sichuan.core.native.intrinsics import lowest_bit
from sichuan.core.native.jit import Struct, inline, routine
from sichuan.core.native.memory import record_type
from sichuan.core.native.random import below
from sichuan.core.solvers.sets.closure import close
from sichuan.core.solvers.sets.diagram import (
    COUNT,
    DIAGRAM,
    END,
    FEWEST,
    FIRST,
    MOST_NODES,
    NOTHING,
    child_at,
    edge_at,
    edges_of,
    forget_sets,
    list_edge,
    node_of,
    tiles_left,
    unite,
)
from sichuan.core.solvers.sets.moves import top_roof
from sichuan.core.solvers.sets.rows import SIDE, cell_now, empty_cells, first_of, load_rows
from sichuan.schemas.proofs import Diagram, Level
from sichuan.schemas.results import IMPOSSIBLE, SOLVED, UNKNOWN

_RETREAT = 4  # moves
_WEIGHT = 3  # units of the position's work, for each of the diagram's
_WORK_PER_NODE = 120  # of the budget, for each node that the tables may hold
_FEWEST_NODES = 1 << 16

SET_SEARCH = record_type(
    diagram=DIAGRAM,
    reached=np.int64,  # the set that was last closed
    gone=(np.int64, SIDE),  # one position, by the states of its rows
    empty=(np.int64, SIDE),
    way_back=(np.int64, SIDE * SIDE // 2),  # moves, last first
)


@routine
def search_sets(position: Struct, search: Struct) -> int:
    """The verdict of a position that `has_rows`."""
    diagram = search.diagram
    restart(position)
    load_rows(diagram.rows, position)
    diagram.most_nodes = max(_FEWEST_NODES, min(position.most_work // _WORK_PER_NODE, MOST_NODES))
    forget_sets(diagram)
    position.random = 0
    while True:
        _play_at_random(position)
        if not position.left:
            return SOLVED
        diagram.record = position.left
        if not _retreat_until_beaten(position, search):
            return UNKNOWN
        if not diagram.is_beaten:
            return IMPOSSIBLE
        _play_to_the_deepest(position, search)


@inline
def _play_at_random(position: Struct) -> None:
    count = list_moves(position, 0, MOST_FOUND)
    while count:
        play(position, position.found[below(position, count)])
        count = list_moves(position, 0, MOST_FOUND)


@inline
def _retreat_until_beaten(position: Struct, search: Struct) -> bool:
    """Or until the opening has been closed. False if the budget or the tables are too small."""
    while True:
        for _ in range(min(_RETREAT, position.moves)):
            unplay(position)
        _close_position(position, search)
        if search.diagram.is_full and not is_spent(position):  # perhaps with sets of earlier plays
            forget_sets(search.diagram)
            _close_position(position, search)
        if search.diagram.is_full:
            return False
        if search.diagram.is_beaten or not position.moves:
            return True


@routine
def _close_position(position: Struct, search: Struct) -> None:
    """The opening may have gaps that its first move closes, so each such move is made first."""
    diagram = search.diagram
    diagram.work = 0
    start = _set_of(position, diagram) if position.moves else _first_moves(position, diagram)
    diagram.is_beaten = False
    diagram.most_work = (position.most_work - position.work) // _WEIGHT + 1
    search.reached = close(diagram, position, 0, start, top_roof(diagram), 0)
    position.work += _WEIGHT * diagram.work


@inline
def _first_moves(position: Struct, diagram: Struct) -> int:
    after = NOTHING
    skip = 0
    while list_moves(position, skip, 1):
        play(position, position.found[0])
        after = unite(diagram, 0, after, _set_of(position, diagram))
        unplay(position)
        skip += 1
    return after


@routine
def _set_of(position: Struct, diagram: Struct) -> int:
    """The set of that position alone."""
    rows = diagram.rows
    node = END
    for row in range(rows.height - 1, -1, -1):
        gone = 0
        for column in range(1, rows.width + 1):
            if rows.tiles[row] >> column & 1 and not position.present[rows.tile[row, column]]:
                gone |= 1 << column
        start = diagram.top
        list_edge(diagram, gone, node)
        node = node_of(diagram, row, start)
    return node


@inline
def _play_to_the_deepest(position: Struct, search: Struct) -> None:
    """Each position of the set but its first ones follows from another, so a way back exists."""
    diagram = search.diagram
    node = search.reached
    moves = (position.left - diagram.node[node, FEWEST]) // 2
    for row in range(diagram.rows.height):
        for index in edges_of(diagram, node):
            gone, child = edge_at(diagram, index)
            if tiles_left(diagram, row, gone, child) == diagram.node[node, FEWEST]:
                search.gone[row] = gone
                node = child
                break
    for step in range(moves):
        is_the_first = position.moves + moves - step == 1
        search.way_back[step] = _take_back(search, is_the_first)
    for step in range(moves - 1, -1, -1):
        play(position, search.way_back[step])


@routine
def _take_back(search: Struct, is_the_first: bool) -> int:
    """Put back two tiles whose move leads here from within the set, and return that move."""
    rows = search.diagram.rows
    for upper in range(rows.height):
        for column in range(1, rows.width + 1):
            if search.gone[upper] >> column & 1:
                move = _take_back_with(search, upper, column, is_the_first)
                if move:
                    return move
    return 0


@inline
def _take_back_with(search: Struct, upper: int, column: int, is_the_first: bool) -> int:
    """As `_take_back`, for one upper tile. 0 if it has no such move."""
    rows = search.diagram.rows
    search.gone[upper] ^= 1 << column
    for lower in range(upper, rows.height):
        partners = search.gone[lower] & rows.of_kind[lower, rows.kind[upper, column]]
        while partners:
            partner = first_of(partners)
            partners ^= partner
            search.gone[lower] ^= partner
            if is_the_first or _is_move_in_set(search, upper, 1 << column, lower, partner):
                return move_of(rows.tile[upper, column], rows.tile[lower, lowest_bit(partner)])
            search.gone[lower] ^= partner
    search.gone[upper] ^= 1 << column
    return 0


@inline
def _is_move_in_set(search: Struct, upper: int, tile: int, lower: int, partner: int) -> bool:
    """Whether the set holds the position in `gone`, and a route joins two of its tiles."""
    rows = search.diagram.rows
    node = search.reached
    for row in range(rows.height):
        node = child_at(search.diagram, node, search.gone[row])
        search.empty[row] = empty_cells(rows, row, search.gone[row])
    a = cell_now(rows, upper, search.gone[upper], tile)
    b = cell_now(rows, lower, search.gone[lower], partner)
    search.empty[upper] |= a
    search.empty[lower] |= b
    return node == END and _are_joined(search, upper, a, lower, b)


@inline
def _are_joined(search: Struct, upper: int, a: int, lower: int, b: int) -> bool:
    rows = search.diagram.rows
    columns = span(search.empty[upper], a) & span(search.empty[lower], b)
    for row in range(upper, lower + 1):
        columns &= search.empty[row]
    if rows.bends < 2:
        return columns & (a | b) != 0 and (rows.bends == 1 or upper == lower or a == b)
    shared = _rows_from(search, upper, a) & _rows_from(search, lower, b)
    for row in range(rows.height):
        if shared >> (row + 1) & 1 and span(search.empty[row], a) & b:
            return True
    return columns != 0 or shared & (2 << rows.height | 1) != 0


@inline
def _rows_from(search: Struct, row: int, cell: int) -> int:
    """Those that a cell can slide to up and down, with the ring, as a mask like a row's."""
    rows = search.diagram.rows
    empty = 2 << rows.height | 1 if rows.outside else 0
    for other in range(rows.height):
        empty |= 2 << other if search.empty[other] & cell else 0
    return span(empty, 2 << row)


def last_set(search: Struct) -> Diagram:
    """The set that a search ended with, without the nodes of any other."""
    diagram = search["diagram"]
    nodes = np.array([search["reached"]])
    levels = []
    for _ in range(diagram["rows"]["height"]):
        counts = diagram["node"][nodes, COUNT].astype(np.int64)
        ends = np.cumsum(counts)
        places = np.repeat(diagram["node"][nodes, FIRST] + counts - ends, counts)
        edges = diagram["edge"][places + np.arange(len(places))]
        nodes, children = np.unique(edges & 0xFFFFFFFF, return_inverse=True)
        levels.append(Level(np.append(0, ends), edges >> 32, children))
    return Diagram(levels)
