"""The transposition table: the positions that a search has reached.

It holds each one whole, so a verdict never rests on a hash. A position's key is the set of its
removed tiles where that fixes it, and otherwise its cells and its ice. Either tells the number of
moves, and so the place in a cycle. Where one kind is very common, many sets leave the same cells,
so those are the better key.
"""

import numpy as np

from sichuan.core.boards.moves import tiles_in
from sichuan.core.boards.position import CELL_WORDS, cell_words, flip, tile_words, tiles_of
from sichuan.core.boards.shifts import play, unplay
from sichuan.core.native.intrinsics import (
    as_bytes,
    as_words,
    bit_count,
    pointer,
    prefetch,
    shift_right,
    wrapping_multiply,
)
from sichuan.core.native.jit import Pointer, Struct, inline, routine
from sichuan.core.native.memory import record_type
from sichuan.core.native.random import mix

_KEY_WORDS = 1 << 22
_MOST_SLOTS = 1 << 21
_FIRST_SLOTS = 1 << 9
_CACHED_SLOTS = 1 << 15  # so many stay in the processor's cache
_INDEX_MASK = (1 << 24) - 1
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D

TRANSPOSITIONS = record_type(
    by_set=np.bool_,  # whether a key is the set of removed tiles
    words=np.int64,  # of a key
    count=np.int64,
    room=np.int64,  # for so many positions
    slot_count=np.int64,  # it grows as needed, so that a small search stays in the cache
    key=(np.int64, 9 * CELL_WORDS),  # the one that is being looked for
    slots=(np.int64, _MOST_SLOTS),  # 0, or the high bits of a key's hash and its index plus 1
    keys=(np.int64, _KEY_WORDS),
)


@routine
def clear(table: Struct, position: Struct, most: int) -> None:
    """Empty the table, which will then hold `most` positions of this board, or as many as fit."""
    ice_words = cell_words(position) if position.has_ice else 0
    table.by_set = position.is_fixed_by_set
    for kind in range(position.kinds):
        start, stop = tiles_of(position, kind)
        table.by_set &= stop - start <= max(6, position.tiles // 8)
    table.words = tile_words(position) if table.by_set else _face_words(position) + ice_words
    table.count = 0
    table.room = min(most, _KEY_WORDS // table.words, 2 * _MOST_SLOTS // 3)
    _rehash(table, _FIRST_SLOTS)


@inline
def _face_words(position: Struct) -> int:
    return (position.cells + 7) // 8


@inline
def is_full(table: Struct) -> bool:
    return table.count == table.room


@routine
def make_room(table: Struct) -> None:
    """Forget some positions, which costs only the time to reach them again.

    Those after an even number of moves stay. A search that meets one of the others again is then
    stopped one move later, where an emptied table would let it repeat all that follows.
    """
    if not table.by_set:
        table.count = 0
    interval = 2
    while 4 * table.count > 3 * table.room:
        _keep_every(table, interval)
        interval *= 2
    _rehash(table, table.slot_count)


@inline
def _keep_every(table: Struct, interval: int) -> None:
    """Keep the positions whose number of moves is a multiple of `interval`."""
    kept = 0
    for index in range(table.count):
        key = pointer(table.keys, index * table.words)
        removed = 0
        for word in range(table.words):
            removed += bit_count(key[word])
            pointer(table.keys, kept * table.words)[word] = key[word]
        kept += removed % (2 * interval) == 0
    table.count = kept


@routine
def play_if_new(position: Struct, table: Struct, move: int) -> bool:
    """Make a move unless it leads to a position in the table, and add that if there is room."""
    position.work += table.words // 2 + 1
    if table.by_set:
        _key_after(table, pointer(position.gone, 0), move)
        is_new = _add(table)
        if is_new:
            play(position, move)
        return is_new
    play(position, move)
    _copy_cells(table, position)
    is_new = _add(table)
    if not is_new:
        unplay(position)
    return is_new


@routine
def prefetch_slots(position: Struct, table: Struct, count: int) -> None:
    """Fetch the slots of the moves that were last listed together, and not each in its turn."""
    if table.by_set and table.slot_count > _CACHED_SLOTS:
        for index in range(count):
            _key_after(table, pointer(position.gone, 0), position.found[index])
            slot = _hash(table, pointer(table.key, 0)) & (table.slot_count - 1)
            prefetch(as_bytes(pointer(table.slots, slot)), 0)


@inline
def leads_to_known(table: Struct, index: int, move: int) -> bool:
    """Whether a move from the table's `index`th position leads to one in it. Needs `by_set`."""
    _key_after(table, pointer(table.keys, index * table.words), move)
    return table.slots[_slot_of(table, _hash(table, pointer(table.key, 0)))] != 0


@inline
def _key_after(table: Struct, gone: Pointer, move: int) -> None:
    for word in range(table.words):
        pointer(table.key, 0)[word] = gone[word]
    a, b = tiles_in(move)
    flip(table.key, a)
    flip(table.key, b)


@inline
def _copy_cells(table: Struct, position: Struct) -> None:
    key = pointer(table.key, 0)
    faces = as_words(pointer(position.faces, 0))
    words = _face_words(position)
    for word in range(words):
        key[word] = faces[word]
    for word in range(table.words - words):
        key[words + word] = position.fixed[word]


@inline
def _hash(table: Struct, key: Pointer) -> int:
    value = 0
    for word in range(table.words):
        value = wrapping_multiply(value ^ shift_right(value, 29) ^ key[word], _HASH_MULTIPLIER)
    return mix(value, 0)


@routine
def _slot_of(table: Struct, hashed: int) -> int:
    """The slot that holds `table.key`, or the free one where it would go."""
    slots = pointer(table.slots, 0)
    key = pointer(table.key, 0)
    slot = hashed & (table.slot_count - 1)
    while slots[slot]:
        if not (slots[slot] ^ hashed) & ~_INDEX_MASK:
            index = (slots[slot] & _INDEX_MASK) - 1
            held = pointer(table.keys, index * table.words)
            differences = 0
            for word in range(table.words):
                differences |= held[word] ^ key[word]
            if not differences:
                break
        slot = (slot + 1) & (table.slot_count - 1)
    return slot


@routine
def _add(table: Struct) -> bool:
    """Whether `table.key` is new. If so it is stored, where there is room."""
    hashed = _hash(table, pointer(table.key, 0))
    slot = _slot_of(table, hashed)
    if table.slots[slot]:
        return False
    if not is_full(table):
        for word in range(table.words):
            pointer(table.keys, table.count * table.words)[word] = table.key[word]
        table.count += 1
        table.slots[slot] = hashed & ~_INDEX_MASK | table.count
        if 2 * table.count > table.slot_count and table.slot_count < _MOST_SLOTS:
            _rehash(table, min(4 * table.slot_count, _MOST_SLOTS))
    return True


@routine
def _rehash(table: Struct, slot_count: int) -> None:
    slots = pointer(table.slots, 0)
    table.slot_count = slot_count
    for slot in range(slot_count):
        slots[slot] = 0
    for index in range(table.count):
        hashed = _hash(table, pointer(table.keys, index * table.words))
        ahead = _hash(table, pointer(table.keys, min(index + 16, table.count - 1) * table.words))
        prefetch(as_bytes(pointer(table.slots, ahead & (slot_count - 1))), 0)
        slot = hashed & (slot_count - 1)
        while slots[slot]:
            slot = (slot + 1) & (slot_count - 1)
        slots[slot] = hashed & ~_INDEX_MASK | (index + 1)
