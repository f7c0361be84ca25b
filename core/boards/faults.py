"""Why a board has no verdict: what kernels record, and the sentence that it becomes."""

import functools
import struct
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sichuan.core.native.jit import Record, inline
from sichuan.schemas.board import MAX_KINDS, MAX_SIDE, UNUSABLE, cell_name, label
from sichuan.schemas.results import ERRORS

FAULT = np.dtype([(name, np.int32) for name in ("cause", "row", "column", "value", "count")])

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
    NO_TILES,
    UNPAIRED,
    OUT_OF_BUDGET,
    CRASHED,
) = range(14)
WRONG_SIDES = (WRONG_HEIGHT, WRONG_WIDTH)

# Each cause's index in ERRORS.
_ERROR_OF_CAUSE = np.array([0, 0, 1, 1, 1, 2, 3, 3, 4, 4, 5, 6, 7, 8], np.int8)
_CLASSIC_HINT = "; for a Shisen-Sho or Onet board, use --rules classic"


@inline
def record(fault: Record, cause: int, row: int, column: int, value: int, count: int) -> None:
    fault.cause, fault.row, fault.column = cause, row, column
    fault.value, fault.count = value, count


def describe(faults: NDArray[np.void], numbered: bool, wide: bool) -> tuple[pa.Array, pa.Array]:
    """The `error` and `message` columns. Each distinct fault is worded once."""
    sound = faults["cause"] == NONE
    if sound.all():
        errors, messages = (pa.nulls(len(faults), index) for index in (pa.int8(), pa.int32()))
        return _texts(errors, ERRORS), _texts(messages, [])
    codes = _ERROR_OF_CAUSE[faults["cause"]]
    at_fault = pa.py_buffer(np.packbits(~sound, bitorder="little"))
    records = pa.Array.from_buffers(
        pa.binary(FAULT.itemsize), len(faults), [at_fault, pa.py_buffer(faults.view(np.uint8))]
    ).dictionary_encode()
    sentences = [_sentence(fault, numbered, wide) for fault in records.dictionary.to_pylist()]
    return _texts(pa.array(codes, mask=sound), ERRORS), _texts(records.indices, sentences)


def _texts(indices: pa.Array, texts: Sequence[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(indices, pa.array(texts, pa.string()), safe=False)


@functools.lru_cache(maxsize=1 << 15)
def _sentence(fault: bytes, numbered: bool, wide: bool) -> str:
    cause, row, column, value, count = struct.unpack("5i", fault)
    where = cell_name((row, column))
    if cause in (BAD_CHARACTER, BAD_NUMBER):
        held, legal = (_bad_character if cause == BAD_CHARACTER else _bad_number)(value, wide)
        advice = f"use {legal}, or name it with --empty-code or --wall-code"
        return f"{where} holds {held}; {advice}{_CLASSIC_HINT if count else ''}"
    if cause == UNPAIRED:
        tile = f"tile {label(value, numbered)}"
        if count == 1:
            return f"{tile} at {where} has no partner; add one, or remove it"
        found = f"{tile} occurs {count} times, first at {where}"
        if count % 2:
            return f"{found}; add or remove one, so that all have partners"
        return f"{found}; keep two" + (", or use --copies any" if wide else _CLASSIC_HINT)
    cells = "1 cell" if count == 1 else f"{count} cells"
    return {
        MISSING: "the board is missing or has no cells; fill it in, or remove it",
        TOO_TALL: f"the board has {count} rows; cut it to at most {MAX_SIDE}",
        TOO_WIDE: f"row {row + 1} has {cells}; cut it to at most {MAX_SIDE}",
        TOO_MANY_KINDS: f"{where} holds one kind too many; use at most {MAX_KINDS} kinds of tile",
        RAGGED: f"row {row + 1} has {cells} but row 1 has {value}; make all rows one length",
        WRONG_HEIGHT: f"the board's height is {count} but is given as {value}; correct one",
        WRONG_WIDTH: f"the board's width is {count} but is given as {value}; correct one",
        NO_TILES: "the board has no tiles; add at least one pair",
        OUT_OF_BUDGET: "the search ran out of steps before it had a verdict; raise --budget",
        CRASHED: "this board crashed a worker three times; please report it as a bug",
    }[cause]


def _bad_character(code: int, wide: bool) -> tuple[str, str]:
    """What a cell holds and what it may hold. A negative code is a byte that is not UTF-8."""
    held = f"the byte 0x{-code:02X}" if code < 0 else repr(chr(code))
    tiles = "letters and digits" if wide else "A to Z"
    return held, f"{tiles} for tiles, '.' for empty and '*' for walls"


def _bad_number(number: int, wide: bool) -> tuple[str, str]:
    held = "no usable number" if number == UNUSABLE else str(number)
    tiles = "positive numbers" if wide else "1 to 26"
    return held, f"{tiles} for tiles, 0 for empty and -1 for walls"
