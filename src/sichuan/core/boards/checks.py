"""Finding the first thing that is wrong with a board's cells."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sichuan.core.boards import faults
from sichuan.core.boards.faults import record_fault
from sichuan.core.boards.shapes import Bytes, Offsets, Records, Shapes, character_at, characters
from sichuan.core.native.intrinsics import lowest_bit, pointer, shift_right, signed
from sichuan.core.native.jit import Struct, inline, kernel, routine
from sichuan.core.native.simd import BLOCK, punctuation
from sichuan.schemas import board
from sichuan.schemas.board import EMPTY, FEWEST_FOR_A_ZERO_KIND, LETTERS, SLOT, UNUSABLE, WALL

ILLEGAL = -4
_DOT, _STAR, _BEFORE_A = b".*@"


@functools.cache
def byte_legend(case_sensitive: bool, rocks: bool = False) -> NDArray[np.int32]:
    """What each byte of a text board holds."""
    table = np.full(256, ILLEGAL, np.int32)
    for symbol, held in board.legend(case_sensitive, rocks).items():
        table[ord(symbol)] = held
    return table


@routine
def find_text_fault(text: Bytes, shape: Struct, legend: NDArray[np.int32], fault: Struct) -> None:
    """Record why the default rules refuse a text board of sound shape."""
    width = signed(shape.width)
    size = shape.height * width
    cells = pointer(text, shape.start)
    holds = pointer(legend, 0)
    # Masks of the kinds seen an odd number of times, and at least once, twice and three times.
    odd = once = twice = thrice = lowest = 0
    for cell in range(size):
        kind = signed(holds[signed(cells[cell])])
        bit = signed(kind > 0) << (kind & 63)
        odd, once, twice, thrice = odd ^ bit, once | bit, twice | once & bit, thrice | twice & bit
        lowest = min(lowest, kind)

    is_beyond_letters = once >> (LETTERS + 1) != 0
    if lowest == ILLEGAL or is_beyond_letters:
        is_classic = lowest != ILLEGAL and not odd
        for cell in range(size):
            if not WALL <= holds[signed(cells[cell])] <= LETTERS:
                record_fault(fault, faults.BAD_NUMBER, cell // width, cell % width, 0, is_classic)
                return
    if not once:
        record_fault(fault, faults.NO_TILES, 0, 0, 0, 0)
        return
    kind = lowest_bit(odd if odd else thrice)
    first = count = 0
    for cell in range(size - 1, -1, -1):
        if holds[signed(cells[cell])] == kind:
            first = cell
            count += 1
    record_fault(fault, faults.UNPAIRED, first // width, first % width, kind, count)


@kernel
def find_punctuation(text: Bytes, ends: Offsets, joined: int, found: NDArray[np.bool_]) -> None:
    """Mark the boards that hold punctuation, controls or more than ASCII.

    `text` must be at least BLOCK bytes long.
    """
    board = 0
    last = ends[len(ends) - 1]
    for start in range(ends[0], last, BLOCK):
        at = min(start, len(text) - BLOCK)
        mask = shift_right(punctuation(pointer(text, 0), at, joined), start - at)
        while mask and start + lowest_bit(mask) < last:
            while ends[board + 1] <= start + lowest_bit(mask):
                board += 1
            found[board] = True
            mask &= mask - 1


@kernel
def find_zero_kinds(
    numbers: NDArray[np.int32], ends: Offsets, tally: NDArray[np.int32], found: NDArray[np.bool_]
) -> None:
    """Mark the grids in which 0 occurs an even number of times, and no more often than some kind.

    `tally` is room to count in: zeros, whose number is a power of two.
    """
    mask = len(tally) - 1
    for index in range(len(found)):
        cells = pointer(numbers, ends[index])
        size = signed(ends[index + 1] - ends[index])
        zeros = _count(cells, size, EMPTY)
        could_be_a_kind = 0 < 2 * zeros <= size and zeros % 2 == 0
        if size < FEWEST_FOR_A_ZERO_KIND or not could_be_a_kind or _count(cells, size, SLOT):
            continue
        for cell in range(size):
            kind = signed(cells[cell])
            tally[kind & mask] += kind > 0
            if kind > 0 and tally[kind & mask] >= zeros and _count(cells, size, kind) >= zeros:
                found[index] = True
                break
        for cell in range(size):
            tally[signed(cells[cell]) & mask] = 0


@inline
def _count(cells: Any, size: int, held: int) -> int:
    count = 0
    for cell in range(size):
        count += signed(cells[cell] == held)
    return count


@kernel
def spell_numbers(
    numbers: NDArray[np.int32], shapes: Records, board_faults: Records, text: Bytes
) -> None:
    """Write grids of numbers as text for the default rules, which know 1 to 26."""
    for index in range(len(shapes)):
        if board_faults[index].cause:
            continue
        shape = shapes[index]
        width = signed(shape.width)
        cells = pointer(numbers, shape.start)
        spelled = pointer(text, shape.start)
        illegal = False
        for cell in range(shape.height * width):
            held = cells[cell]
            spelled[cell] = _DOT if held == EMPTY else _STAR if held == WALL else _BEFORE_A + held
            illegal |= (held < WALL) | (held > LETTERS)
        if illegal:
            cell = 0
            while WALL <= cells[cell] <= LETTERS:
                cell += 1
            held = cells[cell]
            record_fault(
                board_faults[index], faults.BAD_NUMBER, cell // width, cell % width, held, held > 0
            )


@kernel
def name_characters(text: Bytes, shapes: Records, board_faults: Records) -> None:
    """Turn each bad cell of a text board into the character that a person sees there."""
    for index in range(len(shapes)):
        shape = shapes[index]
        fault = board_faults[index]
        if fault.cause != faults.BAD_NUMBER:
            continue
        start = signed(shape.start)
        height = signed(shape.height)
        width = signed(shape.width)
        cell = start + fault.row * width + fault.column
        fault.cause = faults.BAD_CHARACTER
        fault.value = character_at(text, cell, start + height * width)
        # Rows of as many bytes may still differ in characters, and that comes first.
        first = characters(text, start, start + width)
        for row in range(height - 1, 0, -1):
            count = characters(text, start + row * width, start + (row + 1) * width)
            if count != first:
                record_fault(fault, faults.RAGGED, row, 0, first, count)


def check_stated_side(measured: Shapes, side: str, stated: NDArray[np.int32]) -> None:
    """Fault the boards whose "height" or "width" is not the stated one, where one is stated."""
    actual = measured.shapes[side]
    cause = faults.WRONG_HEIGHT if side == "height" else faults.WRONG_WIDTH
    wrong = (stated != actual) & (stated != UNUSABLE)
    record_wrong_size(measured, wrong, cause, {"value": stated, "count": actual})


def record_wrong_size(
    measured: Shapes, wrong: NDArray[np.bool_], cause: int, facts: dict[str, NDArray[Any]]
) -> None:
    """Give some boards a fault of size, unless they have one that outranks it."""
    outranked = faults.NONE, faults.NO_TILES, faults.UNPAIRED, faults.OUT_OF_BUDGET
    wrong = wrong & np.isin(measured.faults["cause"], outranked)
    measured.faults["cause"][wrong] = cause
    for name, values in facts.items():
        measured.faults[name][wrong] = values[wrong]
