"""The exact search without gravity.

A removal never blocks anything, so only who pairs with whom matters, not the order. The search
plays greedily, and each pair that it picks among several is a *choice*. When play sticks, it lets
go of the choices one by one, and an optimistic play-out shows which few are to blame. It learns
that those do not go together, drops one of them, keeps the rest and plays again. A dead end that
blames no choice proves the board impossible.
"""

from sichuan.core.boards.position import is_stopped, note_move, put_back, restart, take, tiles_of
from sichuan.core.boards.routes import has_route, update_reach
from sichuan.core.native.intrinsics import signed
from sichuan.core.native.jit import Record, inline, routine
from sichuan.core.native.random import below
from sichuan.core.solvers.nogoods import FREE, choice_at, forget, is_ruled_out, learn
from sichuan.schemas.results import IMPOSSIBLE, SOLVED, UNKNOWN


@inline
def search_pairings(position: Record, pairing: Record) -> int:
    pairing.choices = pairing.random = 0
    forget(pairing, position.tiles)
    for tile in range(position.tiles):
        pairing.partner[tile] = FREE
    for kind in range(position.kinds):
        pairing.activity[kind] = 0
    while True:
        play_greedily(position, pairing)
        if not position.left:
            return SOLVED
        sort_choices(position, pairing)
        blamed = find_blame(position, pairing)
        if not blamed:
            return IMPOSSIBLE
        if position.steps >= position.budget or is_stopped(position):
            return UNKNOWN
        learn(pairing, blamed, position.tiles)
        for index in range(blamed):
            pairing.activity[position.kind[pairing.chosen[pairing.blamed[index], 0]]] += 1
        drop_choice(pairing, pairing.blamed[0])
        restart(position)


@inline
def play_greedily(position: Record, pairing: Record) -> None:
    """Play until nothing is left to play, choosing only when no other move is left."""
    for tile in range(position.tiles):
        pairing.cited[tile] = False
    choosing = False
    while position.left and not is_stopped(position):
        position.steps += 1
        before, kind = position.left, below(pairing, position.kinds)
        for _ in range(position.kinds):
            kind = kind + 1 if kind + 1 < position.kinds else 0
            if position.left_of[kind]:
                free = play_chosen(position, pairing, kind)
                if not play_safely(position, free) and choosing and choose(position, pairing, free):
                    break
        if choosing and position.left == before:
            return
        choosing = position.left == before


@routine
def remove(position: Record, a: int, b: int) -> None:
    note_move(position, a, b)
    take(position, a)
    take(position, b)


@inline
def play_chosen(position: Record, pairing: Record, kind: int) -> int:
    """Remove a kind's chosen pairs that have a route. List its free tiles, and count them."""
    free = 0
    start, stop = tiles_of(position, kind)
    for tile in range(start, stop):
        if position.present[tile]:
            update_reach(position, tile)
            partner = signed(pairing.partner[tile])
            if partner == FREE:
                position.listed[free] = tile
                free += 1
            elif partner < tile and has_route(position, partner, tile):
                remove(position, partner, tile)
    return free


@inline
def play_safely(position: Record, free: int) -> bool:
    """Remove the last two or four free tiles of a kind if all can go now: that cannot be wrong."""
    tiles = position.listed
    if free == 2 and has_route(position, tiles[0], tiles[1]):
        remove(position, tiles[0], tiles[1])
        return True
    if free == 4:
        for b, c, d in ((1, 2, 3), (2, 1, 3), (3, 1, 2)):
            if has_route(position, tiles[0], tiles[b]) and has_route(position, tiles[c], tiles[d]):
                remove(position, tiles[0], tiles[b])
                remove(position, tiles[c], tiles[d])
                return True
    return False


@inline
def as_choice(position: Record, a: int, b: int) -> tuple[int, int]:
    """In a kind of four, to pair two is to pair the other two. The first tile names both."""
    start, stop = tiles_of(position, position.kind[a])
    return (start, 3 * start + 6 - a - b) if stop - start == 4 and a != start else (a, b)


@inline
def choose(position: Record, pairing: Record, free: int) -> bool:
    for i in range(1, free):
        for j in range(i):
            if has_route(position, position.listed[j], position.listed[i]):
                a, b = as_choice(position, position.listed[j], position.listed[i])
                if not is_ruled_out(pairing, a, b):
                    pairing.partner[a], pairing.partner[b] = b, a
                    pairing.chosen[pairing.choices, 0], pairing.chosen[pairing.choices, 1] = a, b
                    pairing.choices += 1
                    remove(position, position.listed[j], position.listed[i])
                    return True
    return False


@inline
def sort_choices(position: Record, pairing: Record) -> None:
    """Put often blamed kinds first. Blame prefers those, so nogoods gather round the real knot."""
    for index in range(1, pairing.choices):
        a, b = choice_at(pairing, index)
        while (
            index
            and pairing.activity[position.kind[pairing.chosen[index - 1, 0]]]
            < pairing.activity[position.kind[a]]
        ):
            pairing.chosen[index, 0], pairing.chosen[index, 1] = choice_at(pairing, index - 1)
            index -= 1
        pairing.chosen[index, 0], pairing.chosen[index, 1] = a, b


@inline
def find_blame(position: Record, pairing: Record) -> int:
    """List, coldest first, choices that between them keep this stuck position stuck."""
    blamed = 0
    for index in range(pairing.choices - 1, -1, -1):
        a, b = choice_at(pairing, index)
        pairing.partner[a] = pairing.partner[b] = FREE
        pairing.lifted_count = 0
        if lift_kind(position, pairing, position.kind[a]) or pairing.cited[a]:
            lift_all(position, pairing)
        if not position.left:
            for lifted in range(pairing.lifted_count):
                put_back(position, pairing.lifted[lifted])
            pairing.partner[a], pairing.partner[b] = b, a
            pairing.blamed[blamed] = index
            blamed += 1
    for index in range(pairing.choices):
        a, b = choice_at(pairing, index)
        pairing.partner[a], pairing.partner[b] = b, a
    return blamed


@inline
def lift_all(position: Record, pairing: Record) -> None:
    kind = idle = 0
    while position.left and idle < position.kinds and not is_stopped(position):
        position.steps += kind == 0
        idle = 0 if position.left_of[kind] and lift_kind(position, pairing, kind) else idle + 1
        kind = kind + 1 if kind + 1 < position.kinds else 0


@routine
def lift_kind(position: Record, pairing: Record, kind: int) -> bool:
    """Optimism: a free tile may leave with any free tile of its kind, even one that has left."""
    before = pairing.lifted_count
    start, stop = tiles_of(position, kind)
    for b in range(start, stop):
        update_reach(position, b)
        partner = signed(pairing.partner[b])
        low, high = (start, b) if partner == FREE else (partner, min(partner + 1, b))
        for a in range(low, high):
            fits = (pairing.partner[a] == FREE) | (a == partner)
            if not (
                fits & (position.present[a] | position.present[b]) and has_route(position, a, b)
            ):
                continue
            if a == partner or not is_ruled_out(pairing, *as_choice(position, a, b)):
                for tile in (a, b):
                    if position.present[tile]:
                        take(position, tile)
                        pairing.lifted[pairing.lifted_count] = tile
                        pairing.lifted_count += 1
    return pairing.lifted_count > before


@inline
def drop_choice(pairing: Record, index: int) -> None:
    a, b = choice_at(pairing, index)
    pairing.partner[a] = pairing.partner[b] = FREE
    pairing.choices -= 1
    for later in range(index, pairing.choices):
        pairing.chosen[later, 0], pairing.chosen[later, 1] = choice_at(pairing, later + 1)
