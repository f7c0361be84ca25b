"""What the pairing search has learned: sets of choices that no solution contains.

A choice is two tiles of a kind, `a < b`. A lesson lies in `words` as its size, then an entry for
each of its choices. The entries that share a first tile are linked, newest first.
"""

import numpy as np

from sichuan.core.boards.position import TILES
from sichuan.core.native.intrinsics import signed
from sichuan.core.native.jit import Record, routine, step
from sichuan.core.native.memory import layout

FREE = -1
_WORDS = 1 << 22
_A, _B, _NEXT, _LESSON, _ENTRY = range(5)

PLAN = layout(
    chance=np.int64,
    choices=np.int64,
    used=np.int64,
    lifted_count=np.int64,
    heat=(np.int64, 256),  # per kind: how often it was blamed
    partner=(np.int16, TILES),  # per tile: its chosen partner, or FREE
    cited=(np.uint8, TILES),  # per tile: whether a lesson about its choice has stopped a move
    newest=(np.int32, TILES),  # per tile: its newest entry, or 0
    chosen=(np.uint16, (TILES // 2, 2)),  # hottest first
    blamed=(np.uint16, TILES // 2),  # indices into `chosen`
    lifted=(np.uint16, TILES),  # the tiles that optimism took off the board
    words=(np.int32, _WORDS),
)


@step
def choice_at(plan: Record, index: int) -> tuple[int, int]:
    return signed(plan.chosen[index, 0]), signed(plan.chosen[index, 1])


@step
def forget(plan: Record, tiles: int) -> None:
    plan.used = 0
    for tile in range(tiles):
        plan.newest[tile] = 0


@step
def learn(plan: Record, blamed: int, tiles: int) -> None:
    """Remember that the blamed choices do not go together. A full memory starts again."""
    if plan.used + 1 + blamed * _ENTRY > _WORDS:
        forget(plan, tiles)
    words, lesson = plan.words, plan.used
    words[lesson] = blamed
    for index in range(blamed):
        a, b = choice_at(plan, plan.blamed[index])
        entry = lesson + 1 + index * _ENTRY
        words[entry + _A], words[entry + _B], words[entry + _LESSON] = a, b, lesson
        words[entry + _NEXT], plan.newest[a] = plan.newest[a], entry
    plan.used += 1 + blamed * _ENTRY


@routine
def is_ruled_out(plan: Record, a: int, b: int) -> bool:
    """Whether this choice would complete a lesson. The lesson's other choices are then cited."""
    words, entry = plan.words, signed(plan.newest[a])
    while entry:
        if words[entry + _B] == b:
            start = other = words[entry + _LESSON] + 1
            stop = start + words[start - 1] * _ENTRY
            while other < stop and (
                other == entry or plan.partner[words[other + _A]] == words[other + _B]
            ):
                other += _ENTRY
            if other == stop:
                for other in range(start, stop, _ENTRY):
                    plan.cited[words[other + _A]] = True
                return True
        entry = signed(words[entry + _NEXT])
    return False
