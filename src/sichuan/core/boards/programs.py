"""Rules as a few bytes, so that each board of a batch can have its own.

A program is a header and then its passes. A pass is four bytes and then its arrows.
"""

import functools

from sichuan.core.boards.position import CELLS
from sichuan.core.native.intrinsics import pointer, signed
from sichuan.core.native.jit import Pointer, Record, inline, routine
from sichuan.schemas.board import LETTERS
from sichuan.schemas.rules import Rules, is_wide
from sichuan.schemas.rules.shifts import Pass, cycle_of, map_size

_BENDS, _OUTSIDE, _PAIRS, _WIDE, _ROCKS, _BY_STEPS, _MARGIN, _CYCLE, _PASSES = range(9)
MAP_HEIGHT, MAP_WIDTH, _HEADER = range(9, 12)
_SHIFT, _IS_MAP, _IS_SPLIT, _SPLIT, _ARROWS = range(5)
_UP, _DOWN, _LEFT, _RIGHT = b"^v<>"


def program_of(rules: Rules, rocks: bool) -> bytes:
    cycle = cycle_of(rules.gravity)
    passes = [_encoded(index, each) for index, shift in enumerate(cycle) for each in shift]
    flags = rules.outside, rules.copies == 2, is_wide(rules), rocks, rules.closing == "step"
    counts = rules.margin, len(cycle), len(passes), *(map_size(cycle) or (0, 0))
    return bytes((rules.bends, *flags, *counts)) + b"".join(passes)


@functools.lru_cache(1 << 12)
def _encoded(shift: int, each: Pass) -> bytes:
    header = shift, each.is_map, each.split is not None, each.split or 0
    return bytes(header) + "".join(each.rows).encode()


@inline
def load_rules(position: Record, program: Pointer) -> None:
    position.bends, position.outside = program[_BENDS], program[_OUTSIDE]
    position.pairs_only, position.by_steps = program[_PAIRS], program[_BY_STEPS]
    position.allows_rocks = program[_ROCKS]
    position.highest = 2**31 - 1 if program[_WIDE] else LETTERS
    position.cycle, position.passes = program[_CYCLE], program[_PASSES]


@routine
def lay_arrows(position: Record, program: Pointer) -> None:
    """Give each cell of a board that is set up its arrow in each pass."""
    height, width, margin, at = position.height, position.width, signed(program[_MARGIN]), _HEADER
    for index in range(position.passes):
        arrows, is_map = pointer(position.arrows, index * CELLS), program[at + _IS_MAP]
        position.shift_of[index], split = program[at + _SHIFT], signed(program[at + _SPLIT])
        down, across = (split, split) if program[at + _IS_SPLIT] else (height // 2, width // 2)
        for cell in range(position.cells):
            arrows[cell] = 0
        for row in range(margin, height - margin):
            for column in range(margin, width - margin):
                own = row * width + column if is_map else 2 * (row >= down) + (column >= across)
                arrow = program[at + _ARROWS + own]
                rows = (arrow == _DOWN) - (arrow == _UP)
                columns = (arrow == _RIGHT) - (arrow == _LEFT)
                arrows[(row + 1) * position.stride + column + 1] = rows * position.stride + columns
        at += _ARROWS + (height * width if is_map else 4)
