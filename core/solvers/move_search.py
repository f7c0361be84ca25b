"""The exact search with gravity.

Here the order of moves matters, so the search goes through moves, depth first and most promising
first. It starts again with a new order when its allowance of steps is spent, and remembers dead
ends across restarts. A position is known by the set of its tiles, since each column keeps its
order. The memory holds those sets whole, so a proof never rests on a hash.
"""

import numpy as np

from sichuan.core.boards.moves import ANY_RANK, list_moves, play, tiles_in, unplay
from sichuan.core.boards.position import TILES, restart
from sichuan.core.boards.shapes import Records
from sichuan.core.native.intrinsics import bit_length, pointer, signed
from sichuan.core.native.jit import Record, routine, step
from sichuan.core.native.memory import layout
from sichuan.core.native.random import mix
from sichuan.schemas.results import IMPOSSIBLE, SOLVED, UNKNOWN

_MOST_SLOTS = 1 << 20
_MEMORY_WORDS = 3 * _MOST_SLOTS
_ROOM = 29

# One depth of the search: the rank last tried, and the next few. More are listed as needed.
LEVEL = layout(tried=np.int64, listed=np.int64, unlisted=np.bool_, ranks=(np.int64, _ROOM))
DEEPEST = TILES // 2 + 1
TRAIL = layout(
    board=np.int64,  # stamps the memory, which then needs no clearing between boards
    words=np.int64,
    slots=np.int64,
    hash=np.int64,
    gone=(np.int64, TILES // 64),  # the set of removed tiles
    stamps=(np.int64, _MOST_SLOTS),  # per slot: the board that filled it
    memory=(np.int64, _MEMORY_WORDS),  # per slot: a set
)


@routine
def search_moves(game: Record, trail: Record, levels: Records) -> int:
    trail.board += 1
    trail.words = (game.tiles + 63) >> 6
    trail.slots = min(_MOST_SLOTS, 1 << (bit_length(_MEMORY_WORDS // trail.words) - 1))
    verdict, attempt = UNKNOWN, 0
    allowance = signed(game.tiles)
    while verdict == UNKNOWN and game.steps < game.budget:
        restart(game)
        verdict = descend(game, trail, levels, attempt, min(game.steps + allowance, game.budget))
        attempt += 1
        allowance += allowance // 32 + 1
    return verdict


@step
def descend(game: Record, trail: Record, levels: Records, attempt: int, limit: int) -> int:
    trail.hash = 0
    for word in range(trail.words):
        trail.gone[word] = 0
    enter(levels[0])
    while game.left:
        if game.steps >= limit:
            return UNKNOWN
        rank = next_move(game, trail, levels, attempt)
        if rank >= 0:
            game.steps += 1
            play(game, *flip(trail, rank))
            enter(levels[game.moves])
        elif game.moves:
            remember_dead_end(trail)
            unplay(game, *flip(trail, levels[game.moves - 1].tried))
        else:
            return IMPOSSIBLE
    return SOLVED


@step
def next_move(game: Record, trail: Record, levels: Records, attempt: int) -> int:
    """The highest rank here that is not yet tried and is no known dead end, or -1."""
    level = levels[game.moves]
    ranks = pointer(level.ranks, 0)
    while level.listed or level.unlisted:
        if not level.listed:
            count = list_moves(game, mix(trail.hash, attempt), True, level.tried, ranks, _ROOM)
            level.listed, level.unlisted = min(count, _ROOM), count > _ROOM
            continue
        best = 0
        for index in range(1, level.listed):
            best = index if ranks[index] > ranks[best] else best
        level.listed -= 1
        level.tried, ranks[best] = ranks[best], ranks[level.listed]
        if not leads_to_dead_end(trail, level.tried):
            return level.tried
    return -1


@step
def enter(level: Record) -> None:
    level.tried, level.listed, level.unlisted = ANY_RANK, 0, True


@step
def flip(trail: Record, rank: int) -> tuple[int, int]:
    """Move the two tiles of a move into the set of removed tiles, or out of it."""
    tiles = tiles_in(rank)
    for tile in tiles:
        trail.gone[tile >> 6] ^= 1 << (tile & 63)
        trail.hash ^= mix(0, tile)
    return tiles


@step
def _slot(trail: Record) -> int:
    return trail.hash & (trail.slots - 1)


@step
def remember_dead_end(trail: Record) -> None:
    slot = _slot(trail)
    trail.stamps[slot] = trail.board
    for word in range(trail.words):
        trail.memory[slot * trail.words + word] = trail.gone[word]


@step
def leads_to_dead_end(trail: Record, rank: int) -> bool:
    flip(trail, rank)
    slot = _slot(trail)
    known = trail.stamps[slot] == trail.board
    for word in range(trail.words if known else 0):
        known &= trail.memory[slot * trail.words + word] == trail.gone[word]
    flip(trail, rank)
    return bool(known)
