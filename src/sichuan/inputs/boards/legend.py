"""A pack's legend: what its own numbers and symbols mean, and how it spells each thing."""

import functools

from sichuan.inputs.boards.values import as_number
from sichuan.schemas import board
from sichuan.schemas.board import EMPTY, ROCK, SLOT, WALL, ZERO_TILE
from sichuan.schemas.options import ReadOptions

_STANDARD_SYMBOLS = {
    EMPTY: board.EMPTY_SYMBOLS,
    WALL: board.WALL_SYMBOLS,
    SLOT: board.SLOT_SYMBOL,
    ROCK: board.ROCK_SYMBOL,
}
_SPARE = -9990  # added to what a cell holds, this gives a number that no pack is likely to use


class Legend:
    """The code flags, as tables. They add to the standard legend, and outrank it.

    `held` is what a cell holds, such as EMPTY or WALL.
    """

    def __init__(self, options: ReadOptions) -> None:
        self.codes = {code: held for held, codes in options.codes().items() for code in codes}
        self.numbers = _numbers_among(self.codes)
        self.is_standard = not (self.codes or options.tile_code)
        self.takes_names = options.named_tiles
        if options.tile_code:
            self.numbers[0] = ZERO_TILE
        # Where another number means empty, 0 may as well be a tile.
        self.doubts_zero = EMPTY in self.numbers.values() and 0 not in self.numbers
        self.zero_is_empty = self.numbers.get(0, EMPTY) == EMPTY
        self.symbols = _symbols_among(self.codes, options.tells_cases_apart)

        # These are rewritten before a text is split, where they would be taken for punctuation.
        self.punctuation = {
            ord(code): self.symbol_for(held)
            for code, held in self.codes.items()
            if _looks_like_punctuation(code)
        }

        # Under `--wall-code 0`, a blank cell among numbers has no number left to stand for it.
        numberless = [held for held in _STANDARD_SYMBOLS if self.number_for(held) is None]
        self.spares = {_SPARE + held: held for held in numberless}

    def meaning_of(self, cell: int | str) -> int | None:
        """What a cell of the pack's holds. A tile gives None, or a positive number."""
        if isinstance(cell, int):
            return self.numbers.get(cell, self.spares.get(cell, cell))
        standard = (held for held, symbols in _STANDARD_SYMBOLS.items() if cell in symbols)
        return self.symbols.get(cell, next(standard, None))

    def number_for(self, held: int) -> int | None:
        """A number that reads as this thing: the pack's own, or else the standard one."""
        for number, meaning in self.numbers.items():
            if meaning == held:
                return number
        return None if held in self.numbers else held

    def any_number_for(self, held: int) -> int:
        """As `number_for`, with a spare number where that finds none."""
        number = self.number_for(held)
        return _SPARE + held if number is None else number

    def symbol_for(self, held: int) -> str:
        """A symbol that reads as this thing: a standard one, or else the pack's own."""
        custom = [symbol for symbol, meaning in self.symbols.items() if meaning == held]
        choices = [*_STANDARD_SYMBOLS[held], *custom]
        for symbol in choices:
            if self.symbols.get(symbol, held) == held:
                return symbol
        return choices[0]

    def pack_symbol_for(self, held: int) -> str:
        """As `symbol_for`, but the pack's own comes first, unless it looks like punctuation."""
        for code, meaning in self.codes.items():
            if meaning == held and len(code) == 1 and ord(code) not in self.punctuation:
                return code
        return self.symbol_for(held)


def _numbers_among(codes: dict[str, int]) -> dict[int, int]:
    return {number: held for code, held in codes.items() if (number := as_number(code)) is not None}


def _symbols_among(codes: dict[str, int], case_sensitive: bool) -> dict[str, int]:
    symbols = {code: held for code, held in codes.items() if len(code) == 1 and code.isascii()}
    if case_sensitive:
        return symbols
    return {symbol.swapcase(): held for symbol, held in symbols.items()} | symbols


def _looks_like_punctuation(code: str) -> bool:
    if len(code) != 1:
        return False
    return code in board.PUNCTUATION + "/" or code < " " or not code.isascii()


legend_of = functools.cache(Legend)
