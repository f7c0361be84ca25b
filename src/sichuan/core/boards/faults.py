"""Why a board has no verdict: what kernels record, and the `Defect` that it becomes."""

import functools
import struct
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sichuan.core.native.jit import Record, inline
from sichuan.schemas.board import BAD_SIZE, MAX_KINDS, MAX_SIDE, UNUSABLE, cell_name, label
from sichuan.schemas.chunks import DEFECT
from sichuan.schemas.results import ERRORS, Defect

_FIELDS = "cause", "row", "column", "value", "count", "wide"
FAULT = np.dtype([(name, np.int32) for name in _FIELDS])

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
def record(fault: Record, cause: int, row: int, column: int, value: int, count: int) -> None:
    fault.cause, fault.row, fault.column = cause, row, column
    fault.value, fault.count = value, count


def describe(
    faults: NDArray[np.void], given: pa.Array | None, numbered: bool
) -> dict[str, pa.Array]:
    """The columns that say what is wrong with each board. Each distinct fault is worded once.

    A defect that is `given`, by the reader, outranks what the kernels found.
    """
    indices, defects = pa.nulls(len(faults), pa.int32()), []
    if (at_fault := faults["cause"] != NONE).any():
        buffers = map(
            pa.py_buffer, (np.packbits(at_fault, bitorder="little"), faults.view(np.uint8))
        )
        records = pa.Array.from_buffers(pa.binary(FAULT.itemsize), len(faults), list(buffers))
        indices = (records := records.dictionary_encode()).indices
        defects = [_defect(fault, numbered) for fault in records.dictionary.to_pylist()]
    if given is not None:
        given = given.dictionary_encode()
        indices = pc.coalesce(pc.add(given.indices, pa.scalar(len(defects), pa.int32())), indices)
        defects += map(Defect.from_json, given.dictionary.to_pylist())
    codes = pa.array([ERRORS.index(defect.error) for defect in defects], pa.int32())
    return {
        "error": _texts(codes.take(indices), ERRORS),
        "message": _texts(indices, [defect.message for defect in defects]),
        DEFECT: _texts(indices, [defect.to_json() for defect in defects]),
    }


def _texts(indices: pa.Array, texts: Sequence[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(indices, pa.array(texts, pa.string()), safe=False)


@functools.lru_cache(maxsize=1 << 15)
def _defect(fault: bytes, numbered: bool) -> Defect:
    cause, row, column, value, count, wide = struct.unpack("6i", fault)
    where, at = cell_name((row, column)), (row, column)
    if cause in (BAD_CHARACTER, BAD_NUMBER):
        held, legal = (_bad_character if cause == BAD_CHARACTER else _bad_number)(value, wide)
        advice = f"use {legal}, or name it with --empty-code or --wall-code"
        return Defect("bad_character", f"{where} holds {held}", advice + _CLASSIC_HINT * count, *at)
    if cause == UNPAIRED:
        return Defect("unpaired_tile", *_unpaired(label(value, numbered), count, where, wide), *at)
    if cause in (WRONG_ICE, WRONG_ARROWS):
        what = "ice" if cause == WRONG_ICE else "map of arrows"
        problem = f"the board is {row} x {column}, but its {what} is {value} x {count}"
        return Defect("size_mismatch", problem, "correct one")
    if cause in WRONG_SIZES:
        side = "height" if cause == WRONG_HEIGHT else "width"
        stated = "no whole number" if value == BAD_SIZE else value
        problem = f"the board's {side} is {count} but is given as {stated}"
        return Defect("size_mismatch", problem, "correct one")
    if cause == TOO_MANY_KINDS:
        advice = f"use at most {MAX_KINDS} kinds of tile, counting rocks as one"
        return Defect("too_large", f"{where} holds one kind too many", advice, *at)
    length = f"row {row + 1} has {count} cell{'s' * (count != 1)}"
    cut = f"cut it to at most {MAX_SIDE}"
    return (
        _WHOLE_BOARD.get(cause)
        or {
            TOO_TALL: Defect("too_large", f"the board has {count} rows", cut),
            TOO_WIDE: Defect("too_large", length, cut, row),
            RAGGED: Defect(
                "ragged_rows", f"{length} but row 1 has {value}", "make all rows one length", row
            ),
        }[cause]
    )


def _unpaired(tile: str, count: int, where: str, wide: bool) -> tuple[str, str]:
    if count == 1:
        return f"tile {tile} at {where} has no partner", "add one, or remove it"
    found = f"tile {tile} occurs {count} times, first at {where}"
    if count % 2:
        return found, "add or remove one, so that all have partners"
    return found, "keep two" + (", or use --copies any" if wide else _CLASSIC_HINT)


def _bad_character(code: int, wide: bool) -> tuple[str, str]:
    """What a cell holds and what it may hold. A negative code is a byte that is not UTF-8."""
    held = f"the byte 0x{-code:02X}" if code < 0 else repr(chr(code))
    tiles = "letters and digits" if wide else "A to Z"
    return held, f"{tiles} for tiles, '.' for empty and '*' for walls"


def _bad_number(number: int, wide: bool) -> tuple[str, str]:
    held = "no usable number" if number == UNUSABLE else label(number, numbered=True)
    tiles = "positive numbers" if wide else "1 to 26"
    return held, f"{tiles} for tiles, 0 for empty and -1 for walls"
