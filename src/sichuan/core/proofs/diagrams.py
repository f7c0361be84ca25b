"""Checking that a decision diagram holds a board's first moves, no win, and every later move."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sichuan.core.native.intrinsics import signed
from sichuan.core.native.jit import inline, kernel, routine
from sichuan.core.native.random import mix
from sichuan.core.proofs import plain
from sichuan.core.proofs.plain import Game, Grid, Numbers
from sichuan.core.proofs.row_steps import (
    ANY_KIND,
    CAP,
    CUP,
    DONE,
    LINE,
    NOT_BEGUN,
    list_steps,
    parts_of,
    route_of,
)
from sichuan.schemas.board import EMPTY, WALL
from sichuan.schemas.proofs import FROZEN, Diagram

_ALL_KINDS = -1  # as a set, with a bit for each
_MOST_KINDS = 63
_LONGEST_ROW = 30
_MOST_STEPS = 4 * _LONGEST_ROW**2  # that a route may take through one row
_NOTHING = -1  # the node of no position


class _Sets(NamedTuple):
    """A diagram with its nodes numbered through all levels, and room to work in."""

    first_edge: Numbers  # per node. The last node ends the diagram, and has none.
    gone: Numbers  # per edge
    child: Numbers
    row_of: Numbers  # per edge, its place in `rows`
    rows: Numbers
    kinds: Numbers  # per level and opening column
    steps: Numbers  # per level, for `list_steps`
    seen: Numbers  # two nodes, a route, and what was found
    bends: int
    ring: int


def is_closed(
    opening: Grid, game: Game, first_moves: Numbers, diagram: Diagram, check: Callable[[], None]
) -> bool:
    """`first_moves` are pairs of cells, by their numbers. `check` may raise to stop it."""
    moved = np.zeros((len(first_moves), opening.size), np.bool_)
    np.put_along_axis(moved, first_moves, True, axis=1)
    moved = moved.reshape(-1, *opening.shape)
    if is_turned(game):
        opening, game, moved = opening.T, _turned(game), moved.transpose(0, 2, 1)
    if not (_keeps_to_its_rows(opening, game) and _is_well_formed(diagram, opening)):
        return False
    if _holds(diagram, opening > EMPTY) or not all(_holds(diagram, each) for each in moved):
        return False
    sets = _sets_of(diagram, opening, game)
    columns = range(1, opening.shape[1] + 1)
    over_the_top = [(a, b) for a in columns for b in columns if a < b]
    routes = [(NOT_BEGUN, 0, 0)]
    routes += [(CAP, a, b) for a, b in over_the_top if game.ring and game.bends == 2]
    for route in routes:
        check()
        if has_a_way_out(sets, *route):
            return False
    return True


def is_turned(game: Game) -> bool:
    """Whether the levels of its diagram are the board's columns."""
    return bool(game.arrows[..., 0].any())


def _turned(game: Game) -> Game:
    arrows = game.arrows.transpose(0, 1, 3, 2, 4)[..., ::-1]
    return game._replace(arrows=arrows, skipped=game.skipped.T)


def _keeps_to_its_rows(opening: Grid, game: Game) -> bool:
    """Whether each row, after any move, is its opening less some tiles and packed."""
    if game.arrows.shape[:2] != (1, 1) or game.arrows[..., 0].any() or (opening > FROZEN).any():
        return False
    gaps = (opening == EMPTY) & ~game.skipped & game.arrows[0, 0].any(axis=2)
    is_small = opening.shape[1] <= _LONGEST_ROW and opening.max() <= _MOST_KINDS
    return bool(is_small) and not (game.by_steps and gaps.any())


def _masks(cells: Numbers) -> Numbers:
    return cells @ (2 << np.arange(cells.shape[1]))


def _is_well_formed(diagram: Diagram, opening: Grid) -> bool:
    """Whether its edges are sorted, lead to nodes of the next level, and remove only tiles."""
    sizes = [len(level.first_edge) - 1 for level in diagram.levels]
    if len(sizes) != len(opening) or sizes[0] != 1:
        return False
    for level, below, tiles in zip(
        diagram.levels, [*sizes[1:], 1], _masks(opening > EMPTY), strict=True
    ):
        first_edge, gone, child = level
        counts = np.diff(first_edge)
        if first_edge[0] or (counts < 0).any() or not first_edge[-1] == len(gone) == len(child):
            return False
        keys = np.repeat(np.arange(len(counts)), counts) << 32 | gone
        if (gone & ~tiles).any() or (np.diff(keys) <= 0).any():
            return False
        if ((child < 0) | (child >= below)).any():
            return False
    return True


def _holds(diagram: Diagram, removed: Numbers) -> bool:
    node = 0
    for level, gone in zip(diagram.levels, _masks(removed), strict=True):
        first, stop = level.first_edge[node : node + 2]
        found = np.flatnonzero(level.gone[first:stop] == gone)
        if not len(found):
            return False
        node = level.child[first + found[0]]
    return True


def _sets_of(diagram: Diagram, opening: Grid, game: Game) -> _Sets:
    first_edge, child, row_of, rows = [], [], [], []
    nodes = edges = states = 0
    for row, level in enumerate(diagram.levels):
        distinct, places = np.unique(level.gone, return_inverse=True)
        nodes += len(level.first_edge) - 1
        first_edge.append(edges + level.first_edge[:-1])
        child.append(nodes + level.child)
        row_of.append(states + places)
        rows.append(_rows_after(opening, game, row, distinct))
        edges += len(level.gone)
        states += len(distinct)
    return _Sets(
        first_edge=np.concatenate([*first_edge, [edges, edges]], dtype=np.int64),
        gone=np.concatenate([level.gone for level in diagram.levels], dtype=np.int64),
        child=np.concatenate(child, dtype=np.int64),
        row_of=np.concatenate(row_of, dtype=np.int64),
        rows=np.concatenate(rows),
        kinds=np.ascontiguousarray(np.pad(opening, ((0, 0), (1, 1))), np.int64),
        steps=np.empty((len(opening), _MOST_STEPS, 3), np.int64),
        seen=np.full((min(256 << edges.bit_length(), 1 << 23), 3), -1, np.int64),
        bends=game.bends,
        ring=game.ring,
    )


def _rows_after(opening: Grid, game: Game, row: int, states: Numbers) -> Numbers:
    """One row for each state, with its tiles taken away and the rest shifted."""
    columns = np.arange(1, opening.shape[1] + 1)
    pieces = np.where(opening[row] > EMPTY, columns, opening[row])
    grid = np.where(states[:, None] >> columns & 1, EMPTY, pieces).astype(np.int16)
    arrows = np.tile(game.arrows[:, :, row : row + 1], (1, 1, len(grid), 1, 1))
    skipped = np.tile(game.skipped[row], (len(grid), 1))
    _pack(grid, game._replace(by_steps=False, arrows=np.ascontiguousarray(arrows), skipped=skipped))
    return np.pad(grid, ((0, 0), (1, 1)), constant_values=EMPTY if game.ring else WALL)


@kernel
def _pack(grid: Grid, game: Game) -> None:
    plain.shift(grid, (-1, -1), (-1, -1), game, 0)


@kernel
def has_a_way_out(sets: _Sets, shape: int, a: int, b: int) -> bool:
    """Whether some move whose route enters the top row in this way leads out of the set."""
    return _escapes(sets, 0, 0, 0, route_of(shape, a, b, ANY_KIND)) != 0


@routine
def _escapes(sets: _Sets, level: int, source: int, target: int, route: int) -> int:
    """Whether the route can be finished in a position of `source`, to give one not in `target`.

    For a line, the answer is the set of the kinds for which it can. Otherwise it is all or none.
    """
    shape, a, b, kind = parts_of(route)
    if level == len(sets.kinds) or (shape == DONE and target in (source, _NOTHING)):
        is_finished = shape == DONE or (shape == CUP and sets.ring == 1)
        return _ALL_KINDS if is_finished and target == _NOTHING else 0
    if kind != ANY_KIND:  # most lines meet no partner at all, and that answer serves every kind
        meets = _escapes(sets, level, source, signed(_NOTHING), route_of(shape, a, b, ANY_KIND))
        if not meets >> kind & 1 or target == _NOTHING:
            return meets & 1 << kind
    nodes = source << 32 | target + 1
    slot = mix(nodes, route) & (len(sets.seen) - 1)
    if sets.seen[slot, 0] == nodes and sets.seen[slot, 1] == route:
        return int(sets.seen[slot, 2])
    found = 0
    for edge in range(sets.first_edge[source], sets.first_edge[source + 1]):
        row = sets.rows[sets.row_of[edge]]
        steps = sets.steps[level]
        list_steps(steps, row, sets.kinds[level], route, sets.bends)
        for index in range(1, steps[0, 0] + 1):
            onward, leaving = steps[index, 0], steps[index, 1]
            after = _child(sets, target, sets.gone[edge] | leaving)
            below = _escapes(sets, level + 1, sets.child[edge], after, onward)
            if below:
                found |= below & steps[index, 2] if shape == LINE else _ALL_KINDS
    sets.seen[slot, 0], sets.seen[slot, 1], sets.seen[slot, 2] = nodes, route, found
    return found


@inline
def _child(sets: _Sets, node: int, gone: int) -> int:
    if node == _NOTHING:
        return _NOTHING
    low, high = sets.first_edge[node], sets.first_edge[node + 1]
    while low < high:
        middle = (low + high) // 2
        if sets.gone[middle] == gone:
            return int(sets.child[middle])
        low, high = (middle + 1, high) if sets.gone[middle] < gone else (low, middle)
    return _NOTHING
