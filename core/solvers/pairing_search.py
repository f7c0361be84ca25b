"""The exact search without gravity.

A removal never blocks anything, so only who pairs with whom matters, not the order. The search
plays greedily, and each pair that it picks among several is a *choice*. When play sticks, it lets
go of the choices one by one, and an optimistic play-out shows which few are to blame. It learns
that those do not go together, drops one of them, keeps the rest and plays again. A dead end that
blames no choice proves the board impossible.
"""

from sichuan.core.boards.position import joined, look, note_move, put_back, restart, take, tiles_of
from sichuan.core.native.intrinsics import signed
from sichuan.core.native.jit import Record, routine, step
from sichuan.core.native.random import below
from sichuan.core.solvers.nogoods import FREE, choice_at, forget, is_ruled_out, learn
from sichuan.schemas.results import IMPOSSIBLE, SOLVED, UNKNOWN


@step
def search_pairings(game: Record, plan: Record) -> int:
    plan.choices = plan.chance = 0
    forget(plan, game.tiles)
    for tile in range(game.tiles):
        plan.partner[tile] = FREE
    for kind in range(game.kinds):
        plan.heat[kind] = 0
    while True:
        play_greedily(game, plan)
        if not game.left:
            return SOLVED
        sort_choices(game, plan)
        blamed = find_blame(game, plan)
        if not blamed:
            return IMPOSSIBLE
        if game.steps >= game.budget:
            return UNKNOWN
        learn(plan, blamed, game.tiles)
        for index in range(blamed):
            plan.heat[game.kind[plan.chosen[plan.blamed[index], 0]]] += 1
        drop_choice(plan, plan.blamed[0])
        restart(game)


@step
def play_greedily(game: Record, plan: Record) -> None:
    """Play until nothing is left to play, choosing only when no other move is left."""
    for tile in range(game.tiles):
        plan.cited[tile] = False
    choosing = False
    while game.left:
        game.steps += 1
        before, kind = game.left, below(plan, game.kinds)
        for _ in range(game.kinds):
            kind = kind + 1 if kind + 1 < game.kinds else 0
            if game.left_of[kind]:
                free = play_chosen(game, plan, kind)
                if not play_safely(game, free) and choosing and choose(game, plan, free):
                    break
        if choosing and game.left == before:
            return
        choosing = game.left == before


@routine
def remove(game: Record, a: int, b: int) -> None:
    note_move(game, a, b)
    take(game, a)
    take(game, b)


@step
def play_chosen(game: Record, plan: Record, kind: int) -> int:
    """Remove a kind's chosen pairs that have a route. List its free tiles, and count them."""
    free = 0
    start, stop = tiles_of(game, kind)
    for tile in range(start, stop):
        if game.present[tile]:
            look(game, tile)
            partner = signed(plan.partner[tile])
            if partner == FREE:
                game.listed[free] = tile
                free += 1
            elif partner < tile and joined(game, partner, tile):
                remove(game, partner, tile)
    return free


@step
def play_safely(game: Record, free: int) -> bool:
    """Remove the last two or four free tiles of a kind if all can go now: that cannot be wrong."""
    tiles = game.listed
    if free == 2 and joined(game, tiles[0], tiles[1]):
        remove(game, tiles[0], tiles[1])
        return True
    if free == 4:
        for b, c, d in ((1, 2, 3), (2, 1, 3), (3, 1, 2)):
            if joined(game, tiles[0], tiles[b]) and joined(game, tiles[c], tiles[d]):
                remove(game, tiles[0], tiles[b])
                remove(game, tiles[c], tiles[d])
                return True
    return False


@step
def as_choice(game: Record, a: int, b: int) -> tuple[int, int]:
    """In a kind of four, to pair two is to pair the other two. The first tile names both."""
    start, stop = tiles_of(game, game.kind[a])
    return (start, 3 * start + 6 - a - b) if stop - start == 4 and a != start else (a, b)


@step
def choose(game: Record, plan: Record, free: int) -> bool:
    for i in range(1, free):
        for j in range(i):
            if joined(game, game.listed[j], game.listed[i]):
                a, b = as_choice(game, game.listed[j], game.listed[i])
                if not is_ruled_out(plan, a, b):
                    plan.partner[a], plan.partner[b] = b, a
                    plan.chosen[plan.choices, 0], plan.chosen[plan.choices, 1] = a, b
                    plan.choices += 1
                    remove(game, game.listed[j], game.listed[i])
                    return True
    return False


@step
def sort_choices(game: Record, plan: Record) -> None:
    """Put often blamed kinds first. Blame prefers those, so lessons gather round the real knot."""
    for index in range(1, plan.choices):
        a, b = choice_at(plan, index)
        while index and plan.heat[game.kind[plan.chosen[index - 1, 0]]] < plan.heat[game.kind[a]]:
            plan.chosen[index, 0], plan.chosen[index, 1] = choice_at(plan, index - 1)
            index -= 1
        plan.chosen[index, 0], plan.chosen[index, 1] = a, b


@step
def find_blame(game: Record, plan: Record) -> int:
    """List, coldest first, choices that between them keep this stuck position stuck."""
    blamed = 0
    for index in range(plan.choices - 1, -1, -1):
        a, b = choice_at(plan, index)
        plan.partner[a] = plan.partner[b] = FREE
        plan.lifted_count = 0
        if lift_kind(game, plan, game.kind[a]) or plan.cited[a]:
            lift_all(game, plan)
        if not game.left:
            for lifted in range(plan.lifted_count):
                put_back(game, plan.lifted[lifted])
            plan.partner[a], plan.partner[b] = b, a
            plan.blamed[blamed] = index
            blamed += 1
    for index in range(plan.choices):
        a, b = choice_at(plan, index)
        plan.partner[a], plan.partner[b] = b, a
    return blamed


@step
def lift_all(game: Record, plan: Record) -> None:
    kind = idle = 0
    while game.left and idle < game.kinds:
        game.steps += kind == 0
        idle = 0 if game.left_of[kind] and lift_kind(game, plan, kind) else idle + 1
        kind = kind + 1 if kind + 1 < game.kinds else 0


@routine
def lift_kind(game: Record, plan: Record, kind: int) -> bool:
    """Optimism: a free tile may leave with any free tile of its kind, even one that has left."""
    before = plan.lifted_count
    start, stop = tiles_of(game, kind)
    for b in range(start, stop):
        look(game, b)
        partner = signed(plan.partner[b])
        low, high = (start, b) if partner == FREE else (partner, min(partner + 1, b))
        for a in range(low, high):
            fits = (plan.partner[a] == FREE) | (a == partner)
            if not (fits & (game.present[a] | game.present[b]) and joined(game, a, b)):
                continue
            if a == partner or not is_ruled_out(plan, *as_choice(game, a, b)):
                for tile in (a, b):
                    if game.present[tile]:
                        take(game, tile)
                        plan.lifted[plan.lifted_count] = tile
                        plan.lifted_count += 1
    return plan.lifted_count > before


@step
def drop_choice(plan: Record, index: int) -> None:
    a, b = choice_at(plan, index)
    plan.partner[a] = plan.partner[b] = FREE
    plan.choices -= 1
    for later in range(index, plan.choices):
        plan.chosen[later, 0], plan.chosen[later, 1] = choice_at(plan, later + 1)
