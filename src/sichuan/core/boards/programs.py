"""Rules as a few bytes, so that each board of a batch can have its own.

A program is a header and then its passes. A pass is four bytes and then its arrows.
"""

import functools

from sichuan.core.boards.position import CELLS
from sichuan.core.native.intrinsics import pointer, signed
from sichuan.core.native.jit import Pointer, Struct, inline, routine
from sichuan.schemas.board import LETTERS
from sichuan.schemas.rules import Rules, is_wide
from sichuan.schemas.rules.shifts import Pass, cycle_of, map_size

# The bytes of the header, and its size.
_BENDS, _OUTSIDE, _PAIRS, _WIDE, _ROCKS, _BY_STEPS, _MARGIN, _CYCLE, _PASSES = range(9)
_STOPS_AT_HOLES, _SKIPS_HOLES, MAP_HEIGHT, MAP_WIDTH, _HEADER = range(9, 14)
# The bytes of a pass. It has an arrow for each cell if it is a map, or else for each quadrant.
_SHIFT, _IS_MAP, _IS_SPLIT, _SPLIT, _ARROWS = range(5)
_UP, _DOWN, _LEFT, _RIGHT = b"^v<>"
_QUADRANTS = 4


def program_of(rules: Rules, rocks: bool) -> bytes:
    cycle = cycle_of(rules.gravity)
    passes = [_encoded(index, each) for index, shift in enumerate(cycle) for each in shift]
    header = bytearray(_HEADER)
    header[_BENDS] = rules.bends
    header[_OUTSIDE] = int(rules.outside)
    header[_PAIRS] = int(rules.copies == 2)
    header[_WIDE] = int(is_wide(rules))
    header[_ROCKS] = int(rocks)
    header[_BY_STEPS] = int(rules.closing == "step")
    header[_STOPS_AT_HOLES] = int(rules.holes == "stop")
    header[_SKIPS_HOLES] = int(rules.holes == "skip")
    header[_MARGIN] = rules.margin
    header[_CYCLE] = len(cycle)
    header[_PASSES] = len(passes)
    header[MAP_HEIGHT], header[MAP_WIDTH] = map_size(cycle) or (0, 0)
    return b"".join([header, *passes])


@functools.lru_cache(1 << 12)
def _encoded(shift: int, shift_pass: Pass) -> bytes:
    header = bytearray(_ARROWS)
    header[_SHIFT] = shift
    header[_IS_MAP] = int(shift_pass.is_map)
    if shift_pass.split is not None:
        header[_IS_SPLIT] = 1
        header[_SPLIT] = shift_pass.split
    return bytes(header) + "".join(shift_pass.rows).encode()


@inline
def load_rules(position: Struct, program: Pointer) -> None:
    position.bends = program[_BENDS]
    position.outside = program[_OUTSIDE]
    position.pairs_only = program[_PAIRS]
    position.by_steps = program[_BY_STEPS]
    position.stops_at_holes = program[_STOPS_AT_HOLES]
    position.skips_holes = program[_SKIPS_HOLES]
    position.allows_rocks = program[_ROCKS]
    position.highest = 2**31 - 1 if program[_WIDE] else LETTERS
    position.cycle = program[_CYCLE]
    position.passes = program[_PASSES]


@routine
def lay_arrows(position: Struct, program: Pointer) -> None:
    """Give each cell of a board that is set up its arrow in each pass."""
    at = _HEADER
    for index in range(position.passes):
        position.shift_of[index] = program[at + _SHIFT]
        _lay_pass(position, program, at, pointer(position.arrows, index * CELLS))
        arrow_count = position.height * position.width if program[at + _IS_MAP] else _QUADRANTS
        at += _ARROWS + arrow_count


@inline
def _lay_pass(position: Struct, program: Pointer, at: int, arrows: Pointer) -> None:
    """Fill `arrows` from the pass that starts at `program[at]`."""
    height, width = position.height, position.width
    margin = signed(program[_MARGIN])
    is_map = program[at + _IS_MAP]
    split_row, split_column = height // 2, width // 2
    if program[at + _IS_SPLIT]:
        split_row = split_column = signed(program[at + _SPLIT])
    for cell in range(position.cells):
        arrows[cell] = 0
    for row in range(margin, height - margin):
        for column in range(margin, width - margin):
            quadrant = 2 * (row >= split_row) + (column >= split_column)
            arrow = program[at + _ARROWS + (row * width + column if is_map else quadrant)]
            down = (arrow == _DOWN) - (arrow == _UP)
            right = (arrow == _RIGHT) - (arrow == _LEFT)
            cell = (row + 1) * position.stride + column + 1
            ends_track = position.stops_at_holes and position.is_hole[cell] != 0
            arrows[cell] = 0 if ends_track else down * position.stride + right
