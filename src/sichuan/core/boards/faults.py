"""Why a board has no verdict: what kernels record, and the `Defect` that it becomes."""

import functools
import struct
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sichuan.core.native.jit import Struct, inline
from sichuan.core.native.memory import validity
from sichuan.schemas.board import BAD_SIZE, MAX_KINDS, MAX_SIDE, UNUSABLE, Cell, cell_name, label
from sichuan.schemas.jobs.chunks import DEFECT
from sichuan.schemas.results import ERRORS, Defect


@dataclass(frozen=True)
class _Fault:
    """One FAULT record. What its numbers mean depends on its cause:

    cause                       row, column        value             count
    TOO_TALL                    -                  -                 the rows
    TOO_WIDE                    the row            -                 its length
    RAGGED                      the row            row 1's length    its length
    TOO_MANY_KINDS              the cell           -                 -
    BAD_CHARACTER, BAD_NUMBER   the cell           what it holds     1 to suggest --rules classic
    WRONG_HEIGHT, WRONG_WIDTH   -                  the stated size   the real size
    WRONG_ICE, WRONG_ARROWS     the board's size   their height      their width
    UNPAIRED                    its first cell     the kind          its number of tiles
    """

    cause: int
    row: int
    column: int
    value: int
    count: int
    wide: int  # 1 under wider rules

    @property
    def cell(self) -> Cell:
        return self.row, self.column


FAULT = np.dtype([(field.name, np.int32) for field in fields(_Fault)])

(
    NONE,
    MISSING,
    TOO_TALL,
    TOO_WIDE,
    TOO_MANY_KINDS,
    RAGGED,
    BAD_CHARACTER,
    BAD_NUMBER,
    WRONG_HEIGHT,
    WRONG_WIDTH,
    WRONG_ICE,
    WRONG_ARROWS,
    NO_TILES,
    UNPAIRED,
    OUT_OF_BUDGET,
    NOT_REACHED,  # the time was up before its turn
) = range(16)
WRONG_SIZES = (WRONG_HEIGHT, WRONG_WIDTH, WRONG_ICE, WRONG_ARROWS)

_CLASSIC_HINT = "; for a Shisen-Sho or Onet board, use --rules classic"
_WHOLE_BOARD = {
    MISSING: Defect(
        "missing_board", "the board is missing or has no cells", "fill it in, or remove it"
    ),
    NO_TILES: Defect("no_tiles", "the board has no tiles", "add at least one pair"),
    OUT_OF_BUDGET: Defect(
        "budget_exhausted", "the search ran out of steps before it had a verdict", "raise --budget"
    ),
    NOT_REACHED: Defect("budget_exhausted", "the batch ended before this board", "solve it again"),
}


@inline
def record_fault(fault: Struct, cause: int, row: int, column: int, value: int, count: int) -> None:
    fault.cause, fault.row, fault.column = cause, row, column
    fault.value = value
    fault.count = count


def describe(
    faults: NDArray[np.void], given: pa.Array | None, numbered: bool
) -> dict[str, pa.Array]:
    """The columns that say what is wrong with each board. Each distinct fault is worded once.

    A defect that is `given`, by the reader, outranks what the kernels found.
    """
    indices, defects = _distinct_defects(faults, numbered)
    if given is not None:
        given = given.dictionary_encode()
        given_indices = pc.add(given.indices, pa.scalar(len(defects), pa.int32()))
        indices = pc.coalesce(given_indices, indices)
        defects += map(Defect.from_json, given.dictionary.to_pylist())
    codes = pa.array([ERRORS.index(defect.error) for defect in defects], pa.int32())
    return {
        "error": _texts(codes.take(indices), ERRORS),
        "message": _texts(indices, [defect.message for defect in defects]),
        DEFECT: _texts(indices, [defect.to_json() for defect in defects]),
    }


def _distinct_defects(faults: NDArray[np.void], numbered: bool) -> tuple[pa.Array, list[Defect]]:
    """For each board, null or an index into the list of defects; and that list."""
    at_fault = faults["cause"] != NONE
    if not at_fault.any():
        return pa.nulls(len(faults), pa.int32()), []
    buffers = [validity(at_fault), pa.py_buffer(faults.view(np.uint8))]
    records = pa.Array.from_buffers(pa.binary(FAULT.itemsize), len(faults), buffers)
    encoded = records.dictionary_encode()
    return encoded.indices, [_defect(packed, numbered) for packed in encoded.dictionary.to_pylist()]


def _texts(indices: pa.Array, texts: Sequence[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(indices, pa.array(texts, pa.string()), safe=False)


@functools.lru_cache(maxsize=1 << 15)
def _defect(packed: bytes, numbered: bool) -> Defect:
    fault = _Fault(*struct.unpack("6i", packed))
    if fault.cause in _WHOLE_BOARD:
        return _WHOLE_BOARD[fault.cause]
    if fault.cause in (BAD_CHARACTER, BAD_NUMBER):
        return _bad_cell(fault)
    if fault.cause == UNPAIRED:
        return Defect("unpaired_tile", *_unpaired(fault, numbered), *fault.cell)
    if fault.cause in WRONG_SIZES:
        return Defect("size_mismatch", _mismatch(fault), "correct one")
    if fault.cause == TOO_MANY_KINDS:
        problem = f"{cell_name(fault.cell)} holds one kind too many"
        advice = f"use at most {MAX_KINDS} kinds of tile, counting rocks as one"
        return Defect("too_large", problem, advice, *fault.cell)
    return _bad_shape(fault)


def _bad_shape(fault: _Fault) -> Defect:
    cut = f"cut it to at most {MAX_SIDE}"
    if fault.cause == TOO_TALL:
        return Defect("too_large", f"the board has {fault.count} rows", cut)
    cells = "cell" if fault.count == 1 else "cells"
    length = f"row {fault.row + 1} has {fault.count} {cells}"
    if fault.cause == TOO_WIDE:
        return Defect("too_large", length, cut, fault.row)
    problem = f"{length} but row 1 has {fault.value}"
    return Defect("ragged_rows", problem, "make all rows one length", fault.row)


def _mismatch(fault: _Fault) -> str:
    if fault.cause in (WRONG_ICE, WRONG_ARROWS):
        what = "ice" if fault.cause == WRONG_ICE else "map of arrows"
        size = f"{fault.row} x {fault.column}"
        return f"the board is {size}, but its {what} is {fault.value} x {fault.count}"
    side = "height" if fault.cause == WRONG_HEIGHT else "width"
    stated = "no whole number" if fault.value == BAD_SIZE else fault.value
    return f"the board's {side} is {fault.count} but is given as {stated}"


def _unpaired(fault: _Fault, numbered: bool) -> tuple[str, str]:
    """The problem, and the advice."""
    tile = label(fault.value, numbered)
    where = cell_name(fault.cell)
    if fault.count == 1:
        return f"tile {tile} at {where} has no partner", "add one, or remove it"
    problem = f"tile {tile} occurs {fault.count} times, first at {where}"
    if fault.count % 2:
        return problem, "add or remove one, so that all have partners"
    if fault.wide:
        return problem, "keep two, or use --copies any"
    return problem, "keep two" + _CLASSIC_HINT


def _bad_cell(fault: _Fault) -> Defect:
    spell = _bad_character if fault.cause == BAD_CHARACTER else _bad_number
    held, legal = spell(fault.value, bool(fault.wide))
    advice = f"use {legal}, or name it with --empty-code or --wall-code"
    if fault.count:
        advice += _CLASSIC_HINT
    return Defect("bad_character", f"{cell_name(fault.cell)} holds {held}", advice, *fault.cell)


def _bad_character(code: int, wide: bool) -> tuple[str, str]:
    """What a cell holds and what it may hold. A negative code is a byte that is not UTF-8."""
    held = f"the byte 0x{-code:02X}" if code < 0 else repr(chr(code))
    tiles = "letters and digits" if wide else "A to Z"
    return held, f"{tiles} for tiles, '.' for empty and '*' for walls"


def _bad_number(number: int, wide: bool) -> tuple[str, str]:
    held = "no usable number" if number == UNUSABLE else label(number, numbered=True)
    tiles = "positive numbers" if wide else "1 to 26"
    return held, f"{tiles} for tiles, 0 for empty and -1 for walls"
