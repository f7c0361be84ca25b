"""A pack's legend: what its own numbers and symbols mean, and how it spells each thing."""

import functools

from sichuan.readers.values import as_number
from sichuan.schemas import board
from sichuan.schemas.board import EMPTY, ROCK, SLOT, WALL, ZERO_TILE
from sichuan.schemas.options import ReadOptions

_STANDARD_SYMBOLS = {
    EMPTY: board.EMPTY_SYMBOLS,
    WALL: board.WALL_SYMBOLS,
    SLOT: board.SLOT_SYMBOL,
    ROCK: board.ROCK_SYMBOL,
}
_SPARE = -9990


class Legend:
    """The code flags, as tables. They add to the standard legend, and outrank it."""

    def __init__(self, options: ReadOptions) -> None:
        self.codes = {code: held for held, codes in options.codes().items() for code in codes}
        self.numbers = {
            number: held
            for code, held in self.codes.items()
            if (number := as_number(code)) is not None
        }
        if options.tile_code:
            self.numbers[0] = ZERO_TILE
        self.doubts_zero = EMPTY in self.numbers.values() and 0 not in self.numbers

        self.symbols = {c: held for c, held in self.codes.items() if len(c) == 1 and c.isascii()}
        if not options.case_sensitive:
            self.symbols = {c.swapcase(): held for c, held in self.symbols.items()} | self.symbols

        # These are rewritten before a text is split, where they would be taken for punctuation.
        self.punctuation = {
            ord(code): self.symbol_for(held)
            for code, held in self.codes.items()
            if len(code) == 1 and (code in board.PUNCTUATION + "/" or not " " < code < "\x80")
        }

        # Under `--wall-code 0`, a blank cell among numbers has no number left to stand for it.
        numberless = [held for held in _STANDARD_SYMBOLS if self.number_for(held) is None]
        self.spares = {_SPARE + held: held for held in numberless}

    def number_for(self, held: int) -> int | None:
        """A number that reads as this thing: the pack's own, or else the standard one."""
        for number, meaning in self.numbers.items():
            if meaning == held:
                return number
        return None if held in self.numbers else held

    def any_number_for(self, held: int) -> int:
        """The same, or else a spare one."""
        number = self.number_for(held)
        return _SPARE + held if number is None else number

    def symbol_for(self, held: int) -> str:
        """A symbol that reads as this thing: a standard one, or else the pack's own."""
        own = [symbol for symbol, meaning in self.symbols.items() if meaning == held]
        choices = [*_STANDARD_SYMBOLS[held], *own]
        return next((s for s in choices if self.symbols.get(s, held) == held), choices[0])

    def own_symbol_for(self, held: int) -> str:
        """The pack's own, if it has one that shows."""
        own = (code for code, meaning in self.codes.items() if meaning == held and len(code) == 1)
        return next(
            (code for code in own if ord(code) not in self.punctuation), self.symbol_for(held)
        )


legend_of = functools.cache(Legend)
