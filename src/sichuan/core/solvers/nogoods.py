"""What the pairing search has learned: sets of choices that no solution contains.

A choice is two tiles of a kind, `a < b`. A nogood lies in `words` as its size, then an entry for
each of its choices. The entries that share a first tile are linked, newest first.
"""

import numpy as np

from sichuan.core.boards.position import TILES
from sichuan.core.native.intrinsics import signed
from sichuan.core.native.jit import Struct, inline, routine
from sichuan.core.native.memory import record_type

FREE = -1  # the partner of a tile that is in no choice
_WORDS = 1 << 22
_A, _B, _NEXT, _NOGOOD = range(4)  # the words of an entry
_ENTRY = 4  # its size

PAIRING = record_type(
    choices=np.int64,
    used=np.int64,  # of `words`
    lifted_count=np.int64,
    written=np.int64,  # numbers of evidence
    activity=(np.int64, 256),  # per kind: how often it was blamed of late
    partner=(np.int16, TILES),  # per tile: its chosen partner, or FREE
    cited=(np.uint8, TILES),  # per tile: whether a nogood about its choice has stopped a move
    newest=(np.int32, TILES),  # per tile: its newest entry, or 0
    chosen=(np.uint16, (TILES // 2, 2)),  # the choices, those of the most blamed kinds first
    blamed=(np.uint16, TILES // 2),  # indices into `chosen`
    lifted=(np.uint16, TILES),  # the tiles that the relaxation took off the board
    words=(np.int32, _WORDS),
)


@inline
def choice_at(pairing: Struct, index: int) -> tuple[int, int]:
    return signed(pairing.chosen[index, 0]), signed(pairing.chosen[index, 1])


@inline
def set_choice(pairing: Struct, index: int, a: int, b: int) -> None:
    pairing.chosen[index, 0], pairing.chosen[index, 1] = a, b


@inline
def make_partners(pairing: Struct, a: int, b: int) -> None:
    pairing.partner[a], pairing.partner[b] = b, a


@inline
def forget(pairing: Struct, tiles: int) -> None:
    pairing.used = 0
    for tile in range(tiles):
        pairing.newest[tile] = 0


@inline
def learn(pairing: Struct, blamed: int, tiles: int) -> None:
    """Remember that the blamed choices do not go together. A full memory starts again."""
    if pairing.used + 1 + blamed * _ENTRY > _WORDS:
        forget(pairing, tiles)
    words = pairing.words
    nogood = pairing.used
    words[nogood] = blamed
    for index in range(blamed):
        a, b = choice_at(pairing, pairing.blamed[index])
        entry = nogood + 1 + index * _ENTRY
        words[entry + _A], words[entry + _B] = a, b
        words[entry + _NOGOOD] = nogood
        words[entry + _NEXT] = pairing.newest[a]
        pairing.newest[a] = entry
    pairing.used += 1 + blamed * _ENTRY


@routine
def is_ruled_out(position: Struct, pairing: Struct, a: int, b: int) -> bool:
    """Whether this choice would complete a nogood. The nogood's other choices are then cited."""
    words = pairing.words
    entry = signed(pairing.newest[a])
    while entry:
        position.work += 1
        if words[entry + _B] == b:
            start = other = words[entry + _NOGOOD] + 1
            stop = start + words[start - 1] * _ENTRY
            while other < stop and (
                other == entry or pairing.partner[words[other + _A]] == words[other + _B]
            ):
                other += _ENTRY
            if other == stop:
                for other in range(start, stop, _ENTRY):
                    pairing.cited[words[other + _A]] = True
                return True
        entry = signed(words[entry + _NEXT])
    return False
