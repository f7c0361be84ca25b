"""Finding the boards of text whose symbols could mean two things."""

import numpy as np
from numpy.typing import NDArray

from sichuan.core.boards.shapes import Bytes, Offsets
from sichuan.core.native.intrinsics import bit_count, signed
from sichuan.core.native.jit import kernel
from sichuan.schemas.board import EMPTY, LETTERS, TILE_SYMBOLS

ZERO_MAY_BE_EMPTY, HAS_BOTH_CASES = 1, 2

# The bits of a set of symbols are the numbers that they stand for, where cases are told apart.
_UPPER, _LOWER, _DIGITS = (TILE_SYMBOLS.index(first) + 1 for first in "Aa0")
_ALPHABET = (1 << LETTERS) - 1


@kernel
def find_doubtful_letters(
    text: Bytes, ends: Offsets, legend: NDArray[np.int32], tells_cases_apart: bool, found: Bytes
) -> None:
    """Give each board its marks. With an empty cell, or more kinds than letters, 0 is a tile."""
    for board in range(len(found)):
        symbols = 0
        for cell in range(ends[board], ends[board + 1]):
            held = signed(legend[text[cell]])
            symbols |= signed(held >= EMPTY) << (held & 63)
        upper = symbols >> _UPPER & _ALPHABET
        lower = symbols >> _LOWER & _ALPHABET
        digits = symbols >> _DIGITS
        letters = upper | lower << LETTERS if tells_cases_apart else upper | lower
        has_few_kinds = bit_count(letters) + bit_count(digits) <= LETTERS
        found[board] = 0
        if digits & 1 and has_few_kinds and not symbols >> EMPTY & 1:
            found[board] |= ZERO_MAY_BE_EMPTY
        if upper & lower:
            found[board] |= HAS_BOTH_CASES
