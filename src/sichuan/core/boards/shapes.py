"""Arrow boards to flat cells, with each board's place and size.

Kernels trust a shape: a board without a fault has `height * width` cells from `start`, all
inside `cells`, and no side over 128. This file is what makes that true.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.boards import faults
from sichuan.core.boards.faults import FAULT, record_fault
from sichuan.core.native.intrinsics import lowest_bit, pointer, signed
from sichuan.core.native.jit import Struct, inline, kernel, routine
from sichuan.core.native.memory import read_only, scratch
from sichuan.core.native.simd import BLOCK, copy_row
from sichuan.schemas.board import MAX_SIDE, UNUSABLE
from sichuan.schemas.columns import JOINED, NUMBERS

SHAPE = np.dtype([("start", np.int32), ("height", np.uint8), ("width", np.uint8)], align=True)
Bytes = NDArray[np.uint8]
Offsets = NDArray[np.int32]
Records = NDArray[np.void]

_SLASH, _CR, _LF = b"/\r\n"
_OFFSETS_BUFFER, _DATA_BUFFER = 1, 2  # of an Arrow array


class Shapes(NamedTuple):
    """The cells of all the boards, with a SHAPE and a FAULT record for each."""

    cells: NDArray[Any]  # bytes of text, or int32 for grids of numbers
    shapes: Records
    faults: Records


def measure_shapes(boards: pa.Array) -> Shapes:
    """Find the shape of each board, which is in one of the three forms of `schemas.columns`."""
    if boards.type == JOINED:
        cells, row_ends, board_ends = _split(boards)
    else:
        cells, row_ends = _flatten(boards.values)
        board_ends = offsets_of(boards)
    shapes = scratch(len(boards), SHAPE)
    board_faults = scratch(len(boards), FAULT, zeroed=True)
    if boards.null_count:
        board_faults["cause"][boards.is_null().to_numpy(zero_copy_only=False)] = faults.MISSING
    text = read_only(np.empty(0, np.uint8)) if boards.type == NUMBERS else cells
    _measure(board_ends, row_ends, len(cells), text, shapes, board_faults)
    return Shapes(cells, shapes, board_faults)


def offsets_of(array: pa.Array) -> Offsets:
    """Where each list or string of an array starts, and where the last one ends."""
    if not len(array):
        return read_only(np.zeros(1, np.int32))
    offsets = array.buffers()[_OFFSETS_BUFFER]
    return read_only(
        np.frombuffer(offsets, np.int32, count=len(array) + 1, offset=4 * array.offset)
    )


def bytes_of(array: pa.Array) -> Bytes:
    return read_only(np.frombuffer(array.buffers()[_DATA_BUFFER] or b"", np.uint8))


def _flatten(rows: pa.Array) -> tuple[NDArray[Any], Offsets]:
    """The cells of all the rows, and where each row ends."""
    if pa.types.is_binary(rows.type):
        rows = rows.fill_null(b"") if rows.null_count else rows
        return bytes_of(rows), offsets_of(rows)
    rows = rows.fill_null([]) if rows.null_count else rows
    cells = rows.values.fill_null(UNUSABLE) if rows.values.null_count else rows.values
    return read_only(cells.to_numpy().view()), offsets_of(rows)


def _split(boards: pa.Array) -> tuple[Bytes, Offsets, Offsets]:
    """The cells of boards that are one text each, and the offsets of rows and of boards."""
    ends = offsets_of(boards)
    text = bytes_of(boards)[max(ends[0], 0) : max(ends[-1], 0)]
    cells = scratch(len(text) + BLOCK, np.uint8)
    padded = scratch(len(text) + BLOCK, np.uint8)
    padded[: len(text)] = text
    row_ends = scratch(len(text) + len(boards) + 1, np.int32)
    board_ends = np.zeros(len(boards) + 1, np.int32)
    rows = _split_rows(padded, ends - ends[0], cells, row_ends, board_ends)
    return read_only(cells), read_only(row_ends[: rows + 1]), read_only(board_ends)


@inline
def _ends_row(byte: int) -> bool:
    return (byte == _SLASH) | (byte == _LF) | (byte == _CR)


@kernel
def _split_rows(
    text: Bytes, ends: Offsets, cells: Bytes, row_ends: Offsets, board_ends: Offsets
) -> int:
    """Copy the text without its row separators, noting where rows and boards end."""
    source = pointer(text, 0)
    row_end = pointer(row_ends, 0)
    size = rows = row_end[0] = done = 0
    for board in range(len(ends) - 1):
        at = done
        stop = done = max(min(ends[board + 1], len(text) - BLOCK), at)
        while stop > at and _ends_row(source[stop - 1]):
            stop -= 1
        while at < stop:
            length = min(lowest_bit(copy_row(pointer(text, at), pointer(cells, size))), stop - at)
            at += length
            size += length
            if length < BLOCK and at < stop:
                at += 2 if source[at] == _CR and source[at + 1] == _LF else 1
                rows += 1
                row_end[rows] = size
        rows += 1
        row_end[rows] = size
        board_ends[board + 1] = rows
    return rows


@kernel
def _measure(
    board_ends: Offsets,
    row_ends: Offsets,
    cells: int,
    text: Bytes,
    shapes: Records,
    board_faults: Records,
) -> None:
    for board in range(len(shapes)):
        first = signed(board_ends[board])
        height = board_ends[board + 1] - board_ends[board]
        if board_faults[board].cause or height < 1 or first < 0 or first + height >= len(row_ends):
            board_faults[board].cause = faults.MISSING
            continue
        ends = pointer(row_ends, first)
        start = signed(ends[0])
        width = signed(ends[1] - ends[0])
        uneven = np.int32(0)
        for row in range(height):
            uneven = np.int32(uneven | np.int32(ends[row + 1] - ends[row] - width))
        fits = 0 < width <= MAX_SIDE and height <= MAX_SIDE
        if fits and not uneven and start >= 0 and start + height * width <= cells:
            shapes[board].start, shapes[board].height, shapes[board].width = start, height, width
        else:
            _find_fault(row_ends[first : first + height + 1], text, board_faults[board])


@routine
def _find_fault(ends: Offsets, text: Bytes, fault: Struct) -> None:
    """Say why rows make no board. Here they are measured in characters, as people see them."""
    height = len(ends) - 1
    first_width = characters(text, ends[0], ends[1])
    record_fault(fault, faults.MISSING, 0, 0, 0, 0)
    if ends[height] <= ends[0]:
        return
    if height > MAX_SIDE:
        record_fault(fault, faults.TOO_TALL, 0, 0, 0, height)
        return
    for row in range(height):
        width = characters(text, ends[row], ends[row + 1])
        if width > MAX_SIDE:
            record_fault(fault, faults.TOO_WIDE, row, 0, 0, width)
            return
        if width != first_width and fault.cause == faults.MISSING:
            record_fault(fault, faults.RAGGED, row, 0, first_width, width)
    if fault.cause != faults.RAGGED:
        _find_non_ascii(ends, text, fault)


@inline
def _find_non_ascii(ends: Offsets, text: Bytes, fault: Struct) -> None:
    """Record the character that makes rows of as many characters differ in bytes."""
    for row in range(len(ends) - 1):
        for index in range(max(ends[row], 0), min(ends[row + 1], len(text))):
            if text[index] >= 0x80:
                code = character_at(text, index, ends[row + 1])
                record_fault(fault, faults.BAD_CHARACTER, row, index - ends[row], code, 0)
                return


@inline
def characters(text: Bytes, start: int, stop: int) -> int:
    """How many characters some bytes of UTF-8 spell."""
    count = stop - start
    data = pointer(text, 0)
    for index in range(max(start, 0) + 1, min(stop, len(text))):
        count -= (data[index] & 0xC0 == 0x80) & (data[index - 1] >= 0x80)
    return count


@inline
def _bytes_after(lead: int) -> int:
    """How many bytes follow the first of a character in UTF-8."""
    if lead >= 0xF0:
        return 3
    if lead >= 0xE0:
        return 2
    return 1 if lead >= 0xC2 else 0


@routine
def character_at(text: Bytes, index: int, stop: int) -> int:
    """The code point that starts at `text[index]`, or minus the byte where that is not UTF-8."""
    lead = signed(text[index])
    if lead < 0x80:
        return lead
    more = _bytes_after(lead)
    if not more or index + more >= min(stop, len(text)):
        return -lead
    code = lead & (0x3F >> more)
    for follower in text[index + 1 : index + 1 + more]:
        if follower & 0xC0 != 0x80:
            return -lead
        code = code << 6 | signed(follower & 0x3F)
    return code if 0x80 <= code <= 0x10FFFF else -lead
