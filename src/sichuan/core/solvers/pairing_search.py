"""The exact search where nothing shifts.

A removal never blocks anything, so only who pairs with whom matters, not the order. The search
plays greedily, and each pair that it picks among several is a *choice*. When play sticks, it finds
the few choices that are to blame, learns that they do not go together, drops one of them, keeps
the rest and plays on. A dead end that blames no choice proves the board impossible.
"""

import numpy as np
from numpy.typing import NDArray

from sichuan.core.boards.position import (
    cell_of,
    given_cell,
    is_spent,
    put_back,
    remove,
    restart,
    restore,
    tiles_of,
)
from sichuan.core.boards.routes import has_route, update_reach_unless_frozen
from sichuan.core.native.intrinsics import signed
from sichuan.core.native.jit import Record, inline, routine
from sichuan.core.native.random import below
from sichuan.core.solvers.blame import as_choice, find_blame, sort_choices
from sichuan.core.solvers.nogoods import FREE, choice_at, forget, is_ruled_out, learn
from sichuan.schemas.results import IMPOSSIBLE, SOLVED, UNKNOWN

Evidence = NDArray[np.int16]
_PLAYS_SHARE = 5  # one part in so many of the work goes to plain plays, which learn nothing


@routine
def search_pairings(position: Record, pairing: Record, evidence: Evidence) -> int:
    """Given room for `evidence`, write each nogood to it with the tiles that it leaves stuck."""
    pairing.written = position.random = 0
    forget(pairing, position.tiles)
    for kind in range(position.kinds):
        pairing.activity[kind] = 0
    conflicts = restart_at = restarts = plain_work = 0
    while True:
        before, is_fresh = position.work, conflicts == restart_at
        if is_fresh:
            _drop_all_choices(position, pairing)
        if not _play_greedily(position, pairing):
            return UNKNOWN
        if not position.left:
            return SOLVED
        if is_fresh and pairing.choices and _PLAYS_SHARE * plain_work < position.work:
            plain_work += position.work - before
            continue
        if is_fresh:
            restarts += 1
            restart_at += 3 + restarts // 4
        conflicts += 1
        sort_choices(position, pairing)
        blamed = find_blame(position, pairing, conflicts > 2 and not conflicts & (conflicts - 1))
        if pairing.choices and is_spent(position):
            return UNKNOWN
        if len(evidence) and not _write_lemma(position, pairing, blamed, evidence):
            return UNKNOWN
        if not blamed:
            return IMPOSSIBLE
        learn(pairing, blamed, position.tiles)
        _note_activity(position, pairing, blamed)
        _drop_choice(position, pairing, pairing.blamed[0])


@inline
def _play_greedily(position: Record, pairing: Record) -> bool:
    """Visit the kinds in turn until none has a move. False if the budget ran out first."""
    for tile in range(position.tiles):
        pairing.cited[tile] = False
    kind, idle = below(position, position.kinds), 0
    while position.left and idle < position.kinds:
        before, kind = position.left, kind + 1 if kind + 1 < position.kinds else 0
        if position.left_of[kind]:
            free = _play_chosen(position, pairing, kind)
            if not _play_safely(position, free) and free > 2:
                _choose(position, pairing, free)
                if position.left and is_spent(position):
                    return False
        idle = idle + 1 if position.left == before else 0
    return True


@inline
def _play_chosen(position: Record, pairing: Record, kind: int) -> int:
    """Remove a kind's chosen pairs that have a route. List its free tiles, and count them."""
    free = 0
    start, stop = tiles_of(position, kind)
    position.work += stop - start
    for tile in range(start, stop):
        if position.present[tile]:
            update_reach_unless_frozen(position, tile)
            partner = signed(pairing.partner[tile])
            if partner == FREE:
                position.listed[free] = tile
                free += 1
            elif partner < tile and has_route(position, partner, tile):
                remove(position, partner, tile)
    return free


@inline
def _play_safely(position: Record, free: int) -> bool:
    """Remove the last two or four free tiles of a kind if all can go now: that cannot be wrong."""
    tiles = position.listed
    if free == 2 and has_route(position, tiles[0], tiles[1]):
        remove(position, tiles[0], tiles[1])
        return True
    for b in range(1, 4 if free == 4 else 0):
        c, d = 1 + (b == 1), 3 - (b == 3)
        if has_route(position, tiles[0], tiles[b]) and has_route(position, tiles[c], tiles[d]):
            remove(position, tiles[0], tiles[b])
            remove(position, tiles[c], tiles[d])
            return True
    return False


@inline
def _choose(position: Record, pairing: Record, free: int) -> None:
    """Remove some pair of the listed tiles that has a route, and that no nogood rules out."""
    tiles, i = position.listed, below(position, free)
    for count in range(1, free):
        i = j = i + 1 if i + 1 < free else 0
        position.work += 2 * count
        for _ in range(count):
            j = j - 1 if j else free - 1
            if has_route(position, tiles[i], tiles[j]):
                a, b = as_choice(position, tiles[min(i, j)], tiles[max(i, j)])
                if not is_ruled_out(position, pairing, a, b):
                    pairing.partner[a], pairing.partner[b] = b, a
                    pairing.chosen[pairing.choices, 0], pairing.chosen[pairing.choices, 1] = a, b
                    pairing.choices += 1
                    remove(position, tiles[i], tiles[j])
                    return
        if count > 8 and is_spent(position):
            return


@inline
def _note_activity(position: Record, pairing: Record, blamed: int) -> None:
    for kind in range(position.kinds):
        pairing.activity[kind] -= pairing.activity[kind] >> 4
    for index in range(blamed):
        pairing.activity[position.kind[pairing.chosen[pairing.blamed[index], 0]]] += 1 << 16


@inline
def _drop_all_choices(position: Record, pairing: Record) -> None:
    pairing.choices = 0
    for tile in range(position.tiles):
        pairing.partner[tile] = FREE
    if position.left < position.tiles:
        restart(position)


@inline
def _drop_choice(position: Record, pairing: Record, index: int) -> None:
    """Also take back the moves from its kind's first on. Those before it owe it nothing."""
    a, b = choice_at(pairing, index)
    pairing.partner[a] = pairing.partner[b] = FREE
    pairing.choices -= 1
    for later in range(index, pairing.choices):
        pairing.chosen[later, 0], pairing.chosen[later, 1] = choice_at(pairing, later + 1)
    for lifted in range(pairing.lifted_count):
        put_back(position, pairing.lifted[lifted])
    start, stop = tiles_of(position, position.kind[a])
    while position.left_of[position.kind[a]] < stop - start:
        position.work += 2
        restore(position)


@inline
def _write_lemma(position: Record, pairing: Record, blamed: int, evidence: Evidence) -> bool:
    """The numbers of its pairs and of its stuck tiles, then their cells. False if out of room."""
    at = pairing.written + 2
    pairing.written = at + 2 * blamed + position.left
    if pairing.written > len(evidence):
        return False
    evidence[at - 2], evidence[at - 1] = blamed, position.left
    for index in range(2 * blamed):
        tile = pairing.chosen[pairing.blamed[index // 2], index % 2]
        evidence[at], at = given_cell(position, cell_of(position, tile)), at + 1
    for tile in range(position.tiles):
        if position.present[tile]:
            evidence[at], at = given_cell(position, cell_of(position, tile)), at + 1
    return True
