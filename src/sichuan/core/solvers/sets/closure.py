"""All the positions that can be reached from a set."""

from sichuan.core.boards.position import is_stopped
from sichuan.core.boards.routes import span
from sichuan.core.native.intrinsics import bit_count, lowest_bit
from sichuan.core.native.jit import Struct, inline, routine
from sichuan.core.solvers.sets.diagram import (
    CLOSURE,
    END,
    add_waiting,
    call_of,
    edge_at,
    edges_of,
    list_edge,
    node_of,
    recall,
    remember,
    take_waiting,
    tiles_left,
)
from sichuan.core.solvers.sets.moves import cup, image, joined_above, lines_from, roof_below
from sichuan.core.solvers.sets.rows import cell_now, empty_cells, first_of


@routine
def close(diagram: Struct, position: Struct, row: int, node: int, roof: int, above: int) -> int:
    """All that a node reaches under a roof, by moves in its own rows.

    `above` counts the tiles of the other rows. A move only adds to a row's state, so one pass in
    rising order is enough. Once the record is beaten, the rest is returned as it stands.
    """
    if node <= END:
        return node
    call = call_of(CLOSURE, node, 0)
    known = recall(diagram, call, roof)
    if known >= 0:
        return known
    for index in edges_of(diagram, node):
        gone, child = edge_at(diagram, index)
        add_waiting(diagram, row, gone, child)
    start = diagram.top
    while diagram.waiting[row]:
        gone, child = take_waiting(diagram, row)
        diagram.is_full |= diagram.work >= diagram.most_work or is_stopped(position)
        empty = empty_cells(diagram.rows, row, gone)
        if not (diagram.is_beaten or diagram.is_full):
            so_far = above + bit_count(diagram.rows.tiles[row] & ~gone)
            lower_roof = roof_below(diagram, roof, empty)
            child = close(diagram, position, row + 1, child, lower_roof, so_far)
        list_edge(diagram, gone, child)
        diagram.is_beaten |= above + tiles_left(diagram, row, gone, child) < diagram.record
        if not (diagram.is_beaten or diagram.is_full):
            _add_moves(diagram, row, gone, child, empty, roof)
    result = node_of(diagram, row, start)
    if not diagram.is_beaten:
        remember(diagram, call_of(CLOSURE, result, 0), roof, result)
        remember(diagram, call, roof, result)
    return result


@inline
def _add_moves(diagram: Struct, row: int, gone: int, child: int, empty: int, roof: int) -> None:
    """Those whose upper tile is in this row."""
    rows = diagram.rows
    diagram.work += 2
    pieces, held = rows.pieces[row] & ~gone, rows.inner & ~empty
    while pieces:
        tile, cell = first_of(pieces), first_of(held)
        pieces ^= tile
        held ^= cell
        if not tile & rows.tiles[row]:
            continue
        kind = rows.kind[row, lowest_bit(tile)]
        twins = rows.of_kind[row, kind] & pieces
        while twins:
            twin = first_of(twins)
            twins ^= twin
            other = cell_now(rows, row, gone, twin)
            rest = _where_joined(diagram, row, child, empty, roof, cell, other)
            add_waiting(diagram, row, gone | tile | twin, rest)
        if child != END:
            rest = image(diagram, row + 1, child, kind, lines_from(diagram, cell, empty, roof))
            add_waiting(diagram, row, gone | tile, rest)


@inline
def _where_joined(
    diagram: Struct, row: int, child: int, empty: int, roof: int, cell: int, other: int
) -> int:
    """Those of the positions below in which two cells of this row are joined."""
    if (span(empty | other, cell) | joined_above(diagram, roof, cell)) & other:
        return child
    return cup(diagram, row + 1, child, cell | other) if diagram.rows.bends == 2 else 0
