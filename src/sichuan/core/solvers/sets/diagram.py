"""Sets of positions, as a decision diagram with a level for each row.

A node is a set of states of one row and of those below it. Each of its edges is a state of that
row, with the node for the rest. Edges are sorted, and equal nodes are stored once, so equal sets
have equal numbers. An operation lists the edges of its result on a stack, and ends with `node_of`.
"""

import numpy as np

from sichuan.core.native.intrinsics import bit_count, shift_right, signed, wrapping_multiply
from sichuan.core.native.jit import Struct, inline, routine
from sichuan.core.native.memory import record_type
from sichuan.core.solvers.sets.rows import KINDS, ROWS, SIDE

NOTHING, END = 0, 1  # the empty set, and the one that is left below the last row
UNION, CUP, IMAGE, CLOSURE = range(4)  # the operations whose results are remembered
MOST_NODES = 1 << 23
EDGES_PER_NODE = 4
SUMMARY_WORDS = 1 << 22
SUMMARIES = 1 << 16
FIRST, COUNT, FEWEST, SUMMARY = range(4)  # what is stored of a node

_STATES = 2 << SIDE
_STACK = 1 << 23
_SMALLEST_TABLE = 1 << 10
_NODE_BITS = 24
_NO_SET_HAS = 1 << 20  # tiles
_ODD = 0x9E3779B97F4A7C15 - (1 << 64)

DIAGRAM = record_type(
    rows=ROWS,
    work=np.int64,
    most_work=np.int64,
    most_nodes=np.int64,
    is_full=np.bool_,  # from then on, no result counts
    record=np.int64,  # the fewest tiles that any play has left
    is_beaten=np.bool_,  # a position with fewer has turned up
    nodes=np.int64,
    edges=np.int64,
    top=np.int64,  # of the stack
    slots=np.int64,  # that are in use. The tables grow, so that small boards touch little memory.
    memos=np.int64,
    summaries=np.int64,  # that have been made
    node=(np.int32, (MOST_NODES, 4)),  # FEWEST is the fewest tiles of any of its positions
    edge=(np.int64, MOST_NODES * EDGES_PER_NODE),
    stack=(np.int64, _STACK),
    slot=(np.int32, 2 * MOST_NODES),  # each node, by the hash of its edges
    memo=(np.int64, (MOST_NODES // 2, 2)),  # an argument, and then a call with its result
    # Per row, the edges that wait to be listed in order: a heap of their states, and their nodes.
    waiting=(np.int64, SIDE),
    heap=(np.int32, (SIDE, _STATES)),
    child=(np.int32, (SIDE, _STATES)),
    summary=(np.int64, SUMMARY_WORDS),
    summary_of=(np.int32, SUMMARIES),
    partial_summary=(np.int64, (SIDE, KINDS)),
)


@routine
def forget_sets(diagram: Struct) -> None:
    diagram.is_full = False
    diagram.nodes = END + 1
    diagram.edges = diagram.top = 0
    diagram.slots = diagram.memos = _SMALLEST_TABLE
    for index in range(_SMALLEST_TABLE):
        diagram.slot[index] = diagram.memo[index, 1] = 0
    for index in range(1, min(diagram.summaries + 1, SUMMARIES)):
        diagram.summary_of[index] = NOTHING
    diagram.summaries = 0
    # The first summary is that of END, below which every column is empty and no tile stands.
    diagram.summary_of[0] = END
    diagram.summary[0] = -1
    for kind in range(1, KINDS):
        diagram.summary[kind] = 0


@inline
def edges_of(diagram: Struct, node: int) -> range:
    first = signed(diagram.node[node, FIRST])
    return range(first, first + diagram.node[node, COUNT])


@inline
def edge_at(diagram: Struct, index: int) -> tuple[int, int]:
    """Its row's state, and the node below."""
    edge = diagram.edge[index]
    return edge >> 32, edge & 0xFFFFFFFF


@inline
def tiles_left(diagram: Struct, row: int, gone: int, child: int) -> int:
    """The fewest that any position has from this edge on."""
    return bit_count(diagram.rows.tiles[row] & ~gone) + diagram.node[child, FEWEST]


@inline
def list_edge(diagram: Struct, gone: int, child: int) -> None:
    diagram.stack[diagram.top] = gone << 32 | child
    diagram.is_full |= diagram.top == _STACK - 1
    diagram.top += not diagram.is_full


@inline
def _mixed(word: int) -> int:
    word = wrapping_multiply(word, _ODD)
    return word ^ shift_right(word, 29)


@routine
def node_of(diagram: Struct, row: int, start: int) -> int:
    """That which has the edges from `start` to the top of the stack. They are taken off."""
    count = diagram.top - start
    diagram.top = start
    diagram.work += count + 4
    diagram.is_full |= diagram.nodes == diagram.most_nodes
    diagram.is_full |= diagram.edges + count > diagram.most_nodes * EDGES_PER_NODE
    if count == 0 or diagram.is_full:
        return NOTHING
    if 2 * diagram.nodes > diagram.slots:
        _grow_tables(diagram)
    node = diagram.nodes
    diagram.node[node, FIRST] = diagram.edges
    diagram.node[node, COUNT] = count
    for index in range(count):
        diagram.edge[diagram.edges + index] = diagram.stack[start + index]
    slot = _slot_for(diagram, node)
    if diagram.slot[slot] == NOTHING:
        diagram.slot[slot] = node
        _keep_node(diagram, row, node)
    return signed(diagram.slot[slot])


@inline
def _keep_node(diagram: Struct, row: int, node: int) -> None:
    fewest = _NO_SET_HAS
    for index in edges_of(diagram, node):
        gone, child = edge_at(diagram, index)
        fewest = min(fewest, tiles_left(diagram, row, gone, child))
    diagram.node[node, FEWEST] = fewest
    diagram.node[node, SUMMARY] = 0
    diagram.nodes += 1
    diagram.edges += diagram.node[node, COUNT]


@inline
def _slot_for(diagram: Struct, node: int) -> int:
    """That of an equal node, or else a free one."""
    digest = 0
    for index in edges_of(diagram, node):
        digest = _mixed(digest ^ diagram.edge[index])
    slot = shift_right(_mixed(digest), 20) & (diagram.slots - 1)
    while diagram.slot[slot] and not _are_equal(diagram, node, diagram.slot[slot]):
        slot = (slot + 1) & (diagram.slots - 1)
    return slot


@inline
def _are_equal(diagram: Struct, one: int, other: int) -> bool:
    if diagram.node[one, COUNT] != diagram.node[other, COUNT]:
        return False
    offset = signed(diagram.node[other, FIRST] - diagram.node[one, FIRST])
    for index in edges_of(diagram, one):
        if diagram.edge[index] != diagram.edge[index + offset]:
            return False
    return True


@routine
def _grow_tables(diagram: Struct) -> None:
    diagram.slots *= 2
    for slot in range(diagram.slots):
        diagram.slot[slot] = NOTHING
    for node in range(END + 1, diagram.nodes):
        diagram.slot[_slot_for(diagram, node)] = node
    if 4 * diagram.memos <= diagram.most_nodes:
        for index in range(diagram.memos):
            diagram.memo[diagram.memos + index, 0] = diagram.memo[index, 0]
            diagram.memo[diagram.memos + index, 1] = diagram.memo[index, 1]
        diagram.memos *= 2


@inline
def call_of(operation: int, node: int, kind: int) -> int:
    return (node * KINDS + kind) * 4 + operation


@inline
def _memo_for(diagram: Struct, call: int, argument: int) -> int:
    return shift_right(_mixed(_mixed(argument) ^ call), 20) & (diagram.memos - 1)


@inline
def recall(diagram: Struct, call: int, argument: int) -> int:
    """The result, or -1. It is stored with its whole call, so a clash costs only time."""
    index = _memo_for(diagram, call, argument)
    diagram.work += 1
    if diagram.memo[index, 0] != argument or diagram.memo[index, 1] >> _NODE_BITS != call:
        return -1
    return diagram.memo[index, 1] & ((1 << _NODE_BITS) - 1)


@inline
def remember(diagram: Struct, call: int, argument: int, result: int) -> int:
    index = _memo_for(diagram, call, argument)
    diagram.memo[index, 0] = argument
    diagram.memo[index, 1] = call << _NODE_BITS | result
    return result


@routine
def unite(diagram: Struct, row: int, one: int, other: int) -> int:
    if min(one, other) == NOTHING or one == other or diagram.is_full:
        return max(one, other)
    call = call_of(UNION, min(one, other), 0)
    known = recall(diagram, call, max(one, other))
    if known >= 0:
        return known
    start = diagram.top
    at = signed(diagram.node[other, FIRST])
    stop = at + diagram.node[other, COUNT]
    for index in edges_of(diagram, one):
        gone, child = edge_at(diagram, index)
        while at < stop and edge_at(diagram, at)[0] <= gone:
            others_gone, others_child = edge_at(diagram, at)
            at += 1
            if others_gone == gone:
                child = unite(diagram, row + 1, child, others_child)
            else:
                list_edge(diagram, others_gone, others_child)
        list_edge(diagram, gone, child)
    for index in range(at, stop):
        gone, child = edge_at(diagram, index)
        list_edge(diagram, gone, child)
    return remember(diagram, call, max(one, other), node_of(diagram, row, start))


@inline
def add_waiting(diagram: Struct, row: int, gone: int, child: int) -> None:
    """Add positions to those that wait in a row, in any order."""
    if child != NOTHING:
        _add_waiting(diagram, row, gone, child)


@routine
def _add_waiting(diagram: Struct, row: int, gone: int, child: int) -> None:
    earlier = signed(diagram.child[row, gone])
    if earlier:
        diagram.child[row, gone] = max(unite(diagram, row + 1, earlier, child), END)
        return
    diagram.child[row, gone] = child
    at = diagram.waiting[row]
    diagram.waiting[row] += 1
    while at and diagram.heap[row, (at - 1) >> 1] > gone:
        diagram.heap[row, at] = diagram.heap[row, (at - 1) >> 1]
        at = (at - 1) >> 1
    diagram.heap[row, at] = gone


@inline
def take_waiting(diagram: Struct, row: int) -> tuple[int, int]:
    """The edge of the lowest state."""
    gone = signed(diagram.heap[row, 0])
    child = signed(diagram.child[row, gone])
    diagram.child[row, gone] = NOTHING
    count = diagram.waiting[row] = diagram.waiting[row] - 1
    last = diagram.heap[row, count]
    at = 0
    while 2 * at + 1 < count:
        lower = 2 * at + 1
        lower += lower + 1 < count and diagram.heap[row, lower + 1] < diagram.heap[row, lower]
        if last <= diagram.heap[row, lower]:
            break
        diagram.heap[row, at] = diagram.heap[row, lower]
        at = lower
    diagram.heap[row, at] = last
    return gone, child


@routine
def child_at(diagram: Struct, node: int, gone: int) -> int:
    for index in edges_of(diagram, node):
        state, child = edge_at(diagram, index)
        if state == gone:
            return child
    return NOTHING
