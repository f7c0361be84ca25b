"""What a move does to a set. It is followed from its upper tile down, a row at a time.

Between two rows, a route is some vertical lines. `Lines` packs three masks of their columns: for
those that may still bend twice, once, or not at all. A *roof* is all that matters of the rows
above: masks of columns, any two of a mask being joined by a route that goes up, across and down.
It is stored as a node, whose edges have those masks and lead nowhere.
"""

from sichuan.core.boards.routes import span
from sichuan.core.native.intrinsics import bit_count, lowest_bit, pointer
from sichuan.core.native.jit import Struct, inline, routine
from sichuan.core.solvers.sets.diagram import (
    CUP,
    END,
    IMAGE,
    NOTHING,
    SUMMARIES,
    SUMMARY,
    SUMMARY_WORDS,
    add_waiting,
    call_of,
    edge_at,
    edges_of,
    list_edge,
    node_of,
    recall,
    remember,
    take_waiting,
)
from sichuan.core.solvers.sets.rows import CELLS, KINDS, cell_now, empty_cells, first_of

Lines = int

_ALL = (1 << CELLS) - 1


@inline
def _lines(twice: int, once: int, straight: int) -> Lines:
    return (twice << CELLS | once) << CELLS | straight


@inline
def lines_from(diagram: Struct, cell: int, empty: int, roof: int) -> Lines:
    """Those by which a tile can leave its row downwards."""
    if diagram.rows.bends == 2:
        return _lines(cell, span(empty, cell), joined_above(diagram, roof, cell) & empty)
    return _lines(0, cell, span(empty, cell)) if diagram.rows.bends == 1 else cell


@inline
def joined_above(diagram: Struct, roof: int, cell: int) -> int:
    joined = 0
    for index in edges_of(diagram, roof):
        columns, _ = edge_at(diagram, index)
        joined |= columns if columns & cell else 0
    return joined


@routine
def top_roof(diagram: Struct) -> int:
    """The ring above the board joins all the columns."""
    start = diagram.top
    if diagram.rows.outside and diagram.rows.bends == 2:
        list_edge(diagram, diagram.rows.inner, NOTHING)
    return node_of(diagram, 0, start)


@routine
def roof_below(diagram: Struct, roof: int, empty: int) -> int:
    """The masks that pass through a row, unless that joins them itself, and the row's own gaps."""
    if diagram.rows.bends < 2:
        return NOTHING
    start = diagram.top
    for index in edges_of(diagram, roof):
        columns = edge_at(diagram, index)[0] & empty
        if columns and columns & ~span(empty, first_of(columns)):
            list_edge(diagram, columns, NOTHING)
    rest = empty & diagram.rows.inner
    while rest:
        gap = span(empty, first_of(rest)) & diagram.rows.inner
        rest &= ~gap
        if bit_count(gap) > 1:
            list_edge(diagram, gap, NOTHING)
    work = diagram.work
    roof = node_of(diagram, 0, start)
    diagram.work = work
    return roof


@inline
def summary_of(diagram: Struct, row: int, node: int) -> int:
    """Where a filter starts that saves time: for each kind, the lines that might reach it.

    In the place of kind 0 are the columns that can be empty in the node's first row. Summaries are
    kept in a ring, and are worked out again once they have been overwritten.
    """
    if not _has_summary(diagram, node):
        _summarise(diagram, row, node)
    return _summary_start(diagram, node)


@inline
def _has_summary(diagram: Struct, node: int) -> bool:
    return diagram.summary_of[diagram.node[node, SUMMARY]] == node


@inline
def _summary_start(diagram: Struct, node: int) -> int:
    return diagram.node[node, SUMMARY] * (diagram.rows.kinds + 1)


@routine
def _summarise(diagram: Struct, row: int, node: int) -> None:
    size = diagram.rows.kinds + 1
    total = pointer(diagram.partial_summary, row * KINDS)
    for kind in range(size):
        total[kind] = 0
    for index in edges_of(diagram, node):
        gone, child = edge_at(diagram, index)
        if not _has_summary(diagram, child):
            _summarise(diagram, row + 1, child)
        _summarise_edge(diagram, row, gone, _summary_start(diagram, child))
    place = 1 + diagram.summaries % (min(SUMMARIES, SUMMARY_WORDS // size) - 1)
    diagram.summaries += 1
    diagram.node[node, SUMMARY] = place
    diagram.summary_of[place] = node
    kept = pointer(diagram.summary, place * size)
    for kind in range(size):
        kept[kind] = total[kind]


@inline
def _summarise_edge(diagram: Struct, row: int, gone: int, start_below: int) -> None:
    rows = diagram.rows
    size = rows.kinds + 1
    total = pointer(diagram.partial_summary, row * KINDS)
    below = pointer(diagram.summary, start_below)
    empty = empty_cells(rows, row, gone)
    diagram.work += 1
    total[0] |= empty
    for kind in range(1, size):
        total[kind] |= below[kind] & _lines(empty, empty, empty)
    rest = empty & rows.inner
    while rest:  # down, across a gap, and down again
        gap = span(empty, first_of(rest)) & rows.inner
        rest &= ~gap
        for kind in range(1, size):
            total[kind] |= _lines(gap, 0, 0) if below[kind] & gap else 0
    pieces, held = rows.pieces[row] & ~gone, rows.inner & ~empty
    while pieces:
        cell = first_of(held)
        if first_of(pieces) & rows.tiles[row]:
            from_below = below[0] & empty if cell & below[0] else 0
            total[rows.kind[row, lowest_bit(pieces)]] |= _lines(from_below, span(empty, cell), cell)
        pieces &= pieces - 1
        held ^= cell


@routine
def cup(diagram: Struct, row: int, node: int, columns: int) -> int:
    """The positions in which the lines that come down two columns can be joined across."""
    if node == END:
        return END if diagram.rows.outside else NOTHING
    if diagram.is_full or columns & ~diagram.summary[summary_of(diagram, row, node)]:
        return NOTHING
    call = call_of(CUP, node, 0)
    known = recall(diagram, call, columns)
    if known >= 0:
        return known
    start = diagram.top
    for index in edges_of(diagram, node):
        gone, child = edge_at(diagram, index)
        empty = empty_cells(diagram.rows, row, gone)
        diagram.work += 1
        if columns & ~empty:
            continue
        if columns & ~span(empty, first_of(columns)):
            child = cup(diagram, row + 1, child, columns)
        if child:
            list_edge(diagram, gone, child)
    return remember(diagram, call, columns, node_of(diagram, row, start))


@routine
def image(diagram: Struct, row: int, node: int, kind: int, lines: Lines) -> int:
    """The lower half of a move: what is left when a tile of a kind that the lines reach leaves."""
    if diagram.is_full:
        return NOTHING
    lines &= diagram.summary[summary_of(diagram, row, node) + kind]
    if not lines:
        return NOTHING
    call = call_of(IMAGE, node, kind)
    known = recall(diagram, call, lines)
    if known >= 0:
        return known
    twice = lines >> 2 * CELLS
    for index in edges_of(diagram, node):
        gone, child = edge_at(diagram, index)
        empty = empty_cells(diagram.rows, row, gone)
        diagram.work += 1
        _take_partners(diagram, row, gone, child, empty, kind, lines)
        onward = lines & _lines(empty, empty, empty) | (span(empty, twice) if twice & empty else 0)
        if onward:
            add_waiting(diagram, row, gone, image(diagram, row + 1, child, kind, onward))
    start = diagram.top
    while diagram.waiting[row]:
        gone, child = take_waiting(diagram, row)
        list_edge(diagram, gone, child)
    return remember(diagram, call, lines, node_of(diagram, row, start))


@inline
def _take_partners(
    diagram: Struct, row: int, gone: int, child: int, empty: int, kind: int, lines: Lines
) -> None:
    """Those in this row: the lines meet them here, or they go down to meet a line further on."""
    twice, once = lines >> 2 * CELLS, lines >> CELLS & _ALL
    partners = diagram.rows.of_kind[row, kind] & ~gone
    while partners:
        partner = first_of(partners)
        partners ^= partner
        cell = cell_now(diagram.rows, row, gone, partner)
        if cell & lines or span(empty, cell) & once:
            add_waiting(diagram, row, gone | partner, child)
        elif twice & empty:
            add_waiting(diagram, row, gone | partner, cup(diagram, row + 1, child, twice | cell))
