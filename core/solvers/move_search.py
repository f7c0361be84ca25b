"""The exact search with gravity.

Here the order of moves matters, so the search goes through moves, depth first and most promising
first. It starts again with a new order when its allowance of steps is spent, and remembers dead
ends across restarts. A position is known by the set of its tiles, since each column keeps its
order. The memory holds those sets whole, so a proof never rests on a hash.
"""

import numpy as np

from sichuan.core.boards.moves import ANY_RANK, list_moves, play, tiles_in, unplay
from sichuan.core.boards.position import TILES, is_stopped, restart
from sichuan.core.boards.shapes import Records
from sichuan.core.native.intrinsics import bit_length, pointer, signed
from sichuan.core.native.jit import Record, inline, routine
from sichuan.core.native.memory import record_type
from sichuan.core.native.random import mix
from sichuan.schemas.results import IMPOSSIBLE, SOLVED, UNKNOWN

_MOST_SLOTS = 1 << 20
_MEMORY_WORDS = 3 * _MOST_SLOTS
_ROOM = 29

# One depth of the search: the rank last tried, and the next few. More are listed as needed.
FRAME = record_type(tried=np.int64, listed=np.int64, unlisted=np.bool_, ranks=(np.int64, _ROOM))
MAX_DEPTH = TILES // 2 + 1
TRANSPOSITIONS = record_type(
    board=np.int64,  # stamps the memory, which then needs no clearing between boards
    words=np.int64,
    slots=np.int64,
    hash=np.int64,
    gone=(np.int64, TILES // 64),  # the set of removed tiles
    stamps=(np.int64, _MOST_SLOTS),  # per slot: the board that filled it
    memory=(np.int64, _MEMORY_WORDS),  # per slot: a set
)


@routine
def search_moves(position: Record, table: Record, frames: Records) -> int:
    table.board += 1
    table.words = (position.tiles + 63) >> 6
    table.slots = min(_MOST_SLOTS, 1 << (bit_length(_MEMORY_WORDS // table.words) - 1))
    verdict, attempt = UNKNOWN, 0
    allowance = signed(position.tiles)
    while verdict == UNKNOWN and position.steps < position.budget and not is_stopped(position):
        restart(position)
        verdict = descend(
            position, table, frames, attempt, min(position.steps + allowance, position.budget)
        )
        attempt += 1
        allowance += allowance // 32 + 1
    return verdict


@inline
def descend(position: Record, table: Record, frames: Records, attempt: int, limit: int) -> int:
    table.hash = 0
    for word in range(table.words):
        table.gone[word] = 0
    enter(frames[0])
    while position.left:
        if position.steps >= limit or is_stopped(position):
            return UNKNOWN
        rank = next_move(position, table, frames, attempt)
        if rank >= 0:
            position.steps += 1
            play(position, *flip(table, rank))
            enter(frames[position.moves])
        elif position.moves:
            remember_dead_end(table)
            unplay(position, *flip(table, frames[position.moves - 1].tried))
        else:
            return IMPOSSIBLE
    return SOLVED


@inline
def next_move(position: Record, table: Record, frames: Records, attempt: int) -> int:
    """The highest rank here that is not yet tried and is no known dead end, or -1."""
    frame = frames[position.moves]
    ranks = pointer(frame.ranks, 0)
    while frame.listed or frame.unlisted:
        if not frame.listed:
            count = list_moves(position, mix(table.hash, attempt), True, frame.tried, ranks, _ROOM)
            frame.listed, frame.unlisted = min(count, _ROOM), count > _ROOM
            continue
        best = 0
        for index in range(1, frame.listed):
            best = index if ranks[index] > ranks[best] else best
        frame.listed -= 1
        frame.tried, ranks[best] = ranks[best], ranks[frame.listed]
        if not leads_to_dead_end(table, frame.tried):
            return frame.tried
    return -1


@inline
def enter(frame: Record) -> None:
    frame.tried, frame.listed, frame.unlisted = ANY_RANK, 0, True


@inline
def flip(table: Record, rank: int) -> tuple[int, int]:
    """Move the two tiles of a move into the set of removed tiles, or out of it."""
    tiles = tiles_in(rank)
    for tile in tiles:
        table.gone[tile >> 6] ^= 1 << (tile & 63)
        table.hash ^= mix(0, tile)
    return tiles


@inline
def _slot(table: Record) -> int:
    return table.hash & (table.slots - 1)


@inline
def remember_dead_end(table: Record) -> None:
    slot = _slot(table)
    table.stamps[slot] = table.board
    for word in range(table.words):
        table.memory[slot * table.words + word] = table.gone[word]


@inline
def leads_to_dead_end(table: Record, rank: int) -> bool:
    flip(table, rank)
    slot = _slot(table)
    known = table.stamps[slot] == table.board
    for word in range(table.words if known else 0):
        known &= table.memory[slot * table.words + word] == table.gone[word]
    flip(table, rank)
    return bool(known)
