"""The vector steps of the kernels.

They are plain LLVM vectors, which become AVX-512, AVX2, SSE2 or NEON as the CPU allows.
"""

import functools
from typing import Any

from llvmlite import ir
from numba import types

from sichuan.core.native.intrinsics import WORD, instruction
from sichuan.schemas.board import EMPTY_SYMBOLS, LETTERS, PUNCTUATION, WALL_SYMBOLS

BLOCK = 64  # cells that `classify` reads at once
LANES = 32  # one for each letter, rounded up to whole vectors

_BYTES = types.CPointer(types.uint8)
_HALVES = types.CPointer(types.uint32)  # lanes that each hold two 16-bit halves
_WORDS = types.CPointer(types.int64)


def _vector(bits: int, lanes: int) -> Any:
    return ir.VectorType(ir.IntType(bits), lanes)


def _load(builder: Any, address: Any, vector: Any) -> Any:
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=1, typ=vector)


def _store(builder: Any, value: Any, address: Any) -> None:
    builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=1)


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, _vector(32, len(lanes))(lanes))


def _splat(builder: Any, word: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), builder.trunc(word, vector.element), WORD(0))
    return _pick(builder, first, [0] * vector.count)


def _mask(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), WORD)


def _any_of(builder: Any, block: Any, symbols: str) -> Any:
    tests = (builder.icmp_unsigned("==", block, block.type(ord(symbol))) for symbol in symbols)
    return functools.reduce(builder.or_, tests)


@instruction(types.int64, _BYTES, types.int64)
def occupied(builder: Any, cells: Any, start: Any) -> Any:
    """A mask of the cells that are not empty, among 64 from `start`."""
    block = _load(builder, builder.gep(cells, [start]), _vector(8, BLOCK))
    return builder.not_(_mask(builder, _any_of(builder, block, EMPTY_SYMBOLS)))


@instruction(types.int64, _BYTES, types.int64, types.int64)
def punctuation(builder: Any, cells: Any, start: Any, joined: Any) -> Any:
    """A mask of the punctuation, controls and non-ASCII among 64 bytes from `start`.

    Line ends are left out of it if `joined` is 1.
    """
    block = _load(builder, builder.gep(cells, [start]), _vector(8, BLOCK))
    unprintable = builder.icmp_signed("<", block, block.type(ord(" ")))
    found = _mask(builder, builder.or_(unprintable, _any_of(builder, block, PUNCTUATION)))
    line_ends = builder.mul(_mask(builder, _any_of(builder, block, "\r\n")), joined)
    return builder.xor(found, line_ends)


@instruction(types.int64, _BYTES, _BYTES)
def copy_row(builder: Any, source: Any, target: Any) -> Any:
    """Copy 64 bytes, and return a mask of those that end a row."""
    block = _load(builder, source, _vector(8, BLOCK))
    _store(builder, block, target)
    return _mask(builder, _any_of(builder, block, "/\r\n"))


@instruction(types.UniTuple(types.int64, 3), _BYTES, types.int64, types.int64)
def classify(builder: Any, cells: Any, start: Any, case_bit: Any) -> Any:
    """Masks of the letters, the walls and the legal cells among 64 cells from `start`.

    `case_bit` is cleared before the test for a letter: 32 accepts lower case, and 0 does not.
    """
    vector = _vector(8, BLOCK)
    block = _load(builder, builder.gep(cells, [start]), vector)

    upper = builder.and_(block, _splat(builder, builder.not_(case_bit), vector))
    letters = builder.icmp_unsigned("<", builder.sub(upper, vector(ord("A"))), vector(LETTERS))
    walls = _any_of(builder, block, WALL_SYMBOLS)
    legal = builder.or_(builder.or_(letters, walls), _any_of(builder, block, EMPTY_SYMBOLS))
    return tuple(_mask(builder, flags) for flags in (letters, walls, legal))


@instruction(types.UniTuple(types.int64, 2), _HALVES)
def halves_in_use(builder: Any, lanes: Any) -> Any:
    """Masks of the lanes whose low half, and whose high half, is not zero."""
    vector = _vector(32, LANES)
    values = _load(builder, lanes, vector)
    low = builder.icmp_unsigned("!=", values, vector(0))
    return _mask(builder, low), _mask(builder, builder.icmp_unsigned(">", values, vector(0xFFFF)))


@instruction(types.void, _HALVES, types.int64, _BYTES)
def split_places(builder: Any, places: Any, width: Any, lines: Any) -> None:
    """Turn each lane's two cell numbers, counted from 1, into four vectors of rows and columns.

    They are stored as first row, second row, second column, first column. Dividing in floats
    is exact here: a half keeps every quotient 1/256 away from a whole number.
    """
    wide = _vector(32, LANES)
    narrow = _vector(8, LANES)
    floats = ir.VectorType(ir.FloatType(), LANES)
    packed = _load(builder, places, wide)
    inverse = builder.fdiv(ir.FloatType()(1), builder.sitofp(width, ir.FloatType()))
    inverses = _pick(builder, builder.insert_element(floats(None), inverse, WORD(0)), [0] * LANES)
    widths = _splat(builder, width, _vector(16, LANES))
    rows, columns = [], []
    for number in (builder.lshr(packed, wide(16)), builder.and_(packed, wide(0xFFFF))):
        middle = builder.fsub(builder.sitofp(number, floats), floats(0.5))
        row = builder.trunc(builder.fptosi(builder.fmul(middle, inverses), wide), widths.type)
        cell = builder.sub(builder.trunc(number, widths.type), widths.type(1))
        rows.append(row)
        columns.append(builder.sub(cell, builder.mul(row, widths)))
    for index, line in enumerate([*rows, *reversed(columns)]):
        _store(builder, builder.trunc(line, narrow), builder.gep(lines, [WORD(index * LANES)]))


@instruction(types.int64, _BYTES, types.int64)
def bytes_equal(builder: Any, values: Any, wanted: Any) -> Any:
    """A mask of which of 64 bytes equal `wanted`."""
    vector = _vector(8, 2 * LANES)
    loaded = _load(builder, values, vector)
    return _mask(builder, builder.icmp_unsigned("==", loaded, _splat(builder, wanted, vector)))


@instruction(types.int64, _WORDS, types.int64)
def or_of_chosen(builder: Any, words: Any, chosen: Any) -> Any:
    """The bitwise or of the words that the mask `chosen` picks, among the first 28."""
    vector = _vector(64, 4)
    choice = _splat(builder, chosen, vector)
    picked = []
    for first in range(0, LETTERS, 4):
        to_sign = builder.shl(choice, vector([63 - first - lane for lane in range(4)]))
        four = _load(builder, builder.gep(words, [WORD(first)]), vector)
        picked.append(builder.select(builder.icmp_signed("<", to_sign, vector(0)), four, vector(0)))
    union = functools.reduce(builder.or_, picked)
    for order in ([2, 3, 0, 1], [1, 0, 3, 2]):
        union = builder.or_(union, _pick(builder, union, order))
    return builder.extract_element(union, WORD(0))


@instruction(types.int64, _BYTES, types.int64)
def exposed(builder: Any, cells: Any, stride: Any) -> Any:
    """A mask of which of 64 cells are not zero, and have a neighbour that is zero or the same."""
    vector = _vector(8, BLOCK)
    centre = _load(builder, cells, vector)
    tests = []
    for offset in (WORD(-1), WORD(1), builder.neg(stride), stride):
        neighbour = _load(builder, builder.gep(cells, [offset]), vector)
        tests += [builder.icmp_unsigned("==", neighbour, other) for other in (centre, vector(0))]
    filled = builder.icmp_unsigned("!=", centre, vector(0))
    return _mask(builder, builder.and_(filled, functools.reduce(builder.or_, tests)))
