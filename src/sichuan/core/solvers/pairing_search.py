"""The exact search where nothing shifts.

A removal never blocks anything, so only who pairs with whom matters, not the order. The search
plays greedily, and each pair that it picks among several is a *choice*. When play sticks, it finds
the few choices that are to blame, learns that they do not go together, drops one of them, keeps
the rest and plays on. A dead end that blames no choice proves the board impossible.
"""

from sichuan.core.boards.position import (
    cell_of,
    given_cell,
    is_spent,
    next_kind,
    put_back,
    remove_pair,
    restart,
    restore_pair,
    tiles_of,
)
from sichuan.core.boards.routes import has_route, update_reach_unless_frozen
from sichuan.core.native.intrinsics import signed
from sichuan.core.native.jit import Struct, inline, routine
from sichuan.core.native.random import below
from sichuan.core.solvers.blame import as_choice, find_blame, sort_choices
from sichuan.core.solvers.nogoods import (
    FREE,
    choice_at,
    forget,
    is_ruled_out,
    learn,
    make_partners,
    set_choice,
)
from sichuan.core.solvers.verdicts import Evidence
from sichuan.schemas.results import IMPOSSIBLE, SOLVED, UNKNOWN

_UNDECIDED = -1  # in place of a verdict, while the search goes on
_PLAYS_SHARE = 5  # one part in so many of the work goes to plain plays, which learn nothing


@routine
def search_pairings(position: Struct, pairing: Struct, evidence: Evidence) -> int:
    """Find the verdict. Given room for `evidence`, write each nogood to it as a lemma."""
    _begin_search(position, pairing)
    conflicts = restart_at = restarts = plain_work = 0
    while True:
        before = position.work
        is_restart = conflicts == restart_at
        if is_restart:
            _drop_all_choices(position, pairing)
        if not _play_greedily(position, pairing):
            return UNKNOWN
        if not position.left:
            return SOLVED
        if is_restart and pairing.choices and _PLAYS_SHARE * plain_work < position.work:
            plain_work += position.work - before
            continue
        if is_restart:
            restarts += 1
            restart_at += 3 + restarts // 4
        conflicts += 1
        verdict = _learn_from_dead_end(position, pairing, conflicts, evidence)
        if verdict != _UNDECIDED:
            return verdict


@inline
def _begin_search(position: Struct, pairing: Struct) -> None:
    pairing.written = position.random = 0
    forget(pairing, position.tiles)
    for kind in range(position.kinds):
        pairing.activity[kind] = 0


@inline
def _learn_from_dead_end(
    position: Struct, pairing: Struct, conflicts: int, evidence: Evidence
) -> int:
    """Learn a nogood and drop one of its choices, or end the search with a verdict."""
    sort_choices(position, pairing)
    is_power_of_two = conflicts & (conflicts - 1) == 0
    is_thorough = is_power_of_two and conflicts > 2
    blamed = find_blame(position, pairing, is_thorough)
    if pairing.choices and is_spent(position):
        return UNKNOWN
    if len(evidence) and not _write_lemma(position, pairing, blamed, evidence):
        return UNKNOWN
    if not blamed:
        return IMPOSSIBLE
    learn(pairing, blamed, position.tiles)
    _note_activity(position, pairing, blamed)
    _drop_choice(position, pairing, pairing.blamed[0])
    return _UNDECIDED


@inline
def _play_greedily(position: Struct, pairing: Struct) -> bool:
    """Visit the kinds in turn until none has a move. False if the budget ran out first."""
    for tile in range(position.tiles):
        pairing.cited[tile] = False
    kind = below(position, position.kinds)
    idle = 0
    while position.left and idle < position.kinds:
        before = position.left
        kind = next_kind(position, kind)
        if position.left_of[kind]:
            free = _play_chosen(position, pairing, kind)
            if not _play_safely(position, free) and free > 2:
                _choose(position, pairing, free)
                if position.left and is_spent(position):
                    return False
        idle = idle + 1 if position.left == before else 0
    return True


@inline
def _play_chosen(position: Struct, pairing: Struct, kind: int) -> int:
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
                remove_pair(position, partner, tile)
    return free


@inline
def _play_safely(position: Struct, free: int) -> bool:
    """Remove the last two or four free tiles of a kind if all can go now: that cannot be wrong."""
    tiles = position.listed
    if free == 2 and has_route(position, tiles[0], tiles[1]):
        remove_pair(position, tiles[0], tiles[1])
        return True
    if free != 4:
        return False
    for b in range(1, 4):  # the first tile goes with b, and the other two are c and d
        c = 2 if b == 1 else 1
        d = 2 if b == 3 else 3
        if has_route(position, tiles[0], tiles[b]) and has_route(position, tiles[c], tiles[d]):
            remove_pair(position, tiles[0], tiles[b])
            remove_pair(position, tiles[c], tiles[d])
            return True
    return False


@inline
def _choose(position: Struct, pairing: Struct, free: int) -> None:
    """Remove some pair of the listed tiles that has a route, and that no nogood rules out."""
    tiles = position.listed
    i = below(position, free)
    for count in range(1, free):
        i = j = i + 1 if i + 1 < free else 0
        position.work += 2 * count
        for _ in range(count):
            j = j - 1 if j else free - 1
            if not has_route(position, tiles[i], tiles[j]):
                continue
            a, b = as_choice(position, tiles[min(i, j)], tiles[max(i, j)])
            if not is_ruled_out(position, pairing, a, b):
                make_partners(pairing, a, b)
                set_choice(pairing, pairing.choices, a, b)
                pairing.choices += 1
                remove_pair(position, tiles[i], tiles[j])
                return
        if count > 8 and is_spent(position):
            return


@inline
def _note_activity(position: Struct, pairing: Struct, blamed: int) -> None:
    """Let every kind's activity fade by a sixteenth, and raise that of the blamed kinds."""
    for kind in range(position.kinds):
        pairing.activity[kind] -= pairing.activity[kind] >> 4
    for index in range(blamed):
        pairing.activity[position.kind[pairing.chosen[pairing.blamed[index], 0]]] += 1 << 16


@inline
def _drop_all_choices(position: Struct, pairing: Struct) -> None:
    pairing.choices = 0
    for tile in range(position.tiles):
        pairing.partner[tile] = FREE
    if position.left < position.tiles:
        restart(position)


@inline
def _drop_choice(position: Struct, pairing: Struct, index: int) -> None:
    """Drop a choice, and take back moves until all the tiles of its kind stand again.

    The moves before those cannot depend on the choice.
    """
    a, b = choice_at(pairing, index)
    pairing.partner[a] = pairing.partner[b] = FREE
    pairing.choices -= 1
    for later in range(index, pairing.choices):
        set_choice(pairing, later, *choice_at(pairing, later + 1))
    for lifted in range(pairing.lifted_count):
        put_back(position, pairing.lifted[lifted])
    start, stop = tiles_of(position, position.kind[a])
    while position.left_of[position.kind[a]] < stop - start:
        position.work += 2
        restore_pair(position)


@inline
def _write_lemma(position: Struct, pairing: Struct, blamed: int, evidence: Evidence) -> bool:
    """Write how many pairs and stuck tiles it has, then their cells. False if out of room."""
    at = pairing.written + 2
    pairing.written = at + 2 * blamed + position.left
    if pairing.written > len(evidence):
        return False
    evidence[at - 2], evidence[at - 1] = blamed, position.left
    for index in range(2 * blamed):
        tile = pairing.chosen[pairing.blamed[index // 2], index % 2]
        evidence[at] = given_cell(position, cell_of(position, tile))
        at += 1
    for tile in range(position.tiles):
        if position.present[tile]:
            evidence[at] = given_cell(position, cell_of(position, tile))
            at += 1
    return True
